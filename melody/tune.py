"""A tune: the vocal part of a score, as syllables in lines."""

from dataclasses import dataclass, field
from itertools import pairwise

from versebeat.melody.score import Lyric, Note, Score
from versebeat.prosody.patterns import Pattern


@dataclass(slots=True)
class TuneSyllable:
    """The notes that one syllable is sung to.

    Attributes:
        notes: The first note, and the rest of its melisma.
        lyric: The file's own lyric, if any.
        span: Quarter notes from its onset to the next syllable's.
        silence: How many of those are a rest.
        stress: `/` or `x` where the tune is clear, and else `?`.
        held: Whether it is long or high enough to suit a content word.
        rest: Whether a rest follows, which no word should cross.

    """

    notes: list[Note]
    lyric: Lyric | None = None
    span: float = 0.0
    silence: float = 0.0
    stress: str = "?"
    held: bool = False
    rest: bool = False

    @property
    def first_note(self) -> Note:
        """The note on which it starts."""
        return self.notes[0]

    @property
    def joins(self) -> bool:
        """Whether the file's own word continues in the next syllable."""
        return bool(self.lyric and self.lyric.joins)

    @property
    def position(self) -> str:
        """Its bar and beat, for messages."""
        return f"bar {self.first_note.bar}, beat {self.first_note.beat:g}"


@dataclass
class Tune:
    """One verse of a tune.

    Attributes:
        name: Its name in messages.
        score: The file, or `None` for a hymn metre.
        part_index: The vocal part's index in `score`.
        notes: The vocal part's notes. Those of a performance are quantized.
        syllables: The verse's syllables, in playback order.
        ends: The end index of each line in `syllables`.
        rhymes: Each line's rhyme label, or an empty string.
        verse: The verse's index, from 0. Lyrics are written from this verse on.
        verse_count: How many verses of lyrics the file has.
        notices: What was estimated or skipped in reading it, as sentences for the user.

    """

    name: str
    score: Score | None
    part_index: int
    notes: list[Note]
    syllables: list[TuneSyllable]
    ends: list[int]
    rhymes: list[str] = field(default_factory=list)
    verse: int = 0
    verse_count: int = 0
    notices: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[tuple[int, int]]:
        """The start and end index of each line."""
        return list(pairwise([0, *self.ends]))

    def get_syllables(self, start: int, end: int) -> list[TuneSyllable]:
        """Return the syllables from index `start` up to `end`. Indices wrap around into the next verse."""
        return [self.syllables[index % len(self.syllables)] for index in range(start, end)]

    def get_pattern(self, start: int, end: int) -> Pattern:
        """Return the stress pattern of `get_syllables(start, end)`."""
        return build_pattern(self.get_syllables(start, end))


def build_pattern(syllables: list[TuneSyllable]) -> Pattern:
    """Return the stress pattern of `syllables`, with their rests and held notes."""
    rests = tuple(index + 1 for index, syllable in enumerate(syllables[:-1]) if syllable.rest)
    held = tuple(index for index, syllable in enumerate(syllables) if syllable.held)
    return Pattern("stress", "".join(syllable.stress for syllable in syllables), rests, held)
