"""Tests of the page's server, without a browser."""

import signal
import socket
import threading
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock
from urllib.request import urlopen

import pytest
from hypothesis import given
from hypothesis import strategies as st

from versebeat import InputError, rhyme_kind
from versebeat.app.dispatcher import create_request_handler
from versebeat.app.shared_service import SharedService
from versebeat.service import LocalModels, Service
from versebeat.service.jobs import FifoLock, Job
from versebeat.utils.errors import CancelledError

FRAGMENTS = ["the", "Lan[D]tern", "[G]", "<110>", "<x/ rhyme=A>", "<b>", "🎵", "cafe\u0301", "17", "'em", "Am"]
FRAGMENTS += ["sto - ry", " ", " ", " ", "\n", "(", ")", "hmm", "&amp;", "[Chorus]"]
QUICK_SEARCH = {"count": 3, "quick": True}
NO_CONSTRAINTS = {"pattern": "", "rhyme": ""}


@pytest.fixture(scope="module")
def handle_request(fake_transform):
    return create_request_handler(SharedService(fake_transform, ["byt5", "prior"]))


@pytest.fixture(scope="module")
def send_request(handle_request):
    def send_request(action, text, song=None, **request):
        return handle_request({"action": action, "song": {"text": text, **(song or {})}, **request})

    return send_request


def find_span(text, words, line=0):
    start = text.splitlines()[line].index(words)
    return {"line": line, "start": start, "end": start + len(words)}


def join_segments(segments):
    return "".join(segment["text"] for segment in segments)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map(" ".join))
def test_segments_concatenate_to_original_text(send_request, text):
    lines = send_request("read", text, {"language": "en"})["lines"]
    assert [
        join_segments(line["segments"]) if "segments" in line else line["text"] for line in lines
    ] == text.splitlines()
    for word in (segment for line in lines for segment in line.get("segments", []) if "key" in segment):
        assert "".join(map(join_segments, word["syllables"])) == word["text"]


def test_language_is_detected_and_unsupported_one_warns(send_request):
    assert send_request("read", "A chuva cai na janela e eu não sei quando você vai voltar")["language"] == "pt"
    spanish = send_request("read", "Quiero cantar una canción cuando llegue la noche porque estoy muy feliz")
    assert "Spanish" in spanish["warnings"][0] and spanish["lines"][0]["syllables"]


def test_pronunciation_overrides_are_not_interpreted_as_a_path(send_request, tmp_path):
    (path := tmp_path / "said.txt").write_text("river RIV-er-ee")
    assert "failed" in send_request("read", "river", {"said": {"en": str(path)}})["error"]


def test_line_rhyme_labels_do_not_collide_with_gap_labels(send_request):
    text = "I see the <x/ rhyme=A>\nI walk alone\nI hear the <x/ rhyme=A>\nI turn to stone"
    assert [line["letter"] for line in send_request("read", text)["lines"]] == list("ABAB")


def test_gap_rhymes_with_lines_of_same_label(send_request):
    response = send_request(
        "fill",
        "I walk alone\nI turn to stone\nA <x/ rhyme=A>",
        selection=None,
        constraints=NO_CONSTRAINTS,
        **QUICK_SEARCH,
    )
    assert all(rhyme_kind(candidate["text"].split()[-1], "stone") == "perfect" for candidate in response["candidates"])


def test_filling_a_gap_sets_rhyme_target_of_linked_gap(send_request):
    text = "I see the </ rhyme=A>\nI hear the </ rhyme=A>"
    constraints = {"pattern": "/", "rhyme": "A"}
    for candidate in send_request(
        "fill", text, selection=find_span(text, "</ rhyme=A>"), constraints=constraints, **QUICK_SEARCH
    )["candidates"]:
        first, second = candidate["text"].splitlines()
        assert second == f"I hear the </ rhyme={first.split()[-1].lower()}>"


@pytest.mark.parametrize(
    ("text", "constraints", "message"),
    [
        ("no gap here", NO_CONSTRAINTS, "select the words"),
        ("<x/> and <x/>", {"pattern": "/x", "rhyme": ""}, "select the gap"),
        ("a <x/>\n" * 41, NO_CONSTRAINTS, "up to 40"),
        ("A chuva cai na janela e eu não sei quando você <x/>", NO_CONSTRAINTS, "read as Portuguese"),
    ],
)
def test_invalid_search_returns_error_message(send_request, text, constraints, message):
    assert message in send_request("fill", text, selection=None, constraints=constraints, **QUICK_SEARCH)["error"]


def test_new_version_realigns_chord_line_and_respects_locks(send_request):
    text = "    G       D\nThe lantern glows"
    change = {**find_span(text, "lantern", 1), "original": "lantern", "options": ["straightjacket"], "choice": 0}
    chords, words = send_request("read", text, {"changes": [change]})["version"]["text"].splitlines()
    assert chords.index("D") == words.index("glows")
    for lock in ({"lockedWords": ["lantern"]}, {"lockedLines": [1]}):
        assert send_request("read", text, {"changes": [change], **lock})["version"]["text"] == text


def test_transform_preserves_picks_and_locks(tiny_bert, tiny_embedder):
    shared = SharedService(Service(LocalModels(transform_model=tiny_bert)), ["prior"])
    text = "The lantern by the river\nA letter in the morning\nThe window and the garden"
    picks = [
        {**find_span(text, word), "original": word, "options": ["rocket"], "choice": choice, "picked": True}
        | {"method": "default"}
        for choice, word in enumerate(["lantern", "river"])
    ]
    song = {"text": text, "theme": "money", "method": "default", "strength": 2, "changes": picks}
    song |= {"lockedWords": ["letter"], "lockedLines": [2]}
    changes = create_request_handler(shared)({"action": "transform", "song": song})["changes"]
    assert changes[:2] == picks and {change["original"] for change in changes[2:]} <= {"morning"}


def test_line_break_is_allowed_only_between_words(send_request, tune_file):
    song = {"tune": {"name": "ferry.abc", "data": b64encode(tune_file.read_bytes()).decode()}}
    text = "The kettle sings [G]a quiet tune\nI left a letter for the moon"
    assert send_request("rebreak", text, song, at=4, breaks=True)["text"] == text.replace("sings ", "sings\n")
    assert send_request("rebreak", text, song, at=8, breaks=False)["text"] == text.replace("\n", " ")
    assert "inside a word" in send_request("rebreak", text, song, at=2, breaks=True)["error"]


def test_open_detects_file_type_and_enforces_size_limit(handle_request, tune_file):
    def open_file(name, content):
        return handle_request({"action": "open", "name": name, "data": b64encode(content).decode()})

    assert open_file("song.txt", "café".encode("utf-16")) == {"text": "café"}
    assert "save it as UTF-8" in open_file("song.txt", "café".encode("cp1252"))["error"]
    assert open_file("tune.txt", tune_file.read_bytes()) == {"is_tune": True}
    assert "PDF" in open_file("song.pdf", b"%PDF-1.7")["error"]
    assert "limit of 2 MiB" in open_file("song.txt", b"la " * 10**6)["error"]


def test_error_has_a_code_and_omits_command_line_advice(send_request, handle_request):
    assert send_request("read", "X:1\nK:C\nCDEF|") == {
        "error": "the text is an ABC tune, not a lyric sheet",
        "code": "invalid_input",
    }
    response = handle_request({"action": "open", "name": "a.gp5", "data": b64encode(b"\x18FICHIER GUITAR").decode()})
    assert response["error"].endswith("export it as MusicXML")


def test_line_that_keeps_its_words_gives_a_notice(fake_transform, monkeypatch, tiny_embedder):
    result = {"text": "", "replacements": [], "errors": [{"line": 1, "message": "no words were found"}]}
    monkeypatch.setattr(fake_transform, "transform_lyrics", lambda *_: result)
    song = {"text": "The rain\nThe train", "theme": "sea", "method": "parody", "strength": 1, "include": ""}
    request = {"action": "transform", "song": song | {"changes": [], "lockedWords": []}}
    response = create_request_handler(SharedService(fake_transform, ["prior"]))(request)
    assert response["notice"] == "line 2 keeps its original words: no words were found"


def test_model_loads_once_and_retries_after_failure(fake_transform, monkeypatch):
    load = Mock(side_effect=[OSError("offline"), Mock()])
    monkeypatch.setattr(fake_transform.models, "load_substitution_models", load)
    shared = SharedService(fake_transform, ["prior"])
    with pytest.raises(InputError, match="could not be downloaded"):
        shared.prepare_substitution("en", Job())
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: shared.prepare_substitution("en", Job()), range(8))) == [""] * 8
    assert load.call_count == 2


def test_long_job_yields_between_steps_and_queued_job_can_be_cancelled():
    lock, short_job_ran = FifoLock(), threading.Event()
    long_job, short_job, cancelled_job = Job(), Job(), Job()

    def run_job(job):
        with lock.hold_lock(job, "Serving"):
            short_job_ran.set()

    with ThreadPoolExecutor(2) as pool, lock.hold_lock(long_job, "Working") as progress:
        futures = [pool.submit(run_job, job) for job in (cancelled_job, short_job)]
        wait_until(lambda: short_job.progress and cancelled_job.progress)
        cancelled_job.poll_progress(cancel=True)
        assert isinstance(futures[0].exception(60), CancelledError) and not short_job_ran.is_set()
        progress(1, 4)
        assert short_job_ran.is_set() and long_job.progress == {"message": "Working", "fraction": 0.25}


AUDITED_MAIN = """
import signal, sys
from versebeat.cli import main

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background process starts with SIGINT ignored.
hosts = set()
def record_host(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.getaddrinfo"):
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        hosts.add(host)
        if host != "127.0.0.1":
            raise OSError(host)

import urllib3  # Importing it probes for IPv6, on loopback.
sys.addaudithook(record_host)
print(main(sys.argv[1:]), *hosts, "torch" in sys.modules)
"""


def test_command_uses_only_loopback_and_starts_without_torch(run_python, find_free_port, monkeypatch):
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "True")
    monkeypatch.setenv("GRADIO_SHARE", "True")
    port = find_free_port()
    with run_python("-c", AUDITED_MAIN, "app", "--port", str(port)) as server:
        assert f"http://127.0.0.1:{port}/" in server.stdout.readline()
        with urlopen(f"http://127.0.0.1:{port}/", timeout=60) as page:
            assert b"Find words" in page.read()
        server.send_signal(signal.SIGINT)
        assert server.stdout.readlines()[-1].split() == ["0", "127.0.0.1", "False"]


def test_command_rejects_invalid_or_occupied_port(run_failing_command):
    assert "from 1 to 65535" in run_failing_command("app", "--port", "70000")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert "another --port" in run_failing_command("app", "--port", listener.getsockname()[1])
