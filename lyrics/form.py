"""Song structure: sections, stanzas, repeated lines and rhyme scheme."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import count, groupby
from typing import NamedTuple

from versebeat.lyrics.sheet import Sheet, Span
from versebeat.prosody.language import Language
from versebeat.prosody.pronunciation import Pronunciations
from versebeat.prosody.rhyme import RhymeKind
from versebeat.prosody.tokenization import normalize_word

_MAX_RHYME_DISTANCE = 4
"""In sung lines. More distant rhymes are coincidental; 4 is the span of ABBBA."""
_MAX_NEAR_RHYME_DISTANCE = 2
"""A near rhyme is audible only in adjacent or alternating lines."""
_LABEL_LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"  # No I: in a gap, rhyme=I means the word "I".
_PAUSE = re.compile(r"[,;.!?…—–]")


class Section(NamedTuple):
    """A section such as `Verse 1`, as stanzas of line indices. `name` is empty if the sheet gives none."""

    name: str
    stanzas: list[list[int]]


class Rhyme(NamedTuple):
    """One line's entry in the rhyme scheme.

    Attributes:
        label: `A`, `B` and so on, as in a gap's `rhyme=A`. Rhyming lines and their repeats share it.
        kind: The rhyme quality between this line and `partner`.
        partner: The index of a rhyming line, preferably one that ends in a different word.

    """

    label: str
    kind: RhymeKind
    partner: int


class Form:
    r"""The structure of a sheet, computed lazily. Lines are identified by their index in `sheet.lines`.

    Args:
        sheet: The parsed lyrics.
        language: The language that pronounces the words and decides what rhymes.

    >>> from versebeat.prosody.language import get_language
    >>> sheet = Sheet("[Verse]\nI drove all night (oh oh)\nTo the light\n[Chorus]\nSo I drove all night")
    >>> form = Form(sheet, get_language())
    >>> form.stanzas, form.repeats
    ([[1, 2], [4]], {4: 1})
    >>> form.scheme[2]
    Rhyme(label='A', kind='perfect', partner=1)

    """

    def __init__(self, sheet: Sheet, language: Language) -> None:
        self.sheet, self.language = sheet, language

    @cached_property
    def words(self) -> dict[int, list[Span]]:
        """The words of each sung line, by line index. The list is empty for a line that contains only gaps."""
        return {line_index: line.words for line_index, line in enumerate(self.sheet.lines) if line.is_sung}

    @cached_property
    def pronunciations(self) -> dict[int, list[Pronunciations]]:
        """The pronunciations in context of each word in `words`."""
        lines = [[word.text for word in words] for words in self.words.values()]
        return dict(zip(self.words, self.language.pronounce_song(lines), strict=True))

    @cached_property
    def sections(self) -> list[Section]:
        """The sections that contain a sung line."""
        return find_sections(self.sheet)

    @cached_property
    def stanzas(self) -> list[list[int]]:
        """The indices of sung lines, split at section starts and at blank lines other than double spacing."""
        return [stanza for section in self.sections for stanza in section.stanzas]

    @cached_property
    def repeats(self) -> dict[int, int]:
        """The index of the first occurrence of each repeated line. A line with a gap is never a repeat."""
        first_by_words: dict[tuple[str, ...], int] = {}
        repeats = {}
        for line_index, words in self.words.items():
            if not self.sheet.lines[line_index].gaps:
                core_words = tuple(normalize_word(words[index].text) for index in self.get_core_indices(line_index))
                if (first := first_by_words.setdefault(core_words, line_index)) != line_index:
                    repeats[line_index] = first
        return repeats

    @cached_property
    def scheme(self) -> dict[int, Rhyme]:
        """The `Rhyme` of each line that has one, by line index.

        Unmatched lines are paired in three passes: perfect rhymes within a stanza, perfect rhymes across stanzas,
        then near rhymes within a stanza.
        """
        endings = {line_index: self.get_line_ending(line_index) for line_index in self.words}
        stanza_by_line = {line_index: index for index, stanza in enumerate(self.stanzas) for line_index in stanza}
        passes: list[tuple[RhymeKind, int, bool]] = [
            ("perfect", _MAX_RHYME_DISTANCE, True),
            ("perfect", _MAX_RHYME_DISTANCE, False),
            ("near", _MAX_NEAR_RHYME_DISTANCE, True),
        ]
        partners: dict[int, list[int]] = defaultdict(list)
        kinds: dict[int, RhymeKind] = {}
        for kind, max_distance, same_stanza in passes:
            unmatched = {line_index for line_index in self.words if endings[line_index] and line_index not in kinds}
            for first, second in _iter_nearby_pairs(list(self.words), max_distance):
                is_in_scope = (stanza_by_line[first] == stanza_by_line[second]) == same_stanza
                may_rhyme = is_in_scope and {first, second} <= unmatched
                if may_rhyme and self.language.rhymer.classify_rhyme(endings[first], endings[second]) == kind:
                    kinds[first] = kinds[second] = kind
                    partners[first].append(second)
                    partners[second].append(first)
        return self._assign_labels(partners, kinds)

    def get_copies(self, line_index: int) -> list[int]:
        """Return the indices of all occurrences of the line at `line_index`, in order."""
        return self._copies_by_first.get(self.repeats.get(line_index, line_index), [line_index])

    def get_core_indices(self, line_index: int) -> range:
        """Return the word indices that all copies of a line share, excluding a lead-in (`So`) and backing vocals."""
        words = self.get_lead_words(line_index)
        start = 0
        while start < len(words) and normalize_word(words[start].text) in self.language.lead_ins:
            start += 1
        return range(start if start < len(words) else 0, len(words))

    def map_word_indices(self, line_index: int, copy_index: int) -> dict[int, int]:
        """Map the index of each core word of line `line_index` to its index in line `copy_index`."""
        return dict(zip(self.get_core_indices(line_index), self.get_core_indices(copy_index), strict=True))

    def get_lead_words(self, line_index: int) -> list[Span]:
        """Return the lead vocal of line `line_index`: its words up to and including the rhyme word.

        Trailing words in parentheses, and vocables such as `oh yeah` after a comma, are backing vocals.
        """
        line, words = self.sheet.lines[line_index], self.words[line_index]
        spans = sorted(words + line.gaps, key=lambda span: span.start)
        kept_count = len(spans)
        depth, cursor, bracketed = 0, 0, []
        for span in spans:
            before, cursor = line.text[cursor : span.start], span.end
            depth = max(depth + before.count("(") - before.count(")"), 0)
            bracketed.append(depth > 0)
        while not all(bracketed) and bracketed[kept_count - 1]:
            kept_count -= 1
        for index in range(kept_count - 1, 0, -1):
            if not self.language.is_vocable(normalize_word(spans[index].text)):
                break
            if _PAUSE.search(line.text, spans[index - 1].end, spans[index].start):
                kept_count = index
        if all(self.language.is_vocable(normalize_word(span.text)) for span in spans[:kept_count]):
            return words
        return [word for word in words if word.start <= spans[kept_count - 1].start]

    def get_rhyme_word(self, line_index: int) -> str:
        """Return the last lead word of line `line_index`, normalized."""
        return normalize_word(self.get_lead_words(line_index)[-1].text)

    def get_line_ending(self, line_index: int) -> list[Pronunciations]:
        """Return the pronunciations of the lead words after the line's last gap, as input for rhyme matching."""
        words, gaps = self.get_lead_words(line_index), self.sheet.lines[line_index].gaps
        after_gaps = sum(word.start < gaps[-1].start for word in words) if gaps else 0
        return self.pronunciations[line_index][after_gaps : len(words)]

    @cached_property
    def _copies_by_first(self) -> dict[int, list[int]]:
        copies: dict[int, list[int]] = {}
        for line_index, first in self.repeats.items():
            copies.setdefault(first, [first]).append(line_index)
        return copies

    def _assign_labels(self, partners: dict[int, list[int]], kinds: dict[int, RhymeKind]) -> dict[int, Rhyme]:
        """Assign one label to each connected component of lines linked by `partners` and `repeats`."""
        labels: dict[int, str] = {}
        names = (f"{letter}{cycle or ''}" for cycle in count() for letter in _LABEL_LETTERS)
        for start in sorted(partners):
            label, stack = labels.get(start) or next(names), [start]
            while stack:
                if (line_index := stack.pop()) not in labels:
                    labels[line_index] = label
                    stack += [*partners.get(line_index, ()), *self._copies_by_first.get(line_index, ())]
                    stack.append(self.repeats.get(line_index, line_index))
        rhyming_copy = {self.repeats.get(index, index): index for index in sorted(partners, reverse=True)}
        last_word = {line_index: self.get_rhyme_word(line_index) for line_index in labels}
        scheme = {}
        for line_index in sorted(labels):
            first_index = self.repeats.get(line_index, line_index)
            source_index = line_index if line_index in partners else rhyming_copy[first_index]
            others = [partner for partner in partners[source_index] if last_word[partner] != last_word[source_index]]
            scheme[line_index] = Rhyme(labels[line_index], kinds[source_index], (others or partners[source_index])[0])
        return scheme


def find_sections(sheet: Sheet) -> list[Section]:
    """Return the sections of `sheet` that contain a sung line. Unlike `Form`, this needs no language."""
    names = [""]
    section_lines: list[list[tuple[int, int]]] = [[]]  # (line index, longest preceding run of blank lines)
    blank_run = max_blank_run = 0
    for line_index, line in enumerate(sheet.lines):
        if line.section is not None:
            names.append(line.section)
            section_lines.append([])
        blank_run = blank_run + 1 if line.role == "blank" else 0
        max_blank_run = max(max_blank_run, blank_run)
        if line.is_sung:
            section_lines[-1].append((line_index, max_blank_run))
            max_blank_run = 0
    return [Section(name, _split_stanzas(lines)) for name, lines in zip(names, section_lines, strict=True) if lines]


def _split_stanzas(lines: list[tuple[int, int]]) -> list[list[int]]:
    """Split (line index, preceding blank count) pairs into stanzas.

    Consecutive one-line paragraphs count as double spacing, and are split only at a longer run of blank lines.
    """
    paragraphs: list[list[int]] = []
    for line_index, blank_count in lines:
        if blank_count or not paragraphs:
            paragraphs.append([])
        paragraphs[-1].append(line_index)
    blanks_before = dict(lines)
    stanzas: list[list[int]] = []
    for is_single_line, group in groupby(paragraphs, key=lambda paragraph: len(paragraph) == 1):
        first, *rest = group
        spacing = min((blanks_before[paragraph[0]] for paragraph in rest), default=0) if is_single_line else 0
        stanzas.append(first)
        for paragraph in rest:
            if blanks_before[paragraph[0]] > spacing:
                stanzas.append([])
            stanzas[-1] += paragraph
    return stanzas


def _iter_nearby_pairs(line_indices: list[int], max_distance: int) -> Iterator[tuple[int, int]]:
    """Yield the pairs of `line_indices` at most `max_distance` apart, in order of increasing distance."""
    for distance in range(1, max_distance + 1):
        yield from zip(line_indices, line_indices[distance:], strict=False)
