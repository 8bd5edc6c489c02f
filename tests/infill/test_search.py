import itertools

import numpy as np
import pytest
import torch
from transformers import pipeline

from versebeat.modeling.decoding.context import Context, tokenize_line
from versebeat.modeling.decoding.lattice import Lattice
from versebeat.modeling.decoding.scorer import GAP_KINDS, GapRequest
from versebeat.modeling.decoding.scorers.ranking import compute_feature_weights, read_ranking
from versebeat.modeling.decoding.vocabulary import load_vocabulary
from versebeat.modeling.prompts import PromptFormat
from versebeat.modeling.training.weights import RankingExample, fit_weights
from versebeat.prosody.language import get_language
from versebeat.prosody.patterns import Pattern, parse_pattern
from versebeat.prosody.stress import compute_stress_cost

VOCABULARY = load_vocabulary(get_language())
CONTEXT = Context(tokenize_line("We heard"), "", tokenize_line("calling"))
SUBSET_IDS = [
    row
    for key in ("the", "a", "of", "night", "river", "heaven", "in", "star")
    for row in VOCABULARY.get_entry_ids(key).tolist()
]
SUBSET_BIAS = np.where(np.isin(np.arange(len(VOCABULARY)), SUBSET_IDS), 0.0, -np.inf)


def build_request(beat, bias=None, width=4):
    return GapRequest(
        CONTEXT, Lattice(VOCABULARY, Pattern("beat", beat), np.zeros(len(VOCABULARY)) if bias is None else bias), width
    )


def enumerate_sequences():
    return (fill for size in range(1, 5) for fill in itertools.product(SUBSET_IDS, repeat=size))


def enumerate_paths(lattice, state=0):
    if state == lattice.final_state:
        return {()}
    transitions = zip(*lattice.transitions[state][:2], strict=True) if state in lattice.transitions else ()
    return {(int(word), *rest) for word, end in transitions for rest in enumerate_paths(lattice, end)}


@pytest.mark.parametrize(
    ("notation", "required_words"),
    [("x/x/", []), ("/x,/?", []), ("x/_x/", ["river"]), ("x/", ["star"]), ("x/x/", ["star", "river"])],
)
def test_lattice_contains_exactly_the_valid_fills(notation, required_words):
    pattern = parse_pattern(notation)

    def is_valid_fill(fill):
        stress_classes = [VOCABULARY.get_pronunciation(row).stress_classes for row in fill]
        starts = set(itertools.accumulate(map(len, stress_classes)))
        has_word = set(required_words) <= {VOCABULARY.normalized_words[row] for row in fill}
        return (
            compute_stress_cost("".join(stress_classes), pattern.symbols) < np.inf
            and starts >= set(pattern.rests)
            and has_word
        )

    lattice = Lattice(
        VOCABULARY, pattern, SUBSET_BIAS, required_ids=list(map(VOCABULARY.get_entry_ids, required_words))
    )
    assert enumerate_paths(lattice) == set(filter(is_valid_fill, enumerate_sequences())) != set()


def test_held_note_penalizes_only_light_syllables():
    function, content = (int(VOCABULARY.get_entry_ids(key)[0]) for key in ("in", "star"))
    plain, sustained = (Lattice(VOCABULARY, parse_pattern(notation), SUBSET_BIAS) for notation in ("/", "/_"))
    assert sustained.compute_rule_score((function,)) < plain.compute_rule_score((function,))
    assert sustained.compute_rule_score((content,)) == plain.compute_rule_score((content,))


def test_paper_prompt_has_sentinels_and_no_eos(paper_model_directory):
    tokenizer = pipeline("beat-infill", model=paper_model_directory).tokenizer
    ids, mask = PromptFormat(blind=True).encode_gap(Context(tokenize_line("We, heard"), "!", tokenize_line("it")), "10")
    assert tokenizer.decode(ids) == "We heard <extra_id_0>10<extra_id_1> it<extra_id_2>"
    assert [tokenizer.decode([token]) for token, is_visible in zip(ids, mask, strict=True) if not is_visible] == [
        "1",
        "0",
    ]


@pytest.mark.parametrize("checkpoint_fixture", ["paper_model_directory", "t5_directory"])
@torch.inference_mode()
def test_tree_decoder_matches_model_logprobs(request, checkpoint_fixture):
    scorer = pipeline("beat-infill", model=request.getfixturevalue(checkpoint_fixture)).registry.checkpoint_scorer
    requests = [build_request("11010"), build_request("1")]
    batch = scorer.encode_requests(requests)
    fills = batch.propose_fills()
    for gap_request, row, searched, scored in zip(
        requests, fills, batch.score_fills(fills), scorer.encode_requests(requests).score_fills(fills), strict=True
    ):
        prompt = torch.tensor([scorer.build_prompt(gap_request.context, gap_request.lattice.pattern)[0]])
        expected = []
        for fill in row:
            tokens = torch.tensor([scorer.encode_fill(fill, gap_request, scorer.get_tries(gap_request))])
            scores = scorer.model(input_ids=prompt, decoder_input_ids=tokens[:, :-1]).logits.log_softmax(-1)
            expected.append(scores.gather(2, tokens[:, 1:, None])[0, len(scorer.prefix) - 1 :].sum().item())
        assert row
        assert searched == pytest.approx(expected, abs=1e-3)
        assert scored == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", ["byt5", "prior"])
@torch.inference_mode()
def test_wide_beam_finds_best_tiling(fill, name):
    beats = {row: VOCABULARY.get_pronunciation(row).beat for row in SUBSET_IDS}
    tilings = [fill for fill in enumerate_sequences() if "".join(beats[word] for word in fill) == "110100"]
    scorer, gap_request = (
        fill.registry.get_ensemble(name).select_scorers("beat")[name],
        build_request("110100", SUBSET_BIAS, 20),
    )
    (scores,) = scorer.encode_requests([gap_request]).score_fills([tilings])
    (proposed,) = scorer.encode_requests([gap_request]).propose_fills()
    assert (
        tilings[int(np.argmax(np.add(scores, list(map(gap_request.lattice.compute_rule_score, tilings)))))] in proposed
    )
    assert set(proposed) <= set(tilings)


def test_fit_weights_recovers_generating_weights():
    random, names = np.random.default_rng(0), ["words", "frequency", "echoes", "masked", "writer"]
    rows = random.normal(size=(2000, 6, 5))
    chosen = (rows @ [-0.5, 0.0, 1.0, 0.5, 1.5] + random.gumbel(size=(2000, 6))).argmax(1)
    cases = [
        RankingExample(
            [dict(zip(names, fill, strict=True)) for fill in case],
            [0.0] * 6,
            [index == correct_index for index in range(6)],
        )
        for case, correct_index in zip(rows, chosen, strict=True)
    ]
    fitted = compute_feature_weights(
        fit_weights(cases, {"scale": 1.0, "masked": 1.0, "writer": 1.0}), ["masked", "writer"]
    )
    assert [fitted[name] for name in names] == pytest.approx([-0.5, 0.0, 1.0, 0.5, 1.5], abs=0.15)


def test_legacy_checkpoint_weights_are_preserved():
    legacy_weights = {"byt5": 0.7, "prior": 0.4, "words": -0.3, "frequency": -0.2}
    ranking = read_ranking({"weights": {"byt5": {"byt5": 0.9}, "byt5+prior": legacy_weights}})
    for kind in GAP_KINDS:
        weights = compute_feature_weights(ranking[kind], ["byt5", "prior"])
        assert {name: weights[name] for name in legacy_weights} == pytest.approx(legacy_weights)
