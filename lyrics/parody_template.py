"""The template for a parody: which spans of a song are rewritten, and what each must keep."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby, product
from typing import NamedTuple

from versebeat.lyrics.form import Form
from versebeat.lyrics.gaps import MAX_REQUIRED_WORDS, Gap, RhymeTarget
from versebeat.lyrics.pronounced_lines import validate_finished_text
from versebeat.lyrics.rhythm import compute_line_stress_cost, match_pattern
from versebeat.lyrics.template import Template, build_template
from versebeat.lyrics.verse_template import build_gap_over_words
from versebeat.prosody.language import Language
from versebeat.prosody.stress import WARNING_COST
from versebeat.prosody.tokenization import normalize_word, split_words
from versebeat.utils.errors import InputError

MAX_PARODY_LINES = 300
_PUNCTUATION = re.compile(r"[,;.!?…—–]")


class ParodyConstraints(NamedTuple):
    """What a parody must keep and include. `TransformRequest` documents each."""

    locked_words: Collection[str] = ()
    locked_lines: Collection[int] = ()
    required_words: Sequence[str] = ()
    keep_rhymes: bool = True
    keep_hook: bool = True
    banned_words: Collection[str] = ()
    chosen_words: Sequence[tuple[str, str, int | None]] = ()
    """Each original word, its replacement, and its line index or `None` for every line."""


def build_parody_template(form: Form, constraints: ParodyConstraints) -> Template:
    """Put a gap over each run of unlocked words. Its rhyme target is its last word, if it must keep that sound.

    >>> from versebeat.lyrics.sheet import Sheet
    >>> from versebeat.prosody.language import get_language
    >>> form = Form(Sheet("Carry me home, carry me home"), get_language())
    >>> template = build_parody_template(form, ParodyConstraints())
    >>> [(gap.original, str(gap.rhyme_target), len(gap.occurrences)) for gap in template.gaps]
    [('Carry', 'None', 2), ('home', 'home', 2)]
    """
    validate_finished_text(form.sheet, "the original", MAX_PARODY_LINES)
    locked = {form.repeats.get(line, line) for line in constraints.locked_lines}
    lines = [line for line in form.words if line not in form.repeats and line not in locked]
    hook = _find_hook(form) if constraints.keep_hook else None
    chosen = _locate_chosen_words(form, constraints.chosen_words)
    runs = {}
    for line in lines:
        locked_words = {*constraints.locked_words, *(word for chosen_line, word in chosen if chosen_line == line)}
        runs[line] = _find_free_runs(form, line, locked_words, is_hook=line == hook)
    chosen_rhymes = {
        form.scheme[line].label: RhymeTarget((normalize_word(text),), (form.language.pronounce_line([text])[0],))
        for (line, word), text in chosen.items()
        if line in form.scheme and word == form.get_rhyme_word(line)
    }
    rhymed = {line for line in lines if runs[line] and _carries_rhyme(form, line, runs[line][-1])}
    open_ended = {line for line in rhymed - {hook} if runs[line][-1][-1].stop == form.get_core_indices(line).stop}
    fixed_labels = {
        rhyme.label
        for line, rhyme in form.scheme.items()
        if constraints.keep_rhymes or form.repeats.get(line, line) not in open_ended
    }
    gaps = []
    for line in lines:
        for ranges in runs[line]:
            words = [form.words[line][index].text for index in ranges[0]]
            gap = build_gap_over_words(form, line, ranges)._replace(original=" ".join(words))
            if line in rhymed and ranges is runs[line][-1]:
                label = form.scheme[line].label if line in form.scheme else ""
                word, variants = normalize_word(words[-1]), form.pronunciations[line][ranges[0][-1]]
                target = chosen_rhymes.get(label, RhymeTarget((word,), (variants,), allows_same_word=True))
                keeps_sound = line == hook or label in fixed_labels
                gap = gap._replace(rhyme_target=target) if keeps_sound else gap._replace(rhyme_label=label)
            gaps.append(gap)
    _assign_required_words(gaps, constraints.required_words, form.language)
    fills = [(_build_chosen_gap(form, line, word, text), text) for (line, word), text in chosen.items()]
    all_gaps = [*gaps, *(gap for gap, _ in fills)]
    template = build_template(form.sheet, all_gaps, form.language, banned_words=constraints.banned_words, original=form)
    template = template.select_gaps(range(len(gaps)), dict(enumerate((text for _, text in fills), len(gaps))))
    return replace(template, keeps_usual_length=True, chosen_fills=fills)


def _locate_chosen_words(form: Form, choices: Sequence[tuple[str, str, int | None]]) -> dict[tuple[int, str], str]:
    """Return each replacement by the index of a line that is not a repeat, and the normalized original word."""
    chosen: dict[tuple[int, str], str] = {}
    for original, replacement, line_index in choices:
        word = normalize_word(original)
        lines = [line for line in form.words if line_index in (None, line) and _find_word_ranges(form, line, word)]
        if not lines:
            scope = "the text" if line_index is None else "that line"
            raise InputError(f"cannot replace {original!r}: it is not in {scope}")
        chosen |= {(form.repeats.get(line, line), word): replacement for line in lines}
    return chosen


def _find_word_ranges(form: Form, line: int, word: str) -> list[range]:
    indices = form.get_core_indices(line)
    return [range(index, index + 1) for index in indices if normalize_word(form.words[line][index].text) == word]


def _build_chosen_gap(form: Form, line: int, word: str, replacement: str) -> Gap:
    gap = build_gap_over_words(form, line, _find_word_ranges(form, line, word))
    words = split_words(replacement)
    likeliest = [variants[:1] for variants in form.language.pronounce_line(words)]
    if " ".join(words) != replacement or not match_pattern(likeliest, gap.pattern):
        advice = f"choose words with the stress {gap.pattern}"
        raise InputError(f"{replacement!r} cannot be sung in place of {word!r}: {advice}")
    return gap._replace(required_words=tuple(words))


def _find_hook(form: Form) -> int | None:
    """Return the first of the lines that are sung most often, if any is repeated or echoed."""
    counts = Counter[int]()
    for line in (line for line in form.words if line not in form.repeats):
        counts[line] = len(form.get_copies(line)) * max(map(len, _split_phrases(form, line)))
    return next((line for line, count in counts.most_common(1) if count > 1), None)


def _split_phrases(form: Form, line: int) -> list[list[range]]:
    """Split a line at its punctuation if that reveals an echo, and return the word ranges of each distinct phrase."""
    words, core, text = form.words[line], form.get_core_indices(line), form.sheet.lines[line].text
    starts = [index for index in core[1:] if _PUNCTUATION.search(text, words[index - 1].end, words[index].start)]
    phrases: dict[tuple[str, ...], list[range]] = {}
    for start, stop in zip([core.start, *starts], [*starts, core.stop], strict=True):
        phrase = tuple(normalize_word(word.text) for word in words[start:stop])
        phrases.setdefault(phrase, []).append(range(start, stop))
    if len(phrases) <= len(starts):
        return list(phrases.values())
    # An opening `So` stays only if the line has a copy, which may lack it.
    return [[core if len(form.get_copies(line)) > 1 else range(core.stop)]]


def _find_free_runs(form: Form, line: int, locked_words: Collection[str], *, is_hook: bool) -> list[list[range]]:
    """Return the ranges of each run of replaceable words and of its echoes, ordered by their last occurrence."""
    language, words = form.language, [normalize_word(word.text) for word in form.words[line]]
    core, variants = form.get_core_indices(line), form.pronunciations[line]
    is_fixed = [
        word in locked_words or language.is_vocable(word) or not word_variants[0].syllable_count
        for word, word_variants in zip(words, variants, strict=True)
    ]
    if line in form.scheme and variants[core[-1]][0].stress == "x":  # A rhyme such as `know it`.
        is_fixed[core[-1]] |= len(core) > 1 and _rhymes_on_two_words(form, line)
    if is_hook and any(language.is_content_word(words[index]) for index in core):
        is_fixed = [flag or not language.is_content_word(word) for flag, word in zip(is_fixed, words, strict=True)]
    runs = []
    for first, *echoes in _split_phrases(form, line):
        offsets = [echo.start - first.start for echo in (first, *echoes)]
        for flag, group in groupby(first, is_fixed.__getitem__):
            run = list(group)
            runs += [] if flag else [[range(run[0] + offset, run[-1] + 1 + offset) for offset in offsets]]
    return sorted(runs, key=lambda ranges: ranges[-1].start)


def _rhymes_on_two_words(form: Form, line: int) -> bool:
    own, other = form.get_line_ending(line), form.get_line_ending(form.scheme[line].partner)
    return own[-1][0] == other[-1][0] or not form.language.rhymer.classify_rhyme(own[-1:], other)


def _carries_rhyme(form: Form, line: int, ranges: list[range]) -> bool:
    """Return whether only weak words follow a run in its line."""
    following = form.pronunciations[line][ranges[-1].stop : form.get_core_indices(line).stop]
    return all("/" not in variants[0].stress for variants in following)


def _assign_required_words(gaps: list[Gap], words: Sequence[str], language: Language) -> None:
    """Give each of `words` to the least occupied gap with room: one that it rhymes in, or else the farthest."""
    assigned: list[int] = []
    for word in {normalize_word(word): word for word in words}.values():
        if language.is_blocklisted(normalize_word(word)):
            raise InputError(f"{word!r} is a blocklisted word")
        priorities = {
            index: (
                -len(gap.required_words),
                any(len(gap.pattern.symbols) == span.stop for span in spans) and bool(gap.rhyme_target),
                min((abs(index - other) for other in assigned), default=0),
                gap.pattern.syllable_count,
            )
            for index, gap in enumerate(gaps)
            if (spans := _list_placements(gap, word, language)) and _has_room(gap, spans, language)
        }
        if not priorities:
            raise InputError(f"no line is left that has room for {word!r}: give fewer words, or lock less")
        assigned.append(best := max(priorities, key=priorities.__getitem__))
        gaps[best] = gaps[best]._replace(required_words=(*gaps[best].required_words, word))


def _has_room(gap: Gap, spans: Sequence[range], language: Language) -> bool:
    """Return whether one of `spans` can be used beside all the required words of `gap`."""
    options = [spans, *(_list_placements(gap, word, language) for word in gap.required_words)]
    layouts = product(*options) if len(options) <= MAX_REQUIRED_WORDS else ()
    return any(len(set().union(*layout)) == sum(map(len, layout)) for layout in layouts)


def _list_placements(gap: Gap, word: str, language: Language) -> list[range]:
    """Return the positions in `gap` that `word` can occupy: before its rhyme, or as its rhyme."""
    symbols, pronunciation = gap.pattern.symbols, language.get_variants(word)[0]
    rhyme, length = gap.rhyme_target.pronunciations[-1] if gap.rhyme_target else (), pronunciation.syllable_count
    rhyme_start = len(symbols) - (rhyme[0].syllable_count if rhyme else bool(gap.rhyme_label))
    is_rhyme = bool(rhyme) and language.rhymer.classify_rhyme([(pronunciation,)], [rhyme]) == "perfect"
    return [
        range(end - length, end)
        for end in (range(length, len(symbols) + 1) if length else ())
        if compute_line_stress_cost([pronunciation], symbols[end - length : end]) < WARNING_COST
        and (end <= rhyme_start or (is_rhyme and end == len(symbols)))
    ]
