"""Generation of sung pronunciation variants, and their selection in context."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from versebeat.prosody.english.disambiguation import load_disambiguator
from versebeat.prosody.english.heteronyms import load_senses
from versebeat.prosody.english.length_variants import generate_length_variants
from versebeat.prosody.english.lexicon import Lexicon, load_common_words
from versebeat.prosody.english.nonstandard_words import (
    can_be_initialism,
    can_be_stutter,
    find_stuttered_word,
    is_initialism,
    pronounce_stutter,
    pronounce_vocable,
    uncensor_word,
)
from versebeat.prosody.english.phonology import ARTICLES, Phonemes, build_pronunciation, get_stress_levels
from versebeat.prosody.english.syllabification import is_compound
from versebeat.prosody.english.text_normalization import expand_word, spell_letters
from versebeat.prosody.pronunciation import Pronunciation, Pronunciations
from versebeat.prosody.rhyme import Rhymer
from versebeat.prosody.tokenization import normalize_for_lookup, normalize_word

_CACHE_SIZE = 300_000
_DROPPED_G = re.compile(r"(.*[aeiouy].*in)'?")
_RHYME_WINDOW = 2  # In lines, on either side.
_RHYME_BONUS = 3.0  # In nats. Set by hand: it decides an ambiguous sense, but not `the wind`.


class PronunciationVariantGenerator:
    """Generates and caches the sung variants of the words of one `Lexicon`."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._variant_cache: dict[str, Pronunciations] = {}
        self._default_cache: dict[str, Pronunciations] = {}
        self._context_dependent_words: set[str] = set()

    def get_variants(self, word: str) -> Pronunciations:
        """Return the variants of `word` in every sense and syllable count, using the G2P model if necessary."""
        variants = self.get_known_variants(word)
        return variants or _expand_lengths(normalize_word(word), self._lexicon.get_pronunciations(word))

    def get_known_variants(self, word: str) -> Pronunciations:
        """Return the result of `get_variants`, or `()` if `word` needs the G2P model."""
        variants = self._variant_cache.get(word)
        if variants is None:
            if len(self._variant_cache) > _CACHE_SIZE:
                self._variant_cache.clear()
            variants = self._variant_cache[word] = self._generate_variants(word)
        return variants

    def is_context_dependent(self, word: str) -> bool:
        """Return whether `word` may be a heteronym, a stutter or an initialism, and has no override."""
        normalized_word = normalize_word(word)
        is_heteronym = any(variant.sense for variant in self.get_known_variants(word))
        is_ambiguous = is_heteronym or can_be_stutter(normalized_word) or can_be_initialism(word)
        return is_ambiguous and normalized_word not in self._lexicon.overrides

    def pronounce_lines(
        self, lines: Sequence[Sequence[str]], rhymer: Rhymer | None = None
    ) -> list[list[Pronunciations]]:
        """Return the variants of each word in its line. With a `rhymer`, end rhymes of nearby lines count too."""
        defaults = self._cache_default_variants(set(chain.from_iterable(lines)))
        results = [[defaults[word] for word in words] for words in lines]
        sung_indices = [line_index for line_index, words in enumerate(lines) if words]
        for position, line_index in enumerate(sung_indices):
            words = lines[line_index]
            if self._context_dependent_words.isdisjoint(words):
                continue
            for index, word in enumerate(words):
                if word not in self._context_dependent_words:
                    continue
                window = sung_indices[max(position - _RHYME_WINDOW, 0) : position + _RHYME_WINDOW + 1]
                nearby = window if index == len(words) - 1 else []
                partners = [other for other in nearby if normalize_word(lines[other][-1]) != normalize_word(word)]
                variants = self._pronounce_in_context(words, index, [results[other][-1] for other in partners], rhymer)
                results[line_index][index] = variants or defaults[word]
        return results

    def _cache_default_variants(self, words: set[str]) -> dict[str, Pronunciations]:
        """Add the default sense of `words` to the cache and return it, recording which words depend on context."""
        if len(self._default_cache) > _CACHE_SIZE:
            self._default_cache = {}
        defaults = self._default_cache
        new_words = sorted(word for word in words if word not in defaults)
        self._lexicon.look_up_words([word for word in new_words if not self.get_known_variants(word)])  # One G2P batch.
        for word in new_words:
            if self.is_context_dependent(word):
                self._context_dependent_words.add(word)
            defaults[word] = _filter_by_sense(self.get_variants(word), 0)
        return defaults

    def _pronounce_in_context(
        self, words: Sequence[str], index: int, line_ends: list[Pronunciations], rhymer: Rhymer | None
    ) -> Pronunciations:
        """Return the variants of `words[index]`, or `()` for the default. `line_ends` are its possible rhymes."""
        word, normalized_word = words[index], normalize_word(words[index])
        if full_word := find_stuttered_word(words, index):
            phonemes = pronounce_stutter(self.get_variants(full_word)[0].phonemes)
            return (build_pronunciation(normalized_word, [phonemes], "derived"),)
        if can_be_initialism(word) and is_initialism(words, index):
            return (self._pronounce_initialism(word),)
        variants = self.get_variants(word)
        if not variants[-1].sense:
            return ()
        scores = load_disambiguator().score_senses(words, index, _get_sense_key(normalized_word))
        if rhymer and line_ends:
            rhyme_keys = {ending for end in line_ends for variant in end for ending in rhymer.get_rhyme_keys(variant)}
            for sense in {variant.sense for variant in variants if rhyme_keys & rhymer.get_rhyme_keys(variant)}:
                scores[sense] += _RHYME_BONUS
        return _filter_by_sense(variants, scores.index(max(scores)))

    def _pronounce_initialism(self, word: str) -> Pronunciation:
        parts = [self._lexicon.reading(letter).phonemes for letter in spell_letters(word.lower())]
        return build_pronunciation(word, parts, "derived")

    def _generate_variants(self, word: str) -> Pronunciations:
        normalized_word = normalize_word(word)
        if normalized_word in self._lexicon.overrides:
            return (build_pronunciation(normalized_word, self._lexicon.overrides[normalized_word], "user"),)
        if parts := pronounce_vocable(normalized_word):
            is_listed = len(normalized_word) < 5 and self._lexicon.get_known_pronunciations(normalized_word)
            return (build_pronunciation(normalized_word, parts, "lexicon" if is_listed else "derived"),)
        normalized_word = normalize_for_lookup(word)
        if "*" in normalized_word:
            return _mark_as_derived(self.get_variants(uncensor_word(normalized_word)))
        if full_word := _restore_final_g(normalized_word):
            variants = self.get_known_variants(full_word)
            return _mark_as_derived([_drop_final_g(normalized_word, variant) for variant in variants])
        if senses := self._generate_sense_variants(normalized_word):
            return senses
        entries = self._lexicon.get_known_pronunciations(word)
        if not entries and can_be_initialism(word):
            return (self._pronounce_initialism(word),)
        return _expand_lengths(normalized_word, entries) if entries else ()

    def _generate_sense_variants(self, word: str) -> Pronunciations:
        """Return the variants of a word in `senses.txt`, or `()` if it is absent or its stem has an override."""
        sense_key = _get_sense_key(word)
        if sense_key not in load_senses() or (sense_key != word and sense_key in self._lexicon.overrides):
            return ()
        return tuple(
            replace(build_pronunciation(word, [phonemes], "lexicon"), sense=sense_index, cost=cost)
            for sense_index, sense in enumerate(load_senses()[sense_key])
            for phonemes, cost in generate_length_variants(word, sense.transcriptions)
        )


def _get_sense_key(word: str) -> str:
    """Return the key of `word` in `load_senses`: `winds` for `wind's`."""
    return word[:-2] + "s" if word.endswith("'s") and word[:-2] in load_senses() else word


def _filter_by_sense(variants: Pronunciations, sense: int) -> Pronunciations:
    return tuple(variant for variant in variants if variant.sense == sense)


def _mark_as_derived(variants: Sequence[Pronunciation]) -> Pronunciations:
    """Return the default sense of `variants`, with `source="derived"`."""
    return tuple(replace(variant, source="derived") for variant in variants if not variant.sense)


def _restore_final_g(word: str) -> str:
    """Return `rolling` for `rollin`, which the lexicon lists as a surname, and `""` for `robin`."""
    match = _DROPPED_G.fullmatch(word)
    has_dropped_g = match and word not in load_common_words() and match[1] + "g" in load_common_words()
    return word.rstrip("'") + "g" if has_dropped_g else ""


def _drop_final_g(word: str, variant: Pronunciation) -> Pronunciation:
    pronunciation = build_pronunciation(word, [(*variant.phonemes[:-1], "N")], variant.source)
    return replace(pronunciation, cost=variant.cost, sense=variant.sense)


def _expand_lengths(word: str, entries: Pronunciations) -> Pronunciations:
    """Return the sung variants of a `word` that has one sense."""
    first = entries[0]
    if expand_word(word) or not first.stress:  # The expansions of a number have no further variants.
        return tuple(replace(variant, cost=float(variant is not first)) for variant in entries)
    by_phonemes = {variant.phonemes: variant for variant in entries}
    variants = []
    for phonemes, cost in generate_length_variants(word, _filter_entries(word, entries)):
        variant = by_phonemes.get(phonemes) or build_pronunciation(word, [phonemes], first.source)
        if variant.stress_classes in ("/w", "w/") and is_compound(word):
            variant = replace(variant, slots="??")  # The verifier accepts the stress on either syllable.
        variants.append(replace(variant, cost=cost) if cost else variant)
    return tuple(variants)


def _filter_entries(word: str, entries: Pronunciations) -> list[Phonemes]:
    """Return the phonemes of the `entries` that are neither weak forms nor expanded abbreviations."""
    first = entries[0]
    if word in ARTICLES:
        return [first.phonemes]
    selected = [entry for entry in entries if _is_variant(entry, first)]
    selected = [entry for entry in selected if "1" in get_stress_levels(entry.phonemes)]
    # A stressed form replaces the weak form only if its CV pattern is the same.
    if not selected or selected[0].cv != first.cv:
        selected.insert(0, first)
    return [entry.phonemes for entry in selected]


def _is_variant(entry: Pronunciation, first: Pronunciation) -> bool:
    """Return whether `entry` is no longer than `first` or keeps its stress: `favorite` in three, but not `U.S.`."""
    if entry.syllable_count <= first.syllable_count:
        return True
    return _get_primary_stress(entry.phonemes) == _get_primary_stress(first.phonemes)


def _get_primary_stress(phonemes: Phonemes) -> tuple[int, list[str]]:
    return get_stress_levels(phonemes).find("1"), [phoneme for phoneme in phonemes if phoneme.endswith("1")]
