"""The results of the service, which are JSON objects. Line indices start at 0."""

from typing import Any, NotRequired, TypedDict


class LineError(TypedDict):
    """Why a line could not be repaired, and so keeps its original words."""

    line: int
    message: str


class Candidate(TypedDict):
    """A finished text. A fill has its `text`, `beat`, `cv` and `stress`, and its gap's `line`, `start` and `end`."""

    sequence: str
    score: float
    fills: list[dict[str, Any]]
    scorers: list[str]
    errors: NotRequired[list[LineError]]


class TransformResult(TypedDict):
    """A rewritten text.

    A replacement has `line`, `start` and `end` in the input, `original`, `replacement`, `alternatives`, and `written`:
    the span's new text, with any chord that was inside the word.
    """

    text: str
    replacements: list[dict[str, Any]]
    scorers: NotRequired[list[str]]
    errors: NotRequired[list[LineError]]


def describe_errors(result: Candidate | TransformResult) -> list[str]:
    """Return one sentence for each line in the `errors` of `result`. Every adapter must show them."""
    messages = {error["line"]: error["message"] for error in result.get("errors", [])}
    return [f"line {index + 1} keeps its original words: {message}" for index, message in messages.items()]
