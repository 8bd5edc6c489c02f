"""MusicXML: a part for each staff, and for each further voice that runs through it."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import groupby
from xml.etree.ElementTree import Element

from versebeat.melody.bars import expand_repeats, parse_jump, repair_endings
from versebeat.melody.formats.musicxml_lyrics import LyricRows, LyricWriter, NoteSource
from versebeat.melody.formats.xml_file import XmlFile
from versebeat.melody.score import (
    MAX_NOTES,
    MAX_PARTS,
    SEMITONES,
    Bar,
    Directions,
    Metre,
    Note,
    Part,
    Score,
    check_limit,
    make_metre,
)
from versebeat.utils.errors import InputError

_SOUND_MARKS = ("segno", "coda", "dacapo", "dalsegno", "tocoda", "fine")
_MAX_NUMBER = 1e7


class _Voice:
    """One voice of a staff. `notes` is its top line, by bar index."""

    def __init__(self) -> None:
        self.notes: dict[int, list[Note]] = defaultdict(list)
        self.note_count = self.chord_note_count = self.unpitched_count = 0
        self.open_slurs: set[str] = set()
        self.grace_notes: list[Element] = []  # Their lyrics go to the next main note.

    def has_lyrics(self, bar_index: int) -> bool:
        return any(note.lyrics for note in self.notes.get(bar_index, []))


class _PartReader:
    """Reads the measures of one `<part>`. All parts share `directions`, since some are written in only one."""

    def __init__(
        self,
        locations: dict[Element, int],
        directions: dict[int, Directions],
        sources: dict[int, NoteSource],
        rows: LyricRows,
    ) -> None:
        self.bars: list[Bar] = []
        self.staves: dict[str, dict[str, _Voice]] = defaultdict(lambda: defaultdict(_Voice))
        self._locations, self._directions, self._sources, self._rows = locations, directions, sources, rows
        self._divisions, self._time = 1.0, 0.0
        self._metre: Metre | None = None
        self._endings: frozenset[int] = frozenset()

    def read_measure(self, measure: Element, number: str) -> None:
        directions = self._directions[len(self.bars)]
        bar = Bar(
            self._metre, directions=directions, number=int(number) if re.fullmatch("[0-9]{1,6}", number) else None
        )
        if measure.find("barline/repeat[@direction='forward']") is not None:
            self._endings = frozenset()  # An ending that was never closed.
        directions.endings = directions.endings or self._endings
        self._time = 0.0
        for element in measure:
            if element.tag == "note":
                self._read_note(element)
            elif element.tag in ("backup", "forward"):
                self._time = max(0.0, self._time + self._get_length(element) * (-1 if element.tag == "backup" else 1))
            elif element.tag == "attributes":
                self._read_attributes(element)
            elif element.tag == "barline":
                self._read_barline(element, directions)
            if element.tag in ("direction", "sound", "barline"):
                self._read_direction(element, directions)
            bar.length = max(bar.length, self._time)
        bar.metre = self._metre
        self.bars.append(bar)

    def _get_length(self, element: Element) -> float:
        return abs(_parse_number(element.findtext("duration"))) / self._divisions

    def _read_attributes(self, element: Element) -> None:
        self._divisions = abs(_parse_number(element.findtext("divisions"))) or self._divisions
        if (time := element.find("time")) is not None:
            beats = sum(int(_parse_number(piece)) for piece in time.findtext("beats", "").split("+"))
            self._metre = make_metre(beats, int(_parse_number(time.findtext("beat-type")))) if beats else None

    def _read_direction(self, element: Element, directions: Directions) -> None:
        """Read tempo and jumps from `<sound>`, or else jumps from the printed words and signs."""
        marks = set()
        for sound in element.iter("sound"):
            marks |= {mark for mark in _SOUND_MARKS if sound.get(mark, "no") != "no"}
            directions.tempo = directions.tempo or max(_parse_number(sound.get("tempo")), 0) or None
        if not marks:
            marks = {mark for words in element.iter("words") if (mark := parse_jump(words.text or ""))}
        if not marks:
            signs = {child.tag for child in element.iter()} & {"segno", "coda"}
            marks = {"tocoda" if sign == "coda" and self._time else sign for sign in signs}
        directions.marks |= marks

    def _read_barline(self, element: Element, directions: Directions) -> None:
        for ending in element.findall("ending"):
            is_start = ending.get("type") == "start"
            label = max(ending.get("number", ""), ending.text or "", key=len)
            spans = re.findall(r"([0-9]{1,2})\.?(?: ?[-–] ?([0-9]{1,2}))?", label) * is_start
            self._endings = frozenset(n for first, last in spans for n in range(int(first), int(last or first) + 1))
            directions.endings = self._endings or directions.endings
        for repeat in element.findall("repeat"):
            if repeat.get("direction") == "forward":
                self._directions[len(self.bars) + (element.get("location") == "right")].starts_repeat = True
            else:
                directions.repeat_count = int(_parse_number(repeat.get("times"))) or 2
                self._endings = frozenset()

    def _read_note(self, element: Element) -> None:
        children = {child.tag: child for child in element}
        start, length = self._time, self._get_length(element)
        if "chord" not in children:
            self._time += length
        if "rest" in children or ("cue" in children and "lyric" not in children):
            return
        voice = self.staves[element.findtext("staff", "1")][element.findtext("voice", "1")]
        voice.note_count += 1
        voice.unpitched_count += "unpitched" in children
        if "grace" in children or not length:
            voice.grace_notes.append(element)
            return
        notes, pitch = voice.notes[len(self.bars)], _parse_pitch(children.get("pitch"))
        if "chord" in children and notes:
            voice.chord_note_count += 1
            self._sources[notes[-1].location].elements.append(element)
            if pitch > notes[-1].pitch:
                notes[-1].pitch, notes[-1].tied = pitch, _is_tied(element)
        else:
            note = Note(pitch, start, length, self._locations[element], tied=_is_tied(element))
            note.slurred = bool(voice.open_slurs)
            note.beamed = "beam" in children and element.findtext("beam") in ("continue", "end")
            notes.append(note)
            self._sources[note.location] = NoteSource([element], self._divisions)
        for parent in [*voice.grace_notes, element] if voice.grace_notes or "lyric" in children else []:
            for child, rows, lyric in self._rows.read(parent):
                self._sources[notes[-1].location].lyrics.append((parent, child, rows))
                for row in rows:
                    earlier = notes[-1].lyrics.get(row)
                    notes[-1].lyrics[row] = earlier.append(lyric) if earlier and earlier != lyric else lyric
        voice.grace_notes = []
        if "notations" in children:
            _read_notations(element, notes[-1], voice)


def read_musicxml(data: bytes) -> Score:
    """Read a plain or compressed MusicXML file. A note's `location` counts the `<note>` elements before it."""
    file = XmlFile(data)
    root = file.parse()
    if root.tag not in ("score-partwise", "score-timewise"):
        raise InputError("it is XML, but not a MusicXML score: export it as MusicXML")
    locations = {element: location for location, element in enumerate(root.iter("note"))}
    check_limit(len(locations), MAX_NOTES, "notes")
    measures: dict[str, list[tuple[Element, str]]] = defaultdict(list)
    for outer in root:
        for inner in outer if outer.tag in ("part", "measure") else []:
            part, measure = (outer, inner) if outer.tag == "part" else (inner, outer)
            measures[part.get("id", "")].append((inner, measure.get("number", "")))
    check_limit(len(measures), MAX_PARTS, "parts")
    directions: dict[int, Directions] = defaultdict(Directions)
    names = {part.get("id"): " ".join(part.findtext("part-name", "").split()) for part in root.iter("score-part")}
    writer = LyricWriter(file, locations)
    written: list[tuple[Part, LyricRows]] = []
    for key, entries in measures.items():
        rows = LyricRows([note for measure, _ in entries for note in measure.iterfind("note[lyric]")])
        reader = _PartReader(locations, directions, writer.sources, rows)
        for measure, number in entries:
            reader.read_measure(measure, number)
        for staff, voices in sorted(reader.staves.items()):
            name = (names.get(key) or key) + f", staff {staff}" * (len(reader.staves) > 1)
            for label, group in _group_voices(voices).items():
                check_limit(len(written) + 1, MAX_PARTS, "parts")
                written.append((_build_part(name + label, group, reader.bars, writer.sources), rows))
    repair_endings([directions[index] for index in range(len(directions))])
    parts: list[Part] = []
    for staff_part, _ in written:
        _count_ending_passes(staff_part.bars)
    for staff_part, rows in written:
        staff_part.notes = expand_repeats(staff_part.bars)
        if staff_part.notes:
            parts.append(staff_part)
            writer.parts.append((staff_part.notes, rows))
        check_limit(sum(len(part.notes) for part in parts), MAX_NOTES, "notes, with its repeats")
    suffixes = (".mxl", ".musicxml", ".xml") if file.member else (".musicxml", ".xml", ".mxl")
    title = " ".join((root.findtext("work/work-title") or root.findtext("movement-title") or "").split())
    return Score("MusicXML", suffixes, parts, writer.write, writer.strip_lyrics, title, is_engraved=True)


def _count_ending_passes(bars: list[Bar]) -> None:
    """Play a first ending once for each row of lyrics under it. Many files print `1.` where they mean `1, 2.`."""
    shift = 0
    for endings, group in [(key, list(group)) for key, group in groupby(bars, lambda bar: bar.directions.endings)]:
        rows = max((sorted(note.lyrics) for bar in group for note in bar.notes), key=len, default=[])
        if endings == {1}:
            shift = max(len(rows) - 1, 0) if rows == list(range(len(rows))) else 0
        shift *= bool(endings)
        for bar in group if shift else []:
            bar.directions.endings = frozenset(range(1, shift + 2) if endings == {1} else (n + shift for n in endings))


def _group_voices(voices: dict[str, _Voice]) -> dict[str, list[_Voice]]:
    """Group a staff's voices by name suffix. One that is in under half of the bars is a variant of the first."""
    sizes = Counter({key: len(voice.notes) for key, voice in voices.items()})
    keys = sorted(voices, key=lambda key: (len(key), key))
    first, *others = [key for key in keys if 2 * sizes[key] >= max(sizes.values())]
    variants = [voices[key] for key in keys if key != first and key not in others]
    return {"": [voices[first], *variants]} | {f", voice {key}": [voices[key]] for key in others}


def _build_part(name: str, voices: list[_Voice], bars: list[Bar], sources: dict[int, NoteSource]) -> Part:
    """Follow the first voice, except in bars where only a variant has notes or lyrics."""
    written = []
    for index, bar in enumerate(bars):
        main = max(voices, key=lambda voice: (voice.has_lyrics(index), index in voice.notes))
        notes = main.notes.get(index, [])
        for variant in voices:
            if variant is not main and variant.has_lyrics(index):
                _merge_variant(variant.notes[index], notes, sources)
        written.append(Bar(bar.metre, bar.length, notes, bar.directions, bar.number))
    return Part(name, [], voices[0].chord_note_count, 2 * voices[0].unpitched_count > voices[0].note_count, written)


def _merge_variant(variant: list[Note], notes: list[Note], sources: dict[int, NoteSource]) -> None:
    """Add the lyrics of another verse's rhythm to `notes`. A variant note that falls in a rest is added itself."""
    for extra in [note for note in variant if note.lyrics]:
        host = next((note for note in notes if note.start - 1e-3 <= extra.start < note.end - 1e-3), None)
        if host is None:
            notes.append(extra)
            notes.sort(key=lambda note: note.start)
            continue
        for row, lyric in extra.lyrics.items():
            earlier = host.lyrics.get(row)
            if not earlier or extra.start > host.start:  # Two lyrics at one onset are two singers'.
                host.lyrics[row] = earlier.append(lyric) if earlier else lyric
                sources[host.location].lyrics += [
                    entry for entry in sources[extra.location].lyrics if entry[2][0] == row
                ]


def _read_notations(element: Element, note: Note, voice: _Voice) -> None:
    """Read pauses and slurs. A dashed slur applies to some verses only, so it is no melisma."""
    for mark in (mark for notations in element.findall("notations") for mark in notations.iter()):
        if mark.tag in ("fermata", "breath-mark", "caesura"):
            note.has_pause = True
        elif mark.tag == "slur" and mark.get("type") == "stop":
            voice.open_slurs.discard(mark.get("number", "1"))
    for slur in element.iterfind("notations/slur"):
        if slur.get("type") == "start" and slur.get("line-type", "solid") == "solid":
            voice.open_slurs.add(slur.get("number", "1"))


def _is_tied(element: Element) -> bool:
    return any(tie.get("type") == "stop" for tie in element.findall("tie"))


def _parse_pitch(pitch: Element | None) -> int:
    if pitch is None:
        return 60
    step = SEMITONES.get(pitch.findtext("step", "").strip(), 0)
    return round(12 * (_parse_number(pitch.findtext("octave")) + 1) + step + _parse_number(pitch.findtext("alter")))


@lru_cache(maxsize=4096)
def _parse_number(text: str | None) -> float:
    """Parse a finite number of reasonable size. A missing one is 0."""
    try:
        number = float(text or 0)
    except ValueError:
        number = _MAX_NUMBER
    if not abs(number) < _MAX_NUMBER or 0 < abs(number) < 1 / _MAX_NUMBER:
        raise InputError(f"it has {str(text)[:20]!r} where a number should be")
    return number
