"""A lyric sheet as tagged, replaceable words, with the constraints on each replacement."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched, pairwise
from typing import Any

from versebeat.lyrics.casing import is_all_caps, match_case
from versebeat.lyrics.chords import replace_words
from versebeat.lyrics.form import Form
from versebeat.lyrics.sheet import Edit, Line, Sheet, Span
from versebeat.prosody.grammar.morphology import CONTENT_TAGS
from versebeat.prosody.language import Language, PhoneticSignature
from versebeat.prosody.language_detection import detect_language
from versebeat.prosody.pronunciation import Pronunciation, Pronunciations
from versebeat.prosody.tokenization import find_word_spans, normalize_word, split_words
from versebeat.utils.errors import InputError
from versebeat.utils.progress import track_progress

MAX_WORDS = 50_000
_MAX_PHRASE_WORDS = 24
"""A longer line is split into phrases of this many words."""

_NOT_PUNCTUATION = re.compile(r"[^,.;:!?\"“”()—–-]+")
_HYPHENS = ("-", "‐", "‑")
_SILENT = PhoneticSignature("", False, False)
_GIVEN_NAMES = frozenset(
    """amber bill billy bob chuck daisy frank grace harry holly iris ivy jack lily nick pat pearl robin rose ruby sally
    sue victor violet clara margarida rosa""".split()
)
"""Names that are also words. When capitalized they are treated as names, even at the start of a line."""


@dataclass(eq=False)
class Word:
    """A word of the song. One instance is shared by its occurrences within a line and in that line's repeats.

    Attributes:
        original: The normalized original word.
        pronunciations: Its pronunciations in context, most likely first.
        sound: The rhythm and boundary vowels of the first pronunciation.
        tag: Its part of speech, or `PROPN` for a name.
        analyses: Its morphological analyses for `tag`. Empty if the word is not replaceable.
        starts_with_vowel: Whether a replacement must start with a vowel or with a consonant. `None` allows both.
        ends_with_vowel: The same constraint for the end of the replacement.
        replacement: The normalized new word, or `None`.
        alternatives: Other valid replacements, best first.

    """

    original: str
    pronunciations: Pronunciations
    sound: PhoneticSignature
    tag: str
    analyses: frozenset[str]
    starts_with_vowel: bool | None = None
    ends_with_vowel: bool | None = None
    replacement: str | None = None
    alternatives: list[str] = field(default_factory=list)

    @property
    def current(self) -> str:
        """`replacement` if it is set, and otherwise `original`."""
        return self.replacement or self.original

    def can_accept_sound(self, sound: PhoneticSignature) -> bool:
        """Return whether `sound` has this word's rhythm and satisfies its boundary constraints."""
        starts_validly = self.starts_with_vowel in (None, sound.starts_with_vowel)
        ends_validly = self.ends_with_vowel in (None, sound.ends_with_vowel)
        return starts_validly and ends_validly and sound.rhythm == self.sound.rhythm


@dataclass(eq=False)
class Phrase:
    """A sung line, or part of a long one. `separators` is the punctuation before each word and after the last."""

    line_index: int
    stanza_index: int
    spans: list[Span]
    words: list[Word]
    separators: list[str]
    ends_line: bool

    def join_words(self, texts: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
        """Return `texts` joined by `separators`, and the start and end offset of each in the result."""
        joined, offsets = self.separators[0], []
        for text, separator in zip(texts, self.separators[1:], strict=True):
            offsets.append((len(joined), len(joined) + len(text)))
            joined += text + separator
        return joined.rstrip(), offsets

    def get_normalized_words(self, replacements: Mapping[Word, str]) -> list[str]:
        """Return the current words with `replacements` applied, in lower case except for names and `I`."""
        texts = []
        for word, span in zip(self.words, self.spans, strict=True):
            keeps_capital = not word.replacement and (word.tag == "PROPN" or word.original.partition("'")[0] == "i")
            texts.append(span.text if keeps_capital else replacements.get(word, word.current))
        return texts

    def get_cased_words(self) -> list[str]:
        """Return the current words in the letter case of the originals."""
        return [
            match_case(word.replacement, span.text) if word.replacement else unicodedata.normalize("NFC", span.text)
            for word, span in zip(self.words, self.spans, strict=True)
        ]


class TaggedSong:
    """The words of `sheet`, tagged and split into `phrases`. Only replaceable words have analyses.

    Attributes:
        lines: The words of each sung line, by line index.

    """

    def __init__(
        self, sheet: Sheet, language: Language, locked_words: Collection[str] = (), locked_lines: Collection[int] = ()
    ) -> None:
        self.sheet, self.language, self.form = sheet, language, Form(sheet, language)
        self.lines: dict[int, list[Word]] = {}
        self.phrases: list[Phrase] = []
        names = (span for spans in self.form.words.values() for span in _find_proper_nouns(spans, language))
        self._names = {normalize_word(span.text) for span in names}
        for stanza_index, line_indices in enumerate(track_progress(self.form.stanzas, "Reading", None)):
            for line_index in line_indices:
                if self.form.words[line_index]:
                    self._add_line(line_index, stanza_index)
        for line_index, words in self.lines.items():
            for word in words:
                if line_index in locked_lines or word.original in locked_words:
                    word.analyses = frozenset()

    @property
    def has_replaceable_words(self) -> bool:
        """Whether any word is replaceable."""
        return any(word.analyses for phrase in self.phrases for word in phrase.words)

    def set_replacement(self, original: str, replacement: str, line_index: int | None = None) -> None:
        """Replace `original` and lock it, in line `line_index` and its repeats, or in every line if that is `None`."""
        normalized = normalize_word(replacement)
        lines: Iterable[list[Word]] = self.lines.values() if line_index is None else [self.lines.get(line_index, [])]
        matches = [word for words in lines for word in words if word.original == normalize_word(original)]
        if not matches:
            scope = "the text" if line_index is None else "that line"
            raise InputError(f"cannot replace {original!r}: it is not in {scope}")
        variants = self.language.get_variants(normalized) if split_words(replacement) == [replacement] else ()
        for word in matches:
            if not any(word.can_accept_sound(_get_sound(pronunciation, self.language)) for pronunciation in variants):
                raise InputError(f"{replacement!r} cannot be sung in place of {original!r}: its sound pattern differs")
            word.replacement, word.analyses = None if normalized == word.original else normalized, frozenset()

    def build_result(self, alternative_count: int) -> dict[str, Any]:
        """Return the rewritten `text` and its `replacements`, each with up to `alternative_count` alternatives."""
        replaced = [
            (line_index, span, word)
            for line_index, words in self.lines.items()
            for span, word in zip(self.form.words[line_index], words, strict=True)
            if word.replacement
        ]
        edits = [Edit(line, span.start, span.end, match_case(word.current, span.text)) for line, span, word in replaced]
        edits = replace_words(self.sheet, edits, self.language)
        replacements = [
            {
                "line": line_index,
                "start": span.start,
                "end": span.end,
                "original": span.text,
                "replacement": match_case(word.current, span.text),
                "written": edit.text,
                "alternatives": [match_case(other, span.text) for other in word.alternatives[:alternative_count]],
            }
            for (line_index, span, word), edit in zip(replaced, edits, strict=False)
        ]
        return {"text": self.sheet.render(edits), "replacements": replacements}

    def _add_line(self, line_index: int, stanza_index: int) -> None:
        spans, separators = self.form.words[line_index], _extract_separators(self.sheet.lines[line_index])
        first_index = self.form.repeats.get(line_index)
        if first_index is None:
            words = self.lines[line_index] = self._parse_line(line_index, separators)
        else:
            words = self.lines[line_index] = self._copy_repeated_line(line_index, first_index)
        for index, word in enumerate(words):
            if separators[index] in _HYPHENS or separators[index + 1] in _HYPHENS:
                word.analyses = frozenset()
        links_lines = self.phrases and self.language.has_cross_line_constraints
        self._constrain_boundaries(self.phrases[-1].words[-1:] + words if links_lines else words)
        for start in range(0, len(words), _MAX_PHRASE_WORDS):
            end = start + _MAX_PHRASE_WORDS
            punctuation = ["" if start else separators[0].lstrip(), *separators[start + 1 : end + 1]]
            content = spans[start:end], words[start:end], punctuation
            self.phrases.append(Phrase(line_index, stanza_index, *content, ends_line=end >= len(words)))

    def _parse_line(self, line_index: int, separators: list[str]) -> list[Word]:
        """Tag line `line_index`, and analyze the content words that all of its copies share."""
        spans, core_indices = self.form.words[line_index], self.form.get_core_indices(line_index)
        normalized_words = [normalize_word(span.text) for span in spans]
        is_foreign, tags = _is_foreign(normalized_words, self.language), self._tag_words(spans, separators)
        words: dict[str, Word] = {}
        for index, (normalized, tag) in enumerate(zip(normalized_words, tags, strict=True)):
            is_replaceable = index in core_indices and not is_foreign and self._is_replaceable(normalized, tag)
            previous = normalized_words[index - 1] if index else ""
            analyses = self.language.get_analyses(normalized, tag, previous) if is_replaceable else frozenset()
            if normalized not in words:
                words[normalized] = self._create_word(line_index, index, tag, analyses)
            elif index in core_indices:
                # All occurrences share one replacement, which needs all their analyses and one pronunciation.
                word, variants = words[normalized], self.form.pronunciations[line_index][index]
                is_compatible = word.analyses and analyses and word.pronunciations == variants
                word.analyses = word.analyses | analyses if is_compatible else frozenset()
        return [words[normalized] for normalized in normalized_words]

    def _copy_repeated_line(self, line_index: int, first_index: int) -> list[Word]:
        """Reuse the `Word` instances of line `first_index`. Additional words, such as a leading `So`, are locked."""
        shared = {word.original: word for word in self.lines[first_index]}
        return [
            shared.get(normalize_word(span.text)) or self._create_word(line_index, index, "X", frozenset())
            for index, span in enumerate(self.form.words[line_index])
        ]

    def _create_word(self, line_index: int, index: int, tag: str, analyses: frozenset[str]) -> Word:
        normalized = normalize_word(self.form.words[line_index][index].text)
        variants = self.form.pronunciations[line_index][index]
        sound = _get_sound(variants[0], self.language) if variants else _SILENT
        return Word(normalized, variants, sound, tag, analyses)

    def _tag_words(self, spans: list[Span], separators: list[str]) -> list[str]:
        ignore_case = _is_fully_capitalized(spans, self.language)
        tokens: list[str] = []
        token_indices = []
        for span, separator in zip(spans, separators[1:], strict=True):
            token_indices.append(len(tokens))
            tokens.append(normalize_word(span.text) if ignore_case or is_all_caps(span.text) else span.text)
            tokens += separator.replace(" ", "")
        tags = self.language.tag_tokens(tokens)
        pairs = zip(spans, token_indices, strict=True)
        return ["PROPN" if self._is_name(span) else tags[index] for span, index in pairs]

    def _is_name(self, span: Span) -> bool:
        normalized = normalize_word(span.text)
        return span.text[0].isupper() and (normalized in self._names or normalized in _GIVEN_NAMES)

    def _is_replaceable(self, normalized: str, tag: str) -> bool:
        language = self.language
        is_listed = tag in CONTENT_TAGS and normalized.isalpha() and normalized in language.common_words
        return is_listed and language.is_content_word(normalized) and bool(language.get_known_variants(normalized))

    def _constrain_boundaries(self, words: list[Word]) -> None:
        """Set the boundary vowel constraints of `words` that their neighbours require."""
        for previous, word in pairwise(words):
            ends_with_vowel, starts_with_vowel = self.language.get_boundary_constraints(
                previous.original, previous.sound, word.sound, bool(previous.analyses)
            )
            if ends_with_vowel is not None:
                previous.ends_with_vowel = ends_with_vowel
            if starts_with_vowel is not None:
                word.starts_with_vowel = starts_with_vowel


def render_prose(
    phrases: Sequence[Phrase], replacements: Mapping[Word, str], topic: str
) -> tuple[str, list[list[tuple[int, int]]]]:
    """Join `phrases` into one sentence for a masked language model, and return it with each phrase's word spans."""
    joined, spans = f"{topic}: " if topic else "", []
    for phrase in phrases:
        text, offsets = phrase.join_words(phrase.get_normalized_words(replacements))
        spans.append([(len(joined) + start, len(joined) + end) for start, end in offsets])
        joined += text + (", " if phrase.ends_line and text[-1].isalnum() else " ")
    return joined.rstrip(",;: ") + "." * joined.endswith((", ", "; ", ": ")), spans


def resolve_language(sheet: Sheet, requested_code: str | None = None) -> str | None:
    """Return `requested_code`, or else the detected language or `None`. Reject a mismatch, or too many words."""
    words = [word for line in sheet.lines for word in split_words(line.plain)]
    if len(words) > MAX_WORDS:
        raise InputError(f"the text is over the limit of {MAX_WORDS:,} words")
    return detect_language(words, requested_code)


def _get_sound(pronunciation: Pronunciation, language: Language) -> PhoneticSignature:
    return language.get_signature(pronunciation) if pronunciation.stress else _SILENT


def _is_foreign(normalized_words: list[str], language: Language) -> bool:
    """Return whether language detection rejects `normalized_words` as text in `language`."""
    try:
        detect_language(normalized_words, language.code)
    except InputError:
        return True
    return False


def _extract_separators(line: Line) -> list[str]:
    """Return the punctuation around the words of `line`, with other characters collapsed to a space."""
    offsets = [0, *(offset for span in find_word_spans(line.plain) for offset in span), len(line.plain)]
    return [_NOT_PUNCTUATION.sub(" ", line.plain[start:end]) for start, end in batched(offsets, 2, strict=True)]


def _is_fully_capitalized(spans: list[Span], language: Language) -> bool:
    """Return whether even the function words in `spans` are capitalized, so that case does not identify names."""
    inner_words = [span for span in spans[1:] if span.text[0].isalpha() and span.text[0] != "I"]
    function_words = [span for span in inner_words if not language.is_content_word(normalize_word(span.text))]
    return bool(function_words) and not any(span.text[0].islower() for span in spans)


def _find_proper_nouns(spans: list[Span], language: Language) -> list[Span]:
    """Return the non-initial words in `spans` whose capitalization identifies them as names."""
    if _is_fully_capitalized(spans, language):
        return []
    return [span for span in spans[1:] if span.text[0].isupper() and not is_all_caps(span.text)]
