"""Train or fine-tune a ByT5, or the writer's adapter, from a recipe. Run the same command again to resume."""

import argparse
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from versebeat.commands import _options
lazy from versebeat.modeling.training.recipe import load_recipe
lazy from versebeat.modeling.training.run import train_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    parser.add_argument(
        "recipe", help="a YAML file, or compact, finetune, writer, byt5-b, byt5-cv, byt5-b-baseline or byt5-cv-baseline"
    )
    parser.add_argument("--data", default="poem-beats", help="a dataset's directory or Hub name (default: poem-beats)")
    parser.add_argument("--out", type=Path, help="the output directory (default: runs/RECIPE)")
    parser.add_argument("--model", help="the checkpoint to start from, instead of the recipe's")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="override a setting, as in trainer.max_steps=10"
    )


def run(arguments: argparse.Namespace) -> None:
    """Train, and print the run's record."""
    recipe = load_recipe(arguments.recipe, arguments.set)
    if arguments.model:
        recipe = replace(recipe, model=arguments.model, architecture={})
    with redirect_stdout(sys.stderr):
        record = train_model(recipe, arguments.data, arguments.out or Path("runs") / Path(arguments.recipe).stem)
    _options.print_json(record)
