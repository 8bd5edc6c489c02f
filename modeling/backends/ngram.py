"""A back-off word trigram in flat arrays, and its file format."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from versebeat.modeling.decoding.vocabulary import FloatArray, IdArray
from versebeat.utils.errors import InputError

FORMAT_VERSION = 1
NO_CONTEXT, START, STOP, UNKNOWN = range(4)
"""Reserved ids: empty context, line start, line end, and out-of-vocabulary word."""
RESERVED_ID_COUNT = 4
LOGPROB_STEP = -0.08
"""Log probabilities are stored as bytes, in multiples of this."""


class Trigram:
    """Log probabilities of a word given the two before it.

    Each order's words are sorted within their context entry of the order below, and `*_counts` has each context's
    word count. An unlisted n-gram scores its context's `*_backoff` plus the lower order's value.
    """

    def __init__(self, vocabulary: list[str], arrays: dict[str, NDArray[Any]]) -> None:
        self.ids = {word: index for index, word in enumerate(vocabulary, RESERVED_ID_COUNT)}
        self.size = len(vocabulary) + RESERVED_ID_COUNT
        self.unigram: FloatArray = arrays["unigram"].astype(float)
        self._backoff = arrays["unigram_backoff"].astype(float), arrays["bigram_backoff"]
        self._words = arrays["bigram_words"], arrays["trigram_words"]
        self._values = arrays["bigram"], arrays["trigram"]
        counts = arrays["bigram_counts"].astype(np.int64), arrays["trigram_counts"].astype(np.int64)
        self._starts = [np.concatenate([[0], np.cumsum(count)]) for count in counts]
        # The last key is a sentinel, so `searchsorted` always returns a valid index.
        self._keys = [
            np.append(np.repeat(np.arange(len(count)) * self.size, count) + words, np.iinfo(np.int64).max)
            for count, words in zip(counts, self._words, strict=True)
        ]

    @classmethod
    def load_file(cls, path: Path) -> Trigram:
        """Read a file that `versebeat prior` wrote."""
        try:
            with safe_open(path, "numpy") as file:
                if int((file.metadata() or {})["versebeat_prior"]) > FORMAT_VERSION:
                    raise InputError(f"{path} was saved by a newer versebeat: upgrade to load it")
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return cls(json.loads(arrays.pop("vocabulary").tobytes()), arrays)
        except (OSError, SafetensorError, KeyError) as error:
            raise InputError(f"cannot read the verse prior {path}: {error}") from error

    def compute_logprobs(self, first: IdArray, second: IdArray, word: IdArray) -> FloatArray:
        """Return the log probability of each word after its two predecessors."""
        scores: FloatArray = self._backoff[0][second] + self.unigram[word]
        entry, found = self._find_entries(0, second, word)
        scores[found] = self._values[0][entry[found]] * LOGPROB_STEP
        context, (rows,) = (pair := self._find_entries(0, first, second))[0], pair[1].nonzero()
        scores[rows] += self._backoff[1][context[rows]] * LOGPROB_STEP
        entry, found = self._find_entries(1, context[rows], word[rows])
        scores[rows[found]] = self._values[1][entry[found]] * LOGPROB_STEP
        return scores

    def get_successors(self, first: int, second: int) -> tuple[float, list[tuple[NDArray[Any], FloatArray]]]:
        """Return the backoff weight added to unlisted words' unigrams, and each order's listed words and values."""
        listed = [(0, second, 0.0)]
        context = int(self._keys[0].searchsorted(first * self.size + second))
        if self._keys[0][context] == first * self.size + second:
            listed = [(0, second, float(self._backoff[1][context]) * LOGPROB_STEP), (1, context, 0.0)]
        tables = []
        for order, entry, extra in listed:
            rows = slice(*self._starts[order][entry : entry + 2])
            tables.append((self._words[order][rows], self._values[order][rows] * LOGPROB_STEP + extra))
        return self._backoff[0][second] + listed[0][2], tables

    def _find_entries(self, order: int, context: IdArray, word: IdArray) -> tuple[IdArray, NDArray[np.bool_]]:
        keys = context * self.size + word
        entry = self._keys[order].searchsorted(keys)
        return entry, self._keys[order][entry] == keys
