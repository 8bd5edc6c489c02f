"""The parser of one voice of an ABC tune: its tokens become bars of notes."""

import re
from collections import deque
from dataclasses import dataclass

from versebeat.melody.bars import parse_jump
from versebeat.melody.formats import abc_fields
from versebeat.melody.formats.abc_fields import ACCIDENTALS, LENGTH, parse_length
from versebeat.melody.score import SEMITONES, Bar, Directions, Metre, Note
from versebeat.utils.errors import InputError

_NOTE = re.compile(rf"(?:(\^\^|__|[_^=])[0-9/]{{0,5}})?([A-Ga-g])([,']{{0,6}})({LENGTH})")
_DECORATION = r"![^!|\s]{1,40}!|![A-Za-z.]{2,20}(?: [A-Za-z.]{2,20}){1,2}!|\+[^+|\s]{1,40}\+"
_STRING = r'"(?:\\.|[^"\\]){0,400}"'
TOKEN = re.compile(
    r"\[(?P<field>[A-Za-z]:[^\]]{0,400})\]"
    rf"|(?P<decoration>{_DECORATION}|[H-Wh-w~])|(?P<text>{_STRING})"
    r"|(?P<bar>:{0,4}(?:\[\||\||(?<=:)\])[|\]]{0,3}:{0,4}|::|\[\])(?P<after_bar>[0-9][0-9,-]{0,20})?"
    r"|\[(?P<ending>[0-9][0-9,-]{0,20})"
    rf"|\[(?P<chord>[^\[\]|]{{1,200}})\](?P<scale>{LENGTH})"
    rf"|(?P<note>{_NOTE.pattern})"
    rf"|(?P<rest>[zx]{LENGTH})|(?P<bars>[ZX][0-9]{{0,3}})"
    r"|\((?P<tuplet>(?:[1-9][0-9]|[2-9])(?::[0-9]{0,2}){0,2})"
    r"|(?P<symbol>\(&|&\)|\.?[-(][',]?|\)|>{1,3}|<{1,3}|&|[ \t]+)"
    r'|\{[^{}]{0,200}\}|y[0-9]{0,3}|\[(?=")|[.`\\$!*#;?@:\xa0]'  # Grace notes, spacers and reserved characters.
)


@dataclass
class Tuplet:
    """A tuplet that puts `count` notes into the time of `time`, for `size` notes. `span` is its line and columns."""

    count: int
    time: int
    size: int
    span: tuple[int, int, int]


@dataclass
class NoteSource:
    """The text of a note, which a split rewrites.

    Attributes:
        span: Its line, start column and end column.
        head: Its text without the length.
        length: Its written length, in unit notes.
        tuplet: The tuplet that it is in.
        scale_before: The factor that a broken rhythm sign before it applies.
        scale_after: The same for a sign after it.

    """

    span: tuple[int, int, int]
    head: str
    length: float
    tuplet: Tuplet | None
    scale_before: float
    scale_after: float = 1.0


@dataclass
class Staff:
    """Music of one voice that ends on line `line`, and its `w:` lines.

    Attributes:
        line: The index of its last line in the file.
        slots: Its notes, with `None` for each bar line.
        rows: The text of each row of lyrics.
        row_lines: The indices of each row's lines in the file.
        is_continued: Whether its last line ends with a backslash.

    """

    line: int
    slots: list[Note | None]
    rows: list[str]
    row_lines: list[list[int]]
    is_continued: bool = False

    @property
    def notes(self) -> list[Note]:
        """Its notes."""
        return [slot for slot in self.slots if slot]


class Voice:
    """The parser state of one voice. It inherits the defaults of `header`."""

    def __init__(self, name: str, header: Voice | None = None) -> None:
        self.name, self.is_drums, self.chord_note_count = name, False, 0
        self.metre: Metre | None = header.metre if header else None
        self.unit: float | None = header.unit if header else None
        self.key: dict[str, int] = header.key if header else {}
        self.octave: int = header.octave if header else 0
        self.shortcuts: dict[str, str] = header.shortcuts if header else {"H": "fermata", "O": "coda", "S": "segno"}
        tempo = header.bars[0].directions.tempo if header else None
        self.bars: list[Bar] = [Bar(self.metre, directions=Directions(tempo=tempo))]
        self.staves: list[Staff] = []
        self.sources: dict[int, NoteSource] = {}
        self._accidentals: dict[int, int] = {}
        self._previous: Note | None = None
        self._previous_length = 0.0
        self._slurs: deque[bool] = deque(maxlen=8)  # Whether each open slur is solid. A dotted one is no melisma.
        self._is_slurred = self._is_tied = self._is_adjacent = self._has_pause = False
        self._in_overlay = self._in_long_overlay = self._in_repeat = False
        self._broken_scale, self._tuplet_remaining = 1.0, 0
        self._tuplet: Tuplet | None = None

    @property
    def unit_length(self) -> float:
        """The unit note length, in quarter notes."""
        return self.unit or (0.25 if self.metre and self.metre.bar_length < 3 else 0.5)

    def read_field(self, letter: str, value: str) -> None:
        """Apply a header, body or inline field."""
        if letter == "M":
            self.metre = abc_fields.parse_metre(value)
            if not self.bars[-1].length:
                self.bars[-1].metre = self.metre
        elif letter == "L":
            self.unit = 4 * parse_length(value.replace(" ", ""))
        elif letter == "K":
            self.unit = self.unit_length
            self.key = abc_fields.parse_key(value, self.key)
        elif letter == "Q":
            directions = self.bars[-1].directions
            directions.tempo = abc_fields.parse_tempo(value, self.unit_length) or directions.tempo
        elif letter == "U":
            symbol, _, decoration = value.partition("=")
            self.shortcuts[symbol.strip()] = decoration.strip()
        if letter in "KV":
            self.is_drums |= bool(re.search(r"(?<![\w\"])perc\b", value))
            if octave := re.search(r"\boctave=(-?[0-9])", value):
                self.octave = int(octave[1])

    def read_token(self, match: re.Match[str], line_index: int, location: int) -> None:
        """Apply a match of `TOKEN` on line `line_index`. A note gets `location`."""
        if match["bar"] and not (self._in_overlay and self._in_long_overlay):
            self._read_bar_line(match["bar"])
        if ending := match["after_bar"] or match["ending"]:
            self.bars[-1].directions.endings = abc_fields.parse_endings(ending)
            self.bars[-1].directions.starts_repeat &= self._in_repeat  # A double bar before an ending starts none.
        elif match["symbol"] and "&" in match[0]:
            self._in_overlay = match[0] == "&"
            self._in_long_overlay = match[0] == "(&" or (self._in_long_overlay and self._in_overlay)
        elif self._in_overlay:
            return
        elif match["note"] or match["chord"]:
            self._read_note(match, line_index, location)
        elif match["rest"] or match["bars"]:
            self._read_rest(match[0])
        elif match["tuplet"]:
            self._read_tuplet(match["tuplet"], (line_index, *match.span()))
        elif match["symbol"]:
            self._read_symbol(match["symbol"].rstrip("',"))
        elif match["decoration"]:
            self._read_decoration(self.shortcuts.get(match[0], match[0]).strip("!+").lower())
        elif match["text"]:
            self._read_text(match[0][1:-1])

    def end_line(self, line: str) -> None:
        """Close a line of music, which ends any beam."""
        if self.staves:
            self.staves[-1].is_continued = line.rstrip().endswith("\\")
        self._is_adjacent = False

    def _advance_time(self, length: float) -> float:
        length *= self.unit_length * self._broken_scale
        if self._tuplet and self._tuplet_remaining:
            length *= self._tuplet.time / self._tuplet.count
            self._tuplet_remaining -= 1
        self._broken_scale, self._previous_length = 1.0, length
        self.bars[-1].length += length
        self.bars[-1].sharp_count = sum(self.key.values())
        return length

    def _read_note(self, match: re.Match[str], line_index: int, location: int) -> None:
        text = match["note"] or re.sub(f"{_DECORATION}|{_STRING}", "", match["chord"])
        if not (heads := _NOTE.findall(text)):
            raise InputError(f"[{text[:20]}] is not a chord")
        suffix = heads[0][3] if match["note"] else match["scale"]
        tuplet = self._tuplet if self._tuplet_remaining else None
        span, head = (line_index, *match.span()), match[0].removesuffix(suffix)
        self.sources[location] = NoteSource(span, head, parse_length(suffix), tuplet, self._broken_scale)
        pitch, letter = max((self._resolve_pitch(*head[:3]), head[1].upper()) for head in heads)
        bar, previous = self.bars[-1], self._previous
        start, length = bar.length, self._advance_time(parse_length(heads[0][3]) * parse_length(match["scale"] or ""))
        note = Note(pitch, start, length, location, letter=letter, has_pause=self._has_pause)
        if previous and self._is_tied and previous.letter == letter and abs(previous.pitch - pitch) <= 2:
            note.pitch = pitch if match["note"] and heads[0][0] else previous.pitch  # A tie carries an accidental.
        note.tied = bool(self._is_tied and previous and previous.pitch == note.pitch)
        note.slurred = self._is_slurred or (self._is_tied and not note.tied)
        note.beamed = bool(self._is_adjacent and previous and max(previous.length, note.length) < 1)
        self._slurs += [True] * text.count("(")
        self._is_slurred, self._is_tied = any(self._slurs), "-" in text
        self._is_adjacent, self._has_pause, self._previous = True, False, note
        for _ in range(text.count(")")):
            self._read_symbol(")")
        self.chord_note_count += len(heads) - 1
        bar.notes.append(note)
        self.staves[-1].slots.append(note)

    def _resolve_pitch(self, accidental: str, letter: str, octaves: str) -> int:
        octave = self.octave + letter.islower() + octaves.count("'") - octaves.count(",")
        natural = 60 + SEMITONES[letter.upper()] + 12 * octave
        if accidental:
            self._accidentals[natural % 12] = ACCIDENTALS[accidental]
        return natural + self._accidentals.get(natural % 12, self.key.get(letter.upper(), 0))

    def _read_rest(self, text: str) -> None:
        if text[0].islower():
            self._advance_time(parse_length(text[1:]))
        else:
            for index in range(int(text[1:] or 1)):
                if index:
                    self._read_bar_line("|")
                self.bars[-1].length += (self.metre or Metre()).bar_length
        self._previous, self._is_tied, self._has_pause = None, False, False

    def _read_tuplet(self, text: str, span: tuple[int, int, int]) -> None:
        count, time, size = (int(piece or 0) for piece in [*text.split(":"), "", ""][:3])
        is_in_three = count in (2, 4, 8) or (count not in (3, 6) and self.metre and self.metre.is_compound)
        self._tuplet = Tuplet(count, time or (3 if is_in_three else 2), size or count, span)
        self._tuplet_remaining = self._tuplet.size

    def _read_symbol(self, symbol: str) -> None:
        if symbol[-1] == "(":
            self._slurs.append(symbol == "(")
        elif symbol == ")":
            if self._slurs:
                self._slurs.pop()
            self._is_slurred = self._is_slurred and any(self._slurs)
        elif symbol[0] in "<>" and self.bars[-1].length >= self._previous_length:
            change = (1 - 0.5 ** len(symbol)) * (1 if symbol[0] == ">" else -1)
            self.bars[-1].length += self._previous_length * change
            if self._previous:
                self._previous.length *= 1 + change
                self.sources[self._previous.location].scale_after = 1 + change
            self._broken_scale, self._previous_length = 1 - change, 0.0
        else:
            self._is_tied |= symbol == "-"
            self._is_adjacent &= not symbol.isspace()

    def _read_text(self, text: str) -> None:
        """Read a quoted string: a jump, an annotation or a chord symbol."""
        if parse_jump(text) and len(text) > 2:
            self._read_decoration(text)
        elif text.strip() and text[0] not in "^_<>@":
            self.bars[-1].chord_symbols.setdefault(self.bars[-1].length, abc_fields.decode_text(text).strip())

    def _read_decoration(self, name: str) -> None:
        bar = self.bars[-1]
        if "ferm" in name:
            self._has_pause = True
        elif name == "breath" and self._previous:
            self._previous.has_pause = True
        elif name in ("segno", "coda"):
            bar.directions.marks.add("tocoda" if name == "coda" and bar.length else name)
        elif jump := parse_jump(name):
            (bar if bar.length or len(self.bars) == 1 else self.bars[-2]).directions.marks.add(jump)

    def _read_bar_line(self, text: str) -> None:
        if self.bars[-1].length:
            self.bars.append(Bar(self.metre, directions=Directions(endings=self.bars[-1].directions.endings)))
        directions, is_double = self.bars[-1].directions, text in ("||", "|]", "[|")
        # A closing repeat sign with no opening one returns to the latest double bar (section 4.8).
        directions.starts_repeat |= text.endswith(":") or (is_double and not self._in_repeat)
        if is_double or ":" in text:
            directions.endings = frozenset()
        if text.startswith(":") and len(self.bars) > 1:
            self.bars[-2].directions.repeat_count = 2 if text == "::" else 1 + len(text) - len(text.lstrip(":"))
        self._in_repeat = text.endswith(":") or (self._in_repeat and not text.startswith(":"))
        self._accidentals, self._is_adjacent, self._in_overlay = {}, False, False
        self.staves[-1].slots.append(None)
