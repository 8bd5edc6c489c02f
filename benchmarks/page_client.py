"""The requests that the page's script makes for each feature, sent to `versebeat app` over HTTP."""

from base64 import b64encode
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

from benchmarks.case import CANDIDATE_COUNT, PATTERN, THEME, Case
from benchmarks.server import Server, run_server
from benchmarks.timing import BenchmarkError, build_python_command
from versebeat.lyrics.scansion import JsonObject

_BLANK_SONG: JsonObject = {"text": "", "theme": "", "strength": 1, "include": "", "lockedWords": [], "changes": []}
_SEARCH_OPTIONS = {"count": CANDIDATE_COUNT, "quick": False}
_JOB_ID = "speed"
_POLL_INTERVAL_SECONDS = 10
"""The interval between progress requests. The server cancels a job that is not polled."""


class RequestRejectedError(Exception):
    """The server responded with an error message instead of a result."""


class PageClient:
    """An HTTP client of a running page."""

    def __init__(self, server: Server) -> None:
        self._server = server
        (self._component_id,) = (
            component["id"] for component in server.request_json("/config")["components"] if component["type"] == "html"
        )

    def send_request(self, action: str, song: JsonObject, **request: Any) -> JsonObject:
        """Return the response to `action`. Fields missing from `song` take their values from `_BLANK_SONG`."""
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(self._post_action, action, song=_BLANK_SONG | song, **request)
            while not wait([future], _POLL_INTERVAL_SECONDS).done:
                self._post_action("progress")
        response = future.result()
        if "error" in response:
            raise RequestRejectedError(response["error"])
        if response.get("notice"):
            raise BenchmarkError(response["notice"])
        return response

    def _post_action(self, action: str, **request: Any) -> JsonObject:
        data = {"action": action, "job_id": _JOB_ID, **request}
        body = {"session_hash": _JOB_ID, "component_id": self._component_id, "fn_name": "handle_request", "data": data}
        return dict(self._server.request_json("/gradio_api/component_server", body))


@contextmanager
def start_page() -> Iterator[PageClient]:
    """Start a server with no model loaded, and yield a client of it."""
    with run_server(build_python_command("-m", "versebeat", "app"), "/config") as server:
        yield PageClient(server)


def scan_lyrics(client: PageClient, case: Case) -> None:
    """Scan the lyrics."""
    client.send_request("read", {"text": case.text})


def check_lyrics(client: PageClient, case: Case) -> None:
    """Check the lines one at a time, because the page checks a selection."""
    for line in case.text.splitlines():
        client.send_request("rhythm", {"text": line}, selection=_select_line(line), pattern=PATTERN)


def find_rhymes(client: PageClient, case: Case) -> None:
    """List perfect and near rhymes."""
    client.send_request("rhymes", {}, selection=None, words=case.text)


def read_melody(client: PageClient, case: Case) -> JsonObject:
    """Open a tune, and return a song with its gaps."""
    tune = {"name": case.file.name, "data": b64encode(case.file.read_bytes()).decode()}
    return {"text": client.send_request("tune", {}, tune=tune)["gaps"], "tune": tune}


def fill_gaps(client: PageClient, case: Case) -> None:
    """Fill the gaps with the default scorers."""
    _request_fill(client, {"text": case.text})


def fill_shipped(client: PageClient, case: Case) -> None:
    """Fill the gaps with the shipped scorers."""
    _request_fill(client, {"text": case.text}, quick=True)


def fill_melody(client: PageClient, case: Case) -> None:
    """Open a tune, and fill its gaps."""
    _request_fill(client, read_melody(client, case))


def generate_verse(client: PageClient, case: Case) -> None:
    """Add a verse."""
    client.send_request("verse", {"text": case.text}, selection=None, **_SEARCH_OPTIONS)


def fit_lyrics(client: PageClient, case: Case) -> None:
    """Repair the lines one at a time, because the page repairs a selection."""
    for line in case.text.splitlines():
        client.send_request(
            "mend",
            {"text": line},
            selection=_select_line(line),
            constraints={"pattern": PATTERN, "rhyme": ""},
            **_SEARCH_OPTIONS,
        )


def swap_words(client: PageClient, case: Case) -> None:
    """Swap words toward the theme."""
    client.send_request("transform", {"text": case.text, "theme": THEME, "method": "default"})


def generate_parody(client: PageClient, case: Case) -> None:
    """Write new lines on the theme."""
    client.send_request("transform", {"text": case.text, "theme": THEME, "method": "parody"})


def _request_fill(client: PageClient, song: JsonObject, *, quick: bool = False) -> None:
    client.send_request(
        "fill", song, selection=None, constraints={"pattern": "", "rhyme": ""}, count=CANDIDATE_COUNT, quick=quick
    )


def _select_line(line: str) -> JsonObject:
    return {"line": 0, "start": 0, "end": len(line)}
