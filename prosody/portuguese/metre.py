"""Portuguese poetic syllables: adjacent vowels may merge, and counting stops at the last stress."""

import re
from collections.abc import Sequence

from versebeat.prosody.portuguese.syllables import VOWELS
from versebeat.prosody.pronunciation import PoeticMetre, Pronunciation

_INITIAL_VOWEL = re.compile(rf"h?[{VOWELS}]")
_FALLING_DIPHTHONG = re.compile(r"[aeoáéóêô][iu]$|[ãõ].?$|iu$")
_SPLITTABLE_DIPHTHONGS = ("ai", "au")  # vai-da-de or va-i-da-de


def scan_line(pronunciations: Sequence[Pronunciation]) -> PoeticMetre:
    """Return the scansion of a line from the `pronunciations` of its words.

    >>> from versebeat.prosody.portuguese.lexicon import PortugueseLexicon
    >>> scan_line([PortugueseLexicon().reading(word) for word in "a lua acorda a cidade".split()]).syllables
    ['a', 'lu', 'a‿a', 'cor', 'da‿a', 'ci', 'da']
    """
    units = [
        (text, mark == "/", index == 0)
        for pronunciation in pronunciations
        for index, (text, mark) in enumerate(zip(pronunciation.phonemes, pronunciation.stress, strict=True))
    ]
    last_stress_index = max((index for index, unit in enumerate(units) if unit[1]), default=len(units) - 1)
    syllables: list[str] = []
    stresses: list[bool] = []
    min_count = max_count = last_stress_index + 1
    previous, is_post_tonic = "", False
    for text, is_stressed, is_word_initial in units[: last_stress_index + 1]:
        follows_vowel = bool(previous) and (previous[-1] in VOWELS or (previous == "com" and is_word_initial))
        has_hiatus = follows_vowel and _INITIAL_VOWEL.match(text)
        min_count -= bool(has_hiatus)
        max_count += not is_stressed and text.endswith(_SPLITTABLE_DIPHTHONGS)
        if has_hiatus and _is_merged_by_default(previous, stresses[-1], is_word_initial, is_post_tonic):
            syllables[-1] += "‿" * is_word_initial + text
            stresses[-1] |= is_stressed
        else:
            syllables.append(text)
            stresses.append(is_stressed)
        previous, is_post_tonic = text, is_stressed or (is_post_tonic and not is_word_initial)
    stress = "".join("/" if is_stressed else "x" for is_stressed in stresses)
    return PoeticMetre(syllables, stress, range(min_count, max_count + 1))


def _is_merged_by_default(
    previous: str, is_previous_stressed: bool, is_word_initial: bool, is_post_tonic: bool
) -> bool:
    """Return whether a weak vowel merges: across words always, within one if it is i or u or follows the stress."""
    if is_previous_stressed or previous == "com" or _FALLING_DIPHTHONG.search(previous):
        return False
    return is_word_initial or is_post_tonic or previous[-1] in "iu"
