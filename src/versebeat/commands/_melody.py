"""The options of the commands that take a tune, and the tune's part of `fill`."""

import argparse
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from versebeat.commands import _options
from versebeat.lyrics.sheet import Sheet
from versebeat.melody.checking import check_melody, describe_shortfall, get_draft_patterns, require_alignment
from versebeat.melody.reading import describe_tune, open_tune
from versebeat.melody.setting import render_song, validate_output_path
from versebeat.melody.tune import Tune
from versebeat.prosody.language import get_language
from versebeat.utils.atomic_write import write_atomically
from versebeat.utils.errors import InputError

TUNE_HELP = "a MIDI, karaoke, MusicXML, ABC or UltraStar file, or a hymn metre such as 8.6.8.6"


def add_melody_options(parser: argparse.ArgumentParser, group: argparse._ActionsContainer | None = None) -> None:
    """Add `--melody`, to `group` if there is one, and the options of `add_part_options`."""
    (group or parser).add_argument("--melody", metavar="TUNE", help=TUNE_HELP)
    add_part_options(parser)


def add_part_options(parser: argparse.ArgumentParser) -> None:
    """Add `--tune`, `--track` and `--verse`."""
    add = parser.add_argument
    add("--tune", type=int, metavar="N", help="which tune of an ABC collection, by its X: number (default: the first)")
    add("--track", type=int, metavar="N", help="the tune's sung part, from 1 (default: find it)")
    add("--verse", type=int, metavar="N", help="which of the tune's verses to follow or replace (default: 1)")


def add_output_options(parser: argparse.ArgumentParser) -> None:
    """Add `--out` and the options that depend on it."""
    add = parser.add_argument
    add("--out", type=Path, metavar="SONG", help="save the tune with the best words; .musicxml gives a lead sheet")
    add("--force", action="store_true", help="let --out replace a file that is not an earlier output for this tune")
    add("--keep-gaps", action="store_true", help="save an unfinished song with --out: the notes of gaps stay empty")


def has_tune_options(arguments: argparse.Namespace) -> bool:
    """Return whether `fill` was given any option that `fill_tune` handles."""
    values = [arguments.melody, arguments.tune, arguments.track, arguments.verse, arguments.out]
    return arguments.force or arguments.keep_gaps or any(value is not None for value in values)


def get_tune(arguments: argparse.Namespace) -> Tune | None:
    """Read the tune, if one was given, and print its notices."""
    if tune := _open_tune(arguments):
        _print_notices(tune)
    return tune


def get_line_patterns(arguments: argparse.Namespace, text: str = "") -> list[str]:
    """Return the tune's pattern for each line of `text`, or of its own if `text` is empty. No tune gives none."""
    if not (tune := _open_tune(arguments) if getattr(arguments, "mend", False) else get_tune(arguments)):
        return []
    language = get_language("en", _options.get_pronunciations(arguments), arguments.phonemizer)
    return list(map(str, get_draft_patterns(text, tune, language)))


def fill_tune(arguments: argparse.Namespace, fill_text: Callable[[str, argparse.Namespace], str]) -> None:
    """Fill the user's sheet, or the tune's own, and write `--out`. All input is validated before `fill_text` runs."""
    if (arguments.force or arguments.keep_gaps) and not arguments.out:
        raise InputError("--force and --keep-gaps need --out")
    if not (tune := _open_tune(arguments, new_verse=bool(arguments.out))):
        raise InputError("--out needs --melody")
    if arguments.out:
        _validate_output(tune, arguments)
    has_sheet = arguments.text is not None or arguments.file is not None
    draft = _options.get_text(arguments) if has_sheet else describe_tune(tune)["sheet"]
    speech = _options.get_pronunciations(arguments), arguments.phonemizer
    shortfall = describe_shortfall(require_alignment(draft, tune, get_language("en", *speech)), tune)
    # Writing the draft first finds what the format cannot hold.
    song = render_song(draft, tune, *speech, suffix=arguments.out.suffix) if arguments.out else b""
    _print_notices(tune)
    has_gaps = any(line.gaps for line in Sheet(draft).lines)
    if arguments.out and (arguments.keep_gaps or not (has_gaps or arguments.new_verse)):
        lyrics = draft
        _options.print_candidates([{"sequence": lyrics, "score": 1.0, "fills": []}], arguments)
    else:
        lyrics = fill_text(draft, arguments)
        song = render_song(lyrics, tune, *speech, draft, arguments.out.suffix) if arguments.out else b""
    if shortfall:
        print(f"versebeat: {shortfall}", file=sys.stderr)
    if arguments.out:
        write_atomically(arguments.out, song)
        print(f"versebeat: wrote {arguments.out}", file=sys.stderr)
        with suppress(InputError):  # A line with a gap, or a very long one, cannot be checked.
            lines = check_melody(lyrics, tune, *speech)["lines"]
            if any(problem != shortfall for line in lines for problem in line["problems"]):
                print("versebeat: some words go against the tune: check --melody shows where", file=sys.stderr)


def _open_tune(arguments: argparse.Namespace, *, new_verse: bool = False) -> Tune | None:
    if arguments.melody is not None:
        verse = 1 if arguments.verse is None else arguments.verse
        return open_tune(arguments.melody, arguments.track, verse, arguments.tune, new_verse=new_verse)
    if any(value is not None for value in (arguments.tune, arguments.track, arguments.verse)):
        raise InputError("--tune, --track and --verse need --melody")
    return None


def _print_notices(tune: Tune) -> None:
    for notice in tune.notices:
        print(f"versebeat: {tune.name}: {notice}", file=sys.stderr)


def _validate_output(tune: Tune, arguments: argparse.Namespace) -> None:
    path, sheet = arguments.out, Path(arguments.file or "-")
    if path.exists() and sheet.exists() and path.samefile(sheet):
        raise InputError(f"{path} is the sheet itself, which is never overwritten: choose another name")
    validate_output_path(tune, path, force=arguments.force)
