"""The pronunciation table of a vocabulary, cached for each version of the language's rules and data."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from versebeat import prosody
from versebeat.modeling.backends.array_cache import load_cached_array
from versebeat.modeling.decoding.vocabulary.entries import VocabularyEntry, get_entries_path, read_entries
from versebeat.prosody.language import Language, get_language
from versebeat.prosody.pronunciation import Pronunciation
from versebeat.prosody.tokenization import normalize_word

type Table = dict[str, str]
"""One string per field of `TableRow`, with a line per row. It loads quickly, and columns are parsed on demand."""

SEPARATOR = "|"
_DELETE_STRESS_DIGITS = str.maketrans("", "", "012")
_SECONDARY_SENSE_COST = 1.5  # In nats. Set by hand: about one use in five.


class TableRow(NamedTuple):
    """One pronunciation of one entry. Other fields are those of `VocabularyEntry`, `Pronunciation` and `Vocabulary`.

    Attributes:
        head_word: The result of `get_head_word`.
        variant_index: The pronunciation's index in `Language.get_variants`.
        phonemes: The last word's phonemes, without stress digits.
        endings: The endings that it rhymes on, joined by `SEPARATOR`.
        families: Their near-rhyme families, joined likewise.

    """

    word: str
    normalized_word: str
    frequency: float
    archaism_score: float
    is_name: int
    line_end_frequency: float
    is_content: int
    is_invalid_line_ending: int
    stem: str
    head_word: str
    variant_index: int
    source: str
    phonemes: str
    sense: int
    cost: float
    beat: str
    cv: str
    stress_classes: str
    endings: str
    families: str


def build_table(entries: Iterable[VocabularyEntry], language: Language) -> Table:
    """Pronounce `entries`, omitting those that contain a blocklisted word."""
    rows = [row for entry in entries for row in _build_rows(entry, language)]
    return {name: "".join([f"{row[index]}\n" for row in rows]) for index, name in enumerate(TableRow._fields)}


@cache
def load_table(kind: str, code: str) -> Table:
    """Return the table of the shipped `words` or `phrases` for a language `code`, from the disk cache if possible."""
    path, language = get_entries_path(kind, code), get_language(code)

    def serialize_table() -> np.ndarray:
        return np.frombuffer(json.dumps(build_table(read_entries(path), language)).encode(), np.uint8)

    checksums = [str(zlib.crc32(source.read_bytes())) for source in [path, *_list_dependencies(language)]]
    return dict(json.loads(load_cached_array(f"{kind}-{code}", checksums, serialize_table).tobytes()))


def get_head_word(words: Sequence[str], language: Language) -> str:
    """Return the one of the normalized `words` that carries the rhyme: `night` in `all night`, `know` in `know it`."""
    ends_unstressed = len(words) > 1 and language.get_variants(words[-1])[0].stress == "x"
    return words[-2] if ends_unstressed else words[-1]


def strip_stress(pronunciation: Pronunciation) -> str:
    """Return the space-separated phonemes of `pronunciation` without stress digits."""
    return " ".join(pronunciation.phonemes).translate(_DELETE_STRESS_DIGITS)


def _list_dependencies(language: Language) -> list[Path]:
    """Return the source and data files that determine a table's contents."""
    directory = Path(prosody.__file__).parent
    data_files = [*directory.glob(f"{language.name.lower()}/data/*.*"), *directory.glob("grammar/data/*.txt")]
    return [Path(__file__), *sorted([*directory.rglob("*.py"), *data_files])]


def _build_rows(entry: VocabularyEntry, language: Language) -> Iterator[TableRow]:
    normalized = normalize_word(entry.word)
    words = normalized.split()
    if any(map(language.is_blocklisted, words)):
        return
    phrase = [variants[0] for variants in language.pronounce_line(words)] if len(words) > 1 else []
    usage = entry.word, normalized, entry.frequency, entry.archaism_score, int(entry.is_name), entry.line_end_frequency
    head, is_content = get_head_word(words, language), language.is_content_word(normalized)
    grammar = int(is_content), int(language.is_invalid_line_ending(words[-1])), language.get_stem(head), head
    seen = set()
    for index, variant in enumerate(language.get_variants(entry.word.split()[-1])):
        if phrase and variant.sense != phrase[-1].sense:
            continue
        keys = _compute_index_keys([*phrase[:-1], variant], language)
        if variant.syllable_count and (variant.sense, keys) not in seen:
            seen.add((variant.sense, keys))
            cost = variant.cost + _SECONDARY_SENSE_COST * (variant.sense > 0)
            yield TableRow(*usage, *grammar, index, variant.source, strip_stress(variant), variant.sense, cost, *keys)


def _compute_index_keys(words: list[Pronunciation], language: Language) -> tuple[str, str, str, str, str]:
    """Return the `beat`, `cv`, `stress_classes`, `endings` and `families` of a pronounced word or phrase."""
    rhymer = language.rhymer
    endings = rhymer.get_endings([[word] for word in words])
    if len(words) > 1 and words[-1].stress == "x":  # Otherwise `told me` and `find me` would rhyme with `sea`.
        endings = tuple(ending for ending in endings if ending not in rhymer.get_endings([words[-1:]]))
    families = dict.fromkeys(family for ending in endings for family in rhymer.get_families(ending))
    return (
        "".join([word.beat for word in words]),
        "".join([word.cv for word in words]),
        "".join([word.stress_classes or word.slots for word in words]),
        SEPARATOR.join(endings),
        SEPARATOR.join(families),
    )
