"""The verse prior: a word trigram as a scorer, using the context on both sides of a gap."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from versebeat.lyrics.sheet import GAP
from versebeat.modeling.backends.ngram import NO_CONTEXT, START, STOP, UNKNOWN, Trigram
from versebeat.modeling.decoding.context import Context
from versebeat.modeling.decoding.lattice import Fill, Transitions
from versebeat.modeling.decoding.scorer import GapBatch, GapRequest
from versebeat.modeling.decoding.vocabulary import FloatArray, IdArray, Vocabulary
from versebeat.prosody.tokenization import normalize_word

_BEAM_MARGIN = 6.0
"""A path this many nats below the best complete fill is pruned. Set manually."""
_UNLISTED_LOG_SHARE = -5.0
"""The log share of text that is neither in the trigram nor in the vocabulary: about the share of names in verse."""


class _Entries(NamedTuple):
    """Each vocabulary entry's trigram id, and its log share of that id's probability."""

    ids: IdArray
    share: FloatArray


class _Path(NamedTuple):
    score: float
    fill: Fill


class PriorScorer:
    """Scores a fill by the log probability of its words and of the two that follow it."""

    def __init__(self, trigram: Trigram) -> None:
        self.trigram = trigram
        self.get_entries = lru_cache(4)(self._map_entries)

    def encode_requests(self, requests: Sequence[GapRequest]) -> GapBatch:
        """Look up the words on each side of each gap."""
        return GapBatch([_PriorGap(self, request) for request in requests])

    def _map_entries(self, words: Vocabulary) -> _Entries:
        """Map entries to trigram ids. Unknown words share the unknown id's probability by frequency."""
        ids = np.array([self.trigram.ids.get(key, UNKNOWN) for key in words.normalized_words])
        unknown = ids == UNKNOWN
        total = np.logaddexp.reduce(words.frequency[unknown], initial=_UNLISTED_LOG_SHARE)
        return _Entries(ids, np.where(unknown, words.frequency - total, 0.0))

    def get_context_ids(self, context: Context) -> tuple[list[int], list[int]]:
        """Return the ids of the two words before a gap and of up to two after it, stopping at an unfilled gap."""
        left, right = (
            [NO_CONTEXT if word == GAP else self.trigram.ids.get(normalize_word(word), UNKNOWN) for word, _ in side]
            for side in (context.left[-2:], context.right[:2])
        )
        right = [*right, STOP][:2]
        return [NO_CONTEXT, START, *left][-2:], right[: right.index(NO_CONTEXT)] if NO_CONTEXT in right else right


class _PriorGap:
    def __init__(self, prior: PriorScorer, request: GapRequest) -> None:
        self._trigram, self._lattice, self._width = prior.trigram, request.lattice, request.beam_width
        self._ids, self._share = prior.get_entries(request.lattice.vocabulary)
        self._left, self._right = prior.get_context_ids(request.context)

    def score_fills(self, fills: Sequence[Fill]) -> list[float]:
        lines = [[*self._left, *self._ids[list(fill)].tolist(), *self._right] for fill in fills]
        triples = [triple for ids in lines for triple in zip(ids, ids[1:], ids[2:], strict=False)]
        values = self._trigram.compute_logprobs(*np.array(triples).T)
        totals = np.add.reduceat(values, [0, *accumulate(len(ids) - 2 for ids in lines[:-1])])
        return [float(total + self._share[list(fill)].sum()) for total, fill in zip(totals, fills, strict=True)]

    def propose_fills(self) -> list[Fill]:
        """Keep the best `beam_width` paths in each lattice state."""
        final_state = self._lattice.final_state
        reached: dict[int, list[_Path]] = {0: [_Path(0.0, ())], final_state: []}
        for state in sorted(self._lattice.transitions):
            min_score = max((path.score for path in reached[final_state]), default=-np.inf) - _BEAM_MARGIN
            paths = sorted((path for path in reached.get(state, []) if path.score > min_score), reverse=True)
            if paths:
                for end, extended in self._extend_paths(paths[: self._width], self._lattice.transitions[state]):
                    reached.setdefault(end, []).extend(extended)
        return [path.fill for path in sorted(reached[final_state], reverse=True)[: self._width]]

    def _extend_paths(self, paths: list[_Path], transitions: Transitions) -> Iterator[tuple[int, list[_Path]]]:
        """Yield each state reachable with one more word, and the best paths into it."""
        scores = self._score_next_words(paths, transitions.entry_ids) + transitions.rule_scores
        bounds = [0, *(np.flatnonzero(np.diff(transitions.next_states)) + 1), len(transitions.next_states)]
        for low, high in pairwise(bounds):
            end, block, ids = int(transitions.next_states[low]), scores[:, low:high], transitions.entry_ids[low:high]
            if end == self._lattice.final_state:
                block = block + self._score_right_context(ids)
            best = np.argpartition(-block, min(self._width, block.size) - 1, axis=None)[: self._width]
            indices = zip(*np.unravel_index(best, block.shape), strict=True)
            yield end, [_Path(float(block[row, word]), (*paths[row].fill, int(ids[word]))) for row, word in indices]

    def _score_next_words(self, paths: list[_Path], words: IdArray) -> FloatArray:
        """Return the score of each of `paths` extended by each of `words`."""
        ids, scores = self._ids[words], np.empty((len(paths), len(words)))
        for row, path in zip(scores, paths, strict=True):
            first, second = [*self._left, *self._ids[list(path.fill[-2:])].tolist()][-2:]
            backoff, tables = self._trigram.get_successors(first, second)
            following = self._trigram.unigram + backoff
            for listed, values in tables:
                following[listed] = values
            row[:] = following[ids] + path.score
        return scores + self._share[words]

    def _score_right_context(self, words: IdArray) -> FloatArray:
        """Return the log probability of the right context after each of `words`, ignoring earlier words."""
        rows = [np.full(len(words), NO_CONTEXT), self._ids[words], *(np.full(len(words), word) for word in self._right)]
        triples = zip(rows, rows[1:], rows[2:], strict=False)
        return sum((self._trigram.compute_logprobs(*triple) for triple in triples), np.zeros(len(words)))
