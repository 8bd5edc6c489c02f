"""A chat model behind an OpenAI-compatible endpoint."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, wait
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlsplit

lazy import huggingface_hub
lazy import openai

from versebeat.utils.errors import InputError

INFERENCE_PROVIDERS_URL = "https://router.huggingface.co/v1"
TIMEOUT_SECONDS, _CONNECT_TIMEOUT_SECONDS = 600, 10
_MAX_RETRIES = 2
_POLL_INTERVAL_SECONDS = 0.2
_MAX_DETAIL_LENGTH = 200
_STATUS_ADVICE = {
    401: "set VERSEBEAT_CHAT_API_KEY to a valid key",
    403: "check what VERSEBEAT_CHAT_API_KEY is allowed to use",
    404: "check the model's name, and that the URL ends in /v1",
    429: "wait and try again",
}

type Message = dict[str, str]


class ChatError(InputError):
    """A chat endpoint that cannot be reached, or that refuses a request."""

    code = "chat_failed"


class ChatReply(NamedTuple):
    """A reply's text, and whether the token limit cut it off."""

    text: str
    is_truncated: bool


@dataclass
class ChatModel:
    """The model `name` at the base `url`. Create one with `resolve_chat_model`."""

    name: str
    url: str = field(repr=False)
    api_key: str = field(default="", repr=False)
    _token_limit_parameter: str = field(default="max_tokens", repr=False)

    @property
    def host(self) -> str:
        """Where lyrics are sent: the URL's host and port, without any credentials."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def request_reply(
        self, messages: Sequence[Message], max_tokens: int, poll: Callable[[], object], **sampling: Any
    ) -> ChatReply:
        """Send `messages`, or raise `ChatError`. `poll` is called while waiting, and may raise to cancel."""
        future: Future[ChatReply] = Future()

        def run_request() -> None:
            try:
                future.set_result(self._post_messages(messages, max_tokens, sampling))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=run_request, daemon=True).start()  # A daemon, so that Ctrl-C exits at once.
        while not wait([future], _POLL_INTERVAL_SECONDS).done:
            poll()
        return future.result()

    @cached_property
    def _client(self) -> openai.OpenAI:
        # The client would otherwise send the credentials in OPENAI_* variables to any URL, and follow redirects.
        names = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        headers: dict[str, Any] = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *names], openai.omit)
        headers["Authorization"] = f"Bearer {self.api_key or 'none'}"
        return openai.OpenAI(
            base_url=self.url,
            api_key=self.api_key or "none",
            default_headers=headers,
            timeout=openai.Timeout(TIMEOUT_SECONDS, connect=_CONNECT_TIMEOUT_SECONDS),
            max_retries=_MAX_RETRIES,
            on_retry=_stop_after_timeout,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def _post_messages(self, messages: Sequence[Message], max_tokens: int, sampling: dict[str, Any]) -> ChatReply:
        arguments = {"model": self.name, "messages": messages, self._token_limit_parameter: max_tokens, **sampling}
        try:
            choice = self._client.chat.completions.create(**arguments).choices[0]
            return ChatReply(str(choice.message.content or ""), choice.finish_reason == "length")
        except openai.APITimeoutError, CancelledError:
            cause = "the request timed out"
        except openai.APIConnectionError:
            cause = "the connection failed; check that the server is running"
        except openai.APIStatusError as error:
            detail = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body or "")
            if "max_completion_tokens" in detail and self._token_limit_parameter == "max_tokens":
                self._token_limit_parameter = "max_completion_tokens"  # OpenAI's reasoning models accept only this.
                return self._post_messages(messages, max_tokens, sampling)
            detail = " ".join((detail.replace(self.api_key, "[key]") if self.api_key else detail).split())
            advice = _STATUS_ADVICE.get(error.status_code)
            cause = "; ".join(filter(None, [f"HTTP {error.status_code}", detail[:_MAX_DETAIL_LENGTH], advice]))
        except openai.OpenAIError, AttributeError, IndexError, TypeError, ValueError:
            cause = "the reply is not a chat completion; check that the URL ends in /v1"
        raise ChatError(f"cannot use the chat model {self.name} at {self.host}: {cause}")


def _stop_after_timeout(event: Any) -> None:
    """Prevent a retry after a timeout, which would only make a slow server start the same reply again."""
    if event.reason == "timeout":
        raise CancelledError  # The client ignores any other exception from this callback.


def resolve_chat_model(name: str | None = None, url: str | None = None) -> ChatModel | None:
    """Return the chat model that the arguments or the `VERSEBEAT_CHAT_*` variables name, or `None`.

    An empty `name` disables the variables. With no URL, the model is at Hugging Face's Inference Providers, which is
    the only endpoint that gets the Hugging Face token.
    """
    if name == "":
        return None
    name, url = name or os.environ.get("VERSEBEAT_CHAT_MODEL"), url or os.environ.get("VERSEBEAT_CHAT_URL")
    api_key = os.environ.get("VERSEBEAT_CHAT_API_KEY", "").strip()
    if not name:
        if url:
            raise InputError("a chat URL needs the name of a chat model too")
        return None
    if not api_key.isascii() or not api_key.isprintable():
        raise InputError("VERSEBEAT_CHAT_API_KEY has a character that no key can contain")
    if not url:
        if not (api_key := api_key or huggingface_hub.get_token() or ""):
            raise InputError(f"the chat model {name} needs a URL, or a Hugging Face token for Inference Providers")
        return ChatModel(str(name), INFERENCE_PROVIDERS_URL, api_key)
    try:
        parts = urlsplit(str(url))
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError("the chat URL must be an http or https address, such as http://localhost:11434/v1")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return ChatModel(str(name), parts._replace(path=path).geturl(), api_key)
