"""Rule-based Portuguese pronunciations, with number expansion and the user's respellings."""

import re
from collections.abc import Iterable
from functools import lru_cache

lazy from num2words import num2words

from versebeat.prosody.english.overrides import Overrides, load_overrides
from versebeat.prosody.portuguese.syllables import (
    WrittenSyllable,
    extract_rhyme,
    find_stressed_syllable,
    parse_syllables,
)
from versebeat.prosody.portuguese.words import UNSTRESSED
from versebeat.prosody.pronunciation import Pronunciation
from versebeat.prosody.tokenization import normalize_for_lookup, normalize_word, split_normalized_words, split_words
from versebeat.utils.errors import InputError

_EXPANSIONS = {"&": "e", "+": "mais", "@": "arroba", "%": "por cento", "dr": "doutor", "dra": "doutora", "sr": "senhor"}
_EXPANSIONS |= {"sra": "senhora", "vc": "você", "q": "que", "pq": "porque"}
_LETTERS = "bê cê dê éfe gê agá jota cá éle ême êne pê quê érre ésse tê vê dábliu xis zê"
_LETTER_NAMES = dict(zip("bcdfghjklmnpqrstvwxz", _LETTERS.split(), strict=True))
_MAX_DIGIT_COUNT = 15


class PortugueseLexicon:
    """Portuguese pronunciations, whose `phonemes` are the written syllables.

    Args:
        overrides: Respellings of words that the rules get wrong, such as `{"design": "dizáin"}`, or a file of them.

    >>> PortugueseLexicon().reading("Coração").stress
    'xx/'

    """

    def __init__(self, overrides: Overrides | None = None) -> None:
        self.overrides: dict[str, Pronunciation] = {}
        for word, respelling in load_overrides(overrides).items():
            parts = split_normalized_words(respelling)
            is_pronounceable = parts and all(part.isalpha() and parse_syllables(part) for part in parts)
            if split_words(word) != [word] or not is_pronounceable:
                raise InputError(f"respell one Portuguese word at a time, as in design=dizáin, not {word}={respelling}")
            self.overrides[normalize_word(word)] = _build_pronunciation(parts, "user")

    def reading(self, word: str) -> Pronunciation:
        """Return the pronunciation of `word`."""
        normalized_word = normalize_for_lookup(word)
        return self.overrides.get(normalized_word) or _pronounce_by_rule(normalized_word)

    def get_known_pronunciations(self, word: str) -> tuple[Pronunciation, ...]:
        """Return the only pronunciation of `word`, or `()` if it has no Latin letters."""
        pronunciation = self.reading(word)
        return (pronunciation,) if pronunciation.stress else ()

    def look_up_words(self, words: Iterable[str]) -> dict[str, tuple[Pronunciation, ...]]:
        """Return the pronunciations of each of `words`."""
        return {word: (self.reading(word),) for word in dict.fromkeys(words)}


@lru_cache(maxsize=200_000)
def _pronounce_by_rule(normalized_word: str) -> Pronunciation:
    if normalized_word.isalpha() and normalized_word not in _EXPANSIONS and parse_syllables(normalized_word):
        return _build_pronunciation([normalized_word], "rules")
    if normalized_word in UNSTRESSED:
        return _build_pronunciation([normalized_word.replace("'", "")], "rules")
    tokens = re.findall(r"\d+|[^\W\d_]+|[&+@%]", re.sub(r"'|(?<=\d)\.(?=\d{3})", "", normalized_word))
    words = [word for token in tokens for word in _expand_token(token) if parse_syllables(word)]
    return _build_pronunciation(words, "unknown" if not words else "rules" if words == tokens else "derived")


def _expand_token(token: str) -> list[str]:
    """Return the spoken words for a number, a symbol or a consonant sequence."""
    if token.isdecimal():
        numbers = [token] if len(token) <= _MAX_DIGIT_COUNT else list(token)
        return [word for number in numbers for word in re.findall(r"\w+", num2words(int(number), lang="pt_BR"))]
    if token in _EXPANSIONS:
        return _EXPANSIONS[token].split()
    return [token] if parse_syllables(token) else [_LETTER_NAMES.get(letter, "") for letter in token]


def _build_pronunciation(words: list[str], source: str) -> Pronunciation:
    syllables: list[WrittenSyllable] = []
    stress = ""
    for word in words:
        parts = parse_syllables(word)
        stressed_index = -1 if word in UNSTRESSED else find_stressed_syllable(parts)
        stress += "".join("/" if index == stressed_index else "x" for index in range(len(parts)))
        syllables += parts
    cv = "".join(map(_convert_to_cv, syllables))
    cv = "C" * cv.startswith("V") + cv
    ending = extract_rhyme(words[-1]) if words else ""
    stress_classes = {"x": "w", "/": "m"}.get(stress, stress)
    slots = "?" if len(stress) == 1 else stress
    return Pronunciation(tuple(map("".join, syllables)), cv, stress, slots, ending, source, stress_classes)


def _convert_to_cv(syllable: WrittenSyllable) -> str:
    """Return the CV pattern of `syllable`. A digraph is one consonant, and a lone h is silent."""
    onset = re.sub("[uüh]", "", syllable.onset)
    return "C" * len(onset) + "V" * len(syllable.nucleus) + "C" * len(syllable.coda.replace("h", ""))
