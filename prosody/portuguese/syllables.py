"""Portuguese syllables, stress and rhyme by spelling rules. Words are in lower case with composed accents."""

import re
from typing import NamedTuple

VOWELS = "aeiouyáéíóúâêôãõàèìòùïüäëöîû"
_ACCENTED = "áéíóúâêô"
_GRAPHEME = re.compile(rf"[gq][uü](?=[{VOWELS}])|[cln]h|[stp]h|.")
_ONSET = re.compile(r"[bcfgkptv]l|[bcdfgkptv]r|thr|chr")
_WEAK_ENDING = re.compile(r"(?:[aeoy]s?|[ae]m|ens)$")
_CANONICAL_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=[aeiouáéíóúâêôãõ])s(?=[aeiou])", "z"),
        (r"z$", "s"),
        (r"ss|[sx]?c(?=[ei])|s?ç", "ç"),
        (r"qu(?=[ei])|k", "c"),
        (r"g(?=[ei])", "j"),
        (r"ch", "x"),
        (r"(?<=[éê])m$", "n"),
        (r"m(?=[^aeiou]|$)", "n"),
        (r"(?<=[^r])([lnmt])\1", r"\1"),
    ]
]
_REMOVE_ACCENTS = str.maketrans("áéíóúâêôàèìòùïüy", "aeiouaeoaeiouiui")


class WrittenSyllable(NamedTuple):
    """The letters of a syllable's onset, nucleus and coda."""

    onset: str
    nucleus: str
    coda: str


def parse_syllables(word: str) -> list[WrittenSyllable]:
    """Split `word` into syllables. A word with no vowel has none."""
    graphemes = _GRAPHEME.findall(word)
    nuclei: list[list[int]] = []
    for index, grapheme in enumerate(graphemes):
        if grapheme not in VOWELS:
            continue
        if nuclei and nuclei[-1] == [index - 1] and _is_glide(graphemes, index):
            nuclei[-1].append(index)
        else:
            nuclei.append([index])
    starts = [0] + [_find_onset_start(graphemes, nucleus[0]) for nucleus in nuclei[1:]]
    return [
        WrittenSyllable(
            "".join(graphemes[start : nucleus[0]]),
            "".join(graphemes[nucleus[0] : nucleus[-1] + 1]),
            "".join(graphemes[nucleus[-1] + 1 : end]),
        )
        for nucleus, start, end in zip(nuclei, starts, [*starts[1:], len(graphemes)], strict=False)
    ]


def split_syllables(word: str) -> list[str]:
    """Return the dictionary syllables of `word`: gló-ri-a has three, though verse gives it two.

    >>> split_syllables("saudade"), split_syllables("rainha")
    (['sau', 'da', 'de'], ['ra', 'i', 'nha'])
    """
    return ["".join(syllable) for syllable in parse_syllables(word)]


def find_stressed_syllable(parts: list[WrittenSyllable]) -> int:
    """Return the index of the stressed syllable in `parts`."""
    accented_indices = [index for index, part in enumerate(parts) if not set(part.nucleus).isdisjoint(_ACCENTED)]
    last = len(parts) - 1
    if accented_indices and accented_indices[-1] >= last - 2:
        return accented_indices[-1]
    ending = parts[-1].nucleus + parts[-1].coda
    return max(last - 1, 0) if _WEAK_ENDING.fullmatch(ending) else last


def get_stress_from_end(word: str) -> int:
    """Return the 1-based index of the stressed syllable from the end of `word`, or 0 if it has no vowel.

    >>> get_stress_from_end("amor"), get_stress_from_end("casa"), get_stress_from_end("pássaro")
    (1, 2, 3)
    """
    parts = parse_syllables(word)
    return len(parts) - find_stressed_syllable(parts) if parts else 0


def extract_rhyme(word: str) -> str:
    """Return the canonical spelling of `word` from the stressed vowel on.

    Open and closed vowels are equivalent, as in classical verse.

    >>> extract_rhyme("mesa") == extract_rhyme("beleza"), extract_rhyme("mesa") == extract_rhyme("pressa")
    (True, False)
    """
    parts = parse_syllables(word)
    if not parts:
        return ""
    first, *rest = parts[find_stressed_syllable(parts) :]
    ending = first.nucleus + first.coda + "".join(map("".join, rest))
    for pattern, replacement in _CANONICAL_SPELLINGS:
        ending = pattern.sub(replacement, ending)
    return ending.translate(_REMOVE_ACCENTS)


def _is_glide(graphemes: list[str], index: int) -> bool:
    """Return whether the vowel at `index` forms a diphthong with the preceding one."""
    previous, vowel = graphemes[index - 1], graphemes[index]
    following = "".join(graphemes[index + 1 : index + 3])
    if previous in "ãõ":
        return vowel in "eoi"
    if vowel == "o":
        return graphemes[:2] == ["a", "o"] and graphemes[2:] in ([], ["s"])
    if vowel not in "iuy" or vowel == previous:
        return False
    # A hiatus has no written accent before nh, before a coda consonant, and in -iu.
    return not re.match(rf"nh|[lmnrz](?![{VOWELS}hr])|[mn]r|u$", following)


def _find_onset_start(graphemes: list[str], nucleus: int) -> int:
    """Return the index in `graphemes` at which the non-initial syllable of `nucleus` starts."""
    if graphemes[nucleus - 1] in VOWELS:
        return nucleus
    return nucleus - 2 if _ONSET.fullmatch(graphemes[nucleus - 2] + graphemes[nucleus - 1]) else nucleus - 1
