"""Run training, from a recipe and a dataset to a model directory that the pipeline loads."""

import json
import math
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

import torch
from safetensors import SafetensorError
from transformers import Trainer, set_seed

from versebeat.modeling.backends.hub import TRAINING_RECORD
from versebeat.modeling.corpus import DatasetSource, compute_source_digest, get_hub_name, has_split, resolve_dataset
from versebeat.modeling.training.arguments import build_training_arguments
from versebeat.modeling.training.byt5 import ByT5Job
from versebeat.modeling.training.recipe import Recipe
from versebeat.modeling.training.run_directory import RunDirectory
from versebeat.utils.errors import InputError
from versebeat.utils.hashing import digest_files
lazy from versebeat.modeling.training.adapter import AdapterJob


class Job(Protocol):
    """The model and trainer for one recipe.

    Attributes:
        recipe: The recipe, with unset values taken from the base model.
        model: The model, with its initial weights.
        line_count: The number of training lines.
        trainer: The model's trainer.

    """

    recipe: Recipe
    model: Any
    line_count: int
    trainer: Trainer

    def save_model(self, directory: Path) -> None:
        """Write the trained weights to `directory`."""


def train_model(recipe: Recipe, data: DatasetSource, output_directory: Path) -> dict[str, Any]:
    """Train, or resume a run in `output_directory`, and return the record that is saved as `training.json`."""
    run_directory = RunDirectory(output_directory)
    run_directory.check_available()
    hub_name, data = get_hub_name(data), resolve_dataset(data)
    has_validation = has_split(data, "validation")
    with _wrap_startup_errors(), _wrap_write_errors(output_directory):
        arguments = build_training_arguments(recipe, run_directory.checkpoints, has_validation)
        set_seed(arguments.seed)
        job: Job = (AdapterJob if recipe.adapter else ByT5Job)(recipe, data, arguments)
    trainer = job.trainer
    metadata = {
        "recipe": asdict(job.recipe),
        "dataset": compute_source_digest(data),
        "starting model": _digest_weights(job.model),
        "number of processes": arguments.world_size,
    }
    with _wrap_write_errors(output_directory), ExitStack() as stack:
        with arguments.main_process_first(local=False):
            if trainer.is_world_process_zero():
                stack.enter_context(run_directory.acquire_lock(metadata))
            checkpoint = run_directory.find_last_checkpoint()
        with _wrap_startup_errors(has_started=lambda: trainer.state.global_step > 0):
            result = trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
        if not math.isfinite(result.training_loss):
            raise InputError("the loss is not a number: lower trainer.learning_rate, and choose another --out")
        device = torch.cuda.get_device_name() if arguments.device.type == "cuda" else arguments.device.type
        record = {
            "recipe": asdict(job.recipe) | {"model": recipe.model and _strip_local_path(recipe.model)},
            **({"dataset": hub_name} if hub_name else {}),
            "dataset_digest": metadata["dataset"],
            "lines": job.line_count,
            "steps": result.global_step,
            "examples": result.global_step * recipe.batch_size,
            "parameters": job.model.num_parameters(only_trainable=True),
            "hardware": f"{arguments.world_size} × {device}",
            "seconds": round(result.metrics["train_runtime"]),
            "resumed": checkpoint is not None,
            "validation": trainer.evaluate() if has_validation else {},
        }
        if trainer.is_world_process_zero():
            with run_directory.stage_output() as staging_directory:
                job.save_model(staging_directory)
                (staging_directory / TRAINING_RECORD).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    return record


def _digest_weights(model: torch.nn.Module) -> str:
    """Return a digest of the loaded parameters of `model`, independent of their file format."""
    parts = {
        name: digest_files({"": values.detach().float().cpu().numpy().tobytes()}).encode()
        for name, values in model.named_parameters()
    }
    return digest_files(parts)


def _strip_local_path(model: str) -> str:
    """Return `model` without its local parent directories, because the record is published."""
    return Path(model).resolve().name if Path(model).exists() else model


@contextmanager
def _wrap_startup_errors(has_started: Callable[[], bool] = lambda: False) -> Iterator[None]:
    """Convert any exception to `InputError` until `has_started()`: libraries raise any type for a bad setting."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if has_started():
            raise
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"training cannot start with the recipe's settings: {cause}") from error


@contextmanager
def _wrap_write_errors(output_directory: Path) -> Iterator[None]:
    """Convert a write failure in `output_directory`, such as a full disk, to `InputError`."""
    try:
        yield
    except (OSError, SafetensorError, RuntimeError) as error:
        # `torch.save` raises a bare RuntimeError.
        modules = [frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, RuntimeError) and torch.serialization.__name__ not in modules:
            raise
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        advice = "if the disk is full, free some space and run again"
        raise InputError(f"cannot write {output_directory} ({cause}): {advice}") from error
