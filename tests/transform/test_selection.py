"""Lazy greedy selection evaluates only the candidates that could win."""

import pytest
import torch

from versebeat.lyrics.sheet import Sheet
from versebeat.modeling.tasks.substitution.feature_extractors import Substitution
from versebeat.modeling.tasks.substitution.selection import LazyGreedySelector
from versebeat.modeling.tasks.substitution.song import TaggedSong
from versebeat.prosody.language import get_language

OPTIMISTIC_SCORES = [9, 8, 7, 3, -1]
EXACT_SCORES = [4, 2, 6, 1, -5]


def build_selector(initial_indices):
    evaluated_batches = []

    def evaluate_candidates(indices):
        evaluated_batches.append(set(indices))
        return [
            EXACT_SCORES[index] if index in indices else optimistic
            for index, optimistic in enumerate(OPTIMISTIC_SCORES)
        ]

    return LazyGreedySelector(evaluate_candidates, initial_indices), evaluated_batches


def get_score(index, features):
    return features


def test_only_candidates_that_could_win_are_evaluated_in_one_batch():
    selector, evaluated_batches = build_selector([0])
    assert selector.select_best_candidate(range(5), get_score) == 2
    assert evaluated_batches == [{0}, {0, 1, 2}]


def test_skipped_candidate_is_evaluated_after_better_ones_are_removed():
    selector, evaluated_batches = build_selector([0])
    selector.select_best_candidate(range(5), get_score)
    assert selector.select_best_candidate([1, 3], get_score) == 1
    assert evaluated_batches[-1] == {0, 1, 2, 3}


@pytest.mark.parametrize("candidate_indices", [[], [4]])
def test_nothing_is_selected_or_evaluated_without_a_positive_estimate(candidate_indices):
    selector, evaluated_batches = build_selector([0])
    assert selector.select_best_candidate(candidate_indices, get_score) is None
    assert evaluated_batches == [{0}]


@torch.inference_mode()
@pytest.mark.parametrize("sense_model", ["causal", "none"])
def test_deferred_evaluation_uses_the_initial_passage(transform, model_paths, sense_model):
    passage = TaggedSong(Sheet("I hear a bell\nWe carry the lantern home"), get_language()).phrases
    previous_word, word = passage[0].words[3], passage[1].words[3]
    substitutions = [
        Substitution(passage[0], previous_word, {previous_word: "song"}),
        Substitution(passage[1], word, {word: "water"}),
    ]
    extractor = (
        transform.service.models.load_substitution_models("en")
        .load_models(get_language(), model_paths["wordpiece"], model_paths.get(sense_model, "none"))
        .extractor
    )
    expected = extractor.prepare_features(substitutions, passage, "the sea")([0, 1])

    evaluate_lines = extractor.prepare_features(substitutions, passage, "the sea")
    assert evaluate_lines([0])[1] != pytest.approx(expected[1], abs=1e-4)
    previous_word.replacement = "song"
    assert evaluate_lines([0, 1])[1] == pytest.approx(expected[1], abs=1e-4)
