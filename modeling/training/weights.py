"""Fit the ensemble's ranking weights for short fills, to maximize the likelihood of the original words."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from versebeat.lyrics.gaps import find_gaps
from versebeat.lyrics.sheet import Sheet
from versebeat.lyrics.template import build_template
from versebeat.modeling.cloze import ClozeItem
from versebeat.modeling.corpus import DatasetSource
from versebeat.modeling.decoding.context import join_tokens
from versebeat.modeling.decoding.scorer import DEFAULT_BEAM_WIDTH, GapRequest
from versebeat.modeling.decoding.scorers.ensemble import ScorerEnsemble
from versebeat.modeling.decoding.scorers.pool import CandidatePool
from versebeat.modeling.decoding.scorers.ranking import SCALE, SHAPE_FEATURES
from versebeat.modeling.decoding.scorers.registry import ScorerRegistry
from versebeat.modeling.tasks.config import InfillConfig
from versebeat.modeling.tasks.infill.requests import RequestBuilder
from versebeat.modeling.training.masking import Masker
from versebeat.modeling.training.recipe import Recipe
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import split_normalized_words

MIN_EXAMPLE_COUNT = 30
_OFFLINE_SCORERS = ("prior", "byt5")
_L2_PENALTY = 2.0
"""The L2 penalty on the distance from the initial weights, which limits overfitting on a small sample."""


class RankingExample(NamedTuple):
    """The candidates for one gap: the features and rule score of each, and whether it equals the original words."""

    features: list[dict[str, float]]
    rule_scores: list[float]
    is_correct: list[bool]


def sample_beat_items(data: DatasetSource, count: int) -> list[ClozeItem]:
    """Mask up to `count` distinct beat gaps in the `validation` split of `data`, with the first paper's spans."""
    masker = Masker(data, "validation", Recipe(patterns={"beat": 1.0}))
    rounds = range(min(count // len(masker) + 1, 10))
    words_by_text = {}
    for context, pattern, answer in (example for seed in rounds for example in masker.sample_examples(count, seed)):
        text = f"{join_tokens(context.left, pauses=False)} <{pattern}> {join_tokens(context.right, pauses=False)}"
        words_by_text[text] = split_normalized_words(answer) if "1" in pattern else []
    sheets = [(Sheet(text), expected) for text, expected in words_by_text.items() if expected][:count]
    return [ClozeItem(build_template(sheet, find_gaps(sheet), get_language()), expected) for sheet, expected in sheets]


@torch.inference_mode()
def collect_examples(
    registry: ScorerRegistry, ensemble: ScorerEnsemble, items: Sequence[ClozeItem], kind: str
) -> list[RankingExample]:
    """Run `ensemble` on the requests of `kind`, and return those whose candidates include the original words."""
    answers = []

    def iter_requests() -> Iterable[GapRequest]:
        for template, expected in tqdm(items, unit="gap", disable=None):
            builder = RequestBuilder(template, InfillConfig(), registry)
            for request, _ in builder.build_requests(0, {}, DEFAULT_BEAM_WIDTH):
                if request.kind == kind:
                    answers.append(expected)
                    yield request

    pools = ensemble.build_pools(iter_requests())
    examples = (_build_example(pool, answers[index]) for index, pool in enumerate(pools))
    return [example for example in examples if any(example.is_correct)]


def _build_example(pool: CandidatePool, expected: list[str]) -> RankingExample:
    words, fills = pool.request.lattice.vocabulary, list(pool.features)
    is_correct = [[words.normalized_words[row] for row in fill] == expected for fill in fills]
    return RankingExample(list(pool.features.values()), [pool.rule_scores[fill] for fill in fills], is_correct)


def fit_weights(examples: Sequence[RankingExample], initial_weights: dict[str, float]) -> dict[str, float]:
    """Return the maximum-likelihood weights, fitted jointly for the full ensemble and for the offline scorers.

    Fitting starts from `initial_weights`. The weight of a scorer that is absent from `examples` is unchanged.
    """
    scorers = [name for name in max(examples[0].features, key=len) if name not in SHAPE_FEATURES]
    ensembles = {tuple(scorers), tuple(name for name in scorers if name in _OFFLINE_SCORERS)} - {()}
    tables = {ensemble: _build_tensors(examples, [*ensemble, *SHAPE_FEATURES]) for ensemble in ensembles}
    log_weights = np.log([initial_weights.get(name) or 1.0 for name in [SCALE, *scorers]])
    initial_values = torch.tensor([*log_weights, *(initial_weights.get(name, 0) for name in SHAPE_FEATURES)])
    values = initial_values.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([values], max_iter=200, line_search_fn="strong_wolfe")

    def compute_loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = _L2_PENALTY * ((values - initial_values) ** 2).sum()
        for ensemble, (features, rule_scores, is_correct) in tables.items():
            scorer_weights = values[[1 + scorers.index(name) for name in ensemble]].softmax(0)
            coefficients = torch.cat([values[0].exp() * scorer_weights, values[-len(SHAPE_FEATURES) :]])
            scores = features @ coefficients + rule_scores
            total = total + (scores.logsumexp(1) - scores.masked_fill(~is_correct, -torch.inf).logsumexp(1)).sum()
        total.backward()
        return total

    optimizer.step(compute_loss)
    fitted = [*values[: 1 + len(scorers)].exp().tolist(), *values[1 + len(scorers) :].tolist()]
    names = [SCALE, *scorers, *SHAPE_FEATURES]
    return initial_weights | {name: round(value, 3) for name, value in zip(names, fitted, strict=True)}


def _build_tensors(examples: Sequence[RankingExample], names: list[str]) -> tuple[torch.Tensor, ...]:
    """Return padded tensors of features, rule scores and labels for the candidates that have every one of `names`."""
    width = max(len(example.features) for example in examples)
    features = np.zeros((len(examples), width, len(names)))
    rule_scores, is_correct = np.full((len(examples), width), -np.inf), np.zeros((len(examples), width), dtype=bool)
    for row, example in enumerate(examples):
        for column, (feature_values, rule_score, label) in enumerate(zip(*example, strict=True)):
            if feature_values.keys() >= set(names):
                features[row, column] = [feature_values[name] for name in names]
                rule_scores[row, column], is_correct[row, column] = rule_score, label
    usable = is_correct.any(1)
    return torch.tensor(features[usable]), torch.tensor(rule_scores[usable]), torch.tensor(is_correct[usable])
