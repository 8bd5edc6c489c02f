"""The verifier: whether text satisfies a template, and if not, what is wrong. Every task and `check` use it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from versebeat.lyrics.form import Form
from versebeat.lyrics.gaps import Gap, RhymeTarget
from versebeat.lyrics.rhythm import align_with_limit, compute_max_stress_cost, describe_problems, match_pattern
from versebeat.lyrics.template import Fills, Template
from versebeat.prosody.language import Language
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.pronunciation import Pronunciations
from versebeat.prosody.tokenization import normalize_word, split_normalized_words, split_words

_MARKER = "\n"
"""Locates a gap in a line, which cannot contain it."""

type ViolationKind = Literal["rhythm", "rhyme", "repeat", "required_word", "banned_word", "article", "fixed_text"]


class Violation(NamedTuple):
    """A constraint that the line at index `line` of the template's sheet breaks."""

    kind: ViolationKind
    line: int
    message: str


class PronouncedText(NamedTuple):
    """Words, and the variants that each may have in its line."""

    words: Sequence[str]
    variants: Sequence[Pronunciations]


def is_valid_fill(template: Template, fills: Fills, gap_index: int) -> bool:
    """Return whether `fills[gap_index]` has no violation."""
    return next(verify_fill(template, fills, gap_index), None) is None


def verify_fill(template: Template, fills: Fills, gap_index: int) -> Iterator[Violation]:
    """Yield the violations of `fills[gap_index]`, as pronounced in its line. Gaps not in `fills` are ignored."""
    has_violation = False
    for violation in _verify_gap(template, fills, gap_index):
        has_violation = True
        yield violation
    if template.original and not has_violation:
        yield from _verify_original_form(template, template.original, fills, gap_index)


def _verify_gap(template: Template, fills: Fills, gap_index: int) -> Iterator[Violation]:
    gap, language = template.gaps[gap_index], template.language
    fill = pronounce_fill(template, fills, gap_index)
    normalized_words = [normalize_word(word) for word in fill.words]
    for word in gap.required_words:
        if normalize_word(word) not in normalized_words:
            yield Violation("required_word", gap.line, f'"{word}" is missing')
    for word in normalized_words:
        if word in template.banned_words and word not in split_normalized_words(gap.original):
            yield Violation("banned_word", gap.line, f'"{word}" is banned')
    for word, variants in zip(*fill, strict=True):
        if not variants[0].phonemes:
            yield Violation("rhythm", gap.line, f'"{word}" cannot be pronounced')
    # Under an original, a label's lines must only rhyme as closely as they did: see `_verify_original_form`.
    for target in [] if template.original and gap.rhyme_label else list_rhyme_targets(template, fills, gap_index):
        yield from _verify_rhyme(fill, target, gap, language)
    yield from _verify_rhythm(fill, gap.pattern, gap.max_stress_cost, gap.line, language)


def _verify_rhythm(
    text: PronouncedText, pattern: Pattern, max_stress_cost: float, line_index: int, language: Language
) -> Iterator[Violation]:
    """Yield a violation for each syllable of `text` that is off, missing or extra."""
    if not match_pattern(text.variants, pattern, max_stress_cost):
        slots = align_with_limit(*text, pattern, language, max_stress_cost)
        problems = [problem for problem in describe_problems(slots, text.words, pattern.kind) if problem]
        for problem in problems or [f"the words do not fit {pattern}"]:
            yield Violation("rhythm", line_index, problem)


def has_rhyme(variants: Sequence[Pronunciations], target: RhymeTarget | None, gap: Gap, language: Language) -> bool:
    """Return whether words with these `variants` rhyme with `target` as closely as `gap` requires."""
    kind = language.rhymer.classify_rhyme(variants, target.pronunciations) if target else "perfect"
    return kind == "perfect" or (gap.allows_near_rhyme and kind == "near")


def pronounce_fill(template: Template, fills: Fills, gap_index: int) -> PronouncedText:
    """Pronounce `fills[gap_index]` in the context of its line, which decides the sense of a heteronym."""
    words, language = split_words(fills[gap_index]), template.language
    if not any(map(language.is_context_dependent, words)):
        return PronouncedText(words, language.pronounce_line(words))
    start = count_preceding_words(template, fills, gap_index)
    line_words = split_words(template.get_current_line(template.gaps[gap_index].line, fills).text)
    return PronouncedText(words, language.pronounce_line(line_words)[start : start + len(words)])


def pronounce_line_ending(template: Template, original: Form, fills: Fills, line_index: int) -> PronouncedText:
    """Pronounce the current words of a line up to its rhyme, which excludes backing vocals."""
    first_index = original.repeats.get(line_index, line_index)
    words = split_words(template.get_current_line(first_index, fills).text)
    words = words[: len(words) - len(original.words[first_index]) + len(original.get_lead_words(first_index))]
    return PronouncedText(words, template.language.pronounce_line(words))


def list_rhyming_lines(template: Template, original: Form, fills: Fills, line_index: int) -> list[int]:
    """Return the lines that rhymed with `line_index` in `original`, except those whose new rhyme is undecided."""
    if line_index not in original.scheme:
        return []
    label = original.scheme[line_index].label
    undecided = {template.gaps[index].line for index in template.rhyme_groups.get(label, ()) if index not in fills}
    return [other for other in template.rhyming_lines[label] if other != line_index and other not in undecided]


def count_preceding_words(template: Template, fills: Fills, gap_index: int) -> int:
    """Return the number of words that currently precede a gap in its line."""
    line = template.get_line(template.gaps[gap_index].line)
    line_fills = {index: fills[index] for index in line.gap_indices if index is not None and index in fills}
    marked_line = template.get_current_line(line.line_index, line_fills | {gap_index: _MARKER})
    return len(split_words(marked_line.text.partition(_MARKER)[0]))


def list_rhyme_targets(template: Template, fills: Fills, gap_index: int) -> Iterator[RhymeTarget]:
    """Yield the gap's own target, and the fill of each earlier gap with its label."""
    gap = template.gaps[gap_index]
    if gap.rhyme_target:
        yield gap.rhyme_target
    for other_index in template.rhyme_groups.get(gap.rhyme_label, ()):
        if other_index < gap_index and split_words(fills.get(other_index, "")):
            words, variants = pronounce_fill(template, fills, other_index)
            yield RhymeTarget((normalize_word(words[-1]),), tuple(variants))


def _verify_rhyme(fill: PronouncedText, target: RhymeTarget, gap: Gap, language: Language) -> Iterator[Violation]:
    if not fill.words:
        return
    ending = " ".join(fill.words[-len(target.words) :])
    if not has_rhyme(fill.variants, target, gap, language):
        yield Violation("rhyme", gap.line, f'"{ending}" does not rhyme with "{target}"')
    elif normalize_word(ending) == str(target) and not target.allows_same_word:
        yield Violation("rhyme", gap.line, f'"{ending}" repeats the word that it must rhyme with')


def _verify_original_form(template: Template, original: Form, fills: Fills, gap_index: int) -> Iterator[Violation]:
    """Verify the gap's whole line against `original`: articles, stress and rhymes."""
    gap, language = template.gaps[gap_index], template.language
    words, variants = pronounce_line_ending(template, original, fills, gap.line)
    original_pairs = set(pairwise(normalize_word(word.text) for word in original.words[gap.line]))
    for pair, following in zip(pairwise(map(normalize_word, words)), variants[1:], strict=True):
        if pair not in original_pairs and not language.can_follow(pair[0], following[0]):
            yield Violation("article", gap.line, f'"{pair[0]}" cannot precede "{pair[1]}"')
    original_variants = original.get_line_ending(gap.line)
    pattern = Pattern("stress", language.predict_line_stress([word_variants[0] for word_variants in original_variants]))
    line = PronouncedText(words, [one[:1] for one in variants] if template.keeps_usual_length else variants)
    yield from _verify_rhythm(line, pattern, compute_max_stress_cost(original_variants, language), gap.line, language)
    for other in list_rhyming_lines(template, original, fills, gap.line) if gap.rhyme_target or gap.rhyme_label else ():
        other_words, other_variants = pronounce_line_ending(template, original, fills, other)
        expected_kind = language.rhymer.classify_rhyme(original_variants, original.get_line_ending(other))
        if expected_kind and language.rhymer.classify_rhyme(variants, other_variants) not in (expected_kind, "perfect"):
            yield Violation("rhyme", gap.line, f'"{words[-1]}" does not rhyme with "{other_words[-1]}"')
        was_same_word = original.get_rhyme_word(gap.line) == original.get_rhyme_word(other)
        if normalize_word(words[-1]) == normalize_word(other_words[-1]) and not was_same_word:
            yield Violation("rhyme", gap.line, f'"{words[-1]}" repeats the word that it must rhyme with')
