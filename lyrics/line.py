"""One line of a lyric sheet, parsed without context: its sung words, gaps and markup."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from versebeat.lyrics.gap_syntax import ANGLE_BRACKETS, classify_brackets, find_stray_gap
from versebeat.lyrics.hyphenation import find_separators, has_separator_character
from versebeat.lyrics.markup import (
    PLAIN_VERSE,
    Role,
    classify_line,
    find_escapes,
    find_markup,
    is_cue,
    parse_section_start,
)
from versebeat.lyrics.notation import is_tablature
from versebeat.prosody.tokenization import find_word_spans, split_words

GAP = "\ufffc"
"""The placeholder for a gap in `Line.plain`."""

_MARKUP_PREFILTER = re.compile(r"[\[{<(:\d&@\\]|\.[a-z]|Embed|You might")
_LINE_BREAK_TAG = re.compile(r"<(?:br|strut|/?p|/?div)\b", re.IGNORECASE)


class Span(NamedTuple):
    """A word or gap at `line.text[start:end]`. `text` is the word without inline chords, or the gap's spec."""

    text: str
    start: int
    end: int


class Edit(NamedTuple):
    """A replacement of the characters `start:end` of a line by `text`. `line` is a zero-based index."""

    line: int
    start: int
    end: int
    text: str


class Line:
    """One line of a sheet. `Sheet` may reclassify it by its context.

    Args:
        text: The line as written, without its line ending.
        ending: The line ending, if any.
        is_lyric: Whether to treat the line as sung even if it looks like a heading or a chord line.

    Attributes:
        markup_spans: Unsung spans of `text`, such as inline chords and timestamps. They may be inside a gap.
        gaps: The gaps to fill.
        annotations: The markup that is words in angle brackets, such as `<laughs>`, and so may be a mistyped gap.
        closing_tokens: Spans of the optional `<extra_id_2>` that ends a prompt in the infilling paper's format.
        separator_spans: Spans of `text` that only split or lengthen a word, as in `sto - ry`.
        plain: `text` without markup and separators, with escapes decoded and `GAP` for each gap. Empty if unsung.
        role: `lyric`, `blank`, `chords`, `title`, or `note` for any other unsung line.
        section: The name, possibly empty, of the section that starts at this line, or `None` if none does.

    """

    __slots__ = "annotations closing_tokens ending gaps markup_spans plain role section separator_spans text".split()

    def __init__(self, text: str, ending: str = "", *, is_lyric: bool = False) -> None:
        self.text, self.ending = text, ending
        self.markup_spans: list[tuple[int, int]] = []
        self.gaps: list[Span] = []
        self.annotations: tuple[Span, ...] = ()
        self.closing_tokens: tuple[tuple[int, int], ...] = ()
        self.separator_spans: tuple[tuple[int, int], ...] = ()
        self.plain = text.replace(GAP, " ")
        self.role: Role = "lyric"
        self.section: str | None = None
        if not PLAIN_VERSE.fullmatch(text):
            self._parse_markup(is_lyric)
        if has_separator_character(self.plain):
            self._join_fragments()

    @property
    def is_sung(self) -> bool:
        """Whether the line contains a sung word or a gap."""
        return bool(self.gaps or split_words(self.plain))

    @property
    def words(self) -> list[Span]:
        """The sung words, in order."""
        plain = self.plain
        if plain == self.text or not plain:
            return [Span(plain[start:end], start, end) for start, end in find_word_spans(plain)]
        char_offsets = self.get_char_offsets()
        escape_ends = {start: end for start, end, _ in find_escapes(self.text)}
        words = []
        for start, end in find_word_spans(plain):
            last_offset = char_offsets[end - 1]
            word_end = escape_ends.get(last_offset, last_offset + 1)
            while (next_end := self._skip_separator(word_end)) > word_end:
                word_end = next_end
            words.append(Span(plain[start:end], char_offsets[start], word_end))
        return words

    @property
    def stray_gap(self) -> str:
        """The first malformed gap (unclosed, in other brackets, or inside a tag), or an empty string."""
        text = self.text
        if "<" in text:
            spans = [(start, end) for _, start, end in [*self.gaps, *self.annotations]]
            for start, end in sorted([*spans, *self.closing_tokens], reverse=True):
                text = text[:start] + " " + text[end:]
        return find_stray_gap(text)

    def get_char_offsets(self) -> list[int]:
        """Return the offset in `text` of each character of `plain`."""
        return [start + offset for segment, start in self._get_segments() for offset in range(len(segment))]

    def apply_edits(self, edits: Iterable[Edit]) -> str:
        """Return `text` with the non-overlapping `edits` applied."""
        text = self.text
        for _, start, end, replacement in sorted(edits, reverse=True):
            text = text[:start] + replacement + text[end:]
        return text

    def mark_unsung(self, role: Role = "note") -> None:
        """Assign the unsung `role`, and clear `plain`, `section` and `gaps`."""
        self.role, self.plain, self.section = role, "", None
        self.gaps, self.annotations, self.closing_tokens = [], (), ()

    def mark_label(self, end: int) -> None:
        """Treat `text[:end]` as markup."""
        self.markup_spans = [(0, end), *(markup_span for markup_span in self.markup_spans if markup_span[0] >= end)]
        self.plain = self._build_plain_text()

    def _parse_markup(self, is_lyric: bool) -> None:
        text = self.text
        markups: tuple[str, ...] = ()
        if _MARKUP_PREFILTER.search(text):
            self.markup_spans = find_markup(text)
            if "<" in text and not is_tablature(text):
                self._parse_angle_brackets()
            self.plain = self._build_plain_text()
            markups = tuple([text[start:end] for start, end in self.markup_spans])
        if is_lyric or self.gaps:
            self.section = parse_section_start(text, markups)
        else:
            self.role, self.section = classify_line(text, self.plain, markups)
        if self.role != "lyric":
            self.plain = ""

    def _parse_angle_brackets(self) -> None:
        """Parse gaps, annotations and closing tokens. Markup is stripped first, since a gap may contain chords."""
        stripped, char_offsets = self._strip_markup()
        for match in ANGLE_BRACKETS.finditer(stripped):
            group_name = str(match.lastgroup)
            span = Span(match[group_name].strip(), char_offsets[match.start()], char_offsets[match.end() - 1] + 1)
            kind = classify_brackets(match[group_name]) if group_name == "spec" else "gap"
            if group_name == "closer":
                self.closing_tokens += ((span.start, span.end),)
            elif kind == "gap":
                self.gaps.append(span)
            elif kind == "annotation":
                self.annotations += (span,)
        if self.annotations:
            spans = sorted(self.markup_spans + [(start, end) for _, start, end in self.annotations])
            self.markup_spans = []
            for markup_span in spans:
                if not self.markup_spans or self.markup_spans[-1][1] <= markup_span[0]:
                    self.markup_spans.append(markup_span)

    def _strip_markup(self) -> tuple[str, Sequence[int]]:
        """Return `text` without markup, and the original offset of each remaining character."""
        if not self.markup_spans:
            return self.text, range(len(self.text))
        char_offsets: list[int] = []
        text, cursor = "", 0
        for start, end in [*self.markup_spans, (len(self.text), 0)]:
            char_offsets += range(cursor, start)
            text += self.text[cursor:start]
            cursor = end
        return text, char_offsets

    def _join_fragments(self) -> None:
        chord_offsets = [start for start, end in self.markup_spans if is_cue(self.text[start:end])]
        char_offsets = self.get_char_offsets() if self.plain != self.text else range(len(self.text))

        def has_chord(start: int, end: int) -> bool:
            return bisect_left(chord_offsets, char_offsets[start - 1]) < bisect_left(chord_offsets, char_offsets[end])

        separators: list[tuple[int, int]] = []
        for start, end in find_separators(self.plain, has_chord):
            for offset in char_offsets[start:end]:
                first = separators.pop()[0] if separators and separators[-1][1] == offset else offset
                separators.append((first, offset + 1))
        if separators:
            self.separator_spans = tuple(separators)
            self.plain = self._build_plain_text()

    def _skip_separator(self, offset: int) -> int:
        """Return the end of the separator that starts at `offset`, such as the `-o` of `no-o`, or else `offset`."""
        spans = self.separator_spans
        index = bisect_left(spans, (offset, 0))
        return spans[index][1] if index < len(spans) and spans[index][0] == offset else offset

    def _build_plain_text(self) -> str:
        return "".join([segment for segment, _ in self._get_segments()])

    def _get_segments(self) -> list[tuple[str, int]]:
        """Return the segments that make up `plain`, each with its offset in `text`."""
        text = self.text
        substitutions = [(start, end, character.replace(GAP, " ")) for start, end, character in find_escapes(text)]
        for start, end in self.markup_spans:
            substitutions.append((start, end, " " if _LINE_BREAK_TAG.match(text, start) else ""))
        for start, end in self.closing_tokens + self.separator_spans:
            substitutions.append((start, end, ""))
        for _, start, end in self.gaps:
            substitutions.append((start, end, GAP))
        text = text.replace(GAP, " ")
        segments: list[tuple[str, int]] = []
        cursor = 0
        for start, end, replacement in sorted(substitutions):
            if start >= cursor:
                segments += (text[cursor:start], cursor), (replacement, start)
                cursor = end
        segments.append((text[cursor:], cursor))
        return segments
