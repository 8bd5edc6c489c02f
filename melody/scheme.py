"""Rhyme scheme suggestion from the similarity of a tune's phrases."""

from math import log2
from string import ascii_uppercase

from versebeat.melody.tune import TuneSyllable

# Set by hand on the development hymns.
_DISTANCE_COSTS = {1: 0.0, 2: 0.0, 3: 0.75}
_MIN_SIMILARITY = 1.5
_CADENCE_LENGTH = 3
_LABELS = ascii_uppercase.replace("I", "")  # `rhyme=I` is the word.


def suggest_rhymes(lines: list[list[TuneSyllable]]) -> list[str]:
    """Pair each line with the most similar of the next three. Return a label per line, empty if unpaired."""
    labels, pairs = [""] * len(lines), 0
    for first, line in enumerate(lines):
        similarities = {
            first + distance: _compute_similarity(line, lines[first + distance]) - cost
            for distance, cost in _DISTANCE_COSTS.items()
            if first + distance < len(lines) and not labels[first + distance]
        }
        second = max(similarities, key=similarities.__getitem__, default=None)
        if not labels[first] and second is not None and similarities[second] >= _MIN_SIMILARITY:
            rounds, letter = divmod(pairs, len(_LABELS))
            labels[first] = labels[second] = _LABELS[letter] + str(rounds or "")
            pairs += 1
    return labels


def _compute_similarity(first: list[TuneSyllable], second: list[TuneSyllable]) -> float:
    """Score two lines by length, cadence rhythm and pitches. Return 0 if their endings cannot rhyme."""
    if _count_weak_tail(first) is None or _count_weak_tail(first) != _count_weak_tail(second):
        return 0.0
    ends = list(zip(reversed(first), reversed(second), strict=False))[:_CADENCE_LENGTH]
    rhythm = sum(abs(log2(syllable.span / other.span)) < 0.3 for syllable, other in ends) / _CADENCE_LENGTH
    notes = sum(
        syllable.first_note.pitch == other.first_note.pitch for syllable, other in zip(first, second, strict=False)
    ) / len(first)
    length = max(1.5 - 0.5 * abs(len(first) - len(second)), 0)
    return length + rhythm + (notes if notes >= 0.5 else 0)


def _count_weak_tail(line: list[TuneSyllable]) -> int | None:
    """Return the number of weak syllables after the last stress, or `None` if there are too many to rhyme."""
    ending = "".join(syllable.stress for syllable in line[-2:])
    if ending == "xx":
        return None
    return int(ending.endswith("x") or ending == "/?")
