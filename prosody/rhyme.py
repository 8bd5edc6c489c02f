"""Language-independent scoring of perfect and near rhymes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

from versebeat.prosody.pronunciation import Pronunciation

type RhymeKind = Literal["perfect", "near"]
type LineEnd = Sequence[Sequence[Pronunciation]]
"""The last words of a line, each as its pronunciation variants."""

MAX_RHYME_WORDS = 4
UNSTRESSED_PREFIX = "~"
"""Marks an ending that is an unstressed last syllable. It nearly rhymes with a stressed one: `baby` and `me`."""

_CACHE_SIZE = 50_000
_MAX_VARIANT_COST = 3.0
"""Variants of this cost or more are ignored: a one-syllable `goin'` does not rhyme with `stone`."""
# The cost of each difference between two endings. Set by hand on lists of near rhymes.
_STRESSED_VOWEL_COST = 0.9
_WEAK_VOWEL_COST = 0.4
_UNSTRESSED_COST = 0.8
_MANNER_COST, _PLACE_COST, _VOICING_COST = 0.65, 0.25, 0.15
_INSERTION_COST, _SUFFIX_INSERTION_COST, _EMPTY_CODA_COST = 0.55, 0.3, 0.3
_MAX_CODA_DISTANCE = 1.3
_MEDIAL_CONSONANT_WEIGHT = 0.5
"""Discounts consonants between vowels, so that a multisyllabic vowel match scores higher."""


class Consonant(NamedTuple):
    """The articulatory features of a consonant. `manner` affects perceived similarity most."""

    manner: str
    place: str
    voiced: bool


class Rhymer(ABC):
    """The rhyme rules of one language.

    An ending is the space-separated canonical phonemes from a stressed vowel to the end of the line. Lines rhyme
    perfectly if they share an ending, and nearly if two of their endings share a family.
    """

    consonants: Mapping[str, Consonant]
    """The features of each consonant. Any other phoneme is a vowel."""
    suffixes: frozenset[str]
    """Inflectional consonants, which a singer may drop at the end of a line."""

    def __init__(self) -> None:
        self._cached_endings = lru_cache(_CACHE_SIZE)(self._find_endings)
        self._cached_families = lru_cache(_CACHE_SIZE)(self._find_families)
        self._cached_distance = lru_cache(_CACHE_SIZE)(self._compute_coda_distance)

    def classify_rhyme(self, first: LineEnd, second: LineEnd) -> RhymeKind | None:
        """Return the best kind of rhyme between any variants of `first` and `second`, or `None`."""
        similarity = self.score_rhyme(first, second)
        return "perfect" if similarity == 1 else "near" if similarity else None

    def score_rhyme(self, first: LineEnd, second: LineEnd) -> float:
        """Return 1 for a perfect rhyme, 0 for none, and a similarity between them for a near rhyme.

        If both lines end in the same unstressed word, the preceding words decide: `know it` rhymes with `show it`,
        and gets only a minimum score with `take it`.
        """
        if self._has_same_weak_last_word(first, second):
            return max(self.score_rhyme(first[:-1], second[:-1]), _compute_similarity(1, _MAX_CODA_DISTANCE))
        pairs = product(self.get_endings(first), self.get_endings(second))
        return max((self.compare_endings(left, right) for left, right in pairs), default=0.0)

    def get_rhyme_keys(self, pronunciation: Pronunciation) -> frozenset[str]:
        """Return the stressed endings of `pronunciation`. Words that share one rhyme perfectly."""
        endings = self.get_endings([[pronunciation]])
        return frozenset(ending for ending in endings if not ending.startswith(UNSTRESSED_PREFIX))

    def get_endings(self, words: LineEnd) -> tuple[str, ...]:
        """Return every ending of `words`, those of the most likely pronunciation first."""
        return self._cached_endings(tuple(map(tuple, words[-MAX_RHYME_WORDS:])))

    def get_families(self, ending: str) -> tuple[str, ...]:
        """Return the keys of the near-rhyme families of `ending`, the primary one first."""
        return self._cached_families(ending)

    def compare_endings(self, first: str, second: str) -> float:
        """Return the similarity of the endings `first` and `second`, from 0 to 1."""
        unstressed_count = first.startswith(UNSTRESSED_PREFIX) + second.startswith(UNSTRESSED_PREFIX)
        if unstressed_count == 2 or set(self.get_families(first)).isdisjoint(self.get_families(second)):
            return 0.0
        if unstressed_count:
            return _compute_similarity(1, _UNSTRESSED_COST)
        syllables = list(zip(self._split_ending(first), self._split_ending(second), strict=True))
        distance = 0.0
        for index, (left, right) in enumerate(syllables):
            if left[0] != right[0]:
                distance += _WEAK_VOWEL_COST if index else _STRESSED_VOWEL_COST
            weight = 1.0 if index == len(syllables) - 1 else _MEDIAL_CONSONANT_WEIGHT
            distance += weight * self._cached_distance(left[1:], right[1:])
        return _compute_similarity(len(syllables), distance)

    def _split_ending(self, ending: str) -> list[tuple[str, ...]]:
        """Split `ending` into groups of a vowel and its following consonants."""
        syllables: list[tuple[str, ...]] = []
        for phoneme in ending.removeprefix(UNSTRESSED_PREFIX).split():
            if phoneme in self.consonants and syllables:
                syllables[-1] += (phoneme,)
            else:
                syllables.append((phoneme,))
        return syllables

    @abstractmethod
    def _extract_endings(self, pronunciations: Sequence[Pronunciation]) -> list[str]:
        """Return the endings of a sequence of words with one pronunciation each."""

    @abstractmethod
    def _compute_families(self, syllables: list[tuple[str, ...]]) -> list[str]:
        """Return the families of a stressed ending. All members of a family have the same syllable count."""

    def _find_endings(self, words: tuple[tuple[Pronunciation, ...], ...]) -> tuple[str, ...]:
        likely_variants = [
            [variant for variant in variants if variant.phonemes and variant.cost < _MAX_VARIANT_COST]
            for variants in words
        ]
        if not likely_variants or not likely_variants[-1]:
            return ()
        pronounceable = [variants for variants in likely_variants if variants]
        endings = (ending for line in product(*pronounceable) for ending in self._extract_endings(line))
        return tuple(dict.fromkeys(endings))

    def _find_families(self, ending: str) -> tuple[str, ...]:
        if ending.startswith(UNSTRESSED_PREFIX):
            return (ending,)
        return (*self._compute_families(self._split_ending(ending)), UNSTRESSED_PREFIX + ending)

    def _has_same_weak_last_word(self, first: LineEnd, second: LineEnd) -> bool:
        if len(first) < 2 or len(second) < 2 or not first[-1] or not second[-1]:
            return False
        left, right = first[-1][0], second[-1][0]
        return left.phonemes == right.phonemes and left.stress == right.stress == "x"

    def _compute_coda_distance(self, first: tuple[str, ...], second: tuple[str, ...]) -> float:
        """Return the weighted edit distance between two consonant sequences, capped at `_MAX_CODA_DISTANCE`."""
        empty_coda_cost = _EMPTY_CODA_COST * (bool(first) != bool(second))
        return min(self._compute_edit_distance(first, second) + empty_coda_cost, _MAX_CODA_DISTANCE)

    def _compute_edit_distance(self, first: tuple[str, ...], second: tuple[str, ...]) -> float:
        if not first or not second:
            return sum(map(self._get_insertion_cost, first + second))
        return min(
            self._get_substitution_cost(first[0], second[0]) + self._compute_edit_distance(first[1:], second[1:]),
            self._get_insertion_cost(first[0]) + self._compute_edit_distance(first[1:], second),
            self._get_insertion_cost(second[0]) + self._compute_edit_distance(first, second[1:]),
        )

    def _get_insertion_cost(self, phoneme: str) -> float:
        return _SUFFIX_INSERTION_COST if phoneme in self.suffixes else _INSERTION_COST

    def _get_substitution_cost(self, first: str, second: str) -> float:
        left, right = self.consonants[first], self.consonants[second]
        return (
            _MANNER_COST * (left.manner != right.manner)
            + _PLACE_COST * (left.place != right.place)
            + _VOICING_COST * (left.voiced != right.voiced)
        )


def parse_consonant_table(rows: str) -> dict[str, Consonant]:
    """Parse `rows` of manner, place of articulation, voiceless consonant and voiced consonant. `-` means none."""
    table = {}
    for row in rows.strip().splitlines():
        manner, place, voiceless, voiced = row.split()
        table[voiceless] = Consonant(manner, place, voiced=False)
        table[voiced] = Consonant(manner, place, voiced=True)
    table.pop("-", None)
    return table


def _compute_similarity(syllable_count: int, distance: float) -> float:
    """Normalize `distance` by `syllable_count`, so that a longer rhyme tolerates more differences."""
    return syllable_count / (syllable_count + distance)
