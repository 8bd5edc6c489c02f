"""The fills proposed for one request, and their features."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from versebeat.modeling.decoding.context import collect_context_words
from versebeat.modeling.decoding.lattice import Fill
from versebeat.modeling.decoding.scorer import GapRequest


class RankedFills(NamedTuple):
    """A request's fills in descending order of score, and the names of the scorers that ranked them."""

    fills: list[tuple[float, Fill]]
    scorers: list[str]


class CandidatePool:
    """Candidate fills. Each scores a weighted sum of its features, plus its rule score in the lattice.

    Attributes:
        request: The gap.
        fills: The fills that have not been pruned.
        features: Each fill's shape features, and its log probability under each scorer so far.
        rule_scores: Each fill's rule score.
        scorers: The scorers that have scored the fills.

    """

    def __init__(self, request: GapRequest) -> None:
        self.request = request
        self.fills: list[Fill] = []
        self.features: dict[Fill, dict[str, float]] = {}
        self.rule_scores: dict[Fill, float] = {}
        self.scorers: list[str] = []
        self._context_words = collect_context_words(request.context)
        self._proposed: dict[str, set[Fill]] = {}
        self._pruned: list[Fill] = []

    def add_proposals(self, proposer: str, fills: Sequence[Fill]) -> None:
        """Add the `fills` of the scorer `proposer`."""
        lattice, words = self.request.lattice, self.request.lattice.vocabulary
        self._proposed[proposer] = set(fills)
        for fill in fills:
            if fill not in self.features:
                self.fills.append(fill)
                self.rule_scores[fill] = lattice.compute_rule_score(fill)
                frequency = float(sum(words.frequency[word] for word in fill))
                content_words = (words.normalized_words[word] for word in fill if words.is_content[word])
                repetition_count = sum(word in self._context_words for word in content_words)
                self.features[fill] = {"words": len(fill), "frequency": frequency, "echoes": repetition_count}

    def has_proposals(self, proposer: str) -> bool:
        """Return whether `proposer` proposed any fill."""
        return bool(self._proposed.get(proposer))

    def record_scores(self, scorer: str, scores: Sequence[float]) -> None:
        """Store the log probability of each fill under `scorer`."""
        self.scorers.append(scorer)
        for fill, score in zip(self.fills, scores, strict=True):
            self.features[fill][scorer] = score

    def prune_fills(self, weights: Mapping[str, float], count: int, proposers: Iterable[str]) -> None:
        """Keep the best `count` fills under `weights`, and all those from `proposers`."""
        order = [fill for _, fill in self._sort_fills(weights)]
        kept = set(order[:count]).union(*(self._proposed.get(name, ()) for name in proposers))
        self.fills = [fill for fill in order if fill in kept]
        self._pruned = [fill for fill in order if fill not in kept] + self._pruned

    def rank_fills(self, weights: Mapping[str, float]) -> RankedFills:
        """Rank the fills. Pruned fills come last, each one nat below the previous one."""
        best = self._sort_fills(weights)
        rest = [(best[-1][0] - offset, fill) for offset, fill in enumerate(self._pruned, 1)]
        return RankedFills(best + rest, self.scorers)

    def _sort_fills(self, weights: Mapping[str, float]) -> list[tuple[float, Fill]]:
        scores = [
            self.rule_scores[fill] + sum(weight * self.features[fill][name] for name, weight in weights.items())
            for fill in self.fills
        ]
        return sorted(zip(scores, self.fills, strict=True), reverse=True)
