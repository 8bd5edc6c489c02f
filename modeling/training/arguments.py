"""Convert a recipe's `trainer` section to `TrainingArguments`."""

import os
from numbers import Real
from pathlib import Path
from typing import Any

import torch
from transformers import TrainingArguments

from versebeat.modeling.training.recipe import Recipe, check_types
from versebeat.utils.errors import InputError
from versebeat.utils.validation import check_number


def build_training_arguments(recipe: Recipe, checkpoint_directory: Path, has_validation: bool) -> TrainingArguments:
    """Validate `recipe.trainer`, and merge it with the device settings and the arguments that versebeat fixes."""
    defaults = {"ddp_find_unused_parameters": False, "logging_nan_inf_filter": False, "prediction_loss_only": True}
    fixed = {
        "output_dir": str(checkpoint_directory),
        "eval_strategy": "steps" if has_validation else "no",
        "save_total_limit": 2,
        "remove_unused_columns": False,
        # Each dataset item is a complete batch, and the dataset spans all epochs.
        "per_device_train_batch_size": 1,
        "per_device_eval_batch_size": 1,
        "num_train_epochs": 1,
    }
    if conflicts := fixed.keys() & recipe.trainer.keys():
        raise InputError(f"versebeat sets trainer.{min(conflicts)} itself; use the recipe's epochs and batch_size")
    check_types(recipe.trainer, TrainingArguments, "trainer.")
    for name, value in recipe.trainer.items():
        if type(value) in (int, float) and value != getattr(TrainingArguments, name, None):
            check_number(f"the recipe's trainer.{name}", value, Real, 0)
    arguments = TrainingArguments(**{**defaults, **get_device_settings(), **recipe.trainer, **fixed})
    if arguments.n_gpu > 1:
        raise InputError("several GPUs are visible: start with torchrun, or choose one with CUDA_VISIBLE_DEVICES")
    return arguments


def get_device_settings() -> dict[str, Any]:
    """Return the arguments that select a GPU, if any. MPS is used only when `WORLD_SIZE` is 1."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    device_type = accelerator.type if accelerator else "cpu"
    is_distributed = int(os.environ.get("WORLD_SIZE", 1)) > 1
    return {
        "use_cpu": device_type == "cpu" or (device_type == "mps" and is_distributed),
        "bf16": device_type == "cuda" and torch.cuda.is_bf16_supported(),
        "dataloader_pin_memory": device_type == "cuda",
    }


def get_device_batch_size(recipe: Recipe, arguments: TrainingArguments) -> int:
    """Return `recipe.batch_size` divided among processes and gradient accumulation steps."""
    return max(1, recipe.batch_size // (arguments.world_size * arguments.gradient_accumulation_steps))
