"""Engraving any tune as a MusicXML lead sheet, with music21."""

# mypy: allow-untyped-calls

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import groupby, pairwise
from pathlib import PurePath
from typing import Any
from xml.etree.ElementTree import fromstring, indent, tostring

import music21

from versebeat.lyrics.notation import is_chord
from versebeat.melody.bars import number_bars
from versebeat.melody.formats.musicxml_lyrics import build_lyric_element
from versebeat.melody.formats.xml_file import XmlFile
from versebeat.melody.notation import transcribe_bars
from versebeat.melody.score import SEMITONES, Bar, Directions, Lyric, Note, Underlay, apply_underlay
from versebeat.melody.tune import Tune
from versebeat.melody.verses import VerseTable
from versebeat.utils.errors import InputError

_HEADER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 '
    'Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
_SIGNATURE_START = b"\n<!-- versebeat "
_FIFTHS = "FCGDAEB"
_JUMP_TEXTS = {"dacapo": "D.C.", "dalsegno": "D.S.", "tocoda": "To Coda", "fine": "Fine"}


def render_lead_sheet(tune: Tune, underlay: Underlay) -> bytes:
    """Return the vocal part of `tune` as MusicXML, with its title, chord symbols, and verses after `underlay`."""
    bars = _list_bars(tune, underlay)
    notes = [note for bar in bars for note in bar.notes]
    _complete_lyrics(notes)
    title = (tune.score and tune.score.title) or (PurePath(tune.name).stem if tune.score else tune.name)
    score = music21.stream.Score([_build_part(bars)])
    score.insert(0, music21.metadata.Metadata(title=_remove_unprintable(title)))
    try:
        root = fromstring(music21.musicxml.m21ToXml.GeneralObjectExporter(score).parse())
    except music21.exceptions21.Music21Exception as error:
        raise InputError(f"{tune.name} cannot be written as a score: {error}") from error
    for parent in root.iter():  # Defaults such as the composer "Music21", and the date, which would change the file.
        parent[:] = [child for child in parent if child.tag not in ("creator", "encoding-date", "movement-title")]
    # music21 writes no extenders, so each placeholder lyric is replaced.
    for element in root.iterfind("part/measure/note[lyric]"):
        rows = notes[int(element.findtext("lyric/text", ""))].lyrics
        element[:] = [child for child in element if child.tag != "lyric"]
        element.extend(build_lyric_element(lyric, {"number": str(row + 1)}) for row, lyric in rows.items())
    indent(root)
    xml = (_HEADER + tostring(root, encoding="unicode")).encode()
    return xml + _compute_signature(xml, tune)


def is_lead_sheet_of(data: bytes, tune: Tune) -> bool:
    """Return whether `data` is a result of `render_lead_sheet` for `tune`, and has not been edited since."""
    signed = XmlFile(data).xml
    xml = signed.rpartition(_SIGNATURE_START)[0]
    return signed == xml + _compute_signature(xml, tune)


def _compute_signature(xml: bytes, tune: Tune) -> bytes:
    source = (tune.score.strip_lyrics(), tune.score.title) if tune.score else tune.name
    return _SIGNATURE_START + hashlib.sha256(repr(source).encode() + xml).hexdigest().encode() + b" -->\n"


def _remove_unprintable(text: str) -> str:
    return "".join(filter(str.isprintable, text))


def _list_bars(tune: Tune, underlay: Underlay) -> list[Bar]:
    """Return the bars to engrave, with copies of their notes that have their final lyrics and splits."""
    notes = [replace(note, lyrics=apply_underlay(note, underlay)) for note in tune.notes]
    part = tune.score.parts[tune.part_index] if tune.score else None
    if not (tune.score and part and part.bars):
        bars = transcribe_bars(
            notes, tune.score and tune.score.sharp_count, tune.score.chord_symbols if tune.score else ()
        )
    else:
        table, bars = VerseTable(notes), []
        played = zip(*(table.resolve(verse) for verse in range(max(table.count_verses(), 1))), strict=True)
        for index, bar in enumerate(part.bars):
            bar = replace(bar, notes=[replace(note, lyrics=apply_underlay(note, underlay)) for note in bar.notes])
            for other in tune.score.parts:  # The chord symbols may be written over any voice.
                if not bar.chord_symbols and len(other.bars) == len(part.bars):
                    bar.chord_symbols = other.bars[index].chord_symbols
            if part.is_unrolled:
                bar.directions = Directions(tempo=bar.directions.tempo)
                for note in bar.notes:
                    note.lyrics = {verse: lyric for verse, (lyric, _) in enumerate(next(played)) if lyric}
            bars.append(bar)
    for bar in bars:
        bar.notes = [half for note in bar.notes for half in _split_note(note)]
    return bars


def _split_note(note: Note) -> Iterator[Note]:
    second_lyrics = {row: lyric.second_half for row, lyric in note.lyrics.items() if lyric.second_half}
    if second_lyrics:
        note = replace(note, length=note.length / 2)
        yield replace(note, has_pause=False)
        is_optional = any(lyric.text and not lyric.second_half for lyric in note.lyrics.values())
        note = replace(note, start=note.end, tied=is_optional, slurred=False, lyrics=second_lyrics)
    yield note


def _complete_lyrics(notes: list[Note]) -> None:
    """Set `joined` and `extends` on the lyrics of `notes`, and drop those that are not written."""
    joins: dict[int, bool] = {}
    for note, following in zip(notes, [*notes[1:], None], strict=True):
        rows = {}
        for row, lyric in note.lyrics.items():
            if lyric.text or lyric.is_blank:
                is_held = bool(following and following.slurred and not following.lyrics.get(row, Lyric("")).text)
                text = _remove_unprintable(lyric.text)
                rows[row] = lyric._replace(
                    text=text, joined=lyric.joined or joins.get(row, False), extends=lyric.extends or is_held
                )
                joins[row] = lyric.joins
        note.lyrics = rows


def _to_fraction(length: float) -> Fraction:
    return Fraction(length).limit_denominator(1024)


def _build_part(bars: list[Bar]) -> Any:
    part, measures = music21.stream.Part(), list[Any]()
    instrument = music21.instrument.Vocalist()
    instrument.partId, instrument.instrumentId, instrument.partName = "P1", "I1", "Voice"
    instrument.partAbbreviation = instrument.instrumentAbbreviation = None
    part.insert(0, instrument)
    engraved: list[tuple[Note, Any]] = []
    metre, sharp_count = None, None
    for bar, (number, lead) in zip(bars, number_bars(bars), strict=True):
        measure = music21.stream.Measure(number=number)
        if bar.metre and bar.metre != metre:
            measure.timeSignature = music21.meter.TimeSignature(str(bar.metre))
        if bar.sharp_count not in (None, sharp_count):
            measure.keySignature = music21.key.KeySignature(sharp_count := bar.sharp_count)
        metre = bar.metre
        if not measures:
            pitches = sorted(note.pitch for other in bars for note in other.notes)
            measure.clef = music21.clef.TrebleClef() if pitches[len(pitches) // 2] >= 58 else music21.clef.BassClef()
        if lead:
            measure.paddingLeft, measure.showNumber = _to_fraction(lead), music21.stream.enums.ShowNumber.NEVER
        elif metre and bar.length < metre.bar_length:
            measure.paddingRight = _to_fraction(metre.bar_length - bar.length)
        _fill_measure(measure, bar, sharp_count or 0, engraved)
        measures.append(measure)
    part.append(measures)
    _add_ties_and_slurs(part, engraved)
    _add_directions(part, bars, measures)
    return part


def _fill_measure(measure: Any, bar: Bar, sharp_count: int, engraved: list[tuple[Note, Any]]) -> None:
    """Add the notes, rests and chord symbols of `bar`. A note's lyric is its index in `engraved`."""
    time = Fraction(0)
    for note in [*bar.notes, None]:
        start = _to_fraction(note.start if note else bar.length)
        if start > time:
            measure.insert(time, music21.note.Rest(quarterLength=start - time))
        if note:
            time = _to_fraction(note.end)
            element = music21.note.Note(_spell_pitch(note, sharp_count), quarterLength=time - start)
            element.lyric = str(len(engraved)) if note.lyrics else None
            if note.has_pause:
                element.expressions.append(fermata := music21.expressions.Fermata())
                fermata.type = "upright"
            measure.insert(start, element)
            engraved.append((note, element))
    for offset, symbol in bar.chord_symbols.items():
        measure.insert(_to_fraction(offset), _build_chord_symbol(_remove_unprintable(symbol)))


def _spell_pitch(note: Note, sharp_count: int) -> Any:
    """Spell a pitch with its written letter, or else as the nearest to the key on the line of fifths."""
    fifths = next(value for value in range(sharp_count - 3, sharp_count + 9) if 7 * value % 12 == note.pitch % 12)
    letter = note.letter or _FIFTHS[(fifths + 1) % 7]
    alteration = (note.pitch - SEMITONES[letter] + 6) % 12 - 6
    return music21.pitch.Pitch(letter, accidental=alteration or None, octave=(note.pitch - alteration) // 12 - 1)


def _build_chord_symbol(text: str) -> Any:
    """Return a chord symbol that prints as `text`. What is no chord becomes plain text."""
    if re.fullmatch(r"N\.?C\.?", text):
        return music21.harmony.NoChord()
    match = re.fullmatch(r"([A-G][#b]?)(.*?)(?:/([A-G][#b]?))?", text.replace("♭", "b").replace("♯", "#"))
    if not (match and is_chord(text)):
        return music21.expressions.TextExpression(text)
    root, bass = (name and name[0] + name[1:].replace("b", "-") for name in (match[1], match[3]))
    try:
        kind = music21.harmony.ChordSymbol("C" + match[2]).chordKind * (not match[2].startswith(("b", "#", "-")))
    except ValueError, music21.exceptions21.Music21Exception:
        kind = ""
    return music21.harmony.ChordSymbol(root=root, bass=bass or root, kind=kind or "other", kindStr=match[2])


def _add_ties_and_slurs(part: Any, engraved: list[tuple[Note, Any]]) -> None:
    for (_, previous), (note, element) in pairwise(engraved):
        if note.tied:
            previous.tie = music21.tie.Tie("continue" if previous.tie else "start")
            element.tie = music21.tie.Tie("stop")
            previous.tie.style = "dashed" if note.lyrics else "normal"  # Some verse has a syllable on each note.
    for is_slurred, group in groupby(range(1, len(engraved)), lambda index: engraved[index][0].slurred):
        if is_slurred:
            indices = list(group)
            part.insert(0, music21.spanner.Slur(engraved[indices[0] - 1][1], engraved[indices[-1]][1]))


def _add_directions(part: Any, bars: list[Bar], measures: list[Any]) -> None:
    """Add the tempos, repeat signs, endings and jumps."""
    all_marks = {mark for bar in bars for mark in bar.directions.marks}
    destination = " al Coda" if "coda" in all_marks else " al Fine" if "fine" in all_marks else ""
    measures[-1].rightBarline, start = music21.bar.Barline("final"), None
    for bar, measure in zip(bars, measures, strict=True):
        directions = bar.directions
        start = measure if directions.starts_repeat else start
        if directions.repeat_count:
            times = directions.repeat_count if directions.repeat_count > 2 else None
            measure.rightBarline = music21.bar.Repeat(direction="end", times=times)
            if start is not None:
                start.leftBarline, start = music21.bar.Repeat(direction="start"), None
        if directions.tempo:
            measure.insert(0, music21.tempo.MetronomeMark(number=round(directions.tempo)))
        for mark in sorted(directions.marks):
            if mark in _JUMP_TEXTS:
                text = music21.expressions.TextExpression(_JUMP_TEXTS[mark] + destination * mark.startswith("da"))
                text.placement = "above"
                measure.insert(_to_fraction(bar.notes[-1].start if bar.notes else 0), text)
            else:
                measure.insert(0, music21.repeat.Segno() if mark == "segno" else music21.repeat.Coda())
    for endings, group in groupby(zip(bars, measures, strict=True), lambda pair: pair[0].directions.endings):
        if endings:
            part.insert(0, music21.spanner.RepeatBracket([measure for _, measure in group], number=sorted(endings)))
