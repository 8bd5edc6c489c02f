"""Pooling the scorers' proposals and ranking them by a weighted sum."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import batched
from typing import Literal, NamedTuple

from versebeat.modeling.decoding.scorer import GAP_KINDS, GapRequest, Scorer
from versebeat.modeling.decoding.scorers.pool import CandidatePool, RankedFills
from versebeat.modeling.decoding.scorers.ranking import Ranking, compute_feature_weights

_BATCH_SIZE = 32


class ScorerPolicy(NamedTuple):
    """How an ensemble uses a scorer. It takes part in each kind of request for which the ranking gives it a weight.

    Attributes:
        proposal_kinds: The kinds of request for which it proposes fills.
        shortlist_ratio: For an expensive scorer, how many of the others' fills it scores, as a multiple of the
            request's `beam_width`. It always scores its own. `None` is all.
        on_plain_gaps: In the default ensemble, whether it is `sufficient` for a request that `is_plain`, `used`, or
            `skipped` if a sufficient scorer is available.

    """

    proposal_kinds: tuple[str, ...] = GAP_KINDS
    shortlist_ratio: float | None = None
    on_plain_gaps: Literal["sufficient", "used", "skipped"] = "used"


SCORER_POLICIES = {
    "prior": ScorerPolicy(),
    "byt5": ScorerPolicy(on_plain_gaps="skipped"),
    "t5": ScorerPolicy(),
    "masked": ScorerPolicy(proposal_kinds=("beat", "word"), shortlist_ratio=2.0, on_plain_gaps="sufficient"),
    "writer": ScorerPolicy(shortlist_ratio=1.5, on_plain_gaps="skipped"),
}
"""Every scorer by name, in scoring order: the cheapest first."""
_FALLBACK_PROPOSER = "prior"
_MAX_SHORTLIST_SIZE = 32
_LONG_GAP_SHORTLIST = 0.5
"""The cheap scorers' phrases and lines are rarely good, so an expensive scorer rescores few of them."""


class ScorerEnsemble:
    """A weighted cascade of scorers.

    Args:
        names: The scorers.
        load: Returns a scorer by name, or `None` if it is unavailable. It is called only when a request needs one.
        ranking: The weights.
        optional: The scorers that the user did not request. Only those may be skipped.

    """

    def __init__(
        self,
        names: Iterable[str],
        load: Callable[[str], Scorer | None],
        ranking: Ranking,
        optional: Collection[str] = (),
    ) -> None:
        self.names = [name for name in SCORER_POLICIES if name in set(names)]
        self.ranking, self._load, self._optional = ranking, load, optional

    def list_available_scorers(self) -> list[str]:
        """Load every scorer, and return the names of those that are available."""
        return [name for name in self.names if self._load(name)]

    def select_scorers(self, kind: str, is_plain: bool = False) -> dict[str, Scorer]:
        """Return the scorers for requests of `kind`: those with a weight for it, or all if none has one."""
        names = [name for name in self.names if self.ranking[kind].get(name)] or self.names
        if is_plain and any(SCORER_POLICIES[name].on_plain_gaps == "sufficient" and self._load(name) for name in names):
            skipped = {name for name in self._optional if SCORER_POLICIES[name].on_plain_gaps == "skipped"}
            names = [name for name in names if name not in skipped]
        return {name: scorer for name in names if (scorer := self._load(name))}

    def rank_fills(self, requests: Iterable[GapRequest]) -> Iterator[RankedFills]:
        """Yield each request's fills in descending order of score. There is at least one."""
        for pool in self.build_pools(requests):
            yield pool.rank_fills(compute_feature_weights(self.ranking[pool.request.kind], pool.scorers))

    def build_pools(self, requests: Iterable[GapRequest]) -> Iterator[CandidatePool]:
        """Yield each request's fills with all their features."""
        for pools in batched(map(CandidatePool, requests), _BATCH_SIZE, strict=False):
            groups = defaultdict(list)
            for pool in pools:
                groups[pool.request.kind, pool.request.is_plain].append(pool)
            for (kind, is_plain), group in groups.items():
                self._fill_pools(group, kind, self.select_scorers(kind, is_plain))
            yield from pools

    def _fill_pools(self, pools: Sequence[CandidatePool], kind: str, scorers: dict[str, Scorer]) -> None:
        requests = [pool.request for pool in pools]
        batches = {name: scorer.encode_requests(requests) for name, scorer in scorers.items()}
        for name, batch in batches.items():
            if kind in SCORER_POLICIES[name].proposal_kinds:
                for pool, fills in zip(pools, batch.propose_fills(), strict=True):
                    pool.add_proposals(name, fills)
        for pool in pools:
            if not pool.fills and (scorer := self._load(_FALLBACK_PROPOSER)):
                pool.add_proposals(_FALLBACK_PROPOSER, scorer.encode_requests([pool.request]).propose_fills()[0])
        for name, batch in batches.items():
            for pool in pools:
                self._prune_to_shortlist(pool, name)
            for pool, scores in zip(pools, batch.score_fills([pool.fills for pool in pools]), strict=True):
                pool.record_scores(name, scores)

    def _prune_to_shortlist(self, pool: CandidatePool, name: str) -> None:
        """Prune `pool` to the shortlist of the scorer `name`, plus its own and later scorers' proposals."""
        if ratio := SCORER_POLICIES[name].shortlist_ratio:
            if pool.request.is_long and pool.has_proposals(name):
                ratio = _LONG_GAP_SHORTLIST
            count = min(round(ratio * pool.request.beam_width), _MAX_SHORTLIST_SIZE)
            remaining_scorers = list(SCORER_POLICIES)[list(SCORER_POLICIES).index(name) :]
            weights = compute_feature_weights(self.ranking[pool.request.kind], pool.scorers)
            pool.prune_fills(weights, count, remaining_scorers)
