"""Stress and prominence of a tune's syllables, estimated from its notes."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from versebeat.melody.beat_tracking import Floats, get_syncopated_level
from versebeat.melody.score import Metre
from versebeat.melody.tune import TuneSyllable


class StressRule(NamedTuple):
    """Weights of the stress features. A pair weights the contrast with the previous and the next syllable.

    Attributes:
        bias: Added to every syllable.
        level: A higher metric level.
        syncopated_level: The same, where a note held over a beat has that beat's level.
        duration: A longer sounding duration.
        span: A longer time until the next syllable.
        pitch: A higher note.
        rest: A rest after it, and a rest before it.
        threshold: The absolute score below which the stress is `?`.
        alternates: Whether `?` between weak syllables becomes `/`.

    """

    bias: float
    level: tuple[float, float]
    syncopated_level: tuple[float, float]
    duration: tuple[float, float]
    span: tuple[float, float]
    pitch: tuple[float, float]
    rest: tuple[float, float]
    threshold: float
    alternates: bool


# Rounded from logistic regressions on the development songs. In bars, a rest's weight was then set to 0 by hand, so
# that a line's last long note is stressed. `threshold` leaves about a sixth of those songs' syllables as `?`.
NOTATED_RULE = StressRule(
    -0.4, (0.7, 0.3), (0.6, 0.8), (0.5, 0), (0, 0), (0.2, 0.1), (0, 0), threshold=1.65, alternates=True
)
VOICE_TIMED_RULE = StressRule(
    -0.3, (0.3, 0), (0, 0.1), (1.8, 1.3), (-1, -0.6), (0.3, 0.2), (-0.4, 0.6), threshold=0.35, alternates=False
)

# Set by hand.
_LONG_NOTE_RATIO = 1.9  # Times the median span.
_MIN_LEAP = 3  # Semitones above both neighbours, for the highest note of a line.
_FREE_METRE = Metre(1, 4)


def mark_stress(syllables: list[TuneSyllable], ends: list[int], rule: StressRule) -> None:
    """Set each syllable's `stress`: `/` or `x` if its score passes `rule.threshold`, and else `?`."""
    starts = np.array([syllable.first_note.seconds for syllable in syllables])
    durations = np.array([syllable.notes[-1].seconds + syllable.notes[-1].duration for syllable in syllables]) - starts
    spans = np.append(np.diff(starts), durations[-1])
    rests = np.array([syllable.rest for syllable in syllables], float)
    evidence = (
        rule.bias
        + _compute_contrast(np.array([_get_level(syllable, 0) for syllable in syllables], float), ends, rule.level)
        + _compute_contrast(
            np.array([_get_level(syllable, syllable.span) for syllable in syllables], float),
            ends,
            rule.syncopated_level,
        )
        + _compute_contrast(np.log2(np.maximum(durations, 0.02)), ends, rule.duration)
        + _compute_contrast(np.log2(np.maximum(spans, 0.02)), ends, rule.span)
        + _compute_contrast(np.array([syllable.first_note.pitch / 2 for syllable in syllables]), ends, rule.pitch)
        + rule.rest[0] * rests
        + rule.rest[1] * np.append(0, rests[:-1])
    )
    for syllable, weight in zip(syllables, evidence.tolist(), strict=True):
        syllable.stress = "/" if weight >= rule.threshold else "x" if weight <= -rule.threshold else "?"
    for start, end in pairwise([0, *ends]) if rule.alternates else []:
        _resolve_by_alternation(syllables[start:end])


def mark_held(syllables: list[TuneSyllable], lines: list[tuple[int, int]]) -> None:
    """Set `held` on long notes, and on a line's highest if it is reached and left by a leap, unless weak."""
    median_span = float(np.median([syllable.span for syllable in syllables]))
    for start, end in lines:
        pitches = [syllable.first_note.pitch for syllable in syllables[start:end]]
        for index, syllable in enumerate(syllables[start:end]):
            around = pitches[max(index - 1, 0) : index] + pitches[index + 1 : index + 2]
            is_high = pitches[index] == max(pitches) and pitches[index] - max(around, default=127) >= _MIN_LEAP
            syllable.held = syllable.stress != "x" and (
                is_high or syllable.span - syllable.silence >= _LONG_NOTE_RATIO * median_span
            )


def _compute_contrast(values: Floats, ends: list[int], weights: tuple[float, float]) -> Floats:
    """Return the weighted differences of each value from its two neighbours, each clipped to ±1.

    At a line's edge, the inner neighbour counts twice, but not toward an initial stress: first feet are often inverted.
    """
    before, after = np.diff(values, prepend=values[0]).clip(-1, 1), -np.diff(values, append=values[-1]).clip(-1, 1)
    firsts, lasts = np.array([0, *ends[:-1]]), np.array(ends) - 1
    before[firsts], after[lasts] = np.minimum(after[firsts], 0), before[lasts]
    contrast: Floats = weights[0] * before + weights[1] * after
    return contrast


def _resolve_by_alternation(line: list[TuneSyllable]) -> None:
    """Stress `?` between two weak syllables, and an initial `?` unless the first foot may be inverted."""
    marks = "".join(syllable.stress for syllable in line)
    for match in re.finditer(r"(?<=x)\?(?=x)|^\?(?=x[x?])", marks):
        line[match.start()].stress = "/"


def _get_level(syllable: TuneSyllable, span: float) -> int:
    return get_syncopated_level(syllable.first_note.offset, span, syllable.first_note.metre or _FREE_METRE)
