"""The page's document on the server: a sheet, with the pronunciation and notes of its words and gaps."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import count, islice
from typing import NamedTuple, TypedDict

from versebeat.app.files import load_stored_tune
from versebeat.lyrics.chords import replace_words
from versebeat.lyrics.form import Form
from versebeat.lyrics.gaps import Gap, parse_gap
from versebeat.lyrics.scansion import JsonObject
from versebeat.lyrics.sheet import Edit, Sheet, Span
from versebeat.melody.aligned_line import AlignedLine, list_items
from versebeat.melody.lyrics_alignment import align_lyrics
from versebeat.melody.tune import Tune, TuneSyllable, build_pattern
from versebeat.prosody.language import get_language
from versebeat.prosody.language_detection import detect_language
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.pronunciation import Pronunciation, Pronunciations
from versebeat.prosody.tokenization import MAX_WORD_LENGTH, normalize_word
from versebeat.utils.errors import InputError, UnsupportedLanguageError

MAX_TEXT_LENGTH = 20_000
DEFAULT_LANGUAGE = "en"
"""The fallback of language detection, and the language in which new words are generated."""
_MIN_WORD_COUNT = 6
"""Fewer distinct words skip language detection, so that the annotations are stable while a song is started."""
_RHYME_LABELS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"


class Selection(TypedDict):
    """Whole words and gaps, from `start` to `end` of the line at index `line`."""

    line: int
    start: int
    end: int


class Word(NamedTuple):
    """A word, its possible `variants` in its line, and its displayed `pronunciation` and `stress`."""

    span: Span
    variants: Pronunciations
    pronunciation: Pronunciation
    stress: str


class SungNote(NamedTuple):
    """The notes of one syllable. `position` is its index in the tune, counted through all verses."""

    position: int
    syllable: TuneSyllable


def build_note_pattern(notes: Iterable[SungNote]) -> Pattern:
    """Return the stress, rests and held notes of some syllables."""
    return build_pattern([note.syllable for note in notes])


class Song:
    """The document in a request. `data/script/song.js` describes the fields.

    Attributes:
        pronounceable: `sheet` at the same character offsets, with words that are too long to pronounce truncated.
        overrides: The valid pronunciation overrides, by word. `override_errors` has the error of each invalid one.
        warnings: Other messages for the user.

    """

    def __init__(self, document: JsonObject) -> None:
        self.document = document
        self.text: str = document["text"]
        if len(self.text) > MAX_TEXT_LENGTH:
            raise InputError(f"the lyrics are over the page’s limit of {MAX_TEXT_LENGTH:,} characters")
        self.sheet = Sheet(self.text)
        self.pronounceable = _truncate_long_words(self.sheet)
        self.warnings: list[str] = []
        code = document.get("language") or self._detect_language()
        overrides = document.get("said", {}).get(code, {})
        self.override_errors = _find_override_errors(code, overrides)
        self.overrides = {word: spec for word, spec in overrides.items() if word not in self.override_errors}
        self.language = get_language(code, self.overrides)
        self.form = Form(self.pronounceable, self.language)
        locked_lines = [index for index in document.get("lockedLines", []) if index in self.form.words]
        self.locked_lines = {copy for index in locked_lines for copy in self.form.get_copies(index)}

    @cached_property
    def tune(self) -> Tune | None:
        """The tune, with the user's stresses and line breaks."""
        return load_stored_tune(self.document["tune"]) if self.document.get("tune") else None

    @cached_property
    def aligned_lines(self) -> dict[int, AlignedLine]:
        """The notes of each sung line, if there is a tune and the lines can be aligned to it."""
        if not (self.tune and self.form.words):
            return {}
        try:
            return {one.number: one for one in align_lyrics(self.pronounceable.render(), self.tune, self.language)}
        except InputError as error:
            self.warnings.append(f"the words cannot be laid under the tune: {error.message}")
            return {}

    @cached_property
    def gaps(self) -> dict[tuple[int, Span], Gap]:
        """Each gap that is well formed, by its line and span."""
        gaps = {}
        for line_index, line in enumerate(self.sheet.lines):
            for span in line.gaps:
                try:
                    gaps[line_index, span] = parse_gap(line_index, span, self.language)
                except InputError as error:
                    self.warnings.append(error.message)
        return gaps

    @cached_property
    def words(self) -> dict[int, list[Word]]:
        """The words of each sung line: with their stored pronunciation and stress, or else as spoken."""
        pronunciations = {line_index: self._select_pronunciations(line_index) for line_index in self.form.words}
        stress_classes = ["".join(one.stress_classes for one in row) for row in pronunciations.values()]
        stresses = self.language.predict_line_stresses(stress_classes)
        words: dict[int, list[Word]] = {}
        for (line_index, row), stress in zip(pronunciations.items(), stresses, strict=True):
            words[line_index] = []
            spans, variants = self.sheet.lines[line_index].words, self.form.pronunciations[line_index]
            for index, pronunciation in enumerate(row):
                marks, stress = stress[: pronunciation.syllable_count], stress[pronunciation.syllable_count :]
                phonemes, stored_stress = self._get_stored_pronunciation(line_index, index)
                displayed = stored_stress if phonemes == " ".join(pronunciation.phonemes) else marks
                words[line_index].append(Word(spans[index], variants[index], pronunciation, displayed))
        return words

    @cached_property
    def rhyme_labels(self) -> dict[int, str]:
        """The rhyme label of each line. Finished lines avoid the labels that several gaps share."""
        label_counts = Counter(gap.rhyme_label for gap in self.gaps.values())
        names = (f"{letter}{suffix or ''}" for suffix in count() for letter in _RHYME_LABELS)
        unused_labels = (name for name in names if label_counts[name] < 2)
        renamed = dict(zip(dict.fromkeys(one.label for one in self.form.scheme.values()), unused_labels, strict=False))
        labels = {line_index: renamed[rhyme.label] for line_index, rhyme in self.form.scheme.items()}
        return labels | {gap.line: gap.rhyme_label for gap in self.gaps.values() if gap.rhyme_label}

    def get_rhyme_words(self, line_index: int) -> str:
        """Return the word that a line rhymes on, after the one before it if it is weak, as in `know it`."""
        if not (ending := self.form.get_line_ending(line_index)):
            return ""
        is_weak = len(ending) > 1 and ending[-1][0].stress == "x"
        return " ".join(normalize_word(word.text) for word in self.form.get_lead_words(line_index)[-1 - is_weak :])

    def get_selected_words(self, selection: Selection) -> list[Word]:
        """Return the words of a selection."""
        words = self.words.get(selection["line"], [])
        return [word for word in words if selection["start"] <= word.span.start < selection["end"]]

    def get_line_notes(self, line_index: int) -> list[SungNote]:
        """Return the notes of each syllable of a line, or none if it is not aligned to a tune."""
        aligned = self.aligned_lines.get(line_index)
        if not (self.tune and aligned):
            return []
        pairs = zip(aligned.get_index_groups(), aligned.get_syllables(self.tune), strict=True)
        return [SungNote(group[0], syllable) for group, syllable in pairs]

    def map_spans_to_notes(self, line_index: int) -> dict[Span, list[SungNote]]:
        """Return the notes of each word and gap of a line, if they match in number."""
        aligned = self.aligned_lines.get(line_index)
        if not aligned or aligned.excess_count:
            return {}
        notes, spans = iter(self.get_line_notes(line_index)), list_items(self.sheet.lines[line_index])
        return {span: list(islice(notes, length)) for span, length in zip(spans, aligned.counts, strict=True)}

    def expand_edits(self, edits: Iterable[Edit]) -> list[Edit]:
        """Extend `edits` of words or gaps so that chords and brackets keep their positions."""
        return replace_words(self.pronounceable, edits, self.language)

    def replace_text(self, text: str) -> Song:
        """Return this song with other lyrics, in the same language and without its tune."""
        return Song({**self.document, "language": self.language.code, "text": text, "tune": None})

    def require_default_language(self, feature: str) -> None:
        """Raise an error that names `feature` unless the song is in the default language."""
        if self.language.code != DEFAULT_LANGUAGE:
            cause = f"{feature} is for English, and this song is read as {self.language.name}"
            raise UnsupportedLanguageError(f"{cause}; if this song is English, choose that language above the lyrics")

    def _detect_language(self) -> str:
        words = dict.fromkeys(normalize_word(word.text) for line in self.pronounceable.lines for word in line.words)
        try:
            return (len(words) >= _MIN_WORD_COUNT and detect_language(list(words), None, "marked")) or DEFAULT_LANGUAGE
        except InputError as error:
            self.warnings.append(error.message)
            return DEFAULT_LANGUAGE

    def _get_stored_pronunciation(self, line_index: int, index: int) -> tuple[str | None, str]:
        """Return the phonemes and stress that a word was generated with, if they are stored."""
        row = self.document.get("sung", {}).get(self.sheet.lines[line_index].text, [])
        return tuple(row[index]) if index < len(row) and row[index] else (None, "")

    def _select_pronunciations(self, line_index: int) -> list[Pronunciation]:
        """Select for each word a variant with as many syllables as notes, preferring the stored one."""
        notes, spans = self.map_spans_to_notes(line_index), self.sheet.lines[line_index].words
        chosen = []
        for index, variants in enumerate(self.form.pronunciations[line_index]):
            span_notes, stored_phonemes = notes.get(spans[index]), self._get_stored_pronunciation(line_index, index)[0]
            matching = [one for one in variants if span_notes and one.syllable_count == len(span_notes)] or [*variants]
            chosen.append(next((one for one in matching if " ".join(one.phonemes) == stored_phonemes), matching[0]))
        return chosen


def _truncate_long_words(sheet: Sheet) -> Sheet:
    edits = [
        Edit(line_index, word.start, word.end, word.text[: MAX_WORD_LENGTH // 4].ljust(word.end - word.start))
        for line_index, line in enumerate(sheet.lines)
        for word in line.words
        if len(normalize_word(word.text)) > MAX_WORD_LENGTH
    ]
    return Sheet(sheet.render(edits)) if edits else sheet


def _find_override_errors(code: str, overrides: Mapping[str, str]) -> dict[str, str]:
    with suppress(InputError):
        get_language(code, dict(overrides.items()))  # A string would be read as a file's path.
        return {}
    errors = {}
    for word, spec in overrides.items():
        try:
            get_language(code, {word: spec})
        except InputError as error:
            errors[word] = error.message
    return errors
