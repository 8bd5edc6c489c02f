"""The one loop of generate, verify, repair and rank. It works on text, and knows no model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from versebeat.lyrics.repair.repairer import LineRepairer
from versebeat.lyrics.template import Fills, Template
from versebeat.lyrics.verifier import is_valid_fill
from versebeat.prosody.pronunciation import Pronunciation
from versebeat.prosody.tokenization import normalize_word
from versebeat.utils.errors import UnfillableError
from versebeat.utils.progress import ProgressCallback, report_progress


class Proposal(NamedTuple):
    """Fills for a group of gaps, their log probability, and their pronunciations if the generator chose any."""

    fills: Fills
    score: float = 0.0
    pronunciations: Mapping[int, Sequence[Pronunciation]] | None = None


@dataclass(eq=False)
class Draft:
    """A template, and what has been accepted for it so far.

    Attributes:
        fills: The best fill of each finished gap.
        groups: The ranked proposals of each finished group of gaps.
        errors: Why each gap that keeps its original words got no fill, by gap index.
        scorers: The names of the models that contributed.

    """

    template: Template
    fills: dict[int, str] = field(default_factory=dict)
    groups: list[Sequence[Proposal]] = field(default_factory=list)
    errors: dict[int, UnfillableError] = field(default_factory=dict)
    scorers: set[str] = field(default_factory=set)

    def is_changed(self, gap_index: int) -> bool:
        """Return whether a gap's best fill differs from its original words."""
        return normalize_word(self.fills[gap_index]) != normalize_word(self.template.gaps[gap_index].original)

    def join_groups(self) -> list[list[Proposal]]:
        """Return the first proposal of every group, then the second, and so on. A group that runs out repeats its last.

        A group that a later one rhymes with always gives its first, since that one was verified against it.
        """
        gaps, rhyme_groups, groups = self.template.gaps, self.template.rhyme_groups, []
        for group in self.groups:
            last_partners = [rhyme_groups.get(gaps[index].rhyme_label, [index])[-1] for index in group[0].fills]
            groups.append(group if all(index in group[0].fills for index in last_partners) else group[:1])
        rank_count = max(map(len, groups), default=0)
        return [[group[min(rank, len(group) - 1)] for group in groups] for rank in range(rank_count)]


class ProposalGroup(NamedTuple):
    """Alternative `proposals` for the same gaps of a draft, in the generator's order of preference."""

    draft: Draft
    gap_indices: Sequence[int]
    proposals: Sequence[Proposal]


class Generator(Protocol):
    """Anything that writes text for gaps. Its proposals need not satisfy the template."""

    def generate_proposals(self, drafts: Sequence[Draft], add_steps: Callable[[int], None]) -> Iterator[ProposalGroup]:
        """Yield every gap once, calling `add_steps` for finished gaps. `draft.fills` is updated after each yield."""


type Reranker = Callable[[ProposalGroup], Sequence[Proposal]]


def complete_templates(
    templates: Sequence[Template],
    generator: Generator,
    *,
    repairer: LineRepairer | None = None,
    reranker: Reranker | None = None,
    progress: ProgressCallback | None = None,
) -> list[Draft]:
    """Return a finished draft of each template, which contains only proposals that the verifier accepts.

    A group with no such proposal keeps its original words. If it has none, its `UnfillableError` is raised.
    """
    drafts = [Draft(template) for template in templates]
    with report_progress(sum(len(template.gaps) for template in templates), "Writing", progress) as add_steps:
        for group in generator.generate_proposals(drafts, add_steps):
            draft = group.draft
            try:
                proposals = _verify_and_repair(group, repairer)
            except UnfillableError as error:
                originals = {index: draft.template.gaps[index].original for index in group.gap_indices}
                if not all(originals.values()):
                    raise
                draft.fills |= originals
                draft.errors = dict.fromkeys(group.gap_indices, error) | draft.errors
            else:
                draft.groups.append(reranker(group._replace(proposals=proposals)) if reranker else proposals)
                draft.fills |= draft.groups[-1][0].fills
    return drafts


def _verify_and_repair(group: ProposalGroup, repairer: LineRepairer | None) -> list[Proposal]:
    """Return the valid proposals followed by repairs of the others, or raise `UnfillableError` if there are none."""
    valid, repaired = [], []
    first_gap = group.draft.template.gaps[group.gap_indices[0]]
    error = UnfillableError(f"no words were found for line {first_gap.line + 1} that keep its form")
    for proposal in group.proposals:
        if _is_valid_proposal(group.draft, proposal):
            valid.append(proposal)
        elif repairer:
            try:
                repaired += repair_proposal(group.draft, proposal, repairer)
            except UnfillableError as repair_error:
                error = repair_error
    if not valid and not repaired:
        raise error
    return valid + sorted(repaired, key=lambda proposal: -proposal.score)


def repair_proposal(draft: Draft, proposal: Proposal, repairer: LineRepairer) -> list[Proposal]:
    """Repair the invalid fills in order. Earlier ones take their best repair, and the last gives the alternatives."""
    template, fills, results = draft.template, draft.fills, [proposal]
    for gap_index in sorted(proposal.fills):
        best = results[0]
        if not is_valid_fill(template, current_fills := {**fills, **best.fills}, gap_index):
            repairs = repairer.repair_fill(template, current_fills, gap_index)
            results = [Proposal({**best.fills, gap_index: text}, best.score - cost) for text, cost in repairs]
            if not results:
                return []
    return [result for result in results if _is_valid_proposal(draft, result)]


def _is_valid_proposal(draft: Draft, proposal: Proposal) -> bool:
    fills = {**draft.fills, **proposal.fills}
    return all(is_valid_fill(draft.template, fills, gap_index) for gap_index in proposal.fills)
