"""Aligning the old and new syllables of an edit, so that markup stays attached to its syllable."""

from functools import cached_property

from versebeat.lyrics.brackets import Bracket
from versebeat.lyrics.line import Edit, Line
from versebeat.lyrics.markup import is_cue
from versebeat.lyrics.syllables import Syllable, find_syllables, locate_syllable
from versebeat.prosody.language import Language


class EditAlignment:
    """The syllable alignment between the text that `edit` replaces and its new text, computed lazily."""

    def __init__(self, line: Line, edit: Edit, language: Language) -> None:
        self.line, self.edit, self._language = line, edit, language

    @cached_property
    def _syllables(self) -> tuple[list[Syllable], list[Syllable]]:
        start, end = self.edit.start, self.edit.end
        old = find_syllables(self.line, self._language, start, end)
        new = find_syllables(Line(self.edit.text, is_lyric=True), self._language, target_count=len(old))
        if len(old) != len(new):
            old = find_syllables(self.line, self._language, start, end, target_count=len(new))
        return old, new

    def map_offset(self, char_offset: int) -> int:
        """Map `char_offset` in the original line to the corresponding offset in `edit.text`."""
        old, new = self._syllables
        index, letter_index = locate_syllable(old, char_offset)
        if index == len(old) or not new:
            return len(self.edit.text)
        char_offsets = new[min(index, len(new) - 1)].char_offsets
        return char_offsets[min(letter_index, len(char_offsets) - 1)]

    def get_syllable_start(self, offset: int) -> int:
        """Return the start of the syllable at `offset` in `edit.text`, or the text's length after the last one."""
        new = self._syllables[1]
        index, _ = locate_syllable(new, offset)
        return new[index].char_offsets[0] if index < len(new) else len(self.edit.text)

    def restore_markup(self, brackets: list[Bracket]) -> Edit:
        """Return `edit` with the markup, separators and `brackets` inside its span reinserted into its text."""
        start, end, text = self.edit.start, self.edit.end, self.edit.text
        spans = [span for span in self.line.markup_spans if start <= span[0] < end]
        insertions = [(span[0], *self._relocate_markup(*span)) for span in spans]
        insertions += [
            (char_offset, self._find_word_boundary(char_offset, is_start), self.line.text[char_offset])
            for char_offset, is_start, _ in brackets
            if start <= char_offset < end
        ]
        insertions += [
            (span_start, self.map_offset(span_end), self.line.text[span_start:span_end])
            for span_start, span_end in self.line.separator_spans
            if start <= span_start < end and self._should_keep_separator(span_start, span_end)
        ]
        segments, cursor = [], 0
        for _, offset, markup in sorted(insertions):
            segments += [text[cursor:offset], markup]
            cursor = max(cursor, offset)
        return self.edit._replace(text="".join(segments) + text[cursor:])

    def _should_keep_separator(self, start: int, end: int) -> bool:
        """Return whether the separator at `start:end` maps to a syllable boundary inside one new word."""
        old, new = self._syllables
        index, letter_index = locate_syllable(old, end)
        if letter_index or not 0 < index < min(len(old), len(new)) or any(map(str.isalpha, self.line.text[start:end])):
            return False
        word = new[index].span
        return new[index - 1].span == word and self.edit.text[word.start] != "<"

    def _relocate_markup(self, start: int, end: int) -> tuple[int, str]:
        """Return the new offset and text of the markup at `start:end`. Only syllable-level markup may split a word."""
        text = self.line.text
        markup, before, after = text[start:end], text[start - 1 : start], text[end : end + 1]
        if is_cue(markup) or (before.isalpha() and after.isalpha() and markup.startswith("[")):
            return self.map_offset(start), markup
        if before.strip() and not after.isalnum():
            return self._find_word_boundary(start, is_start=False), markup
        return self._find_word_boundary(start, is_start=True), markup + " " * after.isspace()

    def _find_word_boundary(self, char_offset: int, is_start: bool) -> int:
        """Return the start of the new word aligned after `char_offset`, or the end of the one aligned before it."""
        old, new = self._syllables
        if not new:
            return 0
        index = locate_syllable(old, char_offset)[0] - (not is_start)
        span = new[min(max(index, 0), len(new) - 1)].span
        return span.start if is_start else span.end
