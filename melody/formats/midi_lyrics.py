"""Assigning a MIDI file's lyric events, or a karaoke file's text events, to its parts, and replacing them."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from versebeat.lyrics.notation import is_chord
from versebeat.melody.formats import midi_text, smf
from versebeat.melody.formats.smf import Event, Track
from versebeat.melody.score import MAX_SUNG_NOTES, MAX_VERSES, Lyric, Part, Underlay, apply_underlay, check_limit
from versebeat.utils.errors import InputError

# Set by hand.
_MAX_DISTANCE = 0.26  # Quarter notes between a syllable and its note.
_MIN_MATCH_RATIO = 0.7  # Of a track's syllables, which must fall on notes.
_MIN_SINGER_RATIO = 0.5  # Of a duet part's notes, which must have syllables.
_MIN_EVENTS = 4
_SOPRANO = 70  # The mean pitch above which a part is no likelier to be the singer.


class Channel(NamedTuple):
    """The track index and the channel number of a part."""

    track_index: int
    number: int


class LyricTrack(NamedTuple):
    """The `events` in track `track_index` that hold row `row` of the part at `part_index`."""

    part_index: int
    row: int
    track_index: int
    events: list[Event]


class MidiLyrics:
    """The lyrics of a MIDI file. The constructor sets the `lyrics` of the notes of `parts`."""

    def __init__(
        self, data: bytes, division: int, tracks: list[Track], parts: list[Part], channels: list[Channel]
    ) -> None:
        self._data, self._division, self._tracks, self._parts, self._channels = data, division, tracks, parts, channels
        self._ticks = {
            index: [note.location for note in part.notes] for index, part in enumerate(parts) if not part.is_drums
        }
        self._rows: list[LyricTrack] = []
        self._seen: dict[tuple[int, tuple[Lyric, ...]], int] = {}
        self.notices: list[str] = []
        candidates = list(_find_lyric_events(tracks))
        check_limit(len(candidates), MAX_VERSES, "tracks of words")
        for track_index, events in candidates if self._ticks else []:
            check_limit(len(events), 2 * MAX_SUNG_NOTES, "syllables in a track")
            for channel, group in _group_by_channel(tracks[track_index], events).items():
                owners = [index for index in self._ticks if channels[index] == (track_index, channel)]
                self._attach(track_index, group, owners or list(self._ticks))

    def strip_lyrics(self) -> list[list[Event]]:
        """Return each track's events without the lyrics."""
        lyric_ids = {id(event) for row in self._rows for event in row.events}
        return [
            [event for event in track.events if id(event) not in lyric_ids and event.kind not in (smf.END, smf.LYRIC)]
            for track in self._tracks
        ]

    def write(self, part_index: int, underlay: Underlay) -> bytes:
        """Return the file with the changed rows of a part rewritten, each in its own track and kind of event."""
        rows = [row for row in self._rows if row.part_index == part_index]
        rows = rows or [LyricTrack(part_index, 0, self._channels[part_index].track_index, [])]
        changed_rows = {row for changes in underlay.values() for row in changes}
        if not changed_rows <= {row.row for row in rows}:
            raise InputError("a MIDI file holds its words once through: give one verse, or write a .musicxml file")
        tracks: dict[int, list[Event]] = {}
        for row in (row for row in rows if row.row in changed_rows):
            events = tracks.get(row.track_index, self._tracks[row.track_index].events)
            kind, old_ids = row.events[0].kind if row.events else smf.LYRIC, set(map(id, row.events))
            kept = [
                event._replace(data=midi_text.find_tags(event)) if id(event) in old_ids else event
                for event in events
                if id(event) not in old_ids or midi_text.find_tags(event)
            ]
            charset = midi_text.find_charset(self._tracks[row.track_index].events) * (kind == smf.LYRIC)
            added = midi_text.format_syllables(list(self._list_syllables(row, underlay)), kind, charset)
            tracks[row.track_index] = self._insert_events(kept, added, self._channels[part_index], row.track_index)
        index, number = self._channels[part_index]
        for note in self._parts[part_index].notes:
            if any(lyric and lyric.second_half for lyric in underlay.get(note.location, {}).values()):
                events, tick = (
                    tracks.get(index, self._tracks[index].events),
                    self._get_midpoint(note.location, note.length),
                )
                onset = next(
                    event
                    for event in events
                    if event.is_note_on and (event.tick, event.status & 0x0F) == (note.location, number)
                )
                halves = [
                    Event(tick, 0x80 | number, -1, bytes([note.pitch, 0])),
                    onset._replace(tick=tick, data=bytes([note.pitch, onset.data[1]])),
                ]
                tracks[index] = sorted([*events, *halves], key=lambda event: event.tick)
        data = self._data
        for index, events in sorted(tracks.items(), reverse=True):
            end = Event(max(event.tick for event in events + self._tracks[index].events), smf.META, smf.END, b"")
            chunk = smf.write_track([*(event for event in events if event.kind != smf.END), end])
            data = data[: self._tracks[index].start] + chunk + data[self._tracks[index].end :]
        return data

    def _get_midpoint(self, tick: int, length: float) -> int:
        return tick + round(length * self._division / 2)

    def _list_syllables(self, row: LyricTrack, underlay: Underlay) -> Iterator[tuple[int, Lyric]]:
        for note in self._parts[row.part_index].notes:
            lyric = apply_underlay(note, underlay).get(row.row, Lyric(""))
            if lyric.text:
                yield note.location, lyric
            if lyric.second_half and lyric.second_half.text:
                yield self._get_midpoint(note.location, note.length), lyric.second_half

    @staticmethod
    def _insert_events(events: list[Event], added: list[Event], channel: Channel, track_index: int) -> list[Event]:
        """Put each added event just before the note-on that it belongs to, which tells a duet's singers apart."""
        pending, merged = {event.tick: event for event in added}, []
        for event in events:
            if event.is_note_on and channel == (track_index, event.status & 0x0F) and event.tick in pending:
                merged.append(pending.pop(event.tick))
            merged.append(event)
        return sorted([*merged, *pending.values()], key=lambda event: event.tick)

    def _attach(self, track_index: int, events: list[Event], candidates: list[int]) -> None:
        """Give the syllables in `events` to the part among `candidates` that they follow, or to those of a duet."""
        is_lyric = events[0].kind == smf.LYRIC
        charset = midi_text.find_charset(self._tracks[track_index].events) * is_lyric
        lyrics, is_inferred = midi_text.parse_syllables(events, charset)
        matches = {index: self._match_notes(lyrics, index) for index in candidates}
        singers = self._choose_singers(matches, len(lyrics), track_index)
        is_on_notes = sum(map(len, singers.values())) >= max(
            _MIN_MATCH_RATIO * len(lyrics), 1 if is_lyric else _MIN_EVENTS
        )
        if not is_on_notes or 2 * sum(" " in lyric.text for lyric in lyrics.values()) > len(lyrics):
            if lyrics and (is_lyric or is_on_notes):
                self.notices.append("its words are not timed to the notes: they are not read, and saving replaces them")
                self._rows.append(LyricTrack(next(iter(singers)), 0, track_index, events))
            return
        if is_inferred:
            self.notices.append("it does not mark where words end, so they are joined by the lexicon: check --words")
        owners = {tick: index for index, ticks in singers.items() for tick in ticks}
        groups: dict[int, list[Event]] = defaultdict(list)
        owner = next(iter(singers))
        for event in events:  # A line break or a syllable between two notes belongs to the last singer.
            owner = owners.get(event.tick, owner)
            groups[owner].append(event)
        for index, group in groups.items():
            self._add_row(
                index,
                track_index,
                group,
                {tick: lyrics[tick] for tick in dict.fromkeys(event.tick for event in group) if tick in lyrics},
            )

    def _add_row(self, part_index: int, track_index: int, events: list[Event], lyrics: dict[int, Lyric]) -> None:
        """Add a verse to a part, unless `events` are a copy of one in another track or kind of event."""
        notes, ticks = self._parts[part_index].notes, self._ticks[part_index]
        rows = [row for row in self._rows if row.part_index == part_index]
        key = part_index, tuple(Lyric(lyric.text) for lyric in lyrics.values())
        has_lyrics = any(note.lyrics for note in notes)
        is_copy = has_lyrics and (key in self._seen or events[0].kind != rows[0].events[0].kind)
        row = self._seen.get(key, 0) if is_copy else has_lyrics * (1 + max((row.row for row in rows), default=0))
        self._seen[key] = row
        matches, unsung = self._match_notes(lyrics, part_index), set()
        for tick, lyric in lyrics.items():
            note = notes[matches.get(tick, max(bisect_right(ticks, tick) - 1, 0))]
            if tick not in matches and not note.start < tick / self._division < note.end:
                unsung.add(tick)  # Credits, or words in a rest, stay in the file.
            elif not is_copy:
                note.lyrics[row] = note.lyrics[row].append(lyric) if row in note.lyrics else lyric
        if unsung and not is_copy:
            self.notices.append(f"{len(unsung)} of its lyric events fall on no note: they are kept, but not read")
        self._rows.append(
            LyricTrack(part_index, row, track_index, [event for event in events if event.tick not in unsung])
        )

    def _match_notes(self, lyrics: dict[int, Lyric], part_index: int) -> dict[int, int]:
        """Return the index of the nearest note for each tick in `lyrics` that has one within `_MAX_DISTANCE`."""
        ticks, matches = self._ticks[part_index], {}
        for tick in lyrics:
            after = min(bisect_left(ticks, tick), len(ticks) - 1)
            index = after - 1 if after and tick - ticks[after - 1] < ticks[after] - tick else after
            if abs(ticks[index] - tick) <= _MAX_DISTANCE * self._division:
                matches[tick] = index
        return matches

    def _choose_singers(self, matches: dict[int, dict[int, int]], count: int, track_index: int) -> dict[int, set[int]]:
        """Return the ticks that each singer takes: one part, or several that sing in turn and cover more."""

        def rank_part(index: int) -> tuple[bool, float]:
            # A choir's lower voices follow the lyrics as well as its top voice, so each octave up adds a half.
            notes, recall = self._parts[index].notes, len(matches[index]) / max(count, 1)
            height = min(sum(note.pitch for note in notes) / len(notes), _SOPRANO) / 24
            is_own_track = self._channels[index].track_index == track_index and recall >= _MIN_MATCH_RATIO
            return is_own_track, recall * (1 + len(matches[index]) / len(notes) + height)

        ranked = sorted(matches, key=rank_part, reverse=True)
        duet: dict[int, set[int]] = {}
        for index in ranked:
            part, remaining = self._parts[index], set(matches[index]).difference(*duet.values())
            is_monophonic = part.chord_note_count <= 0.1 * len(part.notes)
            if is_monophonic and len(remaining) >= max(_MIN_EVENTS, _MIN_SINGER_RATIO * len(part.notes)):
                duet[index] = remaining
        best = ranked[0]
        is_duet = len(duet) > 1 and sum(map(len, duet.values())) >= len(matches[best])
        return duet if is_duet else {best: set(matches[best])}


def find_chord_symbols(tracks: list[Track]) -> list[tuple[int, str]]:
    """Return the chord symbols in text, marker and lyric events, each after its tick."""
    symbols = []
    for track in tracks:
        for kind in (smf.TEXT, smf.MARKER, smf.LYRIC):
            events = [event for event in track.events if event.kind == kind]
            # Among lyrics, `A` and `Am` are words. Elsewhere the other texts are comments and section names.
            if _is_chord_track(events) or (kind != smf.LYRIC and not _has_karaoke_marks(events)):
                texts = ((event.tick, midi_text.decode_text(event.data).strip("%[] ")) for event in events)
                found = [(tick, text) for tick, text in texts if is_chord(text)]
                symbols += found * (_is_chord_track(events) or len(found) >= _MIN_EVENTS)
    return sorted(symbols)


def _is_chord_track(events: list[Event]) -> bool:
    texts = [midi_text.decode_text(event.data).strip("%[] \r\n") for event in events]
    return len(texts) > 1 and sum(map(is_chord, texts)) >= 0.9 * len(texts)


def _has_karaoke_marks(events: list[Event]) -> bool:
    """Return whether text events have a karaoke file's slashes at line starts and its spaces between words."""
    has_slashes = any(re.match(rb"[/\\](?![A-G][#b]?$).", event.data) for event in events)
    return has_slashes and any(event.data.strip() and event.data != event.data.strip(b" ") for event in events)


def _find_lyric_events(tracks: list[Track]) -> Iterator[tuple[int, list[Event]]]:
    """Yield each track's lyric events, and then the one track of karaoke text. Other text events are comments."""
    names = [next((event.data for event in track.events if event.kind == smf.NAME), b"") for track in tracks]
    for index in sorted(range(len(tracks)), key=names.__getitem__):  # LilyPond writes verses out of order.
        events = [
            event for event in tracks[index].events if event.kind == smf.LYRIC and event.data[:1] not in (b"@", b"%")
        ]
        if events and not _is_chord_track(events):
            yield index, events
    has_header = any(event.kind == smf.TEXT and event.data[:2] == b"@K" for track in tracks for event in track.events)
    texts = []
    for index, track in enumerate(tracks):
        events = [event for event in track.events if event.kind == smf.TEXT and event.data[:1] not in (b"@", b"%")]
        first = next((position for position, event in enumerate(events) if event.data[:1] in (b"/", b"\\")), 0)
        events = [event for position, event in enumerate(events) if position >= first or event.tick > 0]
        tick_count = len({event.tick for event in events})
        if (has_header or _has_karaoke_marks(events)) and tick_count >= _MIN_EVENTS and not _is_chord_track(events):
            texts.append(((_has_karaoke_marks(events), tick_count), index, events))
    if texts:
        yield max(texts)[1:]


def _group_by_channel(track: Track, events: list[Event]) -> dict[int | None, list[Event]]:
    """Separate singers who sing at once in one track, by the channel of the note-on that follows each syllable."""
    channels, channel, tick = {}, None, -1
    for event in reversed(track.events):
        if event.is_note_on:
            channel, tick = event.status & 0x0F, event.tick
        elif event.tick == tick and event.data.strip():
            channels[id(event)] = channel
    pairs = {(event.tick, channels[id(event)]) for event in events if id(event) in channels}
    if sum(count > 1 for count in Counter(tick for tick, _ in pairs).values()) < _MIN_EVENTS:
        return {None: events}
    groups: dict[int | None, list[Event]] = defaultdict(list)
    for event in events:
        channel = channels.get(id(event), channel)
        groups[channel].append(event)
    return groups
