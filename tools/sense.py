"""Fit the word swap's acceptability classifier: `python -m tools.sense LANGUAGE [--model MODEL] [--write]`.

`tools/data/swaps-*.tsv` has single swaps in the tuning stanzas, indexed from 1. Each is model-labelled `keep` if its
line could be sung unchanged. The printed figures are cross-validated by stanza.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tools.stanza_rating import read_stanzas
from versebeat.lyrics.sheet import Sheet
from versebeat.modeling.tasks.substitution.acceptability import (
    FIRST_PASS,
    WEIGHTS_FILE,
    AcceptabilityFeatures,
    ScoringModels,
)
from versebeat.modeling.tasks.substitution.feature_extractors import Substitution
from versebeat.modeling.tasks.substitution.models import NO_MODEL
from versebeat.modeling.tasks.substitution.song import TaggedSong
from versebeat.pipelines.thematic_transform import load_transform
from versebeat.prosody.language import get_language
from versebeat.utils.atomic_write import write_atomically
from versebeat.utils.text_files import read_table

_DATA = Path(__file__).parent / "data"
_FOLD_COUNT = 5
_RIDGE = 0.1
_NEWTON_STEPS = 15


class Swap(NamedTuple):
    """A rated swap, with the features of its word and of its completed line."""

    stanza: int
    is_keep: bool
    word_features: dict[str, float]
    line_features: dict[str, float]


def read_swaps(models: ScoringModels) -> Iterator[Swap]:
    """Extract each swap's features as the search does, skipping swaps that the search would no longer propose."""
    vocabulary, language = models.vocabulary, models.vocabulary.words.language
    stanzas = read_stanzas(_DATA / f"stanzas-{language.code}-tuning.tsv")
    table = read_table(_DATA / f"swaps-{language.code}.tsv", "stanza")
    for stanza_number, rows in groupby(table.values(), lambda row: int(row["stanza"])):
        theme, text = stanzas[stanza_number - 1]
        phrases = TaggedSong(Sheet(text), language).phrases
        replaceable = {word for phrase in phrases for word in phrase.words if word.analyses}
        extractor, substitutions, ratings = AcceptabilityFeatures(phrases, replaceable, theme, models), [], []
        for row in rows:
            phrase = phrases[int(row["line"]) - 1]
            word = next(word for word in phrase.words if word.original == row["old"])
            if word in replaceable and row["new"] in vocabulary.spelling_ids:
                substitutions.append(Substitution(phrase, word, {word: row["new"]}))
                ratings.append(row["rating"] == "keep")
        features = extractor.create_line_evaluator(substitutions)(range(len(substitutions))) if substitutions else []
        for (_, word, changes), is_keep, line_features in zip(substitutions, ratings, features, strict=True):
            word_features = extractor.compute_word_features(word, np.array([vocabulary.spelling_ids[changes[word]]]))
            yield Swap(
                stanza_number,
                is_keep,
                {name: float(values[0]) for name, values in word_features.items()},
                line_features,
            )


def fit_logistic_regression(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the weights of a ridge-penalized logistic regression, by Newton's method."""
    weights = np.zeros(features.shape[1])
    for _ in range(_NEWTON_STEPS):
        probabilities = 1 / (1 + np.exp(-features @ weights))
        hessian = (features.T * probabilities * (1 - probabilities)) @ features + _RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(hessian, features.T @ (labels - probabilities) - _RIDGE * weights)
    return weights


def fit_classifier(swaps: Sequence[Swap], name: str) -> dict[str, float]:
    """Return the feature weights for `name`, the word-only stage or a line scorer, and print the held-out AUC."""
    rows = [swap.word_features if name == FIRST_PASS else swap.word_features | swap.line_features for swap in swaps]
    features, labels = np.array([list(row.values()) for row in rows]), np.array([swap.is_keep for swap in swaps])
    folds, logits = np.array([swap.stanza % _FOLD_COUNT for swap in swaps]), np.zeros(len(swaps))
    for fold in range(_FOLD_COUNT):
        logits[folds == fold] = features[folds == fold] @ fit_logistic_regression(
            features[folds != fold], labels[folds != fold]
        )
    auc = np.mean(logits[labels][:, None] > logits[~labels])
    print(f"{name}: a keep outranks another swap {auc:.1%} of the time")
    return dict(zip(rows[0], fit_logistic_regression(features, labels).round(3).tolist(), strict=True))


def main() -> None:
    """Fit one language's weights."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("language")
    parser.add_argument("--model", help="the masked model")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    language, code = get_language(arguments.language), arguments.language
    loader = load_transform(code, arguments.model).service.models.load_substitution_models(code)
    choices = {
        models.extractor.name: models
        for models in (loader.load_models(language, None, model_name) for model_name in (NO_MODEL, None))
    }
    weights = {}
    for name, models in choices.items():
        swaps = list(read_swaps(models))
        weights[FIRST_PASS] = fit_classifier(swaps, FIRST_PASS)
        weights[name] = fit_classifier(swaps, name)
    print(json.dumps(weights))
    if arguments.write:
        shipped = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")) | {arguments.language: weights}
        write_atomically(WEIGHTS_FILE, json.dumps(shipped, indent=2, sort_keys=True).encode() + b"\n")


if __name__ == "__main__":
    main()
