"""Matching the parentheses and quotation marks of a line."""

import re
from typing import NamedTuple

from versebeat.lyrics.line import Edit, Line

_CLOSING_BRACKETS = {"(": ")", "“": "”", "«": "»", "‘": "’", '"': '"', "'": "'"}
_BRACKET = re.compile("[()“”«»‘’\"']")


class Bracket(NamedTuple):
    """A parenthesis or quotation mark at `line.text[offset]`. `partner_offset` is `None` if it is unmatched."""

    offset: int
    is_opening: bool
    partner_offset: int | None


def find_brackets(line: Line) -> list[Bracket]:
    """Return the parentheses and quotation marks of `line` in order, except those inside words, gaps and markup.

    >>> [(bracket.offset, bracket.partner_offset) for bracket in find_brackets(Line("“Don’t (go"))]
    [(0, None), (7, None)]
    """
    if not _BRACKET.search(line.plain):
        return []
    excluded_spans = [*line.markup_spans, *((span.start, span.end) for span in line.words + line.gaps)]
    excluded_offsets = {offset for start, end in excluded_spans for offset in range(start, end)}
    brackets: dict[int, Bracket] = {}
    open_stacks: dict[str, list[int]] = {closer: [] for closer in _CLOSING_BRACKETS.values()}
    for match in _BRACKET.finditer(line.text):
        character, offset = match[0], match.start()
        if offset in excluded_offsets:
            continue
        if _is_opening(line.text, offset):
            open_stacks[_CLOSING_BRACKETS[character]].append(offset)
            brackets[offset] = Bracket(offset, True, None)
        elif open_stacks[character]:
            opening_offset = open_stacks[character].pop()
            brackets[opening_offset] = Bracket(opening_offset, True, offset)
            brackets[offset] = Bracket(offset, False, opening_offset)
        else:
            brackets[offset] = Bracket(offset, False, None)
    return list(brackets.values())


def _is_opening(text: str, offset: int) -> bool:
    """Return whether `text[offset]` opens a pair. A straight quote does if text follows it and no word precedes it."""
    character = text[offset]
    if _CLOSING_BRACKETS.get(character) != character:
        return character in _CLOSING_BRACKETS
    before, after = text[max(offset - 1, 0) : offset], text[offset + 1 : offset + 2]
    return bool(after.strip()) and (not before.strip() or before in "([]—–-:“\"'")


def partition_brackets(line: Line, edits: list[Edit]) -> tuple[list[Bracket], list[int]]:
    """Return the brackets inside `edits` to preserve, and the offsets of brackets outside them to delete.

    A pair is deleted if all of the words that it encloses are replaced. Unmatched brackets are preserved.
    """
    kept, deleted_offsets = [], []
    for bracket in find_brackets(line):
        edit = next((edit for edit in edits if edit.start <= bracket.offset < edit.end), None)
        if edit is None or (bracket.partner_offset is not None and edit.start <= bracket.partner_offset < edit.end):
            continue
        if bracket.partner_offset is None:
            kept.append(bracket)
            continue
        start, end = (edit.end, bracket.partner_offset) if bracket.is_opening else (bracket.partner_offset, edit.start)
        encloses_text = any(start <= span.start < end for span in line.words + line.gaps)
        if encloses_text or any(other.start <= bracket.partner_offset < other.end for other in edits):
            kept.append(bracket)
        else:
            deleted_offsets.append(bracket.partner_offset)
    return kept, deleted_offsets
