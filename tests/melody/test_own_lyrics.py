import mido
import pytest

from versebeat import InputError
from versebeat.melody.reading import read_melody, read_tune
from versebeat.melody.setting import render_song


def make_lyric_midi(make, pieces):
    words = [(index, mido.MetaMessage("lyrics", text=piece)) for index, piece in enumerate(pieces)]
    return make.midi([("Voice", 0, make.row([1] * len(pieces)))], extra=words)


def make_abc(row, notes):
    return f"X:1\nM:4/4\nL:1/4\nK:C\n{' '.join('CDEFGABc'[:notes])} |]\nw: {row}\n".encode()


def read_syllables(data, **options):
    return [syllable["text"] for line in read_melody(data, **options)["lines"] for syllable in line["syllables"]]


def read_lyrics(data):
    return " ".join(line["text"] for line in read_melody(data)["lines"])


@pytest.mark.parametrize(
    ("pieces", "words"),
    [
        ("Kind peo ple, bring a lan tern", "Kind people, bring a lantern"),
        ("We sail a way in a boat", "We sail away in a boat"),
        ("Come to me, ev 'ry sail or", "Come to me, ev'ry sailor"),
        ("The gath 'ring win ter look'd out", "The gath'ring winter look'd out"),
        ("Row on, to Day and to, day", "Row on, to Day and to, day"),
        ("SIL VER WA TER", "SILVER WATER"),
    ],
)
def test_syllables_with_no_word_marks_are_joined_and_go_back_under_their_notes(make, pieces, words):
    data = make_lyric_midi(make, pieces.split())
    assert read_lyrics(data) == words
    assert read_lyrics(render_song(words, read_tune(data, "the tune"))) == words


@pytest.mark.parametrize("pieces", [["Find ", "a ", "way ", "o", "ver"], ["Find", "a", "way", "o-", "ver"]])
def test_a_file_that_marks_its_words_is_not_resegmented(make, pieces):
    assert read_lyrics(make_lyric_midi(make, pieces)) == "Find a way over"


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("Ra-dia-ting light", ["Ra", "dia", "ting", "light"]),
        ("Row some-whe-re far", ["Row", "some", "whe", "re", "far"]),
        ("A little boat", ["A", "little", "boat"]),
        ("Row the~old boat home", ["Row", "the old", "boat", "home"]),
        ("[Row the boat]", ["Row", "the", "boat"]),
    ],
)
def test_a_files_own_words_are_sung_as_the_file_has_them(row, expected):
    data = make_abc(row, len(expected))
    tune, words = read_tune(data, "the tune"), read_lyrics(data)
    assert read_syllables(render_song(f"{words}\n{words}", tune), verse=2) == expected
    assert read_lyrics(render_song(words, tune)) == words


def test_only_the_files_own_word_at_its_own_index_keeps_its_count():
    tune = read_tune(make_abc("Ra-dia-ting light", 4), "the tune")
    assert read_syllables(render_song("RADIATING heat", tune)) == ["RA", "DIA", "TING", "heat"]
    for words in ("Celebrating light", "Light radiating"):
        with pytest.raises(InputError, match="has 5 syllables, but the tune has 4"):
            render_song(words, tune)


def test_own_words_in_another_language_are_accepted_beside_a_gap():
    row = "eu não sei que vo-cê não vem " * 3
    data = f"X:1\nL:1/4\nK:C\n{'CDEFGABc|' * 4}\nw: {row}\n".encode()
    song = render_song(f"{row.replace('-', '')}<????????>", read_tune(data, "the tune"))
    assert read_syllables(song) == row.replace("-", " ").split() + [""] * 8
