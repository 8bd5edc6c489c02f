"""The format-independent model of a tune file: parts, notes in playback order, and their lyrics."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from versebeat.utils.errors import InputError

MAX_TUNE_BYTES = 16 * 2**20
MAX_NOTES = 100_000
MAX_PARTS = 256
MAX_SUNG_NOTES = 5_000
MAX_VERSES = 50
SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
DEFAULT_TEMPO = 120.0
"""Quarter notes per minute for a file that states no tempo: the MIDI default."""


class Metre(NamedTuple):
    """A time signature. Its lengths are in quarter notes."""

    numerator: int = 4
    denominator: int = 4

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"

    @property
    def bar_length(self) -> float:
        """The length of a bar."""
        return 4 * self.numerator / self.denominator

    @property
    def is_compound(self) -> bool:
        """Whether a beat divides into three, as in 6/8."""
        return self.numerator > 3 and self.numerator % 3 == 0

    @property
    def beat_length(self) -> float:
        """The length of a beat."""
        return (12 if self.is_compound else 4) / self.denominator


class Lyric(NamedTuple):
    """The text under one note, in one row.

    Attributes:
        text: A syllable with its punctuation, or empty on a note that continues a melisma.
        joins: Whether its word continues in the next syllable.
        extends: Whether it is held over the next note.
        starts_line: Whether a line of lyrics starts here.
        joined: Whether its word began in the previous syllable. Set only for writing.
        is_blank: Whether the note awaits a syllable in this row, and must not take another row's.
        second_half: The syllable for the second half of the note, which is then split. Set only for writing.

    """

    text: str
    joins: bool = False
    extends: bool = False
    starts_line: bool = False
    joined: bool = False
    is_blank: bool = False
    second_half: Lyric | None = None

    def append(self, other: Lyric) -> Lyric:
        """Return one lyric for this syllable and `other`, sung on the same note."""
        text = self.text + " " * (not self.joins) + other.text
        return self._replace(text=text.strip(), joins=other.joins, extends=other.extends)


@dataclass(slots=True)
class Note:
    """A note of a part's top line.

    Attributes:
        pitch: Its MIDI note number.
        start: Its onset, in quarter notes.
        length: Its length, in quarter notes.
        location: Its format-specific position in the file. A repeat plays one location several times.
        seconds: Its onset, in seconds.
        duration: Its length, in seconds.
        bar: Its bar number.
        offset: Quarter notes from the downbeat to its onset.
        metre: The time signature, or `None` for unmetred music.
        letter: Its written letter name, if the format has one.
        tied: Whether it is tied to the previous note.
        slurred: Whether a slur connects it to the previous note.
        beamed: Whether a beam connects it to the previous note.
        has_pause: Whether it has a fermata or a breath mark.
        pass_index: Which pass through a repeated section this is, from 0.
        pass_count: How many passes its section has.
        in_ending: Whether it is in a numbered ending.
        lyrics: Its lyrics by row, from 0.

    """

    pitch: int
    start: float
    length: float
    location: int
    seconds: float = 0.0
    duration: float = 0.0
    bar: int = 1
    offset: float = 0.0
    metre: Metre | None = None
    letter: str = ""
    tied: bool = False
    slurred: bool = False
    beamed: bool = False
    has_pause: bool = False
    pass_index: int = 0
    pass_count: int = 1
    in_ending: bool = False
    lyrics: dict[int, Lyric] = field(default_factory=dict)

    @property
    def end(self) -> float:
        """Its end, in quarter notes."""
        return self.start + self.length

    @property
    def beat(self) -> float:
        """Its beat in the bar, from 1."""
        return round(1 + self.offset / (self.metre.beat_length if self.metre else 1), 2)


@dataclass
class Directions:
    """The playback directions of one bar.

    Attributes:
        starts_repeat: Whether a repeated section starts here.
        repeat_count: How many times the section that ends here is played, or 0.
        endings: The passes, from 1, on which the bar is played. Empty means all.
        marks: Any of `segno` and `coda` at its start, and `dacapo`, `dalsegno`, `tocoda` and `fine` at its end.
        tempo: A new tempo, in quarter notes per minute.

    """

    starts_repeat: bool = False
    repeat_count: int = 0
    endings: frozenset[int] = frozenset()
    marks: set[str] = field(default_factory=set)
    tempo: float | None = None


@dataclass
class Bar:
    """A written bar. The onsets of `notes` and the keys of `chord_symbols` are relative to its start.

    `number` is `None` unless the file states it. `sharp_count` is the key signature, negative for flats.
    """

    metre: Metre | None
    length: float = 0.0
    notes: list[Note] = field(default_factory=list)
    directions: Directions = field(default_factory=Directions)
    number: int | None = None
    sharp_count: int | None = None
    chord_symbols: dict[float, str] = field(default_factory=dict)


@dataclass
class Part:
    """A staff, a voice or a MIDI channel.

    Attributes:
        name: Its name in the file.
        notes: Its top line, in playback order.
        chord_note_count: How many notes sound below the top line.
        is_drums: Whether it is unpitched percussion.
        bars: Its written bars, for a lead sheet. Only ABC has them.
        is_unrolled: Whether `bars` are in playback order, since repeat signs cannot express it.

    """

    name: str
    notes: list[Note]
    chord_note_count: int = 0
    is_drums: bool = False
    bars: list[Bar] = field(default_factory=list)
    is_unrolled: bool = False

    @property
    def syllable_count(self) -> int:
        """The number of its notes that have text."""
        return sum(any(lyric.text for lyric in note.lyrics.values()) for note in self.notes)


type Underlay = Mapping[int, Mapping[int, Lyric | None]]
"""Changes to a part's lyrics, by `Note.location` and then by row. `None` deletes a lyric."""


class Score(NamedTuple):
    """A parsed tune file.

    Attributes:
        format: The format's name.
        suffixes: The format's file suffixes, the usual one first.
        parts: The parts that have notes.
        write: Returns the file with an `Underlay` applied to the part at an index.
        strip_lyrics: Returns the file's content without any lyrics, to compare with another file's.
        title: The song's title, or empty.
        notices: What the reader assumed or skipped, as sentences for the user.
        tune_number: The tune of a collection that was asked for.
        is_performance: Whether the notes are unquantized, so that their bars have to be found.
        has_bars: Whether the file states a metre.
        is_voice_timed: Whether the notes are timed from a singer's voice, with no beat given.
        is_engraved: Whether its beams were chosen for print, and so may mark melismas.
        sharp_count: A performance's key signature, if it states one.
        chord_symbols: A performance's chord symbols, each after its time in seconds.

    """

    format: str
    suffixes: tuple[str, ...]
    parts: list[Part]
    write: Callable[[int, Underlay], bytes]
    strip_lyrics: Callable[[], object]
    title: str = ""
    notices: tuple[str, ...] = ()
    tune_number: int | None = None
    is_performance: bool = False
    has_bars: bool = True
    is_voice_timed: bool = False
    is_engraved: bool = False
    sharp_count: int | None = None
    chord_symbols: tuple[tuple[float, str], ...] = ()


def apply_underlay(note: Note, underlay: Underlay) -> dict[int, Lyric]:
    """Return the lyrics of `note` by row, with the changes in `underlay` applied."""
    rows = {**note.lyrics, **underlay.get(note.location, {})}
    return {row: lyric for row, lyric in sorted(rows.items()) if lyric is not None}


def check_limit(count: float, limit: int, unit: str) -> None:
    """Raise `InputError` if `count` exceeds `limit`."""
    if count > limit:
        raise InputError(f"it is over the limit of {limit:,} {unit}")


def make_metre(numerator: int, denominator: int) -> Metre:
    """Return a time signature, or raise `InputError` if either number is out of range."""
    if not (1 <= numerator <= 64 and 1 <= denominator <= 64):
        raise InputError(f"{numerator}/{denominator} is not a time signature")
    return Metre(numerator, denominator)
