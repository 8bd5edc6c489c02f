"""Adding the phoneme, CV, beat and stress columns to a table of lines."""

from itertools import groupby
from operator import itemgetter
from typing import cast

import pyarrow as pa
import pyarrow.compute as pc

from versebeat.dataset_builder.options import Options
from versebeat.prosody.english.lexicon import Lexicon
from versebeat.prosody.language import Language, get_language
from versebeat.prosody.pronunciation import Pronunciation
from versebeat.prosody.tokenization import normalize_word
from versebeat.utils.gc_tuning import pause_gc

_SEPARATORS = {"phonemes": " | ", "cv": "", "beat": "", "stress": ""}


def _resolve_stress(stress_classes: pa.ListArray, language: Language) -> pa.ListArray:
    """Convert the stress classes of each line's words to their stress in that line."""
    stress_bytes = "".join(language.predict_line_stresses(pc.binary_join(stress_classes, "").to_pylist())).encode()
    words = stress_classes.values
    stress = pa.StringArray.from_buffers(len(words), words.buffers()[1], pa.py_buffer(stress_bytes))
    return pa.ListArray.from_arrays(stress_classes.offsets, stress)


class PronunciationAnnotator:
    """Pronounces each poem as `scan` does or, for the first paper's recipe, with the G2P model alone.

    Attributes:
        guessed_words: The normalized words that the G2P model pronounced.

    """

    def __init__(self, options: Options) -> None:
        self._language = get_language("en", options.pronunciations, options.phonemizer)
        self._pronounce_poems = self._pronounce_with_g2p if options.guess_every_word else self._pronounce_in_context
        self._g2p_cache: dict[str, Pronunciation] = {}
        self.guessed_words: set[str] = set()

    @pause_gc()
    def annotate_table(self, table: pa.Table) -> tuple[pa.Table, list[bool]]:
        """Return `table` with per-word and per-line patterns, and a mask of the rows whose words all have phonemes."""
        lines = table["words"].combine_chunks()
        rows = zip(table["poem_id"].to_pylist(), lines.to_pylist(), strict=True)
        pronunciations = self._pronounce_poems([[line for _, line in poem] for _, poem in groupby(rows, itemgetter(0))])
        # Most words recur, so each distinct pronunciation is formatted once and then gathered by index.
        distinct = {id(pronunciation): pronunciation for pronunciation in pronunciations}
        indices = pc.index_in(pa.array(map(id, pronunciations), pa.int64()), pa.array(distinct.keys(), pa.int64()))
        offsets = pc.subtract(lines.offsets, lines.offsets[0])
        for name, separator in _SEPARATORS.items():
            patterns = pa.array([_format_pattern(value, name) for value in distinct.values()], pa.string())
            by_word = pa.ListArray.from_arrays(offsets, patterns.take(indices))
            by_word = _resolve_stress(by_word, self._language) if name == "stress" else by_word
            table = table.append_column(f"word_{name}", by_word).append_column(name, pc.binary_join(by_word, separator))
        is_empty = pa.array([not value.phonemes for value in distinct.values()], pa.bool_()).take(indices)
        unpronounceable_rows = set(pc.list_parent_indices(lines).filter(is_empty).to_pylist())
        return table, [row not in unpronounceable_rows for row in range(len(table))]

    def _pronounce_in_context(self, poems: list[list[list[str]]]) -> list[Pronunciation]:
        language = self._language
        words = {word for poem in poems for line in poem for word in line}
        unknown = sorted(word for word in words if not language.get_known_variants(word))
        language.lexicon.look_up_words(unknown)  # Runs G2P in one batch, and caches the results.
        self.guessed_words.update(map(normalize_word, unknown))
        return [variants[0] for poem in poems for line in language.pronounce_song(poem) for variants in line]

    def _pronounce_with_g2p(self, poems: list[list[list[str]]]) -> list[Pronunciation]:
        lexicon = cast(Lexicon, self._language.lexicon)
        normalized_words = [normalize_word(word) for poem in poems for line in poem for word in line]
        new_words = sorted(set(normalized_words) - self.guessed_words - lexicon.overrides.keys())
        self._g2p_cache.update(zip(new_words, lexicon.predict_pronunciations(new_words), strict=True))
        self.guessed_words.update(new_words)
        return [self._g2p_cache.get(word) or lexicon.reading(word) for word in normalized_words]


def _format_pattern(pronunciation: Pronunciation, column: str) -> str:
    if column == "phonemes":
        return " ".join(pronunciation.phonemes)
    return pronunciation.stress_classes if column == "stress" else str(getattr(pronunciation, column))
