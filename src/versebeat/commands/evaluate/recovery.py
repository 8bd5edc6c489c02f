"""Mask content words of your songs, one at a time, and measure how often infill recovers them."""

import argparse
from numbers import Integral
from pathlib import Path

from versebeat.commands import _options
lazy from versebeat.eval.recovery import read_songs, score_recovery
lazy from versebeat.modeling.cloze import build_cloze_items
lazy from versebeat.prosody.language import get_language
lazy from versebeat.utils.validation import check_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    parser.add_argument("songs", type=Path, help="a source that 'versebeat dataset' reads, or a dataset's Hub name")
    parser.add_argument("--split", default="test", help="the split of a Hub dataset (default: test)")
    parser.add_argument("--half", type=int, choices=[1, 2], help="use every other song, from the first or the second")
    parser.add_argument("--limit", type=int, default=300, metavar="N", help="how many words to mask (default: 300)")
    _options.add_fill_model(parser)


def run(arguments: argparse.Namespace) -> None:
    """Print the scores as JSON."""
    check_number("--limit", arguments.limit, Integral, 1)
    items = build_cloze_items(
        read_songs(arguments.songs, arguments.half, arguments.split), get_language(), arguments.limit
    )
    _options.print_json(score_recovery(_options.load_fill(arguments).registry, items, arguments.scorers))
