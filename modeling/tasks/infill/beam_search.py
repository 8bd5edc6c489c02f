"""Beam search over a group of dependent gaps, from left to right."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from versebeat.lyrics.gaps import Gap
from versebeat.modeling.decoding.context import Context
from versebeat.modeling.decoding.lattice import Fill
from versebeat.modeling.decoding.scorer import DEFAULT_BEAM_WIDTH, GapRequest
from versebeat.modeling.decoding.scorers.ensemble import ScorerEnsemble
from versebeat.modeling.decoding.scorers.pool import RankedFills
from versebeat.modeling.tasks.config import InfillConfig
from versebeat.modeling.tasks.infill.diagnosis import explain_failure
from versebeat.modeling.tasks.infill.requests import EntryFills, RequestBuilder
from versebeat.modeling.tasks.loop import Proposal
from versebeat.utils.diversity import deduplicate_by_key, rerank_for_diversity

_MIN_HYPOTHESES, _MAX_HYPOTHESES = 3, 5
_MIN_REQUEST_WIDTH = 2
_BATCH_SYLLABLES = 48
"""About 32 short gaps or six lines, so that progress is reported every few seconds."""
# Diversity penalties in nats, set by hand: for the same earlier fills, each shared content word, and total overlap.
_SHARED_PREFIX_PENALTY, _SHARED_CONTENT_WORD_PENALTY, _FULL_OVERLAP_PENALTY = 1.5, 1.0, 2.0


class Hypothesis(NamedTuple):
    """The fills of a group's first gaps. `score` is `base_score` plus sampling noise."""

    score: float
    base_score: float
    fills: tuple[Fill, ...]


class MultiGapBeamSearch:
    """The search over `gap_indices`. Sampling adds Gumbel noise from `seed` to each word's bias.

    Attributes:
        scorers: The names of the scorers that have ranked its fills.

    """

    def __init__(self, builder: RequestBuilder, gap_indices: Sequence[int], config: InfillConfig, seed: int) -> None:
        self._builder, self.gap_indices, self._config, self._seed = builder, gap_indices, config, seed
        self._vocabulary = builder.vocabulary
        self._hypotheses = [Hypothesis(0.0, 0.0, ())]
        self._pending: list[tuple[Hypothesis, Context, Fill]] = []
        self._noise = np.zeros(0)
        self._excluded_ids: list[int] = []
        self._log_normalizer = 0.0
        self.scorers: set[str] = set()

    @property
    def remaining_count(self) -> int:
        """The number of gaps that have no fill yet."""
        return len(self.gap_indices) - len(self._hypotheses[0].fills)

    @property
    def next_gap(self) -> Gap:
        """The first gap that has no fill."""
        return self._builder.template.gaps[self.gap_indices[-self.remaining_count]]

    @property
    def _beam_size(self) -> int:
        top_k = self._config.top_k
        return top_k if self.remaining_count == 1 else min(max(top_k, _MIN_HYPOTHESES), _MAX_HYPOTHESES)

    def generate_requests(self) -> Iterator[GapRequest]:
        """Yield the next gap's requests under each hypothesis, or raise `UnfillableError` if no words fit."""
        gap_index = self.gap_indices[-self.remaining_count]
        self._noise = self._sample_noise(gap_index)
        extra_bias = self._noise.copy()
        extra_bias[self._excluded_ids] = -np.inf
        # The hypotheses together get twice the width of one.
        width = max(DEFAULT_BEAM_WIDTH, self._beam_size + self._beam_size // 4)
        width = max(_MIN_REQUEST_WIDTH, min(width, math.ceil(2 * width / len(self._hypotheses))))
        for hypothesis in self._hypotheses:
            previous = self._index_fills(hypothesis)
            for request, suffix in self._builder.build_requests(gap_index, previous, width, extra_bias):
                self._pending.append((hypothesis, request.context, suffix))
                yield request
        if not self._pending:
            raise explain_failure(self._builder, gap_index, self._index_fills(self._hypotheses[0]))

    def advance_step(self, rankings: Iterator[RankedFills]) -> None:
        """Consume one ranking for each pending request, and keep the best diverse hypotheses.

        If the line would pronounce every fill in another sense, those entries are excluded and the gap is repeated.
        """
        extended = [one for pending in self._pending for one in self._extend_hypothesis(*pending, next(rankings))]
        self._pending, line_index = [], self.next_gap.line
        wrong_ids = [self._builder.find_wrong_senses(line_index, self._index_fills(one)) for one in extended]
        if not (valid := [one for one, entry_ids in zip(extended, wrong_ids, strict=True) if not entry_ids]):
            for (_, _, fills), entry_ids in zip(extended, wrong_ids, strict=True):
                self._excluded_ids += [entry_id for entry_id in fills[-1] if entry_id in entry_ids] or fills[-1]
            return
        get_phonemes, ranked = self._vocabulary.get_content_phonemes, sorted(valid, reverse=True)
        distinct = deduplicate_by_key(ranked, lambda one: (one.fills[:-1], get_phonemes(one.fills[-1])))
        diverse = rerank_for_diversity({one: one.score for one in distinct}, self._compute_similarity)
        self._hypotheses = sorted((one for one, _ in islice(diverse, self._beam_size)), reverse=True)
        self._log_normalizer = float(np.logaddexp.reduce([hypothesis.base_score for hypothesis in valid]))
        self._excluded_ids = []

    def list_proposals(self) -> list[Proposal]:
        """Return the finished hypotheses, the best first."""
        proposals, get_pronunciation = [], self._vocabulary.get_pronunciation
        for hypothesis in self._hypotheses:
            fills, score = self._index_fills(hypothesis), hypothesis.base_score - self._log_normalizer
            pronunciations = {index: list(map(get_pronunciation, fill)) for index, fill in fills.items()}
            proposals.append(Proposal(self._builder.decode_fills(fills), score, pronunciations))
        return proposals

    def _index_fills(self, hypothesis: Hypothesis) -> EntryFills:
        return dict(zip(self.gap_indices, hypothesis.fills, strict=False))

    def _extend_hypothesis(
        self, parent: Hypothesis, context: Context, suffix: Fill, ranking: RankedFills
    ) -> Iterator[Hypothesis]:
        self.scorers.update(ranking.scorers)
        pattern = self.next_gap.pattern
        for raw_score, fill in ranking.fills:
            score = raw_score - self._builder.bias.compute_penalty(context, pattern, fill)
            base_score = score - self._noise[list(fill)].sum()
            yield Hypothesis(parent.score + score, parent.base_score + base_score, (*parent.fills, fill + suffix))

    def _compute_similarity(self, hypothesis: Hypothesis, better: Hypothesis) -> float:
        stem_ids, fill = {self._vocabulary.stem_ids[entry_id] for entry_id in better.fills[-1]}, hypothesis.fills[-1]
        shared = [entry_id for entry_id in fill if self._vocabulary.stem_ids[entry_id] in stem_ids]
        shares_prefix = len(hypothesis.fills) > 1 and hypothesis.fills[:-1] == better.fills[:-1]
        content_count = sum(bool(self._vocabulary.is_content[entry_id]) for entry_id in shared)
        penalty = _SHARED_PREFIX_PENALTY * shares_prefix + _SHARED_CONTENT_WORD_PENALTY * content_count
        return penalty + _FULL_OVERLAP_PENALTY * len(shared) / len(fill)

    def _sample_noise(self, gap_index: int) -> np.ndarray:
        if not self._config.temperature:
            return np.zeros(len(self._vocabulary))
        draws = np.random.default_rng([self._seed, gap_index]).gumbel(size=len(self._vocabulary.spellings))
        return self._config.temperature * (draws[self._vocabulary.spelling_ids] - np.euler_gamma)


def run_searches(
    searches: Sequence[MultiGapBeamSearch], ensemble: ScorerEnsemble, add_steps: Callable[[int], None]
) -> None:
    """Run `searches` to completion. They advance in lockstep, so that their gaps share batches."""
    queue = deque(searches)
    while queue:
        active, syllable_count = [], 0
        while queue and syllable_count < _BATCH_SYLLABLES:
            active.append(queue.popleft())
            syllable_count += max(1, active[-1].next_gap.pattern.syllable_count)
        requests = (request for search in active for request in search.generate_requests())
        rankings = iter(list(ensemble.rank_fills(requests)))
        remaining_count = sum(search.remaining_count for search in active)
        for search in active:
            search.advance_step(rankings)
        queue.extend(search for search in active if search.remaining_count)
        add_steps(remaining_count - sum(search.remaining_count for search in active))
