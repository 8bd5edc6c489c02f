"""Initialize and save a ByT5 infill model."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, ByT5Tokenizer, T5Config, Trainer, TrainingArguments

from versebeat.modeling.backends.hub import fetch_model
from versebeat.modeling.backends.loading import translate_load_errors
from versebeat.modeling.corpus import DatasetSource, has_split
from versebeat.modeling.prompts import EOS_ID, PAD_ID, PromptFormat
from versebeat.modeling.shipped import PRIOR_FILE, SHIPPED_MODEL, load_shipped_settings
from versebeat.modeling.training.masking import Masker
from versebeat.modeling.training.recipe import Recipe
from versebeat.modeling.training.trainer import InfillTrainer
from versebeat.utils.errors import InputError

_VOCABULARY_SIZE = 384
"""Three special tokens, 256 bytes and the sentinels."""
_PARTNER_SETTINGS = ("masked_model", "writer_model", "ranking", "weights")
"""The keys for a checkpoint's partner models and their ranking weights. versebeat 0.1 wrote `weights`."""


class ByT5Job:
    """A training job for a ByT5 model, initialized from `recipe.architecture` or from `recipe.model`."""

    def __init__(self, recipe: Recipe, data: DatasetSource, arguments: TrainingArguments) -> None:
        self._prior: Path | None = None
        if recipe.architecture:
            self.model = _create_model(recipe.architecture)
        else:
            self.model, self._prior = _load_checkpoint(recipe.model or str(SHIPPED_MODEL))
        config = self.model.config
        prompt = _build_prompt_format(recipe) if recipe.patterns else PromptFormat.from_config(config)
        patterns = recipe.patterns or dict.fromkeys(prompt.patterns, 1.0)
        recipe = replace(recipe, rich=prompt.rich, blind=prompt.blind, marks_vowels=prompt.marks_vowels)
        self.recipe = replace(recipe, patterns=patterns)
        prompt.to_config(config)
        config.versebeat = _apply_partners(config.versebeat, recipe.partners)
        if recipe.compile:
            for block in [*self.model.encoder.block, *self.model.decoder.block]:
                block.compile(dynamic=True)
        train = Masker(data, "train", self.recipe)
        validation = Masker(data, "validation", self.recipe) if has_split(data, "validation") else None
        self.line_count = len(train)
        self.trainer: Trainer = InfillTrainer(self.model, arguments, train, validation)

    def save_model(self, directory: Path) -> None:
        """Write the model, its tokenizer and the base checkpoint's prior to `directory`."""
        model = self.model
        model.config.use_cache = True
        model.save_pretrained(directory)
        # transformers 5 marks every T5 as tied, and transformers 4 would then discard an untied `lm_head`.
        model.config.tie_word_embeddings = model.lm_head.weight is model.shared.weight
        model.config.save_pretrained(directory)
        ByT5Tokenizer().save_pretrained(directory)
        if self._prior:
            shutil.copyfile(self._prior, directory / PRIOR_FILE)


def _create_model(architecture: dict[str, Any]) -> Any:
    special_ids: dict[str, Any] = {"pad_token_id": PAD_ID, "eos_token_id": EOS_ID, "decoder_start_token_id": PAD_ID}
    if unknown := architecture.keys() - T5Config().to_dict().keys():
        raise InputError(f"the recipe has unknown settings: architecture.{min(map(str, unknown))}")
    model = AutoModelForSeq2SeqLM.from_config(T5Config(vocab_size=_VOCABULARY_SIZE, **special_ids, **architecture))
    if architecture.get("tie_word_embeddings") is False:
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.shared.weight) * model.config.d_model**-0.5)
    return model


def _load_checkpoint(name: str) -> tuple[Any, Path | None]:
    """Return the ByT5 model `name`, and the path of its own prior if it has one."""
    with translate_load_errors("model", name):
        directory = fetch_model(name, extra_files=[PRIOR_FILE])
        model = AutoModelForSeq2SeqLM.from_pretrained(directory, dtype=torch.float32, trust_remote_code=False)
    if model.config.vocab_size != _VOCABULARY_SIZE:
        raise InputError(f"{name} is not a ByT5 checkpoint: only byte-level models can be trained")
    for entry in ("custom_pipelines", "auto_map"):  # They refer to code that the output directory lacks.
        vars(model.config).pop(entry, None)
    has_prior = hasattr(model.config, "versebeat") and (directory / PRIOR_FILE).is_file()
    return model, directory / PRIOR_FILE if has_prior else None


def _build_prompt_format(recipe: Recipe) -> PromptFormat:
    kinds = tuple(kind for kind, weight in recipe.patterns.items() if weight)
    return PromptFormat(kinds, recipe.rich, recipe.blind, hides_closer=recipe.blind, marks_vowels=recipe.marks_vowels)


def _apply_partners(settings: dict[str, Any], partners: str) -> dict[str, Any]:
    """Return `settings` with the partner models that `partners` selects: `inherited`, `shipped` or `none`."""
    source = {"inherited": settings, "shipped": load_shipped_settings(), "none": {}}[partners]
    model_settings = {name: value for name, value in settings.items() if name not in _PARTNER_SETTINGS}
    return model_settings | {name: source[name] for name in _PARTNER_SETTINGS if name in source}
