"""Build a dataset of verse lines with their beats."""

import argparse
import dataclasses
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from versebeat.commands import _options
from versebeat.dataset_builder.options import LANGUAGE_FILTERS, PRESETS, SPLIT_RULES
lazy from versebeat.dataset_builder.build import build_dataset
lazy from versebeat.dataset_builder.report import DROPPED_FILE, SKIPPED_FILE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a directory or file of lyrics, JSON Lines, Standard Ebooks XHTML, Gutenberg text or Haider's corpus; "
        "'songs' for the model-written ones that ship; or 'books' or 'haider' to download (default: the preset's)",
    )
    add("--out", required=True, metavar="DIR", help="a new directory, or an earlier dataset to replace")
    add("--preset", choices=PRESETS, default="default", help="'paper' follows Elzohbi and Zhao, and takes hours")
    add("--exclude", action="append", default=[], metavar="FILE", help="drop near-duplicates of this file's lines")
    add("--language-filter", choices=LANGUAGE_FILTERS, help="which lines the detector sees (default: doubtful)")
    add("--detector", metavar="MODEL", help="another language detector, by Hub name or directory")
    add("--split", choices=SPLIT_RULES, help="how lines are held out (default: auto, by author or whole song)")
    add("--printed", action="store_true", help="clean JSON Lines rows as scanned books, not as songs")
    add("--author", metavar="NAME", help="the name to record for poems that give none")
    add("--licence", "--license", metavar="NAME", help="the licence to record for poems that have none")
    _options.add_pronunciations(parser)
    add("--phonemizer", metavar="PATH", help="a DeepPhonemizer checkpoint for unknown words")
    add("--mirror", metavar="URL", help="download from a server with GitHub's paths")
    add("--workers", type=int, metavar="N", help="processes that clean lines (default: one per core, up to 4)")
    add("--json", action="store_true", help="print the report as JSON")


def run(arguments: argparse.Namespace) -> None:
    """Build the dataset and print its report."""
    names = ("language_filter", "detector", "split", "author", "licence", "phonemizer", "mirror", "workers")
    options = dataclasses.replace(
        PRESETS[arguments.preset],
        printed=arguments.printed,
        exclude=tuple(arguments.exclude),
        pronunciations=_options.get_pronunciations(arguments),
        **{name: value for name in names if (value := getattr(arguments, name)) is not None},
    )
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)  # SIGTERM cleans up, as SIGINT does.
    try:
        report = build_dataset(arguments.sources, arguments.out, options)
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    for note in _generate_notes(report, Path(arguments.out)):
        print(f"versebeat: {note}", file=sys.stderr)
    if arguments.json:
        _options.print_json(report)
    else:
        _options.print_text(_format_table(report))


def _generate_notes(report: dict[str, Any], output_directory: Path) -> Iterator[str]:
    if report["lines"] < report["lines_read"]:
        yield f"{output_directory / DROPPED_FILE} lists each dropped line, with its reason"
    if report["files_skipped"]:
        yield f"{report['files_skipped']:,} skipped: {output_directory / SKIPPED_FILE} has the reasons"
    if "train" not in report["splits"]:
        yield "every line is in a held-out split; --split none puts them in train"
    elif report["split_rule"] == "song" and len(report["splits"]) < 3:
        yield "it takes three songs or more to hold some out for validation and test"


def _format_table(report: dict[str, Any]) -> str:
    rows = [("read", report["lines_read"]), ("dropped", report["lines_read"] - report["lines"])]
    rows += [(f"  {reason}", count) for reason, count in report["dropped"].items() if count]
    rows += [("kept", report["lines"]), *((f"  {split}", size["lines"]) for split, size in report["splits"].items())]
    return "\n".join(f"{name:<18}{count:>11,}" for name, count in rows)
