"""Reading finished lyrics as pronounced lines, and the rhythm that each line is expected to have."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from versebeat.lyrics.gaps import Gap
from versebeat.lyrics.rhythm import compute_max_stress_cost, list_spoken_patterns, match_pattern
from versebeat.lyrics.sheet import Sheet, Span
from versebeat.prosody.language import Language
from versebeat.prosody.language_detection import require_language
from versebeat.prosody.pronunciation import Pronunciations, count_line_syllables
from versebeat.prosody.tokenization import split_words
from versebeat.utils.errors import InputError

MAX_CHECKED_LINES = 1000
MAX_LINE_SYLLABLES = 100
EMPTY_SPAN = Span("", 0, 0)


class PronouncedLine(NamedTuple):
    """A sung line: its index in the sheet, its text as written and as sung, and the variants of each word."""

    line_index: int
    text: str
    sung_text: str
    words: list[str]
    variants: list[Pronunciations]


def pronounce_sung_lines(
    sheet: Sheet, language: Language, description: str = "the text", max_lines: int = MAX_CHECKED_LINES
) -> list[PronouncedLine]:
    """Pronounce the sung lines of `sheet`, or raise an `InputError` that calls it `description`."""
    validate_finished_text(sheet, description, max_lines)
    words = [split_words(line.plain) for line in sheet.lines]
    require_language(chain.from_iterable(words), language, "checked", [language.code])
    lines = [
        PronouncedLine(index, sheet.lines[index].text, sheet.lines[index].plain, words[index], variants)
        for index, variants in enumerate(language.pronounce_song(words))
        if variants
    ]
    if not lines:
        raise InputError(f"{description} has no sung line")
    for line in lines:
        location = f"line {line.line_index + 1} of {description}"
        validate_syllable_count(line.variants, location)
        for word, word_variants in zip(line.words, line.variants, strict=True):
            if not word_variants[0].phonemes:
                raise InputError(f"cannot read {word!r} on {location}: give its pronunciation")
    return lines


def validate_finished_text(sheet: Sheet, description: str, max_lines: int) -> None:
    """Refuse a sheet with a gap, over `max_lines` sung lines or too many words in a line, before pronouncing any."""
    if sum(line.is_sung for line in sheet.lines) > max_lines:
        raise InputError(f"{description} is over the limit of {max_lines:,} sung lines")
    for index, line in enumerate(sheet.lines):
        if line.gaps:
            raise InputError(f"{description} has a gap: fill it first")
        if len(line.words) > MAX_LINE_SYLLABLES:
            raise InputError(f"line {index + 1} of {description} is over the limit of {MAX_LINE_SYLLABLES} syllables")


def validate_syllable_count(variants: Sequence[Pronunciations], description: str) -> None:
    """Refuse a line of over `MAX_LINE_SYLLABLES`."""
    if count_line_syllables(variants) > MAX_LINE_SYLLABLES:
        raise InputError(f"{description} is over the limit of {MAX_LINE_SYLLABLES} syllables")


def strip_brackets(spec: object) -> str:
    """Return a user's pattern without any angle brackets around it."""
    if not isinstance(spec, str):
        raise InputError(f"a pattern must be a string, such as 'x/x/', not {spec!r}")
    return re.sub(r"^<(.*)>$", r"\1", spec.strip())


def build_reference_gaps(reference: str, language: Language, description: str) -> list[list[Gap]]:
    """Return, for each sung line of `reference`, an unpositioned gap for each way to speak it."""
    gaps = []
    for line in pronounce_sung_lines(Sheet(reference), language, description):
        limit = compute_max_stress_cost(line.variants, language)
        patterns = list_spoken_patterns(line.variants, language)
        gaps.append([Gap(0, EMPTY_SPAN, pattern, max_stress_cost=limit) for pattern in patterns])
    return gaps


def place_gap(gap: Gap, sheet: Sheet, line: PronouncedLine) -> Gap:
    """Return `gap` positioned over all the words of `line`, which become its original."""
    words = sheet.lines[line.line_index].words
    start, end = words[0].start, words[-1].end
    return gap._replace(line=line.line_index, span=Span(line.text[start:end], start, end), original=line.sung_text)


def select_gap(line: PronouncedLine, alternatives: Sequence[Gap]) -> Gap:
    """Return the first of `alternatives` whose rhythm `line` fits, or else the first."""
    if len(alternatives) == 1:
        return alternatives[0]
    fitting = (gap for gap in alternatives if match_pattern(line.variants, gap.pattern, gap.max_stress_cost))
    return next(fitting, alternatives[0])
