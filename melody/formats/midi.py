"""MIDI and karaoke files: a part for each channel of each track, with the lyrics that fall on its notes."""

import re
from bisect import bisect_right
from math import ceil

from versebeat.melody.formats import smf
from versebeat.melody.formats.midi_lyrics import Channel, MidiLyrics, find_chord_symbols
from versebeat.melody.formats.midi_notes import (
    NoteEvent,
    extract_top_line,
    merge_fragments,
    pair_note_events,
    remove_key_switches,
)
from versebeat.melody.formats.midi_text import decode_text, find_charset
from versebeat.melody.formats.smf import Track
from versebeat.melody.score import (
    DEFAULT_TEMPO,
    MAX_NOTES,
    MAX_PARTS,
    Metre,
    Note,
    Part,
    Score,
    check_limit,
    make_metre,
)

_DRUM_CHANNEL = 9


class _TempoMap:
    """Converts ticks to seconds and bars."""

    def __init__(self, division: int, tracks: list[Track]) -> None:
        self.division = division
        events = sorted((event for track in tracks for event in track.events if event.kind > 0), key=lambda e: e.tick)
        self._tempos = [(0, 0.0, 60 / DEFAULT_TEMPO)]  # The tick, its time, and seconds a quarter note from there.
        self._metres = [(0, 1, Metre())]  # The tick, its bar, and the metre from there.
        self.has_metre = False
        for event in events:
            if event.kind == smf.TEMPO and len(event.data) == 3 and any(event.data):
                self._tempos.append((event.tick, self.get_seconds(event.tick), int.from_bytes(event.data) / 1e6))
            elif event.kind == smf.METRE and len(event.data) >= 2:
                self._change_metre(event.tick, make_metre(event.data[0], 2 ** min(event.data[1], 7)))

    def get_seconds(self, tick: int) -> float:
        start, seconds, pace = self._tempos[bisect_right(self._tempos, tick, key=lambda row: row[0]) - 1]
        return seconds + (tick - start) / self.division * pace

    def build_note(self, event: NoteEvent) -> Note:
        start, first_bar, metre = self._metres[bisect_right(self._metres, event.start, key=lambda row: row[0]) - 1]
        bars, offset = divmod((event.start - start) / self.division, metre.bar_length)
        seconds = self.get_seconds(event.start)
        return Note(
            event.pitch,
            start=event.start / self.division,
            length=(event.end - event.start) / self.division,
            location=event.start,
            seconds=seconds,
            duration=self.get_seconds(event.end) - seconds,
            bar=first_bar + int(bars),
            offset=offset,
            metre=metre,
        )

    def _change_metre(self, tick: int, metre: Metre) -> None:
        start, bar, before = self._metres[-1]
        bars = round((tick - start) / self.division / before.bar_length, 2)
        if (
            not start and 0 < bars <= 1 and bars * before.bar_length < metre.bar_length
        ):  # Score editors give a pickup its own metre.
            self._metres = [(tick - round(metre.bar_length * self.division), 0, metre)]
        else:
            self._metres.append((tick if bars else start, bar + ceil(bars), metre))
        self.has_metre = True


def read_midi(data: bytes) -> Score:
    """Read a MIDI file. A note's `location` is its tick."""
    division, tracks = smf.read_tracks(data)
    tempo_map = _TempoMap(division, tracks)
    channels = {
        Channel(index, number): notes
        for index, track in enumerate(tracks)
        for number, notes in pair_note_events(track).items()
    }
    check_limit(sum(map(len, channels.values())), MAX_NOTES, "notes")
    check_limit(len(channels), MAX_PARTS, "parts")
    lyric_ticks = {event.tick for track in tracks for event in track.events if event.kind in (smf.LYRIC, smf.TEXT)}
    parts = []
    for (index, number), events in channels.items():
        notes = merge_fragments(remove_key_switches(events), division, lyric_ticks)
        top = list(map(tempo_map.build_note, extract_top_line(notes, tempo_map.get_seconds)))
        name = _get_name(tracks[index]) or f"channel {number + 1}"
        parts.append(Part(name, top, len(notes) - len(top), number == _DRUM_CHANNEL))
    lyrics = MidiLyrics(data, division, tracks, parts, list(channels))
    keys = [event.data[:1] for track in tracks for event in track.events if event.kind == smf.KEY]
    return Score(
        "MIDI",
        (".mid", ".midi", ".kar"),
        parts,
        lyrics.write,
        lyrics.strip_lyrics,
        _find_title(tracks, has_conductor_track=all(channel.track_index for channel in channels)),
        tuple(dict.fromkeys(lyrics.notices)),
        is_performance=True,
        has_bars=tempo_map.has_metre,
        sharp_count=max(-7, min(int.from_bytes(keys[0], signed=True), 7)) if keys else None,
        chord_symbols=tuple((tempo_map.get_seconds(tick), text) for tick, text in find_chord_symbols(tracks)),
    )


def _get_name(track: Track) -> str:
    return next((decode_text(event.data).strip() for event in track.events if event.kind == smf.NAME), "")


def _find_title(tracks: list[Track], *, has_conductor_track: bool) -> str:
    """Return the title in an RP-026 tag or a karaoke header, or else the name of a first track with no notes."""
    for track in tracks:
        charset = find_charset(track.events)
        for event in (event for event in track.events if event.kind in (smf.TEXT, smf.LYRIC)):
            if match := re.search(r"^@T(.+)|\{#(?i:title)=([^{}]+)", decode_text(event.data, charset)):
                return (match[1] or match[2]).strip()
    return _get_name(tracks[0]) if tracks and has_conductor_track else ""
