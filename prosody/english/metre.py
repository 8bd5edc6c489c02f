"""Viterbi decoding of a line's spoken stress, with costs that favour alternation."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from versebeat.prosody.pronunciation import DEFAULT_STRESS

MIN_LINE_SYLLABLES = 5
"""A shorter line establishes no metre, so each word keeps its default stress."""

_FIXED_STRESS_COST = 99.0
# The cost of stressing each class that `Pronunciation.stress_classes` names, and of each stress n-gram.
# They were tuned on the training split of Haider's and Tucker's scanned verse.
_STRESS_COSTS = {
    "x": _FIXED_STRESS_COST,
    "a": 3.0,
    "w": 1.75,
    "y": 1.75,
    "s": -0.5,
    "m": -1.75,
    "/": -_FIXED_STRESS_COST,
}
_INITIAL_BIGRAMS = {"xx": 2.0, "x/": 0.0, "/x": 1.05, "//": 3.8}
_TRIGRAMS = {"xxx": 3.25, "xx/": 0.0, "x/x": 0.0, "x//": 2.75, "/xx": 1.45, "/x/": 0.0, "//x": 0.75, "///": 2.5}
_WEAK_ENDING_COST = 2.25
_COST_BY_BYTE = np.array([_STRESS_COSTS.get(chr(code), 0.0) for code in range(128)])
# A state is the last two syllables' stress, as a binary number. These arrays have one row per state.
_FIRST_STRESSED, _LAST_STRESSED = np.array([[[0], [0], [1], [1]], [[0], [1], [0], [1]]], float)
_INITIAL_COSTS = np.array(list(_INITIAL_BIGRAMS.values()))[:, None]
_TRANSITION_COSTS = np.array(list(_TRIGRAMS.values())).reshape(2, 4, 1)
_FINAL_COSTS = (1 - _LAST_STRESSED) * _WEAK_ENDING_COST
_PREVIOUS_STATES = np.arange(8).reshape(2, 4) // 2


def decode_stress(lines: Sequence[str]) -> list[str]:
    """Return the minimum-cost stress pattern of each of `lines`, given as concatenated `stress_classes`.

    >>> decode_stress(["mwwam", "amm"])  # hold us in the rain; the nice day
    ['/x/x/', 'x//']
    """
    by_length = defaultdict(list)
    for line in set(lines):
        by_length[len(line)].append(line)
    stress: dict[str, str] = {}
    for length, group in by_length.items():
        if length >= MIN_LINE_SYLLABLES:
            stress.update(zip(group, _run_viterbi(group, length), strict=True))
    return [stress.get(line) or line.translate(DEFAULT_STRESS) for line in lines]


def _run_viterbi(lines: list[str], length: int) -> list[str]:
    """Decode a batch of `lines` that all have `length` syllables."""
    costs = _COST_BY_BYTE[np.frombuffer("".join(lines).encode(), np.uint8)].reshape(-1, length).T
    best_costs = _INITIAL_COSTS + _FIRST_STRESSED * costs[0] + _LAST_STRESSED * costs[1]
    backpointers = []
    for cost in costs[2:, None] * _LAST_STRESSED:
        path_costs = best_costs.take(_PREVIOUS_STATES, 0) + _TRANSITION_COSTS
        after_weak, after_strong = path_costs[0], path_costs[1]
        backpointers.append(after_strong < after_weak)
        best_costs = np.minimum(after_weak, after_strong) + cost
    state, rows = (best_costs + _FINAL_COSTS).argmin(0), np.arange(len(lines))
    marks = [state % 2, state // 2]
    for previous_states in (2 * np.array(backpointers) + _PREVIOUS_STATES[0, :, None])[::-1]:
        state = previous_states[state, rows]
        marks.append(state // 2)
    text = np.frombuffer(b"x/", np.uint8)[np.array(marks[::-1]).T].tobytes().decode()
    return [text[start : start + length] for start in range(0, len(text), length)]
