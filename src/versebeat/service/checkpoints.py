"""Loading a task's main checkpoint, following a redirect, and recording its source."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from transformers import AutoModelForMaskedLM

from versebeat.modeling.backends.hub import DEFAULT_ACCESS, HubAccess, fetch_model
from versebeat.modeling.backends.loading import UnavailableError, translate_load_errors
from versebeat.modeling.backends.pretrained import load_pretrained
from versebeat.modeling.shipped import PRIOR_FILE, SHIPPED_MODEL

POINTER = "points_to"
"""The setting of a repository that has no weights and redirects to another model."""
DEFAULT_TRANSFORM = SHIPPED_MODEL.with_name("transform")
"""A redirect to the paper's model. `pipeline()` would fail on a missing model before it calls any loader."""
PAPER_LANGUAGE = "pt"
MULTILINGUAL_MODEL = "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True)
class CheckpointSource:
    """A directory or `REPO[@REVISION]`, the access to it, and the repository that redirected to it, if any."""

    name: str
    access: HubAccess = DEFAULT_ACCESS
    subfolder: str = ""
    redirected_from: str | None = None

    def fetch_directory(self, *extra_files: str) -> Path:
        """Return the checkpoint's complete directory, with those of `extra_files` that its commit has."""
        with translate_load_errors("model", self.name):
            return fetch_model(self.name, self.access, subfolder=self.subfolder, extra_files=extra_files)


def get_checkpoint_source(model: Any) -> CheckpointSource:
    """Return where `model` was loaded from. Only the name is known if the user loaded it."""
    return getattr(model, "versebeat_source", None) or CheckpointSource(model.name_or_path)


def find_prior(model: Any, access: HubAccess) -> Path | None:
    """Return the verse prior in the same commit as the weights of `model`, if versebeat saved one there."""
    source = replace(get_checkpoint_source(model), access=access)
    if not source.name or not hasattr(model.config, "versebeat"):
        return None
    return path if (path := source.fetch_directory(PRIOR_FILE) / PRIOR_FILE).is_file() else None


def load_checkpoint(auto_class: Any, name: str, access: HubAccess, **kwargs: Any) -> tuple[Any, Any]:
    """Return the model `name` and its tokenizer, with no Hub request if they are cached."""
    config_path = CheckpointSource(name, access).fetch_directory() / "config.json"
    settings = json.loads(config_path.read_bytes()).get("versebeat", {}) if config_path.is_file() else {}
    if POINTER in settings:
        return follow_redirect(auto_class, CheckpointSource(settings[POINTER], access, redirected_from=name), **kwargs)
    return _load_source(auto_class, CheckpointSource(name, access), **kwargs)


def follow_redirect(auto_class: Any, target: CheckpointSource, **kwargs: Any) -> tuple[Any, Any]:
    """Load `target`. An unavailable masked model falls back to `MULTILINGUAL_MODEL`."""
    try:
        return _load_source(auto_class, target, **kwargs)
    except UnavailableError:
        if auto_class is not AutoModelForMaskedLM:
            raise
    return _load_source(auto_class, replace(target, name=MULTILINGUAL_MODEL), **kwargs)


def _load_source(auto_class: Any, source: CheckpointSource, **kwargs: Any) -> tuple[Any, Any]:
    model, tokenizer = load_pretrained(auto_class, "model", source.name, source.access, **kwargs)
    model.versebeat_source = source
    return model, tokenizer
