"""Rhyme rules for sung American English."""

import re
from collections.abc import Sequence
from functools import lru_cache

from versebeat.prosody.english.phonology import is_vowel
from versebeat.prosody.pronunciation import Pronunciation
from versebeat.prosody.rhyme import UNSTRESSED_PREFIX, Rhymer, parse_consonant_table

_CONSONANTS = """
    stop      labial   P  B
    stop      alveolar T  D
    stop      velar    K  G
    stop      palatal  CH JH
    fricative labial   F  V
    fricative dental   TH DH
    fricative alveolar S  Z
    fricative palatal  SH ZH
    fricative glottal  HH -
    nasal     labial   -  M
    nasal     alveolar -  N
    nasal     velar    -  NG
    lateral   alveolar -  L
    glide     alveolar -  R
    glide     labial   -  W
    glide     palatal  -  Y
"""
_MAX_ENDING_SYLLABLES = 5


def _compile_rules(*rules: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]


# Phonemes that CMUdict transcribes in two ways, or that most Americans have merged.
_MERGER_RULES = _compile_rules(
    (r"AO(?! R)", "AA"),  # dawn, on
    (r"IY(?= R| NG)", "IH"),  # here, year
    (r"UW R", "UH R"),  # poor, tour
    (r"(?:AE|EY) R", "EH R"),  # marry, merry
    (r"OW R", "AO R"),
    (r"(?:AH|ER) R", "ER"),
    (r"(?<= )(?:IH|UH)(?! R)", "AH"),  # after the stress: roses, Moses
    (r"N T S\b", "N S"),  # prints, prince
    (r"N D Z\b", "N Z"),  # friends, lens
    (r"M P (?=[TS]\b)", "M "),  # tempt, dreamt
)
# Sung variants of an ending. Each rule applies to the result of the previous one.
_VARIANT_RULES = _compile_rules(
    (r"^(AY|AW|OY) ER", r"\1 R"),  # higher, fire
    (r"^UW ER", "UH R"),  # newer, doer
    (r"^IY ER", "IH R"),  # freer, here
    (r"^(AY|AW|OY|UW|IY|EY|ER) AH L(?=(?: [DZ])?$)", r"\1 L"),  # loyal, oil
)
# A syllable promoted to a strong position keeps its full vowel, or else takes any short vowel.
_FULL_VOWELS = ("IY0", "OW0", "UW0")
_SHORT_VOWELS = ("IH", "EH", "AH")
# Vowels that make a slant rhyme before the same consonants: feel and still, love and move, home and come.
_NEAR_VOWEL_PAIRS = ("IY IH", "IH EH", "EH EY", "EH AE", "AH AA", "AH OW", "AH UH", "AH UW", "UH UW", "AA OW")


class EnglishRhymer(Rhymer):
    """English rhyme rules over ARPAbet.

    >>> from versebeat.prosody.language import get_language
    >>> EnglishRhymer().classify_rhyme(*get_language().pronounce_lines([["know", "it"], ["poet"]]))
    'perfect'
    """

    consonants = parse_consonant_table(_CONSONANTS)
    suffixes = frozenset(["S", "Z", "D", "T"])

    def _extract_endings(self, pronunciations: Sequence[Pronunciation]) -> list[str]:
        phonemes = _join_phonemes(pronunciations)
        vowels = [index for index, phoneme in enumerate(phonemes) if is_vowel(phoneme)][-_MAX_ENDING_SYLLABLES:]
        if not vowels:
            return [" ".join(pronunciations[-1].phonemes)]  # A hum.
        endings = []
        for start in reversed(vowels):
            if _is_stressed(phonemes, start):
                endings += _generate_ending_variants(phonemes, start)
        return endings + _extract_unstressed_endings(pronunciations[-1].phonemes)

    def _compute_families(self, syllables: list[tuple[str, ...]]) -> list[str]:
        """Group endings with the same vowels, or with near first vowels and an identical remainder."""
        (vowel, *coda), *remainder = syllables
        has_coda_r = coda[:1] == ["R"] and (coda[1:] or not remainder)
        if has_coda_r and vowel != "AO":  # AO comes only before R.
            vowel += "R"  # A coda R colours its vowel: heart is not near hot.
        vowels = [vowel, *("AH" if syllable[0] == "ER" else syllable[0] for syllable in remainder)]
        families = [" ".join(vowels)]
        if remainder and remainder[-1][:2] == ("AH", "NG"):
            families.append(" ".join([*vowels[:-1], "IY"]))  # waiting, lady
        if coda:
            rest = " ".join(coda + [phoneme for syllable in remainder for phoneme in syllable])
            families += [f"{pair}: {rest}" for pair in _NEAR_VOWEL_PAIRS if vowel in pair.split()]
        return families


def _join_phonemes(pronunciations: Sequence[Pronunciation]) -> list[str]:
    """Concatenate the phonemes of words. An unstressed word loses its initial H: hold her, shoulder."""
    phonemes = list(pronunciations[0].phonemes)
    for pronunciation in pronunciations[1:]:
        drops_h = pronunciation.stress == "x" and pronunciation.phonemes[0] == "HH"
        phonemes += pronunciation.phonemes[1:] if drops_h else pronunciation.phonemes
    return phonemes


def _is_stressed(phonemes: Sequence[str], index: int) -> bool:
    """Return whether the vowel at `index` is stressed, ignoring the final secondary stress of `tomorrow` in CMUdict."""
    if phonemes[index] in ("OW2", "IY2") and phonemes[index + 1 :] in ([], ["Z"], ["D"]):
        previous_vowels = [phoneme for phoneme in phonemes[:index] if is_vowel(phoneme)]
        return not previous_vowels or not previous_vowels[-1].endswith("1")
    return not phonemes[index].endswith("0")


def _generate_ending_variants(phonemes: Sequence[str], start: int) -> list[str]:
    variants = [_canonicalize_ending(phonemes[start:])]
    for pattern, replacement in _VARIANT_RULES:
        variants.append(pattern.sub(replacement, variants[-1]))
    if variants[0].startswith("UH R") and phonemes[start - 1 : start] != ["Y"]:
        variants.append("AO" + variants[0].removeprefix("UH"))  # Poor may be sung as pour, but pure may not.
    return variants


def _extract_unstressed_endings(phonemes: Sequence[str]) -> list[str]:
    """Return the endings of an unstressed last syllable. It is promoted if the preceding syllable is unstressed too."""
    vowels = [index for index, phoneme in enumerate(phonemes) if is_vowel(phoneme)]
    if len(vowels) < 2 or _is_stressed(list(phonemes), vowels[-1]):
        return []
    vowel, *coda = phonemes[vowels[-1] :]
    is_promoted = len(vowels) > 2 and phonemes[vowels[-2]].endswith("0")
    if is_promoted and vowel in _FULL_VOWELS:
        return [_canonicalize_ending([vowel, *coda])]  # memory, me
    if is_promoted and vowel in ("AH0", "IH0") and coda:
        return [UNSTRESSED_PREFIX + _canonicalize_ending([short, *coda]) for short in _SHORT_VOWELS]  # happiness, less
    return [] if vowel == "AH0" else [UNSTRESSED_PREFIX + _canonicalize_ending([vowel, *coda])]


def _canonicalize_ending(phonemes: Sequence[str]) -> str:
    return _apply_mergers(" ".join([phoneme.rstrip("012") for phoneme in phonemes]))


@lru_cache(maxsize=50_000)
def _apply_mergers(ending: str) -> str:
    for pattern, replacement in _MERGER_RULES:
        ending = pattern.sub(replacement, ending)
    return ending
