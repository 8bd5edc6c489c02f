"""Score the tagger and the morphology on a Universal Dependencies treebank."""

import argparse

from versebeat.commands import _options
from versebeat.prosody.language import LANGUAGES
lazy from versebeat.eval.proportions import format_proportions
lazy from versebeat.eval.transform_language import score_grammar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("treebank", help="a CoNLL-U file, which may be gzipped")
    parser.add_argument("--lang", choices=list(LANGUAGES), required=True, help="its language")


def run(arguments: argparse.Namespace) -> None:
    """Print the scores."""
    _options.print_text(format_proportions(score_grammar(arguments.treebank, arguments.lang)))
