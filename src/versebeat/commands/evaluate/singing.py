"""Score English syllable counts, line checking, heteronyms and beats against external data."""

import argparse
from pathlib import Path

from versebeat.commands import _options
from versebeat.utils.errors import InputError
lazy from versebeat.eval.beats import score_beats
lazy from versebeat.eval.heteronyms import read_homographs, read_lyric_lines, score_senses
lazy from versebeat.eval.hymns import score_hymns
lazy from versebeat.eval.proportions import format_proportions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--hymns", type=Path, metavar="DIR", help="ABC files of the Open Hymnal")
    parser.add_argument("--homographs", type=Path, metavar="TSV", help="WikipediaHomographData, beside its wordids.tsv")
    parser.add_argument("--lyrics", type=Path, metavar="TSV", help="columns: line, word, right reading")
    parser.add_argument("--beats", type=Path, metavar="CSV", help="the first paper's table of masked lines")


def run(arguments: argparse.Namespace) -> None:
    """Print the scores."""
    shares = score_hymns(arguments.hymns) if arguments.hymns else {}
    if arguments.homographs:
        shares |= score_senses("homographs in prose", read_homographs(arguments.homographs))
    if arguments.lyrics:
        shares |= score_senses("heteronyms in lyrics", read_lyric_lines(arguments.lyrics))
    if arguments.beats:
        shares |= score_beats(arguments.beats)
    if not shares:
        raise InputError("give --hymns, --homographs, --lyrics or --beats")
    _options.print_text(format_proportions(shares))
