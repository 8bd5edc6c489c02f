"""The melody of a MIDI channel: its note events, reduced to one sung line."""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from versebeat.melody.beat_tracking import is_on_grid
from versebeat.melody.formats.smf import Track

# Set by hand.
_CHORD_SECONDS = 0.07  # Notes that start closer than this are one chord, or a grace note and its main note.
_VOCAL_RANGE = range(40, 97)  # E2 to C7. Sample libraries put their key switches outside it.
_MIN_KEY_SWITCH_INTERVAL = 19  # Semitones from the channel's median pitch.
_MAX_FRAGMENT_GAP = 0.02  # In quarter notes. No player repeats a key so quickly.
_MIN_FRAGMENT_COUNT = 3
_MAX_ARTIFACT_VELOCITY = 0.8  # Relative to the note that an overtone or a scoop belongs to.
_OVERTONE_INTERVALS = (12, 19, 24, 28)
_MAX_STEP = 2  # Semitones.


class NoteEvent(NamedTuple):
    """A note from tick `start` to tick `end`."""

    start: int
    end: int
    pitch: int
    velocity: int


def pair_note_events(track: Track) -> dict[int, list[NoteEvent]]:
    """Return each channel's notes, sorted by onset. A note with no note-off lasts to the end of `track`."""
    channels: dict[int, list[NoteEvent]] = defaultdict(list)
    sounding: dict[tuple[int, int], list[NoteEvent]] = defaultdict(list)
    for event in track.events:
        if not 0x80 <= event.status < 0xA0:
            continue
        channel, pitch = event.status & 0x0F, event.data[0]
        if event.is_note_on:
            sounding[channel, pitch].append(NoteEvent(event.tick, track.events[-1].tick, pitch, event.data[1]))
        elif sounding[channel, pitch]:
            channels[channel].append(sounding[channel, pitch].pop(0)._replace(end=event.tick))
    for (channel, _), notes in sounding.items():
        channels[channel] += notes
    return {channel: sorted(notes) for channel, notes in sorted(channels.items()) if notes}


def remove_key_switches(notes: list[NoteEvent]) -> list[NoteEvent]:
    """Drop the notes that are outside the vocal range and far from the other `notes`."""
    centre = median(note.pitch for note in notes)
    kept = [note for note in notes if note.pitch in _VOCAL_RANGE or abs(note.pitch - centre) < _MIN_KEY_SWITCH_INTERVAL]
    return kept or notes


def merge_fragments(notes: list[NoteEvent], division: int, lyric_ticks: set[int]) -> list[NoteEvent]:
    """Clean up an audio transcription: drop overtones, and rejoin notes that vibrato or a scoop cut into pieces.

    A transcription has notes that continue the same pitch with no gap, off the beat. Other `notes` are returned as
    they are. `division` is the ticks per quarter note. A note at one of `lyric_ticks` is never merged.
    """
    max_gap = _MAX_FRAGMENT_GAP * division
    by_pitch = sorted(notes, key=lambda note: note.pitch)
    cuts = [b.start / division for a, b in pairwise(by_pitch) if a.pitch == b.pitch and abs(b.start - a.end) <= max_gap]
    if len(cuts) < _MIN_FRAGMENT_COUNT or is_on_grid(cuts):
        return notes
    merged: list[NoteEvent] = []
    for index, note in enumerate(notes):
        nearby = notes[max(index - 6, 0) : index + 6]
        if any(_is_overtone(note, other) for other in nearby):
            continue
        last = (
            merged[-1] if merged and note.start - merged[-1].end <= max_gap and note.start not in lyric_ticks else None
        )
        interval = abs(note.pitch - last.pitch) if last else 0
        if last and (
            not interval
            or (
                interval == 1
                and min(note.velocity, last.velocity) < _MAX_ARTIFACT_VELOCITY * max(note.velocity, last.velocity)
            )
        ):
            loudest = max(last, note, key=lambda event: event.velocity)
            merged[-1] = loudest._replace(start=last.start, end=max(last.end, note.end))
        else:
            merged.append(note)
    return merged


def _is_overtone(note: NoteEvent, other: NoteEvent) -> bool:
    overlaps = note.start < other.end and other.start < note.end
    return (
        overlaps
        and note.pitch - other.pitch in _OVERTONE_INTERVALS
        and note.velocity < _MAX_ARTIFACT_VELOCITY * other.velocity
    )


def extract_top_line(notes: list[NoteEvent], get_seconds: Callable[[int], float]) -> list[NoteEvent]:
    """Keep the highest note of each chord, and drop grace notes and inner voices. Overlaps are trimmed."""
    top = notes[:1]
    for index, note in enumerate(notes[1:], 1):
        last = top[-1]
        if get_seconds(note.start) - get_seconds(last.start) < _CHORD_SECONDS:
            is_grace = 2 * (last.end - note.start) < note.start - last.start
            if is_grace or note.pitch > last.pitch:
                top[-1] = note
        elif not _is_inner_voice(note, last, notes[index + 1 : index + 8]):
            top.append(note)
    return [note._replace(end=min(note.end, following.start)) for note, following in pairwise(top)] + top[-1:]


def _is_inner_voice(note: NoteEvent, held: NoteEvent, following: list[NoteEvent]) -> bool:
    """Return whether `note` accompanies the higher note `held`, rather than overlapping it as legato playing does."""
    overlap, length = held.end - note.start, note.end - note.start
    if held.pitch - note.pitch <= _MAX_STEP or overlap <= 0:
        return False
    # An inner voice ends under the held note, or goes on under the next one.
    resumes = any(
        later.pitch > note.pitch + _MAX_STEP and note.end - later.start >= overlap >= later.start - note.start
        for later in following
    )
    return overlap >= 0.9 * length or (resumes and overlap >= 0.45 * (held.end - held.start))
