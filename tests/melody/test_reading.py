import subprocess
import sys
from pathlib import Path

import mido
import pytest

from versebeat import InputError
from versebeat.melody.formats import read_score
from versebeat.melody.reading import read_melody

HARBOUR = b"""X:1
M:3/4
L:1/4
K:G
D | G2 A | B2 d | (cB) A | G2 E | D2 G | A3- | A z
D | G2 A | B2 d | (ed) c | B2 G | E2 F | G3- | G2 |]
"""


def make_abc(body, header="M:4/4\nL:1/4\nK:C"):
    return f"X:1\n{header}\n{body}\n".encode()


def read_syllables(source, **options):
    return [syllable for line in read_melody(source, **options)["lines"] for syllable in line["syllables"]]


def read_pitches(source, **options):
    return [[note["pitch"] for note in syllable["notes"]] for syllable in read_syllables(source, **options)]


def read_texts(source, **options):
    return " ".join(syllable["text"] for syllable in read_syllables(source, **options))


def read_stress(source):
    return "".join(line["pattern"] for line in read_melody(source)["lines"])


def test_a_tune_with_a_pickup_slurs_and_ties_gives_two_rhyming_lines():
    tune = read_melody(HARBOUR)
    assert [line["pattern"] for line in tune["lines"]] == ["x/" * 6] * 2
    assert [line["rhyme"] for line in tune["lines"]] == ["A", "A"]
    first, *_, last = tune["lines"][0]["syllables"]
    assert (first["bar"], first["beat"], last["held"], last["rest"], last["length"]) == (0, 3, True, True, 2)


def test_every_format_gives_the_same_rhythm(samples):
    for name, data in samples.items():
        assert len(read_stress(data)) == 7
        assert name == "tune.txt" or all(
            mark in (true, "?") for mark, true in zip(read_stress(data), "/x/x/x/", strict=True)
        )


def test_a_rest_inside_a_line_is_marked():
    assert read_melody(make_abc("C D E z | G F E2 |"))["sheet"].count(",") == 1


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("^F F | F [CEG] {ab}c", [[66], [66], [65], [67], [72]]),
        ("^F4- | F2 F2", [[66], [65]]),
        ("|: C4 |1 D4 :|2 E4 |] F4", [[60], [62], [60], [64], [65]]),
        ("C4 :: D4 :|", [[60], [60], [62], [62]]),
        ("|: C4 |[1,2 D4 :|[3 E4 |]", [[60], [62], [60], [62], [60], [64]]),
        ("C4 !fine!|| D4 !D.C.!|]", [[60], [62], [60]]),
        ("C4 |!segno! D4 !dacoda!| E4 !D.S.!|!coda! F4", [[60], [62], [64], [62], [65]]),
        ('"Am"C2 & E2 | [K:F] B, c\'', [[60], [58], [84]]),
        ("C/D/E/F/ (G/ A/) (C C D)", [[60], [62], [64], [65], [67, 69], [60], [60], [62]]),
    ],
)
def test_abc_notes_are_sung_in_order(body, expected):
    assert read_pitches(make_abc(body)) == expected


def test_abc_lengths_and_changes_of_metre():
    found = read_syllables(make_abc("C>D (3EFG | [M:3/4] A z/ B/ c | d3"))
    assert [syllable["beat"] for syllable in found] == [1, 2.5, 3, 3.67, 4.33, 1, 2.5, 3, 1]
    assert [syllable["bar"] for syllable in found] == [1] * 5 + [2] * 3 + [3]


def test_words_tell_which_notes_take_a_syllable_in_each_verse():
    data = make_abc("C D E F | G4 |\nw: 1.~o-ver * the hill\nw: un-der the old_\nC D E2 |\nw: sing it loud")
    assert read_texts(data) == "o ver the hill sing it loud"
    assert read_texts(data, verse=2) == "un der the old sing it loud"
    assert read_pitches(data)[1] == [62, 64]
    with pytest.raises(InputError, match="no verse 3, only 2"):
        read_melody(data, verse=3)


def test_a_repeat_takes_the_next_row_of_words():
    assert (
        read_texts(make_abc("|: C2 D2 |1 E4 :|2 F4 |]\nw: one two three six\nw: four five"))
        == "one two three four five six"
    )


def test_notes_after_unfinished_words_become_gaps():
    assert (
        read_texts(make_abc("C D E F | G A B c | c B A G |\nw: on we go")).split(" ") == ["on", "we", "go"] + [""] * 9
    )


def test_musicxml_chords_graces_ties_and_repeats(make):
    note, sung = make.note, "<lyric><text>{}</text></lyric>".format
    grace = f"<note><grace/><pitch><step>B</step><octave>4</octave></pitch>{sung('two')}</note>"
    first = (
        note("C", 4, after=sung("one")) + note("G", 4, "<chord/>") + grace + note("D", 4, after='<tie type="start"/>')
    )
    second = note("D", 8, after='<tie type="stop"/>') + '<barline><repeat direction="backward"/></barline>'
    data = make.xml(("Voice", [first, second]))
    assert (read_texts(data), read_pitches(data)) == ("one two one two", [[67], [62]] * 2)
    assert read_syllables(data)[1]["length"] == 3


def test_a_midi_pickup_at_the_first_tick_is_found(make):
    data = make.midi([("", 0, make.row([1, 2] * 7 + [1, 3]))])
    assert read_stress(data) == "x/" * 8
    assert [(syllable["bar"], syllable["beat"]) for syllable in read_syllables(data)[:2]] == [(0, 3), (1, 1)]


def read_positions(source):
    return [(syllable["bar"], syllable["beat"]) for syllable in read_syllables(source)]


def test_a_midi_pickup_in_a_metre_of_its_own_is_an_upbeat(make):
    change = [(1, mido.MetaMessage("time_signature", numerator=4, denominator=4))]
    data = make.midi([("", 0, make.row([1] * 7 + [2]))], (1, 4), change)
    assert read_positions(data)[:2] == [(0, 4), (1, 1)]
    assert read_stress(data)[0] == "x"


def test_a_note_held_past_its_time_moves_the_later_bar_lines(make):
    phrase = [1, 1, 1, 2, 1] * 4
    data = make.midi([("", 0, make.row([*phrase, 5, *phrase, 3]))])
    assert read_positions(data)[20:22] == [(9, 1), (10, 1)]


def test_a_syncopated_midi_file_keeps_its_own_bars(make):
    data = make.midi([("", 0, make.row([1, 0.5, 1, 1, 1.5, 1, 0.5, 1.5] * 4))], (4, 4))
    assert read_positions(data)[:5] == [(1, 1), (1, 2), (1, 2.5), (1, 3.5), (1, 4.5)]


def test_a_choirs_beams_bind_only_where_some_voice_sits_them_out():
    top = "[V:1] C D E/F/ G | A G F E | D4 |\n"
    assert len(read_syllables(make_abc(top + "[V:2] C, D, E, G, | A, G, F, E, | D,4 |"))) == 9
    assert len(read_syllables(make_abc(top + "[V:2] C, D, E,/F,/ G, | A, G, F, E, | D,4 |"))) == 10


@pytest.mark.parametrize(("pace", "metre"), [(1, (4, 4)), (1.17, None), (1.37, (4, 4))])
def test_notes_played_by_hand_keep_their_stress(make, pace, metre):
    data = make.midi([("", 0, make.row([1.5, 0.5, 1, 1, 1, 1, 2] * 4, 4, error=0.05, pace=pace))], metre)
    agreeing = sum(mark == true for mark, true in zip(read_stress(data), "/x/x/x/" * 4, strict=True))
    assert agreeing >= 22


def test_midi_chords_grace_notes_and_inner_voices_take_no_syllable(make):
    notes = [(0, 2, 72), (0.02, 1, 64), (1, 1, 65), (1.9, 0.1, 76), (2, 1.1, 74), (3, 1, 72)]
    assert read_pitches(make.midi([("", 0, notes)])) == [[72], [74], [72]]


@pytest.mark.parametrize(
    ("kind", "pieces"),
    [
        ("text", ["\\Sil", "ver", " moon", " a", "bove"]),
        ("lyrics", ["Sil", "ver ", "moon ", "a", "bove\r"]),
        ("lyrics", ["Sil-", "ver", "moon", "a-", "bove"]),
    ],
)
def test_midi_words_choose_the_part_and_keep_their_spaces(make, kind, pieces):
    words = [(index, mido.MetaMessage(kind, text=piece)) for index, piece in zip((0, 1, 2, 4, 5), pieces, strict=True)]
    tracks = [("Words", 0, []), ("Flute", 1, make.row([0.5] * 12, pitches=[74])), ("Oboe", 2, make.row([1] * 6))]
    tune = read_melody(make.midi(tracks, extra=words))
    assert (tune["track"], tune["lines"][0]["text"]) == (2, "Silver moon above")


def test_a_score_with_no_clear_melody_lists_its_parts(make):
    data = make.midi([("Flute", 0, make.row([1] * 8)), ("Oboe", 1, make.row([0.75] * 9)), ("Kit", 9, make.row([1]))])
    with pytest.raises(InputError, match=r"no clear melody.*1 Flute \(8 notes\); 2 Oboe \(9 notes\)$"):
        read_melody(data)
    assert len(read_syllables(data, track=2)) == 9
    for track, cause in ((3, "track 3 is drums"), (4, "no track 4"), (0, "whole number")):
        with pytest.raises(InputError, match=cause):
            read_melody(data, track)


@pytest.mark.parametrize(
    ("metre", "patterns"),
    [
        ("C.M.", ["x/x/x/x/", "x/x/x/"] * 2),
        ("87.87 D", ["/x/x/x/x", "/x/x/x/"] * 4),
        ("7.7 iambic", ["x/x/x/x"] * 2),
        ("11 10 dactylic", ["/xx/xx/xx/x", "/xx/xx/xx/"]),
    ],
)
def test_a_hymn_metre_is_a_tune(metre, patterns):
    assert [line["pattern"] for line in read_melody(metre)["lines"]] == patterns


def test_abc_saved_on_windows_reads_the_same():
    text = HARBOUR.decode().replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        assert read_melody(text.encode(encoding)) == read_melody(HARBOUR)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n"])
def test_ultrastar_keeps_its_words_whatever_ends_its_lines(ending):
    lines = ["#TITLE:Moon", "#BPM:120", ": 0 3 0 Sil", ": 4 3 2 ver", ": 8 6 4  moon", "E", ""]
    assert read_melody(ending.join(lines).encode())["lines"][0]["text"] == "Silver moon"


def test_an_unknown_meta_event_keeps_its_delay(make):
    data = make.midi([("", 0, make.row([1, 1], 2))], extra=[(1, mido.UnknownMetaMessage(0x4B, [1]))])
    assert [note.start for note in read_score(data).parts[0].notes] == [2, 3]


def test_reading_a_tune_loads_no_torch(samples, tmp_path):
    for name, data in samples.items():
        (tmp_path / name).write_bytes(data)
    code = "import sys, versebeat as v; [v.read_melody(p) for p in sys.argv[1:]]; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, *tmp_path.iterdir()], check=True, timeout=120)


@pytest.mark.parametrize(
    ("lengths", "metre", "expected"), [([2, 1], "3/4", "/x"), ([1, 0.5, 1, 0.5, 1.5, 1.5], "6/8", "")]
)
def test_a_triple_metre_left_at_the_default_is_estimated_and_reported(make, lengths, metre, expected):
    data = make.midi([("", 0, make.row(lengths * 8 + [3]))], (4, 4))
    assert read_melody(data)["notices"] == [f"it states 4/4, but its notes are in {metre}: it is read in {metre}"]
    assert [beat for _, beat in read_positions(data)[:: len(lengths)]] == [1] * 9
    assert read_stress(data)[2:].startswith(expected * 7)


def test_a_stated_metre_that_fits_gives_no_notice(make):
    assert read_melody(make.midi([("", 0, make.row([2, 1, 1] * 8 + [4]))], (4, 4)))["notices"] == []


def test_an_audio_transcription_is_cleaned_up():
    """Basic Pitch 0.4 cut a synthesized hum of the manual's tune into 78 notes. Two equal pitches stay merged."""
    tune = read_melody(Path(__file__).parent / "data/hummed.mid")
    assert [line["pattern"] for line in tune["lines"]][:3] == ["x/x/x/x/x/", "x/x/x/", "x/x/x/x/x/"]
    assert (tune["parts"][0]["notes"], "follow no click" in tune["notices"][0]) == (31, True)
