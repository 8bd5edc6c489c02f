"""The writer's repository: a LoRA adapter for a causal model."""

import filecmp
from pathlib import Path

from huggingface_hub import ModelCard, ModelCardData
from safetensors import safe_open

from versebeat.model_cards.cards import TAGS, Publisher, wrap_record_errors
from versebeat.model_cards.licences import build_model_licensing
from versebeat.model_cards.repository import (
    Files,
    Repository,
    check_hub_name,
    read_json,
    read_public_json,
    serialize_json,
)
from versebeat.modeling.backends.loading import translate_load_errors
from versebeat.modeling.shipped import SHIPPED_ADAPTER
from versebeat.utils.errors import InputError

_CONFIG, _WEIGHTS, _RECORD = "adapter_config.json", "adapter_model.safetensors", "training.json"


def build_writer_repository(
    publisher: Publisher, directory: Path, name: str, licence: str | None, terms: str
) -> Repository:
    """Assemble the adapter in `directory` with its card. Its files are validated, but the base model is not loaded."""
    if not ((directory / _CONFIG).is_file() and (directory / _WEIGHTS).is_file()):
        raise InputError(f"{directory} is not an adapter directory: it needs {_CONFIG} and {_WEIGHTS}")
    config = read_json(directory / _CONFIG)
    base = config.get("base_model_name_or_path")
    if config.get("peft_type") != "LORA" or not base or not isinstance(base, str):
        raise InputError(f"{directory / _CONFIG} does not describe a LoRA adapter and name its base model")
    check_hub_name(base, directory / _CONFIG)
    settings = {file: read_public_json(directory / file) for file in (_CONFIG, _RECORD) if (directory / file).is_file()}
    parameters = _count_parameters(directory)
    shipped = filecmp.cmp(directory / _WEIGHTS, SHIPPED_ADAPTER / _WEIGHTS)
    stated, private_reason = build_model_licensing(licence, terms, shipped)
    data = ModelCardData(
        language="en",
        library_name="peft",
        tags=[*TAGS, "lora"],
        base_model=base,
        base_model_relation="adapter",
        inference=False,
        **stated.header,
    )
    template_values = {"name": name, "base": base, "parameters": parameters, "shipped": shipped, "licence": licence}
    with wrap_record_errors(directory):
        card = publisher.render_card(ModelCard, data, "writer.md", training=settings.get(_RECORD), **template_values)
    files: Files = {file: serialize_json(value) for file, value in settings.items()}
    files |= {_WEIGHTS: directory / _WEIGHTS, "README.md": card, **stated.files}
    return Repository(name, "model", files, private_reason=private_reason)


def _count_parameters(directory: Path) -> int:
    """Return the adapter's parameter count, after checking that each layer has finite `lora_A` and `lora_B`."""
    with translate_load_errors("adapter", directory), safe_open(directory / _WEIGHTS, "pt") as file:
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    down, up = ({name.replace(matrix, "") for name in tensors if matrix in name} for matrix in ("lora_A", "lora_B"))
    if not down or down != up or not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{directory / _WEIGHTS} does not contain a complete LoRA adapter with finite weights")
    return int(sum(tensor.numel() for tensor in tensors.values()))
