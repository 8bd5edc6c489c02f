"""Timing a feature through Python, the command line and the page.

Each interface starts new processes for each feature, so rows are independent. In Python and on the page, a cold call is
followed by a warm call on another input of the same size, and then by one on an input ten times as large. Python's cold
time includes process start-up, and the page's starts once its server responds. A command is always cold.
"""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

from benchmarks.case import Case
from benchmarks.features import FEATURES
from benchmarks.inputs import InputGenerator
from benchmarks.page_client import RequestRejectedError, start_page
from benchmarks.timing import measure_process, time_call

_SCALES = (1, 1, 10)
_SUCCESS_CODES = (0, 1)
"""`check` exits with 1 for a line that does not fit."""
type _Interface = Callable[[str, Sequence[Case]], Iterator[str]]


def _time_python(name: str, cases: Sequence[Case]) -> Iterator[str]:
    log_path = cases[0].file.with_name("stamps")
    log_path.touch()
    start = time.time()
    try:
        measure_process(
            "-m", "benchmarks.python_runner", name, cases[0].dataset_directory, log_path, *(case.file for case in cases)
        )
    finally:
        timestamps = [start, *map(float, log_path.read_text(encoding="utf-8").split())]
        yield from (_format_seconds(after - before) for before, after in pairwise(timestamps))


def _time_command(name: str, cases: Sequence[Case]) -> Iterator[str]:
    for case in cases[1:]:
        usage = measure_process("-m", "versebeat", *FEATURES[name].build_command(case), success_codes=_SUCCESS_CODES)
        yield _format_seconds(usage.seconds)
        yield f"{usage.mebibytes:,.0f}"


def _time_page(name: str, cases: Sequence[Case]) -> Iterator[str]:
    if request := FEATURES[name].request:
        with start_page() as page:
            for case in cases:
                yield _format_seconds(time_call(partial(request, page, case)))


_INTERFACES: dict[_Interface, list[str]] = {
    _time_python: ["Python cold, s", "Python warm, s", "Python ×10, s"],
    _time_command: ["Command, s", "Peak, MiB", "Command ×10, s", "Peak ×10, MiB"],
    _time_page: ["Page cold, s", "Page warm, s", "Page ×10, s"],
}
COLUMNS = ["Feature", "Usual input", *(column for columns in _INTERFACES.values() for column in columns)]


def time_feature(name: str, dataset_directory: Path) -> list[str]:
    """Return the table row of the feature `name`. A failure fills its cell and ends only that interface's run."""
    feature = FEATURES[name]
    row = [name, f"{feature.size:,} {feature.unit}"]
    for interface, columns in _INTERFACES.items():
        cells = list(_measure_interface(interface, name, dataset_directory))
        row += (cells + ["–"] * len(columns))[: len(columns)]
    return row


def _measure_interface(interface: _Interface, name: str, dataset_directory: Path) -> Iterator[str]:
    try:
        with tempfile.TemporaryDirectory() as directory:
            yield from interface(name, _write_cases(name, dataset_directory, Path(directory)))
    except Exception as error:  # Any failure is reported in its cell, and the other rows still run.
        status = "refused" if isinstance(error, RequestRejectedError) else "failed"
        yield f"{status}: {' '.join(str(error).replace('|', ' ').split()) or type(error).__name__}"


def _write_cases(name: str, dataset_directory: Path, directory: Path) -> list[Case]:
    """Write a feature's inputs, which are the same for every interface."""
    feature, inputs = FEATURES[name], InputGenerator(dataset_directory)
    cases = [Case(directory / f"input-{index}{feature.suffix}", dataset_directory) for index in range(len(_SCALES))]
    for case, scale in zip(cases, _SCALES, strict=True):
        case.file.write_text(feature.generate_input(inputs, feature.size * scale), encoding="utf-8")
    return cases


def _format_seconds(elapsed_seconds: float) -> str:
    return f"{elapsed_seconds:.3g}"
