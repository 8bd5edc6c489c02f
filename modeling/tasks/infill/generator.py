"""The constrained generator, and the first paper's unconstrained decoding as its baseline."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch

from versebeat.lyrics.template import Template
from versebeat.modeling.decoding.scorers.registry import ScorerRegistry
from versebeat.modeling.decoding.scorers.unconstrained import DecodingConfig, UnconstrainedGap, generate_unconstrained
from versebeat.modeling.tasks.config import InfillConfig
from versebeat.modeling.tasks.infill.beam_search import MultiGapBeamSearch, run_searches
from versebeat.modeling.tasks.infill.context import build_context
from versebeat.modeling.tasks.infill.requests import RequestBuilder
from versebeat.modeling.tasks.loop import Draft, Proposal, ProposalGroup, complete_templates
from versebeat.modeling.tasks.results import Candidate, render_candidates
from versebeat.prosody.tokenization import split_words
from versebeat.utils.errors import InputError
from versebeat.utils.progress import ProgressCallback


class InfillGenerator(NamedTuple):
    """Generates fills under the lattice, with the scorers of `registry`."""

    registry: ScorerRegistry
    config: InfillConfig

    def generate_proposals(self, drafts: Sequence[Draft], add_steps: Callable[[int], None]) -> Iterator[ProposalGroup]:
        """Search all groups of dependent gaps in shared batches, then yield them."""
        ensemble, searches = self.registry.get_ensemble(self.config.scorers), {}
        for draft in drafts:
            builder = RequestBuilder(draft.template, self.config, self.registry)
            seed = _derive_seed(draft.template, self.config.seed)
            for gap_indices in draft.template.group_dependent_gaps():
                searches[MultiGapBeamSearch(builder, gap_indices, self.config, seed)] = draft
        run_searches(list(searches), ensemble, add_steps)
        for search, draft in searches.items():
            draft.scorers |= search.scorers
            yield ProposalGroup(draft, search.gap_indices, search.list_proposals())


@torch.inference_mode()
def complete_infill(
    templates: Sequence[Template], registry: ScorerRegistry, config: InfillConfig, progress: ProgressCallback | None
) -> list[Draft]:
    """Fill every gap of `templates` under the lattice."""
    return complete_templates(templates, InfillGenerator(registry, config), progress=progress)


@torch.inference_mode()
def fill_unconstrained(
    templates: Sequence[Template], registry: ScorerRegistry, config: InfillConfig
) -> list[list[Candidate]]:
    """Return what the checkpoint alone generates, unverified, as the first paper decodes."""
    all_gaps = (gap for template in templates for gap in template.gaps)
    has_constraints = any(gap.rhyme_target or gap.rhyme_label or gap.required_words for gap in all_gaps)
    if has_constraints or config.theme or any(template.banned_words for template in templates):
        raise InputError("unconstrained decoding does not support a theme, a rhyme, a ban or a required word")
    gaps = []
    for template in templates:
        for index, gap in enumerate(template.gaps):
            seed = _derive_seed(template, config.seed) + index * config.top_k
            gaps.append(UnconstrainedGap(build_context(template, {}, index), gap.pattern, seed))
    decoding = DecodingConfig(config.top_k, config.temperature, config.top_p, config.generation_kwargs or {})
    outputs = iter(generate_unconstrained(registry.checkpoint_scorer, gaps, decoding))
    drafts = [Draft(template, scorers={registry.checkpoint_name}) for template in templates]
    for draft in drafts:
        for index in range(len(draft.template.gaps)):
            proposals = []
            for score, text in next(outputs):
                pronunciations = [variants[0] for variants in draft.template.language.pronounce_line(split_words(text))]
                proposals.append(Proposal({index: text}, score, {index: pronunciations}))
            draft.groups.append(proposals)
    return list(map(render_candidates, drafts))


def _derive_seed(template: Template, seed: int) -> int:
    """Mix `seed` with the text, so that its samples do not depend on the other texts in its batch."""
    return zlib.crc32(f"{seed}\n{[line.text for line in template.lines]}".encode("utf-8", "replace"))
