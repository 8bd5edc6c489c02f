"""Minimum-cost alignment of a line's syllables to the metrical positions of a pattern."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from math import inf
from typing import Literal, NamedTuple

from versebeat.prosody.alignment import select_closest_pronunciations
from versebeat.prosody.hyphenation import hyphenate_word
from versebeat.prosody.language import Language
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.pronunciation import Pronunciation, Pronunciations
from versebeat.prosody.stress import MISMATCH_COSTS, classify_mismatch, compute_mismatch_cost

type Verdict = Literal["ok", "off", "missing", "extra"]

_ONSET_PATTERNS = {"beat": "1", "cv": "CV"}
# Set by hand. A violation outweighs the total cost in nats of any valid line, so those costs only break ties.
_MISMATCH_COST = 1000.0
_INDEL_COST = 1500.0
_PARTIAL_WORD_COST = 4.0  # A whole word is more likely to be extra than part of one.
_STRESSED_INDEL_COST = 2.0  # An unstressed syllable is more likely to be extra or missing than a stressed one.
_POSITION_DISCOUNT = 0.01  # Tie-break: the later syllable is the extra one.


class WordSyllable(NamedTuple):
    """One syllable of a word in one pronunciation. `symbol` is its stress, beat or CV string."""

    word_index: int
    syllable_index: int
    pronunciation: Pronunciation
    text: str
    symbol: str


class AlignedSyllable(NamedTuple):
    """A syllable and the pattern's symbol for it. `syllable` is `None` if missing; an extra one expects `""`.

    `mismatch` is a key of `MISMATCH_COSTS`.
    """

    syllable: WordSyllable | None
    expected_symbol: str
    verdict: Verdict
    crosses_rest: bool = False
    mismatch: str = ""


class _Path(NamedTuple):
    """An alignment of a line's prefix to the first `filled_count` metrical positions."""

    filled_count: int
    cost: float
    syllables: tuple[AlignedSyllable, ...]

    def add_syllable(self, aligned: AlignedSyllable, cost: float) -> _Path:
        return _Path(self.filled_count + (aligned.verdict != "extra"), self.cost + cost, (*self.syllables, aligned))


def match_stress(word_pronunciations: Sequence[Pronunciations], pattern: Pattern) -> tuple[Pronunciation, ...]:
    """Return the cheapest pronunciations that fill a stress `pattern` with no violation, or `()` if there are none."""
    # A state is the next position and the last syllable's stress class.
    matches: dict[tuple[int, str], tuple[float, tuple[Pronunciation, ...]]] = {(0, ""): (0.0, ())}
    for variants in word_pronunciations:
        previous_matches, matches = matches, {}
        for ((start, previous_class), (cost, chosen)), variant in product(previous_matches.items(), variants):
            end = start + len(variant.stress_classes)
            if end <= len(pattern.symbols) and not any(start < rest < end for rest in pattern.rests):
                total = cost + variant.cost + compute_mismatch_cost([variant], pattern.symbols, start, previous_class)
                state = end, variant.stress_classes[-1:] or previous_class
                if total < matches.get(state, (inf,))[0]:
                    matches[state] = total, (*chosen, variant)
    complete = [match for (end, _), match in matches.items() if end == len(pattern.symbols)]
    return min(complete, key=lambda match: match[0], default=(inf, ()))[1]


def align_syllables(
    words: Sequence[str], word_pronunciations: Sequence[Pronunciations], pattern: Pattern, language: Language
) -> tuple[AlignedSyllable, ...]:
    """Return the minimum-cost alignment of `words` to `pattern`, over each word's pronunciations.

    An alignment may contain extra syllables or missing ones, never both.
    """
    if pattern.kind == "stress":
        # The aligner's state omits the stress class, so only `match_stress` is certain to find a valid alignment.
        word_pronunciations = [(one,) for one in match_stress(word_pronunciations, pattern)] or word_pronunciations
        line_variants = [
            [_build_stress_syllables(index, words[index], variant, language) for variant in word_pronunciations[index]]
            for index in range(len(words))
        ]
    else:
        variants = select_closest_pronunciations(word_pronunciations, pattern.kind, pattern.symbols)
        line_variants = [[syllables] for syllables in _iter_beat_syllables(words, variants, pattern.kind, language)]
    aligner = _SyllableAligner(pattern)
    paths = [*aligner.align_line(line_variants, "extra"), *aligner.align_line(line_variants, "missing")]
    return min(paths, key=lambda path: path.cost).syllables


class _SyllableAligner:
    """Dynamic program over syllables that keeps the cheapest alignment for each count of filled positions."""

    def __init__(self, pattern: Pattern) -> None:
        self._pattern = pattern
        self._expected_symbols = _split_symbols(pattern.symbols, pattern.kind)

    def align_line(self, line_variants: Sequence[list[list[WordSyllable]]], indel_type: Verdict) -> list[_Path]:
        """Return the best complete alignment, if any, that allows only `indel_type` (`extra` or `missing`)."""
        paths = self._insert_missing([_Path(0, 0.0, ())], indel_type)
        for variants in line_variants:
            extended = [path for syllables in variants for path in self._align_word(paths, syllables, indel_type)]
            paths = self._insert_missing(_prune_paths(extended), indel_type)
        return [path for path in paths if path.filled_count == len(self._expected_symbols)]

    def _align_word(self, paths: list[_Path], syllables: list[WordSyllable], indel_type: Verdict) -> list[_Path]:
        for syllable in syllables:
            paths = _prune_paths(step for path in paths for step in self._extend_path(path, syllable, indel_type))
        variant_cost = syllables[0].pronunciation.cost if syllables else 0.0
        return [path._replace(cost=path.cost + variant_cost) for path in paths]

    def _extend_path(self, path: _Path, syllable: WordSyllable, indel_type: Verdict) -> Iterator[_Path]:
        """Yield `path` with `syllable` in the next position, and with `syllable` marked as extra."""
        if path.filled_count < len(self._expected_symbols):
            expected = self._expected_symbols[path.filled_count]
            crosses_rest = syllable.syllable_index > 0 and path.filled_count in self._pattern.rests
            mismatch = "clash" if crosses_rest else self._classify_mismatch(path, syllable, expected)
            cost = MISMATCH_COSTS[mismatch]
            aligned = AlignedSyllable(syllable, expected, "ok" if cost < inf else "off", crosses_rest, mismatch)
            yield path.add_syllable(aligned, min(cost, _MISMATCH_COST))
        if indel_type == "extra":
            splits_word = syllable.pronunciation.syllable_count > 1 and path.filled_count < len(self._expected_symbols)
            cost = _INDEL_COST + _PARTIAL_WORD_COST * splits_word + _STRESSED_INDEL_COST * (syllable.symbol == "/")
            yield path.add_syllable(
                AlignedSyllable(syllable, "", "extra"), cost - _POSITION_DISCOUNT * path.filled_count
            )

    def _classify_mismatch(self, path: _Path, syllable: WordSyllable, expected: str) -> str:
        if self._pattern.kind != "stress":
            return "" if syllable.symbol == expected else "clash"
        previous = next((slot.syllable for slot in reversed(path.syllables) if slot.verdict != "extra"), None)
        previous_class = previous.pronunciation.stress_classes[previous.syllable_index] if previous else ""
        return classify_mismatch(
            syllable.pronunciation, syllable.syllable_index, self._pattern.symbols, path.filled_count, previous_class
        )

    def _insert_missing(self, paths: list[_Path], indel_type: Verdict) -> list[_Path]:
        """Extend `paths` with any number of missing syllables at a word boundary."""
        if indel_type != "missing":
            return paths
        by_filled_count = {path.filled_count: path for path in paths}
        for position, expected in enumerate(self._expected_symbols):
            if position in by_filled_count:
                cost = _INDEL_COST + _STRESSED_INDEL_COST * (expected == "/") - _POSITION_DISCOUNT * position
                extended = by_filled_count[position].add_syllable(AlignedSyllable(None, expected, "missing"), cost)
                if position + 1 not in by_filled_count or extended.cost < by_filled_count[position + 1].cost:
                    by_filled_count[position + 1] = extended
        return list(by_filled_count.values())


def _prune_paths(paths: Iterable[_Path]) -> list[_Path]:
    """Keep the cheapest alignment for each `filled_count`."""
    best: dict[int, _Path] = {}
    for path in paths:
        if path.filled_count not in best or path.cost < best[path.filled_count].cost:
            best[path.filled_count] = path
    return list(best.values())


def _build_stress_syllables(
    word_index: int, word: str, variant: Pronunciation, language: Language
) -> list[WordSyllable]:
    texts = hyphenate_word(word, variant.syllable_count, language)
    return [
        WordSyllable(word_index, index, variant, texts[index], symbol) for index, symbol in enumerate(variant.stress)
    ]


def _iter_beat_syllables(
    words: Sequence[str], variants: Sequence[Pronunciation], kind: str, language: Language
) -> Iterator[list[WordSyllable]]:
    """Yield each word's syllables. Each lasts until the next onset, so it includes the next word's leading rests."""
    symbol_groups = iter(_split_symbols("".join(getattr(variant, kind) for variant in variants), kind))
    for word_index, (word, variant) in enumerate(zip(words, variants, strict=True)):
        count = variant.beat.count("1")
        texts = hyphenate_word(word, count, language)
        yield [WordSyllable(word_index, index, variant, texts[index], next(symbol_groups)) for index in range(count)]


def _split_symbols(symbols: str, kind: str) -> list[str]:
    """Split `symbols` by syllable. A beat is split at onsets, and the first syllable includes leading rests."""
    if kind == "stress" or not symbols:
        return list(symbols)
    onsets = [onset.start() for onset in re.finditer(_ONSET_PATTERNS[kind], symbols)]
    return [symbols[start:end] for start, end in pairwise([0, *onsets[1:], len(symbols)])]
