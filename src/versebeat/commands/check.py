"""Check lines against a rhythm, other lines, a tune or a template, and show which syllable is off.

The exit status is 0 if every line fits, and 1 if any does not.
"""

import argparse
import shlex
import sys
from typing import Any

from versebeat.commands import _melody, _options, _rhythm
from versebeat.lyrics.checking import check
from versebeat.melody.checking import check_melody
from versebeat.utils.errors import InputError
from versebeat.utils.text_files import read_text

_FLAGS = {"ok": "", "off": "^", "missing": "-", "extra": "+"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    group = _rhythm.add_rhythm(parser)
    group.add_argument("--template", metavar="FILE", help="lyrics with gaps, whose words and constraints must be kept")
    parser.add_argument("--mend", action="store_true", help="offer what `fit` finds with its models, not rules alone")
    _options.add_fill_model(parser)


def run(arguments: argparse.Namespace) -> int:
    """Print each line over its expected rhythm, followed by its problems."""
    if arguments.mend and arguments.template is not None:
        raise InputError("--mend needs a rhythm, other lines or a tune, not --template")
    text, against = _options.get_text(arguments), _rhythm.get_against(arguments)
    options = {"pronunciations": _options.get_pronunciations(arguments), "phonemizer": arguments.phonemizer}
    if tune := _melody.get_tune(arguments):
        result = check_melody(text, tune, **options)
    else:
        template = None if arguments.template is None else read_text(arguments.template)
        result = check(text, arguments.pattern, against=against, template=template, **options)
    if arguments.mend and not result["fits"]:
        request = _rhythm.build_fit_request(arguments, text, against)
        _options.build_service(arguments).update_repairs(result["lines"], request)
    if arguments.json:
        _options.print_json(result)
    else:
        _options.print_text("\n\n".join(map(_format_line, result["lines"])))
        if not arguments.mend and any(line["problems"] and line.get("mends") == [] for line in result["lines"]):
            print("versebeat: --mend looks further for wordings that fit, with models", file=sys.stderr)
    return int(not result["fits"])


def _format_line(line: dict[str, Any]) -> str:
    if "violations" in line:
        return "\n".join([f"line {line['line'] + 1}  {line['text']}", *(line["problems"] or ["fits"])])
    syllables = line["syllables"]
    columns = [(f"line {line['line'] + 1}", "has", "wanted", "")]
    for index, one in enumerate(syllables):
        is_continued = one["word"] is not None and any(later["word"] == one["word"] for later in syllables[index + 1 :])
        text = (one["text"] or "_") + "-" * is_continued
        columns.append((text, one["has"], one["wanted"], "?" if one["doubtful"] else _FLAGS[one["verdict"]]))
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    rows = [text for row in zip(*padded, strict=True) if (text := "  ".join(row).rstrip())]
    remarks = [f"note: {remark}" for remark in line["remarks"]]
    hints = [f"it fits with --say {shlex.quote(one['word'] + '=' + one['phonemes'])}" for one in line["readings"]]
    hints += [f"try: {mend}" for mend in line["mends"]]
    return "\n".join([*rows, *(line["problems"] or ["fits"]), *remarks, *hints])
