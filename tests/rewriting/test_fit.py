import json
import re

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from versebeat import InputError, check, rhyme_kind, scan
from versebeat.utils.errors import UnfillableError

WISH = "I really wish that you would come back home"
DRAFTS = [WISH, "The wind is tearing at my worn-out coat", "Siobhan, I never wanted 17 of them", "WE WERE DANCING"]
SHIPPED = ("--scorers", "byt5,prior")


def list_sequences(candidates):
    assert candidates
    return [candidate["sequence"] for candidate in candidates]


@pytest.mark.parametrize("scorers", [["byt5", "prior"], ["writer"]])
def test_results_fit_differ_and_have_a_gaps_keys(fill, embedder, scorers):
    found = fill(WISH, fit="x/x/x/", scorers=scorers, theme_model=embedder)
    assert len(set(list_sequences(found))) == 5
    assert [one["score"] for one in found] == sorted((one["score"] for one in found), reverse=True)
    gap = fill("I <x/>", top_k=1)[0]
    for candidate in found:
        (change,) = candidate["fills"]
        assert (candidate.keys(), change.keys() - {"dropped"}) == (gap.keys(), gap["fills"][0].keys())
        assert (change["start"], change["end"], change["stress"]) == (0, len(WISH), "x/x/x/")
        assert change["text"] == candidate["sequence"]
        assert check(candidate["sequence"], "x/x/x/")["fits"]


@settings(max_examples=8, phases=[Phase.explicit, Phase.generate])
@example(draft="WE WERE DANCING", feet=["x/", "x/"])
@given(st.sampled_from(DRAFTS), st.lists(st.sampled_from(["x/", "xx/", "/x", "x/,", "?"]), min_size=2, max_size=5))
def test_every_result_passes_check_and_keeps_a_negation(fill, draft, feet):
    try:
        found = list_sequences(fill(draft, fit="".join(feet)))
    except UnfillableError as error:
        nearest = re.findall(r"\(([x/]+)\)", str(error))
        assert all(fill(draft, fit=pattern) for pattern in nearest[1:])
        found, feet = list_sequences(fill(draft, fit=nearest[0])), nearest[:1]
    for line in found:
        assert check(line, "".join(feet))["fits"]
        assert line.isupper() == draft.isupper()
        assert "never" not in draft or re.search("never|not|n't", line, re.IGNORECASE)


def test_a_beat_can_be_fitted(fill):
    beat = scan("I wish you'd come home")["lines"][0]["beat"]
    assert all(check(line, beat)["fits"] for line in list_sequences(fill(WISH, fit=beat)))


def test_a_line_that_fits_comes_back_first_as_it_was_typed(fill):
    text = "  the [G]rain is (softly) fall-ing down!\r\n"
    first, *others = list_sequences(fill(text, fit="x/x/x/x/"))
    assert first == text
    assert others
    assert text not in others


def test_a_verse_keeps_its_markup_repeats_rhymes_and_fitting_lines(fill):
    text = "[Verse]\n[G]I am waiting in the [D]rain\nI hear the evening train\n\nI am waiting in the rain (x2)\n"
    candidates = fill(text, fit="x/x/x/", top_k=3)
    assert len(candidates) == 3
    for candidate in candidates:
        heading, first, second, blank, again = candidate["sequence"].splitlines()
        assert (heading, second, blank) == ("[Verse]", "I hear the evening train", "")
        assert re.findall(r"\[.\]", first) == ["[G]", "[D]"]
        assert re.sub(r"\[.\]", "", first) + " (x2)" == again
        assert [change["line"] for change in candidate["fills"]] == [1, 4]
    assert fill(text, fit="x/x/x/")[0]["fills"][0]["text"].endswith("rain")


def test_lines_take_the_rhythm_of_other_lines_in_turn(fill):
    model, text = "The kettle sings a quiet tune\nAll the day", f"{WISH}\nI am alone\nThe summer ended much too quickly"
    assert all(check(verse, against=model)["fits"] for verse in list_sequences(fill(text, against=model)))


@pytest.mark.parametrize("word", ["light", "star"])
def test_a_rhyme_that_is_asked_for_is_there(fill, word):
    for line in list_sequences(fill("I left my jacket in your car", fit=f"x/x/x/x/x/ rhyme={word}")):
        assert rhyme_kind(line, word) == "perfect"


def test_lines_with_one_label_rhyme(fill):
    for verse in list_sequences(fill("I am waiting in the rain\nYou never call", fit="x/x/x/ rhyme=A", top_k=2)):
        assert rhyme_kind(*verse.splitlines()) == "perfect"


def test_a_word_can_be_kept_or_banned(fill):
    assert all("really" in line.lower() for line in list_sequences(fill(WISH, fit="x/x/x/x/ with=really")))
    assert not any("you'd" in line.lower() for line in list_sequences(fill(WISH, fit="x/x/x/", banned_words="you'd")))


def test_a_draft_that_cannot_be_fitted_is_told_the_nearest_lengths_that_can(fill):
    draft = "My grandmother's piano never left Philadelphia"
    with pytest.raises(UnfillableError, match=r"line 1 cannot be fitted to x/ .* nearest lengths") as caught:
        fill(draft, fit="x/")
    nearest = re.findall(r"(\d+) \(([x/]+)\)", str(caught.value))
    assert len(nearest) == 3
    for length, pattern in nearest:
        assert int(length) == len(pattern)
        assert check(fill(draft, fit=pattern)[0]["sequence"], pattern)["fits"]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", {"fit": "x/"}, "no sung line"),
        ("I <x/>", {"fit": "x/"}, "has a gap"),
        (WISH, {"fit": "12"}, "pattern '12' is malformed"),
        (WISH, {"fit": 7}, "must be a string"),
        (WISH, {"fit": ""}, "either a pattern or a line"),
        (WISH, {"fit": "x/", "against": "a day"}, "either a pattern or a line"),
        (WISH, {"fit": "x/x/ with=moon"}, "does not have 'moon'"),
        ("river " * 25, {"fit": "x/"}, "limit of 48 syllables"),
        pytest.param("the river\n" * 301, {"fit": "x/"}, "limit of 300 sung lines", id="long draft"),
    ],
)
def test_bad_input_is_refused(fill, text, options, cause):
    with pytest.raises(InputError, match=cause):
        fill(text, **options)


def test_a_line_that_cannot_be_repaired_does_not_abort_the_verse(fill):
    unfittable = "My grandmother's piano never left Philadelphia"
    candidate = fill(f"{unfittable}\n{WISH}", fit=["x/", "x/x/x/"])[0]
    first, second = candidate["sequence"].splitlines()
    assert (first, check(second, "x/x/x/")["fits"]) == (unfittable, True)
    (error,) = candidate["errors"]
    assert error["line"] == 0
    assert "line 1 cannot be fitted to x/" in error["message"]
    assert [change["line"] for change in candidate["fills"]] == [1]


def test_the_command_fits_a_draft_to_a_tune(cli):
    draft = f"{WISH}\nI am waiting in the rain"
    status, out, _ = cli("fit", draft, "--melody", "8.6", "--json", "-k", "2", *SHIPPED)
    assert status == 0
    assert [cli("check", verse, "--melody", "8.6")[0] for verse in list_sequences(json.loads(out))] == [0, 0]


def test_the_command_refuses_bad_input(run_failing_command):
    assert "malformed" in run_failing_command("fit", WISH, "-p", "12")
    assert "--top-k" in run_failing_command("fit", WISH, "-p", "x/", "-k", "0")


def test_check_offers_the_model_repairs_on_request(cli):
    arguments = "check", "The summer ended much too quickly", "-p", "x/x/x/x/", "--json"
    assert json.loads(cli(*arguments)[1])["lines"][0]["mends"] == []
    mends = json.loads(cli(*arguments, "--mend", *SHIPPED)[1])["lines"][0]["mends"]
    assert mends
    assert all(check(mend, "x/x/x/x/")["fits"] for mend in mends)
