from pathlib import Path

import music21
import pytest

from versebeat import InputError, read_melody, write_melody
from versebeat.melody.reading import open_tune

DATA = Path(__file__).parent / "data"
FIRST, SECOND = "Silver water, carry me", "Over mountains far away"


def parse_score(path):
    return music21.converter.parse(path, forceSource=True, storePickle=False)


def read_lyrics(path, verse=1):
    return " ".join(line["text"] for line in read_melody(path, verse=verse)["lines"])


@pytest.mark.parametrize("name", ["tune.abc", "tune.mid", "tune.txt", "tune.musicxml"])
@pytest.mark.parametrize("suffix", [".musicxml", ".mxl"])
def test_any_tune_becomes_a_score_with_every_verse(samples, tmp_path, name, suffix):
    path = tmp_path / f"song{suffix}"
    write_melody(f"{FIRST}\n{SECOND}", samples[name], path)
    notes = [note for note in parse_score(path).parts[0].recurse().notes if note.lyrics]
    assert [note.pitch.midi for note in notes] == [one.first_note.pitch for one in open_tune(samples[name]).syllables]
    assert [lyric.text for lyric in notes[0].lyrics] == ["Sil", "O"]
    assert [read_lyrics(path, verse) for verse in (1, 2)] == [FIRST, SECOND]


def test_midi_chord_labels_become_chord_symbols(tmp_path):
    write_melody("The harbour light is burning low tonight", DATA / "chord-text.mid", tmp_path / "song.musicxml")
    score = parse_score(tmp_path / "song.musicxml")
    symbols = list(score.recurse().getElementsByClass("ChordSymbol"))
    assert (score.metadata.title, len(symbols), score.flatten().keySignature.sharps) == ("chord-text", 19, 1)
    assert [(symbol.figure, symbol.beat) for symbol in symbols[4:7]] == [("D", 1), ("D", 1), ("Em", 1)]


def test_abc_keeps_its_title_key_chords_and_repeats(tmp_path):
    tune = b'X:1\nT:Caf\\\'e & Co\nM:3/4\nL:1/4\nK:F\nC |: "Bbmaj7/D"B2 ^F |1 "N.C."(3ABc z :|2 "F7b9"F3 |]\n'
    write_melody("The rain is on the road, the sun shines", tune, path := tmp_path / "song.musicxml")
    score = parse_score(path)
    symbol = score.recurse().getElementsByClass("ChordSymbol")[0]
    assert (score.metadata.title, symbol.root().name, symbol.bass().name) == ("Café & Co", "B-", "D")
    assert read_lyrics(path) == "The rain is on the road, the sun shines"
    assert [(note.pitch, round(note.start, 3)) for note in open_tune(path).notes] == [
        (note.pitch, round(note.start, 3)) for note in open_tune(tune).notes
    ]


def test_an_abc_part_order_is_written_out(tmp_path):
    text = "one two three four five six and then\nnine ten and twelve and so it ends"
    write_melody(text, DATA / "parts.abc", tmp_path / "song.musicxml")
    assert read_lyrics(tmp_path / "song.musicxml").split() == text.split()


def test_only_an_unedited_lead_sheet_of_the_same_tune_is_replaced(samples, tmp_path):
    path = tmp_path / "song.musicxml"
    write_melody("Silver water, carry me ^ home", samples["tune.mid"], path)
    assert read_lyrics(path) == "Silver water, carry me home"
    write_melody(SECOND, samples["tune.mid"], path)
    with pytest.raises(InputError, match="--force"):
        write_melody(FIRST, samples["tune.abc"], path)
    path.write_bytes(path.read_bytes().replace(b"Voice", b"Alto"))
    with pytest.raises(InputError, match="--force"):
        write_melody(FIRST, samples["tune.mid"], path)
