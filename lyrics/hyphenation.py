"""Rejoining words that a sheet splits into fragments, as in `sto - [D]ry`, `a___shore` and `ho-me`."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Literal

lazy from wordfreq import zipf_frequency

from versebeat.prosody.language import LANGUAGES, Language, get_language
from versebeat.prosody.tokenization import APOSTROPHES, normalize_word, strip_accents

_FRAGMENT = re.compile(rf"(?:[^\W\d_]|[\u0300-\u036f]|(?<=\w)[{APOSTROPHES}](?=\w))++")
_FRAGMENT_SEQUENCE = re.compile(
    rf"(?<![\w{APOSTROPHES}\u0300-\u036f]){_FRAGMENT.pattern}(?:\s*+[-‐‑–_][-‐‑–_\s]*+{_FRAGMENT.pattern})+(?!\d)"
)
_MAX_FRAGMENTS = 8  # Enough for a long word, or a long melisma.
_MAX_WORD_LENGTH = 30  # In letters: longer than any listed word.
_MAX_SYLLABLE_LENGTH = 3  # Set by hand: a longer non-word usually ends a compound, as in kind-hearted.
_PREFIXES = frozenset(["co", "de", "pre", "re"])  # Their hyphen separates two vowels, as in co-op.

type _SeparatorType = Literal["hyphen", "spaced", "held"]
"""A plain hyphen, a hyphen with spaces, or a separator with a chord or an underscore."""


def has_separator_character(plain: str) -> bool:
    """Return whether `plain` contains a hyphen, dash or underscore: a fast prefilter for `find_separators`."""
    return "-" in plain or "_" in plain or "–" in plain or "‐" in plain or "‑" in plain


def find_separators(plain: str, has_chord: Callable[[int, int], bool]) -> Iterator[tuple[int, int]]:
    """Yield the spans of `plain` that only split or lengthen a word. `has_chord` tests a span for a removed chord.

    >>> list(find_separators("the sto - ry of moss-green ho-o-me", lambda start, end: False))
    [(7, 10), (29, 31), (31, 32)]
    """
    for sequence in _FRAGMENT_SEQUENCE.finditer(plain):
        fragments = [fragment.span() for fragment in _FRAGMENT.finditer(plain, *sequence.span())]
        first = 0
        while first < len(fragments) - 1:
            for last in range(min(first + _MAX_FRAGMENTS, len(fragments)), first + 1, -1):
                if deleted_spans := _find_deleted_spans(plain, fragments[first:last], has_chord):
                    yield from deleted_spans
                    first = last - 1
                    break
            first += 1


def is_word(normalized_word: str) -> bool:
    """Return whether `normalized_word` is in the word list of any supported language."""
    return any(normalized_word in get_language(code).common_words for code in LANGUAGES)


def _find_deleted_spans(
    plain: str, fragments: list[tuple[int, int]], has_chord: Callable[[int, int], bool]
) -> list[tuple[int, int]]:
    """Return the spans to delete between `fragments`, or an empty list if they are not one word."""
    separator_spans = [(end, start) for (_, end), (start, _) in pairwise(fragments)]
    fragments_lower = tuple(normalize_word(plain[start:end]) for start, end in fragments)
    separators = [plain[start:end] for start, end in separator_spans]
    if any(has_chord(*span) for span in separator_spans) or any("_" in separator for separator in separators):
        repeat_counts = _match_fragments(fragments_lower, "held")
    elif "--" in separators or "–" in separators:  # Unspaced dash; a spaced one may be an autocorrected hyphen.
        repeat_counts = None
    else:
        is_spaced = all(separator.strip() != separator for separator in separators)
        repeat_counts = _match_fragments(fragments_lower, "spaced" if is_spaced else "hyphen")
    if repeat_counts is None:
        return []
    return [(start, end + count) for (start, end), count in zip(separator_spans, repeat_counts, strict=True)]


@lru_cache(maxsize=50_000)
def _match_fragments(fragments: tuple[str, ...], separator_type: _SeparatorType) -> tuple[int, ...] | None:
    """Return how many leading letters of each later fragment repeat a vowel, or `None` if they are not one word."""
    if fragments[1].startswith(fragments[0]) or sum(map(len, fragments)) > _MAX_WORD_LENGTH:  # A stutter, or la-la.
        return None
    has_vowelless = any(not re.search("[aeiouy]", strip_accents(fragment)) for fragment in fragments)
    longest = max(fragments, key=len)
    if (separator_type != "held" and len(longest) == 1) or (separator_type == "hyphen" and has_vowelless):  # L-O-V-E.
        return None
    repeat_counts = tuple(
        len(after) - len(after.lstrip(before[-1])) if before[-1] in "aeiou" else 0
        for before, after in pairwise(fragments)
    )
    for code in LANGUAGES:
        language = get_language(code)
        for skip_counts in dict.fromkeys([repeat_counts, (0,) * len(repeat_counts)]):
            word = "".join(fragment[count:] for fragment, count in zip(fragments, (0, *skip_counts), strict=True))
            if _is_one_word(word, fragments, separator_type, language):
                may_be_compound = separator_type == "hyphen" and not any(skip_counts)
                return None if may_be_compound and _is_foreign_compound(fragments, language) else skip_counts
        if separator_type == "hyphen" and longest in language.common_words and len(longest) > _MAX_SYLLABLE_LENGTH:
            break  # A compound in this language: skip loading the next one.
    return None


def _is_one_word(word: str, fragments: tuple[str, ...], separator_type: _SeparatorType, language: Language) -> bool:
    """Return whether `fragments` spell the single `word`. If each is also a word, `separator_type` decides."""
    is_listed = word.removesuffix("'s") in language.common_words
    pronunciations = language.lexicon.get_known_pronunciations(word) if is_listed or separator_type != "hyphen" else ()
    if not pronunciations or not (is_listed or pronunciations[0].source == "lexicon"):
        return False
    if separator_type == "hyphen" and fragments[0] in _PREFIXES and fragments[1][0] in "aeiou":
        return False
    non_words = [fragment for fragment in fragments if fragment.removesuffix("'s") not in language.common_words]
    if any(separator_type != "hyphen" or len(fragment) <= _MAX_SYLLABLE_LENGTH for fragment in non_words):
        return True
    if is_listed and pronunciations[0].syllable_count < len(fragments):
        return _is_more_frequent(word, fragments, language)
    return is_listed and separator_type != "hyphen"  # A plain hyphen between words makes a compound, as in sun-light.


def _is_more_frequent(word: str, fragments: tuple[str, ...], language: Language) -> bool:
    """Return whether `word` is more frequent than its rarest fragment: `ho-me` is home, but `to-me` is not tome."""
    frequency, *fragment_frequencies = (zipf_frequency(text, language.code, "small") for text in (word, *fragments))
    return frequency > min(fragment_frequencies)


def _is_foreign_compound(fragments: tuple[str, ...], language: Language) -> bool:
    """Return whether `fragments` are all words of another language, as in the Portuguese `ver-se`."""
    others = (get_language(code) for code in LANGUAGES if code != language.code)
    is_foreign = (other.common_words.issuperset(fragments) for other in others)
    return not language.common_words.issuperset(fragments) and any(is_foreign)
