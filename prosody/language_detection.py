"""Language detection by word frequency."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from itertools import islice
from statistics import fmean

lazy from wordfreq import zipf_frequency

from versebeat.prosody.language import LANGUAGES, Language, check_language, get_language
from versebeat.prosody.tokenization import normalize_word, strip_accents
from versebeat.utils.errors import InputError, UnsupportedLanguageError

_UNSUPPORTED_LANGUAGES = {"es": "Spanish", "fr": "French", "it": "Italian", "de": "German", "nl": "Dutch"}
_SAMPLE_SIZE = 200
_MIN_WORD_COUNT = 3
_MIN_KNOWN_RATIO = 0.7  # Detection is skipped if this fraction of the words are common words. Set by hand.
_MIN_ZIPF_MARGIN = 0.7  # In mean Zipf frequency: a factor of five. Set by hand.


def detect_language(
    words: Iterable[str],
    expected: str | None = None,
    action: str = "rewritten",
    supported: Collection[str] = tuple(LANGUAGES),
) -> str | None:
    """Return `expected`, or if it is `None` the language of `words` (`None` if ambiguous).

    Raises `InputError` if `words` are clearly in another language than `expected`, or than all of `supported`.
    `action` ends the error message: "only English can be checked".
    """
    if expected is not None:
        check_language(expected)
    sample = _sample_words(words)
    if not sample:
        return expected
    support_message = f"only {' and '.join(LANGUAGES[code] for code in supported)} can be {action}"
    non_latin = [word for word in sample if not re.search("[a-z]", strip_accents(word))]
    if len(non_latin) > len(sample) / 2:
        script = unicodedata.name(non_latin[0][0], "other").split()[0].title()
        raise UnsupportedLanguageError(f"the text is in {script} script, not in the Latin alphabet: {support_message}")
    scores = _score_languages(sample)
    selected = expected or max(supported, key=scores.__getitem__)
    detected = max(scores, key=scores.__getitem__)
    has_enough_words = sum(len(word) > 2 for word in sample) >= _MIN_WORD_COUNT
    if has_enough_words and scores[detected] - scores[selected] > _MIN_ZIPF_MARGIN:
        if detected in supported:
            advice = f": use --lang {detected}, or language={detected!r}"
            raise InputError(f"the text looks {LANGUAGES[detected]}, not {LANGUAGES[selected]}", advice)
        name = (LANGUAGES | _UNSUPPORTED_LANGUAGES)[detected]
        raise UnsupportedLanguageError(f"the text looks {name}: {support_message}")
    is_ambiguous = len({scores[code] for code in LANGUAGES}) == 1
    return expected or (None if is_ambiguous else selected)


def require_language(
    words: Iterable[str], language: Language, action: str, supported: Collection[str] = tuple(LANGUAGES)
) -> None:
    """Raise `InputError` if `words` are not in `language`. Skips detection if most are common words or overrides."""
    words = list(islice(words, 10 * _SAMPLE_SIZE))
    if sum(word.lower() in language.common_words for word in words) >= _MIN_KNOWN_RATIO * len(words):
        return
    sample = [word for word in _sample_words(words) if word not in language.overrides]
    is_too_short = len(sample) < _MIN_WORD_COUNT and all(map(str.isascii, sample))
    if not is_too_short and sum(word in language.common_words for word in sample) < _MIN_KNOWN_RATIO * len(sample):
        detect_language(sample, language.code, action, supported)


def _sample_words(words: Iterable[str]) -> list[str]:
    """Return the first distinct normalized words, excluding vocables such as `la`, which occur in every language."""
    sample = dict.fromkeys(map(normalize_word, dict.fromkeys(islice(words, 10 * _SAMPLE_SIZE))))
    english = get_language()
    return list(islice((word for word in sample if word.isalpha() and not english.is_vocable(word)), _SAMPLE_SIZE))


def _score_languages(sample: list[str]) -> dict[str, float]:
    codes = LANGUAGES | _UNSUPPORTED_LANGUAGES
    return {code: fmean(max(zipf_frequency(word, code, "small"), 2) for word in sample) for code in codes}
