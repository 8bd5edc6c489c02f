"""Show the syllables, beat and stress of lyrics."""

import argparse
import unicodedata
from collections.abc import Sequence
from typing import Any

from versebeat.commands import _options
from versebeat.lyrics.scansion import scan
from versebeat.prosody.language import LANGUAGES

_SOURCE_MARKS = {"derived": "~", "guessed": "?", "unknown": "!", "user": "*"}
_SOURCE_LABELS = {"derived": "derived by rule", "guessed": "guessed", "unknown": "cannot be read", "user": "yours"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    _options.add_text(parser)
    parser.add_argument("--lang", choices=list(LANGUAGES), default="en", help="the language (default: en)")
    _options.add_pronunciations(parser)
    parser.add_argument("--phonemizer", metavar="PATH", help="a DeepPhonemizer checkpoint for unknown words")


def run(arguments: argparse.Namespace) -> None:
    """Print the scansion."""
    pronunciations = _options.get_pronunciations(arguments)
    result = scan(_options.get_text(arguments), arguments.lang, pronunciations, arguments.phonemizer)
    if arguments.json:
        _options.print_json(result)
        return
    words = {(word["text"].lower(), word["phonemes"]): word for line in result["lines"] for word in line["words"]}
    notes = [note for (spelling, _), word in words.items() if (note := _format_note(spelling, word))]
    _options.print_text("\n".join([*map(_format_line, result["lines"]), *([""] if notes else []), *notes]))


def _format_line(line: dict[str, Any]) -> str:
    """Format the words of `line` above their beat and stress patterns."""
    if "poetic_syllables" in line:
        return _format_poetic_line(line)
    if not line["words"]:
        return str(line["text"])
    words = line["words"]
    labels = [unicodedata.normalize("NFC", word["text"]) + _SOURCE_MARKS.get(word["source"], "") for word in words]
    columns = [(label, word["beat"], word["stress"]) for label, word in zip(labels, words, strict=True)]
    return _format_columns(columns, line)


def _format_poetic_line(line: dict[str, Any]) -> str:
    """Format the poetic syllables of a Portuguese `line` above their stress pattern."""
    if not line["syllables"]:
        return str(line["text"])
    columns = list(zip(line["poetic_syllables"], line["stress"], strict=True))
    return f"{line['text']}\n{_format_columns(columns, line)}"


def _format_columns(columns: Sequence[tuple[str, ...]], line: dict[str, Any]) -> str:
    syllable_count, possible_counts = line["syllables"], line["possible_syllables"]
    range_note = f"; {possible_counts[0]} to {possible_counts[-1]} can be sung" if len(possible_counts) > 1 else ""
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    first, *rest = map("  ".join, zip(*padded, strict=True))
    summary = f"({syllable_count} syllable{'s' * (syllable_count != 1)}{range_note})"
    return "\n".join([f"{first}  {summary}", *map(str.rstrip, rest)])


def _format_note(spelling: str, word: dict[str, Any]) -> str:
    """Format the source of `word`'s pronunciation, and its alternatives with the numbers that `--say` accepts."""
    source = word["source"]
    selected = f"{word['respelling']} ({_SOURCE_LABELS.get(source, 'used')})".strip()
    alternatives: dict[str, str] = {}
    for alternative in word["alternatives"]:
        if alternative["respelling"] != word["respelling"]:
            number = alternative["number"]
            alternatives.setdefault(alternative["respelling"], f"{number}: " if number else "")
    if source in ("lexicon", "rules") and not alternatives:
        return ""
    options = [selected, *(prefix + respelling for respelling, prefix in alternatives.items())]
    return f"{spelling}{_SOURCE_MARKS.get(source, '')}: {', or '.join(options)}"
