"""UltraStar karaoke songs: one line of text per sung note, timed in seconds, with no bars."""

import re
from functools import partial

from versebeat.melody.formats.text_file import TextFile
from versebeat.melody.score import MAX_NOTES, Lyric, Note, Part, Score, Underlay, apply_underlay, check_limit
from versebeat.utils.errors import InputError

_NUMBER = r"(-?[0-9]{1,7})"
_NOTE = re.compile(rf"[:*FRG][ \t]+{_NUMBER}[ \t]+{_NUMBER}[ \t]+{_NUMBER}(?:[ \t](.*))?")
_BREAK = re.compile(rf"-[ \t]*{_NUMBER}(?:[ \t]+{_NUMBER})?.*")
_MIDDLE_C = 60


def read_ultrastar(file: TextFile) -> Score:
    """Read a song, with a part for each singer. A note's `location` is its line index."""
    headers = {name.upper(): value.strip() for name, value in re.findall(r"(?:^|[\r\n])#(\w+):([^\r\n]*)", file.text)}
    pulse = 15 / _parse_header(headers, "BPM", minimum=1)
    gap = _parse_header(headers, "GAP", minimum=-1e7) / 1000
    is_relative = headers.get("RELATIVE", "").upper() == "YES"
    singers: list[list[tuple[Note, str]]] = [[]]
    origin, prefix = 0, ""
    lines = file.text.splitlines()
    is_padded = all(line.endswith(" ") for line in lines if line)  # Otherwise a trailing space ends a word.
    for index, line in enumerate(lines):
        if match := _NOTE.fullmatch(line.lstrip().removesuffix(" " * is_padded)):
            seconds, duration = gap + (origin + int(match[1])) * pulse, max(int(match[2]), 1) * pulse
            note = Note(_MIDDLE_C + int(match[3]), 2 * seconds, 2 * duration, index, seconds, duration)
            singers[-1].append((note, prefix + (match[4] or "")))
            check_limit(len(singers[-1]), MAX_NOTES, "notes")
            prefix = ""
        elif match := _BREAK.fullmatch(line.strip()):
            origin += is_relative * int(match[2] or match[1])
            prefix = "\n"
        elif re.fullmatch(r"P ?[12]", line.strip()) and len(singers) < 3:
            singers.append([])
            origin = 0
        elif line.strip() == "E":
            break
        elif line.strip() and not line.startswith("#"):
            raise InputError(f"line {index + 1}: {line[:20]!r} is not an UltraStar note")
    parts = [Part(f"singer {number}", _attach_lyrics(notes)) for number, notes in enumerate(filter(None, singers), 1)]
    write, strip = partial(_write_lyrics, file, parts, is_relative), partial(_strip_lyrics, lines)
    score = Score("UltraStar", (".txt",), parts, write, strip, headers.get("TITLE", ""))
    return score._replace(is_performance=True, has_bars=False, is_voice_timed=True)


def _strip_lyrics(lines: list[str]) -> list[list[str]]:
    kept = (line.strip() for line in lines if not _BREAK.fullmatch(line.strip()))
    return [line.split()[:4] if _NOTE.fullmatch(line) else [line] for line in kept]


def _parse_header(headers: dict[str, str], name: str, minimum: float) -> float:
    value = headers.get(name, "").replace(",", ".") or "0"
    if not re.fullmatch(r"-?[0-9]{1,7}(?:\.[0-9]*)?", value) or float(value) < minimum:
        raise InputError(f"its #{name} is {value[:20]!r}, which cannot time a song")
    return float(value)


def _attach_lyrics(entries: list[tuple[Note, str]]) -> list[Note]:
    """Set each note's lyric from its text. A note with `~` continues a melisma, and may carry its last letters."""
    entries.sort(key=lambda entry: entry[0].start)
    syllables: list[tuple[Note, str]] = []
    for note, text in entries:
        if syllables and (text.startswith("~") or not text.strip("~-. \n")):
            syllables[-1] = (syllables[-1][0], syllables[-1][1] + text.replace("~", ""))
        else:
            syllables.append((note, text.replace("~", "")))
    for (note, text), (_, following) in zip(syllables, [*syllables[1:], (None, " ")], strict=True):
        joins = not text[-1:].isspace() and not following[:1].isspace()
        if text.strip():
            note.lyrics[0] = Lyric(" ".join(text.split()), joins, starts_line=text.startswith("\n"))
    return [note for note, _ in entries]


def _write_lyrics(file: TextFile, parts: list[Part], is_relative: bool, part_index: int, underlay: Underlay) -> bytes:
    """Rewrite the text of a part's notes. Line breaks follow the new lyrics, unless notes are timed from them."""
    if any(row for rows in underlay.values() for row in rows):
        raise InputError("an UltraStar file holds its words once through: give one verse, or write a .musicxml file")
    if not underlay:
        return file.encode(file.text)
    lines, stripped = file.text.splitlines(keepends=True), file.text.splitlines()
    notes = sorted(parts[part_index].notes, key=lambda note: note.location)
    for index in range(notes[0].location, notes[-1].location):
        if not is_relative and _BREAK.fullmatch(stripped[index].strip()):
            lines[index] = ""
    is_in_word = True
    for note in notes:
        kind, start, length, pitch = stripped[note.location].split()[:4]
        lyric, ending = (
            apply_underlay(note, underlay).get(0, Lyric("")),
            lines[note.location][len(stripped[note.location]) :],
        )
        has_break = lyric.starts_line and not is_relative and note is not notes[0]
        halves = [(int(start), int(length), lyric)]
        if lyric.second_half:
            if not (half := int(length) // 2):
                raise InputError(f"the note on line {note.location + 1} of the tune is too short to split")
            halves = [(int(start), half, lyric), (int(start) + half, int(length) - half, lyric.second_half)]
        texts, is_in_word = [f"- {start}"] * has_break, is_in_word or has_break
        for onset, size, syllable in halves:
            space = " " * (bool(syllable.text) and not is_in_word)
            texts.append(f"{kind} {onset} {size} {pitch} {space}{syllable.text or '~'}")
            is_in_word = syllable.joins if syllable.text else is_in_word
        lines[note.location] = (ending or "\n").join(texts) + ending
    return file.encode("".join(lines))
