"""Portuguese rhyme: the same phonemes from the stressed vowel on, or the same vowels for a near rhyme."""

import re
from collections.abc import Sequence

from versebeat.prosody.portuguese.syllables import extract_rhyme
from versebeat.prosody.pronunciation import Pronunciation
from versebeat.prosody.rhyme import Rhymer, parse_consonant_table

# The letters are those of `Pronunciation.rhyme`.
_CONSONANTS = """
    stop      labial   p b
    stop      alveolar t d
    stop      velar    c g
    fricative labial   f v
    fricative alveolar ç z
    fricative coda     s -
    fricative palatal  x j
    nasal     labial   - m
    nasal     alveolar - n
    nasal     palatal  - nh
    liquid    alveolar - l
    liquid    palatal  - lh
    liquid    tap      - r
    liquid    velar    - rr
    glide     labial   - w
    glide     palatal  - y
"""
_PHONEME = re.compile(r"[ln]h|rr|[^h]")
_GLIDES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"gu(?=[ei])", "g"),
        (r"qu?", "cw"),
        (r"(?<=[aeouãõ])i|(?<=[ãõ])e", "y"),
        (r"(?<=[aeio])u|(?<=[gã])u|(?<=ã)o", "w"),
    ]
]
# Common Brazilian variants of an ending: papel as céu, and paz as mais.
_BRAZILIAN_VARIANTS = [(re.compile(r"l$"), "w"), (re.compile(r"^([aeou]) s$"), r"\1 y s")]
_ADD_ACUTE_ACCENT = str.maketrans("aeiou", "áéíóú")


class PortugueseRhymer(Rhymer):
    """Portuguese rhyme rules over spellings. Open and closed vowels are equivalent, as in classical verse.

    >>> from versebeat.prosody.portuguese.lexicon import PortugueseLexicon
    >>> mesa, beleza, pressa = ([[PortugueseLexicon().reading(word)]] for word in ("mesa", "beleza", "pressa"))
    >>> PortugueseRhymer().classify_rhyme(mesa, beleza), PortugueseRhymer().classify_rhyme(mesa, pressa)
    ('perfect', 'near')
    """

    consonants = parse_consonant_table(_CONSONANTS)
    suffixes = frozenset("sr")

    def _extract_endings(self, pronunciations: Sequence[Pronunciation]) -> list[str]:
        last = pronunciations[-1]
        spellings = [last.rhyme]
        if last.stress == "x" and len(pronunciations) > 1:  # An enclitic pronoun joins its verb: amar-te, parte.
            verb = pronunciations[-2].rhyme
            spellings.append(extract_rhyme(verb[:1].translate(_ADD_ACUTE_ACCENT) + verb[1:] + last.phonemes[0]))
        endings = [_convert_to_phonemes(spelling) for spelling in spellings if spelling]
        return endings + [regex.sub(variant, ending) for ending in endings for regex, variant in _BRAZILIAN_VARIANTS]

    def _compute_families(self, syllables: list[tuple[str, ...]]) -> list[str]:
        """Group the endings whose stressed vowels and last vowels are the same."""
        first, last = syllables[0][0], syllables[-1][0]
        return [f"{first} {last} {len(syllables)}"]


def _convert_to_phonemes(spelling: str) -> str:
    for pattern, replacement in _GLIDES:
        spelling = pattern.sub(replacement, spelling)
    return " ".join(_PHONEME.findall(spelling))
