import random

import pytest

from versebeat.modeling.decoding.vocabulary import load_vocabulary
from versebeat.modeling.decoding.vocabulary.rhyme_dictionary import rhyme_kind
from versebeat.prosody.language import get_language


def parse_pairs(text):
    return [pair.strip().split("/") for pair in text.split(",")]


def score_rhyme(first, second):
    english = get_language()
    return english.rhymer.score_rhyme(*english.pronounce_lines([first.split(), second.split()]))


@pytest.mark.parametrize(
    ("first", "second"),
    parse_pairs(
        """night/light, rain/again, of/love, been/in, gone/on, gone/dawn, thought/lot, free/eternity, see/destiny,
        fire/higher, liar/wire, hour/power, are/star, here/year, fear/disappear, doer/newer, hold her/shoulder,
        know it/poet, know it/show it, wind/sinned, eyes/realize, your/door, poor/more, heaven/seven, crying/dying,
        was/because, sorrow/tomorrow, loyal/oil, prince/hints, Night!/‘light’"""
    ),
)
def test_ordinary_rhymes_are_perfect(first, second):
    assert rhyme_kind(first, second) == "perfect"


@pytest.mark.parametrize(
    ("first", "second"),
    parse_pairs("time/mine, love/move, baby/me, happiness/less, door hinge/orange, know it/take it, waiting/lady"),
)
def test_slant_rhymes_are_near(first, second):
    assert rhyme_kind(first, second) == "near"


@pytest.mark.parametrize(("first", "second"), parse_pairs("nice/peace, fried/need, won/on, kept/wrapped, sowed/loud"))
def test_proper_noun_and_erroneous_entries_are_not_perfect_rhymes(first, second):
    assert rhyme_kind(first, second) != "perfect"


@pytest.mark.parametrize(
    ("first", "second"), parse_pairs("running/walking, baby/city, heart/hot, cat/dog, can/sun, for/her, pure/time")
)
def test_weak_endings_and_weak_forms_make_no_rhyme(first, second):
    assert rhyme_kind(first, second) is None


def test_a_heteronym_in_a_phrase_rhymes_only_in_its_sense_there():
    assert rhyme_kind("in the wind", "find") != "perfect"
    assert rhyme_kind("wind", "find") == "perfect"


def test_similar_consonants_and_longer_matches_score_higher():
    assert 1 > score_rhyme("time", "mine") > score_rhyme("time", "rise") > 0
    assert score_rhyme("holy water", "only hotter") == 1
    assert score_rhyme("cold rain", "old gate") > score_rhyme("cold rain", "big gate") > 0


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("mesa", "beleza", "perfect"),
        ("céu", "papel", "perfect"),
        ("paz", "mais", "perfect"),
        ("amar-te", "parte", "perfect"),
        ("saudade", "tarde", "near"),
        ("amor", "mar", None),
    ],
)
def test_portuguese_rhymes(first, second, kind):
    assert rhyme_kind(first, second, "pt") == kind


@pytest.mark.parametrize("code", ["en", "pt"])
def test_vocabulary_rhyme_search_matches_rhymer(code):
    language = get_language(code)
    vocabulary, rhymer, rng = load_vocabulary(language), language.rhymer, random.Random(0)
    for entry_id in rng.sample(range(len(vocabulary)), 25):
        target = [[vocabulary.get_pronunciation(entry_id)]]
        scores = dict(zip(*vocabulary.find_rhymes(target, near=True), strict=True))
        assert set(vocabulary.find_rhymes(target)[0]) == {other_id for other_id, value in scores.items() if value == 1}
        for other_id in rng.sample(range(len(vocabulary)), 200) + list(scores)[:50]:
            line = [[vocabulary.get_pronunciation(other_id)]]
            assert rhymer.score_rhyme(target, line) == pytest.approx(scores.get(other_id, 0))
            assert rhymer.score_rhyme(line, target) == pytest.approx(scores.get(other_id, 0))
            shared_keys = rhymer.get_rhyme_keys(target[0][0]) & rhymer.get_rhyme_keys(line[0][0])
            assert bool(shared_keys) == (scores.get(other_id) == 1)
