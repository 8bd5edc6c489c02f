"""Check stress and rhyme on random requests, score themes with an independent judge, and show whole lines."""

import argparse
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from versebeat.commands import _options
lazy from versebeat.eval.songwriting import generate_lines, read_triples, score_constraints, score_themes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("data", type=Path, help="a built dataset")
    parser.add_argument("--split", default="test", help="its split (default: test)")
    parser.add_argument("--requests", type=int, default=1000, metavar="N", help="random requests (default: 1000)")
    parser.add_argument("--themed", type=int, default=100, metavar="N", help="lines for each theme (default: 100)")
    parser.add_argument("--lines", type=int, default=10, metavar="N", help="whole lines (default: 10)")
    _options.add_fill_model(parser)


def run(arguments: argparse.Namespace) -> None:
    """Print the scores and the whole lines as JSON. A part with no items is skipped."""
    triples = read_triples(arguments.data, arguments.split)
    fill = partial(_options.load_fill(arguments), scorers=arguments.scorers)
    report: dict[str, Any] = {}
    with redirect_stdout(sys.stderr):
        if arguments.requests > 0:
            report["promises"] = score_constraints(fill, triples[: arguments.requests])
        if arguments.themed > 0:
            report["themes"] = score_themes(fill, [triple[0] for triple in triples[: arguments.themed]])
        if arguments.lines > 0:
            report["lines"] = generate_lines(fill, triples[: arguments.lines])
    _options.print_json(report)
