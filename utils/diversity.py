"""Deduplication and greedy diversity reranking."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping


def deduplicate_by_key[Item](items: Iterable[Item], get_key: Callable[[Item], Hashable]) -> list[Item]:
    """Return the first of `items` with each key, in order."""
    first_items: dict[Hashable, Item] = {}
    for item in items:
        first_items.setdefault(get_key(item), item)
    return list(first_items.values())


def rerank_for_diversity[Item](
    scores: Mapping[Item, float], compute_penalty: Callable[[Item, Item], float]
) -> Iterator[tuple[Item, float]]:
    """Yield the best remaining item with its score, then lower each other score by `compute_penalty(other, best)`.

    >>> list(rerank_for_diversity({"rain": 3, "rains": 2, "sun": 1}, lambda one, best: 5 * one.startswith(best)))
    [('rain', 3), ('sun', 1), ('rains', -3)]
    """
    remaining = dict(scores)
    while remaining:
        best = max(remaining, key=remaining.__getitem__)
        yield best, remaining.pop(best)
        for item in remaining:
            remaining[item] -= compute_penalty(item, best)
