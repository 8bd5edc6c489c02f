"""Counting the words and phrases of a corpus."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from versebeat.prosody.tokenization import normalize_word, split_words

_CLAUSE_END = re.compile(r"[.,;:!?()\n—–]|--")


class Corpus:
    """Word statistics of JSON Lines files, optionally gzipped, that have a `text` in each row."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._lines = list(
            dict.fromkeys(line for path in paths for text in _read_texts(path) for line in text.splitlines())
        )
        surface_counts: Counter[str] = Counter()
        line_start_counts: Counter[str] = Counter()
        self._line_end_counts: Counter[str] = Counter()
        for words in map(split_words, self._lines):
            self._line_end_counts.update(map(normalize_word, words[-1:]))
            surface_counts.update(words)
            line_start_counts.update(words[:1])
        self.counts: Counter[str] = Counter()
        self._capitalized_counts: Counter[str] = Counter()
        self._mid_line_counts: Counter[str] = Counter()
        for word, count in surface_counts.items():
            normalized_word = normalize_word(word)
            self.counts[normalized_word] += count
            self._mid_line_counts[normalized_word] += count - line_start_counts[word]
            self._capitalized_counts[normalized_word] += (count - line_start_counts[word]) * (not word.islower())
        self.total = max(self.counts.total(), 1)

    def get_frequency(self, normalized_word: str) -> float:
        """Return the relative frequency of `normalized_word`."""
        return self.counts[normalized_word] / self.total

    def get_line_end_frequency(self, normalized_word: str) -> float:
        """Return the fraction of lines that end in `normalized_word`."""
        return self._line_end_counts[normalized_word] / max(len(self._lines), 1)

    def is_proper_noun(self, normalized_word: str) -> bool:
        """Return whether `normalized_word` is mostly capitalized mid-line. The limits were set by hand on old verse."""
        return (
            self._mid_line_counts[normalized_word] > 2
            and self._capitalized_counts[normalized_word] > 0.65 * self._mid_line_counts[normalized_word]
        )

    def is_mostly_lowercase(self, normalized_word: str) -> bool:
        """Return whether `normalized_word` occurs mid-line, and mostly in lower case."""
        return self._capitalized_counts[normalized_word] < self._mid_line_counts[normalized_word] / 2

    @cached_property
    def clauses(self) -> list[list[str]]:
        """The normalized words of each span between punctuation marks."""
        clauses = (split_words(normalize_word(clause)) for line in self._lines for clause in _CLAUSE_END.split(line))
        return [words for words in clauses if words]


def _read_texts(path: Path) -> Iterator[str]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as rows:
        for row in rows:
            yield json.loads(row)["text"]
