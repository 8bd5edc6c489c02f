"""Constructs of ABC 2.1, MusicXML 4 and MIDI's RP-017 and RP-026, one small file each."""

import io
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import mido
import pytest

from versebeat import InputError, read_melody, write_melody
from versebeat.melody.reading import read_tune
from versebeat.melody.setting import render_song

DATA = Path(__file__).parent / "data"


def make_abc(body, header="K:C"):
    return f"X:1\nM:4/4\nL:1/4\n{header}\n{body}\n".encode()


def read_syllables(source, **options):
    return [syllable for line in read_melody(source, **options)["lines"] for syllable in line["syllables"]]


def read_lyrics(source, **options):
    return " ".join(line["text"] for line in read_melody(source, **options)["lines"]).strip()


def read_pitches(source):
    return [syllable["notes"][0]["pitch"] for syllable in read_syllables(source)]


def write_lyrics(data, text, **options):
    return render_song(text, read_tune(data, "the tune", **options))


def list_texts(data, kind):
    return [message.text for message in mido.MidiFile(file=io.BytesIO(data)).merged_track if message.type == kind]


def make_lyric_midi(make, texts, kind="lyrics"):
    events = [(index, mido.MetaMessage(kind, text=text)) for index, text in enumerate(texts)]
    return make.midi([("Voice", 0, make.row([1] * len(texts)))], (4, 4), events)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("volta-short.musicxml", "Morning on the sea\nEvening by the fire"),
        ("container.mxl", "Morning on the sea"),
        ("space-hyphen.mid", "Look at the river running"),
        ("duplicate.mid", "Morning on the sea"),
        ("plus.mid", "morning on the sea"),
        ("rp026.mid", "Don’t leave me here now"),
        ("late-words.abc", "Morning on the water,\nevening on the mountain"),
        ("slur-direction.abc", "Morning on the water"),
        ("wide-tuplet.abc", "Over the sea"),
        ("accent.abc", "Meet me at the café"),
        ("label.abc", "Morning on the water\nCarry me to harbour"),
        ("time-only.musicxml", "Morning on the sea\nEvening by the fire"),
    ],
)
def test_the_words_are_read_and_written_back_unchanged(cli, name, expected):
    assert cli("melody", DATA / name, "--words")[:2] == (0, expected + "\n")
    data = (DATA / name).read_bytes()
    assert name.endswith(".mxl") or write_lyrics(data, expected) == data
    assert read_lyrics(write_lyrics(data, expected.upper())).split() == expected.upper().split()


@pytest.mark.parametrize(
    ("name", "count", "has_lyrics"),
    [
        ("plus.mid", 5, True),
        ("chord-text.mid", 32, False),
        ("section-text.mid", 32, False),
        ("keyswitch.mid", 32, False),
        ("legato.mid", 8, False),
        ("begintext.abc", 8, False),
        ("parts.abc", 16, False),
    ],
)
def test_the_syllable_count(name, count, has_lyrics):
    assert (len(read_syllables(DATA / name)), bool(read_lyrics(DATA / name))) == (count, has_lyrics)


@pytest.mark.parametrize(("text", "third"), [("Many a winding road", "wind|ing"), ("Many a dusty road", "dust|y")])
def test_an_elision_survives_writing(text, third):
    root = ElementTree.fromstring(write_lyrics((DATA / "elision.musicxml").read_bytes(), text))
    texts = ["".join(child.text for child in lyric if child.tag != "syllabic") for lyric in root.iter("lyric")]
    assert "|".join(texts) == f"Man|y‿a|{third}|road"


@pytest.mark.parametrize("last", ["blessed", "free"])
def test_lone_punctuation_is_no_syllable(cli, tmp_path, last):
    text, output = f"Morning on the sea . and everyone is {last}", tmp_path / "song.abc"
    assert cli("fill", text, "--melody", DATA / "lone-stop.abc", "--out", output)[0] == 0
    assert re.search(rf"\nw: Morn-ing on the sea(?: \.|\. _) and eve-ry-one is {last}\n", output.read_text())


def test_a_collection_gives_any_tune_and_keeps_the_others(cli, run_failing_command, tmp_path):
    path, output = DATA / "collection.abc", tmp_path / "song.abc"
    assert cli("melody", path, "--words", "--tune", 2)[1:] == ("Evening on the mountain\n", "")
    assert "the first of 2 tunes: choose with --tune" in cli("melody", path)[2]
    assert "no tune 3" in run_failing_command("melody", path, "--tune", 3)
    for text in ("Shadows on the water", "Sunlight on the meadow"):
        assert cli("fill", text, "--melody", path, "--tune", 2, "--out", output)[0] == 0
    assert [read_lyrics(output, tune=number) for number in (1, 2)] == ["Morning on the sea", text]


@pytest.mark.parametrize("name", ["plain.abc", "tune.musicxml", "tune.mid", "tune.txt"])
def test_every_character_of_the_text_is_written(samples, name):
    data = samples.get(name) or (DATA / name).read_bytes()
    for text in ("sh*t f*** in the rain my dear", "24/7 my love", "this and/or that, a|b go"):
        text += " love" * (name == "plain.abc")
        assert read_lyrics(write_lyrics(data, text)).replace(" ", "") == text.replace(" ", "")


def test_a_control_character_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 1 has the control character U\+0001"):
        write_melody("my love\x01", DATA / "plain.xml", tmp_path / "song.xml")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("body", "header", "expected"),
    [
        ("C #D; E@ ?F*", "K:C", [60, 62, 64, 65]),
        ("(,C D) .('E F)", "K:C", [60, 64, 65]),
        ('["Am"!f!CEG] y2 D [r:remark] E', "K:C", [67, 62, 64]),
        ("|:: C4 ::| D4", "K:C", [60, 60, 60, 62]),
        ("C4 || D4 :|", "K:C", [60, 62, 62]),
        ("|: C3\nD:| E4", "K:C", [60, 62, 60, 62, 64]),
        ('C4 "^Fine"|| D4 "^D.C. al Fine"|]', "K:C", [60, 62, 60]),
        ("C4 |S D4 |O E4 !D.S.!|O F4", "K:C", [60, 62, 64, 62, 65]),
        ("(& C4 | D4 & E4 | F4 &) | G4", "K:C", [60, 62, 67]),
        ("C4 |\nP:A\nD4 |\nP:B\nE4 |", "P:B(AB)2\nK:C", [60, 64, 62, 64, 62, 64]),
        ("[P:A] C4 |[1 D4 ||[2 E4 ||", "P:A2\nK:C", [60, 62, 60, 64]),
        ("P:A\nC4 |", "P:Piano\nK:C", [60]),
        ("C4 |\n%%beginps\nBad face\n%%endps\nD4", "K:C", [60, 62]),
        ("C F", "K:D octave=-1", [49, 54]),
    ],
)
def test_abc_playback_order(body, header, expected):
    assert read_pitches(make_abc(body, header)) == expected


@pytest.mark.parametrize(("tempo", "seconds"), [('"Psalm 23" 1/4=120', 0.5), ('3/8=40 "Slow 6"', 1), ("C2=30", 1)])
def test_abc_tempo(tempo, seconds):
    assert read_syllables(make_abc("C D", f"Q:{tempo}\nK:C"))[0]["length"] == seconds


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"C D E F|" "\n" r"w: na-\"ive &eacute;t-\u00e9", "naïve été"),
        (r"C D E|" "\n" r"w: se-\~nor \cca", "señor ça"),
        ("C D |\nE F |\nG A |\nw: one two three four\n+: five six\nw: a b c d e f", "one two three four five six"),
        ("C D |\nw:\nE F |\nw: one two", "one two"),
    ],
)
def test_abc_lyrics(body, expected):
    assert read_lyrics(make_abc(body)) == expected


def test_an_abc_row_that_fills_its_line_skips_an_introduction_before_version_2_1():
    data = make_abc("C D E F |\nG A B c |\nw: one two three four")
    assert (read_pitches(data)[0], read_pitches(b"%abc-2.1\n" + data)[0]) == (67, 60)


def test_an_overlong_abc_row_is_reported():
    assert "line 6 has more syllables than notes" in read_melody(make_abc("C D |\nw: one two three"))["notices"][0]


@pytest.mark.parametrize(
    ("header", "encoding"), [("", "cp1252"), ("%%abc-charset iso-8859-2\n", "iso-8859-2"), ("", "utf-16")]
)
def test_an_abc_file_keeps_its_encoding(header, encoding):
    text = f"{header}X:1\nC:Dvorák\nK:C\nC D E|\nw: a ca-fé\n"
    song = write_lyrics(text.encode(encoding), "my café…")
    assert song.decode(encoding).startswith(text.partition("w:")[0])
    assert read_lyrics(song) == "my café…"


@pytest.mark.parametrize(
    ("lyrics", "verses"),
    [
        (['<lyric><text>m</text><text font-style="italic">oon</text></lyric>'], ["moon"]),
        (
            ['<lyric number="verse"><text>sun</text></lyric><lyric number="chorus"><text>rain</text></lyric>'],
            ["sun", "rain"],
        ),
        (
            [
                '<lyric number="part1verse1"><text>sun</text></lyric>'
                '<lyric number="part1chorus1"><text>rain</text></lyric>'
            ],
            ["sun", "rain"],
        ),
        (
            ['<lyric name="verse1"><text>sun</text></lyric><lyric name="verse2"><text>rain</text></lyric>'],
            ["sun", "rain"],
        ),
        (["<lyric><text>sun</text></lyric><lyric><text>rain</text></lyric>"], ["sun", "rain"]),
    ],
)
def test_musicxml_rows_and_text_runs(make, lyrics, verses):
    data = make.xml(("Voice", [make.note("C", 8, after=lyrics[0])]))
    assert [read_lyrics(data, verse=number + 1) for number in range(len(verses))] == verses
    song = write_lyrics(data, "snow")
    assert [read_lyrics(song, verse=number + 1) for number in range(len(verses))] == ["snow", *verses[1:]]


def test_musicxml_jumps_that_are_only_printed(make):
    words = "<direction><direction-type><words>{}</words></direction-type></direction>".format
    bars = [make.note("C", 8) + words("Fine"), make.note("D", 8) + words("D.C. al Fine")]
    assert read_pitches(make.xml(("Voice", bars))) == [60, 62, 60]


def test_a_first_ending_is_played_once_for_each_row_under_it(make):
    def make_note(step, *texts):
        lyrics = (f'<lyric number="{row}"><text>{text}</text></lyric>' for row, text in enumerate(texts, 1))
        return make.note(step, 8, after="".join(lyrics))

    ending = '<barline><ending number="{}" type="start"/></barline>'.format
    repeat = '<barline><repeat direction="backward"/></barline>'
    bars = [
        make_note("C", "one", "three", "five"),
        ending(1) + make_note("D", "two", "four") + repeat,
        ending(2) + make_note("E", "six"),
    ]
    assert read_lyrics(make.xml(("Voice", bars))) == "one two three four five six"


def test_a_compressed_score_needs_no_container(samples):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("song.xml", samples["tune.musicxml"])
    assert len(read_syllables(buffer.getvalue())) == 7


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Sil-", "ver-", "moon-", "a-", "bove-"], "Silver moon above"),
        (["Sil", "-ver", "moon", "a", "-bove"], "Silver moon above"),
        (["{#Title=Night}{#}Sil", "ver ", "moon\\r", "a", "bove"], "Silver moon above"),
        (["{@LATIN}Sil", "ver ", "moon[mun] ", "ca", "f\xe9"], "Silver moon café"),
        (["beautiful", "+", "+*", "+", "moon", "-"], "beautiful moon"),
        (["G", "Em", "C", "D7"], ""),
    ],
)
def test_midi_lyric_conventions(make, texts, expected):
    assert read_lyrics(make_lyric_midi(make, texts)) == expected


def test_midi_tags_and_their_character_set_are_kept():
    song = write_lyrics((DATA / "rp026.mid").read_bytes(), "Don’t go from me 「now」")
    assert b"{@JP}" in song
    assert "「now」".encode("cp932") in song


def test_midi_chord_labels_are_kept():
    data = (DATA / "chord-text.mid").read_bytes()
    song = write_lyrics(data, "\n".join(" ".join(["la"] * count) for count in (10, 6, 10, 6)))
    assert (list_texts(song, "text"), len(list_texts(song, "lyrics"))) == (list_texts(data, "text"), 32)


def test_the_other_singer_in_a_type_0_duet_keeps_their_words():
    data = (DATA / "duet-type0.mid").read_bytes()
    song = write_lyrics(data, "hold me in the rain my dear love", track=1)
    assert list_texts(song, "lyrics")[8:] == list_texts(data, "lyrics")[8:]
    assert read_lyrics(song, track=1) == "hold me in the rain my dear love"
    assert read_lyrics(song, track=2).startswith("yes I will")


def test_singers_who_sing_at_once_in_one_track_are_told_apart():
    file = mido.MidiFile(type=0)
    track = file.add_track()
    for words in zip(["you ", "lead ", "the ", "way "], ["I ", "walk ", "with ", "you "], strict=True):
        for channel, word in enumerate(words):
            track += [
                mido.MetaMessage("lyrics", text=word),
                mido.Message("note_on", channel=channel, note=70 - channel),
            ]
        track += [mido.Message("note_off", channel=0, note=70, time=480), mido.Message("note_off", channel=1, note=69)]
    file.save(file=(buffer := io.BytesIO()))
    song = write_lyrics(buffer.getvalue(), "we go back home", track=1)
    assert [read_lyrics(song, track=track) for track in (1, 2)] == ["we go back home", "I walk with you"]


@pytest.mark.parametrize("overlap", [0.1, 0.3, 0.5, 0.8])
def test_overlapping_legato_notes_are_all_sung(make, overlap):
    pitches = [72, 67, 64, 72, 65, 64, 60, 67]
    notes = [(index, 1 + overlap, pitch) for index, pitch in enumerate(pitches)]
    assert read_pitches(make.midi([("", 0, notes)], (4, 4))) == pitches


def test_key_switches_above_and_below_the_voice_are_not_sung(make):
    notes = [(0, 8, 108), (2.5, 0.1, 25), *make.row([1] * 5, start=1)]
    assert read_pitches(make.midi([("", 0, notes)], (4, 4))) == [60, 64, 62, 67, 65]
