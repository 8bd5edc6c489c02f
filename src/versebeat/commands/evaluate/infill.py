"""Print the first paper's Table 1 for a checkpoint or a file of predictions."""

import argparse
import json
import os
from numbers import Integral
from pathlib import Path
from typing import Any

from versebeat.commands import _options
from versebeat.utils.errors import InputError
lazy from versebeat.eval.infill import (
    build_records,
    compute_intervals,
    compute_means,
    format_table,
    predict_items,
    score_items,
)
lazy from versebeat.eval.infill_items import InfillItem, derive_patterns, read_items, sample_items
lazy from versebeat.modeling.corpus import get_hub_name
lazy from versebeat.modeling.digest import compute_model_digest
lazy from versebeat.utils.atomic_write import write_atomically
lazy from versebeat.utils.validation import check_number

_PAPER_DECODING = {"constrained": False, "top_k": 1, "temperature": 0.7, "top_p": 0.9}
"""The sampling settings of the authors' code."""
_MAX_SEED = 2**32 - 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    add = parser.add_argument
    add("items", type=Path, help="a CSV file with input_text and label_text, or a dataset's directory or Hub name")
    add("--split", default="test", help="the dataset's split (default: test)")
    add("--limit", type=int, default=1000, metavar="N", help="how many items, at most (default: 1000)")
    add("--pattern", choices=["beat", "cv"], help="derive each pattern from the original words")
    add("--predictions", action="store_true", help="score the file's prediction column, and run no model")
    add("--unconstrained", action="store_true", help="add the paper's decoding: the model alone, sampled")
    add("--ablate", action="store_true", help="add a row with each scorer left out")
    _options.add_fill_model(parser)
    add("--coherence-model", default="google-t5/t5-base", metavar="MODEL", help="a T5, or none (default: t5-base)")
    add("--seed", type=int, default=0, help="seeds a dataset's gaps, the sampling and the bootstrap (default: 0)")
    add("--out", type=Path, metavar="FILE", help="write each item's predictions and scores as JSON Lines")
    add("--force", action="store_true", help="replace an existing --out file")
    add("--json", action="store_true", help="print JSON, for a model directory's evaluation.json")


def run(arguments: argparse.Namespace) -> None:
    """Print each system's scores with 95% confidence intervals, and write the per-item records to `--out`."""
    check_number("--seed", arguments.seed, Integral, 0, _MAX_SEED)
    if arguments.out and (arguments.out.is_dir() or (os.path.lexists(arguments.out) and not arguments.force)):
        raise InputError(f"{arguments.out} already exists: choose another --out, or add --force to replace a file")
    items, source = _load_items(arguments)
    answers = {"poets": [[item.answer] for item in items]}
    if arguments.predictions:
        answers["predictions"] = [[item.prediction or ""] for item in items]
    else:
        fill = _options.load_fill(arguments)
        for system, options in _get_system_options(fill, arguments).items():
            answers[system] = predict_items(fill, items, **options)
    coherence_model = None if arguments.coherence_model == "none" else arguments.coherence_model
    observations = {system: score_items(items, answers[system], coherence_model) for system in answers}
    rows = {system: compute_means(observations[system]) for system in answers}
    intervals = {system: compute_intervals(observations[system], arguments.seed) for system in answers}
    if arguments.json:
        model_name = coherence_model and Path(coherence_model).name
        report = {"items": len(items), "source": source, "coherence_model": model_name, "seed": arguments.seed}
        report |= {"rows": rows, "intervals": intervals}
        _options.print_json(report if arguments.predictions else report | _get_provenance(fill, arguments))
    else:
        _options.print_text(format_table(rows, intervals))
    if arguments.out:
        records = (
            record for name in answers for record in build_records(name, items, answers[name], observations[name])
        )
        write_atomically(arguments.out, "".join(json.dumps(record) + "\n" for record in records).encode())


def _load_items(arguments: argparse.Namespace) -> tuple[list[InfillItem], str]:
    """Return the test items, and a name for their source that contains no local path."""
    path, hub_name = arguments.items, get_hub_name(arguments.items)
    if arguments.limit < 1:
        raise InputError(f"--limit must be at least 1, not {arguments.limit}")
    source = hub_name or path.resolve().name
    if hub_name or path.is_dir():
        items = sample_items(path, arguments.split, arguments.limit, arguments.seed)
        source += f" ({arguments.split})"
    else:
        items = read_items(path)[: arguments.limit]
    if arguments.predictions and all(item.prediction is None for item in items):
        raise InputError(f"{path} has no prediction column")
    return derive_patterns(items, arguments.pattern) if arguments.pattern else items, source


def _get_provenance(fill: Any, arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the scorers used, and the model digest for the card unless a partner model was overridden."""
    provenance: dict[str, Any] = {"scorers": fill.registry.get_ensemble(arguments.scorers).list_available_scorers()}
    if not (arguments.masked_model or arguments.writer_model):
        provenance["digest"] = compute_model_digest(fill.model.name_or_path, fill.prior_file)
    return provenance


def _get_system_options(fill: Any, arguments: argparse.Namespace) -> dict[str, dict[str, Any]]:
    scorers = fill.registry.get_ensemble(arguments.scorers).list_available_scorers()
    options: dict[str, dict[str, Any]] = {"constrained": {"scorers": arguments.scorers}}
    if arguments.ablate and len(scorers) > 1:
        options |= {f"without {name}": {"scorers": set(scorers) - {name}} for name in scorers}
    return options | ({"unconstrained": _PAPER_DECODING | {"seed": arguments.seed}} if arguments.unconstrained else {})
