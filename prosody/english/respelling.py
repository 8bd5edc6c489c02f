"""Conversion between ARPAbet and respellings such as `shi-VAWN` and `neev`."""

import re
from collections.abc import Callable
from itertools import pairwise

from versebeat.prosody.english.phonology import VOWELS, Phonemes, count_syllables, is_vowel


def _parse_mapping(pairs: str) -> dict[str, str]:
    return {left: right.replace("_", " ") for left, right in (pair.split("=") for pair in pairs.split())}


_SPELLINGS = _parse_mapping(
    """AA=ah AE=a AH=uh AO=aw AW=ow AY=y EH=e ER=ur EY=ay IH=i IY=ee OW=oh OY=oy UH=uu UW=oo
    B=b CH=ch D=d DH=dh F=f G=g HH=h JH=j K=k L=l M=m N=n NG=ng P=p R=r S=s SH=sh T=t TH=th V=v W=w Y=y Z=z ZH=zh"""
)
_GRAPHEME_PHONEMES = {grapheme: phoneme for phoneme, grapheme in _SPELLINGS.items()} | _parse_mapping(
    """eye=AY igh=AY ye=AY ie=AY ai=EY ey=EY ei=EY eh=EH ih=IH ea=IY o=AA oa=OW oe=OW oi=OY ou=AW au=AO u=AH ue=UW
    ew=UW er=ER ir=ER ar=AA_R or=AO_R air=EH_R eer=IH_R ear=IH_R oor=UH_R c=K ck=K kh=K ph=F qu=K_W x=K_S wh=W
    tch=CH dge=JH dj=JH nk=NG_K"""
)
_GRAPHEME_PHONEMES |= {"y": "Y"}
_FINAL_VOWELS = _parse_mapping("a=AH e=IY o=OW u=UW")
_BEFORE_SILENT_E = _parse_mapping("a=EY e=IY i=AY o=OW u=UW y=AY")
_GRAPHEME = re.compile("|".join(sorted(_GRAPHEME_PHONEMES, key=len, reverse=True)))
_SILENT_E = re.compile(r"([^aeiou]*)([aeiouy])([^aeiouy]|th)e")
_SILENT_LETTERS = re.compile(r"^(?:kn|wr|gn|ps)|(?<!i)gh|mb$|c[eiy]")
_ONSET = re.compile(r"(?:(?:S )?[PTK] [RW]|(?:S )?[PK] [LY]|[BGF] [RLY]|D R|TH R|S [PTKLMNW]|[MV] Y|(?!NG)\w+)$")
_DISAMBIGUATION_RULES = [("ir", "eer"), ("(?<!e)er", "air"), ("(?<!e)e$", "eh"), ("^y(?![aeiou])", "eye")]
_SHORT_VOWELS = frozenset(["AE1", "AE2", "AE0", "EH1", "EH2", "IH1", "UH1"])


def format_respelling(phonemes: Phonemes) -> str:
    """Return `phonemes` as hyphenated syllables, with the stressed one in capitals.

    >>> format_respelling(("SH", "IH0", "V", "AO1", "N")), format_respelling(("W", "AY1", "N", "D"))
    ('shi-VAWN', 'wynd')
    """
    vowels = [index for index, phoneme in enumerate(phonemes) if is_vowel(phoneme)]
    starts = [0, *(_find_syllable_start(phonemes, previous_vowel, vowel) for previous_vowel, vowel in pairwise(vowels))]
    syllables = []
    for start, end in pairwise([*starts, len(phonemes)]):
        text = _respell_syllable(phonemes[start:end])
        stressed = len(starts) > 1 and any(phoneme.endswith("1") for phoneme in phonemes[start:end])
        syllables.append(text.upper() if stressed else text)
    return "-".join(syllables)


def _find_syllable_start(phonemes: Phonemes, previous_vowel: int, vowel: int) -> int:
    """Return the index of the maximal onset of `vowel`, leaving one consonant as the coda of a short vowel."""
    cluster = phonemes[previous_vowel + 1 + (phonemes[previous_vowel] in _SHORT_VOWELS) : vowel]
    size = next((size for size in (3, 2, 1) if size <= len(cluster) and _ONSET.match(" ".join(cluster[-size:]))), 0)
    return vowel - size


def _respell_syllable(syllable: Phonemes) -> str:
    text = "".join(_SPELLINGS[phoneme.rstrip("012")] for phoneme in syllable)
    for letters, replacement in _DISAMBIGUATION_RULES:
        text = re.sub(letters, replacement, text)
    return text


def has_stress_mark(text: str) -> bool:
    """Return whether `text` mixes upper-case and lower-case syllables, as only a respelling does."""
    syllables = text.split("-")
    return any(map(str.isupper, syllables)) and any(map(str.islower, syllables))


def parse_respelling(text: str, look_up_entries: Callable[[str], list[Phonemes]]) -> Phonemes:
    """Return the phonemes of `text`, or `()` if it is no respelling. Without capitals, the first syllable is stressed.

    `look_up_entries` returns the lexicon's pronunciations, for a syllable that is spelled as a word, such as `knee`.
    """
    syllables = re.findall(r"[^\s·-]+", text)
    stressed = [index for index, syllable in enumerate(syllables) if syllable.isupper()]
    if len(stressed) in (0, len(syllables)):
        stressed = [0]
    phonemes: list[str] = []
    for index, syllable in enumerate(map(str.lower, syllables)):
        segment = _parse_syllable(syllable)
        if _SILENT_LETTERS.search(syllable) or sum(phoneme in VOWELS for phoneme in segment) != 1:
            words = [entry for entry in look_up_entries(syllable) if count_syllables(entry) == 1]
            segment = [phoneme.rstrip("012") for phoneme in words[0]] if words else segment
        vowels = [offset for offset, phoneme in enumerate(segment) if phoneme in VOWELS]
        if not vowels:
            return ()
        for offset in vowels:
            segment[offset] += "1" if index in stressed and offset == vowels[0] else "0"
        phonemes += segment
    return tuple(phonemes)


def _parse_syllable(syllable: str) -> list[str]:
    """Return the phonemes of `syllable` without stress digits, or `[]` if it has a character outside a-z."""
    if (silent_e := _SILENT_E.fullmatch(syllable)) and syllable != "eye":
        onset, vowel, coda = silent_e.groups()
        return [*_parse_consonants(onset), _BEFORE_SILENT_E[vowel], *_parse_consonants(coda.replace("c", "s"))]
    graphemes = _GRAPHEME.findall(re.sub(r"([^aeiou])\1", r"\1", syllable))
    if not re.fullmatch("[a-z]+", syllable) or not graphemes:
        return []
    if re.match(r"ye[a-z]", syllable):  # In `yes`, y is a consonant.
        return ["Y", *_parse_syllable(syllable[1:])]
    phonemes = [_GRAPHEME_PHONEMES[grapheme] for grapheme in graphemes]
    if graphemes[-1] in _FINAL_VOWELS:
        phonemes[-1] = _FINAL_VOWELS[graphemes[-1]]
    for index, grapheme in enumerate(graphemes):
        if grapheme == "y" and not "".join(graphemes[index + 1 :]).startswith(tuple("aeiou")):
            phonemes[index] = "AY"
    return " ".join(phonemes).split()


def _parse_consonants(letters: str) -> list[str]:
    return " ".join(_GRAPHEME_PHONEMES[grapheme] for grapheme in _GRAPHEME.findall(letters)).split()
