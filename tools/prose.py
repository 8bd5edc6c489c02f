"""Splitting prose into lines, so that verse models can be trained on modern English."""

import gzip
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from versebeat.utils.atomic_write import atomic_path

_PLACEHOLDER_NAMES = re.compile(r"\b(?:Tom|Mary|John|Boston|Australia|French)\b")
"""Tatoeba's default names. A model trained on them would suggest them everywhere."""
_SENTENCE_END = re.compile(r"\n|(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bMrs)[.!?;:]+[\"'”’]*\s+")


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text`, omitting those with a placeholder name.

    >>> split_sentences("“Wait!” Mrs. Diaz ran. Tom's bus had gone")
    ['“Wait', 'Mrs. Diaz ran']
    """
    return [
        sentence
        for sentence in _SENTENCE_END.split(text)
        if sentence.strip() and not _PLACEHOLDER_NAMES.search(sentence)
    ]


def write_sentence_lines(files: Iterable[Path], output_path: Path) -> None:
    """Merge the JSON Lines `files` into `output_path`, with one sentence per line of each row's `text`."""
    with atomic_path(output_path) as temporary_path, temporary_path.open("w", encoding="utf-8") as output_file:
        for row in _read_rows(files):
            if lines := split_sentences(row["text"]):
                output_file.write(json.dumps(row | {"text": "\n".join(lines)}) + "\n")


def _read_rows(files: Iterable[Path]) -> Iterator[dict[str, str]]:
    for path in files:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            yield from map(json.loads, filter(str.strip, file))
