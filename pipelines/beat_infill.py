"""The `beat-infill` pipeline."""

import os
import shutil
from dataclasses import fields
from pathlib import Path
from typing import Any

from transformers import AutoModelForSeq2SeqLM, GenerationConfig

from versebeat.modeling.shipped import PRIOR_FILE, SHIPPED_MODEL
from versebeat.pipelines.base import TextPipeline
from versebeat.service import FillRequest, FitRequest, LocalModels, Service
from versebeat.service.requests import InfillRequest
from versebeat.service.results import Candidate
from versebeat.utils.errors import InputError

_REQUEST_FIELDS = frozenset(field.name for field in fields(FillRequest))


class BeatInfillPipeline(TextPipeline):
    """Fill gaps with a ByT5 that reads beats, or with a plain T5, and the scorers that its configuration names.

    The options are the fields of `FillRequest`; `do_sample`, which makes the default temperature 1; `fit` or `against`,
    as `pattern` and `against` of `FitRequest`; and with `constrained=False`, any argument of transformers' `generate`.
    `pipeline("beat-infill")("I walk the <x/> home", top_k=3)` returns a list of `Candidate`, the best first.

    Args:
        prior: A file that `versebeat prior` wrote. `None` is the model's own, or else the shipped one.
        masked_model: Any masked language model. `None` is the one that the checkpoint names, if it names one.
        writer_model: Any causal language model, or an adapter that `versebeat train writer` made. `None` likewise.

    """

    task_name = "beat-infill"
    auto_class = AutoModelForSeq2SeqLM
    option_names = _REQUEST_FIELDS | {"fit", "against", *vars(GenerationConfig())}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        overrides = {name: kwargs.pop(name, None) for name in ("prior", "masked_model", "writer_model")}
        super().__init__(*args, **kwargs)
        models = LocalModels(model=(self.model, self.tokenizer), device=self.device, access=self.access, **overrides)
        self.service = Service(models, self._chat_model)
        self.registry, self.prior_file = models.registry, models.prior_file

    def run_batch(self, texts: list[str], **options: Any) -> list[list[Candidate]]:
        """Return the candidates for each of `texts`."""
        fit, against = options.pop("fit", None), options.pop("against", None)
        request = _build_fill_request(**options)
        if fit is None and against is None:
            return self.service.fill_templates(request.build_templates(texts), request)
        if request.new_verse or not request.constrained or request.theme is not None or request.temperature:
            raise InputError("a draft is fitted with no theme, sampling, new verse or unconstrained decoding")
        shared_options = {field.name: getattr(request, field.name) for field in fields(InfillRequest)}
        fit_request = FitRequest(pattern=fit, against=against, **shared_options)
        results = [self.service.fit_template(template, fit_request) for template in fit_request.build_templates(texts)]
        self._log_errors(candidates[0] for candidates in results)
        return results

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Save the model with its prior."""
        super().save_pretrained(save_directory, **kwargs)
        if (target := Path(save_directory, PRIOR_FILE)).resolve() != self.prior_file.resolve():
            shutil.copyfile(self.prior_file, target)


def _build_fill_request(generate_kwargs: Any = None, do_sample: bool | None = None, **options: Any) -> FillRequest:
    """Translate transformers' conventions: generation arguments as keywords, and `do_sample`."""
    generation = {name: options.pop(name) for name in list(options) if name not in _REQUEST_FIELDS}
    generation |= generate_kwargs or {}
    do_sample = generation.pop("do_sample", do_sample)
    temperature = generation.pop("temperature", options.pop("temperature", None))
    if temperature is None or do_sample is False:
        temperature = float(bool(do_sample))
    return FillRequest(temperature=temperature, generate_kwargs=generation, **options)


BeatInfillPipeline.register_task(str(SHIPPED_MODEL))
