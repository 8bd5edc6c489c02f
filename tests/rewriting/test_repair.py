"""The changes that need no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from versebeat import check
from versebeat.lyrics.repair.edits import build_full_spaces, tokenize_line
from versebeat.lyrics.repair.phrasings import get_equivalents, get_phrases
from versebeat.lyrics.repair.synonyms import find_synonyms, generate_tense_changes
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import split_words

WORDS = "I am you are do not really never want to somebody the river because it's going until tomorrow rain".split()


def list_repairs(line, pattern):
    return check(f"[Verse]\n{line}", pattern)["lines"][0]["mends"]


@pytest.mark.parametrize(
    ("line", "pattern", "best"),
    [
        ("I am waiting by the river", "x/x/x/x", "I'm waiting by the river"),
        ("I'm waiting by the river", "/x/x/x/x", "I am waiting by the river"),
        ("SOMEBODY TOLD ME, DARLING", "/x/x/x", "SOMEONE TOLD ME, DARLING"),
        ("it’s been a very rainy day", "x/x/x/", "it’s been a rainy day"),
    ],
)
def test_the_least_change_comes_first_in_the_lines_own_style(line, pattern, best):
    assert list_repairs(line, pattern)[0] == best


def test_a_line_does_not_end_on_a_contraction_that_needs_more():
    assert "You know how cold I'm" not in list_repairs("You know how cold I am", "?????")


def test_a_becomes_an_before_a_vowel():
    found = list_repairs("A very open door", "????")
    assert "An open door" in found
    assert "A open door" not in found


def test_a_deletion_costs_more_if_it_breaks_a_dependency():
    deletions = build_full_spaces(tokenize_line("I left it in the back of your car", get_language()), get_language())[
        0
    ].deletions
    runs = {"the back of": (4, 7), "of your car": (6, 9), "your": (7, 8), "car": (8, 9)}
    extra = {
        name: deletions.compute_span_cost(*run) - sum(deletions.word_costs[slice(*run)]) for name, run in runs.items()
    }
    assert extra["the back of"] == extra["of your car"] < extra["your"] < extra["car"]


@given(
    st.lists(st.sampled_from(WORDS), min_size=2, max_size=7), st.integers(-2, 2), st.sampled_from(["x/", "/x", "??"])
)
def test_every_repair_passes_check_and_keeps_each_negation(words, change, foot):
    line = " ".join(words)
    length = sum(readings[0].syllable_count for readings in get_language().pronounce_line(words)) + change
    pattern = (foot * 16)[: max(length, 1)]
    for repair in list_repairs(line, pattern):
        assert check(repair, pattern)["fits"]
        negations = [word for word in split_words(repair.lower()) if word in ("not", "never") or word.endswith("n't")]
        assert len(negations) == words.count("not") + words.count("never")


def test_check_offers_repairs_without_torch(list_imports, cli):
    status, out, _ = cli("check", "I am waiting by the river", "-p", "x/x/x/x")
    assert status == 1
    assert "try: I'm waiting by the river" in out
    assert "torch" not in list_imports("check", "I'm waiting by the river", "-p", "x/x/x/x")


def test_synonyms_take_the_form_of_the_word():
    assert {"photos", "pictures"} <= find_synonyms(["photographs"], ["NOUN"]).keys()
    assert {"began"} <= find_synonyms(["started"], ["VERB"]).keys()
    assert (0, 2, "walked") in generate_tense_changes(["were", "walking"], ["AUX", "VERB"])


def test_every_listed_word_is_in_the_lexicon():
    phrases = [
        phrase
        for section in ("same", "close", "adjectives", "verbs", "nouns")
        for others in get_equivalents(section).values()
        for phrase in others
    ]
    phrases += [
        phrase for section in ("openers", "leads", "fillers", "links", "closers") for phrase in get_phrases(section)
    ]
    assert {word for word in split_words(" ".join(phrases)) if not get_language().get_known_variants(word)} == set()
