"""The cost of aligning syllables to strong and weak metrical positions, for the search and for the verifier.

The verifier's cost is finite wherever the search's is. It also depends on context, and allows two more mismatches.
"""

from collections.abc import Iterator, Sequence
from math import inf

from versebeat.prosody.pronunciation import Pronunciation

WARNING_COST = 2.0
"""A syllable or variant that fits is still reported if its cost is at least this."""

# The search's costs. For each of `Pronunciation.stress_classes`, a weak and a strong position. Set by hand.
_COSTS = {
    "/": (inf, 0.0),
    "x": (0.0, inf),
    "a": (0.0, 3.0),
    "w": (0.0, 1.0),
    "y": (0.0, 1.0),
    "s": (0.3, 0.0),
    "m": (1.5, 0.0),
}
_COST_BY_POSITION = {
    (stress_class, position): cost
    for stress_class, (weak, stressed) in _COSTS.items()
    for position, cost in (("x", weak), ("/", stressed), ("?", 0.0))
}

# The verifier's costs and limit, from `tools.stress_costs`. Multiples of 0.25 have exact floating-point sums.
MISMATCH_COSTS = {
    "": 0.0,
    "promoted article": 3.5,
    "promoted weak word": 1.0,
    "promoted weak syllable": 0.75,
    "demoted secondary stress": 0.75,
    "demoted monosyllable": 1.25,
    "demoted trochee": 1.5,
    "shifted compound": 0.75,
    "clash": inf,
}
_MAX_COST_PER_TEN_SYLLABLES = 5.5
_MISMATCH_BY_CLASS_AND_SYMBOL = {
    "a/": "promoted article",
    "w/": "promoted weak word",
    "y/": "promoted weak syllable",
    "sx": "demoted secondary stress",
    "mx": "demoted monosyllable",
    "/x": "clash",
    "x/": "clash",
}


def compute_stress_cost(stress_classes: str, symbols: str) -> float:
    """Return the search's cost in nats of `stress_classes` on `symbols`: infinite for a clash or unequal lengths.

    >>> compute_stress_cost("/x", "/x"), compute_stress_cost("/x", "x/"), compute_stress_cost("amm", "x/x")
    (0.0, inf, 1.5)
    """
    if len(stress_classes) != len(symbols):
        return inf
    return sum((_COST_BY_POSITION[pair] for pair in zip(stress_classes, symbols, strict=True)), 0.0)


def classify_mismatch(word: Pronunciation, index: int, symbols: str, position: int, previous_class: str) -> str:
    """Return the key of `MISMATCH_COSTS` for syllable `index` of `word` at `position` of the pattern `symbols`.

    `previous_class` is the stress class of the syllable at `position - 1`, or `""` if there is none.
    """
    pair = word.stress_classes[index] + symbols[position]
    if pair == "/x" and word.syllable_count == 2:
        previous_symbol = symbols[position - 1] if previous_class else ""
        other_symbol = symbols[position + 1 : position + 2] if index == 0 else previous_symbol
        if word.slots == "??" and other_symbol in ("/", "?"):
            return "shifted compound"
        follows_stress = previous_symbol in ("/", "?") and previous_class not in ("a", "x")
        if index == 0 and other_symbol in ("x", "?") and follows_stress:
            return "demoted trochee"
    return _MISMATCH_BY_CLASS_AND_SYMBOL.get(pair, "")


def iter_mismatches(
    words: Sequence[Pronunciation], symbols: str, position: int = 0, previous_class: str = ""
) -> Iterator[str]:
    """Yield `classify_mismatch` for each syllable of `words`, which start at `position` and end within `symbols`."""
    for word in words:
        for index, stress_class in enumerate(word.stress_classes):
            yield classify_mismatch(word, index, symbols, position, previous_class)
            position, previous_class = position + 1, stress_class


def compute_mismatch_cost(
    words: Sequence[Pronunciation], symbols: str, position: int = 0, previous_class: str = ""
) -> float:
    """Return the verifier's cost in nats of the mismatches that `iter_mismatches` yields."""
    return sum(MISMATCH_COSTS[name] for name in iter_mismatches(words, symbols, position, previous_class))


def get_max_stress_cost(syllable_count: int, per_ten_syllables: float = _MAX_COST_PER_TEN_SYLLABLES) -> float:
    """Return the highest mismatch cost at which a line of `syllable_count` still matches another line's rhythm."""
    return per_ten_syllables * max(1.0, syllable_count / 10)
