"""The accuracy of syllable counts and of `check` on hymns, whose underlay is the reference."""

import random
import re
from collections.abc import Iterator
from itertools import groupby, starmap
from pathlib import Path
from typing import NamedTuple

from versebeat.eval.proportions import Proportions, compute_proportion
from versebeat.lyrics.checking import check
from versebeat.lyrics.scansion import scan
from versebeat.prosody.tokenization import split_words

_METRE = re.compile(r"^%OHMETRICAL((?: +\d+)+)", re.MULTILINE)
_VERSE_NUMBER = re.compile(r"\d+\.~?")


class HymnLine(NamedTuple):
    """A line's text and its sung syllable count."""

    text: str
    syllables: int


def score_hymns(directory: Path) -> Proportions:
    """Score the Open Hymnal's ABC files in `directory`, checking each later verse against the first, line by line."""
    hymns = [read_hymn(path) for path in sorted(directory.glob("*.abc"))]
    lines = [line for verses in hymns for verse in verses for line in verse]
    scanned = [scan(line.text)["lines"][0] for line in lines]
    pairs = list_verse_pairs(hymns)
    rng = random.Random(0)
    counts = [(line.syllables, scansion) for line, scansion in zip(lines, scanned, strict=True)]
    allowed = [count in scansion["possible_syllables"] for count, scansion in counts]
    default = [count == scansion["syllables"] for count, scansion in counts]
    shuffled = [(_shuffle_words(text, rng), reference) for text, reference in pairs]
    return {
        "hymn lines that fit their sung length": compute_proportion(allowed),
        "hymn lines whose likeliest count is it": compute_proportion(default),
        "later lines that pass against the first verse": compute_proportion(starmap(_is_matching_line, pairs)),
        "the same, with their words shuffled": compute_proportion(starmap(_is_matching_line, shuffled)),
    }


def list_verse_pairs(hymns: list[list[list[HymnLine]]]) -> list[tuple[str, str]]:
    """Return the text of each line of a later verse, with that of the same line of its first verse."""
    return [
        (line.text, reference.text)
        for verses in hymns
        for verse in verses[1:]
        for line, reference in zip(verse, verses[0], strict=False)
    ]


def read_hymn(path: Path) -> list[list[HymnLine]]:
    """Return the verses of a hymn's underlay, split into lines by its `%OHMETRICAL` lengths."""
    text = path.read_text(encoding="latin-1")  # The Open Hymnal's encoding.
    metre = _METRE.search(text)
    staves = [list(rows) for is_lyric, rows in groupby(text.splitlines(), lambda row: row.startswith("w:")) if is_lyric]
    if not metre or not staves:
        return []
    lengths = [int(length) for length in metre[1].split()]
    verses = []
    for index in range(len(staves[0])):
        rows = [staff[index][2:] for staff in staves if len(staff) == len(staves[0])]  # A refrain is printed once.
        verses.append(list(_split_lines(_parse_syllables(" ".join(rows)), lengths)))
    return verses


def _parse_syllables(row: str) -> list[str]:
    """Return the syllables of an ABC lyrics `row`. A syllable that is not word-final ends in a hyphen."""
    tokens = re.findall(r"[^\s*_|-]+(?:[\s*_]*-)?", _VERSE_NUMBER.sub("", row))
    return [re.sub(r"[\s*_]", "", token).replace("~", " ") for token in tokens if split_words(token)]


def _split_lines(syllables: list[str], lengths: list[int]) -> Iterator[HymnLine]:
    """Yield lines of the given `lengths`, stopping where one would end inside a word and so violates the metre."""
    for length in lengths:
        line, syllables = syllables[:length], syllables[length:]
        if len(line) < length or line[-1].endswith("-"):
            return
        yield HymnLine(" ".join(split_words(" ".join(line).replace("- ", ""))), length)


def _is_matching_line(text: str, reference: str) -> bool:
    return bool(check(text, against=reference)["fits"])


def _shuffle_words(text: str, rng: random.Random) -> str:
    words = text.split()
    return " ".join(rng.sample(words, len(words)))
