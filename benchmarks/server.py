"""An HTTP server in a subprocess, on loopback."""

import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection
from typing import Any, NamedTuple

from benchmarks.timing import TIMEOUT_SECONDS, BenchmarkError, build_process_error

_HOST = "127.0.0.1"
_STARTUP_TIMEOUT_SECONDS, _POLL_INTERVAL_SECONDS = 120, 0.1


class Server(NamedTuple):
    """A JSON server on `port`."""

    port: int

    def request_json(self, path: str, body: object = None, timeout_seconds: float = TIMEOUT_SECONDS) -> Any:
        """POST `body` to `path`, or GET it if `body` is `None`, and return the parsed response."""
        with closing(HTTPConnection(_HOST, self.port, timeout=timeout_seconds)) as connection:
            if body is None:
                connection.request("GET", path)
            else:
                connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            content = response.read().decode(errors="replace")
        if response.status != HTTPStatus.OK:
            raise BenchmarkError(f"HTTP {response.status}: {content[:200]}")
        return json.loads(content)


@contextmanager
def run_server(command: Sequence[str], ready_path: str) -> Iterator[Server]:
    """Start a `command` that takes `--host` and `--port`, wait until `ready_path` responds, and kill it on exit."""
    server = Server(_find_free_port())
    command = [*command, "--host", _HOST, "--port", str(server.port)]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            if not _wait_until_ready(server, ready_path, process):
                log.seek(0)
                raise BenchmarkError(f"the server did not start: {build_process_error(process.poll(), log.read())}")
            yield server
        finally:
            process.kill()


def _find_free_port() -> int:
    with socket.create_server((_HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def _wait_until_ready(server: Server, path: str, process: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError, BenchmarkError):
            server.request_json(path, timeout_seconds=_STARTUP_TIMEOUT_SECONDS)
            return True
        time.sleep(_POLL_INTERVAL_SECONDS)
    return False
