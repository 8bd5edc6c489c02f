"""Exact and Levenshtein alignment of words with a beat, for `evaluate.load`."""

import re
from statistics import fmean
from typing import Any

import datasets
import evaluate

from versebeat.lyrics.checking import check_words
from versebeat.prosody.alignment import score_alignment
from versebeat.prosody.language import Language, Overrides, get_language
from versebeat.prosody.patterns import parse_pattern
from versebeat.prosody.tokenization import split_words
from versebeat.utils.errors import InputError

_BEAT_OR_CV = re.compile(r"[01\s]+|[CVS\s]+", re.IGNORECASE)
_INPUTS = """
Args:
    predictions: English words, one string per item.
    references: Each item's pattern: a beat (`110`), consonants and vowels (`CVCVC`) or stress (`x/`, `da-DUM`).
    per_item: Also return `exact_per_item` and `levenshtein_per_item`.
    pronunciations: Pronunciation overrides, as a mapping or a file.
    phonemizer: A DeepPhonemizer checkpoint for unknown words.

Returns:
    exact: The proportion of items that match their reference.
    levenshtein: The mean of one minus the edit distance over the longer pattern's length.
"""


class BeatAlignment(evaluate.Metric):
    """Exact-match and Levenshtein similarity between words and their beat, CV or stress references."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Exact and Levenshtein alignment of English words with a beat, CV or stress pattern.",
            citation='Elzohbi and Zhao (2024), "Let the Poem Hit the Rhythm"',
            inputs_description=_INPUTS,
            features=datasets.Features(predictions=datasets.Value("string"), references=datasets.Value("string")),
            license="Apache-2.0",
        )

    def _compute(
        self,
        predictions: list[str],
        references: list[str],
        per_item: bool = False,
        pronunciations: Overrides | None = None,
        phonemizer: str | None = None,
    ) -> dict[str, Any]:
        texts, patterns = list(predictions), list(references)
        if not texts:
            raise InputError("there are no predictions to score")
        if None in texts or None in patterns:
            raise InputError("a prediction or a reference is None; give an empty string for a missing prediction")
        scores = _score_items(texts, patterns, get_language("en", pronunciations, phonemizer))
        means = {name: fmean(values) for name, values in scores.items()}
        return {**means, **{f"{name}_per_item": values for name, values in scores.items() if per_item}}


def _score_items(texts: list[str], references: list[str], language: Language) -> dict[str, list[float]]:
    """Return `exact` and `levenshtein` for each text, in order, for any mix of reference kinds."""
    indices = [index for index, reference in enumerate(references) if _BEAT_OR_CV.fullmatch(reference)]
    aligned = score_alignment([texts[index] for index in indices], [references[index] for index in indices], language)
    known = dict(zip(indices, aligned["levenshtein"], strict=True))
    similarities = [
        known[index] if index in known else _compute_stress_similarity(text, reference, language)
        for index, (text, reference) in enumerate(zip(texts, references, strict=True))
    ]
    return {"exact": [float(similarity == 1) for similarity in similarities], "levenshtein": similarities}


def _compute_stress_similarity(text: str, reference: str, language: Language) -> float:
    """Return 1 minus the off, missing and extra syllables that `check` finds, over the longer syllable count."""
    pattern, words = parse_pattern(reference, language), split_words(text)
    if pattern.kind != "stress":
        raise InputError(f"{reference!r} is neither a beat (110), consonants and vowels (CVCVC) nor stress (x/)")
    if not words:
        return 0.0
    choices = [
        variants + language.get_variants(word)
        for word, variants in zip(words, language.pronounce_line(words), strict=True)
    ]
    verdicts = [syllable["verdict"] for syllable in check_words(words, choices, pattern, language)["syllables"]]
    longer_length = max(len(pattern.symbols), len(verdicts) - verdicts.count("missing"))
    return max(0.0, 1 - (len(verdicts) - verdicts.count("ok")) / longer_length)
