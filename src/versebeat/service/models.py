"""The local models of all tasks. Each is loaded, and torch imported, on first use."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

lazy import torch
lazy from transformers import AutoModelForMaskedLM, AutoModelForSeq2SeqLM

from versebeat.modeling.shipped import SHIPPED_MODEL, SHIPPED_PRIOR
from versebeat.prosody.language import LANGUAGES
from versebeat.utils.errors import UnsupportedLanguageError
lazy from versebeat.modeling.backends.hub import DEFAULT_ACCESS, HubAccess
lazy from versebeat.modeling.backends.loading import translate_load_errors
lazy from versebeat.modeling.backends.masked import DEFAULT_MASKED_MODELS, MaskedModel
lazy from versebeat.modeling.decoding.scorers.registry import ScorerRegistry
lazy from versebeat.modeling.tasks.substitution.models import SubstitutionModels
lazy from versebeat.service import checkpoints

type Checkpoint = str | tuple[Any, Any] | None
"""A directory or `REPO[@REVISION]`, a loaded model and its tokenizer, or `None` for the default."""
type Access = HubAccess | None  # An alias is evaluated lazily, and a dataclass's annotation is not.


@dataclass(kw_only=True)
class LocalModels:
    """Loads the models that run in this process.

    Attributes:
        model: The fill's T5, with precision `dtype`. `BeatInfillPipeline` documents the next three fields.
        transform_model: The masked model of word substitution. `None` is a default for each language.
        device: Where the models run. `None` is a GPU if there is one.
        access: The token and the cache for every download.
        before_load: Called once, before the first model is loaded.
        notices: For each language whose default masked model was unavailable, a sentence that names the fallback.

    """

    model: Checkpoint = None
    prior: str | PathLike[str] | None = None
    masked_model: str | None = None
    writer_model: str | None = None
    dtype: Any = "float32"
    transform_model: Checkpoint = None
    transform_dtype: Any = "auto"
    device: Any = None
    access: Access = None
    before_load: Callable[[], None] | None = None
    notices: dict[str, str] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self._substitution_models: dict[str, SubstitutionModels] = {}

    @cached_property
    def registry(self) -> ScorerRegistry:
        """The scorers that fill, fit and write a parody. The shipped T5 is loaded only if a request uses it."""
        return ScorerRegistry(
            device=self._device,
            checkpoint=self._checkpoint,
            prior=self.prior_file if self.prior or self._checkpoint else None,
            masked_model=self.masked_model,
            writer_model=self.writer_model,
            access=self._access,
        )

    @cached_property
    def prior_file(self) -> Path:
        """`prior`, or else the checkpoint's own prior, or else the shipped one."""
        checkpoint = self._checkpoint
        return Path(self.prior or (checkpoint and checkpoints.find_prior(checkpoint[0], self._access)) or SHIPPED_PRIOR)

    @cached_property
    def transform_checkpoint(self) -> SubstitutionModels:
        """`transform_model`, or else the paper's model."""
        return self._load_masked_checkpoint(self.transform_model or str(checkpoints.DEFAULT_TRANSFORM))

    @property
    def default_language(self) -> str:
        """The language of a text that shows none: the one that an already loaded `transform_model` covers best."""
        is_loaded = isinstance(self.transform_model, tuple)
        return max(LANGUAGES, key=self.transform_checkpoint.model.coverage.__getitem__) if is_loaded else "en"

    def load_substitution_models(self, code: str) -> SubstitutionModels:
        """Return the models for the language `code`. A redirect to the paper's model counts as no `transform_model`."""
        if code not in self._substitution_models:
            is_named = self.transform_model and not _is_redirected(self.transform_checkpoint)
            default, fallback = DEFAULT_MASKED_MODELS[code], checkpoints.MULTILINGUAL_MODEL
            uses_default = code != checkpoints.PAPER_LANGUAGE and not is_named
            models = self._load_masked_checkpoint(default) if uses_default else self.transform_checkpoint
            name = models.model.model.name_or_path
            if not models.model.supports_language(code):
                advice = f"use a model such as {default} or {fallback}"
                raise UnsupportedLanguageError(f"{name} was not made for {LANGUAGES[code]}: {advice}")
            if _is_redirected(models) and name == fallback:
                self.notices[code] = f"BERTimbau ({default}) is unavailable; falling back to {fallback}"
                logging.getLogger("versebeat").warning(f"versebeat: {self.notices[code]}.")
            self._substitution_models[code] = models
        return self._substitution_models[code]

    @cached_property
    def _device(self) -> torch.device:
        if self.before_load:
            self.before_load()
        device = self.device or torch.accelerator.current_accelerator(check_available=True) or "cpu"
        with translate_load_errors("models on device", device):
            return torch.empty(0, device=device).device

    @property
    def _access(self) -> HubAccess:
        return self.access or DEFAULT_ACCESS

    @cached_property
    def _checkpoint(self) -> tuple[Any, Any] | None:
        if not self.model and self.dtype == "float32":
            return None
        return self._load_checkpoint(AutoModelForSeq2SeqLM, self.model or str(SHIPPED_MODEL), self.dtype)

    def _load_masked_checkpoint(self, source: str | tuple[Any, Any]) -> SubstitutionModels:
        checkpoint = self._load_checkpoint(AutoModelForMaskedLM, source, self.transform_dtype)
        return SubstitutionModels(MaskedModel(*checkpoint), self._access)

    def _load_checkpoint(self, auto_class: Any, source: str | tuple[Any, Any], dtype: Any) -> tuple[Any, Any]:
        if isinstance(source, tuple):
            return source
        device = self._device
        with translate_load_errors("model", source):
            model, tokenizer = checkpoints.load_checkpoint(auto_class, source, self._access, dtype=dtype)
            return model.to(device), tokenizer


def _is_redirected(models: SubstitutionModels) -> bool:
    return checkpoints.get_checkpoint_source(models.model.model).redirected_from is not None
