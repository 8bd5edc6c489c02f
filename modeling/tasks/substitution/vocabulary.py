"""The candidate words for substitution, with their morphological analyses."""

import math
from collections import defaultdict
from functools import cache, lru_cache

import numpy as np

from versebeat.modeling.backends.array_cache import load_cached_array
from versebeat.modeling.decoding.vocabulary import ARCHAIC_SCORE, BoolArray, IdArray, Vocabulary, load_vocabulary
from versebeat.modeling.tasks.substitution.song import Word
from versebeat.prosody.language import Language, PhoneticSignature, get_language

_MIN_LOG_FREQUENCY = math.log(1 / 2_000_000)  # Set by hand: below it, most words are technical or obscure.
_MIN_WORD_LENGTH = 3  # Shorter words are mostly abbreviations.
_CACHE_VERSION = "4"  # Increment when the rules for a word's usual analyses change.


class SubstitutionVocabulary:
    """The common nouns, verbs and adjectives of a language's vocabulary.

    A spelling id indexes `words.spellings`, and is independent of pronunciation overrides. An entry id identifies a
    (spelling, pronunciation) pair.

    Attributes:
        words: The full vocabulary.
        analyses: The analyses of each spelling id. Empty for a word that is not a candidate.
        spelling_ids: The id of each spelling, candidate or not.
        frequency: The log relative frequency of each spelling id.
        letter_counts: The length of each spelling.

    """

    def __init__(self, language: Language) -> None:
        self.words = load_vocabulary(language)
        self.analyses = _load_analyses(language.code)
        self.spelling_ids = {spelling: spelling_id for spelling_id, spelling in enumerate(self.words.spellings)}
        self.frequency = np.zeros(len(self.spelling_ids), np.float32)
        self.frequency[self.words.spelling_ids] = self.words.frequency
        self.letter_counts = np.array(list(map(len, self.spelling_ids)))
        self._analysis_masks: defaultdict[str, BoolArray] = defaultdict(lambda: np.zeros(len(self.spelling_ids), bool))
        for spelling_id, analyses in enumerate(self.analyses):
            for analysis in analyses:
                self._analysis_masks[analysis][spelling_id] = True
        self._entry_cache: dict[tuple[int, frozenset[str]], IdArray] = {}
        self.get_sound = cache(self._compute_sound)

    def find_matching_entries(self, word: Word) -> IdArray:
        """Return the ids of the entries that have the syllable count and all the analyses of `word`."""
        key = syllables, analyses = word.pronunciations[0].syllable_count, word.analyses
        if key not in self._entry_cache:
            has_analyses = np.logical_and.reduce([self._analysis_masks[analysis] for analysis in analyses])
            has_length = self.words.syllable_counts == syllables
            self._entry_cache[key] = np.flatnonzero(has_analyses[self.words.spelling_ids] & has_length)
        return self._entry_cache[key]

    def _compute_sound(self, entry_id: int) -> PhoneticSignature:
        return self.words.language.get_signature(self.words.get_pronunciation(entry_id))


@lru_cache(maxsize=4)
def get_substitution_vocabulary(language: Language) -> SubstitutionVocabulary:
    """Return the cached `SubstitutionVocabulary` of `language`."""
    return SubstitutionVocabulary(language)


@cache
def _load_analyses(language_code: str) -> list[frozenset[str]]:
    """Return the analyses of each spelling. Computing them takes seconds, so they are cached on disk."""
    language = get_language(language_code)
    words = load_vocabulary(language)
    common_words = _select_common_words(words)

    def compute_analyses() -> np.ndarray:
        lines = [" ".join(sorted(language.get_common_analyses(word))) for word in common_words]
        return np.frombuffer("\n".join(lines).encode(), np.uint8)

    encoded = load_cached_array("analyses", [_CACHE_VERSION, language_code, *common_words], compute_analyses)
    lines = encoded.tobytes().decode().split("\n")
    line_by_word = dict(zip(common_words, lines, strict=True))
    interned = {line: frozenset(line.split()) for line in {"", *lines}}
    return [interned[line_by_word.get(spelling, "")] for spelling in words.spellings]


def _select_common_words(words: Vocabulary) -> list[str]:
    is_frequent, is_modern = words.frequency >= _MIN_LOG_FREQUENCY, words.archaism_scores < ARCHAIC_SCORE
    is_common = words.is_content & ~words.is_name & is_frequent & is_modern
    spellings = [words.spellings[spelling_id] for spelling_id in np.unique(words.spelling_ids[is_common])]
    return [word for word in spellings if len(word) >= _MIN_WORD_LENGTH and word.isalpha() and word.islower()]
