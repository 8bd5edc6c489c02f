"""PEFT adapters: locating the base model, merging, and the control prefix marker."""

import json
from pathlib import Path
from typing import Any

from safetensors import safe_open
lazy from peft import PeftConfig, PeftModel
lazy from peft.tuners.tuners_utils import BaseTunerLayer

from versebeat.modeling.backends.hub import ADAPTER_WEIGHTS, TRAINING_RECORD
from versebeat.modeling.backends.quantization import quantize_layer

CONTROL_PREFIX_KEY = "versebeat_control_prefix"
"""The safetensors metadata key of an adapter trained on the control prefix. PEFT warns about extra config keys."""


def read_base_model(directory: Path) -> str:
    """Return the base model of the adapter in `directory`, as a directory or `REPO[@REVISION]`."""
    config = PeftConfig.from_pretrained(str(directory))
    if config.is_prompt_learning or config.is_adaption_prompt:
        raise ValueError(f"a {type(config).__name__} adapter cannot be merged into its base model: use LoRA")
    if not (name := config.base_model_name_or_path):
        raise ValueError("its adapter configuration has no base_model_name_or_path")
    # PEFT stores a relative path as given. The working directory of the training run is usually above the adapter.
    for parent in (Path(), directory, *directory.resolve().parents):
        if (parent / name / "config.json").is_file():
            return str(parent / name)
    return f"{name}@{config.revision}" if config.revision else name


def has_control_prefix(directory: Path) -> bool:
    """Return whether `versebeat train writer` produced the adapter in `directory`."""
    if (directory / ADAPTER_WEIGHTS).is_file():
        with safe_open(directory / ADAPTER_WEIGHTS, "pt") as weights:
            if CONTROL_PREFIX_KEY in (weights.metadata() or {}):
                return True
    # Adapters from before that key was added have only their training record.
    record = json.loads(path.read_bytes()) if (path := directory / TRAINING_RECORD).is_file() else None
    return isinstance(record, dict) and isinstance(record.get("recipe"), dict) and "adapter" in record["recipe"]


def merge_adapter(model: Any, directory: Path, *, quantize: bool = False) -> Any:
    """Return `model` with the adapter in `directory` merged in.

    With `quantize`, each layer is merged in float32 and quantized in turn, so no full float32 copy is allocated.
    """
    adapted = PeftModel.from_pretrained(model, str(directory), torch_device="cpu")
    if not quantize:
        return adapted.merge_and_unload()
    layers = (layer for layer in model.modules() if isinstance(layer, BaseTunerLayer))
    tuners: dict[Any, Any] = {layer.get_base_layer(): layer for layer in layers}
    model = adapted.unload()
    for name in [name for name, layer in model.named_modules() if layer in tuners]:
        tuners.pop(model.get_submodule(name)).float().merge()
        quantize_layer(model, name)
    return model
