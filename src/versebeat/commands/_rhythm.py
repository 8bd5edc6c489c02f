"""The options of the commands that align a text to a rhythm."""

import argparse

from versebeat.commands import _melody, _options
from versebeat.utils.text_files import read_text
lazy from versebeat.service import FitRequest


def add_rhythm(parser: argparse.ArgumentParser) -> argparse._ActionsContainer:
    """Add the text, rhythm and pronunciation options, and return the mutually exclusive group of rhythm options."""
    _options.add_text(parser)
    group = parser.add_mutually_exclusive_group(required=True)
    group.add_argument(
        "-p",
        "--pattern",
        action="append",
        help="such as x/x/, da-DUM, 110, da-dam, CVCVC or like=river; repeat it for lines that take turns",
    )
    group.add_argument("-a", "--against", metavar="LYRICS", help="a line or a verse whose stress is expected")
    group.add_argument("--against-file", metavar="FILE", help="the same, from a file")
    _melody.add_melody_options(parser, group)
    _options.add_pronunciations(parser)
    parser.add_argument("--phonemizer", metavar="PATH", help="a DeepPhonemizer checkpoint for unknown words")
    return group


def get_against(arguments: argparse.Namespace) -> str | None:
    """Return the lyrics whose stress is expected, if any were given."""
    return read_text(arguments.against_file) if arguments.against_file else arguments.against


def build_fit_request(arguments: argparse.Namespace, text: str, against: str | None) -> FitRequest:
    """Return the request to fit `text` to the tune, the patterns or `against`."""
    patterns = _melody.get_line_patterns(arguments, text) or arguments.pattern
    return _options.build_request(FitRequest, arguments, text=text, pattern=patterns, against=against)
