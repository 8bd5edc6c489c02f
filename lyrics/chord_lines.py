"""Chord lines above lyric lines: parsing chord positions, and realigning them after an edit."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from versebeat.lyrics.edit_alignment import EditAlignment
from versebeat.lyrics.sheet import Edit, Line, Sheet, Span
from versebeat.lyrics.syllables import find_gap_syllables
from versebeat.prosody.language import Language

_TAB_WIDTH = 8


class PositionedChord(NamedTuple):
    """A token of a chord line, `overhang` columns to the right of `char_offset` in the lyric line below."""

    name: str
    char_offset: int
    overhang: int


def find_chord_line(sheet: Sheet, line_index: int) -> int | None:
    """Return the index of the chord line for `line_index`: one line above, or two in a double-spaced sheet."""

    def get_role(offset: int) -> str:
        return sheet.lines[line_index + offset].role if 0 <= line_index + offset < len(sheet.lines) else "blank"

    if get_role(-1) == "chords":
        return line_index - 1
    is_double_spaced = get_role(-3) == get_role(-1) == get_role(1) == "blank"
    return line_index - 2 if get_role(-2) == "chords" and is_double_spaced else None


def _compute_columns(text: str) -> list[int]:
    """Return the display column of each character of `text`, followed by the total width."""
    columns = [0]
    for character in text:
        width = 0 if unicodedata.category(character) in ("Mn", "Cf") else 1
        columns.append(columns[-1] + (_TAB_WIDTH - columns[-1] % _TAB_WIDTH if character == "\t" else width))
    return columns


def parse_chord_line(chord_line: Line, line: Line) -> list[PositionedChord]:
    """Return the tokens of `chord_line`, positioned relative to the lyric `line`."""
    chord_columns, lyric_columns = _compute_columns(chord_line.text), _compute_columns(line.text)
    chords = []
    for chord in re.finditer(r"\S+", chord_line.text):
        column = chord_columns[chord.start()]
        char_offset = bisect_right(lyric_columns, column) - 1
        chords.append(PositionedChord(chord[0], char_offset, column - lyric_columns[char_offset]))
    return chords


def realign_chord_line(sheet: Sheet, chord_line_index: int, edits: list[Edit], language: Language) -> list[Edit]:
    """Return `edits`, followed by the edits that keep each chord above its syllable.

    Where two chords would overlap, the lyric line is padded with spaces.
    """
    chord_line, line = sheet.lines[chord_line_index], sheet.lines[edits[0].line]
    edited_line = Line(line.apply_edits(edits), is_lyric=True)
    columns = _compute_columns(edited_line.text)
    pad_offsets = [word.start() for word in re.finditer(r"(?<=\s)\S", edited_line.text)]
    for gap in edited_line.gaps:
        pad_offsets += [syllable.char_offsets[0] for syllable in find_gap_syllables(edited_line, gap)[1:]]
    pad_offsets.sort()
    text, previous_offset, total_padding = "", 0, 0
    padding: dict[int, int] = {}
    for name, char_offset, overhang in _relocate_chords(parse_chord_line(chord_line, line), line, edits, language):
        column = columns[char_offset] + overhang + total_padding
        overlap = max(len(text) + bool(text) - column, 0)
        pad_index = bisect_right(pad_offsets, char_offset) - 1
        can_pad = pad_index >= 0 and pad_offsets[pad_index] > previous_offset and char_offset < len(edited_line.text)
        if overlap and can_pad:
            padding[pad_offsets[pad_index]] = overlap
            total_padding += overlap
        text, previous_offset = text.ljust(column + overlap) + name, char_offset
    edits = _insert_padding(edits, padding)
    if text == chord_line.text.expandtabs(_TAB_WIDTH).rstrip():
        return edits
    return [*edits, Edit(chord_line_index, 0, len(chord_line.text.rstrip()), text)]


def _relocate_chords(
    chords: list[PositionedChord], line: Line, edits: list[Edit], language: Language
) -> Iterator[PositionedChord]:
    """Yield `chords` with their offsets in `line` after `edits`."""
    alignments = [EditAlignment(line, edit, language) for edit in sorted(edits)]
    overwritten_starts = {gap.start for gap in line.gaps if _is_typed_over(gap, line, chords)}
    for name, char_offset, overhang in chords:
        shift = 0
        for alignment in alignments:
            _, start, end, text = alignment.edit
            if char_offset < start:
                break
            if start in overwritten_starts and (char_offset < end or not line.text[end:].strip()):
                offset = char_offset + overhang - start
                char_offset, overhang = start + alignment.get_syllable_start(offset), max(offset - len(text), 0)
                break
            if char_offset < end:
                char_offset = start + alignment.map_offset(char_offset)
                break
            shift += len(text) - (end - start)
        yield PositionedChord(name, char_offset + shift, overhang)


def _is_typed_over(gap: Span, line: Line, chords: list[PositionedChord]) -> bool:
    """Return whether `gap` was typed over words, so that `chords` do not line up with its symbols.

    Such chords keep the columns of the overwritten words, which is the best estimate for the new ones.
    """
    symbol_offsets = {syllable.char_offsets[0] for syllable in find_gap_syllables(line, gap)}
    misaligned = {chord.char_offset for chord in chords if gap.start <= chord.char_offset < gap.end} - symbol_offsets
    has_overhang = not line.text[gap.end :].strip() and chords[-1].char_offset >= gap.end
    return bool(misaligned if has_overhang else misaligned - {gap.start})


def _insert_padding(edits: list[Edit], padding: dict[int, int]) -> list[Edit]:
    """Return `edits`, extended to insert `padding[offset]` spaces at each offset of the edited line."""
    texts = {edit: edit.text for edit in edits}
    padding_edits = []
    for char_offset, count in sorted(padding.items(), reverse=True):
        shift = 0
        for edit in sorted(edits):
            offset = char_offset - shift - edit.start
            if 0 < offset < len(edit.text):
                texts[edit] = texts[edit][:offset] + " " * count + texts[edit][offset:]
                break
            if offset > 0:
                shift += len(edit.text) - (edit.end - edit.start)
        else:
            padding_edits.append(Edit(edits[0].line, char_offset - shift, char_offset - shift, " " * count))
    return [edit._replace(text=texts[edit]) for edit in edits] + padding_edits
