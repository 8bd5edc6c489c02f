"""Lazy greedy selection: find the best candidate with few expensive evaluations."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import takewhile


class LazyGreedySelector[Features]:
    """Ranks candidates by optimistic estimates, and evaluates one exactly only if its estimate could win.

    Args:
        evaluate_fn: Returns the features of all candidates: exact for the given indices, optimistic for the rest.
        initial_indices: The candidates to evaluate immediately, which set the score to beat.

    """

    def __init__(
        self, evaluate_fn: Callable[[Collection[int]], Sequence[Features]], initial_indices: Iterable[int]
    ) -> None:
        self._evaluate_fn, self._evaluated_indices = evaluate_fn, set(initial_indices)
        self._features = evaluate_fn(self._evaluated_indices)

    def select_best_candidate(
        self, candidate_indices: Sequence[int], score_fn: Callable[[int, Features], float]
    ) -> int | None:
        """Return the index that maximizes `score_fn`, or `None` if no score is positive."""
        while True:
            scores = {index: score_fn(index, self._features[index]) for index in candidate_indices}
            ranked = sorted((index for index in scores if scores[index] > 0), key=lambda index: -scores[index])
            pending = set(takewhile(lambda index: index not in self._evaluated_indices, ranked))
            if not pending:
                return next(iter(ranked), None)
            self._evaluated_indices |= pending
            self._features = self._evaluate_fn(self._evaluated_indices)
