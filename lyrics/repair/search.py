"""Beam search over edit lattices, for the most fluent rewordings with the smallest edits."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple, Protocol

from versebeat.lyrics.repair.deletion_costs import FUNCTION_WORD_COST
from versebeat.lyrics.repair.edit_lattice import EditLattice, Transition
from versebeat.lyrics.repair.edits import EditOperation
from versebeat.utils.diversity import deduplicate_by_key

type Segments = tuple[str, ...]
"""A line prefix, as the text of each transition."""
END_OF_LINE = "\n"
"""The segment that ends a line."""

# Costs are in nats. All were set by hand on the tuning drafts.
_COST_MARGIN = 10.0  # By how much a candidate's edit cost may exceed the minimum.
_FLUENCY_WEIGHT = 0.9
_EXPECTED_INSERTION_SURPRISAL = 3.0  # That of a function word in a suitable position.
_MAX_FLUENCY_GAIN = 1.0  # For a word that is likelier than the draft's own. Without a limit, clichés win.
_STATES_PER_TEXT = 4


class IncrementalScorer(Protocol):
    """A language model that scores lines segment by segment."""

    def compute_surprisals(self, lines: Sequence[Segments]) -> list[float]:
        """Return the surprisal of each line's last segment given the others, in nats."""

    def estimate_surprisal(self, line: Segments) -> float:
        """Return a cheap lower bound on that, for a line whose other segments have been scored."""


class RepairCandidate(NamedTuple):
    """A line or a prefix of one, with the operation behind each segment and its state in `lattice`."""

    segments: Segments
    operations: tuple[EditOperation, ...]
    edit_cost: float
    fluency_cost: float
    lattice: EditLattice
    token_index: int

    @property
    def text(self) -> str:
        """The words, as written inside a line."""
        return " ".join(self.segments)

    @property
    def cost(self) -> float:
        """The total cost."""
        return self.edit_cost + self.fluency_cost

    def add_surprisal(self, surprisal: float) -> RepairCandidate:
        """Charge the last segment for its `surprisal` beyond that of the tokens that it replaces."""
        replaced = self.lattice.space.tokens[self.operations[-1].start : self.operations[-1].end]
        replaced_surprisal = sum(token.surprisal for token in replaced)
        expected = replaced_surprisal if replaced else min(surprisal, _EXPECTED_INSERTION_SURPRISAL)
        return self._replace(fluency_cost=self.fluency_cost + _compute_fluency_cost(surprisal - expected))

    def apply_transition(self, transition: Transition) -> RepairCandidate:
        """Return this prefix extended by `transition`."""
        segments, operations = (*self.segments, transition.text), (*self.operations, transition.operation)
        edit_cost = self.edit_cost + transition.cost
        return RepairCandidate(segments, operations, edit_cost, self.fluency_cost, self.lattice, transition.token_index)


def search_repairs(
    lattices: Sequence[EditLattice], max_cost: float, scorer: IncrementalScorer | None, beam_width: int
) -> list[RepairCandidate]:
    """Return complete candidates with an edit cost within `max_cost`, the best first. `None` ignores fluency."""
    max_cost, length = min(max_cost, min(lattice.min_cost for lattice in lattices) + _COST_MARGIN), lattices[0].length
    pending: dict[int, list[RepairCandidate]] = defaultdict(list)
    beam = [RepairCandidate((), (), cost, 0.0, one, index) for one in lattices for index, cost in one.list_starts()]
    for position in range(length):
        for prefix in beam:
            for step in prefix.lattice.generate_transitions(prefix.token_index, position, max_cost - prefix.edit_cost):
                if step.operation.end > step.operation.start or _can_insert(prefix, step):
                    pending[step.position].append(prefix.apply_transition(step))
        width = beam_width * (2 if position + 1 == length else 1)
        beam = _prune_beam(pending.pop(position + 1, []), position + 1, scorer, width)
    if scorer:
        costs = [_compute_fluency_cost(scorer.estimate_surprisal((*one.segments, END_OF_LINE))) for one in beam]
        beam = [one._replace(fluency_cost=one.fluency_cost + cost) for one, cost in zip(beam, costs, strict=True)]
    return deduplicate_by_key(sorted(beam, key=attrgetter("cost")), attrgetter("text"))


def _prune_beam(
    candidates: list[RepairCandidate], position: int, scorer: IncrementalScorer | None, width: int
) -> list[RepairCandidate]:
    """Keep and score the best `width` texts. One text may have reached several states."""

    def estimate_cost(candidate: RepairCandidate) -> float:
        cost = candidate.add_surprisal(scorer.estimate_surprisal(candidate.segments) if scorer else 0.0).cost
        return cost + candidate.lattice.remaining_costs[candidate.token_index, position]

    states = deduplicate_by_key(sorted(candidates, key=estimate_cost), attrgetter("text", "lattice", "token_index"))
    states = states[: width * _STATES_PER_TEXT]
    lines = list(dict.fromkeys(state.segments for state in states))[:width]
    surprisals = dict(zip(lines, scorer.compute_surprisals(lines) if scorer else [0.0] * len(lines), strict=True))
    return [state.add_surprisal(surprisals[state.segments]) for state in states if state.segments in surprisals]


def _can_insert(prefix: RepairCandidate, step: Transition) -> bool:
    """Reject an insertion that repeats a word, or that replaces a deleted content word."""
    earlier = [one for one in prefix.operations[:-1] if one.start == one.end] + list(prefix.operations[-1:])
    if any(operation.text == step.operation.text for operation in earlier):
        return False
    start = prefix.operations[-1].end if prefix.operations else 0
    deletion_costs = prefix.lattice.space.deletions.word_costs[start : step.token_index]
    return all(cost <= FUNCTION_WORD_COST for cost in deletion_costs)


def _compute_fluency_cost(excess_surprisal: float) -> float:
    return _FLUENCY_WEIGHT * max(excess_surprisal, -_MAX_FLUENCY_GAIN)
