"""Test-set decontamination: detecting near-duplicates of the lines in test files."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from os import PathLike
from pathlib import Path

from rapidfuzz import fuzz

from versebeat.dataset_builder.cleaning import extract_normalized_words
from versebeat.utils.errors import InputError
from versebeat.utils.text_files import read_table, read_text

MIN_SIMILARITY = 80
"""The minimum `fuzz.ratio` of near-duplicates, as a percentage of their letters. Set by hand."""
_MIN_SUBSTRING_LENGTH = 20  # A shorter substring match is a common phrase. Set by hand.
_GAP = re.compile(r"<E0>.*?<E1>|<extra_id_0>.*?<extra_id_1>")
_END_SENTINEL = re.compile(r"<E2>|<extra_id_2>")


def read_test_lines(path: str | PathLike[str]) -> list[str]:
    """Read a text file of lines, or a table with a `text` column or with the paper's `input_text` and `label_text`."""
    lines = _read_table_lines(path) if Path(path).suffix.lower() in (".csv", ".tsv") else read_text(path).splitlines()
    if not (lines := [line for line in lines if extract_normalized_words(line)]):
        raise InputError(f"{path} has no lines to exclude")
    return lines


def _read_table_lines(path: str | PathLike[str]) -> list[str]:
    lines = []
    for line_number, row in read_table(path, "text|input_text").items():
        segments = _GAP.split(_END_SENTINEL.sub("", row.get("input_text") or row.get("text", "")))
        if len(segments) > 1 and "label_text" not in row:
            raise InputError(f"{path}, line {line_number}: the line has a gap but no label_text")
        lines.append(f" {row.get('label_text')} ".join(segments))
    return lines


class Decontaminator:
    """The lines of test files, indexed by word bigram.

    >>> Decontaminator(["The lanterns drift across the bay"]).is_contaminated("lantern drifts across the bay".split())
    True
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self._normalized_lines: set[str] = set()
        self._bigram_index: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for words in map(extract_normalized_words, lines):
            self._normalized_lines.add(line := "".join(words))
            for bigram in pairwise(words):
                self._bigram_index[bigram].add(line)

    def __len__(self) -> int:
        return len(self._normalized_lines)

    def is_contaminated(self, words: list[str]) -> bool:
        """Return whether the normalized `words` equal, resemble, contain or are contained in a test line."""
        line = "".join(words)
        for bigram in self._bigram_index.keys() & pairwise(words):
            for test_line in self._bigram_index[bigram]:
                if fuzz.ratio(line, test_line, score_cutoff=MIN_SIMILARITY):
                    return True
                if (line in test_line or test_line in line) and min(len(line), len(test_line)) >= _MIN_SUBSTRING_LENGTH:
                    return True
        return line in self._normalized_lines
