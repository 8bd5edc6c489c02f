"""The language filter. The lexicon flags lines; a classifier decides for books, and word frequencies for songs."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

lazy import torch
lazy from transformers import pipeline
lazy from wordfreq import zipf_frequency

from versebeat.prosody.english.lexicon import get_default_lexicon, load_common_words
from versebeat.prosody.tokenization import normalize_word
from versebeat.utils.errors import InputError

_MIN_ENGLISH_RATIO = 0.7
"""A poem with a lower ratio of English words is flagged as a whole. Set by hand."""
_OTHER_LANGUAGES = ("pt", "es", "fr", "it", "de", "nl", "sv", "da", "fi", "pl", "ro", "tr", "id", "fil")
_BATCH_SIZE = 64


@lru_cache(maxsize=2**18)
def _is_english_word(word: str) -> bool:
    """Return whether `word` is common English or derived from it. CMUdict's names are too often foreign to count."""
    if normalize_word(word) in load_common_words():
        return True
    variants = get_default_lexicon().get_known_pronunciations(word)
    return bool(variants) and variants[0].source == "derived"


def flag_doubtful_lines(lines: Sequence[Sequence[str]]) -> list[bool]:
    """Return a mask of the tokenized `lines` of one poem that may not be English.

    In an English poem, a line is flagged if at least half its words, and three distinct ones, are unknown. In any other
    poem, one unknown word flags a line.

    >>> flag_doubtful_lines([["Sailing", "past", "Otranto", "in", "the", "rain"]])
    [False]
    >>> flag_doubtful_lines([["Navego", "pelo", "mar"]])
    [True]
    """
    unknown_words = [[word for word in words if not _is_english_word(word)] for words in lines]
    if _exceeds_unknown_ratio(unknown_words, lines):
        return [bool(words) for words in unknown_words]
    return [
        2 * len(unknown) >= len(words) and len(set(map(str.lower, unknown))) >= 3
        for unknown, words in zip(unknown_words, lines, strict=True)
    ]


def flag_foreign_lines(lines: Sequence[Sequence[str]]) -> list[bool]:
    """Return a mask of the tokenized `lines` of one song that are not English.

    Lines with an unknown word are flagged only if the whole song's words are more frequent in another language, so
    slang, names and a single foreign line are kept.

    >>> flag_foreign_lines(["Finna skrrt wit da".split()]), flag_foreign_lines([["Navego", "pelo", "mar"]])
    ([False], [True])
    """
    unknown_words = [[word for word in words if not _is_english_word(word)] for words in lines]
    if _exceeds_unknown_ratio(unknown_words, lines):
        distinct = {normalize_word(word) for words in lines for word in words}
        english = sum(zipf_frequency(word, "en") for word in distinct)  # The large list, which has slang.
        if any(sum(zipf_frequency(word, code, "small") for word in distinct) > english for code in _OTHER_LANGUAGES):
            return [bool(words) for words in unknown_words]
    return [False] * len(lines)


def _exceeds_unknown_ratio(unknown_words: list[list[str]], lines: Sequence[Sequence[str]]) -> bool:
    return sum(map(len, unknown_words)) > (1 - _MIN_ENGLISH_RATIO) * sum(map(len, lines))


class LanguageDetector:
    """A language classifier, loaded on first use."""

    def __init__(self, model_name: str) -> None:
        self.model_name = model_name

    def classify_english(self, texts: Sequence[str]) -> list[bool]:
        """Return, for each of `texts`, whether its most probable language is English."""
        if not texts:
            return []
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        results = self._classifier([texts[index] for index in order], batch_size=_BATCH_SIZE, truncation=True)
        return [result["label"] == "en" for _, result in sorted(zip(order, results, strict=True))]

    @cached_property
    def _classifier(self) -> Any:
        dtype = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
        try:
            classifier = pipeline("text-classification", model=self.model_name, dtype=dtype)
        except (OSError, ValueError) as error:
            advice = "--language-filter lexicon works without it"
            raise InputError(f"cannot load the language detector {self.model_name}; {advice}") from error
        if "en" not in (classifier.model.config.id2label or {}).values():
            raise InputError(f"{self.model_name} is not a language detector: it has no label 'en'")
        return classifier
