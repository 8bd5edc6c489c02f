import json
import unicodedata

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from versebeat import InputError, scan
from versebeat.prosody.portuguese.syllables import extract_rhyme, get_stress_from_end, split_syllables


def scan_line(text, **options):
    return scan(text, "pt", **options)["lines"][0]


@pytest.mark.parametrize(
    ("parts", "stress"),
    [
        ("co-ra-ção", 1),
        ("pás-sa-ro", 3),
        ("sa-ú-de", 2),
        ("ra-i-nha", 2),
        ("ca-ir", 1),
        ("ca-iu", 1),
        ("guer-ra", 2),
        ("á-gua", 2),
        ("ór-fão", 2),
        ("can-tam", 2),
        ("jar-dim", 1),
        ("ins-tru-men-to", 2),
        ("pa-ra-guai", 1),
        ("di-a", 2),
    ],
)
def test_a_word_has_its_syllables_and_stress(parts, stress):
    word = parts.replace("-", "")
    assert ("-".join(split_syllables(word)), get_stress_from_end(word)) == (parts, stress)


@pytest.mark.parametrize(
    ("word", "other", "rhymes"),
    [
        ("amor", "flor", True),
        ("luz", "azuis", False),
        ("luz", "pus", True),
        ("passo", "braço", True),
        ("casa", "massa", False),
        ("também", "vem", True),
        ("canto", "cantou", False),
    ],
)
def test_rhyme_is_independent_of_spelling(word, other, rhymes):
    assert (extract_rhyme(word) == extract_rhyme(other)) == rhymes


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("O vento leva a canção", 7),
        ("No fundo do coração", 7),
        ("A noite esconde a lâmpada", 6),
        ("Meu pai olha o mar", 5),
        ("[G]Tenho 20 [D]anos", 4),
    ],
)
def test_a_line_elides_and_ends_at_its_last_stress(text, count):
    assert scan_line(text)["syllables"] == scan_line(unicodedata.normalize("NFD", text).upper())["syllables"] == count


def test_hiatus_is_an_allowed_reading():
    assert scan_line("O vento leva a canção")["possible_syllables"] == [7, 8]


@given(st.text("abcdeghilmnoqrstuáãçéíõú -'2", max_size=40))
def test_default_count_is_a_possible_count(text):
    try:
        lines = scan(text, "pt")["lines"]
    except InputError as error:
        assume("the text looks" not in str(error))  # Random letters may spell another language's words.
        raise
    assert all(line["syllables"] in line["possible_syllables"] for line in lines)


@given(st.text("bcdghlmnqrstuaeioáãçéíõú", max_size=12))
def test_syllables_concatenate_to_the_word(word):
    assert "".join(split_syllables(word + "a")) == word + "a"


def test_override_corrects_a_loanword():
    assert scan_line("rave")["words"][0]["stress"] == "/x"
    assert scan_line("rave", pronunciations={"rave": "reiv"})["words"][0]["stress"] == "/"
    with pytest.raises(InputError, match="respell"):
        scan_line("rave", pronunciations={"rave": "2"})


def test_scan_shows_poetic_syllables(cli):
    assert (
        "va‿a  can  ção  (7 syllables; 7 to 8 can be sung)" in cli("scan", "O vento leva a canção", "--lang", "pt")[1]
    )
    lines = json.loads(cli("scan", "[Refrão]\n\nO mar", "--lang", "pt", "--json")[1])["lines"]
    assert [(line["sung"], line["stress"]) for line in lines] == [(False, ""), (False, ""), (True, "x/")]


def test_scanning_loads_no_torch(list_imports):
    assert "torch" not in list_imports("scan", "O mar", "--lang", "pt")


def test_the_rules_are_scored_against_tables(cli, run_failing_command, tmp_path):
    words, verse = tmp_path / "words.tsv", tmp_path / "verse.tsv"
    words.write_text("word\tn_syllables\tstress_from_end\ncasa\t2\t2\namor\t2\t2\n")
    verse.write_text("stanza\trhyme\tpoetic_syllables\ttext\n1\tA\t2\tO mar\n1\tA\t9\tO lar\n1\tB\t2\tO sol\n")
    out = cli("evaluate", "portuguese", "--words", words, "--verse", verse)[1]
    assert "| syllable count and stress | 50.00% | 2 |" in out
    assert "| rhymes found | 100.00% | 1 |" in out and "| metre is an allowed reading | 66.67% | 3 |" in out
    assert "lacks the column stanza" in run_failing_command("evaluate", "portuguese", "--verse", words)
