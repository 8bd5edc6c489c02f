"""Non-standard words in lyrics: vocables, stutters, initialisms and censored words."""

import re
from collections.abc import Sequence
from functools import cache

lazy from wordfreq import word_frequency

from versebeat.prosody.english.lexicon import load_common_words, load_lexicon_entries
from versebeat.prosody.english.phonology import Phonemes, is_function_word, is_vowel
from versebeat.prosody.tokenization import normalize_word
lazy from versebeat.prosody.grammar.blocklist import is_blocklisted

_VOCABLES = {
    r"m+h+m+": "AH0 M HH AH1 M",
    r"h+m+": "HH AH1 M",
    r"m{2,}h*|u+h*m+": "AH1 M",
    r"s+h+": "SH AH1",
    r"p+s+t+": "P S AH1 T",
    r"t+s+k+": "T IH1 S K",
    r"z{2,}": "Z AH1",
    r"s+k+r+t+": "S K ER1 T",
    r"b+r{2,}": "B ER1",
    r"g+r{2,}": "G ER1",
    r"a+y{2,}|a{2,}y+": "EY1",
    r"a+h+|a{2,}": "AA1",
    r"a+w+": "AO1",
    r"o{2,}h*": "UW1",
    r"o+h+": "OW1",
    r"u+h+": "AH1",
    r"u+g+h+": "AH1 G",
    r"e+h+": "EH1",
    r"h+u+h+": "HH AH1",
    r"h+e+y+": "HH EY1",
    r"y+e+a*h+": "Y AE1",
    r"y+u+h+": "Y AH1",
    r"y+o+": "Y OW1",
    r"w+h*o+a+h*|w+o+h*(?<!oo)": "W OW1",
    r"w+h?o{2,}h*|w+o{2,}": "W UW1",
    r"h+o{2,}": "HH UW1",
    r"d+o{2,}": "D UW1",
    r"d+u+m+": "D AH1 M",
    **{rf"{onset.lower()}a+h*": f"{onset[0] * 2 if onset == 'H' else onset} AA1" for onset in "L N D B F H SH".split()},
}
_VOCABLE = re.compile("|".join(f"({letters})" for letters in _VOCABLES))
_VOCABLE_PHONEMES = [tuple(arpabet.split()) for arpabet in _VOCABLES.values()]
_REPEATED = re.compile(r"(.{2,3}?)\1+h?")
_STUTTER = re.compile("[b-df-hj-np-tv-z]{1,3}")
_MAX_INITIALISM_LENGTH = 3
_CONTEXT_WINDOW = 12  # In words.
_AMBIGUOUS_INITIALISMS = frozenset(["us", "am", "id"])
_INITIALISM_CUE = re.compile(r"the|an?|my|your|no|\d.*|one|two|three|four|five|six|seven|eight|nine|ten|eleven")


def pronounce_vocable(normalized_word: str) -> list[Phonemes]:
    """Return the phonemes of each repetition in a hum, interjection or scat word, or `[]` for any other word.

    >>> pronounce_vocable("hmmm"), pronounce_vocable("lala"), pronounce_vocable("rain")
    ([('HH', 'AH1', 'M')], [('L', 'AA1'), ('L', 'AA1')], [])
    """
    if match := _VOCABLE.fullmatch(normalized_word):
        return [_VOCABLE_PHONEMES[(match.lastindex or 1) - 1]]
    repeated = _REPEATED.fullmatch(normalized_word)
    return pronounce_vocable(repeated[1]) * (len(normalized_word) // len(repeated[1])) if repeated else []


def can_be_stutter(normalized_word: str) -> bool:
    """Return whether the word is only consonants, as in `w-w-wait` and `ch-ch-changes`."""
    return bool(_STUTTER.fullmatch(normalized_word))


def find_stuttered_word(words: Sequence[str], index: int) -> str:
    """Return the word that `words[index]` is a stutter of, or `""`."""
    prefix = normalize_word(words[index])
    full_word = next((word for word in words[index : index + _CONTEXT_WINDOW] if normalize_word(word) != prefix), "")
    return full_word if can_be_stutter(prefix) and normalize_word(full_word).startswith(prefix) else ""


def pronounce_stutter(phonemes: Phonemes) -> Phonemes:
    """Return the onset of `phonemes` followed by a neutral vowel."""
    first_vowel = next((index for index, phoneme in enumerate(phonemes) if is_vowel(phoneme)), 0)
    return (*phonemes[:first_vowel], "AH1")


def can_be_initialism(word: str) -> bool:
    """Return whether an upper-case `word` may be spelled out: true for `LA` and `US`, false for `ME` and `SKY`."""
    if not (word.isupper() and word.isalpha() and word.isascii() and 1 < len(word) <= _MAX_INITIALISM_LENGTH):
        return False
    letters = word.lower()
    is_word = letters in load_common_words() or is_function_word(letters) or bool(pronounce_vocable(letters))
    return letters in _AMBIGUOUS_INITIALISMS or letters == "la" or not is_word


def is_initialism(words: Sequence[str], index: int) -> bool:
    """Return whether `words[index]`, which satisfies `can_be_initialism`, is an initialism in this context."""
    normalized_word = words[index].lower()
    previous_word = normalize_word(words[index - 1]) if index else ""
    if normalized_word in _AMBIGUOUS_INITIALISMS:
        return bool(_INITIALISM_CUE.fullmatch(previous_word))
    if normalized_word == "la":
        neighbours = (previous_word, *words[index + 1 : index + 2])
        return not any(pronounce_vocable(normalize_word(word)) for word in neighbours)
    nearby = words[max(index - _CONTEXT_WINDOW, 0) : index + _CONTEXT_WINDOW]
    # In an all-capitals line, a listed word such as JOE is a name.
    return normalized_word not in load_lexicon_entries() or not all(word == word.upper() for word in nearby)


def uncensor_word(normalized_word: str) -> str:
    """Return the word that matches a censored one such as `sh*t`: a blocklisted match, else the most frequent."""
    for pattern in (normalized_word.replace("*", "[a-z]"), re.sub(r"\*+", "[a-z]{1,6}", normalized_word)):
        if matches := re.findall(f"^{pattern}$", _join_words_by_initial(normalized_word[0]), re.MULTILINE):
            return str(max(matches, key=lambda word: (is_blocklisted(word, "en"), word_frequency(word, "en", "small"))))
    return re.sub(r"\*+", "u", normalized_word)


@cache
def _join_words_by_initial(letter: str) -> str:
    return "\n".join(word for word in load_lexicon_entries() if word.startswith(letter))
