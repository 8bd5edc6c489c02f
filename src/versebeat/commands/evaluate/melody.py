"""Score the reading of tunes against their own words. Files and speed need the dev extra."""

import argparse
from pathlib import Path

from versebeat.commands import _options
from versebeat.utils.errors import InputError
lazy from versebeat.eval.melody import DIRECTORIES, score_rules
lazy from versebeat.eval.melody_files import compare_speed, score_files
lazy from versebeat.eval.melody_lyrics import score_lyrics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("data", type=Path, help="a directory with a subdirectory per collection; see docs/melody.md")
    parser.add_argument("--split", choices=["held-out", "development", "all"], default="held-out", help="which songs")
    parser.add_argument("--only", choices=["rules", "lyrics", "files", "speed"], help="run one of the four parts")


def run(arguments: argparse.Namespace) -> None:
    """Print each figure as it is measured."""
    if not any((arguments.data / name).is_dir() for name in DIRECTORIES.values()):
        raise InputError(f"{arguments.data} has none of the directories {', '.join(DIRECTORIES.values())}")
    measures = {"rules": score_rules, "lyrics": score_lyrics, "files": score_files, "speed": compare_speed}
    for name, measure in measures.items():
        for row in measure(arguments.data, arguments.split) if arguments.only in (None, name) else []:
            _options.print_text(f"| {' | '.join(row)} |")
