"""Gaps and their constraints: rhythm, rhyme and required word."""

import re
from math import inf
from typing import NamedTuple

from versebeat.lyrics.sheet import GAP, Line, Sheet, Span
from versebeat.prosody.language import Language
from versebeat.prosody.patterns import Pattern, parse_pattern
from versebeat.prosody.pronunciation import Pronunciations
from versebeat.prosody.tokenization import APOSTROPHES, normalize_word, split_words
from versebeat.utils.errors import InputError

MAX_GAPS = 1000
MAX_TOP_K = 100
MAX_REQUIRED_WORDS = 4
"""For each gap. Each one doubles the states of its lattice."""
_MAX_LISTED_ANNOTATIONS = 3
_OPTION = re.compile(r"(?:^|[\s,;])(rhyme|near|with|like)\s*=", re.IGNORECASE)
_RHYME_LABEL = re.compile(r"[A-HJ-Z]|[A-Z]\d+")
_ATTACHED_GAP = re.compile(rf"{GAP}(?:(?<=[^\W_].)|(?<=[^\W_][{APOSTROPHES}].)|[{APOSTROPHES}]?[^\W_]|{GAP})")


class RhymeTarget(NamedTuple):
    """A word or phrase to rhyme with.

    Attributes:
        words: Its normalized words.
        pronunciations: The variants of each word. If empty, `build_template` takes them from the text.
        allows_same_word: Whether a fill may end in the last of `words`.

    """

    words: tuple[str, ...]
    pronunciations: tuple[Pronunciations, ...] = ()
    allows_same_word: bool = False

    def __str__(self) -> str:
        return " ".join(self.words)


class Gap(NamedTuple):
    """A span to write words into, with its constraints.

    Attributes:
        line: The index of its line in the sheet.
        span: A gap in angle brackets, or words to replace.
        pattern: Its rhythm.
        rhyme_target: What its last word must rhyme with.
        rhyme_label: Shared by the gaps that must rhyme with each other.
        allows_near_rhyme: Whether a near rhyme satisfies it.
        required_words: The words that its fill must contain, as written.
        copies: The line index and span of each repeat, which gets the same fill.
        max_stress_cost: The limit on its fill's stress cost, in nats.
        original: The sung text that it replaces, if that stays when no fill is found.

    """

    line: int
    span: Span
    pattern: Pattern
    rhyme_target: RhymeTarget | None = None
    rhyme_label: str = ""
    allows_near_rhyme: bool = False
    required_words: tuple[str, ...] = ()
    copies: tuple[tuple[int, Span], ...] = ()
    max_stress_cost: float = inf
    original: str = ""

    @property
    def occurrences(self) -> tuple[tuple[int, Span], ...]:
        """The line index and span of the gap and of each copy."""
        return ((self.line, self.span), *self.copies)

    def __str__(self) -> str:
        return _describe_gap(self.line, self.span)


def find_gaps(sheet: Sheet, language: Language | None = None, *, near_rhyme: bool = False) -> list[Gap]:
    """Return the gaps of `sheet` in reading order, or raise `InputError` if one is malformed or there is none."""
    if sum([len(line.gaps) for line in sheet.lines]) > MAX_GAPS:
        raise InputError(f"the text has more than the limit of {MAX_GAPS:,} gaps")
    gaps = []
    for line_index, line in enumerate(sheet.lines):
        _validate_line(line_index, line)
        gaps += [parse_gap(line_index, span, language) for span in line.gaps]
    if not gaps:
        advice = "mark one with its rhythm, as in 'The <110> is calling me home'"
        note = f"; {annotations} is not a rhythm" if (annotations := describe_annotations(sheet)) else ""
        raise InputError(f"the text has no gap to fill: {advice}{note}")
    perfect_labels = {gap.rhyme_label for gap in gaps if not gap.allows_near_rhyme}
    return [
        gap._replace(allows_near_rhyme=near_rhyme or gap.rhyme_label not in perfect_labels)
        if near_rhyme or gap.rhyme_label
        else gap
        for gap in gaps
    ]


def describe_annotations(sheet: Sheet) -> str:
    """List the first annotations in angle brackets that are not headings, since they may be mistyped gaps."""
    annotations = [
        f"<{span.text[:40]}> on line {line_index + 1}"
        for line_index, line in enumerate(sheet.lines)
        if line.section is None
        for span in line.annotations
    ]
    return ", ".join(annotations[:_MAX_LISTED_ANNOTATIONS])


def parse_gap(line_index: int, span: Span, language: Language | None, description: str = "") -> Gap:
    """Parse `span.text`, the text between a gap's brackets. An error names it by `description`, or by its line."""
    try:
        return _parse_options(line_index, span, language)
    except InputError as error:
        raise InputError(f"{description or _describe_gap(line_index, span)} is malformed: {error}") from None


def parse_rhyme_target(text: str) -> RhymeTarget | None:
    """Return the words of `text` as a rhyme target, or `None` if it has none."""
    return RhymeTarget(tuple(map(normalize_word, words))) if (words := split_words(text)) else None


def _describe_gap(line_index: int, span: Span) -> str:
    return f"the gap <{span.text if len(span.text) < 60 else span.text[:57] + '…'}> on line {line_index + 1}"


def _validate_line(line_index: int, line: Line) -> None:
    if stray := line.stray_gap:
        raise InputError(f"line {line_index + 1} has a gap that is not closed, or not between < and >: {stray[:40]!r}")
    if line.gaps and _ATTACHED_GAP.search(line.plain):
        advice = "gaps hold whole words, so add a space"
        raise InputError(f"a gap on line {line_index + 1} touches a word or another gap: {advice}")


def _parse_options(line_index: int, span: Span, language: Language | None) -> Gap:
    if span.text.startswith("extra_id"):
        raise InputError("the first paper's form is <extra_id_0>110<extra_id_1>")
    if "=" not in span.text:
        return Gap(line_index, span, parse_pattern(span.text.strip(",; "), language))
    rhythm, *parts = (part.strip(",; ") for part in _OPTION.split(span.text))
    names = [name.lower() for name in parts[::2]]
    options = dict(zip(names, parts[1::2], strict=True))
    if len(options) < len(names) or {"rhyme", "near"} <= options.keys():
        raise InputError("give it one rhyme, and each option once")
    if "like" in options:
        rhythm = f"{rhythm} like={options['like']}"
    gap = Gap(line_index, span, parse_pattern(rhythm, language), allows_near_rhyme="near" in options)
    if "with" in options:
        required_words = {normalize_word(word): word for word in split_words(options["with"])}
        if not 1 <= len(required_words) <= MAX_REQUIRED_WORDS:
            raise InputError(f"with= needs 1 to {MAX_REQUIRED_WORDS} words")
        gap = gap._replace(required_words=tuple(required_words.values()))
    if not (name := next((name for name in ("rhyme", "near") if name in options), None)):
        return gap
    if not (words := split_words(options[name])):
        raise InputError(f"{name}= needs a word, or a label such as A")
    if len(words) == 1 and _RHYME_LABEL.fullmatch(words[0]):
        return gap._replace(rhyme_label=words[0])
    return gap._replace(rhyme_target=parse_rhyme_target(options[name]))
