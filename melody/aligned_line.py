"""A sheet's line aligned to a tune's syllables, and the marks by which the user holds or splits a note."""

import re
from dataclasses import replace
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from versebeat.lyrics.sheet import GAP, Line, Span
from versebeat.melody.own_lyrics import OwnLine, OwnWord
from versebeat.melody.tune import Tune, TuneSyllable
from versebeat.prosody.pronunciation import Pronunciation
from versebeat.prosody.tokenization import find_word_spans
from versebeat.utils.errors import InputError

HOLD = re.compile(r"(?<=\s)~(?!\S)")
"""A `~` on its own holds the previous word or gap over one more of the tune's syllables."""
SPLIT = "^"
"""Splits a note between the syllables on either side, or if it touches a word, between its two nearest syllables."""


class AlignedItem(NamedTuple):
    """A word or a gap, as it is sung.

    `variants` are a word's pronunciations. `own` is the file's word, if this is that word on its own notes.
    """

    syllable_count: int
    variants: tuple[Pronunciation, ...] = ()
    own: OwnWord | None = None


class AlignedLine(NamedTuple):
    """Line `number` of a sheet, sung to the tune's syllables from `start` up to `end`, counted on through verses.

    `own` is set if the line has just the file's own words there, in some verse. It is then sung as the file has it.
    """

    number: int
    line: Line
    start: int
    end: int
    items: tuple[AlignedItem, ...]
    own: OwnLine | None = None

    @property
    def counts(self) -> tuple[int, ...]:
        """The syllable count of each word and gap."""
        return tuple(item.syllable_count for item in self.items)

    @property
    def excess_count(self) -> int:
        """How many more syllables the line has than its notes. It is negative for a short line."""
        return sum(self.counts) - len(self.get_index_groups())

    def get_index_groups(self) -> list[list[int]]:
        """Return the tune's syllable indices for each sung syllable: several after `~`, and the same twice at `^`."""
        if self.own:
            return [[min(self.start + offset, self.end - 1)] for offset in range(sum(self.counts))]
        hold_counts = dict.fromkeys(accumulate(self.counts), 0)
        for syllable_end, hold_count in zip(accumulate(self.counts), count_holds(self.line), strict=True):
            hold_counts[syllable_end] += hold_count
        splits, groups, index = _find_splits(self.line, self.counts), list[list[int]](), self.start
        while index < self.end or len(groups) in splits:
            index -= len(groups) in splits
            size = 1 + hold_counts.get(len(groups) + 1, 0)
            groups.append(list(range(index, min(index + size, self.end))))
            index = groups[-1][-1] + 1
        return groups

    def get_syllables(self, tune: Tune) -> list[TuneSyllable]:
        """Return the notes of each of `get_index_groups`. The halves of a split note both list that note."""
        if self.own:
            return [syllable for word in self.own.words for syllable in word.syllables]
        syllables: list[TuneSyllable] = []
        previous_index = -1
        for group in self.get_index_groups():
            first, *others = tune.get_syllables(group[0], group[-1] + 1)
            if group[0] == previous_index:
                syllables[-1], first = _split_syllable(syllables[-1])
            notes = [note for syllable in (first, *others) for note in syllable.notes]
            syllables.append(replace(first, notes=notes, rest=others[-1].rest) if others else first)
            previous_index = group[-1]
        return syllables


def tokenize_line(line: Line) -> tuple[list[str], list[str]]:
    """Return a line's sung words and gaps, and the separators before, between and after them."""
    spans = sorted(find_word_spans(line.plain) + [gap.span() for gap in re.finditer(GAP, line.plain)])
    pieces = [line.plain[start:end] for start, end in pairwise([0, *chain.from_iterable(spans), len(line.plain)])]
    return pieces[1::2], pieces[::2]


def count_holds(line: Line) -> list[int]:
    """Return how many `~` follow each word and gap."""
    return [len(HOLD.findall(separator)) for separator in tokenize_line(line)[1][1:]]


def list_items(line: Line) -> list[Span]:
    """Return a line's words and gaps, in order."""
    return sorted([*line.words, *line.gaps], key=lambda span: span.start)


def _find_splits(line: Line, counts: tuple[int, ...]) -> set[int]:
    """Return the index of each syllable that shares the previous syllable's note."""
    splits, total = set[int](), sum(counts)
    separators = tokenize_line(line)[1]
    for index, (separator, boundary) in enumerate(zip(separators, [0, *accumulate(counts)], strict=True)):
        for match in re.finditer(re.escape(SPLIT), separator):
            touches_previous = index > 0 and not re.search(r"\s", separator[: match.start()])
            touches_next = index < len(counts) and not re.search(r"\s", separator[match.end() :])
            shift = (touches_next and counts[index] > 1) - (touches_previous and counts[index - 1] > 1)
            split = min(max(boundary + shift * (touches_previous != touches_next), 1), total - 1)
            if total < 2 or {split - 1, split, split + 1} & splits:
                raise InputError(f"each {SPLIT} needs two syllables of its own, to share one note: {line.text[:60]!r}")
            splits.add(split)
    return splits


def _split_syllable(syllable: TuneSyllable) -> tuple[TuneSyllable, TuneSyllable]:
    """Divide a melisma at its second pitch, or else give the one note to both halves."""
    notes = syllable.notes
    cut = next((index for index, note in enumerate(notes) if index and not note.tied), 1)
    first = replace(syllable, notes=notes[:cut], held=False, rest=False)
    return first, replace(syllable, notes=notes[cut:] or notes, lyric=None, stress="?", held=False)
