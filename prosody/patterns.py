"""Rhythm patterns and their parser."""

import re
from functools import lru_cache
from typing import NamedTuple

from versebeat.prosody.language import Language, get_language
from versebeat.prosody.pronunciation import convert_cv_to_beat
from versebeat.prosody.tokenization import split_words
from versebeat.utils.errors import InputError

MAX_PATTERN_LENGTH = 96
MAX_SYLLABLES = 32
_ALPHABETS = {"beat": "[01]+", "cv": "(?:[CV]|SV)+|[cv]+"}
_LIKE_SPEC = re.compile(r"like\s*=(.*)", re.IGNORECASE)
_EXPECTED_FORMS = "a beat (110), scat (da-dum), consonants and vowels (CVCVC), stress (x/ or da-DUM) or like=WORDS"


class Pattern(NamedTuple):
    """A rhythm pattern.

    Attributes:
       kind: `beat` (1, 0), `cv` (C, V) or `stress` (/, x, and ? for either).
       symbols: The pattern's symbols.
       rests: The indices of syllables that follow a rest (written `,`) and so must start a word.
       held: The indices of syllables on long or high notes (written with `_`), which prefer a content word.
       glottal_stops: The indices of each `C` that was written `S`, the first paper's mark before a word-initial
           vowel. Only its CV models use them.

    """

    kind: str
    symbols: str
    rests: tuple[int, ...] = ()
    held: tuple[int, ...] = ()
    glottal_stops: tuple[int, ...] = ()

    def __str__(self) -> str:
        return "".join(
            "," * (index in self.rests) + ("S" if index in self.glottal_stops else symbol) + "_" * (index in self.held)
            for index, symbol in enumerate(self.symbols)
        )

    def slice_symbols(self, start: int, end: int) -> Pattern:
        """Return the pattern of `symbols[start:end]`."""
        rests = tuple(index - start for index in self.rests if start < index < end)
        held = tuple(index - start for index in self.held if start <= index < end)
        return Pattern(self.kind, self.symbols[start:end], rests, held)

    @property
    def syllable_count(self) -> int:
        """The number of syllables. A `beat` or `cv` pattern does not count a vowel in hiatus, as in `lion`."""
        return len(self.symbols) if self.kind == "stress" else convert_cv_to_beat(self.symbols).count("1")


def parse_pattern(spec: str, language: Language | None = None) -> Pattern:
    """Parse `spec` in any pattern notation. `language` pronounces the words of `like=`; `None` is English.

    >>> parse_pattern("da-dam").symbols, parse_pattern("da-DUM").symbols, parse_pattern("like=river").symbols
    ('110', 'x/', '11')
    >>> parse_pattern("x/_, x/")
    Pattern(kind='stress', symbols='x/x/', rests=(2,), held=(1,), glottal_stops=())
    """
    pattern = _parse_spec(spec.strip(), language)
    if not pattern.symbols:
        raise InputError(f"expected {_EXPECTED_FORMS}")
    if len(pattern.symbols) > MAX_PATTERN_LENGTH or (pattern.kind == "stress" and len(pattern.symbols) > MAX_SYLLABLES):
        raise InputError(f"a pattern is limited to {MAX_PATTERN_LENGTH} symbols, or {MAX_SYLLABLES} of stress")
    return pattern


def _parse_spec(spec: str, language: Language | None) -> Pattern:
    if match := _LIKE_SPEC.fullmatch(spec):
        line = (language or get_language()).pronounce_line(split_words(match[1]))
        return Pattern("beat", "".join(variants[0].beat for variants in line))
    return _parse_literal(spec)


@lru_cache(maxsize=1000)
def _parse_literal(spec: str) -> Pattern:
    """Parse a `spec` in symbols or scat, which is independent of the language."""
    joined = re.sub(r"[\s|-]", "", spec)
    if re.fullmatch(r"(?:[xX/?]_?,?)+", joined):
        return _parse_stress(joined.lower())
    for kind, alphabet in _ALPHABETS.items():
        if re.fullmatch(alphabet, joined):
            glottal_stops = tuple(index for index, symbol in enumerate(joined) if symbol == "S")
            return Pattern(kind, joined.upper().replace("S", "C"), glottal_stops=glottal_stops)
    return _parse_scat(re.findall(r"[^\s|-]+", spec)) if re.fullmatch("[A-Za-z]+", joined) else Pattern("beat", "")


def _parse_stress(spec: str) -> Pattern:
    syllables = re.findall(r"[x/?]_?,?", spec.rstrip(","))
    rests = tuple(index + 1 for index, syllable in enumerate(syllables) if "," in syllable)
    held = tuple(index for index, syllable in enumerate(syllables) if "_" in syllable)
    return Pattern("stress", "".join(syllable[0] for syllable in syllables), rests, held)


def _parse_scat(syllables: list[str]) -> Pattern:
    vowel = r"[aeiou]|y(?![aeiou])"
    nuclei = [re.findall(f"(?:{vowel})+", syllable, re.IGNORECASE) for syllable in syllables]
    if not all(nuclei):
        return Pattern("beat", "")
    if "".join(syllables).islower():
        cv_patterns = [re.sub("[a-z]", "C", re.sub(vowel, "V", syllable)) for syllable in syllables]
        return Pattern("beat", convert_cv_to_beat("".join("C" * cv.startswith("V") + cv for cv in cv_patterns)))
    if any(syllable.istitle() and len(syllable) > 1 for syllable in syllables):
        raise InputError(
            "write scat in lower case for a beat (da-dum), or whole syllables in capitals for stress (da-DUM)"
        )
    return Pattern("stress", "".join("/" if nucleus.isupper() else "x" for group in nuclei for nucleus in group))
