"""Transcription of quantized performance notes into written bars, for a lead sheet."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise
from statistics import median

from versebeat.melody.score import Bar, Directions, Metre, Note

# Set by hand.
_DIVISIONS = (2, 4, 3, 6, 8)  # Of a quarter note, the most readable first.
_MAX_ONSET_ERROR = 0.07  # In quarter notes.
_MIN_REST = 0.45  # In quarter notes. A shorter silence is articulation.
_MIN_REST_RATIO = 0.3  # Of the time to the next onset.


def transcribe_bars(
    notes: list[Note], sharp_count: int | None, chord_symbols: tuple[tuple[float, str], ...]
) -> list[Bar]:
    """Return `notes` in full bars. A note that crosses a bar line continues as a tied note with location -1."""
    metres = {note.bar: note.metre or Metre() for note in reversed(notes)}
    bars: list[Bar] = []
    for number in range(min(metres), max(metres) + 1):
        metre = metres.get(number) or bars[-1].metre or Metre()
        bars.append(Bar(metre, metre.bar_length))
    starts = [0.0, *accumulate(bar.length for bar in bars)]
    onsets, divisions = _quantize_onsets([starts[note.bar - min(metres)] + note.offset for note in notes])
    ends = [
        _choose_end(note, onset, following, divisions)
        for note, onset, following in zip(notes, onsets, [*onsets[1:], None], strict=True)
    ]
    while starts[-1] < ends[-1]:
        bars.append(Bar(bars[-1].metre, bars[-1].length))
        starts.append(starts[-1] + bars[-1].length)
    for note, onset, end in zip(notes, onsets, ends, strict=True):
        first = bisect_right(starts, onset) - 1
        for index in range(first, bisect_left(starts, end)):
            start, stop = max(float(onset), starts[index]), min(float(end), starts[index + 1])
            piece = note if index == first else Note(note.pitch, 0, 0, -1, tied=True)
            bars[index].notes.append(replace(piece, start=start - starts[index], length=stop - start))
    seconds_per_quarter = median(
        [(b.seconds - a.seconds) / (b.start - a.start) for a, b in pairwise(notes) if b.start > a.start] or [0.5]
    )
    bars[0].directions = Directions(tempo=round(60 / max(seconds_per_quarter, 0.1)))
    bars[0].sharp_count = sharp_count or _estimate_key(notes)  # Sequencers write C major by default.
    times = [note.seconds for note in notes]
    for seconds, symbol in chord_symbols:
        nearest = max(bisect_right(times, seconds + 0.05) - 1, 0)
        time = max(round(2 * (float(onsets[nearest]) + (seconds - times[nearest]) / seconds_per_quarter)) / 2, 0)
        if (index := bisect_right(starts, time) - 1) < len(bars):
            bars[index].chord_symbols[time - starts[index]] = symbol
    return bars


def _quantize_onsets(times: list[float]) -> tuple[list[Fraction], dict[int, int]]:
    """Put the onsets within each quarter note on one grid. Return them, strictly increasing, and each grid."""
    groups: dict[int, list[float]] = defaultdict(list)
    times = list(accumulate(times, max))
    for time in times:
        groups[int(time + _MAX_ONSET_ERROR)].append(time)
    onsets: list[Fraction] = []
    divisions = {}
    for beat, group in groups.items():
        distinct = [count for count in _DIVISIONS if len({round(time * count) for time in group}) == len(group)]
        close = (
            count
            for count in distinct
            if all(abs(time - round(time * count) / count) <= _MAX_ONSET_ERROR for time in group)
        )
        divisions[beat] = count = next(close, 4)
        for time in group:
            onset = Fraction(round(time * count), count)
            onsets.append(onset if not onsets or onset > onsets[-1] else onsets[-1] + Fraction(1, count))
    return onsets, divisions


def _choose_end(note: Note, onset: Fraction, following: Fraction | None, divisions: dict[int, int]) -> Fraction:
    """Return where a note ends: at the next onset, unless a rest comes between."""
    end = float(onset) + note.length
    if following is not None and following - end < max(_MIN_REST, _MIN_REST_RATIO * float(following - onset)):
        return following
    count = divisions.get(int(end), 2 if note.length < 1.5 else 1)
    rounded = max(Fraction(int(end * count + 0.7), count), Fraction(int(onset * count) + 1, count))
    return min(rounded, following) if following is not None else rounded


def _estimate_key(notes: list[Note]) -> int:
    """Return the key signature that needs the fewest accidentals, and has the last note as its tonic if one ties."""

    def count_accidentals(sharp_count: int) -> tuple[int, bool, int]:
        scale = {7 * fifth % 12 for fifth in range(sharp_count - 1, sharp_count + 6)}
        is_tonic = notes[-1].pitch % 12 in (7 * sharp_count % 12, 7 * (sharp_count + 3) % 12)
        return sum(note.pitch % 12 not in scale for note in notes), not is_tonic, abs(sharp_count)

    return min(range(-6, 7), key=count_accidentals)
