"""The loop, with a generator that knows only text."""

import pytest

from versebeat.lyrics.fit_template import build_fit_template
from versebeat.lyrics.gaps import find_gaps
from versebeat.lyrics.repair.repairer import LineRepairer
from versebeat.lyrics.sheet import Sheet
from versebeat.lyrics.template import build_template
from versebeat.modeling.tasks.loop import Proposal, ProposalGroup, complete_templates
from versebeat.modeling.tasks.results import render_candidates
from versebeat.prosody.language import get_language
from versebeat.utils.errors import UnfillableError


class ScriptedGenerator:
    def __init__(self, *texts_by_gap):
        self.texts_by_gap = texts_by_gap

    def generate_proposals(self, drafts, add_steps):
        for index, texts in enumerate(self.texts_by_gap):
            yield ProposalGroup(drafts[0], [index], [Proposal({index: text}) for text in texts])
            add_steps(1)


def parse_template(text):
    sheet = Sheet(text)
    return build_template(sheet, find_gaps(sheet), get_language())


def run_loop(template, *texts_by_gap, **options):
    return render_candidates(complete_templates([template], ScriptedGenerator(*texts_by_gap), **options)[0])


def list_sequences(candidates):
    return [candidate["sequence"] for candidate in candidates]


def test_only_verified_proposals_are_returned():
    candidates = run_loop(parse_template("Under <x/ rhyme=June>"), ["the sun", "the moon", "a big balloon", "a spoon"])
    assert list_sequences(candidates) == ["Under the moon", "Under a spoon"]
    assert candidates[0]["fills"][0]["stress"] == "x/"


def test_a_near_miss_is_repaired_and_ranked_after_valid_proposals():
    texts = ["I am waiting by the river", "we walked beside the river"]
    candidates = run_loop(parse_template("<x/x/x/x>"), texts, repairer=LineRepairer(1))
    assert list_sequences(candidates) == ["We walked beside the river", "I'm waiting by the river"]


def test_a_later_gap_is_verified_against_the_best_earlier_fill():
    template, steps = parse_template("The </ rhyme=A>\nThe </ rhyme=A>"), []
    candidates = run_loop(template, ["night"], ["moon", "light"], progress=lambda *step: steps.append(step))
    assert list_sequences(candidates) == ["The night\nThe light"]
    assert steps == [(1, 2), (2, 2)]


def test_a_reranker_orders_the_valid_proposals():
    candidates = run_loop(
        parse_template("The </>"), ["sun", "river", "moon"], reranker=lambda group: group.proposals[::-1]
    )
    assert list_sequences(candidates) == ["The moon", "The sun"]


def test_a_gap_with_no_valid_proposal_and_no_original_is_an_error():
    with pytest.raises(UnfillableError, match="line 1"):
        run_loop(parse_template("The </>"), ["river"])


def test_a_line_with_no_valid_proposal_keeps_its_original_and_is_reported():
    template = build_fit_template("[Verse]\nThe long and winding river\nThe big old moon", "x/", None, get_language())
    (candidate,) = run_loop(template, ["a river"], ["the moon"])
    assert candidate["sequence"] == "[Verse]\nThe long and winding river\nThe moon"
    assert [error["line"] for error in candidate["errors"]] == [1]
