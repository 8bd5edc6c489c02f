"""List the words and phrases that rhyme with a word."""

import argparse
import shutil
import sys
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterator

from versebeat.commands import _options
from versebeat.prosody.language import LANGUAGES, Language, get_language
from versebeat.prosody.tokenization import split_words
lazy from versebeat.modeling.decoding.vocabulary.rhyme_dictionary import Rhyme, rhymes

_GROUP_LIMIT = 40
"""The number of rhymes printed per group without `--all`."""
_MAX_GROUP_SYLLABLES = 4
_MAX_LINE_WIDTH = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("words", nargs="+", metavar="WORD", help="a word, or a phrase whose end is to be rhymed")
    parser.add_argument("--near", action="store_true", help="add near rhymes, the closest first")
    rhythm = parser.add_mutually_exclusive_group()
    rhythm.add_argument("--syllables", type=int, metavar="N", help="only rhymes that can be sung in N syllables")
    rhythm.add_argument("--pattern", metavar="P", help="only rhymes with this rhythm, such as x/")
    parser.add_argument("--theme", help="rank the rhymes that relate to this text higher")
    parser.add_argument("--lang", choices=list(LANGUAGES), default="en", help="the language (default: en)")
    _options.add_pronunciations(parser)
    parser.add_argument("--all", action="store_true", help=f"print more than {_GROUP_LIMIT} rhymes a group")
    parser.add_argument("--json", action="store_true", help="print every rhyme as JSON")


def run(arguments: argparse.Namespace) -> None:
    """Print the rhymes to standard output, and any notices to standard error."""
    text, pronunciations = " ".join(arguments.words), _options.get_pronunciations(arguments)
    options = {name: getattr(arguments, name) for name in ("near", "syllables", "pattern", "theme")}
    if arguments.theme is not None:
        _options.hide_loading_bar()
    with warnings.catch_warnings(record=True) as caught:
        results = rhymes(text, arguments.lang, pronunciations=pronunciations, **options)
    if arguments.json:
        _options.print_json(results)
    else:
        _options.print_text("\n".join(_format_groups(results, None if arguments.all else _GROUP_LIMIT)))
    notices = [str(warning.message) for warning in caught]
    notices += _suggest_other_sense(split_words(text), get_language(arguments.lang, pronunciations))
    if not results:
        qualifier = " in that rhythm" if arguments.syllables or arguments.pattern else ""
        notices.append(f"nothing rhymes with {text!r}{qualifier}" + ("" if arguments.near else ": try --near"))
    for notice in notices:
        print(notice, file=sys.stderr)


def _format_groups(results: list[Rhyme], limit: int | None) -> Iterator[str]:
    """Yield a heading and up to `limit` rhymes per group: perfect before near, by syllable count, phrases last."""
    groups = defaultdict(list)
    for rhyme in results:
        is_phrase = " " in rhyme["text"]
        syllable_count = 0 if is_phrase else min(rhyme["syllables"], _MAX_GROUP_SYLLABLES)
        groups[rhyme["kind"] == "near", is_phrase, syllable_count].append(rhyme["text"])
    width = min(shutil.get_terminal_size().columns, _MAX_LINE_WIDTH)
    for (is_near, is_phrase, syllable_count), texts in sorted(groups.items()):
        title = "phrases" if is_phrase else f"{syllable_count} syllable{'s' * (syllable_count > 1)}"
        title += " or more" * (syllable_count == _MAX_GROUP_SYLLABLES)
        yield f"near, {title}" if is_near else title
        omitted_count = len(texts) - len(texts[:limit])
        items = texts[:limit] + ([f"and {omitted_count} more (--all)"] if omitted_count else [])
        joined = ", ".join(item.replace(" ", "_") for item in items)  # No line break falls inside an item.
        lines = textwrap.fill(joined, width, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
        yield lines.replace("_", " ")


def _suggest_other_sense(words: list[str], language: Language) -> list[str]:
    """Return a `--say` suggestion if the last of `words` is a heteronym whose other sense rhymes differently."""
    word, chosen, get_keys = words[-1], language.pronounce_line(words)[-1][0], language.rhymer.get_rhyme_keys
    others = [other for other in language.get_variants(word) if other.sense != chosen.sense and not other.cost]
    overrides = [f"{word}={' '.join(other.phonemes)}" for other in others if get_keys(other) != get_keys(chosen)]
    return [
        f'{word!r} was read as {" ".join(chosen.phonemes)}; or try --say "{override}"' for override in overrides[:1]
    ]
