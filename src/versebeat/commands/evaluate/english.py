"""Score the pronunciation model on held-out words, and English prosody against external data."""

import argparse
from pathlib import Path

from versebeat.commands import _options
from versebeat.prosody.english.lexicon import Lexicon
lazy from versebeat.eval.pronunciation import score_held_out, score_stress, score_wikipron


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--wikipron", type=Path, metavar="TSV", help="words and their IPA")
    parser.add_argument("--stress", type=Path, metavar="TSV", help="scanned verse in Haider's format")
    parser.add_argument("--phonemizer", metavar="PATH", help="a DeepPhonemizer checkpoint (default: the shipped one)")


def run(arguments: argparse.Namespace) -> None:
    """Print the scores."""
    lexicon = Lexicon(phonemizer=arguments.phonemizer)
    scores = score_stress(arguments.stress, lexicon) if arguments.stress else {}
    scores |= score_wikipron(arguments.wikipron, lexicon) if arguments.wikipron else {}
    _options.print_text(
        "\n".join(f"{name:<40}{value:.5g}" for name, value in (scores | score_held_out(lexicon)).items())
    )
