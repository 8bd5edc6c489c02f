"""A language's candidate words, indexed by rhythm and rhyme."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from versebeat.modeling.decoding.vocabulary.entries import VocabularyEntry
from versebeat.modeling.decoding.vocabulary.table import SEPARATOR, Table, build_table, load_table, strip_stress
from versebeat.prosody.language import Language
from versebeat.prosody.pronunciation import Pronunciation
from versebeat.prosody.rhyme import UNSTRESSED_PREFIX, LineEnd
from versebeat.prosody.tokenization import normalize_word

type IdArray = NDArray[np.int64]
type FloatArray = NDArray[np.float64]
type BoolArray = NDArray[np.bool_]

_ADDED_WORD_FREQUENCY = -10.0  # Set by hand: a word from the user's song is as likely as `ocean` or `kitchen`.
_PATTERN_COLUMNS = {"beat": "beat", "cv": "cv", "stress": "stress_classes"}


class Vocabulary:
    """Words, with one entry per spelling and pronunciation. The properties are columns, indexed by entry id.

    Args:
        language: The language that pronounced `table`.
        table: The entries.
        base: A vocabulary whose entries precede those of `table`, or `None`.

    """

    def __init__(self, language: Language, table: Table, base: Vocabulary | None = None) -> None:
        self.language, self._table, self.base = language, table, base
        self._columns: dict[str, list[str]] = {}
        self._numeric_columns: dict[str, FloatArray] = {}
        self._indexes: dict[str, dict[str, list[int]]] = {}
        self._pattern_groups: dict[str, dict[str, IdArray]] = {}
        self._rhyme_classes: dict[bool, IdArray] = {}

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def words(self) -> list[str]:
        """The spelling, in its mid-line casing."""
        return self._get_column("word")

    @cached_property
    def normalized_words(self) -> list[str]:
        """The spelling after `normalize_word`."""
        return self._get_column("normalized_word")

    @cached_property
    def spellings(self) -> list[str]:
        """The distinct `words`, indexed by spelling id."""
        return list(dict.fromkeys(self.words))

    @cached_property
    def spelling_ids(self) -> IdArray:
        """The index in `spellings`."""
        return _encode_labels(self.words)

    @cached_property
    def frequency(self) -> FloatArray:
        """The spelling's log relative frequency in songs, speech and verse."""
        return self._get_numeric_column("frequency")

    @cached_property
    def line_end_frequency(self) -> FloatArray:
        """The spelling's log relative frequency among line-final words."""
        return self._get_numeric_column("line_end_frequency")

    @cached_property
    def archaism_scores(self) -> FloatArray:
        """The log ratio of the frequency in old verse to that in modern text: 2 for `moon`.

        It is capped at `POETIC_SCORE`, except that archaic forms such as `thy` have `ARCHAIC_SCORE`.
        """
        return self._get_numeric_column("archaism_score")

    @cached_property
    def cost(self) -> FloatArray:
        """The cost of a rare pronunciation or sense, in nats."""
        return self._get_numeric_column("cost")

    @cached_property
    def sense(self) -> IdArray:
        """The `Pronunciation.sense`."""
        return self._get_numeric_column("sense").astype(np.int64)

    @cached_property
    def syllable_counts(self) -> IdArray:
        """The number of sung syllables."""
        return np.array([len(classes) for classes in self._get_column("stress_classes")], np.int64)

    @cached_property
    def is_content(self) -> BoolArray:
        """Whether it is a content word."""
        return self._get_numeric_column("is_content").astype(bool)

    @cached_property
    def is_invalid_line_ending(self) -> BoolArray:
        """Whether another word must follow it."""
        return self._get_numeric_column("is_invalid_line_ending").astype(bool)

    @cached_property
    def is_name(self) -> BoolArray:
        """Whether it names a place, a person or a brand."""
        return self._get_numeric_column("is_name").astype(bool)

    @cached_property
    def stem_ids(self) -> IdArray:
        """An id that all inflections of one word share."""
        return _encode_labels(self._get_column("stem"))

    def get_entry_ids(self, normalized_word: str) -> IdArray:
        """Return the entries of `normalized_word`, the default pronunciation first. An unlisted word has none."""
        return self.filter_entry_ids("normalized_word", normalized_word)

    def filter_entry_ids(self, field: str, value: str) -> IdArray:
        """Return the entries whose `TableRow` has `value` in `field`."""
        return np.array(self._get_index(field).get(value, []), np.int64)

    def get_entry(self, entry_id: int) -> VocabularyEntry:
        """Return the spelling and usage statistics of `entry_id`."""
        word, frequency, archaism = self.words[entry_id], self.frequency[entry_id], self.archaism_scores[entry_id]
        return VocabularyEntry(word, frequency, archaism, self.is_name[entry_id], self.line_end_frequency[entry_id])

    def get_pronunciation(self, entry_id: int) -> Pronunciation:
        """Return the pronunciation of `entry_id`."""
        return self.language.get_variants(self.words[entry_id])[int(self._get_column("variant_index")[entry_id])]

    def get_content_phonemes(self, entry_ids: Sequence[int]) -> tuple[str, ...]:
        """Return a key for near-duplicate fills: the default phonemes of the content words, or else of all words."""
        content_ids = [entry_id for entry_id in entry_ids if self.is_content[entry_id]]
        default_ids = [self.get_entry_ids(self.normalized_words[entry_id])[0] for entry_id in content_ids or entry_ids]
        return tuple(phoneme for entry_id in default_ids for phoneme in self.get_pronunciation(entry_id).phonemes)

    def group_by_pattern(self, kind: str) -> dict[str, IdArray]:
        """Group the entry ids by their pattern of one `kind`: `beat`, `cv`, or for `stress` their stress classes."""
        if kind not in self._pattern_groups:
            index = self._get_index(_PATTERN_COLUMNS[kind])
            self._pattern_groups[kind] = {symbols: np.array(ids, np.int64) for symbols, ids in index.items()}
        return self._pattern_groups[kind]

    def find_rhymes(self, target: LineEnd, near: bool = False) -> tuple[IdArray, FloatArray]:
        """Return the entries that rhyme with `target`, its own last word included, and their similarity in (0, 1].

        Perfect rhymes score 1. Others are returned only if `near` is true.
        """
        return self.find_rhymes_by_ending(self.language.rhymer.get_endings(target), near)

    def find_rhymes_by_ending(self, endings: Sequence[str], near: bool = False) -> tuple[IdArray, FloatArray]:
        """Like `find_rhymes`, for a result of `Rhymer.get_endings`."""
        if not near:
            ids = self._find_entries("endings", [one for one in endings if not one.startswith(UNSTRESSED_PREFIX)])
            return np.array(ids, np.int64), np.ones(len(ids))
        rhymer, column = self.language.rhymer, self._get_column("endings")
        ids = self._find_entries("families", [family for ending in endings for family in rhymer.get_families(ending)])
        scores = {
            value: max(rhymer.compare_endings(ending, other) for ending in endings for other in value.split(SEPARATOR))
            for value in {column[entry_id] for entry_id in ids}
        }
        similarities = np.array([scores[column[entry_id]] for entry_id in ids], np.float64)
        return np.array(ids, np.int64)[similarities > 0], similarities[similarities > 0]

    def detect_identical_rhymes(self, entry_ids: IdArray, target: Pronunciation) -> BoolArray:
        """Return which `entry_ids` repeat `target` with its onset, as `see` does `sea`, or `asleep` does `sleep`."""
        expected, column = strip_stress(target), self._get_column("phonemes")
        is_identical = np.zeros(len(entry_ids), bool)
        for index, entry_id in enumerate(entry_ids.tolist()):
            phonemes = column[entry_id]
            if phonemes.endswith(expected) or expected.endswith(phonemes):
                has_onset = min(phonemes, expected, key=len).partition(" ")[0] in self.language.rhymer.consonants
                differs_in_length = self.syllable_counts[entry_id] != target.syllable_count
                is_identical[index] = phonemes == expected or (has_onset and differs_in_length)
        return is_identical

    def get_rhyme_classes(self, near: bool = False) -> IdArray:
        """Return a class id for each entry. Entries of one class rhyme, but entries of different classes may too."""
        if near not in self._rhyme_classes:
            labels = [value.partition(SEPARATOR)[0] for value in self._get_column("families" if near else "endings")]
            self._rhyme_classes[near] = _encode_labels(
                str(entry_id) if label[:1] in ("", UNSTRESSED_PREFIX) else label
                for entry_id, label in enumerate(labels)
            )
        return self._rhyme_classes[near]

    def copy_with_words(self, words: Iterable[str]) -> Vocabulary:
        """Return this vocabulary with `words`, such as a song's names, appended. Existing ids do not change.

        Blocklisted and already listed words are skipped. `Rose` is added even if `rose` is listed.
        """
        entries = [
            VocabularyEntry(word, _ADDED_WORD_FREQUENCY, 0.0, not word.islower(), _ADDED_WORD_FREQUENCY)
            for word in dict.fromkeys(words)
            if not self._has_word(word)
        ]
        return Vocabulary(self.language, build_table(entries, self.language), self) if entries else self

    def _has_word(self, word: str) -> bool:
        spellings = [self.words[entry_id] for entry_id in self.get_entry_ids(normalize_word(word))]
        return word in spellings or (bool(spellings) and word.islower())

    def _get_column(self, name: str) -> list[str]:
        if name not in self._columns:
            values = self._table[name].split("\n")[:-1]
            self._columns[name] = values if self.base is None else self.base._get_column(name) + values
        return self._columns[name]

    def _get_numeric_column(self, name: str) -> FloatArray:
        if name not in self._numeric_columns:
            inherited = [] if self.base is None else [self.base._get_numeric_column(name)]
            self._numeric_columns[name] = np.concatenate([*inherited, np.array(self._table[name].split(), np.float64)])
        return self._numeric_columns[name]

    def _get_index(self, name: str) -> dict[str, list[int]]:
        """Return the inverted index of the column `name`, from each value to its entry ids."""
        if name not in self._indexes:
            inherited, start = ({}, 0) if self.base is None else (self.base._get_index(name), len(self.base))
            added = defaultdict(list)
            for entry_id, values in enumerate(self._get_column(name)[start:], start):
                for value in values.split(SEPARATOR):
                    added[value].append(entry_id)
            merged = {value: inherited[value] + added[value] for value in added.keys() & inherited.keys()}
            self._indexes[name] = inherited | added | merged
        return self._indexes[name]

    def _find_entries(self, name: str, values: Iterable[str]) -> list[int]:
        index = self._get_index(name)
        return sorted({entry_id for value in values for entry_id in index.get(value, ())})


def load_vocabulary(language: Language) -> Vocabulary:
    """Return the words of `language`, with its pronunciation overrides applied and blocklisted words removed."""
    return load_shipped_vocabulary("words", language)


@lru_cache(maxsize=8)
def load_shipped_vocabulary(kind: str, language: Language) -> Vocabulary:
    """Return the shipped entries of one `kind`, `words` or `phrases`, for `language`."""
    table = load_table(kind, language.code)
    return Vocabulary(language, _apply_overrides(table, language) if language.overrides else table)


def _apply_overrides(table: Table, language: Language) -> Table:
    """Pronounce again the overridden words, and the derived words that may depend on them. The order is preserved."""
    base = Vocabulary(language, table)
    sources = base._get_column("source")
    stale = {
        base.words[entry_id]: base.get_entry(entry_id)
        for entry_id, text in enumerate(base.normalized_words)
        if sources[entry_id] == "derived" or not language.overrides.keys().isdisjoint(text.split())
    }
    merged = Vocabulary(language, build_table(stale.values(), language), base)
    is_current = [entry_id >= len(base) or word not in stale for entry_id, word in enumerate(merged.words)]
    order = sorted(compress(range(len(merged)), is_current), key=merged.spelling_ids.tolist().__getitem__)
    return {name: "\n".join([*map(merged._get_column(name).__getitem__, order), ""]) for name in table}


def _encode_labels(labels: Iterable[str]) -> IdArray:
    ids: dict[str, int] = {}
    return np.array([ids.setdefault(label, len(ids)) for label in labels], np.int64)
