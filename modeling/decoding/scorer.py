"""The interface through which every model proposes and scores fills."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from versebeat.modeling.decoding.context import Context
from versebeat.modeling.decoding.lattice import Fill, Lattice

GAP_KINDS = ("beat", "word", "phrase", "line")
"""The values of `GapRequest.kind`. Each has its own ranking weights."""
MAX_SHORT_GAP_SYLLABLES = 3
DEFAULT_BEAM_WIDTH = 6
"""A width of 10 gained the shipped scorers only 0.1 points on validation gaps."""


class GapRequest(NamedTuple):
    """One gap to fill.

    Attributes:
        context: The surrounding text.
        lattice: The allowed fills.
        beam_width: The approximate number of fills that each scorer proposes.
        line_syllable_count: The number of syllables in the gap's whole line.
        is_rhymed: Whether the fill must rhyme with a known word.

    """

    context: Context
    lattice: Lattice
    beam_width: int = DEFAULT_BEAM_WIDTH
    line_syllable_count: int = 0
    is_rhymed: bool = False

    @property
    def is_long(self) -> bool:
        """Whether `kind` is `phrase` or `line`."""
        return self.lattice.pattern.syllable_count > MAX_SHORT_GAP_SYLLABLES

    @property
    def is_plain(self) -> bool:
        """Whether the gap is a one-syllable stress pattern with no rhyme or theme."""
        is_monosyllable = self.kind == "word" and self.lattice.pattern.syllable_count == 1
        return is_monosyllable and not (self.is_rhymed or self.context.theme)

    @property
    def kind(self) -> str:
        """One of `GAP_KINDS`. A short gap is a `word` if it has a stress pattern, and otherwise a `beat`."""
        if not self.is_long:
            return "word" if self.lattice.pattern.kind == "stress" else "beat"
        return "phrase" if self.context.left or self.context.right else "line"


class ScorerBatch(Protocol):
    """A scorer's state for one batch of requests."""

    def propose_fills(self) -> list[list[Fill]]:
        """Return high-scoring fills from each request's lattice."""

    def score_fills(self, fills: Sequence[Sequence[Fill]]) -> list[list[float]]:
        """Return the log probability of each request's `fills`."""


class GapScorer(Protocol):
    """A scorer's state for one request."""

    def propose_fills(self) -> list[Fill]:
        """Return high-scoring fills from the request's lattice."""

    def score_fills(self, fills: Sequence[Fill]) -> list[float]:
        """Return the log probability of each of `fills`."""


class GapBatch(NamedTuple):
    """A `ScorerBatch` whose requests share no computation."""

    gaps: Sequence[GapScorer]

    def propose_fills(self) -> list[list[Fill]]:
        """Return the proposals of each gap."""
        return [gap.propose_fills() for gap in self.gaps]

    def score_fills(self, fills: Sequence[Sequence[Fill]]) -> list[list[float]]:
        """Return the log probability of each gap's `fills`."""
        return [gap.score_fills(row) for gap, row in zip(self.gaps, fills, strict=True)]


class Scorer(Protocol):
    """A probabilistic model of a gap's words."""

    def encode_requests(self, requests: Sequence[GapRequest]) -> ScorerBatch:
        """Precompute everything that depends only on `requests`."""
