"""Running each task's template through the loop, with the chat model or with local models."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from versebeat.lyrics.template import Template, build_template
from versebeat.lyrics.verifier import is_valid_fill
from versebeat.modeling.backends.chat import ChatModel
from versebeat.modeling.tasks.chat.generator import ChatGenerator
from versebeat.modeling.tasks.config import InfillConfig
from versebeat.modeling.tasks.loop import Draft, Proposal, complete_templates
from versebeat.modeling.tasks.results import Candidate, render_candidates, render_parody
from versebeat.utils.errors import UnfillableError
from versebeat.utils.progress import ProgressCallback
lazy from versebeat.modeling.decoding.scorers.registry import ScorerRegistry
lazy from versebeat.modeling.tasks.infill.generator import complete_infill
lazy from versebeat.modeling.tasks.rewriting.fitting import complete_fit
lazy from versebeat.modeling.tasks.rewriting.parody import complete_parody

type _RegistryLoader = Callable[[], ScorerRegistry]  # Unlike a field annotation, an alias is evaluated lazily.
type _LocalTask = Callable[[Sequence[Template], ScorerRegistry, InfillConfig, ProgressCallback | None], list[Draft]]


class TaskRunner(NamedTuple):
    """Runs tasks with `chat_model`, if there is one. `load_registry` is called only when a local model is needed."""

    load_registry: _RegistryLoader
    config: InfillConfig
    chat_model: ChatModel | None = None
    progress: ProgressCallback | None = None

    def fill_templates(self, templates: Sequence[Template]) -> list[list[Candidate]]:
        """Return the candidates for each of `templates`, the best first."""
        return list(map(render_candidates, self._complete_templates(templates, lambda: complete_infill)))

    def repair_template(self, template: Template) -> Draft:
        """Reword each gap whose original words the verifier rejects. The draft's template has only those gaps."""
        originals = {index: gap.original for index, gap in enumerate(template.gaps)}
        gaps = [gap for index, gap in enumerate(template.gaps) if not is_valid_fill(template, originals, index)]
        invalid = build_template(template.sheet, gaps, template.language, banned_words=template.banned_words)
        return self._complete_templates([invalid], lambda: complete_fit)[0] if gaps else Draft(invalid)

    def fit_template(self, template: Template) -> list[Candidate]:
        """Return the candidates for a draft. A line that cannot be repaired stays, and is listed in their `errors`.

        A draft that already fits comes first, unchanged. If it is a single line, other wordings follow.

        Raises:
            UnfillableError: Some lines do not fit, and none of those can be repaired.

        """
        draft = self.repair_template(template)
        if draft.errors and not draft.groups:
            raise next(iter(draft.errors.values()))
        if is_unchanged := not draft.groups:
            draft = Draft(template)
            draft.groups = [[Proposal({index: gap.original})] for index, gap in enumerate(template.gaps)]
            if len(template.gaps) == 1 and self.config.top_k > 1:
                (reworded,) = self._complete_templates([template], lambda: complete_fit)
                others = [proposal for group in reworded.groups for proposal in group[: self.config.top_k - 1]]
                draft.groups, draft.scorers = [[*draft.groups[0], *others]], reworded.scorers
        draft.groups = list(map(_normalize_scores, draft.groups))
        candidates = render_candidates(draft)
        if is_unchanged:
            candidates[0]["sequence"] = template.sheet.render()
            for fill, gap in zip(candidates[0]["fills"], template.gaps, strict=True):
                fill["text"] = gap.span.text
        return candidates

    def write_parody(self, template: Template) -> dict[str, Any]:
        """Return `{"text", "replacements"}` for a parody template. `config.top_k` is the number of alternatives."""
        if not template.gaps:
            return render_parody(Draft(template), 0)
        runner = self._replace(config=self.config._replace(top_k=self.config.top_k + 1))
        (draft,) = runner._complete_templates([template], lambda: complete_parody)
        for index in list(draft.errors):
            gap = template.gaps[index]
            if word := " ".join(gap.required_words):
                raise UnfillableError(f"line {gap.line + 1} cannot contain {word!r} and keep its rhythm and rhyme")
            if is_valid_fill(template, {index: gap.original, **draft.fills}, index):
                del draft.errors[index]
        return render_parody(draft, self.config.top_k)

    def _complete_templates(self, templates: Sequence[Template], import_task: Callable[[], _LocalTask]) -> list[Draft]:
        """Run the loop. `import_task` defers the import of the local task, which loads torch."""
        if not self.chat_model:
            return import_task()(templates, self.load_registry(), self.config, self.progress)

        def complete_locally(template: Template) -> Draft:
            registry = self.load_registry()  # First, so that a server imports torch only in its loading thread.
            return import_task()([template], registry, self.config, None)[0]

        generator = ChatGenerator(self.chat_model, self.config, complete_locally)
        return complete_templates(templates, generator, progress=self.progress)


def _normalize_scores(proposals: Sequence[Proposal]) -> Sequence[Proposal]:
    best = max(proposal.score for proposal in proposals)
    log_total = best + math.log(sum(math.exp(proposal.score - best) for proposal in proposals))
    return [proposal._replace(score=proposal.score - log_total) for proposal in proposals]
