"""Beam search over a model's tokens, constrained to the words of a lattice."""

from collections.abc import Sequence
from heapq import nlargest
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from versebeat.modeling.decoding.lattice import Fill
from versebeat.modeling.decoding.token_constraint import TokenConstraint

type LogProbs = NDArray[np.float32]
"""A model's log probability of each next token."""


class _Hypothesis(NamedTuple):
    """A partial fill: its completed `words`, the lattice `state` after them, and the trie `node` of the next word."""

    words: Fill
    state: int
    node: int
    logprob: float
    rule_score: float


class _Expansion(NamedTuple):
    """The hypothesis at `parent_index` extended by `token`, with an estimate of its final score."""

    estimated_score: float
    parent_index: int
    token: int
    hypothesis: _Hypothesis


class BeamSearch:
    """The search for one gap. Call `advance_beam` with the model's output until it returns no hypotheses.

    Args:
        constraint: The allowed next tokens.
        end_tokens: The tokens that may follow a completed fill. If empty, the end of a fill is not scored.
        width: The number of hypotheses kept at each step.

    Attributes:
        fills: The model's log probability of each completed fill.

    """

    def __init__(self, constraint: TokenConstraint, end_tokens: Sequence[int], width: int) -> None:
        self._constraint, self._end_tokens, self._width = constraint, list(end_tokens), width
        self._hypotheses = [_Hypothesis((), 0, 0, 0.0, 0.0)]
        self._total_scores: dict[Fill, float] = {}
        self.fills: dict[Fill, float] = {}

    def advance_beam(self, logprobs: Sequence[LogProbs]) -> list[tuple[int, int]]:
        """Extend each hypothesis with its row of `logprobs`, and return each survivor's parent index and token."""
        active = []
        for index, hypothesis in enumerate(self._hypotheses):
            active.append((index, hypothesis))
            for completed in self._complete_word(hypothesis):
                if completed.state == self._constraint.lattice.final_state:
                    self._record_fill(completed, logprobs[index])
                else:
                    active.append((index, completed))
        best: list[_Expansion] = []
        best_totals = nlargest(self._width, self._total_scores.values())
        threshold = best_totals[-1] if len(best_totals) == self._width else -np.inf
        for index, hypothesis in active:
            expansions = self._expand_hypothesis(index, hypothesis, logprobs[index], threshold)
            best = nlargest(self._width, best + expansions, attrgetter("estimated_score"))
            if len(best) == self._width:
                threshold = best[-1].estimated_score
        self._hypotheses = [expansion.hypothesis for expansion in best]
        return [(expansion.parent_index, expansion.token) for expansion in best]

    def get_best_fills(self) -> dict[Fill, float]:
        """Return the `width` best completed fills, each with its log probability plus its rule score."""
        scores = self._total_scores
        return {fill: scores[fill] for fill in nlargest(self._width, scores, scores.__getitem__)}

    def _complete_word(self, hypothesis: _Hypothesis) -> list[_Hypothesis]:
        """Return `hypothesis` with its current word ended, once for each state that the word can reach."""
        words, state, node, logprob, rule_score = hypothesis
        compute_cost = self._constraint.lattice.compute_repetition_cost
        return [
            _Hypothesis((*words, word), next_state, 0, logprob, rule_score + word_score - compute_cost(words, word))
            for word, next_state, word_score in self._constraint.get_completed_words(state, node)
        ]

    def _record_fill(self, hypothesis: _Hypothesis, logprobs: LogProbs) -> None:
        end_logprob = np.logaddexp.reduce(logprobs[self._end_tokens]) if self._end_tokens else 0.0
        self.fills[hypothesis.words] = hypothesis.logprob + float(end_logprob)
        self._total_scores[hypothesis.words] = self.fills[hypothesis.words] + hypothesis.rule_score

    def _expand_hypothesis(
        self, index: int, hypothesis: _Hypothesis, logprobs: LogProbs, threshold: float
    ) -> list[_Expansion]:
        """Return the best one-token extensions of `hypothesis` whose estimated score exceeds `threshold`."""
        words, state, node, logprob, rule_score = hypothesis
        children, tokens, lookahead_scores = self._constraint.get_branches(state, node)
        if not len(children):
            return []
        estimates = logprobs[tokens] + lookahead_scores + (logprob + rule_score)
        (best,) = (estimates > threshold).nonzero()
        if len(best) > self._width:
            best = best[np.argpartition(-estimates[best], self._width)[: self._width]]
        rows = zip(children[best].tolist(), tokens[best].tolist(), estimates[best].tolist(), strict=True)
        expansions = []
        for child, token, score in rows:
            extended = _Hypothesis(words, state, child, logprob + float(logprobs[token]), rule_score)
            expansions.append(_Expansion(score, index, token, extended))
        return expansions
