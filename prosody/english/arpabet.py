"""Conversion of a G2P model's ARPAbet or IPA output to ARPAbet with stress digits."""

import re
from collections.abc import Sequence

from versebeat.prosody.english.phonology import PHONEMES, VOWELS, Phonemes, is_vowel

_IPA = dict(
    pair.split("=")
    for pair in """tʃ=CH dʒ=JH aɪ=AY aʊ=AW ɔɪ=OY eɪ=EY oʊ=OW əʊ=OW ɜɹ=ER əɹ=ER ɑ=AA ɒ=AA a=AA æ=AE ʌ=AH ə=AH ɐ=AH ɔ=AO
    ɛ=EH e=EH ɝ=ER ɚ=ER ɜ=ER ɪ=IH ɨ=IH i=IY o=OW ʊ=UH u=UW b=B d=D ð=DH f=F ɡ=G g=G h=HH k=K x=K l=L ɫ=L m=M n=N ŋ=NG
    p=P ɹ=R r=R s=S ʃ=SH t=T ɾ=T ʔ=T θ=TH v=V w=W ʍ=W j=Y z=Z ʒ=ZH""".split()
)
_IPA_SYMBOL = re.compile("|".join(["ˈ", "ˌ", *_IPA]))


def convert_to_arpabet(symbols: Sequence[str]) -> Phonemes:
    """Convert `symbols` to ARPAbet. Without a primary stress, the first vowel of the highest level gets it.

    >>> convert_to_arpabet(["[R]", "[IH]", "[V]", "[ER]"]), convert_to_arpabet("bɪˈliv")
    (('R', 'IH1', 'V', 'ER0'), ('B', 'IH0', 'L', 'IY1', 'V'))
    """
    tokens = [symbol.strip("[]") for symbol in symbols]
    if not all(token in PHONEMES or token in VOWELS for token in tokens):
        tokens = _IPA_SYMBOL.findall("".join(symbols).replace("\u0361", ""))
    phonemes, level = [], "0"
    for token in (_IPA.get(token, token) for token in tokens):
        if token in "ˈˌ":
            level = "1" if token == "ˈ" else "2"
        elif token in VOWELS:
            phonemes.append(token + level)
            level = "0"
        else:
            phonemes.append(token)
    vowels = [index for index, phoneme in enumerate(phonemes) if is_vowel(phoneme)]
    if vowels:
        primary_index = min(vowels, key=lambda index: "120".index(phonemes[index][-1]))
        phonemes[primary_index] = phonemes[primary_index][:-1] + "1"
    return tuple(phonemes)
