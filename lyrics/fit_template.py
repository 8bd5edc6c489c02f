"""The template for fitting a draft to a rhythm."""

from collections.abc import Collection, Sequence
from itertools import cycle

from versebeat.lyrics.gaps import Gap, RhymeTarget, parse_gap
from versebeat.lyrics.pronounced_lines import (
    EMPTY_SPAN,
    build_reference_gaps,
    place_gap,
    pronounce_sung_lines,
    select_gap,
    strip_brackets,
)
from versebeat.lyrics.sheet import Sheet
from versebeat.lyrics.template import Template, build_template
from versebeat.prosody.language import Language
from versebeat.prosody.patterns import MAX_SYLLABLES
from versebeat.prosody.pronunciation import count_line_syllables
from versebeat.prosody.tokenization import normalize_word
from versebeat.utils.errors import InputError
from versebeat.utils.validation import coerce_to_list

MAX_DRAFT_LINES = 300
MAX_DRAFT_SYLLABLES = 48


def build_fit_template(
    text: str,
    patterns: str | Sequence[str] | None,
    against: str | None,
    language: Language,
    *,
    near_rhyme: bool = False,
    banned_words: Collection[str] = (),
) -> Template:
    """Put a gap over each sung line of `text`, taking `patterns` or the lines of `against` cyclically.

    The first line with a rhyme label sets the rhyme of the others.

    >>> from versebeat.prosody.language import get_language
    >>> (gap,) = build_fit_template("the rain came down", "x/x/ rhyme=town", None, get_language()).gaps
    >>> gap.original, str(gap.pattern), str(gap.rhyme_target)
    ('the rain came down', 'x/x/', 'town')
    """
    expected, sheet = _parse_expected_gaps(patterns, against, language), Sheet(text)
    gaps = []
    label_targets: dict[str, RhymeTarget] = {}
    for line, alternatives in zip(pronounce_sung_lines(sheet, language, "the draft", MAX_DRAFT_LINES), cycle(expected)):
        gap, line_number = select_gap(line, alternatives), line.line_index + 1
        if count_line_syllables(line.variants) > MAX_DRAFT_SYLLABLES:
            raise InputError(f"line {line_number} is over a draft's limit of {MAX_DRAFT_SYLLABLES} syllables")
        for word in gap.required_words:
            if normalize_word(word) not in map(normalize_word, line.words):
                raise InputError(f"with= names a word to keep, and line {line_number} does not have {word!r}")
        if gap.rhyme_label:
            own_ending = RhymeTarget((normalize_word(line.words[-1]),), (line.variants[-1],))
            gap = gap._replace(rhyme_target=label_targets.setdefault(gap.rhyme_label, own_ending), rhyme_label="")
        gap = place_gap(gap._replace(allows_near_rhyme=near_rhyme or gap.allows_near_rhyme), sheet, line)
        gaps.append(allow_same_rhyme_word(gap))
    return build_template(sheet, gaps, language, banned_words=banned_words)


def allow_same_rhyme_word(gap: Gap) -> Gap:
    """Return `gap` with a rhyme target that a draft may end in."""
    return gap._replace(rhyme_target=gap.rhyme_target and gap.rhyme_target._replace(allows_same_word=True))


def _parse_expected_gaps(
    patterns: str | Sequence[str] | None, against: str | None, language: Language
) -> list[list[Gap]]:
    """Return the alternative gaps for each line, of which it must satisfy one."""
    if bool(patterns) == (against is not None):
        raise InputError("give either a pattern or a line to fit the draft to")
    if against is None:
        spans = [EMPTY_SPAN._replace(text=strip_brackets(spec)) for spec in coerce_to_list(patterns)]
        return [[parse_gap(0, span, language, f"the pattern {span.text[:60]!r}")] for span in spans]
    gaps = build_reference_gaps(against, language, "the text to fit to")
    if any(first.pattern.syllable_count > MAX_SYLLABLES for first, *_ in gaps):
        raise InputError(f"a line to fit to is limited to {MAX_SYLLABLES} syllables")
    return gaps
