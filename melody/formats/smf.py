"""Lossless reading and writing of a Standard MIDI File's events.

mido is not used, since it loses the delta time of an unknown meta event, which moves later notes.
"""

import struct
from typing import NamedTuple

from versebeat.melody.score import MAX_NOTES, check_limit
from versebeat.utils.errors import InputError

META = 0xFF
TEXT, NAME, LYRIC, MARKER, END, TEMPO, METRE, KEY = 0x01, 0x03, 0x05, 0x06, 0x2F, 0x51, 0x58, 0x59
MAX_EVENTS = 5 * MAX_NOTES
_TRUNCATED = "the MIDI file is cut short or damaged"


class Event(NamedTuple):
    """An event at `tick`, counted from the start. `kind` is a meta event's type, and -1 for any other."""

    tick: int
    status: int
    kind: int
    data: bytes

    @property
    def is_note_on(self) -> bool:
        """Whether it starts a note. A note-on with velocity 0 is a note-off."""
        return 0x90 <= self.status < 0xA0 and self.data[1] > 0


class Track(NamedTuple):
    """The events of the chunk at `data[start:end]`."""

    events: list[Event]
    start: int
    end: int


def read_tracks(data: bytes) -> tuple[int, list[Track]]:
    """Return the ticks per quarter note, and the tracks."""
    try:
        size, layout, count, division = struct.unpack_from(">IHHH", data, 4)
        if layout == 2 and count > 1:
            raise InputError("it holds several sequences (MIDI type 2): save one as type 0 or 1")
        if not 0 < division < 0x8000:
            raise InputError("it is timed in film frames, not beats: save it with a tempo")
        tracks: list[Track] = []
        start, max_events = 8 + size, MAX_EVENTS
        while len(tracks) < count:
            tag, size = struct.unpack_from(">4sI", data, start)
            end = start + 8 + size
            if end > len(data) or not tag.isalnum():
                raise InputError(_TRUNCATED)
            if tag == b"MTrk":
                tracks.append(Track(_read_events(data[start + 8 : end], max_events), start, end))
                max_events -= len(tracks[-1].events)
            start = end
    except struct.error, IndexError:
        raise InputError(_TRUNCATED) from None
    return division, tracks


def write_track(events: list[Event]) -> bytes:
    """Encode `events`, sorted by tick, as a track chunk."""
    body, tick = bytearray(), 0
    for event in events:
        body += _encode_number(event.tick - tick) + bytes([event.status])
        if event.status == META:
            body.append(event.kind)
        if event.status >= 0xF0:
            body += _encode_number(len(event.data))
        body += event.data
        tick = event.tick
    return struct.pack(">4sI", b"MTrk", len(body)) + body


def _read_events(body: bytes, max_events: int) -> list[Event]:
    events: list[Event] = []
    offset = tick = running = 0
    while offset < len(body):
        delta, offset = _read_number(body, offset)
        tick += delta
        status, kind = body[offset], -1
        if status < 0x80:
            status = running
        else:
            offset += 1
        if status == META:
            kind = body[offset]
            size, offset = _read_number(body, offset + 1)
        elif status in (0xF0, 0xF7):
            size, offset = _read_number(body, offset)
        elif 0x80 <= status < 0xF0:
            running, size = status, 1 if 0xC0 <= status < 0xE0 else 2
        else:
            raise InputError(_TRUNCATED)
        if offset + size > len(body):
            raise InputError(_TRUNCATED)
        events.append(Event(tick, status, kind, body[offset : offset + size]))
        offset += size
        if len(events) > max_events:
            check_limit(MAX_EVENTS + 1, MAX_EVENTS, "MIDI events")
        if kind == END:
            break
    return events


def _read_number(body: bytes, start: int) -> tuple[int, int]:
    """Decode the variable-length quantity at `start`. Return it and the offset after it."""
    number = 0
    for offset in range(start, start + 4):
        number = number << 7 | body[offset] & 0x7F
        if body[offset] < 0x80:
            return number, offset + 1
    raise InputError(_TRUNCATED)


def _encode_number(number: int) -> bytes:
    groups = [number & 0x7F]
    while number := number >> 7:
        groups.append(number & 0x7F | 0x80)
    return bytes(reversed(groups))
