"""Matching words against a rhythm pattern, and describing each syllable that does not match."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import inf
from unicodedata import normalize

from versebeat.lyrics.alignment import AlignedSyllable, WordSyllable, align_syllables, match_stress
from versebeat.prosody.language import Language
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.pronunciation import Pronunciation, Pronunciations
from versebeat.prosody.stress import (
    MISMATCH_COSTS,
    WARNING_COST,
    compute_mismatch_cost,
    compute_stress_cost,
    get_max_stress_cost,
)

STRESS_NAMES = {"/": "stressed", "x": "weak"}

type Match = tuple[float, tuple[Pronunciation, ...]]
"""A cost in nats, and the pronunciation of each word."""


def match_prefixes(variants: Sequence[Pronunciations], pattern: Pattern, start: int = 0) -> dict[int, Match]:
    """Return the cheapest match from `start` of `pattern` for each end position, by the search's stress costs."""
    matches: dict[int, Match] = {start: (0.0, ())}
    for word_variants in variants:
        previous, matches = matches, {}
        for position, (cost, chosen) in previous.items():
            for variant in word_variants:
                shape = variant.stress_classes if pattern.kind == "stress" else getattr(variant, pattern.kind)
                end = position + len(shape)
                total = cost + variant.cost + _compute_shape_cost(shape, pattern, position, end)
                if total < matches.get(end, (inf,))[0]:
                    matches[end] = total, (*chosen, variant)
    return matches


def match_pattern(
    variants: Sequence[Pronunciations], pattern: Pattern, max_stress_cost: float = inf
) -> Sequence[Pronunciation]:
    """Return the pronunciations in which some words fit all of `pattern`, or none if they do not fit."""
    if pattern.kind != "stress":
        return match_prefixes(variants, pattern).get(len(pattern.symbols), (inf, ()))[1]
    chosen = match_stress(variants, pattern)
    return chosen if compute_mismatch_cost(chosen, pattern.symbols) <= max_stress_cost else ()


def compute_line_stress_cost(pronunciations: Sequence[Pronunciation], symbols: str) -> float:
    """Return the search's cost of singing `pronunciations` to stress `symbols`, which is infinite if they clash."""
    return compute_stress_cost("".join([pronunciation.stress_classes for pronunciation in pronunciations]), symbols)


def list_spoken_patterns(variants: Sequence[Pronunciations], language: Language) -> list[Pattern]:
    """Return a line's spoken stress, followed by the other ways to sing it.

    They have one word in another common length, or are a strict alternation that costs no more than the spoken stress.
    """
    likeliest = [word_variants[0] for word_variants in variants]
    lines = [likeliest]
    for index, (first, *others) in enumerate(variants):
        for other in others:
            if other.syllable_count != first.syllable_count and other.cost < WARNING_COST:
                lines.append([*likeliest[:index], other, *likeliest[index + 1 :]])
    stresses = list(map(language.predict_line_stress, lines))
    length, spoken_cost = len(stresses[0]), compute_mismatch_cost(likeliest, stresses[0])
    alternations = [(foot * length)[:length] for foot in ("x/", "/x")]
    stresses += [stress for stress in alternations if compute_mismatch_cost(likeliest, stress) <= spoken_cost]
    return [Pattern("stress", stress) for stress in dict.fromkeys(stresses)]


def compute_max_stress_cost(variants: Sequence[Pronunciations], language: Language) -> float:
    """Return the stress cost limit for a line that is sung to this line's stress. This line always meets it."""
    likeliest = [word_variants[0] for word_variants in variants]
    stress = language.predict_line_stress(likeliest)
    return max(compute_mismatch_cost(likeliest, stress), get_max_stress_cost(len(stress)))


def align_with_limit(
    words: Sequence[str],
    variants: Sequence[Pronunciations],
    pattern: Pattern,
    language: Language,
    max_stress_cost: float,
) -> Sequence[AlignedSyllable]:
    """Align `words` to `pattern`. If only `max_stress_cost` is exceeded, every syllable with a cost is `off`."""
    slots = align_syllables(words, variants, pattern, language)
    if any(slot.verdict != "ok" for slot in slots) or sum(map(compute_slot_cost, slots)) <= max_stress_cost:
        return slots
    return [slot._replace(verdict="off") if compute_slot_cost(slot) else slot for slot in slots]


def compute_slot_cost(slot: AlignedSyllable) -> float:
    """Return the stress cost of a syllable in a stressed or weak position that it fits, and 0 for any other slot."""
    return MISMATCH_COSTS[slot.mismatch] if slot.verdict == "ok" else 0.0


def describe_problems(slots: Sequence[AlignedSyllable], words: Sequence[str], pattern_kind: str) -> Iterator[str]:
    """Yield each slot's problem, or an empty string. A run of missing syllables, or an extra word, is one problem."""
    location = "at the start"
    for word_index, group in groupby(slots, lambda slot: slot.syllable.word_index if slot.syllable else None):
        run = list(group)
        padding = [""] * (len(run) - 1)
        if word_index is None:
            count = "a syllable is" if len(run) == 1 else f"{len(run)} syllables are"
            yield from [f"{count} missing {location}: {' '.join(slot.expected_symbol for slot in run)}", *padding]
            continue
        location = f'after "{words[word_index]}"'
        if all(slot.verdict == "extra" for slot in run):
            yield from [f'"{words[word_index]}" is extra', *padding]
        else:
            yield from (_describe_slot(slot, words[word_index], pattern_kind) for slot in run)


def describe_syllable(syllable: WordSyllable, word: str) -> str:
    """Quote a syllable of `word` for a message."""
    if syllable.text == normalize("NFC", word):
        return f'"{word}"'
    return f'"{syllable.text}" in "{word}"' if syllable.text else f'a syllable of "{word}"'


def _describe_slot(slot: AlignedSyllable, word: str, pattern_kind: str) -> str:
    if slot.syllable is None or slot.verdict == "ok":
        return ""
    name = describe_syllable(slot.syllable, word)
    if slot.verdict == "extra":
        return f"{name} is extra"
    if slot.crosses_rest:
        return f'"{word}" runs across a rest'
    if pattern_kind == "stress":
        return f"{name} is {STRESS_NAMES[slot.syllable.symbol]}, in a {STRESS_NAMES[slot.expected_symbol]} place"
    return f"{name} is {slot.syllable.symbol}, where {slot.expected_symbol} is expected"


def _compute_shape_cost(shape: str, pattern: Pattern, start: int, end: int) -> float:
    if pattern.kind != "stress":
        return 0.0 if shape == pattern.symbols[start:end] else inf
    crosses_rest = any(start < rest < end for rest in pattern.rests)
    return inf if crosses_rest else compute_stress_cost(shape, pattern.symbols[start:end])
