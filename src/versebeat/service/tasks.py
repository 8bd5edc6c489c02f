"""Running requests. A `progress` callback cancels its request by raising `CancelledError`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, cast

lazy import torch

from versebeat.lyrics.form import Form
from versebeat.lyrics.repair.repairer import copy_casing
from versebeat.lyrics.scansion import JsonObject
from versebeat.lyrics.sheet import Sheet
from versebeat.lyrics.template import Template
from versebeat.modeling.backends.chat import ChatModel
from versebeat.modeling.tasks.runner import TaskRunner
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import extract_normalized_words
from versebeat.service.models import LocalModels
from versebeat.service.requests import FillRequest, FitRequest, TransformRequest
from versebeat.service.results import Candidate, TransformResult
from versebeat.utils.errors import InputError, UnsupportedLanguageError
from versebeat.utils.progress import ProgressCallback
from versebeat.utils.validation import check_number, coerce_to_list
lazy from versebeat.modeling.tasks.infill.generator import fill_unconstrained
lazy from versebeat.modeling.tasks.substitution import search, zorro
lazy from versebeat.modeling.tasks.substitution.song import TaggedSong, resolve_language
lazy from versebeat.modeling.tasks.substitution.verification import remove_invalid_replacements

type Progress = ProgressCallback | None


@dataclass
class Service:
    """Runs requests one at a time, with `chat_model` if there is one, and with `models`.

    >>> request = FillRequest(text="I walk the <x/> home", top_k=1, scorers=["prior"])
    >>> [candidate["fills"][0]["stress"] for candidate in Service().fill_gaps(request)]
    ['x/']
    """

    models: LocalModels = field(default_factory=LocalModels)
    chat_model: ChatModel | None = None
    load_registry: Callable[[], Any] | None = field(default=None, doc="Replaces the access to `models.registry`.")

    def fill_gaps(self, request: FillRequest, progress: Progress = None) -> list[Candidate]:
        """Return the candidates for `request.text`, the best first."""
        return self.fill_templates(request.build_templates([request.text]), request, progress)[0]

    def fill_templates(
        self, templates: Sequence[Template], request: FillRequest, progress: Progress = None
    ) -> list[list[Candidate]]:
        """Return the candidates for each of `templates`, with the decoding options of `request`."""
        if request.constrained:
            results = self._build_runner(request, progress).fill_templates(templates)
        else:
            results = fill_unconstrained(templates, self.models.registry, request.build_config())
        return cast("list[list[Candidate]]", results)

    def fit_lyrics(self, request: FitRequest, progress: Progress = None) -> list[Candidate]:
        """Return the candidates for the draft `request.text`, the best first."""
        return self.fit_template(request.build_templates([request.text])[0], request, progress)

    def fit_template(self, template: Template, request: FitRequest, progress: Progress = None) -> list[Candidate]:
        """Return the candidates for the original words of `template`, with the decoding options of `request`."""
        return cast("list[Candidate]", self._build_runner(request, progress).fit_template(template))

    def update_repairs(self, lines: Sequence[JsonObject], request: FitRequest) -> None:
        """Replace the `mends` of `check`'s failing `lines`, except where a line breaks elsewhere than its tune."""
        (template,) = request.build_templates([request.text])
        draft = self._build_runner(request, None).repair_template(template)
        results = {line["line"]: line for line in lines}
        for proposals in draft.groups:
            (gap_index,) = proposals[0].fills
            gap = draft.template.gaps[gap_index]
            if not results[gap.line]["fits"] and results[gap.line]["pattern"] == gap.pattern.symbols:
                results[gap.line]["mends"] = [copy_casing(one.fills[gap_index], gap.original) for one in proposals]

    def transform_lyrics(self, request: TransformRequest, progress: Progress = None) -> TransformResult:
        """Return `request.text` rewritten toward `request.theme`. No model is loaded if no word can change."""
        sheet = Sheet(request.text)
        for line_index in coerce_to_list(request.locked_lines):
            check_number("a locked line", line_index, Integral, 0, len(sheet.lines) - 1)
        code = resolve_language(sheet, request.language)
        if request.method != "parody":
            return self._substitute_words(sheet, code or self.models.default_language, request, progress)
        if code not in (None, "en"):
            raise UnsupportedLanguageError("a parody is written in English only")
        template = request.build_parody_template(sheet)
        return cast("TransformResult", self._build_runner(request, progress).write_parody(template))

    def _build_runner(self, request: FillRequest | FitRequest | TransformRequest, progress: Progress) -> TaskRunner:
        if request.brief and not self.chat_model:
            raise InputError("only a chat model can follow a brief", ": name one with --chat-model, or chat_model=")
        load_registry = self.load_registry or (lambda: self.models.registry)
        return TaskRunner(load_registry, request.build_config(), self.chat_model, progress)

    def _substitute_words(
        self, sheet: Sheet, code: str, request: TransformRequest, progress: Progress
    ) -> TransformResult:
        locks = extract_normalized_words(request.locked_words), set(coerce_to_list(request.locked_lines))
        song, theme = (
            TaggedSong(sheet, get_language(code, request.pronunciations), *locks),
            request.build_config().theme,
        )
        for choice in (choices := request.parse_choices()):
            song.set_replacement(*choice)
        models = self.models.load_substitution_models(code) if song.has_replaceable_words else None
        if models and request.method == "zorro":
            with torch.no_grad():
                zorro.substitute_words(song, theme, models.model, *request.parse_zorro_options(), progress)
        elif models:
            original = Form(Sheet(song.build_result(0)["text"]), song.language) if choices else song.form
            with torch.no_grad():
                scoring_models = models.load_models(song.language, request.theme_model, request.sense_model)
                search.substitute_words(song, theme, request.strength, scoring_models, progress)
                remove_invalid_replacements(song, original, request.alternatives)
        return cast("TransformResult", song.build_result(request.alternatives))
