import json
from itertools import product
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from versebeat import InputError, check, scan
from versebeat.lyrics.checking import check_words
from versebeat.lyrics.rhythm import compute_line_stress_cost, compute_max_stress_cost, match_pattern
from versebeat.prosody.language import get_language
from versebeat.prosody.patterns import parse_pattern
from versebeat.prosody.stress import compute_mismatch_cost
from versebeat.prosody.tokenization import split_words

WORDS = "the a of in and not all I lantern guitar lion spirit rain cold memory afternoon fire o'er 17 café hmm"
LINES = st.lists(st.sampled_from(WORDS.split()), max_size=7).map(lambda words: " ".join([*words, "river"]))
PATTERN_KINDS = st.sampled_from(["stress", "beat", "cv"])


def find_violations(*arguments, **options):
    (line,) = check(*arguments, **options)["lines"]
    return [(syllable["text"], syllable["verdict"]) for syllable in line["syllables"] if syllable["verdict"] != "ok"]


@pytest.mark.parametrize("pattern", ["/x", "DUM-da", "?x", "<DUM da>", "110", "da-dam", "CVCVC", "like=seven"])
def test_every_form_of_pattern_passes_one_word_and_fails_another(pattern):
    assert check("heaven", pattern)["fits"]
    assert not check("tonight", pattern)["fits"]


@pytest.mark.parametrize(
    ("text", "pattern", "expected"),
    [
        ("an old guitar", "x//x", [("gui", "off"), ("tar", "off")]),
        ("and the river runs", "x/x/", [("the", "extra")]),
        ("river running", "x/x/x", [("", "missing")]),
        ("the river runs tonight", "x/x/", [("to", "extra"), ("night", "extra")]),
        ("heaven", "1100", [("en", "off")]),
        ("heaven", "CVVCVC", [("heav", "off")]),
    ],
)
def test_violations_identify_the_syllable(text, pattern, expected):
    assert find_violations(text, pattern) == expected


def test_missing_syllable_position_is_reported():
    assert check("river running", "x/x/x")["lines"][0]["problems"] == ["a syllable is missing at the start: x"]
    assert check("the rain", "x/x/")["lines"][0]["problems"] == ['2 syllables are missing after "rain": x /']


def test_function_words_and_secondary_stress_are_flexible_but_primary_stress_is_not():
    assert all(check("in the", pattern)["fits"] for pattern in ("xx", "x/", "/x"))
    assert check("afternoon", "/x/")["fits"] and check("afternoon", "xx/")["fits"]
    assert find_violations("afternoon", "/xx") == [("noon", "off")]


def test_monosyllables_fit_either_position_and_a_stressed_article_adds_a_remark():
    (iambic,), (trochaic,) = (check("The rain came down", pattern)["lines"] for pattern in ("x/x/", "/x/x"))
    assert (iambic["fits"], iambic["remarks"]) == (True, [])
    assert (trochaic["fits"], trochaic["remarks"]) == (True, ['"The" is usually weak, in a stressed place'])


@pytest.mark.parametrize("pattern", ["/xx/", "/x/x/", "/x/x/x"])
def test_a_word_fits_in_any_of_its_sung_lengths(pattern):
    assert check("every desire", pattern)["fits"]


@pytest.mark.parametrize(
    ("text", "pattern", "problem"),
    [
        ("I walked along the old river", "x/x/x/x", '"the" is extra'),
        ("Our every prayer is heard tonight", "x/x/x/", '"tonight" is extra'),
        ("The sun rising", "x/x/x", 'a syllable is missing after "sun": x'),
        ("The river runs", "x/,x/", '"river" runs across a rest'),
    ],
)
def test_problem_names_the_offending_word(text, pattern, problem):
    assert check(text, pattern)["lines"][0]["problems"] == [problem]


@given(LINES, st.data())
def test_line_fits_iff_some_pronunciation_has_finite_cost(line, data):
    english = get_language()
    line_variants = english.pronounce_line(split_words(line))
    count = sum(data.draw(st.sampled_from(variants)).syllable_count for variants in line_variants)
    symbols = data.draw(st.text("x/??", min_size=count, max_size=count))
    combinations = [one for one in product(*line_variants) if sum(word.syllable_count for word in one) == count]
    (result,) = check(line, symbols)["lines"]
    assert result["fits"] == any(compute_mismatch_cost(one, symbols) < inf for one in combinations)
    assert result["fits"] == bool(match_pattern(line_variants, parse_pattern(symbols)))
    assert result["fits"] or all(compute_line_stress_cost(one, symbols) == inf for one in combinations)


@given(LINES, st.data())
def test_a_line_still_fits_when_a_position_becomes_flexible(line, data):
    stress = scan(line)["lines"][0]["stress"]
    symbols = "".join(data.draw(st.sampled_from([symbol, symbol, "x"])) for symbol in stress)
    relaxed = "".join(data.draw(st.sampled_from([symbol, "?"])) for symbol in symbols)
    assert check(line, relaxed)["fits"] >= check(line, symbols)["fits"]


@given(LINES, LINES)
def test_the_fast_match_agrees_with_the_alignment_under_a_limit(line, reference):
    english = get_language()
    variants, reference_variants = (english.pronounce_line(split_words(text)) for text in (line, reference))
    pattern = parse_pattern(("x/" * 20)[: sum(word[0].syllable_count for word in variants)])
    limit = compute_max_stress_cost(reference_variants, english) / 2
    result = check_words(split_words(line), variants, pattern, english, limit)
    assert result["fits"] == bool(match_pattern(variants, pattern, limit))


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("My boots lying off in the grass", "x/xx/xx/"),
        ("We went dancing all night", "x/xx//"),
        ("One little light", "/x?/"),
        ("I never said", "/xx/"),
        ("And say goodnight before the tone", "x/x/x/x/"),
        ("a goodnight kiss", "x/x/"),
        ("goodbye", "/x"),
        ("and somehow", "/x/"),
        ("the backyard", "xx/"),
    ],
)
def test_a_trochee_after_a_stress_may_be_weak_and_a_compound_takes_either_stress(text, pattern):
    (line,) = check(text, pattern)["lines"]
    assert (line["fits"], line["remarks"]) == (True, [])


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("the guitar", "x/x"),
        ("the river", "xx/"),
        ("the river", "/xx"),
        ("the river", "?x?"),
        ("old river", "xxx"),
        ("old river", "/x/"),
        ("old guitar", "/xx"),
        ("river runs", "xx/"),
        ("old memory", "/xxx"),
        ("window", "x/"),
        ("contact", "x/"),
        ("goodnight", "xx"),
    ],
)
def test_any_other_primary_stress_in_a_weak_position_fails(text, pattern):
    assert not check(text, pattern)["fits"]


@pytest.mark.parametrize(("word", "noun"), [("popcorn", "pop"), ("moonlight", "moon"), ("sunset", "sun")])
def test_a_noun_compound_with_a_shifted_stress_gets_a_remark(word, noun):
    (line,) = check(word, "x/")["lines"]
    assert line["remarks"] == [f'"{noun}" in "{word}" is usually stressed, in a weak place']


def test_an_override_fixes_the_stress_of_a_compound():
    assert not check("goodnight", "x/", pronunciations={"goodnight": "G UH1 D N AY2 T"})["fits"]


@pytest.mark.parametrize(
    ("text", "pattern", "word", "expected"),
    [
        (
            "I leave it for the mailman",
            "?x/?x/x",
            "it",
            '"it" takes the stress from "leave", so it is sung as "leave IT"',
        ),
        ("my heart is breaking", "/xx/x", "my", '"my" takes the stress from "heart", so it is sung as "MY heart"'),
    ],
)
def test_a_weak_word_stressed_beside_a_demoted_word_adds_a_remark(text, pattern, word, expected):
    (line,) = check(text, pattern)["lines"]
    assert (line["fits"], line["remarks"]) == (True, [expected])
    assert [syllable["text"] for syllable in line["syllables"] if syllable["doubtful"]] == [word]


@pytest.mark.parametrize(
    ("text", "pattern"),
    [("I leave it for the mailman", "x/x/x/x"), ("hold us in the rain", "/x/x/"), ("the cold dark night", "x/x/")],
)
def test_promotion_or_demotion_alone_adds_no_remark(text, pattern):
    assert check(text, pattern)["lines"][0]["remarks"] == []


def test_a_reference_line_may_be_sung_in_strict_alternation():
    assert check("I build on this foundation", against="If God Himself be for me")["fits"]


def test_accumulated_stress_cost_fails_against_a_reference_line():
    reference, shuffled = "the night is long, the road is cold", "night the long is road the cold is"
    assert check(shuffled, "x/x/x/x/")["fits"]
    assert ("the", "off") in find_violations(shuffled, against=reference)
    assert check("rain " * 30, against="rain " * 30)["fits"]


def test_suggested_repairs_pass_the_check():
    (line,) = check("I am going under", "x/x/x")["lines"]
    assert line["mends"] and all(check(repair, "x/x/x")["fits"] for repair in line["mends"])
    assert check("I'm going under", "x/x/x")["lines"][0]["mends"] == []


def test_a_hum_has_a_beat():
    assert check("hmm", scan("hmm")["lines"][0]["beat"])["fits"]


@given(LINES, PATTERN_KINDS)
def test_a_line_fits_its_own_scansion_and_itself(line, kind):
    assert check(line, scan(line)["lines"][0][kind])["fits"]
    assert check(line, against=line)["fits"]


@given(LINES, LINES, PATTERN_KINDS)
def test_the_verdicts_account_for_every_syllable_and_symbol(line, other, kind):
    actual_pattern, expected_pattern = (scan(text)["lines"][0][kind] for text in (line, other))
    (result,) = check(line, expected_pattern)["lines"]
    syllables, verdicts = result["syllables"], {syllable["verdict"] for syllable in result["syllables"]}
    assert "".join(syllable["wanted"] for syllable in syllables) == expected_pattern
    assert "".join(syllable["text"] for syllable in syllables) == line.replace(" ", "")
    assert not {"missing", "extra"} <= verdicts
    assert result["fits"] == (verdicts == {"ok"}) == (not result["problems"])
    if kind != "stress":
        assert result["fits"] == ("".join(syllable["has"] for syllable in syllables) == expected_pattern)
        assert result["fits"] or actual_pattern != expected_pattern


@given(st.text("abeiouystrnÉæİ'7", min_size=1, max_size=12), st.integers(1, 5))
def test_written_syllables_keep_every_letter(word, count):
    syllables = get_language().split_syllables(word, count)
    assert ("".join(syllables), len(syllables)) == (word, count)


def test_a_verse_is_checked_line_by_line_past_its_headings_and_chords():
    reference = "[Verse 1]\nThe kettle sings a quiet tune\nThe windows gather rain"
    text = "[Verse 2]\nG   D\nI [G]left a letter for the moon\nAnd caught the morning train\n\nThe train"
    for result in (check(text, against=reference), check(text, ["x/x/x/x/", "x/x/x/"])):
        assert [(line["line"], line["fits"]) for line in result["lines"]] == [(2, True), (3, True), (5, False)]
        assert not result["fits"]


def test_suggested_pronunciation_makes_the_line_fit():
    (variant,) = check("the record", "xx/")["lines"][0]["readings"]
    assert check("the record", "xx/", pronunciations={variant["word"]: variant["phonemes"]})["fits"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("rain", {}, "either a pattern or a line"),
        ("rain", {"pattern": "/", "against": "snow"}, "either a pattern or a line"),
        ("rain", {"pattern": "1x2"}, "expected a beat"),
        ("[Chorus]", {"pattern": "/"}, "the text has no sung line"),
        ("rain", {"against": ""}, "to check against has no sung line"),
        ("the <110>", {"pattern": "/"}, "has a gap"),
        ("the дождь falls", {"pattern": "/"}, "cannot read 'дождь'"),
        ("дождь", {"pattern": "/"}, "Cyrillic script"),
        ("Eu não sei dizer o que você quer", {"pattern": "/"}, "looks Portuguese: only English can be checked"),
        ("rain", {"pattern": [1]}, "must be a string"),
        ("rain", {"pattern": "/", "pronunciations": ["wind"]}, "must map words to sounds"),
        ("rain", {"pattern": 7}, "must be a string"),
        pytest.param("rain\n" * 1001, {"pattern": "/"}, "limit of 1,000 sung lines", id="long text"),
        ("la " * 101, {"pattern": "/"}, "over the limit of 100 syllables"),
    ],
)
def test_invalid_input_is_rejected(text, options, message):
    with pytest.raises(InputError, match=message):
        check(text, **options)


def test_the_command_marks_the_syllables_and_exits_1(cli):
    status, stdout, _ = cli("check", "an old guitar", "--pattern", "x//x/")
    assert (status, stdout.splitlines()[4]) == (1, 'a syllable is missing after "old": /')
    status, stdout, _ = cli("check", "the guitar", "--against", "the river")
    assert status == 1
    assert stdout.splitlines()[:4] == [
        "line 1  the  gui-  tar",
        "has     x    x     /",
        "wanted  x    /     x",
        "             ^     ^",
    ]


def test_the_command_reads_files_and_prints_json(cli, tmp_path):
    (first := tmp_path / "first.txt").write_text("the river\r\n", encoding="utf-16")
    (second := tmp_path / "second.txt").write_text("a record\n", encoding="utf-8-sig")
    status, stdout, _ = cli("check", "-f", second, "--against-file", first, "--say", "record=wrecker", "--json")
    assert (status, json.loads(stdout)) == (0, check("a record", "x/x", pronunciations={"record": "wrecker"}))


def test_command_requires_a_pattern_or_reference(run_failing_command):
    assert "--pattern" in run_failing_command("check", "rain")


def test_known_words_need_no_torch(list_imports):
    assert not {"torch", "transformers", "gradio"} & list_imports("check", "the river", "-p", "x/x")


def test_syllables_are_hyphenated_as_in_a_dictionary():
    (line,) = check("someone's nowhere near the corner", "?" * 8)["lines"]
    assert " ".join(syllable["text"] for syllable in line["syllables"]) == "some one's no where near the cor ner"
