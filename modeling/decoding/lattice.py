"""The lattice of all word sequences that tile a pattern, pruned of dead ends."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from versebeat.modeling.decoding.vocabulary import FloatArray, IdArray, Vocabulary
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.stress import compute_stress_cost

type Fill = tuple[int, ...]
"""A sequence of vocabulary entry ids."""
type _Arc = tuple[int, IdArray, FloatArray]
"""A next state, the entries that lead to it, and their rule scores."""

_MAX_WORD_SYMBOLS = {"beat": 16, "cv": 24, "stress": 8}
_LIGHT_STRESS_CLASSES = "awxy"
# Costs are in nats, and were set by hand.
_LIGHT_ON_HELD_NOTE_COST = 1.5
_REPEATED_FUNCTION_WORD_COST, _REPEATED_CONTENT_WORD_COST = 1.5, 6.0
_NO_IDS = np.arange(0)


class Transitions(NamedTuple):
    """The entries allowed in one state, with the next state and the rule score of each."""

    entry_ids: IdArray
    next_states: IdArray
    rule_scores: FloatArray


class Lattice:
    """The words that are allowed in each state and leave the rest of the pattern fillable.

    A state is a position in the pattern, plus the pattern's length times a bit mask of the required words that the
    fill already contains. Transitions always lead to a higher state.

    Args:
        vocabulary: The candidate words.
        pattern: The rhythm to tile.
        bias: Each entry's addend to a fill's rule score. `-inf` bans the entry.
        final_bias: A further addend for the last word only, or `None`.
        required_ids: The entries of each word that every fill must contain.

    Attributes:
        final_state: The state of a completed fill.
        transitions: The transitions of each state from which `final_state` is reachable.
        completion_logprobs: For each state, the log probability that words sampled by frequency reach `final_state`.

    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        pattern: Pattern,
        bias: FloatArray,
        final_bias: FloatArray | None = None,
        required_ids: Sequence[IdArray] = (),
    ) -> None:
        self.vocabulary, self.pattern, self.length = vocabulary, pattern, len(pattern.symbols)
        self.bias, self.final_bias, self.required_ids = bias, final_bias, required_ids
        self.final_state = self.length << len(required_ids)
        self.transitions: dict[int, Transitions] = {}
        self.completion_logprobs = np.full(self.final_state + 1, -np.inf)
        self.completion_logprobs[self.final_state] = 0.0
        for state, arcs in reversed(self._find_reachable_arcs().items()):
            self._add_transitions(state, arcs)

    def __bool__(self) -> bool:
        return 0 in self.transitions

    def get_final_transitions(self) -> tuple[IdArray, IdArray, FloatArray]:
        """Return the source state, entry id and rule score of each word that can end a fill."""
        rows = [(state, row, row.next_states == self.final_state) for state, row in self.transitions.items()]
        states = np.concatenate([_NO_IDS, *(np.full(is_final.sum(), state) for state, _, is_final in rows)])
        entry_ids = np.concatenate([_NO_IDS, *(row.entry_ids[is_final] for _, row, is_final in rows)])
        rule_scores = np.concatenate([np.zeros(0), *(row.rule_scores[is_final] for _, row, is_final in rows)])
        return states, entry_ids, rule_scores

    def build_prefix_lattice(self, state: int) -> Lattice:
        """Return the lattice of the partial fills that end in `state`."""
        mask, position = divmod(state, self.length)
        required_ids = [entry_ids for bit, entry_ids in enumerate(self.required_ids) if mask >> bit & 1]
        return Lattice(self.vocabulary, self.pattern.slice_symbols(0, position), self.bias, None, required_ids)

    def compute_rule_score(self, fill: Fill) -> float:
        """Return the total rule score of `fill`, which must be a path of this lattice."""
        state, total = 0, 0.0
        for position, entry_id in enumerate(fill):
            transitions = self.transitions[state]
            index = np.flatnonzero(transitions.entry_ids == entry_id)[0]
            total += transitions.rule_scores[index] - self.compute_repetition_cost(fill[:position], entry_id)
            state = transitions.next_states[index]
        return float(total)

    def compute_repetition_cost(self, prefix: Fill, entry_id: int) -> float:
        """Return the cost of the earlier occurrences of `entry_id` in `prefix`. Content words match by stem."""
        stem_ids, words = self.vocabulary.stem_ids, self.vocabulary.normalized_words
        if self.vocabulary.is_content[entry_id]:
            return _REPEATED_CONTENT_WORD_COST * sum(stem_ids[other] == stem_ids[entry_id] for other in prefix)
        return _REPEATED_FUNCTION_WORD_COST * sum(words[other] == words[entry_id] for other in prefix)

    def _find_reachable_arcs(self) -> dict[int, list[_Arc]]:
        """Return the outgoing arcs of each state that is reachable from state 0, in ascending order of state."""
        arcs: dict[int, list[_Arc]] = {}
        reachable = {0}
        for state in range(self.final_state):
            if state in reachable and (state % self.length or not state):  # The others end without a required word.
                arcs[state] = [arc for arc in self._find_arcs(state) if len(arc[1])]
                reachable.update(next_state for next_state, _, _ in arcs[state])
        return arcs

    def _find_arcs(self, state: int) -> list[_Arc]:
        (mask, start), arcs = divmod(state, self.length), []
        for end in range(start + 1, min(self.length, start + _MAX_WORD_SYMBOLS[self.pattern.kind]) + 1):
            entry_ids, costs = find_matching_entries(self.vocabulary, self.pattern.slice_symbols(start, end))
            scores = self.bias[entry_ids] - costs
            if self.final_bias is not None and end == self.length:
                scores += self.final_bias[entry_ids]
            is_allowed = np.isfinite(scores)
            for bit, required_ids in enumerate(self.required_ids):
                if not mask >> bit & 1:
                    is_required = is_allowed & np.isin(entry_ids, required_ids)
                    arcs.append(((mask | 1 << bit) * self.length + end, entry_ids[is_required], scores[is_required]))
                    is_allowed &= ~is_required
            arcs.append((state + end - start, entry_ids[is_allowed], scores[is_allowed]))
        return arcs

    def _add_transitions(self, state: int, arcs: list[_Arc]) -> None:
        """Store the `arcs` from which `final_state` is reachable. All higher states must already be processed."""
        live_arcs = [arc for arc in arcs if np.isfinite(self.completion_logprobs[arc[0]])]
        if not live_arcs:
            return
        ends, id_groups, score_groups = zip(*live_arcs, strict=True)
        entry_ids, scores = np.concatenate(id_groups), np.concatenate(score_groups)
        next_states = np.repeat(ends, [len(group) for group in id_groups])
        self.transitions[state] = Transitions(entry_ids, next_states, scores)
        weights = self.vocabulary.frequency[entry_ids] + scores + self.completion_logprobs[next_states]
        self.completion_logprobs[state] = weights.max() + np.log(np.exp(weights - weights.max()).sum())


@lru_cache(maxsize=512)
def find_matching_entries(vocabulary: Vocabulary, pattern: Pattern) -> tuple[IdArray, FloatArray]:
    """Return the ids of the entries that match all of `pattern`, and each one's pronunciation and stress cost."""
    groups = vocabulary.group_by_pattern(pattern.kind)
    if pattern.rests:
        costs = {}
    elif pattern.kind == "stress":
        costs = {classes: cost for classes in groups if (cost := _compute_match_cost(classes, pattern)) < np.inf}
    else:
        costs = {pattern.symbols: 0.0} if pattern.symbols in groups else {}
    entry_ids = np.concatenate([_NO_IDS, *(groups[key] for key in costs)])
    match_costs = np.repeat(list(costs.values()), [len(groups[key]) for key in costs] or 0)
    return entry_ids, vocabulary.cost[entry_ids] + match_costs


def _compute_match_cost(stress_classes: str, pattern: Pattern) -> float:
    cost = compute_stress_cost(stress_classes, pattern.symbols)
    if cost == np.inf:
        return cost
    light_count = sum(stress_classes[index] in _LIGHT_STRESS_CLASSES for index in pattern.held)
    return cost + _LIGHT_ON_HELD_NOTE_COST * light_count
