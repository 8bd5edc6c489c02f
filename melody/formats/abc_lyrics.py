"""Reading and writing the `w:` lines of an ABC tune (section 5)."""

import re
from collections import Counter
from fractions import Fraction

from versebeat.melody.formats.abc_fields import ESCAPE, decode_text
from versebeat.melody.formats.abc_voice import NoteSource, Staff, Voice
from versebeat.melody.formats.text_file import TextFile
from versebeat.melody.score import MAX_VERSES, Lyric, Underlay, apply_underlay, check_limit
from versebeat.utils.errors import InputError

_TOKEN = re.compile(rf"(?P<text>(?:{ESCAPE}|[^\s\\_*|-])+)(?P<hyphen>-|(?=[_*]+[^\W_]))?|[-_*|]")
_MIN_LAST_LINE_COVERAGE = 0.75  # Set by hand. The notes of a final melisma are often left out of a row.


def add_lyric_line(staff: Staff, line_index: int, text: str, *, is_continuation: bool) -> None:
    """Add a row of lyrics to `staff`, or continue its last row."""
    if staff.rows and (is_continuation or staff.rows[-1].endswith("\\")):
        staff.rows[-1] = staff.rows[-1].removesuffix("\\") + " " + text
        staff.row_lines[-1].append(line_index)
    else:
        staff.rows.append(text)
        staff.row_lines.append([line_index])
    check_limit(len(staff.rows), MAX_VERSES, "verses")


def merge_staves(staves: list[Staff], *, is_strict: bool) -> list[Staff]:
    """Merge lines of music with no lyrics into the next line that has some, whose rows start at their first note.

    Before version 2.1 a row applied to one line. Unless `is_strict`, rows that fill just their own line still do.
    """
    merged: list[Staff] = []
    for staff in staves:
        note_count = len(staff.notes)
        length = max((sum(token[0] != "|" for token in _TOKEN.finditer(row)) for row in staff.rows), default=0)
        fills_line = _MIN_LAST_LINE_COVERAGE * note_count <= length <= note_count
        if staff.rows and (is_strict or not fills_line):
            start = len(merged)
            while start and not merged[start - 1].rows:
                start -= 1
            staff.slots[:0] = [slot for earlier in merged[start:] for slot in earlier.slots]
            del merged[start:]
        merged.append(staff)
    return merged


def attach_lyrics(staff: Staff) -> list[int]:
    """Set the `lyrics` of the notes of `staff`. Return the file's line indices of rows that have too many syllables."""
    overflowing = []
    for row, text in enumerate(staff.rows):
        slots, last = iter(staff.slots), None
        for token in _TOKEN.finditer(text):
            if token[0] == "|":
                next((slot for slot in slots if slot is None), None)
                continue
            if not (note := next(filter(None, slots), None)):
                if token["text"]:
                    overflowing.append(staff.row_lines[row][0])
                    break
            elif token["text"]:
                syllable = " ".join(decode_text(re.sub(r"(?<!\\)~", " ", token["text"])).split())
                joins = token["hyphen"] is not None
                note.lyrics[row], last = Lyric(syllable, joins, is_blank=not syllable), note
            elif token[0] != "*":
                note.lyrics[row] = Lyric("")
                if last:
                    held = last.lyrics[row]
                    last.lyrics[row] = held._replace(joins=held.joins or token[0] == "-", extends=True)
    return overflowing


def write_lyrics(file: TextFile, voices: list[Voice], part_index: int, underlay: Underlay) -> bytes:
    """Return the file with `underlay` applied to one voice. Only the rows that change are rewritten."""
    lines, voice = file.text.splitlines(keepends=True), voices[part_index]
    newline = match[0] if (match := re.search(r"\r\n|\r|\n", file.text)) else "\n"
    shared_lines = {staff.line for other in voices if other is not voice for staff in other.staves if staff.notes}
    lyrics = {note.location: apply_underlay(note, underlay) for staff in voice.staves for note in staff.notes}
    splits = {location for location, rows in lyrics.items() if any(lyric.second_half for lyric in rows.values())}
    _split_notes(lines, {location: voice.sources[location] for location in splits}, lyrics)
    precedes_lyrics = False
    for staff in reversed([staff for staff in voice.staves if staff.notes]):
        locations = [note.location for note in staff.notes]
        changed = {row for location in locations for row in underlay.get(location, {})}
        if not splits.isdisjoint(locations):
            changed |= set(range(len(staff.rows)))
        # A line with no lyrics needs an empty row, or a later row would start at its first note.
        row_count = max([len(staff.rows), precedes_lyrics, *(row + 1 for row in changed)])
        precedes_lyrics |= bool(changed and not staff.rows)
        changed |= set(range(len(staff.rows), row_count))
        if changed and staff.line in shared_lines:
            raise InputError(f"line {staff.line + 1} of the tune holds several voices: give each a line of its own")
        last_line = max([staff.line, *(indices[-1] for indices in staff.row_lines)])
        for row in sorted(changed):
            tokens = [_format_note(lyrics[location].get(row), location in splits) for location in locations]
            text = f"w: {_escape_unencodable(''.join(tokens).rstrip(), file.encoding)}{newline}"
            if row < len(staff.rows):
                for index in staff.row_lines[row]:
                    lines[index] = text * (index == staff.row_lines[row][-1])
            else:
                lines[last_line] += newline * (not lines[last_line].endswith(("\r", "\n"))) + text
    return file.encode("".join(lines))


def _split_notes(lines: list[str], sources: dict[int, NoteSource], lyrics: dict[int, dict[int, Lyric]]) -> None:
    """Replace each of `sources` in `lines` by two halves, with a dotted slur if some verse sings them as one."""
    edits = {}
    split_counts = Counter(source.tuplet.span for source in sources.values() if source.tuplet)
    for location, source in sources.items():
        first, second = (
            _format_length(source.length / 2 * scale) for scale in (source.scale_after, source.scale_before)
        )
        halves = f"{source.head}{first} {source.head}{second}"
        is_optional = any(lyric.text and not lyric.second_half for lyric in lyrics[location].values())
        edits[source.span] = f".({halves})" if is_optional else halves
        if tuplet := source.tuplet:
            edits[tuplet.span] = f"({tuplet.count}:{tuplet.time}:{tuplet.size + split_counts[tuplet.span]}"
    for (index, start, end), text in sorted(edits.items(), reverse=True):
        lines[index] = lines[index][:start] + text + lines[index][end:]


def _format_length(length: float) -> str:
    return str(Fraction(length).limit_denominator(512)) if length != 1 else ""


def _format_note(lyric: Lyric | None, is_split: bool) -> str:
    """Return the tokens for one note: `*` for no syllable, `_` for a melisma, and `-` for one inside a word."""
    if lyric is None:
        return "* " * (1 + is_split)
    if lyric.text:
        # The standard has no backslash escape for the other signs of a `w:` line.
        token = re.sub(r"[_*|~\\]", lambda match: rf"\u{ord(match[0]):04x}", lyric.text)
        token = re.sub(r"[-%]|&(?=#?\w+;)", r"\\\g<0>", token).replace(" ", "~") + ("-" if lyric.joins else " ")
    else:
        token = "~ " if lyric.is_blank else "-" if lyric.joins else "_ "
    return token + (_format_note(lyric.second_half or Lyric("", lyric.joins), is_split=False) if is_split else "")


def _escape_unencodable(text: str, encoding: str) -> str:
    escapes = (char if char.encode(encoding, "ignore") else rf"\U{ord(char):08x}" for char in text)
    return "".join(escapes).replace(r"\U0000", r"\u")
