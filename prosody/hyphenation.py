"""Dictionary hyphenation of a sung word into a given number of syllables."""

import re
from functools import cache
from itertools import accumulate, pairwise
from unicodedata import normalize

lazy import pyphen

from versebeat.prosody.language import Language

_CLITIC = re.compile(r"(?:'s|(?<=s)'|'d|'ll|'ve|'st)$")
# Boundaries at which each side is hyphenated separately: those of pronoun compounds, and of some suffixes.
_BOUNDARY = re.compile(
    r"(?<=..)(?=where|n't$|ful(?:ly|ness)?$)|(?:(?<=^some)|(?<=^any)|(?<=^every)|(?<=^no))(?=one|body|how|way|more)"
    r"|(?:(?<=^where)|(?<=^there))(?=[aeiou]..|[io][nf]$)"
)
# Cuts that vocal scores make and the patterns do not: `ev-'ry`, `al-le-lu-ia`, `voi-ces`, `stran-ger` and `might-y`.
_VOCAL_CUT = re.compile(
    r"(?<=[^aeiou'])(?='[lnr][aeiouy])|(?<=lu)(?=[ij]ah?$)|(?<=[aeiou])(?=ces$)|(?<=an)(?=ger)|(?<=ight)(?=[aeiy])"
)


@cache
def _load_patterns() -> pyphen.Pyphen:
    return pyphen.Pyphen(lang="en_US", left=2, right=2)


def hyphenate_word(word: str, count: int, language: Language) -> list[str]:
    """Divide `word` into `count` syllables. A number, or a word with too few vowels, is followed by empty ones.

    Between each two sounded vowels, the cut comes from Pyphen's patterns if they have one, and else from `language`.

    >>> from versebeat.prosody.language import get_language
    >>> ["-".join(hyphenate_word(word, 2, get_language())) for word in ("someone's", "nowhere", "corner", "away")]
    ["some-one's", 'no-where', 'cor-ner', 'a-way']
    """
    word = normalize("NFC", word)
    pieces, letters = language.split_syllables(word, count), word.lower().replace("’", "'")
    if count < 2 or not all(pieces) or len(letters) != len(word) or language.code != "en":
        return pieces
    if (boundary := _BOUNDARY.search(letters)) and boundary.start():
        head, tail = word[: boundary.start()], word[boundary.start() :]
        tail_count = min(len(re.findall("^n't|(?!e$|e's$)[aeiouy]+", letters[boundary.start() :])) or 1, count - 1)
        return hyphenate_word(head, count - tail_count, language) + hyphenate_word(tail, tail_count, language)
    stem = re.sub(r"(?:in'|(?<=...)eth)$", "ing", _CLITIC.sub("", letters))
    candidates = [match.start() for match in _VOCAL_CUT.finditer(letters)]
    candidates += map(int, _load_patterns().positions(stem))
    divided = [word[start:end] for start, end in pairwise([0, *sorted(set(candidates)), len(word)])]
    if len(divided) == count and all(re.search("(?i)[aeiouy]", piece) for piece in divided):
        return divided
    vowels = [vowel for _, vowel in language.find_syllable_offsets(word, count)]
    cuts = [
        next((cut for cut in candidates if previous < cut <= vowel), default)
        for (previous, vowel), default in zip(pairwise(vowels), accumulate(map(len, pieces)), strict=False)
    ]
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])]
