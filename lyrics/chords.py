"""Replacing words in a sheet while keeping each chord on its syllable."""

from collections import defaultdict
from collections.abc import Iterable

from versebeat.lyrics.brackets import partition_brackets
from versebeat.lyrics.chord_lines import find_chord_line, realign_chord_line
from versebeat.lyrics.edit_alignment import EditAlignment
from versebeat.lyrics.sheet import Edit, Sheet
from versebeat.prosody.language import Language


def replace_words(sheet: Sheet, edits: Iterable[Edit], language: Language) -> list[Edit]:
    """Expand plain-text replacements into edits that preserve chords, timestamps and bracket pairs.

    Each chord or timestamp stays on its syllable, or moves to the last one if the new text has fewer.

    Args:
        sheet: The original sheet.
        edits: Non-overlapping replacements of sung words or gaps, each by plain words or a gap.
        language: The language that syllabifies the old and new words.

    Returns:
        Edits for `Sheet.render`: one for each of `edits`, in the same order and with the same span, followed by any
        that realign a chord line, pad the words under one, or delete an orphaned bracket.

    >>> from versebeat.prosody.language import get_language
    >>> sheet = Sheet("[G]Carry the lan[D]tern (oh)")
    >>> sheet.render(replace_words(sheet, [Edit(0, 3, 27, "</xx/x>")], get_language()))
    '[G]</xx/[D]x>'

    """
    input_edits = list(edits)
    by_line: dict[int, list[Edit]] = defaultdict(list)
    for edit in sorted(input_edits):
        by_line[edit.line].append(edit)
    final_edits: dict[Edit, Edit] = {}
    extra_edits: list[Edit] = []
    for line_index, plain_edits in by_line.items():
        line = sheet.lines[line_index]
        kept_brackets, deleted_offsets = partition_brackets(line, plain_edits)
        line_edits = [EditAlignment(line, edit, language).restore_markup(kept_brackets) for edit in plain_edits]
        line_edits += [Edit(line_index, offset, offset + 1, "") for offset in deleted_offsets]
        if (chord_line_index := find_chord_line(sheet, line_index)) is not None:
            line_edits = realign_chord_line(sheet, chord_line_index, line_edits, language)
        final_edits |= zip(plain_edits, line_edits, strict=False)
        extra_edits += line_edits[len(plain_edits) :]
    return [final_edits[edit] for edit in input_edits] + extra_edits
