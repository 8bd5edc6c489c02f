"""A hymn metre, such as `8.6.8.6`, as a tune."""

import re

from versebeat.melody.scheme import suggest_rhymes
from versebeat.melody.score import Metre, Note
from versebeat.melody.tune import Tune, TuneSyllable
from versebeat.prosody.patterns import MAX_SYLLABLES
from versebeat.utils.errors import InputError

_NAMED_METRES = {"CM": "8.6.8.6", "LM": "8.8.8.8", "SM": "6.6.8.6"}
_FEET = {"iambic": "x/", "trochaic": "/x", "dactylic": "/xx", "anapaestic": "xx/", "amphibrachic": "x/x"}
_METRE = re.compile(
    r"(?P<counts>[0-9]{1,4}(?:[., ]+[0-9]{1,4}){1,31}|[CLS]\.?M)[. ]*(?P<doubled>D\b)?[., ]*"
    rf"(?P<foot>{'|'.join(_FEET)})?",
    re.IGNORECASE,
)
_TROCHAIC_PREFIXES = [(8, 7), (7, 7), (6, 5), (8, 5), (8, 8, 7)]
"""The first line lengths of metres that are usually trochaic."""
_MAX_LINE_SYLLABLES = 19  # Hymnals write 8.6.8.6 as 86.86 too.


def is_metre(text: str) -> bool:
    """Return whether `text` names a hymn metre.

    >>> is_metre("8.7.8.7 D"), is_metre("C.M."), is_metre("tune.mid")
    (True, True, False)
    """
    return bool(_METRE.fullmatch(text.strip()))


def build_metre_tune(text: str) -> Tune:
    """Return a synthetic tune for the hymn metre `text`: one note per syllable, and one bar per foot."""
    if not (match := _METRE.fullmatch(text.strip())):
        raise InputError(f"{text[:40]!r} is not a hymn metre, such as 8.6.8.6, 8.7.8.7 D or CM")
    numbers = re.findall("[0-9]+", _NAMED_METRES.get(match["counts"].upper().replace(".", ""), match["counts"]))
    counts = [
        int(piece) for number in numbers for piece in ([number] if int(number) <= _MAX_LINE_SYLLABLES else number)
    ]
    if not all(1 <= count <= MAX_SYLLABLES for count in counts):
        raise InputError(f"each line of the metre {text} must have from 1 to {_MAX_LINE_SYLLABLES} syllables")
    counts *= 2 if match["doubled"] else 1
    trochaic = any(tuple(counts[: len(prefix)]) == prefix for prefix in _TROCHAIC_PREFIXES)
    foot = _FEET[(match["foot"] or ("trochaic" if trochaic else "iambic")).lower()]
    lines, start = [], 0
    for count in counts:
        lines.append([_build_syllable(start + position, foot) for position in range(count)])
        start += (count // len(foot) + 1) * len(foot)
    ends = [sum(counts[: index + 1]) for index in range(len(counts))]
    syllables = [syllable for line in lines for syllable in line]
    notes = [syllable.first_note for syllable in syllables]
    return Tune(text, None, 0, notes, syllables, ends, suggest_rhymes(lines))


def _build_syllable(start: int, foot: str) -> TuneSyllable:
    bar, offset = divmod(start - foot.index("/"), len(foot))
    stress = foot[start % len(foot)]
    note = Note(67 if stress == "/" else 64, start, 1, start, start / 2, 0.5, bar + 1, offset, Metre(len(foot), 4))
    return TuneSyllable([note], span=1, stress=stress)
