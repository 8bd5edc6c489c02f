"""What reaches the endpoint, and what each of its failures looks like."""

import socket

import pytest

from tests.chat_server import build_completion
from versebeat import InputError
from versebeat.modeling.backends import chat
from versebeat.modeling.backends.chat import ChatError, resolve_chat_model

KEY = "sk-secret-0123456789"


def send_request(url, poll=lambda: None):
    return resolve_chat_model("tiny", url).request_reply([{"role": "user", "content": "hi"}], 10, poll)


def test_no_model_is_used_unless_one_is_named(monkeypatch):
    for name in ("HF_TOKEN", "OPENAI_API_KEY", "VERSEBEAT_CHAT_API_KEY"):
        monkeypatch.setenv(name, KEY)
    assert resolve_chat_model() is None
    monkeypatch.setenv("VERSEBEAT_CHAT_MODEL", "tiny")
    assert (resolve_chat_model().host, resolve_chat_model("")) == ("router.huggingface.co", None)


def test_only_the_chat_key_reaches_a_url(chat_server, monkeypatch):
    for name in ("HF_TOKEN", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: ambient\nAuthorization: ambient")
    send_request(chat_server.url)
    monkeypatch.setenv("VERSEBEAT_CHAT_API_KEY", KEY)
    send_request(chat_server.url)
    assert "ambient" not in str(chat_server.requests)
    assert [request["headers"]["Authorization"] for request in chat_server.requests] == ["Bearer none", f"Bearer {KEY}"]


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_a_url_may_be_written_in_any_usual_way(chat_server, suffix):
    send_request(chat_server.url.removesuffix("/v1") + suffix)
    assert chat_server.requests[0]["path"] == "/v1/chat/completions"


@pytest.mark.parametrize(
    ("name", "url", "cause"),
    [
        (None, "http://localhost/v1", "name of a chat model"),
        ("tiny", None, "needs a URL"),
        ("tiny", "localhost:80", "http or https"),
        ("tiny", "http://localhost:port", "http or https"),
    ],
)
def test_an_incomplete_configuration_is_refused(name, url, cause):
    with pytest.raises(InputError, match=cause):
        resolve_chat_model(name, url)


@pytest.mark.parametrize(
    ("reply", "cause", "request_count"),
    [
        ((401, {"error": {"message": f"Incorrect key: {KEY}"}}), r"HTTP 401; Incorrect key: \[key\]; set VERSEBEAT", 1),
        ((404, {"error": {"message": "model 'tiny'\nnot found"}}), "model 'tiny' not found; check the model's name", 1),
        ((429, {"error": "slow down"}), "HTTP 429; slow down", 3),
        ((500, "oops"), "HTTP 500", 3),
        ((307, ""), "HTTP 307", 1),
        ((200, "<html>"), "not a chat completion", 1),
        ((200, {"choices": []}), "not a chat completion", 1),
    ],
)
def test_a_failure_is_one_line_without_the_key(chat_server, monkeypatch, reply, cause, request_count):
    monkeypatch.setenv("VERSEBEAT_CHAT_API_KEY", KEY)
    chat_server.replies = [reply]
    with pytest.raises(ChatError, match=cause) as caught:
        send_request(chat_server.url)
    assert KEY not in f"{caught.value} {resolve_chat_model('tiny', chat_server.url)}"
    assert (caught.value.__context__, "\n" in str(caught.value)) == (None, False)
    assert len(chat_server.requests) == request_count


def test_a_transient_failure_is_retried(chat_server):
    chat_server.replies = [(429, {}), (200, build_completion("words", "length"))]
    assert send_request(chat_server.url) == ("words", True)


def test_the_token_limit_takes_the_name_that_the_endpoint_asks_for(chat_server):
    chat_server.replies = [(400, {"error": {"message": "Use 'max_completion_tokens' instead."}}), "words"]
    assert send_request(chat_server.url).text == "words"
    assert [(one.get("max_tokens"), one.get("max_completion_tokens")) for one in chat_server.requests] == [
        (10, None),
        (None, 10),
    ]


def test_a_refused_connection_names_the_host(monkeypatch):
    monkeypatch.setattr(chat, "_MAX_RETRIES", 0)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ChatError, match=f"tiny at {host}: the connection failed"):
            send_request(f"http://user:password@{host}/v1")


def test_a_slow_endpoint_times_out_without_a_retry(chat_server, monkeypatch):
    monkeypatch.setattr(chat, "TIMEOUT_SECONDS", 0.5)
    chat_server.is_released.clear()
    with pytest.raises(ChatError, match="timed out"):
        send_request(chat_server.url)
    assert len(chat_server.requests) <= 1


def test_a_waiting_request_can_be_cancelled(chat_server):
    def cancel_request():
        raise InterruptedError

    chat_server.is_released.clear()
    with pytest.raises(InterruptedError):
        send_request(chat_server.url, cancel_request)
