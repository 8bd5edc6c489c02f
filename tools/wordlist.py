"""Choose the words and phrases that versebeat offers: `python -m tools.wordlist --verse FILE... --prose FILE...`."""

import argparse
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wordfreq import word_frequency

from tools.phrases import choose_phrases
from tools.word_counts import Corpus
from versebeat.modeling.decoding.vocabulary.entries import (
    ARCHAIC_SCORE,
    POETIC_SCORE,
    VocabularyEntry,
    get_entries_path,
    read_entries,
    write_entries,
)
from versebeat.prosody.language import LANGUAGES, Language, get_language
from versebeat.prosody.tokenization import normalize_word

_DATA_DIRECTORY = Path(__file__).parent / "data"
_SONG_DIRECTORY = Path(__file__).parents[1] / "dataset_builder" / "data" / "songs"

# Every limit and weight in this file was set by hand, by inspecting the words that it admits.
_MIXTURE = {"verse": 0.25, "prose": 0.2, "songs": 0.25, "general": 0.3}
_LINE_END_WEIGHTS = {"verse": 0.15, "prose": 0.1, "songs": 0.65}
"""The remaining weight goes to a word's overall frequency."""
_MIN_FREQUENCY = 2e-8
_G_DROPPING_RATE = 0.05
"""How often an -ing is written -in'."""
_VERSE_FORM = re.compile(r"[a-z]{2,}(?:'d|'s|'st|eth|est|in')|[a-z]{2,}'[a-z]{1,5}")
_ARCHAIC_FORM = re.compile(r".+(?:eth|est|'(?!s$)[a-z]+)")


class Corpora(NamedTuple):
    """Old verse, plain modern sentences, and modern songs."""

    verse: Corpus
    prose: Corpus
    songs: Corpus

    def get_frequency(self, key: str, code: str) -> float:
        """Return the frequency of `key`, interpolated over the corpora and wordfreq."""
        frequencies = {name: corpus.get_frequency(key) for name, corpus in self._asdict().items() if corpus.counts}
        frequencies["general"] = _get_general_frequency(key, code)
        mixed = sum(_MIXTURE[name] * frequency for name, frequency in frequencies.items())
        return max(mixed / sum(_MIXTURE[name] for name in frequencies), _MIN_FREQUENCY)

    def build_entry(self, word: str, code: str) -> VocabularyEntry:
        """Return the vocabulary entry of `word`."""
        key = normalize_word(word)
        frequency = self.get_frequency(key, code)
        line_end_frequency = sum(
            weight * getattr(self, name).get_line_end_frequency(key) for name, weight in _LINE_END_WEIGHTS.items()
        )
        at_line_end = math.log(line_end_frequency + (1 - sum(_LINE_END_WEIGHTS.values())) * frequency)
        return VocabularyEntry(
            word, math.log(frequency), self.estimate_archaism(key, code), line_end_frequency=at_line_end
        )

    def estimate_archaism(self, key: str, code: str) -> float:
        """Return the log ratio of the frequency of `key` in old verse to its frequency today."""
        verse = (self.verse.counts[key] + 0.5) / self.verse.total
        today = _get_general_frequency(key, code) or max(self.prose.get_frequency(key), self.songs.get_frequency(key))
        return min(math.log(verse / max(today, _MIN_FREQUENCY)), POETIC_SCORE)


def select_english_words(corpora: Corpora, language: Language) -> Iterator[VocabularyEntry]:
    """Yield the dictionary's words in current use, their verse and song forms, and the words of our own lists."""
    lists = _read_lists(_DATA_DIRECTORY / "words-en.txt")
    blocklist = lists.pop("never")
    spellings = {normalize_word(word): word for words in lists.values() for word in words}
    candidates = language.common_words | corpora.verse.counts.keys() | corpora.songs.counts.keys()
    used = {key for key in candidates - blocklist if _is_used(key, corpora, language)}
    stems = (used & language.common_words) | lists["small"]
    keys = {key for key in used if key in stems or _is_modern(key, corpora) or _is_inflected_form(key, stems)}
    keys |= spellings.keys() | (_read_shipped_words("en") - blocklist)
    for key in keys:
        word = spellings.get(key, key)
        entry = corpora.build_entry(word, "en")
        archaism_score = entry.archaism_score
        if word in lists["archaic"] or (
            archaism_score > 3 and key not in language.common_words and _ARCHAIC_FORM.fullmatch(key)
        ):
            archaism_score = ARCHAIC_SCORE
        elif word in lists["modern"] and key not in language.common_words:
            archaism_score = min(archaism_score, 0.0)
        if not key.endswith("in'") and (key.removesuffix("'s") in keys or key in spellings):
            yield entry._replace(archaism_score=archaism_score, is_name=word in lists["names"])
        if key.endswith("ing") and (clipped := _build_g_dropped_entry(key, corpora, language)):
            yield clipped


def select_portuguese_words(corpora: Corpora, language: Language) -> Iterator[VocabularyEntry]:
    """Yield the dictionary's words with a frequency of 5e-7 or more, and rarer ones that recur in verse."""
    for key in language.common_words:
        general = _get_general_frequency(key, "pt")
        is_used = general >= 5e-7 or (general >= 5e-8 and corpora.verse.counts[key] >= 4)
        is_whole = len(key) > 2 or not language.is_content_word(key) or corpora.verse.counts[key] >= 20
        if is_used and is_whole:
            yield corpora.build_entry(key, "pt")


def _is_used(key: str, corpora: Corpora, language: Language) -> bool:
    """Reject names and rare words. A short word is more often an abbreviation, so it needs a higher count."""
    if not re.fullmatch(r"[a-z][a-z']{2,17}", key):
        return False
    if corpora.songs.is_mostly_lowercase(key) and (key in language.common_words or _is_modern(key, corpora)):
        return True
    if corpora.verse.is_proper_noun(key):
        return False
    count, general = corpora.verse.counts[key], _get_general_frequency(key, "en")
    if key not in language.common_words:
        return count >= 10 or corpora.songs.counts[key] >= 2
    if len(key) == 3:
        return count >= 30 or general > 1e-5 or corpora.prose.counts[key] >= 10
    return count >= 4 or general > 1.2e-6 or corpora.prose.counts[key] >= 3


def _is_modern(key: str, corpora: Corpora) -> bool:
    """Return whether `key` occurs both in songs and in wordfreq, although dictionaries may lack it."""
    is_word = len(key) > 3 and key.isalpha() and _get_general_frequency(key, "en") > 2e-7
    return is_word and corpora.songs.is_mostly_lowercase(key)


def _is_inflected_form(key: str, stems: set[str]) -> bool:
    """Return whether `key` is an elided, possessive or archaic form of one of `stems`."""
    stem = re.sub(r"'d$|'s$|'st$|eth$|est$", "", key)
    guesses = [stem, stem + "e", stem + "ed", re.sub("i$", "y", stem), *(key.replace("'", vowel) for vowel in "eio")]
    return bool(_VERSE_FORM.fullmatch(key)) and not stems.isdisjoint(guesses)


def _build_g_dropped_entry(key: str, corpora: Corpora, language: Language) -> VocabularyEntry | None:
    """Return the entry `dancin'` for `dancing`, if songs or speech use the word and its -ing is unstressed."""
    clipped = key.removesuffix("g") + "'"
    is_everyday = corpora.songs.counts[key] + corpora.songs.counts[clipped] >= 2 or corpora.prose.counts[key] >= 30
    pronunciations = language.get_known_variants(key)
    if (
        not (is_everyday or corpora.verse.counts[clipped] >= 3)
        or not pronunciations
        or pronunciations[0].slots[-1] != "x"
    ):
        return None
    full, log_rate = corpora.build_entry(key, "en"), math.log(_G_DROPPING_RATE)
    return VocabularyEntry(
        clipped, full.frequency + log_rate, full.archaism_score, line_end_frequency=full.line_end_frequency + log_rate
    )


def _read_shipped_words(code: str) -> set[str]:
    """Return the shipped words. They are retained, so that other corpora remove no word from users."""
    return {normalize_word(entry.word) for entry in read_entries(get_entries_path("words", code))}


def _get_general_frequency(key: str, code: str) -> float:
    """Return wordfreq's frequency, or 0 for a word with an edge apostrophe, which wordfreq strips."""
    return word_frequency(key, code) if key.strip("'") == key else 0.0


def _read_lists(path: Path) -> dict[str, set[str]]:
    lists: dict[str, set[str]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            words = lists[line.strip("[]")] = set()
        elif line and not line.startswith("#"):
            words.update(line.split())
    return lists


def _read_idioms(code: str) -> list[str]:
    text = (_DATA_DIRECTORY / f"phrases-{code}.txt").read_text(encoding="utf-8")
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    return [idiom.strip() for idiom in " ".join(lines).split(",")]


def build_word_lists(corpora: Corpora, language: Language, output_directory: Path | None = None) -> dict[str, int]:
    """Write the words and phrases of `language`, and return their counts. `None` replaces the shipped files."""
    select_words = {"en": select_english_words, "pt": select_portuguese_words}[language.code]
    words = sorted(
        entry
        for entry in select_words(corpora, language)
        if language.get_known_variants(entry.word) and not language.is_blocklisted(normalize_word(entry.word))
    )
    tables = {"words": words, "phrases": choose_phrases(corpora, words, _read_idioms(language.code), language)}
    for kind, entries in tables.items():
        shipped = get_entries_path(kind, language.code)
        write_entries(output_directory / shipped.name if output_directory else shipped, entries)
    return {kind: len(entries) for kind, entries in tables.items()}


def main() -> None:
    """Build one language's lists from JSON Lines files that have a `text` in each row."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lang", choices=list(LANGUAGES), default="en")
    parser.add_argument("--verse", type=Path, nargs="+", required=True, help="old poems")
    parser.add_argument("--prose", type=Path, nargs="+", required=True, help="plain modern sentences")
    parser.add_argument("--songs", type=Path, nargs="*", help="modern songs (default for English: the project's own)")
    parser.add_argument("--out", type=Path, help="a directory (default: replace the shipped lists)")
    arguments = parser.parse_args()
    own_songs = {"en": sorted(_SONG_DIRECTORY.glob("*.jsonl"))}.get(arguments.lang, [])
    songs = own_songs if arguments.songs is None else arguments.songs
    corpora = Corpora(Corpus(arguments.verse), Corpus(arguments.prose), Corpus(songs))
    print(build_word_lists(corpora, get_language(arguments.lang), arguments.out))


if __name__ == "__main__":
    main()
