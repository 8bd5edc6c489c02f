"""Word tokenization and normalization."""

import re
import unicodedata
from collections.abc import Iterable

from versebeat.utils.errors import InputError
from versebeat.utils.validation import coerce_to_list

MAX_WORD_LENGTH = 100
APOSTROPHES = "'’‘ʼ`´"
_APOSTROPHE = f"[{APOSTROPHES}]"
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060"
_CENSOR_ASTERISKS = r"(?<=[A-Za-z])\*+(?=[A-Za-z])"  # sh*t
_LETTERS = rf"[^\W_ʼ]+(?:(?:[\u0300-\u036f{_INVISIBLE}]+|{_CENSOR_ASTERISKS})[^\W_ʼ]*)*"
_WORD = re.compile(
    r"(?:[A-Za-z]\.){2,12}(?!\w)"  # U.S.A.
    rf"|{_APOSTROPHE}?(?:[$£€#](?=\d))?(?:\d+[.,:](?=\d))*{_LETTERS}(?:{_APOSTROPHE}{_LETTERS})*(?:(?<=\d)%|{_APOSTROPHE})?"
    r"|&|(?<!\S)[+@](?!\S)"
)
_ASCII_WORD = re.compile(r"[A-Za-z]+(?:['’][A-Za-z]+)*")
# Matches a character that needs the full tokenizer: not a full stop after a word, nor an apostrophe inside one.
_SPECIAL_CHARACTER = re.compile(r"[^A-Za-z ,;:!?\"“”()—–\ufffc-](?!(?<=\.)(?![A-Za-z])|(?<=[A-Za-z]['’])[A-Za-z])")
_TRAILING_ASTERISKS = re.compile(r"(?<=[A-Za-z])\*{2,}")
_LETTER_RUN = re.compile(r"([a-zà-ÿ])\1{3,}")
_EMPHASIS = re.compile(r"(?<![\w*])\*+\w")
_HOMOGLYPHS = str.maketrans("авекмнорстухіјѕο", "abekmhopctyxijso")  # Cyrillic letters, and the Greek o.
_NORMALIZATION_TABLE = str.maketrans(APOSTROPHES, "'" * len(APOSTROPHES), _INVISIBLE)

# An apostrophe at a word's edge is a quotation mark, except in these contractions.
_INITIAL_ELISION = re.compile(
    r"'(?:em|tis|twas|twere|twill|twould|twixt|tween|till?|cause|cos|coz|cuz|bout|a?round|neath|gainst|mid(?:st)?"
    r"|mong(?:st)?|gan|scaped?|fore|nother|nuff|cept|cross|im|er|n|t|\d\ds?)'?"
)
_FINAL_ELISION = re.compile(r".*(?:in|s)'|'?(?:[aiotn]|th|thro|tho|altho|ol|an|wi|ha|fo|mo|po|yo|li?l|gi|fa|ca)'")


def normalize_word(word: str) -> str:
    """Return the lexicon form of `word`: lower case, composed accents, straight apostrophes.

    >>> normalize_word("Couldn’t")
    "couldn't"
    """
    if word.isascii():
        return word.lower().replace("`", "'")
    normalized = unicodedata.normalize("NFKC", word.translate(_NORMALIZATION_TABLE)).lower()
    has_mixed_scripts = not normalized.isascii() and _ASCII_WORD.search(normalized)
    return normalized.translate(_HOMOGLYPHS) if has_mixed_scripts else normalized


def normalize_for_lookup(word: str) -> str:
    """Normalize `word` and shorten letter runs to three. Raise `InputError` if it exceeds `MAX_WORD_LENGTH`."""
    normalized = _LETTER_RUN.sub(lambda run: 3 * run[1], normalize_word(word))
    if len(normalized) > MAX_WORD_LENGTH:
        raise InputError(f"the word {word[:20]}… is over the limit of {MAX_WORD_LENGTH} letters")
    return normalized


def split_normalized_words(text: str) -> list[str]:
    """Return the normalized words in one line of `text`."""
    return [normalize_word(word) for word in split_words(text)]


def extract_normalized_words(texts: Iterable[str] | str | None) -> set[str]:
    """Return the normalized words of one string or several."""
    return {word for text in coerce_to_list(texts) for word in split_normalized_words(str(text))}


def strip_accents(word: str) -> str:
    """Return `word` without diacritics or ligatures.

    >>> strip_accents("naïve")
    'naive'
    """
    if word.isascii():
        return word
    letters = unicodedata.normalize("NFKD", word).replace("æ", "ae").replace("œ", "oe")
    letters = letters.replace("ß", "ss").replace("ø", "o").replace("ł", "l").replace("ð", "th").replace("þ", "th")
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def find_word_spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end offset of each word in one line of `text`. Hyphens and dashes separate words."""
    spans = []
    is_quoted = False
    has_emphasis = "**" in text and bool(_EMPHASIS.search(text))
    for match in _WORD.finditer(text):
        start, end = match.span()
        if text[start] in APOSTROPHES and not _INITIAL_ELISION.fullmatch(normalize_word(match[0])):
            start, is_quoted = start + 1, True
        if text[end - 1] in APOSTROPHES:
            is_closing_quote = is_quoted and not re.search(rf"{_APOSTROPHE}(?!\w)", text[end:])
            if is_closing_quote or not _FINAL_ELISION.fullmatch(normalize_word(text[start:end])):
                end, is_quoted = end - 1, False
        if not has_emphasis and (asterisks := _TRAILING_ASTERISKS.match(text, end)):  # f***
            end = asterisks.end()
        spans.append((start, end))
    return spans


def split_words(text: str) -> list[str]:
    """Return the words in one line of `text`, as written.

    >>> split_words("'Driftin' home,' moss-green")
    ["Driftin'", 'home', 'moss', 'green']
    """
    if not _SPECIAL_CHARACTER.search(text):
        return _ASCII_WORD.findall(text)
    return [text[start:end] for start, end in find_word_spans(text)]
