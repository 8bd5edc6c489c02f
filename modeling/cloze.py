"""Build cloze items: songs with one content word masked."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from versebeat.lyrics.form import Form
from versebeat.lyrics.gaps import Gap
from versebeat.lyrics.sheet import Sheet
from versebeat.lyrics.template import Template, build_template
from versebeat.prosody.language import Language
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.tokenization import normalize_word

_LINES_BEFORE, _LINES_AFTER = 3, 1


class ClozeItem(NamedTuple):
    """A template with one gap, and the normalized words that were masked."""

    template: Template
    normalized_words: list[str]


def build_cloze_items(songs: Sequence[str], language: Language, count: int) -> list[ClozeItem]:
    """Mask up to `count` content words of `songs` as stress gaps, with three lines before and one after.

    The sample is deterministic, and excludes lines that repeat an earlier line.
    """
    positions = [position for song in songs for position in _find_content_words(Form(Sheet(song), language))]
    return [_mask_word(*position) for position in random.Random(0).sample(positions, min(count, len(positions)))]


def _find_content_words(form: Form) -> Iterator[tuple[Form, int, int]]:
    for line_index, words in form.words.items():
        for word_index, word in enumerate(words if line_index not in form.repeats else ()):
            is_content_word = form.language.is_content_word(normalize_word(word.text))
            if is_content_word and form.pronunciations[line_index][word_index][0].stress:
                yield form, line_index, word_index


def _mask_word(form: Form, line_index: int, word_index: int) -> ClozeItem:
    lyric_line_indices = list(form.words)
    position = lyric_line_indices.index(line_index)
    context_line_indices = lyric_line_indices[max(0, position - _LINES_BEFORE) : position + 1 + _LINES_AFTER]
    # The section heading prevents the first line from being parsed as a title.
    sheet = Sheet("\n".join(["[Verse]", *(form.sheet.lines[line].text for line in context_line_indices)]))
    word, pronunciation = form.words[line_index][word_index], form.pronunciations[line_index][word_index][0]
    gap = Gap(1 + context_line_indices.index(line_index), word, Pattern("stress", pronunciation.stress))
    return ClozeItem(build_template(sheet, [gap], form.language), [normalize_word(word.text)])
