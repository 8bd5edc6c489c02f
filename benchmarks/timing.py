"""Timing calls and commands."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

TIMEOUT_SECONDS = 900
"""The timeout for one process or one request."""
_LAUNCHER = Path(__file__).with_name("launcher.py")


class BenchmarkError(Exception):
    """The timed operation failed."""


class ProcessUsage(NamedTuple):
    """The wall time and peak resident set size of a process."""

    seconds: float
    mebibytes: float


def time_call(call: Callable[[], object], repeats: int = 1) -> float:
    """Return the minimum wall time of `call` over `repeats` runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def build_python_command(*arguments: object) -> list[str]:
    """Return the command that runs this interpreter with `arguments`."""
    return [sys.executable, *map(str, arguments)]


def measure_process(*arguments: object, success_codes: tuple[int, ...] = (0,)) -> ProcessUsage:
    """Run a new Python process to completion. Raise `BenchmarkError` unless it exits with one of `success_codes`."""
    command = build_python_command("-I", _LAUNCHER, TIMEOUT_SECONDS, *build_python_command(*arguments))
    process = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=2 * TIMEOUT_SECONDS)
    if process.returncode not in success_codes or "Traceback (most recent call last)" in process.stderr:
        raise build_process_error(process.returncode, process.stderr)
    return ProcessUsage(*json.loads(process.stdout))


def time_process(*arguments: object, repeats: int = 1) -> float:
    """Return the minimum wall time of a new Python process over `repeats` runs."""
    return min(measure_process(*arguments).seconds for _ in range(repeats))


def build_process_error(status: int | None, stderr: str) -> BenchmarkError:
    """Return an error whose message is the last line of `stderr`, or else the exit `status`."""
    return BenchmarkError(stderr.strip().rpartition("\n")[2] or f"exit status {status}")
