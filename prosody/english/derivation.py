"""Rule-based pronunciations of normalized words that are morphologically related to lexicon entries."""

import re
from collections.abc import Callable, Iterator

from versebeat.prosody.english.phonology import Phonemes, count_syllables, is_vowel
from versebeat.prosody.tokenization import strip_accents

MAX_DEPTH = 2


def _parse_affixes(table: dict[str, str]) -> dict[str, Phonemes]:
    return {spelling: tuple(phonemes.split()) for spelling, phonemes in table.items()}


_VOICELESS = frozenset({"P", "T", "K", "F", "TH", "S", "SH", "CH"})
_SIBILANTS = frozenset({"S", "Z", "SH", "ZH", "CH", "JH"})
# Suffixes before which a stem drops its e, doubles its consonant or changes y to i. `None` depends on the last phoneme.
_INFLECTIONS: dict[str, Phonemes | None] = {
    **dict.fromkeys(["'d", "ed", "es"]),
    **_parse_affixes({"ing": "IH0 NG", "in'": "IH0 N", "eth": "IH0 TH", "est": "IH0 S T", "'st": "S T", "er": "ER0"}),
    **_parse_affixes({"able": "AH0 B AH0 L", "ish": "IH0 SH", "y": "IY0"}),
}
_SUFFIXES: dict[str, Phonemes | None] = {
    **dict.fromkeys(["'s", "s"]),
    **_parse_affixes({"'ll": "AH0 L", "'ve": "AH0 V", "'re": "ER0", "n't": "AH0 N T", "'t": "T", "ly": "L IY0"}),
    **_parse_affixes({"ness": "N AH0 S", "less": "L AH0 S", "ful": "F AH0 L", "ment": "M AH0 N T", "ward": "W ER0 D"}),
    **_parse_affixes({"some": "S AH0 M"}),
}
_ENDINGS = _INFLECTIONS | _SUFFIXES
_PREFIXES = _parse_affixes(
    {"o'er": "AO2 R", "th'": "DH", "t'": "T", "d'": "D", "y'": "Y", "un": "AH0 N", "dis": "D IH0 S", "mis": "M IH0 S"}
    | {"re": "R IY0", "be": "B IH0", "en": "EH0 N", "em": "EH0 M", "over": "OW2 V ER0", "out": "AW2 T"}
    | {"under": "AH2 N D ER0", "up": "AH2 P", "fore": "F AO2 R"}
)
_LETTER_RUN = re.compile(r"([a-z])\1{2,}")  # looove, gooood
_SILENT_E_STEM = re.compile(r"(?:^|[^aeiou])[aeiouy][^aeiouwxy]$|[cgsuvz]$|th$")
_BRITISH_SPELLINGS = [
    (re.compile(british), american)
    for british, american in [
        (r"(?<=\w\w)our", "or"),
        (r"(?<=[tbgvc])re(?=s?$)", "er"),
        (r"(?<=[tbgvc])red$", "ered"),
        (r"(?<=\w{3}[iy])s(?=e|ing|ation)", "z"),
        (r"(?<=\w\w[aeio])ll(?=ed|ing|er|ous|or)", "l"),
        (r"(?<=\w{3})ence", "ense"),
        (r"(?<=\w)[ao]e(?=\w\w)", "e"),
        (r"(?<=[mp])oul", "ol"),
        (r"(?<=\w)lful", "llful"),
        (r"(?<=\w)lness", "llness"),
        (r"(?<=\w)xion", "ction"),
        (r"(?<=\w{3})ick$", "ic"),
        (r"grey", "gray"),
        (r"plough", "plow"),
    ]
]


class PronunciationDeriver:
    """Derives a word's pronunciation from related words.

    Args:
       look_up_entries: Returns the lexicon's pronunciations of a spelling, or `[]`.
       is_common: Distinguishes common words from names, which are unreliable stems.

    """

    def __init__(self, look_up_entries: Callable[[str], list[Phonemes]], is_common: Callable[[str], bool]) -> None:
        self._look_up_entries = look_up_entries
        self._is_common = is_common

    def __call__(self, word: str, max_depth: int = MAX_DEPTH) -> list[Phonemes]:
        """Return the pronunciations of `word` reachable by at most `max_depth` rules, preferring fewer."""
        if entries := self._look_up_entries(word):
            return entries
        rules = [self._derive_unaccented, self._derive_respelled, self._derive_suffixed]
        rules += [self._derive_elided, self._derive_prefixed, self._derive_unquoted]
        for depth in range(max_depth):
            for rule in rules:
                if derived := rule(word, depth):
                    return derived
        return self._derive_compound(word) if max_depth else []

    def _derive_unaccented(self, word: str, depth: int) -> list[Phonemes]:
        unaccented = strip_accents(word)
        if unaccented == word:
            return []
        if word.endswith("éd") and self._is_common(word[:-1]):  # clichéd
            return [(*stem, "D") for stem in self(word[:-1], MAX_DEPTH)]
        if word.endswith(("èd", "éd", "ëd")) and (stems := self._find_stems(unaccented[:-2], MAX_DEPTH)):
            return [(*stem, "IH0", "D") for stem in stems]
        derived = self(unaccented, MAX_DEPTH)
        if word.endswith("é"):
            with_final_vowel = [phonemes for phonemes in derived if is_vowel(phonemes[-1])]
            return with_final_vowel or [(*phonemes, "EY2") for phonemes in derived]
        return derived

    def _derive_respelled(self, word: str, depth: int) -> list[Phonemes]:
        spellings = [british.sub(american, word) for british, american in _BRITISH_SPELLINGS]
        if _LETTER_RUN.search(word):
            spellings += [_LETTER_RUN.sub(replacement, word) for replacement in (r"\1", r"\1\1")]
        spellings = [spelling for spelling in spellings if spelling != word]
        spellings.sort(key=lambda spelling: not self._is_common(spelling))
        return next((derived for spelling in spellings if (derived := self(spelling, depth))), [])

    def _find_stems(self, base: str, depth: int, *, inflected: bool = True) -> list[Phonemes]:
        """Return the pronunciations of the stem that is spelled `base` before a suffix."""
        spellings = [base, re.sub(r"i$", "y", base)]
        if inflected:
            has_silent_e = _SILENT_E_STEM.search(base) and not base.endswith("ss")
            spellings.insert(0 if has_silent_e else 2, base + "e")  # hoping is from hope, singing is not from singe
            if base.endswith("ng"):
                spellings.insert(0, base)
            spellings.append(re.sub(r"([^aeiou])\1$", r"\1", base))
        spellings = [spelling for spelling in dict.fromkeys(spellings) if len(spelling) > 1]
        common = [spelling for spelling in spellings if self._is_common(spelling)]
        usable = common or [spelling for spelling in spellings[:2] if len(spelling) > 4]
        return next((derived for spelling in usable if (derived := self(spelling, depth))), [])

    def _derive_suffixed(self, word: str, depth: int) -> list[Phonemes]:
        if word.endswith("eer") and (derived := self._derive_eer_suffix(word[:-3], depth)):
            return derived
        for suffix, phonemes in _ENDINGS.items():
            if not word.endswith(suffix):
                continue
            base = word.removesuffix(suffix)
            is_clitic = suffix in _SUFFIXES and "'" in suffix
            stems = self(base, depth) if is_clitic else self._find_stems(base, depth, inflected=suffix in _INFLECTIONS)
            if stems:
                return [attach_suffix(stem, suffix, phonemes) for stem in stems]
        if re.search(r"\w{3}in$", word) and self._is_common(word + "g"):
            return [(*phonemes[:-1], "N") for phonemes in self(word + "g", depth)]
        return []

    def _derive_eer_suffix(self, base: str, depth: int) -> list[Phonemes]:
        """Pronounce `-eer` as one stressed syllable: leer is not the comparative of lee."""
        ee_stems = [entry[:-1] for entry in self._look_up_entries(base + "ee") if entry[-1] == "IY1"]
        stems = self._find_stems(base, depth) or ee_stems
        return [(*(phoneme.replace("1", "2") for phoneme in stem), "IH1", "R") for stem in stems]

    def _derive_elided(self, word: str, depth: int) -> list[Phonemes]:
        before, _, after = word.partition("'")
        if not (before and after):
            return []
        spellings = [before + vowel + after for vowel in "eioau"]
        spellings.sort(key=lambda spelling: not self._is_common(spelling))
        for spelling in spellings:
            if derived := self(spelling, depth):
                elided_index = _count_vowel_groups(before)
                target_count = elided_index + _count_vowel_groups(re.sub(r"(?<=[^aeiouyl])e[sd]?$", "", after))
                return [_elide_vowel(derived[0], elided_index, target_count)]
        return []

    def _derive_prefixed(self, word: str, depth: int) -> list[Phonemes]:
        for prefix, phonemes in _PREFIXES.items():
            rest = word.removeprefix(prefix)
            is_plausible = "'" in prefix or "'" in rest or (len(rest) > 3 and self._is_common(rest))
            if rest != word and is_plausible and (derived := self(rest, depth)):
                return [phonemes + stem for stem in derived]
        return []

    def _derive_unquoted(self, word: str, depth: int) -> list[Phonemes]:
        return self(word.strip("'"), depth) if word != word.strip("'") else []

    def _derive_compound(self, word: str) -> list[Phonemes]:
        for head, tail in _generate_splits(word):
            if self._is_common(head) and self._is_common(tail.replace("'d", "ed")):
                first, second = self._look_up_entries(head), self(tail, 1 if "'" in tail else 0)
                if first and second:
                    return [first[0] + tuple(phoneme.replace("1", "2") for phoneme in second[0])]
        return []


def _generate_splits(word: str) -> Iterator[tuple[str, str]]:
    """Yield the splits of a `word` of over six letters into parts of at least three, the most even first."""
    offsets = range(3, len(word) - 2) if len(word) > 6 else ()
    for offset in sorted(offsets, key=lambda offset: abs(2 * offset - len(word))):
        yield word[:offset], word[offset:]


def attach_suffix(stem: Phonemes, suffix: str, suffix_phonemes: Phonemes | None = None) -> Phonemes:
    """Append `suffix_phonemes` to `stem`. If it is `None`, use the allomorph of -s or -ed for the last phoneme."""
    last = stem[-1]
    if suffix_phonemes is None and suffix.endswith("d"):
        suffix_phonemes = ("IH0", "D") if last in ("T", "D") else ("T",) if last in _VOICELESS else ("D",)
    elif suffix_phonemes is None:
        suffix_phonemes = ("IH0", "Z") if last in _SIBILANTS else ("S",) if last in _VOICELESS else ("Z",)
    elif (suffix == "ly" and last == "L") or (suffix in ("'ll", "'ve", "n't") and is_vowel(last)):
        suffix_phonemes = suffix_phonemes[1:]
    elif suffix in ("ly", "ness", "ful") and last == "IY0":
        stem = (*stem[:-1], "AH0" if suffix != "ness" else "IY0")
    return stem + suffix_phonemes


def _count_vowel_groups(letters: str) -> int:
    return len(re.findall(r"[aeiouy]+", letters))


def _elide_vowel(phonemes: Phonemes, syllable_index: int, target_count: int) -> Phonemes:
    """Drop the unstressed vowel nearest `syllable_index`, unless there are only `target_count` syllables."""
    vowels = [index for index, phoneme in enumerate(phonemes) if is_vowel(phoneme)]
    unstressed = [(abs(rank - syllable_index), index) for rank, index in enumerate(vowels) if "0" in phonemes[index]]
    if count_syllables(phonemes) <= max(target_count, 1) or not unstressed:
        return phonemes
    index = min(unstressed)[1]
    return phonemes[:index] + (("R",) if phonemes[index] == "ER0" else ()) + phonemes[index + 1 :]
