"""Acceptability: the probability that a line still makes sense after a substitution.

The classifier is a logistic regression over two feature sets. Word features come from masking the original word, and
cover the whole vocabulary in one pass. Line features need a model pass over the edited line, so they are computed only
for the top candidates.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from versebeat.modeling.backends.masked import MaskedQuery
from versebeat.modeling.decoding.vocabulary import IdArray
from versebeat.modeling.tasks.substitution.feature_extractors import FeatureExtractor, FeatureFunction, Substitution
from versebeat.modeling.tasks.substitution.scoring import WordScorer
from versebeat.modeling.tasks.substitution.song import Phrase, Word, render_prose
from versebeat.modeling.tasks.substitution.vocabulary import SubstitutionVocabulary

WEIGHTS_FILE = Path(__file__).parents[2] / "data" / "sense.json"
"""Fitted by `tools/sense.py`."""
FIRST_PASS = "first sight"
"""The key in `WEIGHTS_FILE` of the weights that use word features only."""

_OOV_LOGPROB = -15.0  # For an out-of-vocabulary original: the log probability of a rare word.


class ScoringModels(NamedTuple):
    """The candidate vocabulary, its first-pass scorer, and the model that scores edited lines."""

    vocabulary: SubstitutionVocabulary
    scorer: WordScorer
    extractor: FeatureExtractor


class AcceptabilityFeatures:
    """Extracts acceptability features for substitutions in one passage.

    Args:
        passage: A stanza, or part of one.
        words: The replaceable words of `passage`.
        topic: The theme, which is prepended to the models' input.
        models: The models that compute the features.

    Attributes:
        phrase_by_word: The first phrase that contains each of `words`.

    """

    def __init__(self, passage: Sequence[Phrase], words: Collection[Word], topic: str, models: ScoringModels) -> None:
        self.passage, self.models, self._topic = passage, models, topic
        self.phrase_by_word = {word: phrase for phrase in reversed(passage) for word in phrase.words if word in words}
        self._masked_logprobs = self._compute_masked_logprobs()

    def compute_word_features(self, word: Word, spelling_ids: IdArray) -> dict[str, np.ndarray]:
        """Return the word features of `spelling_ids` as replacements for `word`, keyed as in `WEIGHTS_FILE`."""
        vocabulary, embeddings = self.models.vocabulary, self.models.scorer.similarity.centered_vectors
        old_id, ones = vocabulary.spelling_ids.get(word.original), np.ones(len(spelling_ids))
        logprobs = self._masked_logprobs[word]
        return {
            "constant": ones,
            "is a verb": ones * (word.tag == "VERB"),
            "old word in the passage": ones * (_OOV_LOGPROB if old_id is None else logprobs[old_id]),
            "in the passage": logprobs[spelling_ids],
            "frequency": vocabulary.frequency[spelling_ids],
            "letters": vocabulary.letter_counts[spelling_ids],
            "like the old word": ones * 0 if old_id is None else embeddings[spelling_ids] @ embeddings[old_id],
        }

    def create_line_evaluator(self, substitutions: Sequence[Substitution]) -> FeatureFunction:
        """Return a function that computes the line features of `substitutions` lazily."""
        return self.models.extractor.prepare_features(substitutions, self.passage, self._topic)

    def _group_masked_words(self) -> list[set[Word]]:
        """Partition the replaceable words so that each forward pass masks at most one per phrase."""
        batches = defaultdict(set)
        for phrase in self.passage:
            words = [word for word in dict.fromkeys(phrase.words) if self.phrase_by_word.get(word) is phrase]
            for batch_index, word in enumerate(words):
                batches[batch_index].add(word)
        return list(batches.values())

    def _compute_masked_logprobs(self) -> dict[Word, np.ndarray]:
        """Return the log probability of every spelling at each word's mask, averaged over its occurrences."""
        text, spans = render_prose(self.passage, {}, self._topic)
        words = [word for phrase in self.passage for word in phrase.words]
        word_spans = list(zip(words, (span for row in spans for span in row), strict=True))
        batches = [[(word, span) for word, span in word_spans if word in group] for group in self._group_masked_words()]
        queries: list[MaskedQuery] = [(text, [span for _, span in batch]) for batch in batches]
        order, rows = [word for batch in batches for word, _ in batch], defaultdict(list)
        for word, row in zip(order, self.models.scorer.predict_logprobs(queries), strict=True):
            rows[word].append(row)
        return {word: np.mean(logprobs, axis=0) for word, logprobs in rows.items()}


@cache
def load_acceptability_weights(language_code: str, name: str) -> dict[str, float]:
    """Return the regression weight of each feature. `name` is `FIRST_PASS` or the name of a feature extractor."""
    return dict(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))[language_code][name])


def predict_acceptability(features: Mapping[str, np.ndarray | float], weights: Mapping[str, float]) -> np.ndarray:
    """Return the probability that a songwriter would keep the line, given its `features`."""
    log_odds = sum(weight * features[name] for name, weight in weights.items())
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
