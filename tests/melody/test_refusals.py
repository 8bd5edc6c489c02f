import os
import random
import re
from contextlib import suppress

import mido
import pytest

from versebeat import InputError
from versebeat.melody.reading import describe_tune, read_melody, read_tune
from versebeat.melody.score import MAX_SUNG_NOTES, MAX_TUNE_BYTES
from versebeat.melody.setting import render_song

ROUNDS = int(os.environ.get("VERSEBEAT_FUZZ_ROUNDS", "400"))
RICH_ABC = b"""X:1
M:6/8
Q:3/8=60
V:1 name="Voice"
K:Ddor ^f
|: A>B c (3def | [CE]2- [CE] {g}!fermata!z3 |1 (AB) c/d// HA3 :|2 Z2 & x3 |] \\
w: one-two * three_ four~five | six
+: more
[V:2] [M:C] !segno!C,4 !D.S.!|
"""
PIECES = [b"0", b"-1", b"99999999", b"nan", b"/0", b"|:", b":|", b"[1", b"(", b"-", b">", b"\n", b"\xff", b"\0", b"~"]
PIECES += [
    b"<chord/>",
    b"<grace/>",
    b"<rest/>",
    b"<backup><duration>9</duration></backup>",
    b"w:",
    b"P2\n",
    b"\xff\x51\3",
]
PIECES += [b'<barline><ending number="2" type="start"/><repeat direction="backward" times="9"/></barline>']


def mutate_bytes(data, rng):
    for _ in range(rng.randint(1, 4)):
        edges = [found.end() for found in re.finditer(rb">", data)] if rng.random() < 0.7 else []
        offset = rng.choice(edges) if edges else rng.randrange(len(data) + 1)
        other = rng.randrange(len(data) + 1)
        new = rng.choice([rng.randbytes(1), rng.choice(PIECES), data[other : other + 12], b""])
        data = data[:offset] + new + data[offset + rng.choice([0, 1, len(new)]) :]
    return data


@pytest.fixture(scope="module")
def seeds(samples, make):
    pieces = ["@KMIDI", "\\Sil", "ver", " moon", "/a", "bove-", "_", " me"]
    words = [
        (offset, mido.MetaMessage(kind, text=text)) for kind in ("text", "lyrics") for offset, text in enumerate(pieces)
    ]
    words.append((1, mido.MetaMessage("time_signature", numerator=6, denominator=8)))
    karaoke = make.midi([("Voice", 0, make.row([1] * 6 + [4, 1, 3], 1))], extra=words)
    return samples | {"rich.abc": RICH_ABC, "rich.kar": karaoke}


@pytest.mark.parametrize(
    "name", ["tune.abc", "rich.abc", "tune.musicxml", "tune.mxl", "tune.mid", "rich.kar", "tune.txt"]
)
def test_a_damaged_file_is_refused_or_takes_words_and_keeps_its_notes(seeds, name):
    rng, read = random.Random(name), 0
    for _ in range(ROUNDS):
        data, song = mutate_bytes(seeds[name], rng), None
        with suppress(InputError):
            tune = read_tune(data, name)
            describe_tune(tune)
            song = render_song("\n".join(" ".join(["la"] * (end - start)) for start, end in tune.lines), tune)
        if song:
            read += 1
            notes = [
                [(note.pitch, note.start, note.length) for part in one.score.parts for note in part.notes]
                for one in (tune, read_tune(song, name, tune.part_index + 1))
            ]
            assert notes[0] == notes[1], data
    assert read


@pytest.mark.parametrize("name", ["tune.musicxml", "tune.mxl", "tune.mid"])
def test_a_truncated_file_is_refused_wherever_it_is_cut(samples, name):
    for end in range(8, len(samples[name]), 7):
        with pytest.raises(InputError, match="cut short or damaged"):
            read_melody(samples[name][:end])


def test_each_bad_file_gets_one_line_that_names_the_cause(make, samples):
    entity = b'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><score-partwise>&b;</score-partwise>'
    endless = '<barline><repeat direction="backward" times="999999"/></barline>'
    cases = {
        b"": "it is empty",
        b"Only some words\n": "not MIDI, MusicXML",
        b"<html></html>": "not a MusicXML score",
        b"X:1\nK:C\n": "no notes",
        b"X:1\nK:C\n[2 ABC|": "no notes",
        b"X:1\nK:C\nAB}c": "line 3: '}c' is not ABC",
        b"X:1\nM:4/0\nK:C\nA": "4/0 is not a time signature",
        b"X:1\nK:C\n" + b"A" * (MAX_SUNG_NOTES + 1): "limit of 5,000 notes in the sung part",
        b"MThd" + bytes(MAX_TUNE_BYTES): "limit of 16 MiB",
        entity: "entities",
        entity.decode().encode("utf-16"): "entities",
        make.mxl(entity): "entities",
        make.mxl(b" " * (MAX_TUNE_BYTES + 1)): "unpacks to more than the limit",
        make.xml(("Voice", [make.note("C") + endless])): "50 times through a repeat",
        make.midi([("Kit", 9, make.row([1] * 4))]): "only drums",
    }
    for data, cause in cases.items():
        with pytest.raises(InputError, match=cause) as error:
            read_melody(data)
        assert "\n" not in str(error.value)
