"""Estimate a word trigram model: Kneser-Ney per corpus, then interpolation, pruning and conversion to back-off form."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from versebeat.modeling.backends.ngram import LOGPROB_STEP, START
from versebeat.modeling.decoding.vocabulary import FloatArray, IdArray

ID_LIMIT = 2**16
"""Word ids take two bytes. An n-gram's key is its ids as the digits of a number in this base."""
_BIGRAM_BYTES, _TRIGRAM_BYTES = 6, 3
# The next three were tuned manually on verse.
_TRIGRAMS_PER_BIGRAM = 1.3
_CHANCE_COUNT = 0.8
_UNSEEN_COUNT = 0.5


class _NgramTable(NamedTuple):
    """The n-grams of one order.

    Attributes:
        keys: The sorted keys of the observed n-grams.
        probability: The conditional probability of each n-gram's last word.
        lower_probability: The same probability under the next lower order.
        frequency: Each n-gram's count per corpus token, after subtracting `_CHANCE_COUNT`.

    """

    keys: IdArray
    probability: FloatArray
    lower_probability: FloatArray
    frequency: FloatArray

    def estimate_pruning_loss(self) -> FloatArray:
        """Estimate the log-likelihood that the corpus would lose if each n-gram were pruned."""
        loss: FloatArray = self.frequency * np.log(self.probability / self.lower_probability)
        return loss


class _DiscountedCounts:
    """The counts of one order with modified Kneser-Ney discounts. The discounted mass goes to the lower order."""

    def __init__(self, keys: IdArray, counts: IdArray) -> None:
        count_of_counts = np.bincount(np.minimum(counts, 5), minlength=5)[:5] + 1.0
        ratio = count_of_counts[1] / (count_of_counts[1] + 2 * count_of_counts[2])
        steps = np.arange(1, 4)
        # Clipping keeps the discounts valid for a tiny corpus.
        estimates = steps - (steps + 1) * ratio * count_of_counts[2:5] / count_of_counts[1:4]
        discounts = np.clip(estimates, 0.3, steps - 0.05)
        discount = discounts[np.minimum(counts, 3) - 1]
        self._keys = keys
        self._contexts, context_indices = np.unique(keys // ID_LIMIT, return_inverse=True)
        totals = np.bincount(context_indices, counts)
        self._discounted_probability = (counts - discount) / totals[context_indices]
        self._backoff_mass = np.bincount(context_indices, discount) / totals

    def compute_probability(self, keys: IdArray, lower_probability: FloatArray) -> FloatArray:
        """Return the probabilities of the n-grams `keys`, interpolated with `lower_probability`."""
        backoff_mass = _look_up_values(self._contexts, self._backoff_mass, keys // ID_LIMIT, 1.0)
        return _look_up_values(self._keys, self._discounted_probability, keys, 0.0) + backoff_mass * lower_probability


class _CorpusCounts:
    """The n-gram counts of one token stream, which has `START` and `STOP` around each line."""

    def __init__(self, stream: IdArray, vocabulary_size: int) -> None:
        within_line = stream[1:] != START
        pairs = stream[:-1] * ID_LIMIT + stream[1:]
        triples = pairs[:-1] * ID_LIMIT + stream[2:]
        self.length = len(stream)
        self.pairs, self.pair_counts = np.unique(pairs[within_line], return_counts=True)
        self.triples, self.triple_counts = np.unique(triples[within_line[:-1] & within_line[1:]], return_counts=True)
        # Below the highest order, Kneser-Ney uses continuation counts: the distinct words before an n-gram.
        word_continuations = np.bincount(self.pairs % ID_LIMIT, minlength=vocabulary_size) + _UNSEEN_COUNT
        pair_continuations = np.bincount(self.pairs.searchsorted(self.triples % ID_LIMIT**2), minlength=len(self.pairs))
        is_line_start = self.pairs // ID_LIMIT == START
        self.unigram: FloatArray = word_continuations / word_continuations.sum()
        self.bigrams = _DiscountedCounts(self.pairs, np.where(is_line_start, self.pair_counts, pair_continuations))
        self.trigrams = _DiscountedCounts(self.triples, self.triple_counts)


def estimate_trigram(
    streams: Sequence[IdArray], weights: Sequence[float], vocabulary_size: int, byte_budget: float
) -> dict[str, NDArray[Any]]:
    """Return the arrays of a trigram model.

    Args:
        streams: Each corpus's token ids, with `START` and `STOP` around each line.
        weights: Each corpus's mixture weight, independent of its length. They sum to 1.
        vocabulary_size: The number of ids.
        byte_budget: The size limit of the bigram and trigram arrays.

    """
    corpora = [_CorpusCounts(stream, vocabulary_size) for stream in streams]
    unigram, bigrams, trigrams = _interpolate_corpora(corpora, weights)
    prefix_indices = bigrams.keys.searchsorted(trigrams.keys // ID_LIMIT)
    suffix_indices = bigrams.keys.searchsorted(trigrams.keys % ID_LIMIT**2)
    kept_bigrams, kept_trigrams = _prune_ngrams(bigrams, trigrams, prefix_indices, suffix_indices, byte_budget)
    first_words = bigrams.keys[kept_bigrams] // ID_LIMIT
    contexts = kept_bigrams.searchsorted(prefix_indices[kept_trigrams])
    unigram_backoff = _compute_backoff(bigrams, kept_bigrams, first_words, vocabulary_size)
    return {
        "unigram": np.log(unigram).astype(np.float16),
        "unigram_backoff": np.log(unigram_backoff).astype(np.float16),
        "bigram_counts": np.bincount(first_words, minlength=vocabulary_size).astype(np.uint16),
        "bigram_words": (bigrams.keys[kept_bigrams] % ID_LIMIT).astype(np.uint16),
        "bigram": _quantize_probability(bigrams.probability[kept_bigrams]),
        "bigram_backoff": _quantize_probability(_compute_backoff(trigrams, kept_trigrams, contexts, len(kept_bigrams))),
        "trigram_counts": np.bincount(contexts, minlength=len(kept_bigrams)).astype(np.uint16),
        "trigram_words": (trigrams.keys[kept_trigrams] % ID_LIMIT).astype(np.uint16),
        "trigram": _quantize_probability(trigrams.probability[kept_trigrams]),
    }


def _interpolate_corpora(
    corpora: Sequence[_CorpusCounts], weights: Sequence[float]
) -> tuple[FloatArray, _NgramTable, _NgramTable]:
    """Interpolate the probabilities of `corpora` with `weights`, over the union of their n-grams."""
    pairs = _merge_keys([corpus.pairs for corpus in corpora])
    triples = _merge_keys([corpus.triples for corpus in corpora])
    suffix_indices = pairs.searchsorted(triples % ID_LIMIT**2)
    unigram = np.zeros_like(corpora[0].unigram)
    bigram, pair_frequency = np.zeros((2, len(pairs)))
    trigram, triple_frequency = np.zeros((2, len(triples)))
    for corpus, mixture_weight in zip(corpora, weights, strict=True):
        corpus_bigram = corpus.bigrams.compute_probability(pairs, corpus.unigram[pairs % ID_LIMIT])
        unigram += mixture_weight * corpus.unigram
        bigram += mixture_weight * corpus_bigram
        trigram += mixture_weight * corpus.trigrams.compute_probability(triples, corpus_bigram[suffix_indices])
        token_weight = mixture_weight / corpus.length
        pair_frequency[pairs.searchsorted(corpus.pairs)] += token_weight * (corpus.pair_counts - _CHANCE_COUNT)
        triple_frequency[triples.searchsorted(corpus.triples)] += token_weight * (corpus.triple_counts - _CHANCE_COUNT)
    bigrams = _NgramTable(pairs, bigram, unigram[pairs % ID_LIMIT], pair_frequency)
    return unigram, bigrams, _NgramTable(triples, trigram, bigram[suffix_indices], triple_frequency)


def _prune_ngrams(
    bigrams: _NgramTable, trigrams: _NgramTable, prefix_indices: IdArray, suffix_indices: IdArray, byte_budget: float
) -> tuple[IdArray, IdArray]:
    """Return the indices of the bigrams and trigrams to keep. A kept trigram keeps its prefix and suffix bigrams."""
    bigram_count = int(byte_budget / (_BIGRAM_BYTES + _TRIGRAM_BYTES * _TRIGRAMS_PER_BIGRAM))
    kept_trigrams = _select_top_indices(trigrams.estimate_pruning_loss(), int(bigram_count * _TRIGRAMS_PER_BIGRAM))
    pruning_loss = bigrams.estimate_pruning_loss()
    pruning_loss[prefix_indices[kept_trigrams]] = pruning_loss[suffix_indices[kept_trigrams]] = np.inf
    return _select_top_indices(pruning_loss, max(bigram_count, int(np.isinf(pruning_loss).sum()))), kept_trigrams


def _select_top_indices(pruning_loss: FloatArray, count: int) -> IdArray:
    return np.sort(np.argsort(-pruning_loss, kind="stable")[:count])


def _merge_keys(keys: Sequence[IdArray]) -> IdArray:
    merged = np.sort(np.concatenate(keys))
    return merged[np.diff(merged, prepend=-1) > 0]


def _look_up_values(keys: IdArray, values: FloatArray, queries: IdArray, default: float) -> FloatArray:
    indices = np.minimum(keys.searchsorted(queries), len(keys) - 1)
    return np.where(keys[indices] == queries, values[indices], default)


def _compute_backoff(order: _NgramTable, kept: IdArray, contexts: IdArray, context_count: int) -> FloatArray:
    """Return each context's back-off weight, with which its kept and backed-off probabilities sum to 1."""
    remaining, lower_remaining = (
        1 - np.bincount(contexts, values[kept], context_count)
        for values in (order.probability, order.lower_probability)
    )
    return np.maximum(remaining, 1e-9) / np.maximum(lower_remaining, 1e-9)


def _quantize_probability(probability: FloatArray) -> NDArray[np.uint8]:
    return np.clip(np.round(np.log(probability) / LOGPROB_STEP), 0, 255).astype(np.uint8)
