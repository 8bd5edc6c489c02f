"""The vocabulary as a trie of a model's tokens, in flat arrays."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np

from versebeat.modeling.decoding.vocabulary import FloatArray, IdArray, Vocabulary

PADDING = -1
_TRIE_CACHE_SIZE = 4
_NO_TOKENS = np.empty((0, 0), int)


class TokenTrie:
    """A trie of token sequences. Spellings are ranked in token order, so each node covers one range of ranks.

    Args:
        tokens: One row per spelling, ending in at least one `PADDING`.
        frequency: The log frequency of each spelling.

    Attributes:
        ranks: Each spelling's index in token order.
        node_tokens: The token on the edge into each node. Node 0 is the root.
        rank_starts: The first rank under each node.
        rank_ends: One past the last rank under each node.
        first_child: The children of node `n` are `range(first_child[n], first_child[n + 1])`.
        is_word: Whether a spelling ends at each node. Its rank is then the node's first.
        log_mass: The log of the total frequency under each node.

    """

    def __init__(self, tokens: IdArray, frequency: FloatArray) -> None:
        self.tokens = tokens
        sort_keys = np.ascontiguousarray((tokens - PADDING).astype(">u4")).view(f"S{4 * tokens.shape[1]}")
        order = np.argsort(sort_keys[:, 0], kind="stable")
        self.ranks = np.argsort(order)
        columns, count = np.ascontiguousarray(tokens.astype(np.int32)[order].T), len(order)
        levels = [(np.array([PADDING]), np.array([0]), np.array([count]), np.array([False]))]
        child_counts = []
        starts_group = np.arange(count) == 0
        for column, next_column in pairwise(columns):
            starts_group[1:] |= column[1:] != column[:-1]
            (starts,) = (starts_group & (column != PADDING)).nonzero()
            ends = (np.append(starts_group[1:], True) & (column != PADDING)).nonzero()[0] + 1
            _, parent_starts, parent_ends, _ = levels[-1]
            child_counts.append(np.searchsorted(starts, parent_ends) - np.searchsorted(starts, parent_starts))
            levels.append((column[starts], starts, ends, next_column[starts] == PADDING))
        arrays = (np.concatenate(parts) for parts in zip(*levels, strict=True))
        self.node_tokens, self.rank_starts, self.rank_ends, self.is_word = arrays
        self.first_child = np.cumsum(np.concatenate([[1], *child_counts, np.zeros(len(levels[-1][0]), dtype=int)]))
        sums = np.concatenate([[0.0], np.cumsum(np.exp(frequency[order]))])
        self.log_mass: FloatArray = np.log(sums[self.rank_ends] - sums[self.rank_starts])

    def get_tokens(self, spelling_id: int) -> list[int]:
        """Return the tokens of one spelling, without padding."""
        return [token for token in self.tokens[spelling_id].tolist() if token != PADDING]


class TokenTrieBuilder:
    """Builds and caches the tries of one tokenizer. A vocabulary's `base` is tokenized only once."""

    def __init__(self, tokenize_words: Callable[[Sequence[str]], Sequence[Sequence[int]]]) -> None:
        self._tokenize_words = tokenize_words
        self.get_trie: Callable[[Vocabulary], TokenTrie] = lru_cache(_TRIE_CACHE_SIZE)(self._build_trie)

    def _build_trie(self, vocabulary: Vocabulary) -> TokenTrie:
        base = _NO_TOKENS if vocabulary.base is None else self.get_trie(vocabulary.base).tokens
        new_spellings = vocabulary.spellings[len(base) :]
        rows = self._tokenize_words(new_spellings) if new_spellings else []
        lengths = np.fromiter(map(len, rows), int, len(rows))
        tokens = np.full((len(vocabulary.spellings), max(base.shape[1], lengths.max(initial=0) + 1)), PADDING)
        tokens[: len(base), : base.shape[1]] = base
        tokens[len(base) :][np.arange(tokens.shape[1]) < lengths[:, None]] = list(chain.from_iterable(rows))
        frequency = np.empty(len(tokens))
        frequency[vocabulary.spelling_ids] = vocabulary.frequency
        return TokenTrie(tokens, frequency)


def tokenize_fill(fill: Sequence[int], vocabulary: Vocabulary, tries: tuple[TokenTrie, TokenTrie]) -> list[int]:
    """Return the tokens of `fill`, using `tries[0]` for its first word and `tries[1]` for the rest."""
    spelling_ids = vocabulary.spelling_ids
    return [token for index, word in enumerate(fill) for token in tries[index > 0].get_tokens(spelling_ids[word])]
