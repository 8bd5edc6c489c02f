"""Beat alignment scores, shared by training, the metric and `check`."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from versebeat.prosody.language import Language, get_language
from versebeat.prosody.pronunciation import Pronunciation, Pronunciations
from versebeat.prosody.tokenization import split_words
from versebeat.utils.errors import InputError


def compute_beats(texts: Sequence[str]) -> list[str]:
    """Return the most likely beat pattern of each English text.

    >>> compute_beats(["the nice day", "I believe in"])
    ['110010', '10110010']
    """
    lines = get_language().pronounce_lines([split_words(text) for text in texts])
    return [_join_patterns([variants[0] for variants in line], "beat") for line in lines]


def score_alignment(
    texts: Sequence[str], patterns: Sequence[str], language: Language | None = None
) -> dict[str, list[float]]:
    """Score each text against its beat or consonant-vowel pattern, by equality and by Levenshtein similarity.

    The texts have no context, so each word may take any of its sung pronunciations.

    >>> score_alignment(["heaven", "woods"], ["110", "CVCVC"])
    {'exact': [1.0, 0.0], 'levenshtein': [1.0, 0.8]}
    """
    expected_patterns = ["".join(pattern.split()).upper().replace("S", "C") for pattern in patterns]  # See `Pattern`.
    for pattern in expected_patterns:
        if not pattern or (pattern.strip("01") and pattern.strip("CV")):
            raise InputError(f"{pattern!r} is neither a beat such as 110 nor consonants and vowels such as CVCVC")
    language = language or get_language()
    lines = [split_words(text) for text in texts]
    scores: dict[str, list[float]] = {"exact": [], "levenshtein": []}
    for words, line_variants, pattern in zip(lines, language.pronounce_lines(lines), expected_patterns, strict=True):
        kind = "beat" if pattern[0] in "01" else "cv"
        word_variants = [
            variants + language.get_variants(word) + language.get_lexicon_entries(word)[:1]
            for word, variants in zip(words, line_variants, strict=True)
        ]
        actual_pattern = _join_patterns(select_closest_pronunciations(word_variants, kind, pattern), kind)
        scores["exact"].append(float(actual_pattern == pattern))
        scores["levenshtein"].append(Levenshtein.normalized_similarity(actual_pattern, pattern))
    return scores


def select_closest_pronunciations(
    word_variants: Sequence[Pronunciations], kind: str, symbols: str
) -> list[Pronunciation]:
    """Select a pronunciation per word whose joined `beat` or `cv` equals `symbols`, else greedily minimize distance."""
    prefixes: dict[int, list[Pronunciation]] = {0: []}  # For each offset, a selection that matches up to it.
    for variants in word_variants:
        next_prefixes: dict[int, list[Pronunciation]] = {}
        for offset, prefix in prefixes.items():
            for pronunciation in variants:
                if symbols.startswith(word_pattern := getattr(pronunciation, kind), offset):
                    next_prefixes.setdefault(offset + len(word_pattern), [*prefix, pronunciation])
        prefixes = next_prefixes
    if len(symbols) in prefixes:
        return prefixes[len(symbols)]
    selected = [variants[0] for variants in word_variants]
    for index, variants in enumerate(word_variants):
        if len({getattr(pronunciation, kind) for pronunciation in variants}) > 1:
            candidates = [[*selected[:index], pronunciation, *selected[index + 1 :]] for pronunciation in variants]
            selected = min(candidates, key=lambda trial: Levenshtein.distance(_join_patterns(trial, kind), symbols))
    return selected


def _join_patterns(variants: Sequence[Pronunciation], kind: str) -> str:
    return "".join([getattr(pronunciation, kind) for pronunciation in variants])
