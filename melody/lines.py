"""Phrase segmentation: line ends at long notes, rests and pauses, with a prior for lines of similar length."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from versebeat.melody.beat_tracking import Floats
from versebeat.melody.tune import TuneSyllable
from versebeat.prosody.patterns import MAX_SYLLABLES


class LineRule(NamedTuple):
    """Weights of the features that score a line end, and penalties on a line's length.

    Attributes:
        bias: Added to every line end.
        length: Per doubling of the last syllable's span over the median.
        relative_length: Per doubling of its span over the longest of its neighbours'.
        rest: For a rest after it, in full from a beat up.
        relative_rest: For each doubling of that rest over the longest of its neighbours'.
        pickup: For each halving of the next syllable's time.
        pause: For a fermata or a breath mark.
        upbeat: For a next line that starts at the same offset in the bar as the first.
        motif: For a next line that starts as the first does, or as one after a clear end does.
        typical_count: The typical number of syllables in a line.
        count_penalty: Multiplies the squared log2 ratio of a line's count to `typical_count`.
        duration_penalty: For a line whose duration differs from the other lines'.

    """

    bias: float
    length: float
    relative_length: float
    rest: float
    relative_rest: float
    pickup: float
    pause: float
    upbeat: float
    motif: float
    typical_count: float
    count_penalty: float
    duration_penalty: float


# Chosen by a search for the best F1 on the development songs: hymns for the first, and pop for the second.
NOTATED_RULE = LineRule(
    bias=-3,
    length=3.5,
    relative_length=0,
    rest=2,
    relative_rest=0,
    pickup=0,
    pause=3,
    upbeat=1,
    motif=1,
    typical_count=7.5,
    count_penalty=4,
    duration_penalty=3,
)
VOICE_TIMED_RULE = LineRule(
    bias=-3,
    length=3,
    relative_length=1,
    rest=1.5,
    relative_rest=1,
    pickup=1,
    pause=3,
    upbeat=0,
    motif=1,
    typical_count=7.5,
    count_penalty=2,
    duration_penalty=2,
)

# Set by hand.
_MIN_SILENCE = 0.25  # In quarter notes: added to silences before taking their logarithm.
_MOTIF_LENGTH = 4
_LINE_DURATIONS = 2 ** np.arange(2, 4.6, 1 / 12)  # In median syllable spans.
_MAX_DURATION_DEVIATION = 0.3  # A log2 ratio, at which the penalty saturates.
_PUNCTUATION_SCORES = {".": 2.5, "!": 2.5, "?": 2.5, ";": 2.5, ":": 2.5, ",": 1.0}
_CAPITAL_SCORE = 2.5
_LOWER_CASE_SCORE = -2.0
_STORED_BREAK_SCORE = 4.0  # Not decisive: some files store the page's line breaks.
_WITHIN_WORD_SCORE = -100.0


def find_line_ends(syllables: list[TuneSyllable], rule: LineRule) -> list[int]:
    """Return the end index of each line in `syllables`, using their lyrics too if they have any."""
    spans = np.array([syllable.span for syllable in syllables])
    scores = _score_ends_by_notes(syllables, spans, rule) + _score_ends_by_lyrics(syllables)
    scores[-1] = 0
    return _select_best_ends(scores, np.concatenate([[0], spans.cumsum()]) / np.median(spans), rule)


def _score_ends_by_notes(syllables: list[TuneSyllable], spans: Floats, rule: LineRule) -> Floats:
    """Score an end after each syllable, by the notes alone."""
    lengths = np.log2(spans / np.median(spans))
    silences = np.log2([syllable.silence + _MIN_SILENCE for syllable in syllables])
    scores: Floats = rule.bias + rule.length * lengths.clip(-1, 2.5) - rule.pickup * np.roll(lengths, -1).clip(-1, 1)
    scores += rule.relative_length * _compute_prominence(lengths) + rule.relative_rest * _compute_prominence(silences)
    scores += rule.rest * np.array([min(syllable.silence, 1) for syllable in syllables])
    scores += rule.pause * np.array([any(note.has_pause for note in syllable.notes) for syllable in syllables])
    motifs = _extract_motifs(syllables)
    openings = Counter(motifs[start] for start in [0, *(np.flatnonzero(scores[:-1] > rule.pause) + 1)])
    for end, following in enumerate(syllables[1:]):
        others = openings[motifs[end + 1]] - (scores[end] > rule.pause)
        same_offset = (
            following.first_note.metre and abs(following.first_note.offset - syllables[0].first_note.offset) < 0.01
        )
        scores[end] += rule.motif * (others > 0) + rule.upbeat * bool(same_offset)
    return scores


def _compute_prominence(values: Floats) -> Floats:
    """Return each value minus the maximum of the two before and the two after it, clipped to ±1."""
    padded = np.pad(values, 2, mode="median")
    excess: Floats = values - np.max([padded[:-4], padded[1:-3], padded[3:-1], padded[4:]], 0)
    return excess.clip(-1, 1)


def _extract_motifs(syllables: list[TuneSyllable]) -> list[tuple[int, ...]]:
    pitches = [syllable.first_note.pitch for syllable in syllables]
    return [tuple(pitches[start : start + _MOTIF_LENGTH]) for start in range(len(pitches))]


def _score_ends_by_lyrics(syllables: list[TuneSyllable]) -> Floats:
    scores = np.zeros(len(syllables))
    for end, (syllable, following) in enumerate(pairwise(syllables)):
        if not (syllable.lyric and following.lyric):
            continue
        opening = following.lyric.text.lstrip("\"'“‘’(")
        scores[end] += (
            _PUNCTUATION_SCORES.get(syllable.lyric.text.rstrip("\"'”’)")[-1:], 0)
            + _LOWER_CASE_SCORE * opening[:1].islower()
        )
        scores[end] += _CAPITAL_SCORE * (opening[:1].isupper() and opening[:2] not in ("I", "I'", "I’"))
        scores[end] += _STORED_BREAK_SCORE * following.lyric.starts_line + _WITHIN_WORD_SCORE * syllable.joins
    return scores


def _select_best_ends(scores: Floats, times: Floats, rule: LineRule) -> list[int]:
    """Run one dynamic program per entry of `_LINE_DURATIONS`, and return the best segmentation."""
    count, columns = len(scores), np.arange(len(_LINE_DURATIONS))
    count_costs = rule.count_penalty * np.log2(np.arange(MAX_SYLLABLES, 0, -1) / rule.typical_count) ** 2
    best, starts = np.zeros((count + 1, len(columns))), np.zeros((count + 1, len(columns)), int)
    for end in range(1, count + 1):
        low = max(end - MAX_SYLLABLES, 0)
        deviations = np.abs(np.log2((times[end] - times[low:end, None]) / _LINE_DURATIONS)) / _MAX_DURATION_DEVIATION
        totals = best[low:end] - count_costs[low - end :, None] - rule.duration_penalty * np.minimum(deviations, 1)
        starts[end] = low + totals.argmax(0)
        best[end] = totals.max(0) + scores[end - 1]
    column, ends = best[-1].argmax(), [count]
    while start := int(starts[ends[-1], column]):
        ends.append(start)
    return ends[::-1]
