"""The gaps of a new verse: the form of a finished verse without its words."""

from collections import Counter
from collections.abc import Sequence

from versebeat.lyrics.form import Form
from versebeat.lyrics.gaps import MAX_GAPS, Gap
from versebeat.lyrics.sheet import Sheet, Span
from versebeat.prosody.language import Language
from versebeat.prosody.patterns import MAX_SYLLABLES, Pattern
from versebeat.utils.errors import InputError


def build_verse_gaps(sheet: Sheet, language: Language, *, near_rhyme: bool = False) -> list[Gap]:
    r"""Return a gap over the words of each sung line, with their stress, labelled where the lines rhyme.

    A repeated line has one gap, with copies. Backing vocals after a line are kept.

    >>> from versebeat.prosody.language import get_language
    >>> gaps = build_verse_gaps(Sheet("[Verse]\nThe rain is falling down\nIt covers all the town!"), get_language())
    >>> [(gap.line, str(gap.pattern), gap.rhyme_label) for gap in gaps]
    [(1, 'x/x/x/', 'A'), (2, 'x/x/x/', 'A')]
    """
    if any(line.gaps for line in sheet.lines):
        raise InputError("a new verse is modelled on a finished one: fill its gaps first")
    form = Form(sheet, language)
    line_indices = [index for index in form.words if index not in form.repeats]
    if len(line_indices) > MAX_GAPS:
        raise InputError(f"a new verse is limited to {MAX_GAPS:,} lines")
    gaps = []
    for index in line_indices:
        is_repeated = len(form.get_copies(index)) > 1
        words = form.get_core_indices(index) if is_repeated else range(len(form.get_lead_words(index)))
        if (gap := build_gap_over_words(form, index, [words], words.stop)).pattern.symbols:
            gaps.append(gap)
    if not gaps:
        raise InputError("the text has no sung line to model a new verse on")
    rhymes = {gap.line: form.scheme[gap.line] for gap in gaps if gap.line in form.scheme}
    label_counts = Counter(rhyme.label for rhyme in rhymes.values())
    near_labels = {rhyme.label for rhyme in rhymes.values() if near_rhyme or rhyme.kind == "near"}
    labels = {index: rhyme.label for index, rhyme in rhymes.items() if label_counts[rhyme.label] > 1}
    return [
        gap._replace(rhyme_label=labels.get(gap.line, ""), allows_near_rhyme=labels.get(gap.line) in near_labels)
        for gap in gaps
    ]


def build_gap_over_words(
    form: Form, line_index: int, word_ranges: Sequence[range], word_count: int | None = None
) -> Gap:
    """Return a gap over the first of `word_ranges`, with copies over the others and in every repeat of the line.

    Its pattern is their stress when the line's first `word_count` words are spoken. `None` is all of them.
    """
    pronunciations = [variants[0] for variants in form.pronunciations[line_index][:word_count]]
    bounds = word_ranges[0].start, word_ranges[0].stop
    start, end = (sum(pronunciation.syllable_count for pronunciation in pronunciations[:bound]) for bound in bounds)
    if end - start > MAX_SYLLABLES:
        raise InputError(f"line {line_index + 1} is over the limit of {MAX_SYLLABLES} syllables for a new line")
    occurrences = []
    for copy in form.get_copies(line_index):
        words, counterparts = form.words[copy], form.map_word_indices(line_index, copy)
        for word_range in word_ranges:
            first, last = (words[counterparts.get(index, index)] for index in (word_range[0], word_range[-1]))
            occurrences.append((copy, Span(form.sheet.lines[copy].text[first.start : last.end], first.start, last.end)))
    pattern = Pattern("stress", form.language.predict_line_stress(pronunciations)[start:end])
    return Gap(*occurrences[0], pattern, copies=tuple(occurrences[1:]))
