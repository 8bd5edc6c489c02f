"""Verifying a whole text against a template, by first finding which of its words fill each gap."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, pairwise

from versebeat.lyrics.rhythm import match_pattern
from versebeat.lyrics.sheet import GAP
from versebeat.lyrics.template import Fills, Template, TemplateLine
from versebeat.lyrics.verifier import Violation, verify_fill
from versebeat.prosody.pronunciation import count_line_syllables
from versebeat.prosody.tokenization import find_word_spans, normalize_word, split_normalized_words, split_words
from versebeat.utils.errors import InputError

_MAX_GAPS_PER_LINE = 32

type _Assignment = tuple[int, tuple[str, ...]]
"""The total syllable error of some consecutive gaps, and the text of each."""


def verify_lines(
    template: Template, pairs: Iterable[tuple[TemplateLine, str]], earlier_fills: Fills
) -> tuple[dict[int, str], list[Violation]]:
    """Return the fills and the violations of some lines of `template`, each paired with its sung text."""
    fills: dict[int, str] = {}
    violations = []
    for line, text in pairs:
        gap_texts = _extract_fills(template, line, text)
        if gap_texts is None:
            expected = " ".join(line.text.replace(GAP, "…").split())
            violations.append(Violation("fixed_text", line.line_index, f'the line must read "{expected}"'))
            continue
        for gap_index, gap_text in zip(line.gap_indices, gap_texts, strict=True):
            first = gap_text if gap_index is None else fills.setdefault(gap_index, gap_text)
            if split_words(normalize_word(first)) != split_words(normalize_word(gap_text)):
                violations.append(Violation("repeat", line.line_index, f'"{gap_text}" must repeat "{first}"'))
    all_fills = {**earlier_fills, **fills}
    violations += [violation for gap_index in fills for violation in verify_fill(template, all_fills, gap_index)]
    return fills, sorted(violations, key=lambda violation: violation.line)


def _extract_fills(template: Template, line: TemplateLine, text: str) -> tuple[str, ...] | None:
    """Divide `text` among the gaps of `line` as their patterns fit best. Return `None` if a fixed word differs."""
    if len(line.gap_indices) > _MAX_GAPS_PER_LINE:
        raise InputError(f"line {line.line_index + 1} is over the limit of {_MAX_GAPS_PER_LINE} gaps to verify")
    spans = find_word_spans(text)
    words = [text[start:end] for start, end in spans]
    normalized_words, variants = list(map(normalize_word, words)), template.language.pronounce_line(words)
    segments = [split_normalized_words(segment) for segment in line.text.split(GAP)]

    def join_words(start: int, end: int) -> str:
        """Return the words from `start` to `end` with their punctuation, but with no markup."""
        separators = [_clean_separator(text[left[1] : right[0]]) for left, right in pairwise(spans[start:end])]
        return "".join(chain.from_iterable(zip(words[start:end], [*separators, ""], strict=False)))

    def compute_error(gap_index: int | None, start: int, end: int) -> int:
        if gap_index is None or match_pattern(variants[start:end], pattern := template.gaps[gap_index].pattern):
            return 0
        return 1 + abs(pattern.syllable_count - count_line_syllables(variants[start:end]))

    def generate_assignments(position: int, start: int) -> Iterator[_Assignment]:
        for end in range(start, len(words) + 1):
            if rest := assign_words(position + 1, end):
                error = compute_error(line.gap_indices[position], start, end)
                yield error + rest[0], (join_words(start, end), *rest[1])

    @cache
    def assign_words(position: int, start: int) -> _Assignment | None:
        """Match the words from `start` to the fixed segment at `position` and all that follows it."""
        end = start + len(segments[position])
        if normalized_words[start:end] != segments[position]:
            return None
        if position == len(line.gap_indices):
            return (0, ()) if end == len(words) else None
        return min(generate_assignments(position, end), key=lambda assignment: assignment[0], default=None)

    return best[1] if (best := assign_words(0, 0)) else None


def _clean_separator(separator: str) -> str:
    """Reduce the text between two words to a hyphen, or to at most one punctuation mark and a space."""
    if separator == "-":
        return separator
    mark = re.search(r"[,.;:!?]|([—–]|-)", separator)
    return " " if not mark else " — " if mark[1] else f"{mark[0]} "
