"""Beat tracking, quantization and bar-line estimation for performed notes."""

from dataclasses import replace
from functools import lru_cache
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from versebeat.melody.score import Metre, Note

Floats = NDArray[np.float64]

# All set by hand on the development songs, and on those songs played back with errors of timing.
_GRIDS = (1 / 2, 1 / 3, 1 / 4, 1 / 6)
_MIN_GRID_COHERENCE = 0.5  # From 0 to 1. Below it, the file's beat is ignored.
_SNAP_COSTS = {1: 0.0, 1 / 2: 0.02, 1 / 4: 0.08, 1 / 3: 0.09, 1 / 6: 0.14, 1 / 8: 0.12}
_HALF_BEATS = np.geomspace(0.14, 0.5, 400)  # In seconds.
_TYPICAL_HALF_BEAT = 0.25
_TEMPO_PRIOR = 0.1
_WINDOW_RADIUS = 12
_METRE_PRIORS = {Metre(4, 4): 0.05, Metre(3, 4): 0.0, Metre(6, 8): 0.0}
_BEAT_LEVEL = -2

# Chosen by a search on the development hymns and art songs, each played from its first note, and on syncopated riffs.
_STATED_BARS_PRIOR = 0.05  # In metric levels per note.
_STATED_BARS_PRIOR_AFTER_REST = 0.5
_LONG_PICKUP_COST = 0.3  # For a pickup of more than a beat; doubled if it starts off the beat.
_SYNCOPATION_WEIGHT = 0.7  # The share of a beat's level that a note held over it receives.
_LAST_NOTE_WEIGHT = 2.0  # Added to its accent, since tunes end on a strong beat.
_FERMATA_RATIO = 2.9  # A note this many times the median may be a fermata, which delays the later bars.
_FERMATA_COST = 8.0  # For each such delay, in metric levels.

# Chosen on the development hymns and lead sheets.
_TRIPLE_METRE_MARGIN = 0.08  # In units of autocorrelation.
_MIN_METRE_NOTES = 12
_MAX_METRE_EIGHTHS = 100_000  # Only bounds the memory.


def get_metric_level(offset: float, metre: Metre) -> int:
    """Rank `offset` in the bar: 0 is the downbeat, -1 the half bar, -2 a beat, and each subdivision one less."""
    beats = round(metre.bar_length / metre.beat_length)
    pulse = metre.beat_length / (3 if metre.is_compound else 2)
    half = metre.bar_length / 2 if beats % 2 == 0 else metre.bar_length
    for level, step in enumerate((metre.bar_length, half, metre.beat_length, pulse, pulse / 2)):
        if abs(offset / step - round(offset / step)) * step < 0.01:
            return -level
    return -5


@lru_cache(maxsize=4096)
def get_syncopated_level(offset: float, span: float, metre: Metre) -> int:
    """Return `get_metric_level`, or that of the next beat if the note's `span` is held over it."""
    level = get_metric_level(offset, metre)
    delays = [delay for delay in (0.25, 0.5) if level < _BEAT_LEVEL and span > delay + 0.01]
    return max([level, *(get_metric_level(offset + delay, metre) for delay in delays)])


def is_on_grid(starts: list[float]) -> bool:
    """Return whether `starts`, in quarter notes, follow the file's beat, as with step entry or a click."""
    return max(abs(_compute_mean_phase(np.array(starts), grid)) for grid in _GRIDS) >= _MIN_GRID_COHERENCE


def find_bars(notes: list[Note], *, has_beat: bool, has_bars: bool) -> tuple[list[Note], str]:
    """Return `notes` quantized, each with its bar and offset, and a notice of anything that was estimated.

    Their times in seconds are unchanged.
    """
    starts = np.array([note.start for note in notes])
    if has_beat:
        grid = max(_GRIDS, key=lambda grid: round(abs(_compute_mean_phase(starts, grid)), 1))
        beats = starts - np.angle(_compute_mean_phase(starts, grid)) / (2 * np.pi) * grid
        lengths = [note.length for note in notes]
        snapped = _quantize_onsets(beats, _SNAP_COSTS)
    else:
        beats, beat_seconds = _track_beats(np.array([note.seconds for note in notes]))
        lengths = [note.duration / beat_seconds for note in notes]
        snapped = _quantize_onsets(beats, {grid: _SNAP_COSTS[grid] for grid in (1, 1 / 2, 1 / 4)})
    moved = [
        replace(note, start=start, length=length, offset=note.offset + start - note.start)
        for note, start, length in zip(notes, snapped.tolist(), lengths, strict=True)
    ]
    accents = _compute_accents(moved)
    if has_beat and has_bars:
        return _keep_or_replace_metre(moved, accents)
    metre, shift = _estimate_metre(snapped, accents)
    first_bar = (snapped[0] + shift) // metre.bar_length * metre.bar_length * (not has_beat)
    barred = [replace(note, bar=int(shift == 0), offset=note.start - first_bar, metre=metre) for note in moved]
    cause = "it states no metre" if has_beat else "its notes follow no click"
    return [_shift_note(note, shift) for note in barred], f"{cause}, so it is read in {metre}: check the stresses"


def _keep_or_replace_metre(notes: list[Note], accents: Floats) -> tuple[list[Note], str]:
    """Place the bar lines of the stated metre, unless that is a sequencer's default 4/4 and a triple one fits."""
    if all(note.metre == Metre() for note in notes) and (metre := _find_triple_metre(notes)):
        barred = [replace(note, bar=1 + int(note.start // 3), offset=note.start % 3, metre=metre) for note in notes]
        return _align_bar_lines(barred, accents), f"it states 4/4, but its notes are in {metre}: it is read in {metre}"
    aligned = _align_bar_lines(notes, accents)
    moved = next((new for old, new in zip(notes, aligned, strict=True) if abs(old.offset - new.offset) > 0.01), None)
    if moved is None:
        return aligned, ""
    position = f"bar {moved.bar}, beat {moved.beat:g}"
    return (
        aligned,
        f"its bar lines do not match its long notes, so they are moved from {position} on: check the stresses",
    )


def _find_triple_metre(notes: list[Note]) -> Metre | None:
    """Return 3/4 or 6/8 if the autocorrelation of long notes is higher at three quarter notes than at four."""
    onsets = np.round(2 * np.array([note.start - notes[0].start for note in notes]), 1)  # In eighth notes.
    spans = np.diff(onsets, append=onsets[-1] + 2 * notes[-1].length)
    if len(notes) < _MIN_METRE_NOTES or not 0 < onsets[-1] < _MAX_METRE_EIGHTHS:
        return None
    signal, is_on_eighth = np.zeros(int(onsets[-1]) + 1), onsets % 1 == 0
    signal[onsets[is_on_eighth].astype(int)] = np.clip(spans, 0.5, 6)[is_on_eighth]
    signal -= signal.mean()

    def correlate(*lags: int) -> float:
        usable = [lag for lag in lags if lag < len(signal) / 2] or lags[:1]
        return float(np.mean([signal[lag:] @ signal[:-lag] / max(len(signal) - lag, 1) for lag in usable]))

    if correlate(6, 18) - correlate(8, 16) <= _TRIPLE_METRE_MARGIN * signal.var():
        return None
    return Metre(6, 8) if correlate(3, 9) > correlate(2, 4) else Metre(3, 4)


def _compute_mean_phase(starts: Floats, grid: float) -> complex:
    """Return the mean phase of `starts` on `grid`: its modulus is their coherence, and its angle their lag."""
    return complex(np.exp(2j * np.pi * starts / grid).mean())


def _quantize_onsets(beats: Floats, costs: dict[float, float]) -> Floats:
    """Round each onset to the grid with the lowest error plus cost. An exact hit costs nothing."""
    choices = np.array([np.round(beats / grid) * grid for grid in costs])
    errors = np.abs(choices - beats)
    best = (errors + np.array(list(costs.values()))[:, None] * (errors > 0.005)).argmin(0)
    return np.maximum.accumulate(choices[best, np.arange(len(beats))])


def _track_beats(seconds: Floats) -> tuple[Floats, float]:
    """Find the most coherent half-beat period and follow its drift. Return onsets in beats, and seconds per beat."""
    phases = np.exp(2j * np.pi * seconds / _HALF_BEATS[:, None])
    agreement = np.abs(_compute_moving_average(phases)).mean(1) + 0.5 * np.abs(_compute_moving_average(phases**2)).mean(
        1
    )
    agreement -= _TEMPO_PRIOR * np.log2(_HALF_BEATS / _TYPICAL_HALF_BEAT) ** 2
    best = int(agreement.argmax())
    drift = np.unwrap(np.angle(_compute_moving_average(phases[best : best + 1])[0])) / (2 * np.pi)
    return (seconds / _HALF_BEATS[best] - drift) / 2, 2 * float(_HALF_BEATS[best])


def _compute_moving_average(values: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """Return each row's moving average over `_WINDOW_RADIUS` columns on either side."""
    count = values.shape[1]
    sums = np.pad(values.cumsum(1), ((0, 0), (1, 0)))
    low, high = (
        np.maximum(np.arange(count) - _WINDOW_RADIUS, 0),
        np.minimum(np.arange(count) + _WINDOW_RADIUS + 1, count),
    )
    means: NDArray[np.complex128] = (sums[:, high] - sums[:, low]) / (high - low)
    return means


def _compute_accents(notes: list[Note]) -> Floats:
    """Weight each note by its inter-onset interval, plus the interval to the next lyric if it has one."""
    accents = np.zeros(len(notes))
    for chosen in (range(len(notes)), [index for index, note in enumerate(notes) if note.lyrics]):
        if chosen:
            spans = np.maximum(np.diff([notes[index].start for index in chosen], append=notes[-1].end), 0.125)
            accents[list(chosen)] += np.clip(spans / np.median(spans), 0.5, 3)
    return accents


@lru_cache(maxsize=64)
def _build_level_table(metre: Metre) -> Floats:
    """Return the metric level of each twelfth of a quarter note in a bar, for a short and for a long note."""
    positions = range(max(round(12 * metre.bar_length), 1))
    table = np.array(
        [[get_syncopated_level(position / 12, span, metre) for position in positions] for span in (0.0, 1.0)], float
    )
    table[1] = _SYNCOPATION_WEIGHT * table[1] + (1 - _SYNCOPATION_WEIGHT) * table[0]
    return table


def _score_metre(offsets: Floats, accents: Floats, metre: Metre, shift: float) -> float:
    """Return the accent-weighted mean level of `offsets` moved by `shift`, relative to the bar's mean level."""
    levels = _build_level_table(metre)[0]
    found = levels[np.round(12 * (offsets + shift)).astype(int) % len(levels)]
    return float(np.average(found, weights=accents) - levels[::6].mean())


def _align_bar_lines(notes: list[Note], accents: Floats) -> list[Note]:
    """Shift the bar lines toward the long notes. A pickup that starts at tick 0 becomes bar 0."""
    weights = accents / accents.mean()
    weights[-1] += _LAST_NOTE_WEIGHT
    shifts: list[float] = []
    for metre, group in groupby(notes, key=lambda note: note.metre):
        passage = list(group)
        shifts += _estimate_shifts(passage, weights[len(shifts) : len(shifts) + len(passage)], metre or Metre())
    renumbered = [replace(note, bar=note.bar - (shifts[0] > 0)) for note in notes]
    return list(map(_shift_note, renumbered, shifts, strict=True))


def _estimate_shifts(notes: list[Note], weights: Floats, metre: Metre) -> list[float]:
    """Return each note's shift from the file's bar lines, by Viterbi search. It may change after a fermata."""
    choices = np.arange(0, metre.bar_length, 0.5)
    spans = np.diff([note.start for note in notes], append=notes[-1].end)
    scores = weights[:, None] * _look_up_levels(np.array([note.offset for note in notes]), spans, choices, metre)
    held = np.flatnonzero(spans[:-1] >= _FERMATA_RATIO * np.median(spans)).tolist()
    delays = (choices[:, None] - choices) % metre.bar_length
    is_long = (choices > 0) & (choices < metre.bar_length - metre.beat_length)
    totals = -_LONG_PICKUP_COST * weights.sum() * is_long * (1 + (choices % metre.beat_length > 0))
    paths = choices[:, None]
    passages = list(pairwise([0, *(index + 1 for index in held), len(notes)]))
    for start, end in passages:
        if start:
            steps = totals[:, None] - np.where(2 * delays <= spans[start - 1], _FERMATA_COST * (delays > 0), np.inf)
            before, totals = steps.argmax(0), steps.max(0)
            paths = np.column_stack([paths[before], paths[before, -1] - delays[before, np.arange(len(choices))]])
        totals = totals + scores[start:end].sum(0)
    prior = _STATED_BARS_PRIOR_AFTER_REST if max(notes[0].start, notes[0].offset) > 0.1 else _STATED_BARS_PRIOR
    if totals.max() <= scores[:, 0].sum() + prior * weights.sum():
        return [0.0] * len(notes)
    shifts: list[float] = np.repeat(paths[totals.argmax()], [end - start for start, end in passages]).tolist()
    return shifts


def _look_up_levels(offsets: Floats, spans: Floats, shifts: Floats, metre: Metre) -> Floats:
    """Return each note's metric level under each of `shifts`."""
    table = _build_level_table(metre)
    found = np.round(12 * (offsets[:, None] + shifts)).astype(int) % table.shape[1]
    levels: Floats = table[(spans > 0.51).astype(int)[:, None], found]
    return levels


def _estimate_metre(starts: Floats, accents: Floats) -> tuple[Metre, float]:
    choices = [(metre, shift) for metre in _METRE_PRIORS for shift in np.arange(0, metre.bar_length, 0.5).tolist()]
    return max(choices, key=lambda choice: _score_metre(starts, accents, *choice) + _METRE_PRIORS[choice[0]])


def _shift_note(note: Note, shift: float) -> Note:
    """Add `shift` to a note's offset, carrying into its bar number."""
    bars, offset = divmod(note.offset + shift + 1e-6, (note.metre or Metre()).bar_length)
    return replace(note, bar=note.bar + int(bars), offset=round(offset - 1e-6, 5))
