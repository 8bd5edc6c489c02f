"""The language-independent representation of a pronunciation."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

DEFAULT_STRESS = str.maketrans("awysm", "xxx//")
"""Translates stress classes to the stress of each word in isolation."""


def convert_cv_to_beat(cv: str) -> str:
    """Return `cv` with 1 for each vowel onset and 0 for every other symbol.

    >>> convert_cv_to_beat("CCVCVC")
    '0110'
    """
    return cv.replace("CV", "1").replace("C", "0").replace("V", "0")


@dataclass(frozen=True)
class Pronunciation:
    """A pronunciation variant and its rhythm.

    Attributes:
       phonemes: The phonemes, in the language's own notation.
       cv: Consonants and vowels. It never starts with V, so the patterns of words can be concatenated.
       stress: `/` or `x` for each syllable, as the word is usually spoken.
       slots: `stress`, with `?` for a syllable that fits either metrical position.
       rhyme: The phonemes from the last stressed vowel on. Words rhyme when these are equal and not empty.
       source: `user`, `lexicon`, `derived` (by rule), `guessed` (by the G2P model) or `unknown` (no phonemes).
       stress_classes: The class that selects each syllable's stress cost: `/` and `x` are fixed, `a` is an article,
           `w` another weak word, `y` a weak syllable with no adjacent stress, `s` a strong function word or a
           secondary stress, `m` any other monosyllable.
       sense: The index of a heteronym's sense. 0 is the default sense, and the only one of other words.
       cost: The penalty of this variant within its sense, in nats. It is 0 for the most likely variant.

    """

    phonemes: tuple[str, ...]
    cv: str
    stress: str
    slots: str
    rhyme: str
    source: str
    stress_classes: str = ""
    sense: int = 0
    cost: float = 0.0

    def __hash__(self) -> int:
        return hash(self.phonemes)

    @cached_property
    def beat(self) -> str:
        """The beat pattern: 1 for a vowel onset and 0 for a rest."""
        return convert_cv_to_beat(self.cv)

    @property
    def syllable_count(self) -> int:
        """The number of syllables."""
        return len(self.stress)


type Pronunciations = tuple[Pronunciation, ...]
"""The pronunciation variants of one word, the most likely first."""


def count_line_syllables(line: Iterable[Pronunciations]) -> int:
    """Return the syllable count of the words of `line`, each in its most likely pronunciation."""
    return sum(variants[0].syllable_count for variants in line)


class PoeticMetre(NamedTuple):
    """The default scansion of a line, and its possible syllable counts.

    Attributes:
        syllables: The poetic syllables up to the last stress. `‿` joins words that share one.
        stress: `/` or `x` for each of them.
        possible_counts: Every count that elision, hiatus, synaeresis and diaeresis allow.

    """

    syllables: list[str]
    stress: str
    possible_counts: range
