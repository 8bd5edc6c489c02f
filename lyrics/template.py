"""The template: lyrics with gaps, and the constraints that tie them together. Every task builds one."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from versebeat.lyrics.form import Form, find_sections
from versebeat.lyrics.gaps import Gap, RhymeTarget
from versebeat.lyrics.sheet import GAP, Line, Sheet, Span
from versebeat.prosody.language import Language
from versebeat.prosody.tokenization import normalize_word, split_words

type Fills = Mapping[int, str]
"""The text of some of a template's gaps, by gap index."""


class TemplateLine(NamedTuple):
    """A sung line.

    Attributes:
        text: Its sung text, with `GAP` for each gap.
        gap_indices: The index of each of those gaps, or `None` for one that stays open.
        stanza_index: The index of its stanza.
        line_index: Its index in the sheet, or -1 for a line that precedes the sheet.

    """

    text: str
    gap_indices: Sequence[int | None]
    stanza_index: int
    line_index: int

    def apply_fills(self, fills: Fills) -> TemplateLine:
        """Return this line with `fills` written into their gaps. A fill that contains `GAP` only narrows its gap."""
        if not self.gap_indices:
            return self
        text, *segments = self.text.split(GAP)
        for gap_index, segment in zip(self.gap_indices, segments, strict=True):
            text += (GAP if gap_index is None else fills.get(gap_index, GAP)) + segment
        open_indices = [index for index in self.gap_indices if index is None or GAP in fills.get(index, GAP)]
        return self._replace(text=text, gap_indices=open_indices)

    def split_at_gap(self, gap_index: int) -> tuple[str, str]:
        """Return the text before and after the first occurrence of a gap."""
        segments, position = self.text.split(GAP), self.gap_indices.index(gap_index) + 1
        return GAP.join(segments[:position]), GAP.join(segments[position:])


@dataclass(frozen=True, eq=False)
class Template:
    """What a text must satisfy. Create one with `build_template`.

    Attributes:
        sheet: The text, for rendering results.
        gaps: What to write, in reading order.
        language: Pronounces the words.
        lines: The sung lines.
        banned_words: Normalized words that no fill may introduce.
        original: A song whose line stress and rhyme scheme the result must also keep.
        keeps_usual_length: Whether those lines must match in each word's likeliest pronunciation, as `scan` counts.
        chosen_fills: The user's own replacements, which `lines` already contain and `sheet` does not.

    """

    sheet: Sheet
    gaps: Sequence[Gap]
    language: Language
    lines: Sequence[TemplateLine]
    banned_words: Collection[str] = ()
    original: Form | None = None
    keeps_usual_length: bool = False
    chosen_fills: Sequence[tuple[Gap, str]] = ()

    @cached_property
    def line_positions(self) -> dict[int, int]:
        """The position in `lines` of each sung line, by its index in the sheet."""
        return {line.line_index: position for position, line in enumerate(self.lines)}

    @cached_property
    def rhyme_groups(self) -> dict[str, list[int]]:
        """The indices of the gaps that have each rhyme label."""
        groups = defaultdict(list)
        for gap_index, gap in enumerate(self.gaps):
            if gap.rhyme_label:
                groups[gap.rhyme_label].append(gap_index)
        return dict(groups)

    @cached_property
    def form(self) -> Form:
        """The form of `sheet`."""
        return self.original or Form(self.sheet, self.language)

    @cached_property
    def rhyming_lines(self) -> dict[str, list[int]]:
        """The indices of the lines of `sheet` that have each label of its rhyme scheme, without repeats."""
        lines = defaultdict(list)
        for line_index, rhyme in self.form.scheme.items():
            if line_index not in self.form.repeats:
                lines[rhyme.label].append(line_index)
        return lines

    def get_line(self, line_index: int) -> TemplateLine:
        """Return a sung line by its index in the sheet."""
        return self.lines[self.line_positions[line_index]]

    def get_current_line(self, line_index: int, fills: Fills) -> TemplateLine:
        """Return a line with `fills` applied, and the original words in each other gap that has them."""
        line = self.get_line(line_index).apply_fills(fills)
        indices = [index for index in line.gap_indices if index is not None and self.gaps[index].original]
        return line.apply_fills({index: self.gaps[index].original for index in indices}) if indices else line

    def group_dependent_gaps(self) -> list[list[int]]:
        """Partition the gap indices into runs that are on adjacent lines or share a rhyme label."""
        positions = [self.line_positions[gap.line] for gap in self.gaps]
        groups: list[list[int]] = []
        last_rhyming_index = -1
        for index, gap in enumerate(self.gaps):
            if index > last_rhyming_index and (not index or positions[index] > positions[index - 1] + 1):
                groups.append([])
            groups[-1].append(index)
            last_rhyming_index = max(last_rhyming_index, self.rhyme_groups.get(gap.rhyme_label, [index])[-1])
        return groups

    def select_gaps(self, gap_indices: Sequence[int], fills: Fills) -> Template:
        """Return a template of only `gap_indices`, renumbered from 0, with `fills` applied.

        A gap whose rhyme label already has a fill gets that fill's last word as its target.
        """
        positions: dict[int | None, int] = {index: position for position, index in enumerate(gap_indices)}
        lines = [line.apply_fills(fills) for line in self.lines]
        gaps = []
        for gap in (self.gaps[index] for index in gap_indices):
            partners = [index for index in self.rhyme_groups.get(gap.rhyme_label, ()) if index not in positions]
            if texts := [fills[index] for index in partners if index in fills]:
                target = RhymeTarget((normalize_word(split_words(texts[-1])[-1]),))
                gap = gap._replace(rhyme_target=_pronounce_rhyme_target(target, lines, self.language))
            gaps.append(gap)
        lines = [line._replace(gap_indices=list(map(positions.get, line.gap_indices))) for line in lines]
        return replace(self, gaps=gaps, lines=lines)


def build_template(
    sheet: Sheet,
    gaps: Sequence[Gap],
    language: Language,
    *,
    banned_words: Collection[str] = (),
    preceding_lines: Sequence[str] = (),
    original: Form | None = None,
) -> Template:
    """Build the template for `gaps`. Other gaps of `sheet` stay open, and `preceding_lines` are a stanza above it."""
    spans: dict[int, list[tuple[Span, int]]] = defaultdict(list)
    for gap_index, gap in enumerate(gaps):
        for line_index, span in gap.occurrences:
            spans[line_index].append((span, gap_index))
    lines = [TemplateLine(text, [None] * text.count(GAP), -1, -1) for text in preceding_lines]
    stanzas = (stanza for section in find_sections(sheet) for stanza in section.stanzas)
    for stanza_index, stanza in enumerate(stanzas):
        lines += [TemplateLine(*_mask_spans(sheet.lines[index], spans[index]), stanza_index, index) for index in stanza]
    originals = {index: gap.original for index, gap in enumerate(gaps) if gap.original}
    context_lines = [line.apply_fills(originals) for line in lines] if originals else lines
    resolved_gaps = [
        gap._replace(rhyme_target=_pronounce_rhyme_target(gap.rhyme_target, context_lines, language))
        if gap.rhyme_target and not gap.rhyme_target.pronunciations
        else gap
        for gap in gaps
    ]
    return Template(sheet, resolved_gaps, language, lines, banned_words, original)


def _pronounce_rhyme_target(target: RhymeTarget, lines: Sequence[TemplateLine], language: Language) -> RhymeTarget:
    """Pronounce `target` as at the end of one of `lines`, else as inside one, else in its most common sense."""
    length, found = len(target.words), None
    for line in lines:
        words = split_words(line.text) if target.words[-1][:1] in line.text.lower() else []
        normalized_words = tuple(map(normalize_word, words))
        for end in range(len(words), length - 1, -1):
            if normalized_words[end - length : end] == target.words and (end == len(words) or found is None):
                found = target._replace(pronunciations=tuple(language.pronounce_line(words)[end - length : end]))
                if end == len(words):
                    return found
    variants = (tuple(variant for variant in language.get_variants(word) if not variant.sense) for word in target.words)
    return found or target._replace(pronunciations=tuple(variants))


def _mask_spans(line: Line, spans: list[tuple[Span, int]]) -> tuple[str, list[int | None]]:
    """Return the sung text of `line` with `GAP` for each of `spans`, and the gap index of each `GAP`."""
    if not spans:
        return line.plain, [None] * len(line.gaps)
    characters: list[str] = []
    gap_indices: list[int | None] = []
    masked: set[Span] = set()
    for character, offset in zip(line.plain, line.get_char_offsets(), strict=True):
        span, gap_index = next((pair for pair in spans if pair[0].start <= offset < pair[0].end), (None, None))
        if span is None:
            characters.append(character)
            gap_indices += [None] * (character == GAP)
        elif span not in masked:
            masked.add(span)
            characters.append(GAP)
            gap_indices.append(gap_index)
    return "".join(characters), gap_indices
