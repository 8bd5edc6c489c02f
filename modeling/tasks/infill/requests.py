"""Building the scorers' requests, each a context and a lattice, for the gaps of a template."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from versebeat.lyrics.gaps import Gap, RhymeTarget
from versebeat.lyrics.sheet import GAP
from versebeat.lyrics.template import Fills, Template
from versebeat.lyrics.verifier import list_rhyme_targets, pronounce_fill
from versebeat.modeling.decoding.context import Context, ContextWord, tokenize_line
from versebeat.modeling.decoding.lattice import Fill, Lattice, find_matching_entries
from versebeat.modeling.decoding.scorer import MAX_SHORT_GAP_SYLLABLES, GapRequest
from versebeat.modeling.decoding.scorers.registry import ScorerRegistry
from versebeat.modeling.decoding.vocabulary import FloatArray
from versebeat.modeling.tasks.config import InfillConfig
from versebeat.modeling.tasks.infill.context import build_context
from versebeat.modeling.tasks.infill.rhyme_bias import RhymeBias
from versebeat.modeling.tasks.infill.vocabulary_bias import VocabularyBias
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.pronunciation import count_line_syllables
from versebeat.prosody.tokenization import normalize_word, split_words

_REPETITION_WINDOW_GAPS = 16

type EntryFills = Mapping[int, Fill]
"""The vocabulary entry ids in some gaps, by gap index."""


class GapQuery(NamedTuple):
    """A request for part of a gap, in text.

    Attributes:
        pattern: The rhythm between `prefix` and `suffix`, which are fixed.
        word_bias: Added to the score of these normalized words.
        example: A line to show directly above the gap's, which the scorer tends to imitate.

    """

    pattern: Pattern
    width: int
    word_bias: Mapping[str, float]
    prefix: Sequence[str] = ()
    suffix: Sequence[str] = ()
    example: str = ""


class RequestBuilder:
    """Builds requests for the gaps of one template."""

    def __init__(self, template: Template, config: InfillConfig, registry: ScorerRegistry) -> None:
        self.template, self._theme, self.bias = template, config.theme, VocabularyBias(template, config, registry)
        self.vocabulary, self.rhyme_bias = self.bias.vocabulary, RhymeBias(self.bias)

    def build_requests(
        self, gap_index: int, previous: EntryFills, width: int, extra_bias: FloatArray | float = 0.0
    ) -> Iterator[tuple[GapRequest, Fill]]:
        """Yield the requests for a gap after the `previous` fills, each with the entries to append to its answers."""
        gap, targets = self.template.gaps[gap_index], self.list_targets(gap_index, previous)
        context = build_context(self.template, self.decode_fills(previous), gap_index, self._theme)
        used_ids = [entry_id for fill in list(previous.values())[-_REPETITION_WINDOW_GAPS:] for entry_id in fill]
        bias = self.bias.compute_bias(gap.pattern, context, used_ids) + extra_bias
        syllable_count = self._count_line_syllables(gap, context)
        final_bias = self.rhyme_bias.compute_bias(gap, targets, self.list_partners(gap_index))
        if lattice := self._build_lattice(gap, bias, final_bias, context):
            yield GapRequest(context, lattice, width, syllable_count, is_rhymed=bool(targets)), ()
        if gap.rhyme_target and (split := self._split_final_weak_word(gap, gap.rhyme_target)):
            opening, target, weak_id = split
            right = (ContextWord(self.vocabulary.words[weak_id], context.pause), *context.right)
            context = context._replace(pause="", right=right)
            final_bias = self.rhyme_bias.compute_bias(opening, [target])
            if np.isfinite(bias[weak_id]) and (lattice := self._build_lattice(opening, bias, final_bias, context)):
                yield GapRequest(context, lattice, width, syllable_count, is_rhymed=True), (weak_id,)

    def build_query_request(self, gap_index: int, fills: Fills, query: GapQuery) -> GapRequest | None:
        """Return the request for `query` after the text `fills`, or `None` if no words fit."""
        template, gap = self.template, self.template.gaps[gap_index]
        narrowed_fills = {**fills, gap_index: " ".join([*query.prefix, GAP, *query.suffix])}
        context = build_context(template, narrowed_fills, gap_index, self._theme)
        if query.example:
            context = context._replace(song=(*context.song[-1:], tokenize_line(query.example)))
        used_ids = self.bias.find_entry_ids(split_words(" ".join(fills.values())))
        bias, final_bias = self.bias.compute_bias(query.pattern, context, used_ids), np.zeros(len(self.vocabulary))
        for word, value in query.word_bias.items():
            bias[self.vocabulary.get_entry_ids(word)] += value
        targets = list(list_rhyme_targets(template, fills, gap_index))
        if not query.suffix:
            final_bias = self.rhyme_bias.compute_bias(gap, targets, self.list_partners(gap_index))
        if template.keeps_usual_length:
            bias[self.vocabulary.cost > 0] = -np.inf  # The line must have the original's length as `scan` counts it.
        if template.original and not query.suffix:
            final_bias += self.rhyme_bias.compute_scheme_bias(template, fills, gap, has_target=bool(targets))
        fixed_words = set(map(normalize_word, [*query.prefix, *query.suffix]))
        missing_words = tuple(word for word in gap.required_words if normalize_word(word) not in fixed_words)
        gap = gap._replace(pattern=query.pattern, required_words=missing_words)
        lattice = self._build_lattice(gap, bias, final_bias, context)
        return GapRequest(context, lattice, query.width, self._count_line_syllables(gap, context)) if lattice else None

    def list_targets(self, gap_index: int, previous: EntryFills) -> list[RhymeTarget]:
        """Return the gap's own rhyme target, and the last entry of each `previous` fill with its label."""
        gap, vocabulary = self.template.gaps[gap_index], self.vocabulary
        group = self.template.rhyme_groups.get(gap.rhyme_label, ())
        last_ids = [previous[index][-1] for index in group if index in previous]
        targets = [
            RhymeTarget((vocabulary.normalized_words[entry_id],), ((vocabulary.get_pronunciation(entry_id),),))
            for entry_id in last_ids
        ]
        return [gap.rhyme_target, *targets] if gap.rhyme_target else targets

    def list_partners(self, gap_index: int) -> list[Gap]:
        """Return the later gaps with the same rhyme label."""
        group = self.template.rhyme_groups.get(self.template.gaps[gap_index].rhyme_label, ())
        return [self.template.gaps[index] for index in group if index > gap_index]

    def decode_fills(self, fills: EntryFills) -> dict[int, str]:
        """Return the text of each of `fills`."""
        words = self.vocabulary.words
        return {index: " ".join([words[entry_id] for entry_id in fill]) for index, fill in fills.items()}

    def find_wrong_senses(self, line_index: int, fills: EntryFills) -> list[int]:
        """Return the entries on a line that its context pronounces in another sense, such as `wined` for `the wind`."""
        vocabulary = self.vocabulary
        on_line = {index: fill for index, fill in fills.items() if self.template.gaps[index].line == line_index}
        texts, wrong_ids = self.decode_fills(on_line), []
        for gap_index, fill in on_line.items():
            words = (vocabulary.normalized_words[entry_id] for entry_id in fill)
            if any(vocabulary.sense[vocabulary.get_entry_ids(word)].any() for word in words):
                pairs = zip(fill, pronounce_fill(self.template, texts, gap_index).variants, strict=True)
                wrong_ids += [entry for entry, variants in pairs if vocabulary.sense[entry] != variants[0].sense]
        return wrong_ids

    def _build_lattice(self, gap: Gap, bias: FloatArray, final_bias: FloatArray, context: Context) -> Lattice:
        """Return a gap's lattice. A line ends on a word such as `the` only if nothing else fits."""
        required_ids = [self.vocabulary.get_entry_ids(normalize_word(word)) for word in gap.required_words]
        if not context.right:
            line_end_bias = np.where(self.vocabulary.is_invalid_line_ending, -np.inf, final_bias)
            if lattice := Lattice(self.vocabulary, gap.pattern, bias, line_end_bias, required_ids):
                return lattice
        return Lattice(self.vocabulary, gap.pattern, bias, final_bias, required_ids)

    def _split_final_weak_word(self, gap: Gap, target: RhymeTarget) -> tuple[Gap, RhymeTarget, int] | None:
        """For a target such as `know it`, return the gap and the target without `it`, and that word's entry id."""
        if len(target.words) < 2 or target.pronunciations[-1][0].stress != "x":
            return None
        length = len(gap.pattern.symbols)
        for start in range(1, length):
            fitting_ids, _ = find_matching_entries(self.vocabulary, gap.pattern.slice_symbols(start, length))
            for entry_id in np.intersect1d(fitting_ids, self.vocabulary.get_entry_ids(target.words[-1])).tolist():
                shorter_target = RhymeTarget(target.words[:-1], target.pronunciations[:-1])
                return gap._replace(pattern=gap.pattern.slice_symbols(0, start)), shorter_target, entry_id
        return None

    def _count_line_syllables(self, gap: Gap, context: Context) -> int:
        """Count the syllables of a long gap's line, for the causal scorer's control prefix."""
        if gap.pattern.syllable_count <= MAX_SHORT_GAP_SYLLABLES:
            return 0
        words = [word for word, _ in (*context.left, *context.right) if word != GAP]
        later_gaps = [one for one in self.template.gaps if one.line == gap.line and one.span.start > gap.span.start]
        written_count = count_line_syllables(self.template.language.pronounce_line(words))
        return written_count + sum(one.pattern.syllable_count for one in (gap, *later_gaps))
