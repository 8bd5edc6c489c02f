"""Scoring the whole vocabulary at a masked position with a masked language model."""

from collections.abc import Sequence

import numpy as np
import torch

from versebeat.modeling.backends.embedding import SentenceEmbedder
from versebeat.modeling.backends.masked import MaskedModel, MaskedQuery
from versebeat.modeling.backends.quantization import quantize_model
from versebeat.modeling.tasks.substitution.vocabulary import SubstitutionVocabulary
from versebeat.modeling.theme import ThemeSimilarity
from versebeat.utils.errors import InputError

_RIDGE_PENALTY = 1.0  # Only keeps the Gram matrix invertible.


class WordScorer:
    """A masked language model and a sentence embedder, indexed by the spelling ids of `vocabulary`.

    A mask predicts only single-token words. The log probability of a multi-token word is extrapolated at each mask by
    ridge regression from the single-token words' embeddings, inflections and frequencies.

    Attributes:
        similarity: The embedding of each spelling, and its similarity to any theme.

    """

    def __init__(self, model: MaskedModel, embedder: SentenceEmbedder, vocabulary: SubstitutionVocabulary) -> None:
        spellings = vocabulary.words.spellings
        self._model = model
        self.similarity = ThemeSimilarity(embedder, [spelling.lower() for spelling in spellings])
        tokenized = model.tokenize_words(spellings)
        used_tokens = sorted({token for token_ids in tokenized for token in token_ids})
        self._columns = {token: column for column, token in enumerate(used_tokens)}
        self._head = torch.nn.Sequential(model.create_output_head(np.array(used_tokens)))
        quantize_model(self._head)

        tokens = model.get_whole_word_tokens(spellings, tokenized)
        self._single_token_ids = single_ids = np.flatnonzero(tokens >= 0)
        self._single_token_columns = np.array([self._columns[token] for token in tokens[single_ids]], np.int64)
        self._training_ids = np.array([index for index in single_ids if vocabulary.analyses[index]], np.int64)
        if not len(self._training_ids):
            raise InputError(f"{model.model.name_or_path} has no token for a whole word, so it cannot rank words")
        self._is_multi_token = tokens < 0
        features = np.hstack([self.similarity.centered_vectors, _build_grammar_features(vocabulary)])
        training_features, self._multi_token_features = features[self._training_ids], features[self._is_multi_token]
        gram_matrix = (training_features.T @ training_features).astype(np.float64)
        gram_matrix += _RIDGE_PENALTY * np.eye(len(gram_matrix))
        self._ridge_solver = training_features @ np.linalg.inv(gram_matrix).astype(np.float32)

    def predict_logprobs(self, queries: Sequence[MaskedQuery]) -> np.ndarray:
        """Return log probabilities with one row per masked word in `queries` and one column per spelling id."""
        token_logprobs = torch.from_numpy(self._model.compute_logits(queries, self._head)).log_softmax(-1).numpy()
        logprobs = np.empty((len(token_logprobs), len(self._is_multi_token)), np.float32)
        logprobs[:, self._single_token_ids] = token_logprobs[:, self._single_token_columns]
        coefficients = logprobs[:, self._training_ids] @ self._ridge_solver
        logprobs[:, self._is_multi_token] = coefficients @ self._multi_token_features.T
        return logprobs

    def score_masked_words(self, queries: Sequence[MaskedQuery]) -> list[list[float]]:
        """Return the log probabilities of the original words at the masks of each of `queries`."""
        return self._model.score_masked_words(queries, self._head, self._columns)


def _build_grammar_features(vocabulary: SubstitutionVocabulary) -> np.ndarray:
    """Return a matrix with a bias column, the centered log frequency, and an indicator for each analysis."""
    columns = {name: column for column, name in enumerate(sorted(frozenset().union(*vocabulary.analyses)), 2)}
    features = np.zeros((len(vocabulary.analyses), len(columns) + 2), np.float32)
    features[:, 0], features[:, 1] = 1, vocabulary.frequency - vocabulary.frequency.mean()
    for row, analyses in enumerate(vocabulary.analyses):
        features[row, [columns[name] for name in analyses]] = 1
    return features
