"""Similarity of words to a theme, by a sentence embedder."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from versebeat.modeling.backends.embedding import SentenceEmbedder
from versebeat.modeling.backends.hub import DEFAULT_ACCESS, HubAccess
from versebeat.prosody.language import check_language
from versebeat.prosody.tokenization import split_normalized_words

DEFAULT_EMBEDDERS = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    "pt": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
# The similarity scale, set manually on the transform's tuning stanzas.
_NEIGHBOR_COUNT, _UNRELATED_RATIO, _MAX_SIMILARITY = 30, 0.3, 1.5


@lru_cache(maxsize=4)
def load_embedder(
    model: str | None, language: str, device: torch.device | None = None, access: HubAccess = DEFAULT_ACCESS
) -> SentenceEmbedder:
    """Return a sentence embedder that all callers share. `model=None` selects the default for `language`."""
    check_language(language)
    name = str(model or DEFAULT_EMBEDDERS[language])
    # The defaults' pooling is known, so a copy that transformers cached without the pooling files is complete.
    return SentenceEmbedder(name, device, access, ["mean"] if name in DEFAULT_EMBEDDERS.values() else None)


class ThemeSimilarity:
    """The similarity of each lower-case word in `words` to any theme.

    Attributes:
        centered_vectors: One unit vector per word, after subtracting the mean vector. Without centering, vague and
            rare words are similar to every theme.

    """

    def __init__(self, embedder: SentenceEmbedder, words: Sequence[str]) -> None:
        self._embedder, self._word_indices = embedder, {word: index for index, word in enumerate(words)}
        vectors = embedder.embed_vocabulary(words)
        self._mean_vector = vectors.mean(0)
        self.centered_vectors = _normalize_vectors(vectors - self._mean_vector)

    def compute_similarities(self, theme: str) -> np.ndarray:
        """Return each word's similarity to `theme`: 0 if unrelated, and about 1 for the nearest.

        The query is first expanded with its nearest neighbors, which demotes an outlier such as `taxi` for `tax`.
        """
        query = _normalize_vectors(self._embedder.embed_texts([theme])[0] - self._mean_vector)
        query += _normalize_vectors(self.centered_vectors[_find_nearest(self.centered_vectors @ query)].mean(0))
        cosines = self.centered_vectors @ query
        ratios = cosines / cosines[_find_nearest(cosines)[::-1]].mean()
        similarities = (ratios - _UNRELATED_RATIO) / (1 - _UNRELATED_RATIO)
        indices = [self._word_indices[word] for word in split_normalized_words(theme) if word in self._word_indices]
        similarities[indices] = np.maximum(similarities[indices], 1 / max(len(indices), 1))
        return np.asarray(np.clip(similarities, 0, _MAX_SIMILARITY))


def _find_nearest(cosines: np.ndarray) -> np.ndarray:
    """Return the indices of the largest `cosines`, in descending order."""
    indices = np.argpartition(-cosines, min(_NEIGHBOR_COUNT, len(cosines) - 1))[:_NEIGHBOR_COUNT]
    return np.asarray(indices[np.argsort(-cosines[indices])])


def _normalize_vectors(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
