"""Options and output that several commands share."""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, cast

lazy from transformers.utils import logging

from versebeat.lyrics.gaps import MAX_TOP_K
from versebeat.prosody.english.overrides import read_overrides
from versebeat.utils.errors import InputError
from versebeat.utils.text_files import MAX_FILE_BYTES, decode_text, read_text
lazy from versebeat.modeling.backends.chat import resolve_chat_model
lazy from versebeat.pipelines.base import load_pipeline
lazy from versebeat.service import LocalModels, Service
lazy from versebeat.service.results import Candidate, TransformResult, describe_errors

_MODEL_OPTIONS = ("prior", "masked_model", "writer_model", "device", "dtype")


def add_text(parser: argparse.ArgumentParser) -> None:
    """Add TEXT, `-f` and `--json`."""
    source = parser.add_mutually_exclusive_group()
    source.add_argument("text", nargs="?", help="the lyrics (default: standard input)")
    source.add_argument("-f", "--file", help="read the lyrics from this file")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def get_text(arguments: argparse.Namespace) -> str:
    """Return the lyrics from the argument, the file or standard input."""
    if arguments.text is not None:
        return str(arguments.text)
    if arguments.file not in (None, "-"):
        return read_text(arguments.file)
    return decode_text(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "standard input")


def add_pronunciations(parser: argparse.ArgumentParser) -> None:
    """Add `--pronunciations` and `--say`."""
    parser.add_argument("--pronunciations", metavar="FILE", help="a file of your own pronunciations")
    parser.add_argument(
        "--say",
        action="append",
        default=[],
        metavar="WORD=SOUND",
        help="pronounce a word your way: wind=2, 'wind=W IH1 N D' or 'gr8=great'; may be repeated",
    )


def get_pronunciations(arguments: argparse.Namespace) -> dict[str, str]:
    """Return the user's overrides; `--say` wins over the file."""
    overrides = read_overrides(arguments.pronunciations) if arguments.pronunciations else {}
    for entry in arguments.say:
        word, equals, sound = entry.partition("=")
        if not equals:
            raise InputError(f"--say takes WORD=SOUND, such as wind=2, not {entry!r}")
        overrides[word.strip()] = sound.strip()
    return overrides


def add_fill_model(parser: argparse.ArgumentParser) -> None:
    """Add the options that choose the fill's models."""
    parser.add_argument(
        "--model", help="a ByT5 that reads beats, or a plain T5, by Hub name or directory (default: shipped)"
    )
    parser.add_argument("--prior", metavar="FILE", help="a verse prior of your own")
    parser.add_argument("--masked-model", metavar="MODEL", help="any masked language model (default: ModernBERT-base)")
    parser.add_argument("--writer-model", metavar="MODEL", help="any causal model or adapter (default: SmolLM2-360M)")
    parser.add_argument(
        "--scorers",
        type=lambda names: names.split(","),
        help="some of byt5,t5,prior,masked,writer (default: those that suit the gap); byt5,prior downloads nothing",
    )
    parser.add_argument("--device", help="such as cpu or cuda (default: a GPU if there is one)")
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32", help="(default: float32)")


def add_chat_model(parser: argparse.ArgumentParser) -> None:
    """Add `--chat-model`, `--chat-url` and `--brief`."""
    add = parser.add_argument
    add("--chat-model", metavar="NAME", help="a chat model to send the lyrics to (default: $VERSEBEAT_CHAT_MODEL)")
    add("--chat-url", metavar="URL", help="its endpoint (default: $VERSEBEAT_CHAT_URL, or Hugging Face's providers)")
    add("--brief", metavar="TEXT", help="facts, story, voice and style, for the chat model")


def suggest_chat_model() -> None:
    """Print how to get better whole lines."""
    advice = "for better lines, add --chat-model NAME --chat-url URL"
    print(f"versebeat: whole lines from local models are drafts; {advice}", file=sys.stderr)


def build_service(arguments: argparse.Namespace, **settings: Any) -> Service:
    """Return a service with the models that `arguments` name, overridden by `settings`. It loads none yet."""
    settings = {name: getattr(arguments, name, None) for name in ("model", *_MODEL_OPTIONS)} | settings
    chat_model = resolve_chat_model(getattr(arguments, "chat_model", ""), getattr(arguments, "chat_url", None))
    return Service(LocalModels(**settings, before_load=hide_loading_bar), chat_model)


def build_request[Request](request_class: type[Request], arguments: argparse.Namespace, **values: Any) -> Request:
    """Build a request from `values`, and from the `arguments` that are set and named like its other fields."""
    if not 1 <= getattr(arguments, "top_k", 1) <= MAX_TOP_K:  # The request's own error would not name the flag.
        raise InputError(f"--top-k must be from 1 to {MAX_TOP_K}, not {arguments.top_k}")
    options = {field.name: getattr(arguments, field.name, None) for field in fields(cast("Any", request_class))}
    options |= {"pronunciations": get_pronunciations(arguments), "banned_words": vars(arguments).get("ban"), **values}
    return request_class(**{name: value for name, value in options.items() if value is not None})


def load_fill(arguments: argparse.Namespace) -> Any:
    """Build the `beat-infill` pipeline with the options of `add_fill_model`."""
    hide_loading_bar()
    return load_pipeline("beat-infill", arguments.model, **{name: getattr(arguments, name) for name in _MODEL_OPTIONS})


def hide_loading_bar() -> None:
    """Disable the progress bar that transformers draws while it reads weights. Downloads keep theirs."""
    logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))


def report_errors(result: Candidate | TransformResult) -> int:
    """Print the `errors` of `result` on standard error, and return the exit status."""
    for message in describe_errors(result):
        print(f"versebeat: {message}", file=sys.stderr)
    return int("errors" in result)


def print_text(text: str) -> None:
    """Write UTF-8 to standard output, keeping the text's own line ends and closing its last line."""
    ending = "" if not text or text.endswith(("\n", "\r")) else "\r\n" if "\r\n" in text else "\n"
    sys.stdout.flush()
    sys.stdout.buffer.write((text + ending).encode("utf-8", "surrogateescape"))
    sys.stdout.flush()


def print_json(result: Any) -> None:
    """Write a result as one JSON document."""
    print_text(json.dumps(result, ensure_ascii=False))


def print_candidates(candidates: Sequence[Mapping[str, Any]], arguments: argparse.Namespace) -> None:
    """Print one candidate on each line, or with a rule between those of several lines."""
    if arguments.json:
        print_json(candidates)
        return
    for rank, text in enumerate(candidate["sequence"] for candidate in candidates):
        if rank and len(text.splitlines()) > 1:
            print_text("---" + "\r\n" * ("\r\n" in text))
        print_text(text)
