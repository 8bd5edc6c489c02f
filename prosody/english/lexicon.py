"""English pronunciation lookup: the user's overrides, then the lexicon, derivation rules and the G2P model."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from os import PathLike
from pathlib import Path

from versebeat.prosody.english.derivation import PronunciationDeriver
from versebeat.prosody.english.overrides import Overrides, load_overrides, parse_phonemes
from versebeat.prosody.english.phonology import Phonemes, build_pronunciation
from versebeat.prosody.english.respelling import format_respelling, has_stress_mark, parse_respelling
from versebeat.prosody.english.text_normalization import expand_word, spell_letters
from versebeat.prosody.grammar.gzip_json import read_gzip_json
from versebeat.prosody.pronunciation import Pronunciation
from versebeat.prosody.tokenization import normalize_for_lookup, normalize_word, split_words, strip_accents
from versebeat.utils.errors import InputError
lazy from versebeat.prosody.english.numpy_g2p import load_g2p_model
lazy from versebeat.prosody.english.phonemizer import load_phonemizer

DATA_DIRECTORY = Path(__file__).parent / "data"
_CACHE_SIZE = 300_000


@cache
def load_lexicon_entries() -> Mapping[str, str]:
    """Return the compiled lexicon: each word's ARPAbet pronunciations, separated by `|`."""
    return dict(read_gzip_json(DATA_DIRECTORY / "lexicon.json.gz"))


@cache
def load_common_words() -> frozenset[str]:
    """Return the common English words, excluding names and abbreviations."""
    return frozenset(read_gzip_json(DATA_DIRECTORY / "common.json.gz"))


class Lexicon:
    """English pronunciations. Words may have any case and any apostrophe character.

    Args:
       overrides: The user's pronunciations, as a mapping or the path of a file. A value is ARPAbet (`W IH1 N D`),
           the 1-based number of a lexicon entry, homophones, or a respelling such as `shi-VAWN`.
       phonemizer: A DeepPhonemizer checkpoint for words that no rule covers. `None` selects the bundled model.

    >>> Lexicon({"wind": 2}).reading("wind").rhyme
    'IH N D'

    """

    def __init__(self, overrides: Overrides | None = None, phonemizer: str | PathLike[str] | None = None) -> None:
        self._phonemizer_path = Path(phonemizer) if phonemizer else None
        if self._phonemizer_path and not self._phonemizer_path.exists():
            raise InputError(f"there is no pronunciation model at {phonemizer}")
        self._cache: dict[str, tuple[Pronunciation, ...]] = {}
        self._deriver = PronunciationDeriver(self._look_up_entries, self._is_common_word)
        self.overrides: dict[str, list[Phonemes]] = {}
        entries = load_overrides(overrides)
        self.overrides = {normalize_word(word): self._parse_override(word, value) for word, value in entries.items()}
        self._cache.clear()

    def reading(self, word: str) -> Pronunciation:
        """Look up the first dictionary pronunciation of a word, regardless of sense.

        Args:
           word: One word. If it is unknown, its pronunciation is derived by rule or predicted.

        Returns:
           A `Pronunciation`, with `phonemes`, `beat`, `cv`, `stress`, `rhyme` and `source`.

        >>> Lexicon().reading("spirit").beat
        '0110'

        """
        return self.get_pronunciations(word)[0]

    def get_pronunciations(self, word: str) -> tuple[Pronunciation, ...]:
        """Return at least one pronunciation of `word`, in the order that overrides number them."""
        return self._cache.get(word) or self.look_up_words([word])[word]

    def look_up_words(self, words: Iterable[str]) -> dict[str, tuple[Pronunciation, ...]]:
        """Return the pronunciations of each of `words`, predicting the unknown ones in one batch."""
        results = {word: self._cache.get(word) or self.get_known_pronunciations(word) for word in dict.fromkeys(words)}
        unknown = [word for word, variants in results.items() if not variants]
        for word, pronunciation in zip(unknown, self.predict_pronunciations(unknown), strict=True):
            results[word] = self._cache[word] = (pronunciation,)
        return results

    def get_known_pronunciations(self, word: str) -> tuple[Pronunciation, ...]:
        """Return the pronunciations of `word`, or `()` if they need the G2P model."""
        variants = self._cache.get(word)
        if variants is None:
            normalized_word = normalize_for_lookup(word)
            if len(self._cache) > _CACHE_SIZE:
                self._cache.clear()
            variants = self._cache[word] = self._find_pronunciations(normalized_word)
        return () if variants and variants[0].source in ("guessed", "unknown") else variants

    def predict_pronunciations(self, words: Iterable[str]) -> list[Pronunciation]:
        """Return the G2P model's pronunciation of each of `words`, even if the lexicon has it."""
        words = [normalize_for_lookup(word) for word in words]
        tokens = [[strip_accents(token) for token in next(iter(expand_word(word)), [word])] for word in words]
        spellings = {token for row in tokens for token in row if re.search("[a-z]", token)}
        predictions = self._run_model(spellings) if spellings else {}
        word_parts = [[predictions[token] for token in row if predictions.get(token)] for row in tokens]
        pairs = zip(words, word_parts, strict=True)
        return [build_pronunciation(word, parts, "guessed" if parts else "unknown") for word, parts in pairs]

    def _run_model(self, spellings: set[str]) -> dict[str, Phonemes]:
        model = load_phonemizer(self._phonemizer_path) if self._phonemizer_path else load_g2p_model()
        return model(spellings)

    def _is_common_word(self, normalized_word: str) -> bool:
        return normalized_word in self.overrides or normalized_word in load_common_words()

    def _look_up_entries(self, normalized_word: str) -> list[Phonemes]:
        if normalized_word in self.overrides:
            return [sum(self.overrides[normalized_word], ())]
        entry = load_lexicon_entries().get(normalized_word)
        return [tuple(transcription.split()) for transcription in entry.split("|")] if entry else []

    def _find_pronunciations(self, word: str) -> tuple[Pronunciation, ...]:
        variants = [build_pronunciation(word, self.overrides[word], "user")] if word in self.overrides else []
        if entry := load_lexicon_entries().get(word):
            variants += [build_pronunciation(word, [tuple(arpabet.split())], "lexicon") for arpabet in entry.split("|")]
        elif not variants:
            variants = [build_pronunciation(word, parts, "derived") for parts in self._derive_pronunciations(word)]
        unique: dict[Phonemes, Pronunciation] = {}
        for pronunciation in variants:
            unique.setdefault(pronunciation.phonemes, pronunciation)
        return tuple(unique.values())

    def _derive_pronunciations(self, normalized_word: str) -> list[list[Phonemes]]:
        forms = expand_word(normalized_word)
        if not forms and (derived := self._deriver(normalized_word)):
            return [[phonemes] for phonemes in derived]
        if re.fullmatch(r"[b-df-hj-np-tv-xz]{2,6}", normalized_word) and len(set(normalized_word)) > 1:
            forms = [spell_letters(normalized_word)]
        derived_forms = [[self._deriver(word) for word in form] for form in forms]
        return [[derived[0] for derived in form] for form in derived_forms if form and all(form)]

    def _parse_override(self, word: str, value: str) -> list[Phonemes]:
        if split_words(word) != [word] and normalize_word(word) not in load_lexicon_entries():
            raise InputError(f"give pronunciations one word at a time, without hyphens or spaces: {word!r}")
        if value.strip().isdecimal() and len(value) < 3:
            variants = self.get_pronunciations(word)
            if not 1 <= int(value) <= len(variants):
                raise InputError(f"{word!r} has no reading {value}: choose from 1 to {len(variants)}")
            return [variants[int(value) - 1].phonemes]
        if phonemes := parse_phonemes(word, value):
            return [phonemes]
        entries = self._look_up_entries(normalize_word(word))
        if matches := [phonemes for phonemes in entries if format_respelling(phonemes) == value]:
            return matches[:1]  # As `scan` shows it: wind=wind is not wind=wynd.
        parts = [self.get_known_pronunciations(part) for part in split_words(value)]
        if parts and all(parts) and not has_stress_mark(value):
            return [variants[0].phonemes for variants in parts]
        if phonemes := parse_respelling(value, self._look_up_entries):
            return [phonemes]
        forms = "a respelling such as shi-VAWN, words that sound the same, or ARPAbet"
        raise InputError(f"the pronunciation of {word!r} must be {forms}, not {value!r}")


@cache
def get_default_lexicon() -> Lexicon:
    """Return the shared `Lexicon` that has no overrides."""
    return Lexicon()
