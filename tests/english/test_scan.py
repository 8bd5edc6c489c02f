import json
import unicodedata

import pytest

from versebeat import InputError, Lexicon, scan


def scan_line(text, **options):
    (result,) = scan(text, **options)["lines"]
    return result


def get_rhyme(word):
    return Lexicon().reading(word).rhyme


@pytest.mark.parametrize(
    ("text", "beat"),
    [("woods", "100"), ("spirit", "0110"), ("the nice day", "110010"), ("I believe in", "10110010"), ("such", "100")],
)
def test_beats_follow_the_papers_rule(text, beat):
    assert scan_line(text)["beat"] == beat


@pytest.mark.parametrize(
    ("text", "syllables"),
    [
        ("I couldn’t stay", 4),
        ("driftin' home to tell 'em so", 7),
        ("thou dream'st of heav'n and she is mov'd", 8),
        ("a wingèd thought flew o'er the hill", 8),
        ("back in 1999", 7),
        ("rain — then sun—then moss-green hills", 7),
        ("a naïve song in the café", 8),
        (unicodedata.normalize("NFD", "a naïve song in the café"), 8),
        ("the snowmelt glimmers teasingly", 8),
        ("HOLD US IN THE RAIN", 5),
        ("[G]Carry the lan[D/F#]tern home", 6),
        ("[00:12.40]Paper <00:13.10>boats", 3),
        ("Dr. Moon & Mrs. Rain", 7),
        ("she singeth of the neighbour's colours", 9),
        ("I shan't be leering", 5),
        ("the 3rd of 21 nights", 7),
        ("no\u00a0break\tor tab", 4),
    ],
)
def test_scan_counts_syllables_and_preserves_text(text, syllables):
    assert (scan_line(text)["syllables"], scan_line(text)["text"]) == (syllables, text)


def test_elisions_and_inline_chords_do_not_split_words():
    words = scan_line("'Driftin' by the lan[D]tern,' tell 'em")["words"]
    assert [word["text"] for word in words] == ["Driftin'", "by", "the", "lantern", "tell", "'em"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("mov'd", "proved"),
        ("café", "day"),
        ("o'er", "shore"),
        ("leer", "near"),
        ("privateer", "near"),
        ("clichéd", "made"),
    ],
)
def test_derived_words_rhyme(first, second):
    assert get_rhyme(first) == get_rhyme(second) != get_rhyme("night")


@pytest.mark.parametrize(
    "heading", ["[Chorus]", "Am   F   N.C.", "Bridge:", "{title: Low Tide}", "[ti:Low Tide]", "", "Verse 2", "(x2)"]
)
def test_headings_and_chord_lines_are_not_sung(heading):
    lines = scan(f"Chorus of the morning birds\n{heading}\nAm I the one who stayed")["lines"]
    assert [(result["sung"], result["syllables"]) for result in lines] == [(True, 7), (False, 0), (True, 6)]


def test_empty_text_has_no_lines():
    assert scan("") == {"lines": []}


def test_each_word_names_its_source():
    words = scan_line("rain mov'd zorblat wind", pronunciations={"wind": "W IH1 N D"})["words"]
    assert [word["source"] for word in words] == ["lexicon", "derived", "guessed", "user"]
    assert words[2]["syllables"] == 2


def test_heteronym_lists_both_pronunciations_and_override_selects_one():
    (word,) = scan_line("wind")["words"]
    assert [word["rhyme"], *(other["rhyme"] for other in word["alternatives"])] == ["IH N D", "AY N D"]
    for pronunciation in (word, *word["alternatives"]):
        (selected,) = scan_line("the wind", pronunciations={"Wind": pronunciation["number"]})["words"][1:]
        assert selected["phonemes"] == pronunciation["phonemes"]
    assert scan_line("I wind it", pronunciations={"wind": 2})["words"][1]["rhyme"] == "IH N D"


@pytest.mark.parametrize(
    ("text", "stress"),
    [("hold us in the rain", "/x/x/"), ("the cold dark night was coming down", "x/x/x/x/"), ("the nice day", "x//")],
)
def test_stress_alternates_except_in_short_phrases(text, stress):
    assert scan_line(text)["stress"] == stress == "".join(word["stress"] for word in scan_line(text)["words"])


def test_primary_stress_of_polysyllables_is_fixed():
    assert scan_line("river believe river believe")["stress"] == "/xx//xx/"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_scan_is_independent_of_file_encoding(cli, tmp_path, encoding):
    (tmp_path / "song.txt").write_bytes("a naïve song\r\nI couldn’t stay\r\n".encode(encoding))
    (tmp_path / "say.txt").write_bytes("# mine\r\nnaïve\tN EY1 V\r\n".encode(encoding))
    _, out, _ = cli("scan", "-f", tmp_path / "song.txt", "--pronunciations", tmp_path / "say.txt", "--json")
    assert [(result["text"], result["syllables"]) for result in json.loads(out)["lines"]] == [
        ("a naïve song", 3),
        ("I couldn’t stay", 4),
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-f", "missing.txt"], "cannot read missing.txt"),
        (["abcd" * 26], "limit of 100 letters"),
        (["la " * 4000], "limit of 10,000 characters"),
        (["Ich habe dich nicht vergessen mein Schatz"], "looks German: only English and Portuguese can be scanned"),
        (["Eu não sei dizer o que você quer"], "use --lang pt"),
        (["wind", "--say", "wind=дж"], "a respelling such as"),
        (["wind", "--say", "wind=9"], "no reading 9"),
        (["wind", "--say", "wind=W QQ1 N D"], "not an ARPAbet phoneme"),
    ],
)
def test_invalid_input_prints_one_error_line(run_failing_command, arguments, cause):
    assert cause in run_failing_command("scan", *arguments)


@pytest.mark.parametrize("heading", ["My words", "Song pronunciations:", "word,sound"])
def test_overrides_file_header_is_skipped(tmp_path, heading):
    (tmp_path / "say.txt").write_text(f"{heading}\nwind,2\n")
    assert list(Lexicon(tmp_path / "say.txt").overrides) == ["wind"]


def test_conflicting_overrides_are_rejected(tmp_path):
    (tmp_path / "say.txt").write_text("wind 1\nwind 2\n")
    with pytest.raises(InputError, match="line 2"):
        Lexicon(tmp_path / "say.txt")


@pytest.mark.parametrize("arguments", [["--help"], ["scan", "the nice day is over now"]])
def test_help_and_scanning_known_words_load_no_torch(list_imports, arguments):
    modules = list_imports(*arguments)
    assert "versebeat" in modules
    assert "torch" not in modules
