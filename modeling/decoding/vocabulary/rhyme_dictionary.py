"""A rhyming dictionary: the words and phrases that rhyme with a text, ranked by usefulness in a song."""

import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import batched
from math import inf
from numbers import Integral
from typing import NamedTuple, TypedDict

import numpy as np

from versebeat.modeling.decoding.vocabulary import BoolArray, FloatArray, IdArray, Vocabulary
from versebeat.modeling.decoding.vocabulary.index import load_shipped_vocabulary
from versebeat.modeling.decoding.vocabulary.table import get_head_word
from versebeat.prosody.language import Language, Overrides, get_language
from versebeat.prosody.patterns import MAX_SYLLABLES, Pattern, parse_pattern
from versebeat.prosody.pronunciation import Pronunciation, Pronunciations
from versebeat.prosody.rhyme import RhymeKind
from versebeat.prosody.tokenization import normalize_word, split_words
from versebeat.utils.errors import InputError
from versebeat.utils.validation import check_number, check_theme
lazy from versebeat.modeling.theme import load_embedder

MAX_TEXT_LENGTH = 500
_LOOKUP_CACHE_SIZE = 2048
_EMBEDDING_BATCH_SIZE = 512
"""The embedder treats a larger batch as a vocabulary, and shows a progress bar."""

# A rhyme's score is its log line-end frequency plus these terms. They were set by hand, by inspecting the results.
_SIMILARITY_WEIGHT = 20.0
_PERFECT_BONUS = 100.0  # Large enough to outrank every near rhyme.
_THEME_WEIGHT = 2.5
_MULTIWORD_BONUS = 8.0
_PHRASE_PENALTY, _INVALID_ENDING_PENALTY, _IDENTICAL_RHYME_PENALTY = 1.0, 3.0, 3.0
_ARCHAISM_PENALTY, _ARCHAISM_THRESHOLD = 0.8, 2.5


class Rhyme(TypedDict):
    """A word or phrase, its number of sung syllables, and the kind of rhyme."""

    text: str
    syllables: int
    kind: RhymeKind


class _RhymeTarget(NamedTuple):
    normalized_words: list[str]
    pronunciations: list[Pronunciations]


def rhymes(
    text: str,
    language: str = "en",
    *,
    near: bool = False,
    syllables: int | None = None,
    pattern: str | None = None,
    theme: str | None = None,
    pronunciations: Overrides | None = None,
) -> list[Rhyme]:
    """Find the rhymes of a word, or of the end of a phrase.

    A word outside the lexicon gets a predicted pronunciation and a warning. If nothing rhymes with that prediction,
    `InputError` is raised.

    Args:
        text: A word or a phrase. A heteronym on its own has its default sense.
        language: `en` or `pt`.
        near: Whether to append near rhymes, the most similar first.
        syllables: Keep only the rhymes that can be sung in this many syllables. `None` keeps all.
        pattern: Keep only the rhymes with this rhythm, such as `x/`. `None` keeps all.
        theme: Rank the rhymes that relate to this text higher. It loads a sentence embedder.
        pronunciations: Pronunciation overrides, as for `scan`.

    Returns:
        The `text`, `syllables` and `kind` of each rhyme: perfect rhymes first, then by frequency at the ends of lines.
        The list is empty only for a word in the lexicon.

    >>> {"text": "phone", "syllables": 1, "kind": "perfect"} in rhymes("alone")[:5]
    True

    """
    _check_text(text)
    if syllables is not None:
        check_number("syllables", syllables, Integral, 1, MAX_SYLLABLES)
    for name, value in (("pattern", pattern), ("theme", theme)):
        if value is not None and not isinstance(value, str):
            raise InputError(f"the {name} must be text, not {value!r}")
    results, warning = _rank_rhymes(text, get_language(language, pronunciations), bool(near), syllables, pattern, theme)
    if warning and not results:
        raise InputError(f"{warning}, and nothing rhymes with that: check the spelling, or give its pronunciation")
    if warning:
        warnings.warn(warning, stacklevel=2)
    return [rhyme.copy() for rhyme in results]


def rhyme_kind(
    first: str, second: str, language: str = "en", *, pronunciations: Overrides | None = None
) -> RhymeKind | None:
    """Classify the rhyme between two words, phrases or lines.

    Args:
        first: A text. A heteronym on its own may have any sense; in a phrase it has the sense of that context.
        second: The text to compare it with.
        language: `en` or `pt`.
        pronunciations: Pronunciation overrides, as for `scan`.

    Returns:
        `"perfect"`, `"near"`, or `None` if the texts do not rhyme.

    >>> rhyme_kind("know it", "poet"), rhyme_kind("time", "mine"), rhyme_kind("running", "walking")
    ('perfect', 'near', None)

    """
    resolved_language, lines = get_language(language, pronunciations), []
    for text in (first, second):
        _check_text(text)
        line = _pronounce_target(text, resolved_language).pronunciations
        lines.append(line if len(line) > 1 else [resolved_language.get_variants(split_words(text)[0])])
    return resolved_language.rhymer.classify_rhyme(*lines)


def _check_text(text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"give a word or a phrase to rhyme with, not {text!r}")
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"the text to rhyme with has {len(text)} characters, over the limit of {MAX_TEXT_LENGTH}")


def _pronounce_target(text: str, language: Language) -> _RhymeTarget:
    words = split_words(text)
    if not words:
        raise InputError(f"there is no word to rhyme with in {text!r}")
    pronunciations = language.pronounce_line(words)
    if not pronunciations[-1][0].phonemes:
        raise InputError(f"{words[-1]!r} cannot be read as {language.name}: give its pronunciation")
    return _RhymeTarget([normalize_word(word) for word in words], pronunciations)


@lru_cache(maxsize=_LOOKUP_CACHE_SIZE)
def _rank_rhymes(
    text: str, language: Language, near: bool, syllables: int | None, pattern: str | None, theme: str | None
) -> tuple[list[Rhyme], str]:
    """Return the ranked rhymes of `text`, and the result of `_format_pronunciation_warning` for its last word."""
    patterns = [] if syllables is None else [Pattern("stress", "?" * syllables)]
    patterns += [] if pattern is None else [parse_pattern(pattern, language)]
    target = _pronounce_target(text, language)
    candidates: list[Rhyme] = []
    scores = []
    for kind, penalty in (("words", 0.0), ("phrases", _PHRASE_PENALTY)):
        vocabulary = load_shipped_vocabulary(kind, language)
        ids, similarities = _find_candidates(vocabulary, target, near, patterns)
        scores.append(_score_candidates(vocabulary, ids, similarities, target, theme) - penalty)
        candidates += _build_results(vocabulary, ids, similarities)
    best: dict[str, Rhyme] = {}
    for index in np.argsort(-np.concatenate(scores), kind="stable").tolist():
        best.setdefault(candidates[index]["text"], candidates[index])
    return list(best.values()), _format_pronunciation_warning(target.normalized_words[-1], target.pronunciations[-1][0])


def _format_pronunciation_warning(word: str, pronunciation: Pronunciation) -> str:
    """Return a warning if `pronunciation` was predicted or spells out `word`, and otherwise an empty string."""
    is_spelled_out = pronunciation.source == "derived" and word.isalpha() and pronunciation.syllable_count >= len(word)
    if pronunciation.source != "guessed" and not is_spelled_out:
        return ""
    return f"{word!r} is not in the lexicon, so it was read as {' '.join(pronunciation.phonemes)}"


def _find_candidates(
    vocabulary: Vocabulary, target: _RhymeTarget, near: bool, patterns: list[Pattern]
) -> tuple[IdArray, FloatArray]:
    """Return the rhymes that match all `patterns`, and their similarities. `target` and its inflections are omitted."""
    ids, similarities = vocabulary.find_rhymes(target.pronunciations, near)
    head_word = get_head_word(target.normalized_words, vocabulary.language)
    is_allowed = np.ones(len(vocabulary), bool)
    is_allowed[vocabulary.filter_entry_ids("head_word", head_word)] = False
    is_allowed[vocabulary.get_entry_ids(target.normalized_words[-1])] = False
    if near:
        inflections = vocabulary.filter_entry_ids("stem", vocabulary.language.get_stem(head_word))
        is_allowed[np.setdiff1d(inflections, ids[similarities == 1])] = False
    for pattern in patterns:
        is_allowed &= _match_pattern(vocabulary, pattern)
    return ids[is_allowed[ids]], similarities[is_allowed[ids]]


def _match_pattern(vocabulary: Vocabulary, pattern: Pattern) -> BoolArray:
    matches = np.zeros(len(vocabulary), bool)
    for symbols, ids in vocabulary.group_by_pattern(pattern.kind).items():
        if pattern.kind == "stress":
            matches[ids] = vocabulary.language.compute_stress_cost(symbols, pattern.symbols) < inf
        else:
            matches[ids] = symbols == pattern.symbols
    return matches


def _score_candidates(
    vocabulary: Vocabulary, ids: IdArray, similarities: FloatArray, target: _RhymeTarget, theme: str | None
) -> FloatArray:
    scores: FloatArray = _compute_base_scores(vocabulary)[ids] + _SIMILARITY_WEIGHT * similarities
    scores += _PERFECT_BONUS * (similarities == 1)
    scores -= _IDENTICAL_RHYME_PENALTY * vocabulary.detect_identical_rhymes(ids, target.pronunciations[-1][0])
    if len(target.normalized_words) > 1:
        scores += _MULTIWORD_BONUS * np.isin(ids, _find_multiword_rhymes(vocabulary, target))
    if theme is not None:
        scores += _THEME_WEIGHT * _score_theme(vocabulary, ids, theme)
    return scores


@lru_cache(maxsize=8)
def _compute_base_scores(vocabulary: Vocabulary) -> FloatArray:
    scores: FloatArray = vocabulary.line_end_frequency - vocabulary.cost
    scores -= _ARCHAISM_PENALTY * np.maximum(vocabulary.archaism_scores - _ARCHAISM_THRESHOLD, 0.0)
    scores -= _INVALID_ENDING_PENALTY * vocabulary.is_invalid_line_ending
    return scores


def _find_multiword_rhymes(vocabulary: Vocabulary, target: _RhymeTarget) -> IdArray:
    """Return the entries that rhyme with more of `target` than its last word."""
    get_endings = vocabulary.language.rhymer.get_endings
    last_word_endings = get_endings(target.pronunciations[-1:])
    endings = [ending for ending in get_endings(target.pronunciations) if ending not in last_word_endings]
    return vocabulary.find_rhymes_by_ending(endings)[0]


def _score_theme(vocabulary: Vocabulary, ids: IdArray, theme: str) -> FloatArray:
    """Return the z-score of each entry's cosine similarity to `theme`, clipped below at 0.

    Only `ids` are embedded, since the whole vocabulary would take a minute on first use.
    """
    texts = [check_theme(theme), *(vocabulary.words[entry_id] for entry_id in ids)]
    if len(ids) < 2:
        return np.zeros(len(ids))
    embedder = load_embedder(None, vocabulary.language.code)
    batches = batched(texts, _EMBEDDING_BATCH_SIZE, strict=False)
    vectors = np.concatenate([embedder.embed_texts(list(batch)) for batch in batches])
    cosines = vectors[1:] @ vectors[0]
    return np.asarray(np.maximum(cosines - cosines.mean(), 0.0) / max(cosines.std(), 1e-6))


def _build_results(vocabulary: Vocabulary, ids: IdArray, similarities: FloatArray) -> Iterator[Rhyme]:
    texts, is_perfect = [vocabulary.words[entry_id] for entry_id in ids.tolist()], (similarities == 1).tolist()
    return map(_intern_rhyme, texts, vocabulary.syllable_counts[ids].tolist(), is_perfect, strict=True)


@cache
def _intern_rhyme(text: str, syllable_count: int, is_perfect: bool) -> Rhyme:
    """Return the one instance that all cached lookups share."""
    return {"text": text, "syllables": syllable_count, "kind": "perfect" if is_perfect else "near"}
