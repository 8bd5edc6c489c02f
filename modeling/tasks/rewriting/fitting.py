"""Fitting a draft to a rhythm: the loop with the draft itself as the only proposal, so that repair does the work."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

import torch

from versebeat.lyrics.repair.repairer import LineRepairer
from versebeat.lyrics.repair.search import IncrementalScorer
from versebeat.lyrics.template import Template
from versebeat.lyrics.verifier import is_valid_fill
from versebeat.modeling.backends.embedding import SentenceEmbedder
from versebeat.modeling.backends.loading import OptionalLoader
from versebeat.modeling.decoding.scorers.registry import ScorerRegistry
from versebeat.modeling.tasks.config import InfillConfig
from versebeat.modeling.tasks.infill.generator import InfillGenerator
from versebeat.modeling.tasks.loop import Draft, Proposal, ProposalGroup, complete_templates
from versebeat.modeling.tasks.rewriting.line_scorers import LineScorers
from versebeat.prosody.tokenization import split_normalized_words
from versebeat.utils.errors import UnfillableError
from versebeat.utils.progress import ProgressCallback

_ENDING_COUNT = 6  # Set by hand on the tuning drafts.


class LocalRepairModels:
    """The repairer's models: the causal scorer or else the prior, an embedder, and the constrained generator.

    Attributes:
        scorers: The names of the scorers that have been used.

    """

    def __init__(self, registry: ScorerRegistry, config: InfillConfig) -> None:
        self._registry, self._config, self._line_scorers = registry, config, LineScorers(registry, config.scorers)
        self.scorers = {self._line_scorers.name}

    def create_scorer(self, preceding_lines: Sequence[str]) -> IncrementalScorer:
        """Return a scorer for the line after `preceding_lines`."""
        return self._line_scorers.create_incremental_scorer(preceding_lines)

    def compute_distances(self, draft: str, texts: Sequence[str]) -> list[float]:
        """Return the cosine distance of each of `texts` from `draft`, or zeros if there is no embedder."""
        if not self._embedder:
            return [0.0] * len(texts)
        vectors = self._embedder.embed_texts([draft, *texts])
        return [1 - float(cosine) for cosine in vectors[1:] @ vectors[0]]

    def generate_endings(self, template: Template) -> list[str]:
        """Return fills for the only gap of `template`, or none if it cannot be filled."""
        try:
            generator = InfillGenerator(self._registry, self._config._replace(top_k=_ENDING_COUNT))
            (draft,) = complete_templates([template], generator)
        except UnfillableError:
            return []
        self.scorers |= draft.scorers
        return [proposal.fills[0] for proposal in draft.groups[0]]

    @cached_property
    def _embedder(self) -> SentenceEmbedder | None:
        """The user's embedder. The default one is optional, and is loaded only beside the causal scorer."""
        if self._config.theme_model:
            return self._registry.load_embedder(self._config.theme_model)
        if self._line_scorers.name != "writer":
            return None
        loader = OptionalLoader("Meaning is estimated from the edits alone.")
        return loader.try_load("embedder", partial(self._registry.load_embedder, None))


class OriginalTextGenerator(NamedTuple):
    """Proposes each gap's original words for the loop to repair, or their rewordings if they are already valid."""

    repairer: LineRepairer

    def generate_proposals(self, drafts: Sequence[Draft], add_steps: Callable[[int], None]) -> Iterator[ProposalGroup]:
        """Yield each gap as a group of its own. A repeated line gets the repairs of its first occurrence."""
        for draft in drafts:
            repairs: dict[Hashable, list[tuple[str, float]]] = {}
            for index, gap in enumerate(draft.template.gaps):
                constraints = gap.pattern, gap.rhyme_target, gap.allows_near_rhyme, gap.required_words
                key = *split_normalized_words(gap.original), *constraints
                options, fills = repairs.get(key, [(gap.original, 0.0)]), {**draft.fills, index: gap.original}
                if is_valid_fill(draft.template, fills, index):
                    options = []
                    with suppress(UnfillableError):
                        rewordings = self.repairer.repair_fill(draft.template, fills, index)
                        options = [(text, -cost) for text, cost in rewordings]
                yield ProposalGroup(draft, [index], [Proposal({index: text}, score) for text, score in options])
                if index not in draft.errors:
                    repairs[key] = [(proposal.fills[index], proposal.score) for proposal in draft.groups[-1]]
                add_steps(1)


@torch.inference_mode()
def complete_fit(
    templates: Sequence[Template], registry: ScorerRegistry, config: InfillConfig, progress: ProgressCallback | None
) -> list[Draft]:
    """Reword the original words of every gap with local models. Scores are negated repair costs."""
    models = LocalRepairModels(registry, config)
    repairer = LineRepairer(config.top_k, models)
    drafts = complete_templates(templates, OriginalTextGenerator(repairer), repairer=repairer, progress=progress)
    for draft in drafts:
        draft.scorers |= models.scorers
    return drafts
