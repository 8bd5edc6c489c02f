"""Estimate a verse prior, a word trigram, from one dataset or several."""

import argparse
import os
from pathlib import Path

from versebeat.commands import _options
from versebeat.utils.errors import InputError
lazy from versebeat.modeling.shipped import PRIOR_FILE
lazy from versebeat.modeling.training.prior import build_prior


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    add = parser.add_argument
    add("--data", type=Path, nargs="+", action="extend", help="directories or Hub names (default: poem-beats)")
    add("--weights", type=float, nargs="+", metavar="W", help="each dataset's mixture weight (default: equal)")
    add("--out", required=True, help="the output file, or a directory such as a model's")
    add("--megabytes", type=float, default=17.5, help="prune it to this size (default: 17.5)")


def run(arguments: argparse.Namespace) -> None:
    """Write the prior, and print its size."""
    datasets = arguments.data or [Path("poem-beats")]
    weights = arguments.weights or [1.0] * len(datasets)
    if len(weights) != len(datasets) or len(set(datasets)) != len(datasets):
        raise InputError("name each dataset once after --data, and give --weights one number for each")
    output_path = Path(arguments.out)
    if output_path.is_dir() or arguments.out.endswith(("/", os.sep)):
        output_path /= PRIOR_FILE
    _options.print_json(build_prior(dict(zip(datasets, weights, strict=True)), output_path, arguments.megabytes))
