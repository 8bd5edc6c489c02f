import io
import json
import re
import zipfile
from pathlib import Path

import mido
import pytest

from versebeat import InputError
from versebeat.cli import main
from versebeat.melody.checking import check_melody, get_draft_patterns, require_alignment
from versebeat.melody.reading import open_tune, read_melody, read_tune
from versebeat.melody.setting import render_song, write_melody
from versebeat.prosody.language import get_language

WORDS = "Silver water, carry me"


@pytest.fixture
def directory(samples, tmp_path, monkeypatch):
    for name, data in samples.items():
        (tmp_path / name).write_bytes(data)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write_lyrics(data, text):
    return render_song(text, read_tune(data, "the tune"))


def read_lyrics(data, **options):
    return " ".join(line["text"] for line in read_melody(data, **options)["lines"])


def test_words_come_back_from_every_format_and_replace_the_old_ones(samples):
    for data in samples.values():
        first = write_lyrics(data, "Over mountains far away")
        assert read_lyrics(write_lyrics(first, WORDS)) == WORDS


def test_abc_gains_only_a_line_of_words(samples):
    data = samples["tune.abc"].replace(b"\n", b"\r\n")
    assert write_lyrics(data, "Silver water, moss-green sea") == data + b"w: Sil-ver wa-ter, _ moss-green sea\r\n"
    assert write_lyrics(data, "Down we go alone to sea") == data + b"w: Down we go a--lone to sea\r\n"


def test_a_no_break_space_stays_out_of_the_syllables(samples):
    assert write_lyrics(samples["tune.abc"], WORDS.replace(" ", "\xa0")) == write_lyrics(samples["tune.abc"], WORDS)


def test_musicxml_gains_only_lyrics_that_music21_reads(samples):
    from music21 import converter

    song = write_lyrics(samples["tune.musicxml"], "Salt & water, “carry me”")
    assert re.sub(rb"<lyric.*?</lyric>", b"", song) == samples["tune.musicxml"]
    notes = converter.parse(song.decode(), format="musicxml").parts[0].recurse().notes
    assert [note.lyric for note in notes][:5] == ["Salt", "&", "wa", "ter,", None]
    assert [note.lyrics[0].syllabic for note in notes if note.lyrics][2:] == ["begin", "end"] * 2 + ["single"]
    assert song.count(b"<extend/>") == 1


def test_musicxml_in_utf_16_stays_so(samples):
    data = samples["tune.musicxml"].decode().replace("UTF-8", "UTF-16").encode("utf-16")
    assert read_lyrics(write_lyrics(data, "Silver water, don’t you go")) == "Silver water, don’t you go"


def test_a_compressed_score_keeps_its_other_files_or_is_unpacked(directory):
    write_melody(WORDS, "tune.mxl", "song.mxl")
    write_melody(WORDS, "tune.mxl", "song.musicxml")
    with zipfile.ZipFile("song.mxl") as archive:
        assert archive.read("cover.txt") == b"kept"
        assert archive.read("song.xml") == (directory / "song.musicxml").read_bytes()


def test_midi_gains_only_lyrics_that_mido_reads(samples):
    def list_events(data):
        found, now = [], 0
        for message in mido.MidiFile(file=io.BytesIO(data)).merged_track:
            now += message.time
            found.append((now, message.copy(time=0)))
        return found

    song = list_events(write_lyrics(samples["tune.mid"], WORDS))
    assert [event for event in song if event[1].type != "lyrics"] == list_events(samples["tune.mid"])
    lyrics = [(now, message.text) for now, message in song if message.type == "lyrics"]
    assert [now for now, _ in lyrics] == [480 * beat for beat in range(7)]
    assert "".join(text for _, text in lyrics) == WORDS + "\r"


def test_verses_and_repeats_get_a_row_each(samples):
    song = write_lyrics(samples["tune.abc"], f"[Verse 1]\n{WORDS}\n\n[Verse 2]\nOver mountains far away")
    assert read_lyrics(song, verse=2) == "Over mountains far away"
    repeated = write_lyrics(b"X:1\nL:1/4\nK:C\n|: C D |1 E2 :|2 F2 |]", "one two three\nfour five six")
    assert repeated.endswith(b"w: one two three *\nw: four five * six\n")
    with pytest.raises(InputError, match="holds its words once"):
        write_lyrics(samples["tune.mid"], f"{WORDS}\n{WORDS}")


def test_breaks_may_move_and_gaps_may_stand_among_words(samples):
    aligned = require_alignment("[G]Silver <//>\ncarry me", read_tune(samples["tune.abc"], "the tune"), get_language())
    assert [(line.start, line.end) for line in aligned] == [(0, 4), (4, 7)]


def test_a_tilde_holds_a_word_over_another_note(samples):
    assert write_lyrics(samples["tune.abc"], "Down ~ we go, home ~ now").endswith(b"w: Down _ we go, _ home _ now\n")
    assert check_melody("Moon ~ river, carry me", samples["tune.mid"])["fits"]


def test_a_word_takes_the_length_that_fits(samples):
    assert check_melody("Fire on the open sea", samples["tune.abc"])["fits"]
    assert check_melody("Fire upon the open sea", samples["tune.abc"])["fits"]


def test_the_check_names_the_bar_and_beat_of_each_clash(samples):
    line = check_melody("Silver water, guitar string", samples["tune.abc"])["lines"][0]
    assert [problem.partition(":")[0] for problem in line["problems"]] == ["bar 2, beat 1", "bar 2, beat 2"]
    parted = check_melody("Down the river we go", b"X:1\nM:4/4\nL:1/4\nK:C\nC D E z/ F/ | G2 A2 |")
    assert any("rest" in problem for problem in parted["lines"][0]["problems"])


def test_one_wrong_line_does_not_shift_the_next():
    verse = "The rain is on the long road\nA lantern by the gate\nThe wind is in the corn\nAnd we are walking late"
    assert [line["fits"] for line in check_melody(verse, "6.6.6.6")["lines"]] == [False, True, True, True]
    short = check_melody("A lantern by the gate", "6.6")
    assert not short["fits"]
    assert "the tune has 6 syllables more" in short["lines"][0]["problems"][0]


def test_a_line_that_runs_on_to_the_next_break_is_the_one_blamed():
    verse = "The rain is on the road\nA lantern by the gate is burning in the dark\nAnd we are walking late"
    lines = check_melody(verse + " tonight\nThe wind is in the corn", "6.6.8.6")["lines"]
    assert [line["fits"] for line in lines] == [True, False, True, True]


def test_an_unwritten_line_is_not_blamed_on_the_one_before():
    verse = "The harbour light is burning low\nThe nets are hung to dry\nAnd every flower is turning gold"
    problems = [problem for line in check_melody(verse, "CM")["lines"] for problem in line["problems"]]
    assert len(problems) == 1
    assert "the tune has 6 syllables more" in problems[0]


@pytest.mark.parametrize(
    ("draft", "counts"),
    [
        (
            "The lamp is lit beside the door and tea is on the stove\nThe rain has gone to sea again so come to me",
            [14, 14],
        ),
        (
            "The lamp is lit\nbeside the door\nand tea is on the stove\nThe rain has gone to sea\nso come to me again",
            [4, 4, 6, 8, 6],
        ),
        ("The lamp is lit\nThe supper is cold\nIt has stopped raining\nCome home", [8, 6, 8, 6]),
        ("The lamp is lit beside the door", [8, 6, 8, 6]),
    ],
)
def test_a_draft_keeps_its_own_breaks_if_it_covers_the_tune_in_other_lines(draft, counts):
    assert [pattern.syllable_count for pattern in get_draft_patterns(draft, open_tune("CM"), get_language())] == counts


def test_a_tune_is_filled_saved_and_checked(directory, capsys):
    options = ["--scorers", "byt5,prior", "-k", "1", "--json"]
    assert main(["fill", "--melody", "tune.musicxml", "--out", "song.musicxml", *options]) == 0
    words = json.loads(capsys.readouterr().out)[0]["sequence"].strip()
    assert read_lyrics(directory / "song.musicxml") == words
    assert main(["check", words, "--melody", "tune.musicxml"]) == 0


def test_the_manual_goes_from_its_tune_to_a_sung_verse(directory, cli):
    manual = (Path(__file__).parents[2] / "docs/melody.md").read_text(encoding="utf-8")
    tune, draft, verse = re.findall(r"```text\n(.*?)```", manual, re.DOTALL)
    (directory / "harbour.abc").write_text(tune)
    assert f"harbour.abc\n{cli('melody', 'harbour.abc')[1]}```" in manual
    assert require_alignment(draft, open_tune("harbour.abc"), get_language())[-1].end == 32
    assert "\n".join(check_melody(verse, "harbour.abc")["lines"][3]["problems"]) + "\n```" in manual
    assert cli("fill", verse.replace("Under", "Below"), "--melody", "harbour.abc", "--out", "sung.abc")[0] == 0
    assert "".join((directory / "sung.abc").read_text().splitlines(keepends=True)[-4:]) in manual


def test_the_printed_sheet_is_valid_input(directory, capsys):
    assert main(["fill", WORDS, "--melody", "tune.abc", "--out", "song.abc"]) == 0
    capsys.readouterr()
    main(["melody", "song.abc"])
    sheet = capsys.readouterr().out
    assert sheet.startswith(f"# {WORDS}\n<")
    assert (
        require_alignment(sheet, read_tune((directory / "tune.abc").read_bytes(), "the tune"), get_language())[-1].end
        == 7
    )
    main(["melody", "song.abc", "--words"])
    assert capsys.readouterr().out == WORDS + "\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([WORDS, "--melody", "tune.abc", "--out", "./tune.abc"], "never overwritten"),
        (["-f", "words.txt", "--melody", "tune.txt", "--out", "words.txt"], "never overwritten"),
        ([WORDS, "--melody", "tune.abc", "--out", "song.mid"], "end song.mid in .abc"),
        (["Silver sea", "--melody", "tune.abc", "--out", "song.abc"], "line 1 has 3 syllables, but the tune has 7"),
        (["<x/x/>", "--melody", "tune.abc"], "do not match tune.abc"),
        (["--melody", "8.6.8.6", "--out", "song.abc"], "no notes to put words under"),
        (["--melody", "CM", "--track", "2"], "no tracks or verses"),
        ([WORDS, "--out", "song.abc"], "--out needs --melody"),
        (["--melody", "missing.mid"], "cannot read missing.mid"),
    ],
)
def test_a_bad_request_gets_one_line_and_changes_no_file(directory, capsys, arguments, cause):
    (directory / "words.txt").write_text(WORDS)
    before = {path: path.read_bytes() for path in directory.iterdir()}
    assert main(["fill", *arguments]) == 2
    error = capsys.readouterr().err
    assert cause in error
    assert error.count("\n") == 1
    assert {path: path.read_bytes() for path in directory.iterdir()} == before
