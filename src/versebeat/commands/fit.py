"""Fit a draft line or verse to a rhythm, to other lines or to a tune, changing as little as it can.

A pattern may also ask for a rhyme, or name a word to keep, as in 'x/x/x/ rhyme=light with=jacket'.
The exit status is 1 if a line cannot be fitted and keeps its original words.
"""

import argparse

from versebeat.commands import _options, _rhythm


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    _rhythm.add_rhythm(parser)
    add = parser.add_argument
    add("-k", "--top-k", type=int, default=5, metavar="N", help="how many candidates (default: 5)")
    add("--ban", action="append", metavar="WORDS", help="never bring in these words; may be repeated")
    add("--near-rhyme", action="store_true", help="read every rhyme= as near=")
    _options.add_chat_model(parser)
    _options.add_fill_model(parser)
    add("--theme-model", metavar="MODEL", help="the sentence embedder that judges meaning (default: all-MiniLM-L6-v2)")


def run(arguments: argparse.Namespace) -> int:
    """Print the candidates, the best first."""
    request = _rhythm.build_fit_request(arguments, _options.get_text(arguments), _rhythm.get_against(arguments))
    candidates = _options.build_service(arguments).fit_lyrics(request)
    _options.print_candidates(candidates, arguments)
    return _options.report_errors(candidates[0])
