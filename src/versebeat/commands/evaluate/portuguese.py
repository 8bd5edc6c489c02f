"""Score Portuguese syllables, stress, rhyme and metre against tab-separated tables."""

import argparse

from versebeat.commands import _options
from versebeat.utils.errors import InputError
lazy from versebeat.eval.proportions import format_proportions
lazy from versebeat.eval.transform_language import score_syllables, score_verse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--words", metavar="TSV", help="columns: word, n_syllables, stress_from_end")
    parser.add_argument("--verse", metavar="TSV", help="columns: stanza, rhyme, poetic_syllables, text")


def run(arguments: argparse.Namespace) -> None:
    """Print the scores."""
    if not arguments.words and not arguments.verse:
        raise InputError("give --words, --verse or both")
    words = score_syllables(arguments.words) if arguments.words else {}
    _options.print_text(format_proportions(words | (score_verse(arguments.verse) if arguments.verse else {})))
