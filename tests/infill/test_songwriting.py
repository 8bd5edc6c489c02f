import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from versebeat import InputError, check, rhyme_kind, scan
from versebeat.modeling.tasks.infill import vocabulary_bias
from versebeat.prosody.language import get_language

ENGLISH = get_language()
STRESSES = st.sampled_from(["/", "x/", "/x/", "?/", "x/x/", "xx/"])


def get_fill_words(candidate, gap=0):
    return candidate["fills"][gap]["text"].lower().split()


def get_rhyme_keys(word):
    return set().union(*map(ENGLISH.rhymer.get_rhyme_keys, ENGLISH.get_variants(word)))


def require_candidates(candidates, minimum_count=2):
    assert len(candidates) >= minimum_count
    return candidates


def list_first_fills(candidates):
    assert candidates
    return [" ".join(get_fill_words(candidate)) for candidate in candidates]


@settings(max_examples=8)
@given(STRESSES, STRESSES, STRESSES, st.sampled_from(["light", "rain", "sea"]))
def test_stress_and_rhyme_hold_together(fill, one, two, three, word):
    text = f"I saw <{one} rhyme=A>\nand <{two} rhyme={word}> came <{three} rhyme=A>"
    for candidate in require_candidates(fill(text, top_k=3)):
        words = [get_fill_words(candidate, gap) for gap in range(3)]
        for expected, found in zip((one, two, three), words, strict=True):
            assert check(" ".join(found), expected)["fits"] or check(candidate["sequence"], template=text)["fits"]
        for ending, partner in ((words[0][-1], words[2][-1]), (words[1][-1], word)):
            assert ending != partner
            assert get_rhyme_keys(ending) & get_rhyme_keys(partner)


def test_a_near_rhyme_serves_where_no_rhyme_does(fill):
    with pytest.raises(InputError, match="near=month would work"):
        fill("all the </ rhyme=month>")
    for candidates in (fill("all the </ near=month>"), fill("all the </ rhyme=month>", near_rhyme=True)):
        assert all(rhyme_kind(text, "month") == "near" for text in list_first_fills(candidates))


@pytest.mark.parametrize("gap", ["<000>", "<VVC>", "<CCCCCCV>", "<10000000000>"])
def test_the_nearest_patterns_can_be_filled(fill, gap):
    with pytest.raises(InputError, match="nearest") as error:
        fill(f"the {gap} sea")
    offered = re.findall("<[^>]+>", str(error.value))[1:]
    assert len(fill([f"the {pattern} sea" for pattern in offered], top_k=1)) == 3


def test_a_rhyme_that_the_rhythm_rules_out_says_what_would_work(fill):
    with pytest.raises(InputError, match=r"cannot rhyme with 'river': its rhymes need a pattern that ends in .*</x>"):
        fill("by the </ rhyme=river>")


def test_too_many_partners_for_any_rhyme_are_refused(fill):
    with pytest.raises(InputError, match="other gaps labelled A"):
        fill("a </ rhyme=A>\n" * 300)


def test_banned_words_are_not_offered(fill):
    usual = list_first_fills(fill("under the </> tonight"))
    assert not set(usual) & set(list_first_fills(fill("under the </> tonight", banned_words=", ".join(usual).upper())))


def test_candidates_differ_in_their_content_words(fill):
    gists = [
        tuple(filter(ENGLISH.is_content_word, text.split()))
        for text in list_first_fills(fill("I walked into <x/> alone", top_k=10))
    ]
    assert len(set(filter(None, gists))) == len(list(filter(None, gists))) > 5


def test_a_modern_line_gets_fewer_dated_words_than_an_old_one(fill):
    def count_archaic_words(text, **options):
        return len(
            {"thy", "thee", "thou", "doth", "thine", "o'er"} & set(list_first_fills(fill(text, top_k=10, **options)))
        )

    old = "O lady fair, thou hast <10> wish"
    assert count_archaic_words(old) > count_archaic_words("Hey baby, you got <10> wish") == 0


def test_a_theme_lifts_its_words_but_pays_for_only_one_in_a_fill(fill, monkeypatch):
    class Scale:
        def __init__(self, _, keys):
            self.compute_similarities = lambda theme: np.isin(keys, theme.split()) * 1.0

    monkeypatch.setattr(vocabulary_bias, "ThemeSimilarity", Scale)
    monkeypatch.setattr(fill.registry, "load_embedder", lambda *_: "mock embedder")
    line, theme = "I dream about the </x> every night", "harbor anchor"
    assert "harbor" not in list_first_fills(fill(line, theme=theme, strength=0))
    assert "harbor" in list_first_fills(fill(line, theme=theme, strength=3))
    assert "anchor harbor" not in list_first_fills(fill("I dream about the </x/x> every night", theme=theme))


def test_a_new_verse_keeps_the_tags_the_stress_and_the_rhyme_scheme(fill):
    verse = "[Verse]\nThe kettle starts to sing\nI leave the porch light on,\nThe phone will never ring\n"
    for candidate in require_candidates(fill(verse, new_verse=True, top_k=2)):
        tag, *lines = scan(candidate["sequence"])["lines"]
        endings = [line["words"][-1]["text"].lower() for line in lines]
        assert (tag["text"], lines[1]["text"][-1]) == ("[Verse]", ",")
        assert check(candidate["sequence"], [line["stress"] for line in scan(verse)["lines"][1:]])["fits"]
        assert endings[0] != endings[2]
        assert get_rhyme_keys(endings[0]) & get_rhyme_keys(endings[2])


def test_a_new_verse_keeps_repeats_chords_quotes_and_backing_vocals(fill):
    verse = '[G]"Carry the lan[D]tern home" (oh oh)\nOver the hill\nSo carry the lantern home\n'
    (candidate,) = fill(verse, new_verse=True, top_k=1)
    first, _, last = candidate["sequence"].splitlines()
    words = re.fullmatch(r'\[G\]"(.*\[D\].*)" \(oh oh\)', first)[1].replace("[D]", "")
    assert last.lower() == f"so {words.lower()}"


@settings(max_examples=10)
@given(st.text("x/", min_size=2, max_size=9))
def test_every_whole_line_passes_check_and_ends_validly(fill, pattern):
    for candidate in require_candidates(fill(f"The ship was rolling on the waves\n<{pattern}>", top_k=3)):
        assert check(candidate["fills"][0]["text"], pattern)["fits"]
        assert not ENGLISH.is_invalid_line_ending(get_fill_words(candidate)[-1])


@pytest.mark.parametrize("word", ["gasoline", "Zorblatting"])
def test_a_fill_contains_its_required_word(fill, word):
    for candidate in require_candidates(fill(f"We drove all day\nand <x/x/x/x/ with={word} rhyme=light>")):
        assert word in candidate["fills"][0]["text"].split()
        assert get_rhyme_keys(get_fill_words(candidate)[-1]) & get_rhyme_keys("light")


@pytest.mark.parametrize(
    ("gap", "cause"),
    [
        ("<// with=river>", "no position for 'river'"),
        ("</x with=one two three four five>", "1 to 4 words"),
        ("</x with=river stone>", "cannot contain 'river stone'"),
        ("</ with=piss>", "blocklisted"),
    ],
)
def test_a_required_word_that_cannot_fit_is_named(fill, gap, cause):
    with pytest.raises(InputError, match=cause):
        fill(f"down by the {gap}")


def test_several_required_words_share_a_gap_and_keep_their_capitals(fill):
    for candidate in require_candidates(fill("And so <x/x/x/x/ with=Rose, forty> again")):
        assert {"Rose", "forty"} <= set(candidate["fills"][0]["text"].split())


def test_no_word_crosses_a_rest(fill):
    for candidate in require_candidates(fill("I sang <x/,x/> to you")):
        assert check(candidate["fills"][0]["text"], "x/,x/")["fits"]


def test_a_rhyme_may_be_a_phrase(fill):
    found = list_first_fills(fill("I never tried to </x rhyme=know it>", top_k=20))
    assert all(rhyme_kind(text, "know it") == "perfect" for text in found)
    assert any(text.endswith(" it") for text in found)


def test_a_rhyme_takes_the_reading_that_its_word_has_in_the_text(fill):
    for line, alike in (("I hear the howling wind", "sinned"), ("The roads begin to wind", "find")):
        assert all(
            get_rhyme_keys(text) & get_rhyme_keys(alike)
            for text in list_first_fills(fill(f"{line}\nAnd I have </ rhyme=wind>"))
        )


def test_a_word_is_offered_only_as_its_line_would_read_it(fill):
    assert "wind" not in list_first_fills(fill("My hair was blowing in the </ rhyme=find>", top_k=100))


def test_no_obscenity_is_offered(fill):
    assert not any(map(ENGLISH.is_blocklisted, list_first_fills(fill("all the </ rhyme=kiss>", top_k=100))))


def test_the_songs_own_name_can_be_offered(fill):
    assert "marlo" in list_first_fills(fill("I used to call you Marlo\nand now it's </x rhyme=Carlo>", top_k=20))
