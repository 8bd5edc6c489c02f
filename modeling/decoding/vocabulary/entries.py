"""The files of shipped words and phrases: spellings and usage statistics, without pronunciations."""

import gzip
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from versebeat.utils.atomic_write import write_atomically

POETIC_SCORE, ARCHAIC_SCORE = 5.5, 8.0
_DATA_DIRECTORY = Path(__file__).parents[2] / "data"


class VocabularyEntry(NamedTuple):
    """A word or phrase in its mid-line casing. `Vocabulary` documents the other fields."""

    word: str
    frequency: float
    archaism_score: float = 0.0
    is_name: bool = False
    line_end_frequency: float = 0.0


def get_entries_path(kind: str, code: str, directory: Path = _DATA_DIRECTORY) -> Path:
    """Return the file of one `kind` of entry, `words` or `phrases`, for a language `code`."""
    return directory / f"{kind}-{code}.tsv.gz"


def read_entries(path: Path) -> list[VocabularyEntry]:
    """Read a file that `write_entries` wrote."""
    rows = [line.split("\t") for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
    return [
        VocabularyEntry(word, float(frequency), float(archaism), is_name == "1", float(line_end))
        for word, frequency, archaism, is_name, line_end in rows
    ]


def write_entries(path: Path, entries: Iterable[VocabularyEntry]) -> None:
    """Write one entry per line. The output is byte-for-byte reproducible."""
    lines = ["{}\t{:.1f}\t{:.1f}\t{:d}\t{:.1f}\n".format(*entry) for entry in entries]
    write_atomically(path, gzip.compress("".join(lines).encode(), mtime=0))
