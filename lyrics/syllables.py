"""Locating the syllables of a line's words and gaps in its text."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

from versebeat.lyrics.line import Line, Span
from versebeat.prosody.language import Language

_GAP_PATTERN = re.compile(r"<(?:extra_id_0>|E0>|\s*like\s*=)?(?P<symbols>.*?)(?:\b(?:rhyme|near|with)\s*=|[<>])", re.I)
_SYMBOL = re.compile(r"1|CV|[xX/?]", re.IGNORECASE)
_SYMBOLS_ONLY = re.compile(r"[01CVX\W_]*", re.IGNORECASE)
_SCAT_SYLLABLE = re.compile(r"[^\W\daeiou_]*[aeiouy]+", re.IGNORECASE)


class Syllable(NamedTuple):
    """A syllable of the word or gap `span`. `char_offsets` index the line's text; a gap's syllable has one."""

    span: Span
    char_offsets: list[int]


def find_syllables(
    line: Line, language: Language, start: int = 0, end: int | None = None, target_count: int | None = None
) -> list[Syllable]:
    """Return the syllables of the words and gaps that start in `line.text[start:end]`.

    Each word has its most likely syllable count, unless another brings the total closer to `target_count`.
    """
    end = len(line.text) if end is None else end
    words, char_offsets = line.words, line.get_char_offsets()
    counts_by_word = {
        word: [variant.syllable_count for variant in variants]
        for word, variants in zip(words, language.pronounce_line([word.text for word in words]), strict=True)
        if start <= word.start < end
    }
    gaps = (gap for gap in line.gaps if start <= gap.start < end)
    syllables = [syllable for gap in gaps for syllable in find_gap_syllables(line, gap)]
    default_count = len(syllables) + sum(counts[0] for counts in counts_by_word.values())
    surplus = 0 if target_count is None else default_count - target_count
    for word, counts in counts_by_word.items():
        surplus -= counts[0]
        count = counts[min((abs(surplus + count), index) for index, count in enumerate(counts))[1]]
        surplus += count
        first = bisect_left(char_offsets, word.start)
        syllables += _split_word(word, char_offsets[first : first + len(word.text)], count, language)
    return sorted(syllables, key=lambda syllable: syllable.char_offsets[0])


def find_gap_syllables(line: Line, gap: Span) -> list[Syllable]:
    """Return one syllable for each stress symbol, beat onset or scat syllable of `gap`.

    >>> line = Line("<x[G]/ rhyme=A>")
    >>> [syllable.char_offsets for syllable in find_gap_syllables(line, line.gaps[0])]
    [[1], [5]]
    """
    markup_spans = (range(start, end) for start, end in line.markup_spans if gap.start < start < gap.end)
    char_offsets = sorted(set(range(gap.start, gap.end)).difference(*markup_spans))
    gap_text = "".join(line.text[offset] for offset in char_offsets)
    pattern = _GAP_PATTERN.match(gap_text)
    if not pattern:
        return []
    syllable_regex = _SYMBOL if _SYMBOLS_ONLY.fullmatch(pattern["symbols"]) else _SCAT_SYLLABLE
    matches = syllable_regex.finditer(gap_text, *pattern.span("symbols"))
    return [Syllable(gap, [char_offsets[match.start()]]) for match in matches]


def locate_syllable(syllables: list[Syllable], offset: int) -> tuple[int, int]:
    """Return the index of the syllable at the character `offset`, and the index of the letter within it.

    An offset between syllables maps to the next one, and an offset after the last to `len(syllables)`.
    """
    index = bisect_left(syllables, offset, key=lambda syllable: syllable.char_offsets[-1])
    return index, bisect_left(syllables[index].char_offsets, offset) if index < len(syllables) else 0


def _split_word(word: Span, char_offsets: list[int], count: int, language: Language) -> list[Syllable]:
    """Split `word` into `count` syllables. Unwritten ones, as in a numeral, reuse the offsets of the last."""
    # `language` counts a letter and its combining accent as one character.
    letters = zip(word.text, char_offsets, strict=True)
    letter_offsets = [offset for letter, offset in letters if not unicodedata.combining(letter)]
    starts = sorted({0, *(start for start, _ in language.find_syllable_offsets(word.text, count)[1:count])})
    starts = starts[: bisect_right(starts, len(letter_offsets) - 1)]
    syllables = [Syllable(word, letter_offsets[start:end]) for start, end in pairwise([*starts, len(letter_offsets)])]
    return (syllables + syllables[-1:] * count)[:count]
