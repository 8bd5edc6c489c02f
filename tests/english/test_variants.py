import random
from pathlib import Path

import pytest

from versebeat import InputError, Lexicon, scan
from versebeat.eval.heteronyms import read_lyric_lines, score_senses
from versebeat.eval.hymns import HymnLine, read_hymn
from versebeat.prosody.english.heteronyms import SENSE_TAGS, load_senses
from versebeat.prosody.english.lexicon import load_common_words, load_lexicon_entries
from versebeat.prosody.english.phonology import PHONEMES
from versebeat.prosody.language import get_language

ENGLISH = get_language()
HETERONYM_LINES_PATH = Path(__file__).parent / "data" / "heteronym-lines.tsv"
SAMPLE_WORDS = random.Random(0).sample(
    sorted(word for word in load_common_words() if word in load_lexicon_entries()), 1000
)
HYMN = "%OHMETRICAL 4 4\nw: 1.~The ri- ver runs, our ho- * ly stream\nw: 2.~A flow- er grows in ev- ery field\n"


def scan_line(text, **options):
    return scan(text, **options)["lines"][0]


@pytest.mark.parametrize(
    ("words", "default_count", "counts"),
    [
        ("our fire hour blessed", 1, [1, 2]),
        ("heaven flower seven power", 2, [1, 2]),
        ("every different desire", 2, [2, 3]),
        ("family memory glorious wandering", 3, [2, 3]),
        ("smile four us to fine", 1, [1]),
        ("river story happy secret", 2, [2]),
    ],
)
def test_word_has_expected_syllable_counts(words, default_count, counts):
    for word in words.split():
        assert (scan_line(word)["syllables"], scan_line(word)["possible_syllables"]) == (default_count, counts), word


@pytest.mark.parametrize(
    ("text", "syllables"),
    [
        ("W-w-wait for me", 5),
        ("Th-th-that's all", 4),
        ("We drove to LA", 5),
        ("BACK IN THE US", 5),
        ("just the two of US", 5),
        ("LA LA LA", 3),
        ("Well, f**k the rules", 4),
        ("d*** this sh*t", 3),
        ("**Hold** on", 2),
        ("I still bеliеve", 4),
        ("Mm-hmm, that's right", 4),
        ("Ayy, skrrt", 2),
        ("A" + "h" * 500 + " n" + "o" * 500, 2),
        ("la" * 80, 80),
    ],
)
def test_informal_lyrics_are_counted(text, syllables):
    assert scan_line(text)["syllables"] == syllables


def test_dropped_g_is_not_pronounced_as_surname():
    assert [word["phonemes"] for word in scan_line("rollin robin")["words"]] == ["R OW1 L IH0 N", "R AA1 B AH0 N"]


def test_heteronym_accuracy_exceeds_baseline():
    rates = score_senses("lines", read_lyric_lines(HETERONYM_LINES_PATH))
    assert rates["lines read rightly"][0] > 0.87 > 0.7 > rates["lines in the usual sense"][0]


def test_rhyme_disambiguates_heteronym():
    def has_matching_rhyme(word, rhyme):
        return scan(f"{rhyme}\n{word}")["lines"][1]["words"][0]["rhyme"] == scan_line(rhyme)["words"][0]["rhyme"]

    pairs = {"tear": "near air", "bow": "now go", "read": "need said", "lead": "need said", "close": "dose rose"}
    matches = [has_matching_rhyme(word, rhyme) for word, rhymes in pairs.items() for rhyme in rhymes.split()]
    assert sum(matches) >= 8  # Without the rhyme bonus, exactly 5 of 10 would match.


def test_the_table_of_senses_is_well_formed():
    for word, senses in load_senses().items():
        assert len({sense.transcriptions[0] for sense in senses}) == len(senses), word
        for tags, transcriptions in senses:
            assert tags and set(tags) <= set(SENSE_TAGS), word
            assert all(set(phonemes) <= PHONEMES for phonemes in transcriptions), word


def test_variants_are_sorted_by_sense_and_cost():
    for word in [*SAMPLE_WORDS, *load_senses()]:
        variants = ENGLISH.get_variants(word)
        assert [(variant.sense, variant.cost) for variant in variants] == sorted(
            (variant.sense, variant.cost) for variant in variants
        )
        assert {variant.sense for variant in variants} == {variant.sense for variant in variants if not variant.cost}
        assert all(ENGLISH.compute_stress_cost(variant.stress_classes, variant.stress) == 0 for variant in variants), (
            word
        )


def test_changing_a_result_does_not_change_the_next():
    scan_line("fire")["words"][0]["alternatives"].clear()
    assert scan_line("fire")["words"][0]["alternatives"]


@pytest.mark.parametrize(
    "expected",
    "some-where a-way be-yond riv-er mak-ing run-ning ta-ble noth-ing to-night mem-o-ry na-tion ba-by".split(),
)
def test_syllabification_matches_dictionary(expected):
    assert ENGLISH.split_syllables(expected.replace("-", ""), expected.count("-") + 1) == expected.split("-")


@pytest.mark.parametrize(
    ("respelling", "phonemes"),
    [
        ("shi-VAWN", "SH IH0 V AO1 N"),
        ("neev", "N IY1 V"),
        ("SEER-sha", "S IH1 R SH AH0"),
        ("her-MY-oh-nee", "HH ER0 M AY1 OW0 N IY0"),
        ("KNEE-ko", "N IY1 K OW0"),
        ("an-DRAY", "AE0 N D R EY1"),
    ],
)
def test_a_name_can_be_respelled(respelling, phonemes):
    assert scan_line("Name", pronunciations={"name": respelling})["words"][0]["phonemes"] == phonemes


def test_displayed_respelling_selects_its_pronunciation():
    (word,) = scan_line("wind")["words"]
    for entry in (word, *word["alternatives"]):
        assert Lexicon({"wind": entry["respelling"]}).reading("wind").phonemes == tuple(entry["phonemes"].split())


def test_respelling_round_trip_preserves_syllable_count_and_beat():
    variants = [ENGLISH.get_variants(word)[0] for word in SAMPLE_WORDS]
    pairs = [(variant, Lexicon({"x": ENGLISH.format_respelling(variant)}).reading("x")) for variant in variants]
    assert sum(variant.syllable_count == parsed.syllable_count for variant, parsed in pairs) > 0.99 * len(pairs)
    assert sum(variant.beat == parsed.beat for variant, parsed in pairs) > 0.93 * len(pairs)


@pytest.mark.parametrize("row", ["gr8,great,slang", "gr8\tgreat\tslang"])
def test_third_column_is_rejected(tmp_path, row):
    (tmp_path / "say.csv").write_text(row)
    with pytest.raises(InputError, match="line 1 has a third column"):
        Lexicon(tmp_path / "say.csv")


@pytest.mark.parametrize("options", [{"language": ["en"]}, {"pronunciations": ["wind"]}, {"phonemizer": ["x"]}])
def test_list_valued_options_are_rejected(options):
    with pytest.raises(InputError):
        scan("rain", **options)


def test_hymns_are_read_by_verse_and_scored(cli, tmp_path):
    (tmp_path / "hymn.abc").write_text(HYMN)
    assert read_hymn(tmp_path / "hymn.abc")[0] == [HymnLine("The river runs", 4), HymnLine("our holy stream", 4)]
    status, out, _ = cli("evaluate", "singing", "--hymns", tmp_path)
    assert status == 0
    assert "| hymn lines that fit their sung length | 100.00% | 4 |" in out
