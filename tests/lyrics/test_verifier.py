"""The verifier, mostly through `check(template=...)`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from versebeat import InputError, check
from versebeat.lyrics.form import Form
from versebeat.lyrics.gaps import find_gaps
from versebeat.lyrics.parody_template import ParodyConstraints, build_parody_template
from versebeat.lyrics.rhythm import match_pattern
from versebeat.lyrics.sheet import Sheet
from versebeat.lyrics.template import build_template
from versebeat.lyrics.text_matching import verify_lines
from versebeat.lyrics.verifier import verify_fill
from versebeat.lyrics.verse_template import build_verse_gaps
from versebeat.prosody.language import get_language
from versebeat.prosody.patterns import parse_pattern

ENGLISH = get_language()
WORDS = "the a river fire every guitar and home memory I tonight beautiful our".split()


def list_violations(text, template):
    lines = check(text, template=template)["lines"]
    return [(line["line"], one["kind"], one["message"]) for line in lines for one in line["violations"]]


@pytest.mark.parametrize(
    ("text", "template"),
    [
        (
            "I found your jacket in my car\nAnd wondered where you are",
            "I found your jacket in my car\n<x/x/x/ rhyme=car>",
        ),
        ("[Verse]\nTHE [G]RIVER, IN THE NIGHT!", "The </x> in the </ rhyme=light>"),
        ("the river runs away", "the </x> </> <x/>"),
        ("in time\nis mine", "in </ near=A>\nis </ near=A>"),
        ("I never show it", "I never </x rhyme=know it>"),
        ("the heaven above", "the <110> above"),
        ("The roads begin to wind\nI lost my mind", "The roads begin to wind\nI lost my </ rhyme=wind>"),
    ],
)
def test_a_text_that_satisfies_its_template_fits(text, template):
    assert check(text, template=template)["fits"]


@pytest.mark.parametrize(
    ("text", "template", "expected"),
    [
        ("I saw the river", "I saw </ >", (0, "rhythm", '"the" is extra')),
        ("I saw home", "I saw <x/>", (0, "rhythm", "a syllable is missing at the start: x")),
        ("I saw", "I saw </>", (0, "rhythm", "a syllable is missing at the start: /")),
        ("the moon", "the </ rhyme=light>", (0, "rhyme", '"moon" does not rhyme with "light"')),
        ("the light", "the </ rhyme=light>", (0, "rhyme", '"light" repeats the word that it must rhyme with')),
        ("in time\nis mine", "in </ rhyme=A>\nis </ rhyme=A>", (1, "rhyme", '"mine" does not rhyme with "time"')),
        ("a sunny day", "<x/x/ with=rainy>", (0, "required_word", '"rainy" is missing')),
        ("[Verse]\nYou saw the moon", "I saw <x/>", (1, "fixed_text", 'the line must read "I saw …"')),
        (
            "I hear the howling wind\nI lost my mind",
            "I hear the howling wind\nI lost my </ rhyme=wind>",
            (1, "rhyme", '"mind" does not rhyme with "wind"'),
        ),
    ],
)
def test_a_violation_names_its_line_kind_and_cause(text, template, expected):
    assert expected in list_violations(text, template)
    assert not check(text, template=template)["fits"]


def test_a_template_needs_as_many_sung_lines_as_the_text():
    with pytest.raises(InputError, match="2 sung lines, and the template has 1"):
        check("the moon\nthe sun", template="the </>")


def test_a_repeated_line_must_repeat():
    sheet = Sheet("Carry the lantern home\nOver the hill\nCarry the lantern home")
    template = build_template(sheet, build_verse_gaps(sheet, ENGLISH), ENGLISH)
    lines = ["Open the window wide", "Under the sun", "open the window wide!"]
    assert verify_lines(template, zip(template.lines, lines, strict=True), {}) == ({0: lines[0], 1: lines[1]}, [])
    _, violations = verify_lines(template, zip(template.lines, [*lines[:2], "Follow the river down"], strict=True), {})
    assert violations == [("repeat", 2, '"Follow the river down" must repeat "Open the window wide"')]


def test_a_banned_word_is_a_violation():
    sheet = Sheet("under the </>")
    template = build_template(sheet, find_gaps(sheet), ENGLISH, banned_words={"moon"})
    assert [one.kind for one in verify_fill(template, {0: "Moon"}, 0)] == ["banned_word"]
    assert list(verify_fill(template, {0: "sun"}, 0)) == []


@pytest.mark.parametrize(
    ("fill", "expected_kinds"),
    [
        ("I saw a spider in the gloom", []),
        ("I saw an spider in the gloom", ["article"]),
        ("I saw a spider on the broom", ["rhyme"]),
        ("I saw a spider in the hall", ["rhyme"]),
        ("I saw a big spider in the gloom", ["rhythm"]),
    ],
)
def test_a_parody_line_keeps_the_form_of_its_original(fill, expected_kinds):
    form = Form(Sheet("I left a candle in the room\nYou swept it up and broke the broom"), ENGLISH)
    template = build_parody_template(form, ParodyConstraints())
    assert sorted(one.kind for one in verify_fill(template, {0: fill}, 0)) == expected_kinds


@given(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=4),
    st.lists(st.sampled_from(["x", "/", "?", "/,"]), min_size=1, max_size=6),
)
def test_the_fast_match_agrees_with_the_syllable_alignment(words, symbols):
    spec = "".join(symbols)
    is_match = bool(match_pattern(ENGLISH.pronounce_line(words), parse_pattern(spec)))
    assert is_match == check("[Verse]\n" + " ".join(words), spec)["fits"]
