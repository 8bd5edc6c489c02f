"""Lines stay on their phrases, verses stay apart, and notes are held, split or left empty."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from versebeat import InputError, check_melody, read_melody, write_melody
from versebeat.melody.checking import draw_line
from versebeat.melody.lyrics_alignment import align_lyrics
from versebeat.melody.reading import format_own_lyrics, open_tune
from versebeat.melody.setting import render_song
from versebeat.prosody.hyphenation import hyphenate_word
from versebeat.prosody.language import get_language

HYMN = b"""X:1
T:Harbour Hymn
M:3/4
L:1/4
K:G
B | (B G) B | (A F) A | HG2 G | (G E) G | (G D) G | HF2
w: 1.~Bright is * the star * that guides Our boats * to har- * bour wall;
w: 2.~O- ver * the wa- * ter wide We hear * the cur- lew and~a call;
w: 3.~And when * the night * is done, The sun * will find * us all;
A | (A F) A | (G B) d | (d A) c | HB3 |]
w: Come home, * come home * to me * now.
"""
FIRST = "Bright is the star that guides\nOur boats to harbour wall;\nCome home, come home to me now."
NAMES = ["tune.abc", "tune.musicxml", "tune.mxl", "tune.mid", "tune.txt"]


def read_verses(data):
    verse_count = read_melody(data)["verses"]
    return [" ".join(format_own_lyrics(open_tune(data, verse=index + 1)).split()) for index in range(verse_count)]


def convert_hymn(suffix):
    return render_song(FIRST, open_tune(HYMN), suffix=suffix)


def list_flagged_lines(text, tune):
    return [line["line"] for line in check_melody(text, tune)["lines"] if not line["fits"]]


def test_a_files_own_verses_pass_the_check_alone_and_together():
    texts = [format_own_lyrics(open_tune(HYMN, verse=number)) for number in (1, 2, 3)]
    assert all(check_melody(text, HYMN)["fits"] for text in [*texts, "\n\n".join(texts)])


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("Bright is the", "Bright the", 0), ("the star", "the north star", 0), ("Our boats to", "Our boats", 1)],
)
def test_only_the_edited_line_is_flagged_and_it_is_not_written(old, new, line):
    assert list_flagged_lines(FIRST.replace(old, new), HYMN) == [line]
    with pytest.raises(InputError, match=f"line {line + 1} has . syllables, but the tune has 6"):
        render_song(FIRST.replace(old, new), open_tune(HYMN))


def test_a_short_line_does_not_borrow_a_rare_pronunciation_from_the_next():
    assert list_flagged_lines("Blest the tie that binds\nOur hearts in Christian love", "6.6") == [0]


@pytest.mark.parametrize(
    ("text", "expected", "index", "problem"),
    [
        ("The rain is on road", ["The", "rain", "is", "on", "", "road"], 4, 'missing after "on"'),
        ("The rain is on the long road", ["The", "rain", "is", "on the", "long", "road"], 3, '"the" is extra'),
    ],
)
def test_the_message_and_the_drawn_notes_name_the_same_syllable(text, expected, index, problem):
    tune, text = open_tune("6.6"), f"{text}\nA lantern by the gate"
    assert draw_line(align_lyrics(text, tune, get_language())[0], tune, get_language()) == expected
    (message,) = check_melody(text, tune)["lines"][0]["problems"]
    assert message.startswith(tune.syllables[index].position)
    assert problem in message


@pytest.mark.parametrize("suffix", [".abc", ".musicxml"])
@pytest.mark.parametrize("verse", [1, 2, 3])
@pytest.mark.parametrize("refrain", ["Come home, come home to me now.", "Row on, row on to shore now."])
def test_writing_one_verse_keeps_the_others_and_their_shared_refrain(suffix, verse, refrain):
    data = convert_hymn(suffix)
    expected = read_verses(data)
    text = f"We row across the bay\nAnd {'then we ' if verse == 2 else 'we '}sing a new song\n{refrain}"
    expected[verse - 1] = " ".join(text.split())
    assert read_verses(render_song(text, open_tune(data, verse=verse))) == expected


def test_only_the_rows_of_the_verse_change_and_its_label_stays():
    song = render_song(FIRST.replace("Bright is", "Clear is"), open_tune(HYMN))
    changed = set(song.splitlines()) - set(HYMN.splitlines())
    assert [line[:14] for line in changed] == [b"w: 1.~Clear is"]


def test_a_verse_can_be_added(cli, tmp_path):
    (tune := tmp_path / "hymn.abc").write_bytes(HYMN)
    text = "We row across the bay And sing a song of joy Row on, row on to shore now."
    assert cli("fill", text, "--melody", tune, "--verse", 4, "--out", tmp_path / "song.abc")[0] == 0
    assert read_verses((tmp_path / "song.abc").read_bytes()) == [*read_verses(HYMN), text]


def test_verses_written_over_a_repeat_with_a_row_for_every_pass_are_read():
    data = b"X:1\nL:1/4\nK:C\nC D E |: F G A :|\nw: a b c d e f\nw: * * * g h i\nw: j k l m n o\nw: * * * p q r\n"
    assert read_verses(data) == ["a b c d e f g h i", "j k l m n o p q r"]


@pytest.mark.parametrize("suffix", [".abc", ".musicxml"])
@pytest.mark.parametrize(
    "text", ["We row across the bay", "We row <x/> the bay\n<x/x/x/>\nRow on, row on to shore now."]
)
def test_an_unfinished_verse_leaves_its_other_notes_empty(suffix, text):
    song = render_song(text, open_tune(convert_hymn(suffix)))
    syllables = [syllable["text"] for line in read_melody(song)["lines"] for syllable in line["syllables"]]
    assert len(syllables) == 19
    assert "".join(syllables) == "".join(word for word in text.split() if "<" not in word)
    assert read_verses(song)[1:] == read_verses(HYMN)[1:]


@pytest.mark.parametrize("name", NAMES)
def test_keep_gaps_saves_the_words_without_a_model(samples, cli, tmp_path, name):
    (tune := tmp_path / name).write_bytes(samples[name])
    output = tmp_path / f"song{tune.suffix}"
    assert cli("fill", "Silver <//> carry me", "--melody", tune, "--out", output, "--keep-gaps")[0] == 0
    onsets = {
        syllable["text"]: syllable["start"] for line in read_melody(output)["lines"] for syllable in line["syllables"]
    }
    expected = [syllable["start"] for line in read_melody(tune)["lines"] for syllable in line["syllables"]]
    assert [onsets[text] for text in ("Sil", "ver", "car", "ry", "me")] == expected[:2] + expected[4:]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "text",
    [
        "And ^ the silver boat is on time",
        "Silver water, carry me ^ home",
        "Silver water, over mountains^",
        "Silver boat and ^ the river song",
    ],
)
def test_a_split_gives_the_extra_syllable_its_own_note(samples, tmp_path, name, text):
    for _ in range(2):  # The second call has to recognize the first one's output.
        write_melody(text, samples[name], tmp_path / name)
    lines = read_melody(tmp_path / name)["lines"]
    syllables, original = (
        [one for line in lines for one in line["syllables"]],
        read_melody(samples[name])["lines"][-1]["syllables"][-1],
    )
    assert " ".join(line["text"] for line in lines).split() == text.replace("^", "").split()
    assert len({syllable["start"] for syllable in syllables}) == 8
    assert syllables[-1]["start"] + syllables[-1]["length"] == pytest.approx(
        original["start"] + original["length"], abs=0.01
    )


@pytest.mark.parametrize("suffix", [".abc", ".musicxml"])
def test_a_split_in_one_verse_is_a_melisma_in_the_others(suffix):
    text = "And ^ the star is bright to guide\nOur boats to harbour wall;\nCome home, come home to me now."
    song = render_song(text, open_tune(convert_hymn(suffix)))
    assert read_verses(song) == [" ".join(text.replace("^", "").split()), *read_verses(HYMN)[1:]]
    assert len(open_tune(song, verse=3).syllables[0].notes) == 2


@pytest.mark.parametrize("music", ["C>D E2", "C<D E2", "(3CDE z2", "[CE]3 D/E/"])
@pytest.mark.parametrize("text", ["la ^ la la la", "la la ^ la la", "la la la ^ la"])
def test_an_abc_split_moves_no_other_note(music, text):
    tune = open_tune(f"X:1\nM:4/4\nL:1/4\nK:C\n{music} |]\n".encode())
    notes = open_tune(render_song(text, tune)).notes
    assert len(notes) == 4
    assert {round(note.start, 4) for note in notes} > {round(note.start, 4) for note in tune.notes}
    assert notes[-1].end == pytest.approx(tune.notes[-1].end)


def test_the_error_for_a_line_that_is_one_too_long_offers_a_split_that_works(samples):
    tune = open_tune(samples["tune.abc"])
    with pytest.raises(InputError, match=r"splits a note for the extra syllable: .*\^") as error:
        render_song("Silver water, oh carry me", tune)
    assert check_melody(str(error.value).rpartition("syllable: ")[2], tune)["fits"]


@given(
    st.lists(st.sampled_from(["la", "la", "river", "~", "^", "<x>", "\n"]), min_size=1, max_size=24), st.integers(1, 3)
)
def test_any_text_is_refused_or_written_whole_and_no_other_verse_changes(tokens, verse):
    text = " ".join(["la", *tokens])
    try:
        verses = read_verses(render_song(text, open_tune(HYMN, verse=verse)))
    except InputError:
        return
    words = [word for word in verses.pop(verse - 1).split() if word.isalpha()]
    expected = [token for token in text.split() if token.isalpha()]
    if len(words) == len(expected):  # Otherwise the text ran on into the next verse.
        assert (words, verses) == (expected, [one for index, one in enumerate(read_verses(HYMN), 1) if index != verse])
    else:
        assert words == expected[: len(words)]


@pytest.mark.parametrize(
    "expected",
    "some-one's no-where cor-ner ev-ery-one could-n't ev-'ry a-way voi-ces Hal-le-lu-jah busi-ness lov-in'".split(),
)
def test_hyphenation_follows_the_dictionary(expected):
    assert "-".join(hyphenate_word(expected.replace("-", ""), expected.count("-") + 1, get_language())) == expected


def test_a_long_first_line_is_not_stretched_over_the_unwritten_second():
    with pytest.raises(InputError, match="has 7 syllables, but the tune has 6 there"):
        render_song("The rain is on the long road", open_tune("6.6"))
