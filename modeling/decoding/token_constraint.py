"""The intersection of a lattice with a model's token trie: the allowed next tokens, and a lookahead score for each."""

from typing import NamedTuple

import numpy as np

from versebeat.modeling.decoding.lattice import Lattice
from versebeat.modeling.decoding.trie import TokenTrie
from versebeat.modeling.decoding.vocabulary import FloatArray, IdArray

_MIN_RELATIVE_LOG_WEIGHT = -22.0
"""The lower bound of a word's log weight relative to the best, so that the prefix sums cannot round it to zero."""


class Branches(NamedTuple):
    """The children of a trie node that lead to an allowed word, with their tokens and lookahead scores."""

    nodes: IdArray
    tokens: IdArray
    lookahead_scores: FloatArray


class TokenConstraint:
    """The allowed tokens of one lattice, cached for all searches over it.

    Args:
        lattice: The allowed words.
        tries: The trie of a fill's first word, and that of its later words.
        lookahead_weight: The weight of the completion log probability: 1 for a model that cannot see the pattern, and
            less for one that can.

    """

    def __init__(self, lattice: Lattice, tries: tuple[TokenTrie, TokenTrie], lookahead_weight: float) -> None:
        self.lattice, self.tries, self.lookahead_weight = lattice, tries, lookahead_weight
        self._indexes: dict[int, _StateIndex] = {}

    def get_branches(self, state: int, node: int) -> Branches:
        """Return the continuations of a word that starts in `state` and has reached the trie's `node`."""
        return self._get_index(state).get_branches(node)

    def get_completed_words(self, state: int, node: int) -> list[tuple[int, int, float]]:
        """Return the entry id, next state and rule score of each word that starts in `state` and ends at `node`."""
        return self._get_index(state).get_completed_words(node)

    def _get_index(self, state: int) -> _StateIndex:
        if state not in self._indexes:
            self._indexes[state] = _StateIndex(self, state)
        return self._indexes[state]


class _StateIndex:
    """One state's transitions in trie order, with prefix sums that give any node's lookahead score by subtraction."""

    def __init__(self, constraint: TokenConstraint, state: int) -> None:
        lattice, self._trie, self._weight = constraint.lattice, constraint.tries[state > 0], constraint.lookahead_weight
        transitions = lattice.transitions[state]
        ranks = self._trie.ranks[lattice.vocabulary.spelling_ids[transitions.entry_ids]]
        order = np.argsort(ranks)
        self._ranks, self._entry_ids = ranks[order], transitions.entry_ids[order]
        self._next_states, self._scores = transitions.next_states[order], transitions.rule_scores[order]
        completion = lattice.vocabulary.frequency[self._entry_ids] + lattice.completion_logprobs[self._next_states]
        weights = np.stack([completion, completion + self._scores])
        self._offsets = weights.max(1, keepdims=True)
        self._sums = np.zeros((2, len(order) + 1))
        np.cumsum(np.exp(np.maximum(weights - self._offsets, _MIN_RELATIVE_LOG_WEIGHT)), 1, out=self._sums[:, 1:])
        self._branches: dict[int, Branches] = {}

    def get_completed_words(self, node: int) -> list[tuple[int, int, float]]:
        if not self._trie.is_word[node]:
            return []
        rank = self._trie.rank_starts[node]
        indices = range(*self._ranks.searchsorted([rank, rank + 1]))
        # Of the pronunciations that reach one state, the highest-scoring sorts last and overwrites the others.
        best = {self._next_states[index]: index for index in sorted(indices, key=self._scores.__getitem__)}
        return [(int(self._entry_ids[index]), int(state), float(self._scores[index])) for state, index in best.items()]

    def get_branches(self, node: int) -> Branches:
        if node not in self._branches:
            trie = self._trie
            first, last = trie.first_child[node : node + 2]
            starts = self._ranks.searchsorted(trie.rank_starts[first:last])
            ends = self._ranks.searchsorted(trie.rank_ends[first:last])
            (allowed,) = (ends > starts).nonzero()
            completion, scored = np.log(self._sums[:, ends[allowed]] - self._sums[:, starts[allowed]]) + self._offsets
            nodes = allowed + first
            # Rule scores count in full. The completion probability counts only as far as the model cannot infer it.
            lookahead_scores = scored - completion + self._weight * (completion - trie.log_mass[nodes])
            self._branches[node] = Branches(nodes, trie.node_tokens[nodes], lookahead_scores)
        return self._branches[node]
