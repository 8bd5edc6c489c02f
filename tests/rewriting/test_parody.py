import re

import pytest

from versebeat import InputError, check, rhyme_kind, scan
from versebeat.lyrics.form import Form
from versebeat.lyrics.parody_template import ParodyConstraints, build_parody_template
from versebeat.lyrics.sheet import Sheet
from versebeat.modeling.tasks.config import InfillConfig
from versebeat.modeling.tasks.rewriting.line_scorers import LineScorers
from versebeat.modeling.tasks.runner import TaskRunner
from versebeat.prosody.language import get_language

VERSE = (
    "I left my heart in an empty room\nThe rain was falling down\nYou swept it up with a broom\nAnd drove out of town"
)
SONG = """[Verse 1]
[G]Nobody knows the [D]trouble at home
I walk along the foam (oh oh)

[Chorus]
Carry the light, carry the light
We sail tonight
So carry the light, carry the light (x2)
"""


def parse_form(text):
    return Form(Sheet(text), get_language())


def list_gaps(text, **constraints):
    return build_parody_template(parse_form(text), ParodyConstraints(**constraints)).gaps


@pytest.fixture(scope="module")
def parody(fill, embedder):
    def run_parody(text, scorers=("prior",), progress=None, **constraints):
        config = InfillConfig(top_k=2, theme="my cat", scorers=scorers, theme_model=embedder)
        runner = TaskRunner(lambda: fill.registry, config, progress=progress)
        return runner.write_parody(build_parody_template(parse_form(text), ParodyConstraints(**constraints)))

    return run_parody


def assert_same_form(new, old):
    assert check(new, against=old)["fits"]
    assert [line["syllables"] for line in scan(new)["lines"]] == [line["syllables"] for line in scan(old)["lines"]]
    before, after = parse_form(old), parse_form(new)
    assert after.repeats == before.repeats
    for number, rhyme in before.scheme.items():
        assert get_language().rhymer.classify_rhyme(
            after.get_line_ending(number), after.get_line_ending(rhyme.partner)
        ) in (
            rhyme.kind,
            "perfect",
        )


def apply_replacements(text, replacements, key):
    lines = text.split("\n")
    for one in reversed(replacements):
        lines[one["line"]] = lines[one["line"]][: one["start"]] + key(one) + lines[one["line"]][one["end"] :]
    return "\n".join(lines)


@pytest.mark.parametrize("scorers", ["prior", "writer masked"])
def test_every_line_is_new_and_keeps_its_form_and_rhyme_sound(parody, scorers):
    result = parody(VERSE, scorers.split())
    assert_same_form(result["text"], VERSE)
    for new, old in zip(result["text"].splitlines(), VERSE.splitlines(), strict=True):
        assert new != old
        assert rhyme_kind(new, old) == "perfect"


def test_any_one_alternative_can_be_swapped_in(parody):
    steps = []
    replacements = parody(VERSE, progress=lambda *step: steps.append(step), keep_rhymes=False)["replacements"]
    assert steps == [(1, 4), (2, 4), (3, 4), (4, 4)]
    assert sum(len(one["alternatives"]) for one in replacements) >= 4
    for chosen in replacements:
        for words in [chosen["replacement"], *chosen["alternatives"]]:
            changed = [one | {"written": words} if one is chosen else one for one in replacements]
            assert_same_form(apply_replacements(VERSE, changed, lambda one: one["written"]), VERSE)


def test_a_song_keeps_its_tags_chords_repeats_and_hook(parody):
    result = parody(SONG)
    assert_same_form(result["text"], SONG)
    assert apply_replacements(SONG, result["replacements"], lambda one: one["written"]) == result["text"]
    lines = result["text"].splitlines()
    assert re.findall(r"\[.*?\]|\(.*?\)", result["text"]) == re.findall(r"\[.*?\]|\(.*?\)", SONG)
    assert re.fullmatch(r"(.+ the .+), \1", lines[5].lower())
    assert lines[5] != SONG.splitlines()[5]
    assert lines[7].lower() == f"so {lines[5].lower()} (x2)"


def test_locks_hold_and_the_rest_rhymes_with_them(parody):
    text = parody(VERSE, locked_words={"heart", "room"}, locked_lines=[3], keep_rhymes=False)["text"]
    assert_same_form(text, VERSE)
    assert re.fullmatch(".+ heart .+ room", text.splitlines()[0])
    assert text.splitlines()[3] == VERSE.splitlines()[3]


def test_required_words_are_included(parody):
    text = parody(VERSE, required_words=["Zorblax", "tuna", "crown"])["text"]
    assert_same_form(text, VERSE)
    assert all(word.lower() in text.lower() for word in ["Zorblax", "tuna", "crown"])


def test_required_words_share_a_line_if_there_are_too_few_lines(parody):
    text = parody("I left my heart in an empty room", required_words=["Grace", "forty"])["text"]
    assert {"Grace", "forty"} <= set(text.split())


def test_a_chosen_word_replaces_its_original_and_moves_its_rhyme(parody):
    song = "My Bonnie is here in the room\nMy Bonnie has broken the broom"
    result = parody(song, chosen_words=[("Bonnie", "Priya", None), ("room", "rain", 0)])
    first, second = result["text"].splitlines()
    assert re.fullmatch(r"\S+ Priya .+ rain", first) and " Priya " in second
    assert rhyme_kind(second, "rain") == "perfect"
    assert apply_replacements(song, result["replacements"], lambda one: one["written"]) == result["text"]


def test_a_rhyme_of_two_words_keeps_its_weak_word():
    gaps = list_gaps("I love you and you know it\nI am afraid to show it")
    assert [(gap.span.text.split()[-1], str(gap.rhyme_target)) for gap in gaps] == [("know", "know"), ("show", "show")]


def test_an_opening_and_stays_only_in_a_line_that_is_repeated():
    gaps = list_gaps("And we drove home\nSo let it rain\nLet it rain", keep_hook=False)
    assert [gap.span.text for gap in gaps] == ["And we drove home", "let it rain"]


def test_the_pseudo_nll_covers_a_lines_last_words_and_needs_the_masked_model(fill):
    lines = [(("we", "drove", "home", "late"), 4), (("we", "drove", "home", "late"), 1)]
    whole, opening = LineScorers(fill.registry, ["prior", "masked"]).compute_pseudo_nll(lines)
    assert whole > opening > 0
    assert LineScorers(fill.registry, ["prior"]).compute_pseudo_nll(lines) == [0, 0]


def test_a_hook_can_be_rewritten():
    (gap,) = list_gaps("Carry the light\nCarry the light", keep_hook=False)
    assert (gap.span.text, len(gap.copies)) == ("Carry the light", 1)


@pytest.mark.parametrize("text", ["", "[Intro]\nG D Em", "la la la"])
def test_a_text_with_nothing_to_write_comes_back(parody, text):
    assert parody(text) == {"text": text, "replacements": []}


@pytest.mark.parametrize(
    ("text", "constraints", "cause"),
    [
        ("My Bonnie lies", {"chosen_words": [("Bonnie", "Marie", None)]}, "with the stress /x"),
        ("My Bonnie lies", {"chosen_words": [("ocean", "Priya", None)]}, "not in the text"),
        ("I <x/>", {}, "has a gap: fill it first"),
        ("Go home", {"required_words": ["refrigerator"]}, "room for 'refrigerator'"),
        ("The river runs " * 9, {}, "over the limit of 32 syllables"),
        ("\n".join(f"Line {number}" for number in range(301)), {}, "limit of 300 sung lines"),
    ],
    ids=["chosen stress", "chosen missing", "gap", "no room", "long line", "long song"],
)
def test_bad_input_is_refused(parody, text, constraints, cause):
    with pytest.raises(InputError, match=cause):
        parody(text, **constraints)
