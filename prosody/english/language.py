"""The `Language` implementation for English."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike

lazy from wordfreq import zipf_frequency

from versebeat.prosody.english.lexicon import Lexicon, get_default_lexicon, load_common_words
from versebeat.prosody.english.nonstandard_words import pronounce_vocable
from versebeat.prosody.english.phonology import LEAD_INS, is_content_word, is_invalid_line_ending, is_vowel
from versebeat.prosody.english.respelling import format_respelling
from versebeat.prosody.english.syllabification import find_hyphenation_offsets, find_syllable_offsets
from versebeat.prosody.english.variant_generator import PronunciationVariantGenerator
from versebeat.prosody.language import Language, PhoneticSignature
from versebeat.prosody.pronunciation import Pronunciation, Pronunciations
from versebeat.prosody.tokenization import MAX_WORD_LENGTH
lazy from versebeat.prosody.english.metre import decode_stress
lazy from versebeat.prosody.grammar.morphology import is_out_of_vocabulary

_NEEDS_VOWEL = {"a": False, "an": True}
_VERB_ZIPF_MARGIN = 1.2  # In Zipf frequency. Set by hand on the transform's suggestions.


class English(Language):
    """American English: CMUdict pronunciations and their sung variants."""

    code = "en"
    name = "English"
    has_cross_line_constraints = True
    lead_ins = LEAD_INS
    inflection = re.compile(r"(?<=...)(?:(?<=(.))\1?(?:ing|in'|ed|ers?)|ie[sdr]|[aeo]?s|[aeoy])$")
    lexicon: Lexicon

    def __init__(self, overrides: Mapping[str, str], phonemizer: str | PathLike[str] | None) -> None:
        self.lexicon = Lexicon(overrides, phonemizer) if overrides or phonemizer else get_default_lexicon()
        self._variant_generator = PronunciationVariantGenerator(self.lexicon)

    @property
    def common_words(self) -> frozenset[str]:
        """SCOWL's common words."""
        return load_common_words()

    def get_variants(self, word: str) -> Pronunciations:
        """Expand the lexicon's pronunciations into sung variants."""
        return self._variant_generator.get_variants(word)

    def get_known_variants(self, word: str) -> Pronunciations:
        """Return the variants that need no G2P model."""
        return self._variant_generator.get_known_variants(word)

    def get_lexicon_entries(self, word: str) -> Pronunciations:
        """Return `()` for a `word` over `MAX_WORD_LENGTH`, which repeated scat may exceed."""
        return () if len(word) > MAX_WORD_LENGTH else self.lexicon.get_known_pronunciations(word)

    def is_context_dependent(self, word: str) -> bool:
        """Return whether `word` may be a heteronym, a stutter or an initialism."""
        return self._variant_generator.is_context_dependent(word)

    def pronounce_lines(self, lines: Sequence[Sequence[str]]) -> list[list[Pronunciations]]:
        """Disambiguate each word within its line."""
        return self._variant_generator.pronounce_lines(lines)

    def pronounce_song(self, lines: Sequence[Sequence[str]]) -> list[list[Pronunciations]]:
        """Disambiguate each word by its line and by nearby end rhymes."""
        return self._variant_generator.pronounce_lines(lines, self.rhymer)

    def predict_line_stresses(self, lines: Sequence[str]) -> list[str]:
        """Use the metre model, which favours alternating stress."""
        return decode_stress(lines)

    def format_respelling(self, pronunciation: Pronunciation) -> str:
        """Use newspaper-style respelling."""
        return format_respelling(pronunciation.phonemes)

    def _find_hyphenation_offsets(self, word: str, syllable_count: int) -> list[int]:
        matches = (variant for variant in self.get_known_variants(word) if variant.syllable_count == syllable_count)
        return find_hyphenation_offsets(word, syllable_count, next((match.phonemes for match in matches), ()))

    def find_syllable_offsets(self, word: str, syllable_count: int) -> list[tuple[int, int]]:
        """Split at compound boundaries, and otherwise by the maximal onset principle."""
        return find_syllable_offsets(word, syllable_count)

    def is_content_word(self, normalized_word: str) -> bool:
        """Return whether the word is neither a listed function word nor a vocable."""
        return is_content_word(normalized_word) and not self.is_vocable(normalized_word)

    def is_invalid_line_ending(self, normalized_word: str) -> bool:
        """Return whether the word is listed as requiring a following word."""
        return is_invalid_line_ending(normalized_word)

    def is_vocable(self, normalized_word: str) -> bool:
        """Match hums, interjections and scat syllables by spelling."""
        return bool(pronounce_vocable(normalized_word))

    def can_follow(self, previous_word: str, pronunciation: Pronunciation) -> bool:
        """Check a/an agreement."""
        return _NEEDS_VOWEL.get(previous_word) in (None, _has_initial_vowel(pronunciation))

    def get_signature(self, pronunciation: Pronunciation) -> PhoneticSignature:
        """Distinguish `violets` from `taxpayers`, whose stress classes differ, but not `smallpox` from `river`."""
        rhythm = f"{pronunciation.stress} {pronunciation.stress_classes.replace('w', 'x')}"
        return PhoneticSignature(rhythm, _has_initial_vowel(pronunciation), ends_with_vowel=False)

    def get_boundary_constraints(
        self, previous_word: str, previous: PhoneticSignature, current: PhoneticSignature, is_previous_replaceable: bool
    ) -> tuple[bool | None, ...]:
        """Preserve a/an agreement."""
        return None, _NEEDS_VOWEL.get(previous_word)

    def get_common_analyses(self, normalized_word: str) -> frozenset[str]:
        """Drop the verb analyses of a word such as `cup`, whose inflected forms are much rarer than it."""
        if is_out_of_vocabulary(normalized_word):
            return frozenset()
        analyses, verbs = self.get_analyses(normalized_word), self.get_analyses(normalized_word, "VERB")
        if verbs == analyses or not verbs & {"VERB+VB", "VERB+VBZ"}:
            return analyses
        stem = re.sub("(?<=..)e?s?$", "", normalized_word)
        forms = [base + suffix for base in (stem, stem + stem[-1], normalized_word) for suffix in ("ed", "ing")]
        inflected_zipf = max(zipf_frequency(form, self.code) for form in forms)
        zipf_margin = zipf_frequency(normalized_word, self.code) - inflected_zipf
        return analyses - verbs if zipf_margin > _VERB_ZIPF_MARGIN else analyses


def _has_initial_vowel(pronunciation: Pronunciation) -> bool:
    return bool(pronunciation.phonemes) and is_vowel(pronunciation.phonemes[0])
