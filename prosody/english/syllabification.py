"""Orthographic syllabification of English words."""

import re
import unicodedata
from itertools import pairwise

from versebeat.prosody.english.lexicon import load_common_words, load_lexicon_entries
from versebeat.prosody.english.phonology import Phonemes, count_syllables, get_stress_levels, is_vowel
from versebeat.prosody.tokenization import strip_accents

_VOWELS = re.compile(r"(?:(?<![q])u|[aeio]|(?<=[^aeiou])y)(?:[aeiou]|y(?![aeiou]))*")
_SILENT_E = (
    r"(?<=[^aeiou])u?e[sd]?$",
    r"(?<=[aeiouy][^aeiou])e(?=[^aeiou])",
    r"(?<=.)[aeiou](?=[lnr][aeiouy])",
    r"(?<=..)[aeiouy]",
)
_EXTRA_VOWEL = (r"(?<=[aeiouy])ing", r"(?<=[iy])[aou]", r"(?<=[aeiouy])[aeiou]", r"(?<=.)[lmr]e?[sd]?$", r"(?<=.).")
_ONSET = re.compile(r"(?:s?[cpt]r|s?[cp]l|[ts]hr|[cpstw]h|[bfg][lr]|dr|s?qu|[^xy']|(?<![aeo])y)?$")
_NUCLEUS = re.compile(r".[aeiou]*(?:(?<=[aeo])(?<!^be)[wy])?")
_FINAL_LE = re.compile(r"[^aeioul]le[sd]?$")
_INVALID_ONSET = re.compile(r"ck|gh(?!o)|ng(?=ing)")
_SUFFIX = re.compile(r"(?:ing|in'|e[sd]|ers?|est|eth|ish|y|ly|ness|less|ful|ments?|en|able)$")
_PREFIX = re.compile(r"un|dis|mis|re|be|de|a|for|en|to")
_LATINATE_PREFIX = re.compile(r"con|pro|sub|per")  # Also common words.
_SHORT_VOWELS = frozenset(["AE1", "AE2", "EH1", "EH2", "IH1", "IH2", "AH1", "UH1"])
_PALATALIZED_SUFFIX = re.compile(r"[tcs]i[aeo]")
_MIN_COMPOUND_PART = 3


def find_syllable_offsets(word: str, syllable_count: int) -> list[tuple[int, int]]:
    """Return the character offsets of each sung syllable of `word` and of its vowel.

    >>> find_syllable_offsets("somewhere", 2), find_syllable_offsets("away", 2)
    ([(0, 1), (4, 6)], [(0, 0), (1, 2)])
    """
    letters = _normalize_letters(word)
    if boundary := _find_compound_boundary(letters, syllable_count):
        offset, head_count = boundary
        tail_offsets = find_syllable_offsets(letters[offset:], syllable_count - head_count)
        rest = [(offset + start, offset + vowel) for start, vowel in tail_offsets]
        return find_syllable_offsets(letters[:offset], head_count) + rest
    vowels = _find_nuclei(letters, syllable_count)
    starts = [0, *(_find_onset_start(letters, head_count, vowel) for head_count, vowel in pairwise(vowels))]
    return list(zip(starts, vowels, strict=True))


def find_hyphenation_offsets(word: str, syllable_count: int, phonemes: Phonemes) -> list[int]:
    """Return the offset of each dictionary syllable: stems stay whole, and a short stressed vowel takes a coda."""
    letters, offsets = _normalize_letters(word), find_syllable_offsets(word, syllable_count)
    vowel_phonemes = [phoneme for phoneme in phonemes if is_vowel(phoneme)]
    boundary, stem_end = _find_compound_boundary(letters, syllable_count), _find_stem_end(letters, syllable_count)
    starts = [0]
    for index, ((_, previous_vowel), (start, vowel)) in enumerate(pairwise(offsets)):
        if previous_vowel < stem_end <= vowel:
            starts.append(stem_end)
        elif boundary and boundary[0] == start:
            starts.append(start)
        else:
            phoneme = vowel_phonemes[index] if index < len(vowel_phonemes) else ""
            starts.append(_adjust_syllable_start(letters, previous_vowel, start, vowel, phoneme))
    return starts


def is_compound(word: str) -> bool:
    """Return whether a disyllabic `word` is spelled and pronounced as two common words.

    >>> is_compound("goodnight"), is_compound("window"), is_compound("recall")
    (True, False, False)
    """
    letters = _normalize_letters(word)
    offset, _ = _find_compound_boundary(letters, 2) or (0, 0)
    head, tail = letters[:offset], letters[offset:].removesuffix("'s")
    return {head, tail} <= load_common_words() and not _LATINATE_PREFIX.fullmatch(head) and not _PREFIX.fullmatch(head)


def _adjust_syllable_start(letters: str, previous_vowel: int, start: int, vowel: int, phoneme: str) -> int:
    """Move `start` past one consonant if `phoneme`, spelled at `previous_vowel`, requires a coda."""
    spelled = letters[previous_vowel:start]
    is_open = not re.search("[^aeiouy]", spelled)
    is_short_o = spelled == "o" and phoneme in ("AA1", "AO1") and not re.match("r[iy]", letters[start:])  # not sto-ry
    is_short = phoneme in _SHORT_VOWELS or is_short_o
    if is_short and not is_open and spelled.endswith("e"):  # ev-ery
        return start - 1
    is_rhotic = phoneme == "ER0" and letters[previous_vowel : start + 1] == "er"
    if (is_short or is_rhotic) and is_open and not _PALATALIZED_SUFFIX.match(letters, start):
        return min(start + (2 if re.match("[cpst]h", letters[start:]) else 1), vowel)
    return start


def _normalize_letters(word: str) -> str:
    """Return one unaccented lower-case letter per character of `word`."""
    return "".join((strip_accents(letter.lower()) or letter)[0] for letter in unicodedata.normalize("NFC", word))


def _look_up_phonemes(spelling: str) -> Phonemes:
    """Return the first pronunciation of `spelling` if it is a common word, else `()`."""
    entry = load_lexicon_entries().get(spelling, "") if spelling in load_common_words() else ""
    return tuple(entry.partition("|")[0].split())


def _find_compound_boundary(letters: str, syllable_count: int) -> tuple[int, int] | None:
    """Return the offset of the second part of a compound or prefixed word, and the syllable count of the first."""
    phonemes = _look_up_phonemes(letters)
    for offset in range(len(letters) - _MIN_COMPOUND_PART, 0, -1):
        head, tail = _look_up_phonemes(letters[:offset]), _look_up_phonemes(letters[offset:])
        is_prefix = bool(_PREFIX.fullmatch(letters[:offset]))
        head_count = 1 if is_prefix else count_syllables(head)
        has_head = head_count and (is_prefix or offset >= _MIN_COMPOUND_PART)
        if not (tail and has_head) or _SUFFIX.fullmatch(letters[offset:]):
            continue
        if is_prefix and get_stress_levels(phonemes).startswith("1"):
            continue
        matches_head = is_prefix or _is_homophone(phonemes[: len(head)], head)
        matches_parts = not phonemes or (matches_head and _is_homophone(phonemes[-len(tail) :], tail))
        if matches_parts and 0 < syllable_count - head_count <= count_syllables(tail):
            return offset, head_count
    return None


def _is_homophone(first: Phonemes, second: Phonemes) -> bool:
    """Return whether `first` and `second` are equal, ignoring stress and the AO/AA distinction."""
    left, right = ([phoneme.rstrip("012").replace("AO", "AA") for phoneme in word] for word in (first, second))
    return left == right


def _find_stem_end(letters: str, syllable_count: int) -> int:
    """Return the offset of a syllabic suffix after a complete stem, as in `mak-ing`, or 0."""
    suffix, phonemes = _SUFFIX.search(letters), _look_up_phonemes(letters)
    if not suffix or suffix.start() < 2:
        return 0
    base = letters[: suffix.start()]
    for stem in map(_look_up_phonemes, (base, base + "e" * (suffix[0] != "y"))):
        has_stem = stem and (not phonemes or _is_homophone(phonemes[: len(stem)], stem))
        if has_stem and count_syllables(stem) < syllable_count:
            is_doubled = base[-1] == base[-2] and not _look_up_phonemes(base)
            return 0 if is_doubled else len(base)
    return 0


def _find_onset_start(letters: str, previous_vowel: int, vowel: int) -> int:
    """Return the offset at which the syllable of the vowel at offset `vowel` starts."""
    if (final_le := _FINAL_LE.search(letters)) and final_le.start() + 2 == vowel and final_le.start() > previous_vowel:
        return final_le.start() + letters.endswith("ck", 0, final_le.start() + 1)
    nucleus = _NUCLEUS.match(letters, previous_vowel, vowel)
    nucleus_end = nucleus.end() if nucleus else vowel
    if coda := _INVALID_ONSET.match(letters, nucleus_end):
        nucleus_end = min(coda.end(), vowel)
    onset = _ONSET.search(letters[nucleus_end:vowel])
    return vowel - len(onset[0] if onset else "")


def _find_nuclei(word: str, syllable_count: int) -> list[int]:
    """Return the offsets of `syllable_count` nuclei in `word`, dropping or adding the most likely letters first."""
    vowels = {match.start() for match in _VOWELS.finditer(word)} or {0}
    for pattern in _SILENT_E:
        for match in re.finditer(pattern, word):
            has_final_le = re.search(r"[^aeioul]le[sd]?$", word[max(match.start() - 2, 0) :][:5])  # ta-ble
            if len(vowels) > max(syllable_count, 1) and not has_final_le:
                vowels.discard(match.start())
    for pattern in _EXTRA_VOWEL:
        for match in re.finditer(pattern, word):
            if len(vowels) < syllable_count:
                vowels.add(match.start())
    return sorted(vowels)
