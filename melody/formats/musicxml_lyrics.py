"""Reading and writing the `<lyric>` elements of a MusicXML part."""

import re
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count, pairwise
from xml.etree.ElementTree import Element, SubElement, tostring

from versebeat.melody.formats.xml_file import ByteEdit, NoteOffsets, XmlFile
from versebeat.melody.score import MAX_VERSES, Lyric, Note, Underlay, apply_underlay, check_limit

_SYLLABIC = {(False, False): "single", (False, True): "begin", (True, True): "middle", (True, False): "end"}
_AFTER_LYRICS = ("play", "listen")  # The only children of a note that follow its lyrics.
_NOTE_TYPES = "maxima long breve whole half quarter eighth 16th 32nd 64th 128th 256th 512th 1024th".split()
_HALF_TYPES = dict(pairwise(_NOTE_TYPES))
_HALF_BEAMS = {"begin": ("begin", "continue"), "end": ("continue", "end")}
_CLOSING_MARKS = {("slur", "stop"), ("tuplet", "stop")}
_FIRST_HALF_ONLY = ("accidental", "lyric", "tie", "notations", "listen", "play")

type _Label = tuple[str, str, int]
"""A lyric's `number` and `name`, and how many lyrics of its note had the same before it."""


@dataclass
class NoteSource:
    """The markup of a `Note`.

    Attributes:
        elements: Its `<note>`, and those of the rest of its chord.
        divisions: The `<divisions>` in force.
        lyrics: Each `<lyric>` that it was given, after its `<note>` and the rows that it is sung in.

    """

    elements: list[Element]
    divisions: float
    lyrics: list[tuple[Element, Element, list[int]]] = field(default_factory=list)


class LyricRows:
    """Assigns the lyrics of one part to rows, by `time-only`, or else by `number` and `name`."""

    def __init__(self, notes: list[Element]) -> None:
        self.attributes: dict[int, dict[str, str]] = {}
        self._rows: dict[_Label, int] = {}
        neighbours: dict[_Label, set[_Label]] = defaultdict(set)
        for note in notes:
            labels = [label for label, _ in _label_lyrics(note)]
            check_limit(len(labels), MAX_VERSES, "verses")
            for label in labels:
                neighbours[label].update(labels)
        for label in sorted(neighbours, key=lambda label: not label[0].isdecimal()):
            # `2` and `part1verse2` are row 1. Labels that meet on a note never share a row.
            digits = re.search("[0-9]{1,4}$", label[0] or label[1])
            taken = {self._rows.get(other) for other in neighbours[label]}
            self._rows[label] = next(
                row for row in count(max(int(digits[0]) - 1, 0) if digits else 0) if row not in taken
            )

    def read(self, note: Element) -> Iterator[tuple[Element, list[int], Lyric]]:
        """Yield each `<lyric>` of `note` that is sung, with its rows and its value."""
        for label, element in _label_lyrics(note):
            passes = [int(number) - 1 for number in re.findall("[1-9][0-9]?", element.get("time-only", ""))]
            rows = passes or [self._rows[label]]
            check_limit(max(rows) + 1, MAX_VERSES, "verses")
            if lyric := _parse_lyric(element):
                yield element, rows, lyric
                self.attributes.setdefault(
                    rows[0], {key: element.attrib[key] for key in ("number", "name") if key in element.attrib}
                )


def _label_lyrics(note: Element) -> Iterator[tuple[_Label, Element]]:
    seen: list[tuple[str, str]] = []
    for element in note.findall("lyric")[: MAX_VERSES + 1]:
        key = element.get("number", ""), element.get("name", "")
        yield (*key, seen.count(key)), element
        seen.append(key)


def _parse_lyric(element: Element) -> Lyric | None:
    """Join the `<text>` runs of a lyric: directly, since they only change the font, or with a space at an elision."""
    text = "".join(" " if child.tag == "elision" else (child.text or "") * (child.tag == "text") for child in element)
    if not (text := " ".join(text.replace("‿", " ").split())):
        return Lyric("", is_blank=True) if element.get("print-object") == "no" else None
    kinds = [child.text for child in element.findall("syllabic")]
    joins = (bool(kinds) and kinds[-1] in ("begin", "middle")) or bool(re.search(r"\w ?[-–]$", text))
    extends = any(child.get("type") != "stop" for child in element.findall("extend")) or text.endswith("_")
    return Lyric(text.strip("-–_ " if joins else "-_ "), joins, extends)


def build_lyric_element(lyric: Lyric, attributes: dict[str, str]) -> Element:
    """Return a `<lyric>`. A hyphen covers a melisma inside a word, and an extender one at its end."""
    element = Element("lyric", attributes | ({"print-object": "no"} if lyric.is_blank else {}))
    runs = re.split(r"(?<=[^\W\d]) (?=\w)", lyric.text)
    for index, run in enumerate(runs):
        if index:
            SubElement(element, "elision").text = "‿"
        SubElement(element, "syllabic").text = _SYLLABIC[
            lyric.joined and not index, lyric.joins and index + 1 == len(runs)
        ]
        SubElement(element, "text").text = run
    if lyric.extends and not lyric.joins:
        SubElement(element, "extend")
    return element


class LyricWriter:
    """Writes lyrics into `file`, whose `<note>` elements have the ordinals in `locations`."""

    def __init__(self, file: XmlFile, locations: dict[Element, int]) -> None:
        self._file, self._locations = file, locations
        self.sources: dict[int, NoteSource] = {}
        self.parts: list[tuple[list[Note], LyricRows]] = []

    def strip_lyrics(self) -> bytes:
        """Return the XML without its `<lyric>` elements."""
        notes = zip(self._locations, self._file.locate_notes(), strict=True)
        return self._file.apply_edits(
            _delete_child(note, offsets, lyric) for note, offsets in notes for lyric in note.findall("lyric")
        )

    def write(self, part_index: int, underlay: Underlay) -> bytes:
        """Return the file with `underlay` applied. Only changed lyrics and split notes are rewritten."""
        notes, rows = self.parts[part_index]
        offsets = dict(zip(self._locations, self._file.locate_notes(), strict=True))
        edits: list[ByteEdit] = []
        for location, note in {note.location: note for note in notes if note.location in underlay}.items():
            source, lyrics = self.sources[location], apply_underlay(note, underlay)
            replaced = [entry for entry in source.lyrics if not underlay[location].keys().isdisjoint(entry[2])]
            edits += [_delete_child(parent, offsets[parent], element) for parent, element, _ in replaced]
            first_half, second_half = "", []
            for row in sorted(
                {*underlay[location], *(row for *_, listed in replaced for row in listed)} & lyrics.keys()
            ):
                attributes = _choose_attributes(row, source, rows)
                if lyrics[row].text or lyrics[row].is_blank:
                    first_half += _serialize(build_lyric_element(lyrics[row], attributes))
                if lyric := lyrics[row].second_half:
                    second_half.append(build_lyric_element(lyric, attributes))
            element = source.elements[0]
            # A new lyric takes the position of the one that it replaces, so that the rows stay in order.
            old = [child for parent, child, _ in replaced if parent is element]
            index = next(
                (i for i, child in enumerate(element) if child in old or child.tag in _AFTER_LYRICS), len(element)
            )
            edits.append((offsets[element].boundaries[index], offsets[element].boundaries[index], first_half))
            if second_half:
                is_optional = any(lyric.text and not lyric.second_half for lyric in lyrics.values())
                edits += _split_note(source, offsets, second_half, is_optional=is_optional)
        return self._file.repack(self._file.apply_edits(edits))


def _choose_attributes(row: int, source: NoteSource, rows: LyricRows) -> dict[str, str]:
    """Return the attributes of the lyric that is replaced, or else those of its row."""
    for _, element, listed in source.lyrics:
        if row in listed:
            kept = {key: value for key, value in element.attrib.items() if key not in ("id", "print-object")}
            return kept | ({"time-only": str(row + 1)} if "time-only" in kept else {})
    return rows.attributes.get(row) or {"number": str(row + 1)}


def _serialize(element: Element) -> str:
    return tostring(element, encoding="unicode").replace(" />", "/>")


def _delete_child(note: Element, offsets: NoteOffsets, child: Element) -> ByteEdit:
    index = list(note).index(child)
    return offsets.boundaries[index], offsets.boundaries[index + 1], ""


def _split_note(
    source: NoteSource, offsets: dict[Element, NoteOffsets], lyrics: list[Element], *, is_optional: bool
) -> Iterator[ByteEdit]:
    """Yield the edits that halve a note or chord and add its second half. `is_optional` adds a dashed tie."""
    is_odd = float(source.elements[0].findtext("duration") or 0) % 2 != 0  # Then the divisions are doubled around it.
    attributes = "<attributes><divisions>{:.10g}</divisions></attributes>".format
    markup = ""
    for element in source.elements:
        first, second = _halve_note(element, 1 if is_odd else 0.5)
        tie = ""
        if element is source.elements[0]:
            tie = '<notations><tied type="start" line-type="dashed"/></notations>' * is_optional
            if is_optional:
                SubElement(SubElement(second, "notations"), "tied", type="stop")
            second.extend(lyrics)
        markup += _serialize(second)
        last = [child for child in element if child.tag not in ("lyric", *_AFTER_LYRICS)][-1]
        for old, new, (start, end) in zip(element, first, pairwise(offsets[element].boundaries), strict=True):
            if (text := _serialize(new) + tie * (old is last)) != _serialize(old):
                yield start, end, text
    start, end = offsets[source.elements[0]].start, offsets[source.elements[-1]].end
    yield start, start, attributes(2 * source.divisions) * is_odd
    yield end, end, markup + attributes(source.divisions) * is_odd


def _halve_note(element: Element, duration_scale: float) -> tuple[Element, Element]:
    """Return two half-length copies of a `<note>`. The first has the same children, in the same order."""
    first = deepcopy(element)
    for child in first:
        if child.tag == "duration":
            child.text = f"{float(child.text or 0) * duration_scale:.10g}"
        elif child.tag == "type":
            child.text = _HALF_TYPES.get(child.text or "", child.text)
    second = Element("note")
    for child in first:
        if child.tag not in _FIRST_HALF_ONLY:
            second.append(copy := deepcopy(child))
            if child.tag == "beam" and child.text in _HALF_BEAMS:
                child.text, copy.text = _HALF_BEAMS[child.text]
    for notations in first.findall("notations"):
        if closing := [
            mark for mark in notations if mark.tag == "fermata" or (mark.tag, mark.get("type")) in _CLOSING_MARKS
        ]:
            notations[:] = [mark for mark in notations if mark not in closing]
            SubElement(second, "notations").extend(closing)
    return first, second
