"""Haider's corpus (2021), used by the first paper: one large JSON object of tokenized poems, plain or zipped."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, BinaryIO

import ijson

from versebeat.dataset_builder.poem import Poem
from versebeat.utils.errors import InputError

_DETOKENIZATION_RULES = [
    (re.compile(r" ?hYpppHeN ?", re.IGNORECASE), "-"),
    (re.compile(r"`` ?"), "“"),
    (re.compile(r" ?''"), "”"),
    (re.compile(r"(?<=\w) (?=n['’]t\b|['’](?:s|d|ll|re|ve|m|st|er)\b)", re.IGNORECASE), ""),
    # In `'t is` and `'t was`, the `'t` belongs to the verb that follows.
    (re.compile(r"(?<=\w) (?=['’]t\b(?! (?:is|was|were|will|would)\b))", re.IGNORECASE), ""),
    (re.compile(r"(?<=\b[en]) (?=['’]e[nr]\b)", re.IGNORECASE), ""),
    (re.compile(r" (?=[,.;:!?)])|(?<=\() "), ""),
]


def detokenize_line(text: str) -> str:
    """Undo the corpus's tokenization of `text`.

    >>> detokenize_line("The sea hYpppHeN bird 's cry , is n't it ?")
    "The sea-bird's cry, isn't it?"
    """
    for pattern, replacement in _DETOKENIZATION_RULES:
        text = pattern.sub(replacement, text)
    return text.replace("\n", "\ufffd")  # Two merged lines: cleaning drops them as garbled.


def read_poems(file: BinaryIO, path: Path) -> Iterator[Poem]:
    """Stream the poems of `file`, without loading the whole JSON object."""
    if path.suffix.lower() != ".zip":
        yield from _parse_poems(file, str(path))
        return
    try:
        archive = zipfile.ZipFile(file)
        names = [name for name in archive.namelist() if name.endswith(".json") and not name.startswith("__MACOSX")]
        if not names:
            raise InputError(f"{path} contains no .json file, so it is not Haider's corpus; unzip other sources first")
        for name in names:
            yield from _parse_poems(archive.open(name), f"{path}: {name}")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: the archive is corrupt ({error})") from error


def _parse_poems(file: IO[bytes], name: str) -> Iterator[Poem]:
    if not file.read(4096).lstrip().startswith(b"{"):
        raise InputError(f"{name}, line 1: not Haider's corpus; give other poems as .jsonl, one object per line")
    file.seek(0)
    try:
        for key, entry in ijson.kvitems(file, ""):
            yield _parse_poem(entry, f"{name}, poem {key}")
    except (ijson.JSONError, UnicodeError) as error:
        raise InputError(f"{name}, line {_find_error_line(file)}: the JSON is corrupt or truncated") from error


def _parse_poem(entry: Any, name: str) -> Poem:
    try:
        stanzas = [[detokenize_line(line["text"]) for line in stanza.values()] for stanza in entry["poem"].values()]
        metadata = entry.get("metadata") or {}
        author = (metadata.get("author") or {}).get("name")
        return Poem(stanzas, str(author or ""), detokenize_line(str(metadata.get("title") or "")))
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{name}: not in the format of Haider's corpus; give other poems as .jsonl") from error


def _find_error_line(file: IO[bytes]) -> int:
    """Return the line number of the syntax error in `file`. The parser reports none, so this parses line by line."""
    file.seek(0)
    events = ijson.sendable_list()
    parser, line_number = ijson.basic_parse_coro(events), 1
    try:
        while chunk := file.readline(2**16):
            parser.send(chunk)
            events.clear()
            line_number += chunk.endswith(b"\n")
    except ijson.JSONError, UnicodeError:
        pass
    return line_number
