"""ABC notation, version 2.1: one tune of a file, with a part for each voice."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from versebeat.melody.bars import expand_repeats, list_playback_order, repair_endings
from versebeat.melody.formats import abc_lyrics
from versebeat.melody.formats.abc_fields import decode_text, parse_part_order
from versebeat.melody.formats.abc_voice import TOKEN, Staff, Voice
from versebeat.melody.formats.text_file import TextFile
from versebeat.melody.score import MAX_NOTES, MAX_PARTS, Bar, Part, Score, check_limit
from versebeat.utils.errors import InputError

_FIELD = re.compile(r"\s*(?![A-Ga-gxz]:[|:])([A-Za-z+]):(.*)")  # `A:|` is a note and a repeat sign.
_MAX_LISTED_TUNES = 8


class _TuneText(NamedTuple):
    """A tune's `X:` field, and its lines after their indices in the file."""

    reference: str
    lines: list[tuple[int, str]]

    @property
    def title(self) -> str:
        titles = (line.strip()[2:] for _, line in self.lines if line.lstrip().startswith("T:"))
        return "".join(filter(str.isprintable, decode_text(next(titles, "").strip())))


class _TuneReader:
    """Dispatches the lines of one tune to its voices."""

    def __init__(self) -> None:
        self.voices: dict[str, Voice] = {}
        self.part_order = ""
        self.part_starts: list[tuple[int, str]] = []  # The bar index and label of each `P:` part.
        self._header = self._voice = Voice("the tune")
        self._declarations: dict[str, str] = {}
        self._in_body = False
        self._last_field = self._pending_label = ""
        self._token_count = 0

    def read_line(self, index: int, line: str) -> None:
        if field := _FIELD.fullmatch(line):
            letter = self._last_field if field[1] == "+" else field[1]
            if letter == "w" and self._voice.staves:
                text, is_continuation = field[2].strip(), field[1] == "+"
                abc_lyrics.add_lyric_line(self._voice.staves[-1], index, text, is_continuation=is_continuation)
            elif field[1] != "+":
                self._read_field(letter, field[2].strip())
            self._last_field = letter
        elif self._in_body and line.strip():
            self._read_music(index, line)

    def _read_field(self, letter: str, value: str) -> None:
        if letter == "V" and value:
            key = value.split()[0]
            self._declarations.setdefault(key, value)
            if self._in_body:
                self._select_voice(key)
        elif letter == "P" and self._in_body:
            self._pending_label = value[:1] * bool(re.match(r"[A-Z]\b", value))
        elif letter == "P":
            self.part_order = parse_part_order(value)
        else:
            self._voice.read_field(letter, value)
            self._in_body |= letter == "K"

    def _select_voice(self, key: str) -> None:
        if key not in self.voices:
            check_limit(len(self.voices) + 1, MAX_PARTS, "parts")
            name = re.search(r'(?:name|nm)=(?:"([^"]*)"|(\S+))', self._declarations.get(key, ""))
            self.voices[key] = Voice(decode_text(name[1] or name[2] or key) if name else key, self._header)
            self.voices[key].read_field("V", self._declarations.get(key, ""))
        self._voice = self.voices[key]

    def _read_music(self, index: int, line: str) -> None:
        column, end = len(line) - len(line.lstrip()), len(line.rstrip())
        while column < end:
            if not (match := TOKEN.match(line, column)):
                raise InputError(f"{line[column : column + 12]!r} is not ABC")
            column = match.end()
            if match["field"]:
                self._read_field(match["field"][0], match["field"][2:].strip())
            elif not match[0].isspace() or self._voice.staves:
                self._read_token(match, index)
        self._voice.end_line(line)

    def _read_token(self, match: re.Match[str], line_index: int) -> None:
        if self._voice is self._header:
            self._select_voice(next(iter(self._declarations), "1"))
        staves = self._voice.staves
        if not staves or (staves[-1].line != line_index and (staves[-1].rows or not staves[-1].is_continued)):
            staves.append(Staff(line_index, [], [], []))
        staves[-1].line = line_index
        if self._pending_label and (match["note"] or match["chord"] or match["rest"] or match["bars"]):
            if self._voice.bars[-1].length:  # A part that starts inside a bar divides it.
                self._voice.bars.append(Bar(self._voice.metre))
            self.part_starts.append((len(self._voice.bars) - 1, self._pending_label))
            self._pending_label = ""
        self._token_count += 1 + int((match["bars"] or "Z")[1:] or 0)
        check_limit(self._token_count, 4 * MAX_NOTES, "signs")
        self._voice.read_token(match, line_index, self._token_count)


def read_abc(file: TextFile, tune_number: int | None = None) -> Score:
    """Read the tune whose `X:` field, or else whose position in `file`, is `tune_number`. `None` is the first."""
    header, *tunes = _split_tunes(file.text)
    tune, notices = _select_tune(tunes, tune_number)
    reader = _TuneReader()
    for index, line in [*header.lines, *tune.lines]:
        try:
            reader.read_line(index, line)
        except InputError as error:
            raise InputError(f"line {index + 1}: {error}") from None
    labels = {label for _, label in reader.part_starts}
    if missing := sorted(set(reader.part_order) - labels):
        notices.append(f"the P: order names part {missing[0]}, which the tune lacks: it is read as written")
    is_strict = bool(re.match(r"%abc-2\.[1-9]", file.text))
    voices: list[Voice] = []
    parts: list[Part] = []
    for voice in reader.voices.values():
        voice.staves = abc_lyrics.merge_staves(voice.staves, is_strict=is_strict)
        overflowing = [index for staff in voice.staves for index in abc_lyrics.attach_lyrics(staff)]
        notices += [f"line {index + 1} has more syllables than notes: the rest are not read" for index in overflowing]
        bars = [bar for bar in voice.bars if bar.length]
        sections = [] if missing else _order_sections(reader, len(bars))
        if not sections:
            repair_endings([bar.directions for bar in bars])
        if notes := expand_repeats(bars, sections):
            voices.append(voice)
            bars = [bars[index] for index in list_playback_order(bars, sections)] if sections else bars
            parts.append(Part(voice.name, notes, voice.chord_note_count, voice.is_drums, bars, bool(sections)))
        check_limit(sum(len(part.notes) for part in parts), MAX_NOTES, "notes")
    write = partial(abc_lyrics.write_lyrics, file, voices)
    return Score(
        "ABC", (".abc",), parts, write, partial(_strip_lyrics, file.text), tune.title, tuple(notices), tune_number
    )


def _strip_lyrics(text: str) -> list[str]:
    return [line for line in text.splitlines() if not line.lstrip().startswith(("w:", "+:"))]


def _iterate_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line after its index, without comments, directives and text blocks."""
    block = ""
    for index, line in enumerate(text.splitlines()):
        if directive := re.match(r"\s*(?:%%|I:)\s*(begin|end)(\w+)", line):
            block = (block or directive[2]) if directive[1] == "begin" else block * (block != directive[2])
        elif not block and not line.lstrip().startswith("%"):
            yield index, re.sub(r"(?<!\\)((?:\\\\)*)%.*", r"\1", line)


def _split_tunes(text: str) -> list[_TuneText]:
    """Return the defaults in the file's header, then each tune. A file with no `X:` field is one tune."""
    tunes, follows_blank, in_prose, in_body = [_TuneText("", [])], False, False, False
    for index, line in _iterate_lines(text):
        if line.lstrip().startswith("X:"):
            tunes.append(_TuneText(line.strip()[2:].strip(), []))
            in_prose = in_body = False
        # A blank line ends a tune, but files have them between lines of music too.
        in_prose |= in_body and follows_blank and not re.match(r"\s*(?:$|[A-Za-z]:|\[V:|.*\|)", line)
        in_body |= "|" in line and not _FIELD.fullmatch(line)
        follows_blank = not line.strip()
        if not in_prose:
            tunes[-1].lines.append((index, line))
    if len(tunes) == 1:
        return [_TuneText("", []), *tunes]
    return [_TuneText("", [entry for entry in tunes[0].lines if entry[1].startswith(("L:", "M:", "U:"))]), *tunes[1:]]


def _select_tune(tunes: list[_TuneText], number: int | None) -> tuple[_TuneText, list[str]]:
    """Return the tune that `number` selects, and a notice if the first of several was assumed."""
    references = [tune.reference.lstrip("0") for tune in tunes]
    if len(set(references)) < len(tunes) or not all(map(str.isdecimal, references)):
        references = [str(position) for position in range(1, len(tunes) + 1)]
    names = [f"{reference[:9]} {tune.title[:40]}".strip() for reference, tune in zip(references, tunes, strict=True)]
    choices = "; ".join(names[:_MAX_LISTED_TUNES]) + "; …" * (len(tunes) > _MAX_LISTED_TUNES)
    if number is None:
        return tunes[0], [f"reading the first of {len(tunes)} tunes: choose with --tune from {choices}"] * (
            len(tunes) > 1
        )
    if str(number) in references:
        return tunes[references.index(str(number))], []
    if number > len(tunes):
        raise InputError(f"it has no tune {number}", f": choose with --tune from {choices}")
    return tunes[number - 1], []


def _order_sections(reader: _TuneReader, bar_count: int) -> list[range]:
    """Return the bar ranges in the header's `P:` order, after any bars that precede the first part."""
    if not reader.part_order:
        return []
    labels = dict(sorted(reader.part_starts))
    edges = [min(index, bar_count) for index in [*labels, bar_count]]
    ranges = dict(reversed(list(zip(labels.values(), (range(*edge) for edge in pairwise(edges)), strict=True))))
    return [range(edges[0]), *(ranges[label] for label in reader.part_order if label in ranges)]
