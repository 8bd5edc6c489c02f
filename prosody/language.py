"""The interface to all language-specific behaviour."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from importlib import import_module
from itertools import pairwise
from os import PathLike
from typing import Any, ClassVar, NamedTuple, Protocol
from unicodedata import normalize

from versebeat.prosody.english.overrides import Overrides as Overrides
from versebeat.prosody.english.overrides import load_overrides
from versebeat.prosody.pronunciation import DEFAULT_STRESS, PoeticMetre, Pronunciation, Pronunciations
from versebeat.prosody.rhyme import Rhymer
from versebeat.prosody.stress import compute_stress_cost
from versebeat.prosody.tokenization import strip_accents
from versebeat.utils.errors import InputError
lazy from versebeat.prosody.grammar.blocklist import is_blocklisted
lazy from versebeat.prosody.grammar.morphology import analyze_word
lazy from versebeat.prosody.grammar.tagger import tag_sentence as tag_sentence

LANGUAGES = {"en": "English", "pt": "Portuguese"}
"""Language names by code. A name prefixes the classes in `language.py` and `rhyme.py` of the language's package."""

_STEM_LENGTH = 5  # Set by hand: it merges dream and dreamless, and separates heart and heaven.


class PhoneticSignature(NamedTuple):
    """The features that a substitute must share with the word that it replaces.

    Attributes:
       rhythm: The word's lexical stress and its stress within a line, separated by a space.
       starts_with_vowel: Determines a/an in English, and elision in Portuguese.
       ends_with_vowel: Whether a final vowel merges with the next word.

    """

    rhythm: str
    starts_with_vowel: bool
    ends_with_vowel: bool


class PronunciationLexicon(Protocol):
    """A language's dictionary pronunciations, without sung variants."""

    @property
    def overrides(self) -> Mapping[str, Any]:
        """The user's pronunciations, by normalized word."""

    def reading(self, word: str) -> Pronunciation:
        """Return the first pronunciation of `word`."""

    def get_known_pronunciations(self, word: str) -> Pronunciations:
        """Return the pronunciations of `word`, or `()` if they need the G2P model."""

    def look_up_words(self, words: Iterable[str]) -> dict[str, Pronunciations]:
        """Return the pronunciations of each of `words`, predicting those of unknown words."""


class Language(ABC):
    """A language with the user's pronunciation overrides. Create one with `get_language`.

    A `word` parameter is text as written. `normalized_word` and `previous_word` are results of `normalize_word`.

    Attributes:
       code: The ISO 639-1 code, such as `en`.
       name: The English name, such as `English`.
       has_cross_line_constraints: Whether `get_boundary_constraints` also applies across a line break.
       lead_ins: The words that may precede a repeated line, such as `so` and `oh`.
       inflection: Matches an unaccented inflectional suffix, leaving at least three letters.
       lexicon: The dictionary pronunciations.

    """

    code: ClassVar[str]
    name: ClassVar[str]
    has_cross_line_constraints: ClassVar[bool]
    lead_ins: ClassVar[frozenset[str]]
    inflection: ClassVar[re.Pattern[str]]
    lexicon: PronunciationLexicon

    compute_stress_cost = staticmethod(compute_stress_cost)

    @property
    def overrides(self) -> Mapping[str, Any]:
        """The user's pronunciations, by normalized word."""
        return self.lexicon.overrides

    @property
    @abstractmethod
    def common_words(self) -> frozenset[str]:
        """The common words, excluding names and abbreviations."""

    @property
    def rhymer(self) -> Rhymer:
        """The language's rhyme rules."""
        return _create_rhymer(self.name)

    def get_variants(self, word: str) -> Pronunciations:
        """Return the variants of `word` out of context, in every sense and syllable count, the most likely first."""
        return self.lexicon.look_up_words([word])[word][:1]

    def get_known_variants(self, word: str) -> Pronunciations:
        """Return the result of `get_variants`, or `()` if `word` needs the G2P model."""
        return self.get_variants(word) if self.lexicon.get_known_pronunciations(word) else ()

    def get_lexicon_entries(self, word: str) -> Pronunciations:
        """Return the dictionary pronunciations of `word` in the order that overrides number them."""
        return self.lexicon.get_known_pronunciations(word)

    def is_context_dependent(self, word: str) -> bool:
        """Return whether `pronounce_line` may select anything but the default sense of `word`."""
        return False

    def pronounce_line(self, words: Sequence[str]) -> list[Pronunciations]:
        """Return, for each of `words`, the variants of the sense that it has in this line, the most likely first."""
        return self.pronounce_lines([words])[0]

    def pronounce_lines(self, lines: Sequence[Sequence[str]]) -> list[list[Pronunciations]]:
        """Return `pronounce_line` of each of `lines`, predicting all unknown words in one batch."""
        variants = self.lexicon.look_up_words(word for words in lines for word in words)
        return [[variants[word][:1] for word in words] for words in lines]

    def pronounce_song(self, lines: Sequence[Sequence[str]]) -> list[list[Pronunciations]]:
        """Return `pronounce_lines` of consecutive `lines`, also using end rhymes to disambiguate heteronyms."""
        return self.pronounce_lines(lines)

    def predict_line_stress(self, pronunciations: Sequence[Pronunciation]) -> str:
        """Return `/` or `x` for each syllable of `pronunciations`, spoken as one line."""
        return self.predict_line_stresses(["".join([variant.stress_classes for variant in pronunciations])])[0]

    def predict_line_stresses(self, lines: Sequence[str]) -> list[str]:
        """Return the spoken stress of each of `lines`, given as its words' concatenated `stress_classes`."""
        return [line.translate(DEFAULT_STRESS) for line in lines]

    def scan_poetic_metre(self, line: Sequence[Pronunciations]) -> PoeticMetre | None:
        """Return the poetic syllables of `line`, or `None` if the language does not merge syllables across words."""
        return None

    def format_respelling(self, pronunciation: Pronunciation) -> str:
        """Return the respelling of `pronunciation`, with the stressed syllable in capitals: `shi-VAWN`."""
        marks = zip(pronunciation.phonemes, pronunciation.stress, strict=True)
        return "-".join(text.upper() if mark == "/" else text for text, mark in marks)

    def split_syllables(self, word: str, syllable_count: int) -> list[str]:
        """Split `word` into `syllable_count` dictionary syllables. A number stays whole, padded with empty strings.

        >>> get_language().split_syllables("Lantern", 2), get_language().split_syllables("17", 3)
        (['Lan', 'tern'], ['17', '', ''])
        """
        word = normalize("NFC", word)
        starts = self._find_hyphenation_offsets(word, syllable_count)
        if len(starts) != syllable_count or not re.fullmatch(r"\D+", word):
            return [word] + [""] * (syllable_count - 1)
        return [word[start:end] for start, end in pairwise([*starts, len(word)])]

    def _find_hyphenation_offsets(self, word: str, syllable_count: int) -> list[int]:
        return [start for start, _ in self.find_syllable_offsets(word, syllable_count)]

    @abstractmethod
    def find_syllable_offsets(self, word: str, syllable_count: int) -> list[tuple[int, int]]:
        """Return the character offsets of each sung syllable of `word` (ri-ver) and of its vowel."""

    @abstractmethod
    def is_content_word(self, normalized_word: str) -> bool:
        """Return whether the word is not an article, pronoun, auxiliary or other function word."""

    @abstractmethod
    def is_invalid_line_ending(self, normalized_word: str) -> bool:
        """Return whether the word cannot end a line, such as `the`, `of` or `my`."""

    @abstractmethod
    def is_vocable(self, normalized_word: str) -> bool:
        """Return whether the word is a non-lexical vocable, such as `la`, `ooh` or `mm`."""

    def is_blocklisted(self, normalized_word: str) -> bool:
        """Return whether any sense of the word is a slur or an obscenity."""
        return is_blocklisted(normalized_word, self.code)

    def get_stem(self, normalized_word: str) -> str:
        """Return the truncated stem that the inflected forms of a word share.

        >>> {get_language().get_stem(word) for word in ("dream", "dreams", "dreaming")}
        {'dream'}
        """
        return self.inflection.sub("", strip_accents(normalized_word))[:_STEM_LENGTH].replace("y", "i")

    def can_follow(self, previous_word: str, pronunciation: Pronunciation) -> bool:
        """Return whether `pronunciation` may follow `previous_word`: `an` requires a vowel, and `a` a consonant."""
        return True

    @abstractmethod
    def get_signature(self, pronunciation: Pronunciation) -> PhoneticSignature:
        """Return the features that a substitute must share with `pronunciation`."""

    @abstractmethod
    def get_boundary_constraints(
        self, previous_word: str, previous: PhoneticSignature, current: PhoneticSignature, is_previous_replaceable: bool
    ) -> tuple[bool | None, ...]:
        """Return the required `ends_with_vowel` of `previous` and `starts_with_vowel` of `current`. `None` is any."""

    def tag_tokens(self, tokens: Sequence[str]) -> list[str]:
        """Return the universal part-of-speech tag of each word and punctuation mark in `tokens`."""
        return tag_sentence(tokens, self.code)

    def get_analyses(self, normalized_word: str, tag: str = "", previous_word: str = "") -> frozenset[str]:
        """Return the analyses of the word, such as `VERB+VBD`, filtered by `tag` and `previous_word` if given."""
        return frozenset(analysis for analysis in analyze_word(normalized_word, self.code) if analysis.startswith(tag))

    @abstractmethod
    def get_common_analyses(self, normalized_word: str) -> frozenset[str]:
        """Return the analyses in which the word may be suggested, excluding rare and guessed ones."""


def get_language(
    code: str = "en", pronunciations: Overrides | None = None, phonemizer: str | PathLike[str] | None = None
) -> Language:
    """Return the `Language` for `code`. Equal arguments return the same instance, with its caches.

    Args:
       code: `en` or `pt`.
       pronunciations: Overrides, as a mapping from words to pronunciations or the path of a file.
       phonemizer: A DeepPhonemizer checkpoint for unknown English words. `None` selects the bundled model.

    Returns:
       The object that pronounces, scans and rhymes words in that language.

    >>> get_language().get_variants("river")[0].stress
    '/x'

    """
    check_language(code)
    if phonemizer is not None and not isinstance(phonemizer, str | PathLike):
        raise InputError(f"the phonemizer must be a path, not {phonemizer!r}")
    overrides = () if pronunciations is None else tuple(load_overrides(pronunciations).items())
    return _create_language(code, overrides, str(phonemizer) if phonemizer else None)


def check_language(code: object) -> None:
    """Raise `InputError` unless `code` is in `LANGUAGES`."""
    if not isinstance(code, str) or code not in LANGUAGES:
        raise InputError(f"the language must be {' or '.join(LANGUAGES)}, not {code!r}")


@lru_cache(maxsize=16)
def _create_language(
    code: str, overrides: tuple[tuple[str, str], ...], phonemizer: str | PathLike[str] | None
) -> Language:
    name = LANGUAGES[code]
    language_class = getattr(import_module(f"versebeat.prosody.{name.lower()}.language"), name)
    language: Language = language_class(dict(overrides), phonemizer)
    return language


@cache
def _create_rhymer(name: str) -> Rhymer:
    rhymer: Rhymer = getattr(import_module(f"versebeat.prosody.{name.lower()}.rhyme"), f"{name}Rhymer")()
    return rhymer
