import io
import random
import zipfile
from types import SimpleNamespace

import mido
import pytest


def make_midi(tracks, metre=(3, 4), extra=()):
    """Each track is a name, a channel, and notes as (start, length, pitch) in quarter notes."""
    file = mido.MidiFile(ticks_per_beat=480)
    for index, (name, channel, notes) in enumerate(tracks):
        events = [(0, mido.MetaMessage("track_name", name=name))]
        if not index:
            events += (
                [(0, mido.MetaMessage("time_signature", numerator=metre[0], denominator=metre[1]))] if metre else []
            )
            events += extra
        for start, length, pitch in notes:
            events.append((start, mido.Message("note_on", channel=channel, note=pitch)))
            events.append((start + length, mido.Message("note_off", channel=channel, note=pitch)))
        track, now = file.add_track(), 0
        for time, message in sorted(events, key=lambda event: event[0]):
            track.append(message.copy(time=round(time * 480) - now))
            now = round(time * 480)
    data = io.BytesIO()
    file.save(file=data)
    return data.getvalue()


def make_note_sequence(lengths, start=0.0, pitches=(60, 64, 62, 67, 65), error=0.0, pace=1.0):
    rng, notes = random.Random(1), []
    for index, length in enumerate(lengths):
        notes.append((start + abs(rng.gauss(0, error)), length * pace * 0.9, pitches[index % len(pitches)]))
        start += length * pace
    return notes


def make_xml(*parts, beats=4):
    """Each part is a name and its measures' contents."""
    names = "".join(
        f'<score-part id="P{n}"><part-name>{name}</part-name></score-part>' for n, (name, _) in enumerate(parts)
    )
    start = (
        f"<attributes><divisions>2</divisions><time><beats>{beats}</beats><beat-type>4</beat-type></time></attributes>"
    )
    body = ""
    for n, (_, measures) in enumerate(parts):
        bars = (
            f'<measure number="{index + 1}">{start * (not index)}{bar}</measure>\n'
            for index, bar in enumerate(measures)
        )
        body += f'<part id="P{n}">\n{"".join(bars)}</part>'
    head = '<?xml version="1.0" encoding="UTF-8"?>\n<!-- kept -->\n<score-partwise version="4.0">'
    return f"{head}<part-list>{names}</part-list>{body}</score-partwise>".encode()


def make_xml_note(step, eighths=2, before="", after=""):
    pitch = f"<pitch><step>{step}</step><octave>4</octave></pitch>"
    return f"<note>{before}{pitch}<duration>{eighths}</duration>{after}</note>"


def make_mxl(xml):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        root = '<container><rootfiles><rootfile full-path="song.xml"/></rootfiles></container>'
        archive.writestr("META-INF/container.xml", root)
        archive.writestr("song.xml", xml)
        archive.writestr("cover.txt", "kept")
    return data.getvalue()


@pytest.fixture(scope="session")
def make():
    return SimpleNamespace(midi=make_midi, row=make_note_sequence, xml=make_xml, note=make_xml_note, mxl=make_mxl)


@pytest.fixture(scope="session")
def samples():
    """A tune of seven syllables in each format. The fourth is held over two notes, where the format can say so."""
    slur = '<notations><slur type="{}"/></notations>'
    second = make_xml_note("G", 1, after=slur.format("start")) + make_xml_note("F", 1, after=slur.format("stop"))
    bars = [
        make_xml_note("C") + make_xml_note("D") + make_xml_note("E") + second,
        make_xml_note("E") + make_xml_note("D") + make_xml_note("C", 4),
    ]
    xml = make_xml(("Voice", bars), ("Bass", [make_xml_note("C", 8)] * 2))
    notes = "".join(f": {4 * index} 3 {index} la \n" for index in range(7))
    return {
        "tune.abc": b"X:1\nM:4/4\nL:1/4\nK:C\nC D E (G/F/) | E D C2 |]\n",
        "tune.musicxml": xml,
        "tune.mxl": make_mxl(xml),
        "tune.mid": make_midi(
            [("Voice", 0, make_note_sequence([1] * 6 + [2])), ("Kit", 9, make_note_sequence([1] * 8))], (4, 4)
        ),
        "tune.txt": f"#TITLE:Seven\n#BPM:120\n{notes}E\n".encode(),
    }
