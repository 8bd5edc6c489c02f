"""Alignment of a sheet's lines to a tune's syllables, by beam search. Their line breaks may differ."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from versebeat.lyrics.gaps import find_gaps
from versebeat.lyrics.sheet import Line, Sheet
from versebeat.melody.aligned_line import SPLIT, AlignedItem, AlignedLine, count_holds, list_items, tokenize_line
from versebeat.melody.own_lyrics import OwnLine, OwnLyrics, get_key
from versebeat.melody.score import MAX_SUNG_NOTES, MAX_VERSES
from versebeat.melody.tune import Tune
from versebeat.prosody.language import Language
from versebeat.prosody.language_detection import require_language
from versebeat.prosody.patterns import MAX_SYLLABLES, Pattern
from versebeat.prosody.pronunciation import Pronunciation
from versebeat.utils.errors import InputError

# In nats, like the language's pronunciation and stress costs. Chosen on the development hymns and lead sheets.
_CLASH_COST = 4.0
_MAX_LINE_STRESS_COST = 6.0
_MOVED_BREAK_COST = 3.0
_WRONG_COUNT_COST = 5.0
_COST_PER_WRONG_SYLLABLE = 0.5
_SHIFTED_STRESS_COST = 2.0
_RECOUNT_COST = 10.0  # In a light edit of the file's line, for giving a word another syllable count than it had.
_OFF_PHRASE_VARIANT_WEIGHT = 4.0  # So that a rare pronunciation does not absorb another line's wrong count.
_OWN_BREAK_COST = 1.0  # For ending a line of the file's words inside a phrase.
_OWN_LINE_COST = -4.0
_EARLY_STOP_COST = 1.0  # Below a wrong count, so that unwritten lines are not blamed on the last one.
_LATER_VERSE_COST = 5.0  # For stopping in one, so that a long line does not push the last ones into it.
_MID_LINE_STOP_COST = 12.0
_BEAM_MARGIN = 24.0
_BEAM_WIDTH = 16


class _PronouncedLine(NamedTuple):
    """A sheet's line. `items` are its words' pronunciations and its gaps' patterns."""

    number: int
    line: Line
    items: list[tuple[Pronunciation, ...] | Pattern]
    keys: list[str]
    extra_notes: list[int]  # After each item: one for each hold, less one for each split.
    own_lines: list[OwnLine]


class _Option(NamedTuple):
    """One way to sing the start of a line."""

    variant_cost: float
    stress_cost: float
    items: tuple[AlignedItem, ...]

    @property
    def cost(self) -> float:
        return self.variant_cost + min(self.stress_cost, _MAX_LINE_STRESS_COST)


class _Hypothesis(NamedTuple):
    cost: float
    line: AlignedLine | None
    parent: _Hypothesis | None


def align_lyrics(
    text: str, tune: Tune, language: Language, draft: list[AlignedLine] | None = None
) -> list[AlignedLine]:
    """Align each sung line of `text` to `tune`. A line with the wrong syllable count keeps its phrase.

    `draft` is the alignment of the sheet that `text` was filled from. Its line breaks then replace the tune's, and
    any alignment with no wrong count wins.
    """
    own_lyrics = OwnLyrics(tune)
    lines = _pronounce_lines(text, language, own_lyrics)
    period = draft[-1].end if draft else len(tune.syllables)
    breaks = {end % period for end in ([line.end for line in draft] if draft else tune.ends)}
    aligner = _Aligner(tune, language, own_lyrics, breaks, period)
    return (draft and aligner.search(lines, final_end=period)) or aligner.search(lines)


def _pronounce_lines(text: str, language: Language, own_lyrics: OwnLyrics) -> list[_PronouncedLine]:
    sheet = Sheet(text)
    lines = {number: line for number, line in enumerate(sheet.lines) if line.is_sung}
    if not lines:
        raise InputError("the text has no sung line")
    if sum(len(line.words) + len(line.gaps) for line in lines.values()) > MAX_SUNG_NOTES:
        raise InputError(f"the words for a tune are limited to {MAX_SUNG_NOTES:,}")
    gaps = find_gaps(sheet, language) if any(line.gaps for line in lines.values()) else []
    patterns = {(gap.line, gap.span): gap.pattern for gap in gaps}
    texts = [[word.text for word in line.words] for line in lines.values()]
    pronounced = []
    for (number, line), variants in zip(lines.items(), language.pronounce_song(texts), strict=True):
        words, spans, separators = (
            dict(zip(line.words, variants, strict=True)),
            list_items(line),
            tokenize_line(line)[1],
        )
        keys = [get_key(span.text) for span in spans]
        extra_notes = [
            holds - separator.count(SPLIT) for holds, separator in zip(count_holds(line), separators[1:], strict=True)
        ]
        extra_notes[0] -= separators[0].count(SPLIT)
        is_plain = not (line.gaps or any(count_holds(line)) or SPLIT in line.plain)
        own_lines = list(own_lyrics.find_lines(keys)) if is_plain else []
        for word, options in words.items() if not own_lines else []:
            if not options[0].phonemes:
                raise InputError(f"cannot read {word.text!r} on line {number + 1}: give its pronunciation")
        items = [words.get(span) or patterns[number, span] for span in spans]
        pronounced.append(_PronouncedLine(number, line, items, keys, extra_notes, own_lines))
    new_words = (words for words in texts if not all(map(own_lyrics.has_word, words)))
    require_language(chain.from_iterable(new_words), language, "set to a tune", [language.code])
    return pronounced


class _Aligner:
    """A beam search over the index of the tune's next syllable. `breaks` recur every `period` syllables."""

    def __init__(self, tune: Tune, language: Language, own_lyrics: OwnLyrics, breaks: set[int], period: int) -> None:
        self._tune, self._language, self._own_lyrics = tune, language, own_lyrics
        self._breaks, self._period, self._size = breaks, period, len(tune.syllables)

    def search(self, lines: list[_PronouncedLine], final_end: int | None = None) -> list[AlignedLine]:
        """Return the cheapest alignment. With `final_end`, it must end there and have no wrong count, or be empty."""
        beam = {0: _Hypothesis(0.0, None, None)}
        for line, following in zip(lines, [*lines[1:], None], strict=True):
            # A line may also end where the file has the next line's words.
            anchors = {
                index % self._size
                for own in (following.own_lines if following else [])
                for index in (own.earliest_start, own.start)
            }
            extended: dict[int, _Hypothesis] = {}
            for start, parent in beam.items():
                candidates = list(self._align_own(line, start))
                if not any(end % self._period in self._breaks for _, end, _ in candidates):
                    candidates += self._align(line, start, anchors, is_exact=bool(final_end))
                for cost, end, aligned in candidates:
                    if end not in extended or parent.cost + cost < extended[end].cost:
                        extended[end] = _Hypothesis(parent.cost + cost, aligned, parent)
            beam = _prune_beam(extended)
        if final_end:
            return _backtrack(beam.get(final_end))
        best = min(beam, key=lambda end: beam[end].cost + self._compute_stop_cost(end))
        if best > MAX_VERSES * self._size:
            raise InputError(f"the words are over the limit of {MAX_VERSES} verses of the tune")
        return _backtrack(beam[best])

    def _compute_stop_cost(self, end: int) -> float:
        if end % self._size == 0:
            return 0.0
        if end % self._period not in self._breaks:
            return _MID_LINE_STOP_COST
        return _EARLY_STOP_COST + _LATER_VERSE_COST * (end > self._size)

    def _align_own(self, line: _PronouncedLine, start: int) -> Iterator[tuple[float, int, AlignedLine]]:
        """Yield the line as the file has it at `start`. Notes that have no words in the file may be skipped."""
        verse_offset, index = divmod(start, self._size)
        for own in line.own_lines:
            if own.earliest_start <= index <= own.start < own.end:
                items = tuple(AlignedItem(len(word.syllables), (), word) for word in own.words)
                aligned = AlignedLine(
                    line.number, line.line, start - index + own.start, start - index + own.end, items, own
                )
                cost = _OWN_LINE_COST - 0.1 * (own.verse == self._tune.verse + verse_offset)
                cost += _OWN_BREAK_COST * (aligned.end % self._period not in self._breaks)
                yield cost, aligned.end, aligned
                if own.ends_verse:
                    yield cost, start - index + self._size, aligned

    def _align(
        self, line: _PronouncedLine, start: int, anchors: set[int], *, is_exact: bool
    ) -> Iterator[tuple[float, int, AlignedLine]]:
        """Yield the cost, end index and alignment of each syllable count, and of each with a nearby phrase end."""

        def is_break(index: int) -> bool:
            return index % self._period in self._breaks or index % self._size in anchors

        options = self._list_options(line, start)
        for length, option in options.items():
            end = start + length
            if length > 0:
                cost = option.cost + _MOVED_BREAK_COST * (not is_break(end))
                cost += _OFF_PHRASE_VARIANT_WEIGHT * option.variant_cost * (not is_break(start) or not is_break(end))
                yield cost, end, AlignedLine(line.number, line.line, start, end, option.items)
            elif not is_exact:
                yield (
                    _MID_LINE_STOP_COST,
                    start + 1,
                    AlignedLine(line.number, line.line, start, start + 1, option.items),
                )
            sides = (
                []
                if is_exact
                else [range(end - 1, start, -1), range(max(end, start) + 1, max(end, start) + MAX_SYLLABLES)]
            )
            for other in (index for side in sides for index in islice(filter(is_break, side), 2)):
                exact = options.get(other - start)
                if exact is None or exact.variant_cost >= _RECOUNT_COST:
                    # A wrong count shifts the stresses, so their clashes say little more.
                    cost = option.variant_cost + min(option.stress_cost, _SHIFTED_STRESS_COST)
                    cost += _WRONG_COUNT_COST + _COST_PER_WRONG_SYLLABLE * abs(other - end)
                    yield cost, other, AlignedLine(line.number, line.line, start, other, option.items)

    def _list_options(self, line: _PronouncedLine, start: int) -> dict[int, _Option]:
        """Return the cheapest way to sing `line` over each number of the tune's syllables."""
        options = {0: _Option(0.0, 0.0, ())}
        typical_length = sum((item if isinstance(item, Pattern) else item[0]).syllable_count for item in line.items)
        own_counts = self._own_lyrics.find_edited_counts(line.keys, start, typical_length)
        for item, key, extra_count in zip(line.items, line.keys, line.extra_notes, strict=True):
            extended: dict[int, _Option] = {}
            for length, prefix in options.items():
                for step in self._list_item_options(
                    item, key, start + length, own_counts.get(key, set()), is_first=not length
                ):
                    stress_cost = prefix.stress_cost + step.stress_cost * (extra_count >= 0)
                    option = _Option(prefix.variant_cost + step.variant_cost, stress_cost, prefix.items + step.items)
                    total = length + step.items[0].syllable_count + extra_count
                    if total not in extended or option.cost < extended[total].cost:
                        extended[total] = option
            options = _prune_beam(extended)
        return options

    def _list_item_options(
        self, item: tuple[Pronunciation, ...] | Pattern, key: str, start: int, own_counts: set[int], *, is_first: bool
    ) -> Iterator[_Option]:
        if isinstance(item, Pattern):
            yield _Option(0.0, 0.0, (AlignedItem(item.syllable_count),))
            return
        own = self._own_lyrics.get_word(start, key)
        if own and not (own.is_elided and is_first):
            yield _Option(0.0, 0.0, (AlignedItem(len(own.syllables), item, own),))
        for count in own_counts:
            if count > max(variant.syllable_count for variant in item):
                yield _Option(0.0, 0.0, (AlignedItem(count, item),))
        for variant in item:
            syllables = self._tune.get_syllables(start, start + variant.syllable_count)
            cost = self._language.compute_stress_cost(
                variant.stress_classes, "".join(syllable.stress for syllable in syllables)
            )
            cost = min(cost, _CLASH_COST) + _CLASH_COST * any(syllable.rest for syllable in syllables[:-1])
            variant_cost = variant.cost * (variant.syllable_count not in own_counts)
            is_recounted = bool(own_counts) and variant.syllable_count not in own_counts
            yield _Option(
                variant_cost + _RECOUNT_COST * is_recounted, cost, (AlignedItem(variant.syllable_count, item),)
            )


def _prune_beam[T: (_Hypothesis, _Option)](beam: dict[int, T]) -> dict[int, T]:
    """Keep the `_BEAM_WIDTH` cheapest entries that are within `_BEAM_MARGIN` of the best."""
    keys = sorted(beam, key=lambda key: beam[key].cost)[:_BEAM_WIDTH]
    return {key: beam[key] for key in keys if beam[key].cost <= beam[keys[0]].cost + _BEAM_MARGIN}


def _backtrack(hypothesis: _Hypothesis | None) -> list[AlignedLine]:
    lines = []
    while hypothesis and hypothesis.line:
        lines.append(hypothesis.line)
        hypothesis = hypothesis.parent
    return lines[::-1]
