"""Print a tune as a sheet of gaps, one line for each phrase, ready to edit and to fill.

Each line of the file's own words stands above its gap, after a #.
"""

import argparse
import sys

from versebeat.commands import _melody, _options
from versebeat.melody.reading import describe_tune, format_own_lyrics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("melody", metavar="TUNE", help=_melody.TUNE_HELP)
    _melody.add_part_options(parser)
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--words", action="store_true", help="print the file's own words, and gaps only for the rest")
    output.add_argument("--json", action="store_true", help="print the lines with their notes as JSON")


def run(arguments: argparse.Namespace) -> None:
    """Print the sheet, and say which part was read if there are several."""
    if not (tune := _melody.get_tune(arguments)):
        return
    description = describe_tune(tune)
    if arguments.json:
        _options.print_json(description)
        return
    if len(description["parts"]) > 1:
        names = (f"{part['track']} {part['name']}" for part in description["parts"])
        print(f"versebeat: reading track {description['track']} of: {'; '.join(names)}", file=sys.stderr)
    if arguments.words:
        _options.print_text(format_own_lyrics(tune))
    else:
        _options.print_text(
            "\n".join(f"# {line['text']}\n" * bool(line["text"]) + line["gap"] for line in description["lines"])
        )
