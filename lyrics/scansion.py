"""Scansion: the syllables, beat and stress of each line and word."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from os import PathLike
from typing import Any, NamedTuple

from versebeat.lyrics.sheet import Sheet
from versebeat.prosody.language import Language, Overrides, get_language
from versebeat.prosody.language_detection import require_language
from versebeat.prosody.pronunciation import Pronunciation, Pronunciations
from versebeat.prosody.tokenization import split_words
from versebeat.utils.gc_tuning import pause_gc

JsonObject = dict[str, Any]
"""A JSON-serializable object in a result."""


class _ScannedWord(NamedTuple):
    """The serialized `entry` of a word in one sense, with the values needed to scan its line."""

    entry: JsonObject
    stress_classes: str
    min_syllables: int
    max_syllables: int

    def copy(self) -> _ScannedWord:
        """Return a deep copy, so that mutating a result cannot corrupt the cache."""
        entry = self.entry.copy()
        entry["possible_syllables"] = entry["possible_syllables"].copy()
        entry["alternatives"] = [other.copy() for other in entry["alternatives"]]
        return _ScannedWord(entry, self.stress_classes, self.min_syllables, self.max_syllables)


@pause_gc()
def scan(
    text: str,
    language: str = "en",
    pronunciations: Overrides | None = None,
    phonemizer: str | PathLike[str] | None = None,
) -> JsonObject:
    """Compute the syllables, beat and stress of each line of `text`.

    Args:
        text: Lyrics. Tags, chords, timestamps and gaps are skipped.
        language: `en` or `pt`. In Portuguese, `syllables` and `stress` are poetic: vowels are elided, and the count
            ends at the last stress. `poetic_syllables` then lists the syllables as written.
        pronunciations: Pronunciation overrides, as for `Lexicon`. In Portuguese they are respellings.
        phonemizer: A DeepPhonemizer checkpoint for out-of-vocabulary words. `None` selects the shipped one.

    Returns:
        `{"lines": [...]}`, where each line has `text`, `sung`, `syllables`, `possible_syllables`, `beat`, `cv`,
        `stress` and `words`.

    >>> line = scan("the nice day")["lines"][0]
    >>> line["syllables"], line["beat"], line["stress"]
    (3, '110010', 'x//')
    >>> scan("every hour")["lines"][0]["possible_syllables"]
    [3, 4, 5]

    """
    phonology = get_language(language, pronunciations, phonemizer)
    sheet = Sheet(text)
    lines = [split_words(line.plain) for line in sheet.lines]
    require_language(chain.from_iterable(lines), phonology, "scanned")
    song_variants = phonology.pronounce_song(lines)
    line_words = list(_scan_lines(lines, song_variants, phonology))
    stress_classes = ["".join([word.stress_classes for word in words]) for words in line_words]
    stresses = phonology.predict_line_stresses(stress_classes)
    line_entries = []
    for line, variants, scanned_words, stress in zip(sheet.lines, song_variants, line_words, stresses, strict=True):
        entry = {"text": line.text, "sung": bool(scanned_words or line.gaps), **_serialize_line(scanned_words, stress)}
        if metre := phonology.scan_poetic_metre(variants):
            entry |= {"syllables": len(metre.syllables), "stress": metre.stress}
            entry |= {"poetic_syllables": metre.syllables, "possible_syllables": list(metre.possible_counts)}
        line_entries.append(entry)
    return {"lines": line_entries}


def _scan_lines(
    lines: Sequence[list[str]], song_variants: Sequence[list[Pronunciations]], language: Language
) -> Iterator[list[_ScannedWord]]:
    """Yield the scanned words of each line, reusing a word's entry while its pronunciations are unchanged."""
    cache: dict[str, tuple[Pronunciations, _ScannedWord]] = {}
    for words, line in zip(lines, song_variants, strict=True):
        scanned_words = []
        for word, variants in zip(words, line, strict=True):
            cached = cache.get(word)
            if cached is None or cached[0] is not variants:
                cached = cache[word] = variants, _scan_word(word, variants, language).copy()
            scanned_words.append(cached[1])
        yield scanned_words


def _serialize_line(scanned_words: list[_ScannedWord], stress: str) -> JsonObject:
    words, start, min_total, max_total = [], 0, 0, 0
    for cached_entry, stress_classes, min_syllables, max_syllables in scanned_words:
        entry = cached_entry.copy()
        end = start + len(stress_classes)
        entry["stress"] = stress[start:end]
        words.append(entry)
        start, min_total, max_total = end, min_total + min_syllables, max_total + max_syllables
    return {
        "syllables": len(stress),
        "possible_syllables": list(range(min_total, max_total + 1)),
        "beat": "".join([entry["beat"] for entry in words]),
        "cv": "".join([entry["cv"] for entry in words]),
        "stress": stress,
        "words": words,
    }


@lru_cache(maxsize=50_000)
def _scan_word(word: str, variants: Pronunciations, language: Language) -> _ScannedWord:
    """Serialize the first of `variants`, with all other sung or dictionary pronunciations as `alternatives`."""
    listed = language.get_lexicon_entries(word)
    variant_numbers = {variant.phonemes: variant_number for variant_number, variant in enumerate(listed, 1)}
    if variants[0].source == "user":  # An override is listed first, which shifts the variant numbers.
        variant_numbers = {}
    entries: dict[tuple[str, ...], JsonObject] = {}
    for variant in (*variants, *language.get_variants(word), *listed):
        if variant.phonemes not in entries:
            variant_number = variant_numbers.get(variant.phonemes)
            entries[variant.phonemes] = _serialize_pronunciation(variant, variant_number, language)
    first, *others = entries.values()
    syllable_counts = sorted({variant.syllable_count for variant in variants})
    entry = {"text": word, **first, "possible_syllables": syllable_counts, "alternatives": others}
    return _ScannedWord(entry, variants[0].stress_classes, syllable_counts[0], syllable_counts[-1])


def _serialize_pronunciation(variant: Pronunciation, variant_number: int | None, language: Language) -> JsonObject:
    return {
        "phonemes": " ".join(variant.phonemes),
        "respelling": language.format_respelling(variant),
        "number": variant_number,
        "syllables": variant.syllable_count,
        "beat": variant.beat,
        "cv": variant.cv,
        "stress": variant.stress,
        "slots": variant.slots,
        "rhyme": variant.rhyme,
        "source": variant.source,
    }
