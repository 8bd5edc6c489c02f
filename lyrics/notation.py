"""Recognizing plain-text music notation: chord symbols, chord lines and tablature."""

import re
from functools import lru_cache
from typing import Literal

_ACCIDENTAL = "[#b♯♭]"
_QUALITY = "(?:maj|Maj|min|dim|aug|[mM+°ºoøØΔ∆−-])"
_DEGREE = "(?:1[13]|[2-79])"
_EXTENSION = (
    rf"(?:(?:[Mm]aj?|mi|M|[Aa]dd|no|omit|dom|[#b♯♭+/Δ∆^-])?{_DEGREE}[M#b+-]?"  # maj7, add9, b5, 7M, /5-
    r"|[Ss]us|alt|dim|aug|[°º]"
    r"|\([\w#♯♭+,/.-]{1,16}\))"  # (b9), (4/9), (no3)
)
# "o" means diminished only before a degree, since it otherwise spells words such as "Go" and "Do".
_SUFFIX = rf"(?!o(?!7)){_QUALITY}?{_EXTENSION}{{0,5}}(?:/[A-Ha-h]{_ACCIDENTAL}?)?\*{{0,3}}"
CHORD = rf"[A-G]{_ACCIDENTAL}?{_SUFFIX}"
"""Regex for a root, a quality, extensions and a bass note, in English or Brazilian spelling."""
REPEAT = r"(?:[xX×]\s?\d{1,2}|\d{1,2}\s?[xX×])"

_CHORD = re.compile(rf"{CHORD}[~^]?|/[A-G]{_ACCIDENTAL}?|N\.?C\.?")
_AMBIGUOUS_CHORDS = frozenset(["A", "Am", "AM", "E", "Em", "EM", "A-", "E-"])
_ALTERNATE_NOTATION = re.compile(
    rf"(?:[a-hH](?:is|es)?|[A-G]is|D[oó]|R[eé]|Mi|F[aá]|Sol|L[aá]|Si|{_ACCIDENTAL}?[0-9]){_ACCIDENTAL}?{_SUFFIX}"
)
"""Chords in German, sol-fa or Nashville spelling, which look like words or numbers."""
_FILLER = re.compile(rf"\W*|[xX]|{REPEAT}|[xX\d]{{6}}|(?:[xX\d]{{1,2}}-){{5}}[xX\d]{{1,2}}|[DU]*(?:DU|UD)[DU]*")
"""Punctuation, repeat marks, fingerings and strumming patterns."""
_SEPARATOR = re.compile(r"[\s|]+|,(?![^\s()]{1,12}\))|(?<=\w)[-–>]+(?=[A-G])")
_DIRECTION = re.compile(r"(?<!\S)\([a-z][^()]*\)")
_CHORD_LINE_PREFILTER = re.compile(r"[A-G](?:[^a-z]|$|[bm](?![b-hj-z])|[bm]?(?:ma|sus|add|dim|aug|alt)|bm|o7)")
_SINGLE_SPACED = re.compile(r"\w \w")
_TABLATURE = re.compile(
    r"\s*(?:[A-Ha-h][#b]?|[A-Z]{2}(?=\s?\|))?\s{0,2}(?:[|:\[]|(?=[-\d]))"  # The string or drum.
    r"(?=.*--)[-|\dhpbrstvoxX/\\~()<>\[\]^.*=: ]*(?:[-\d]\|.*)?"
)

type _TokenType = Literal["chord", "chord or word", "maybe chord", "word", "filler"]


def is_chord(name: str) -> bool:
    """Return whether `name` is a chord symbol.

    >>> [is_chord(name) for name in ("F#m7(b5)/A", "Bº", "Fma7", "C7/5-", "Emma", "Go")]
    [True, True, True, True, False, False]
    """
    return bool(_CHORD.fullmatch(name))


def is_chord_line(text: str) -> bool:
    """Return whether `text` contains only chords, or mostly chords with the spacing of a chord line.

    >>> is_chord_line("Am   F   N.C."), is_chord_line("G  e  C  hold"), is_chord_line("Am I the one")
    (True, True, False)
    """
    text = text.strip().replace("\t", "  ").replace("\xa0", " ")
    is_spaced = "  " in text or "|" in text
    if not is_spaced and not _CHORD_LINE_PREFILTER.search(text):
        return False
    tokens = [token for token in _SEPARATOR.split(text) if token]
    token_types = list(map(_classify_token, tokens))
    if "chord" in token_types and "(" in text and _DIRECTION.search(text):
        token_types = list(map(_classify_token, _SEPARATOR.split(_DIRECTION.sub(" ", text))))
    word_count, ambiguous_count = token_types.count("word"), token_types.count("maybe chord")
    chord_count = token_types.count("chord") + token_types.count("chord or word")
    if not word_count and not ambiguous_count:
        return chord_count > 0
    if "chord" not in token_types:
        return not word_count and is_spaced and not _SINGLE_SPACED.search(text) and len(set(tokens)) > 1
    # Single letters in running text may be sung, as in "A B C, it's easy".
    is_notation = is_spaced or any(len(token) > 1 and _classify_token(token) == "chord" for token in tokens)
    if not word_count:
        return is_notation or chord_count > ambiguous_count
    margin = chord_count - word_count
    return is_notation and (margin > 0 or (margin == 0 and is_spaced and _classify_token(tokens[0]) != "word"))


def is_tablature(text: str) -> bool:
    """Return whether `text` is one line of a tablature staff.

    >>> is_tablature("e|--0--2h3--| x2"), is_tablature("G-----2--4--"), is_tablature("Ah-----")
    (True, True, False)
    """
    return "--" in text and bool(_TABLATURE.fullmatch(text))


@lru_cache(maxsize=10_000)
def _classify_token(token: str) -> _TokenType:
    stripped = token.lstrip("([.:").rstrip("]:" if len(token) == 2 else "].:")  # "A." is an initial.
    for name in (stripped, stripped.removesuffix(")")):
        if _CHORD.fullmatch(name):
            return "chord or word" if name in _AMBIGUOUS_CHORDS else "chord"
        if _FILLER.fullmatch(name):
            return "filler"
        if _ALTERNATE_NOTATION.fullmatch(name):
            return "maybe chord"
    return "word"
