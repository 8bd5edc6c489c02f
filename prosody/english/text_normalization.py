"""Expansion of numbers, symbols and initialisms into spoken words."""

import re

lazy from num2words import num2words

_SYMBOLS = {"&": "and", "+": "plus", "@": "at"}
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_NUMBER = re.compile(r"([$£€#']?)(\d+(?:,\d{3})*)(?:([.:])(\d+))?(st|nd|rd|th|'?s|%)?")
_MAX_DIGIT_COUNT = 15


def expand_word(word: str) -> list[list[str]]:
    """Return the spoken forms of a normalized `word`, the most likely first, or `[]` if it needs no expansion.

    >>> expand_word("1999")[0]
    ['nineteen', 'ninety', 'nine']
    """
    if word in _SYMBOLS:
        return [[_SYMBOLS[word]]]
    if re.fullmatch(r"(?:[a-z]\.){2,}", word):
        return [spell_letters(word)]
    if number := _NUMBER.fullmatch(word):
        return [re.findall(r"[a-z']+", form) for form in _expand_number(*number.groups(""))]
    if re.search(r"\d", word):
        tokens = re.findall(r"\d+|[^\W\d]+", word)
        return [[spoken_word for token in tokens for spoken_word in _expand_token(token)]]
    return []


def spell_letters(letters: str) -> list[str]:
    """Return the lexicon keys for the names of `letters`."""
    return [f"{letter}." for letter in letters if letter.isalpha()]


def _expand_token(token: str) -> list[str]:
    if token.isdecimal():
        return expand_word(token)[0]
    return spell_letters(token) if len(token) == 1 or token in ("am", "pm") else [token]


def _expand_number(sign: str, integer_part: str, separator: str, fraction: str, suffix: str) -> list[str]:
    def spell_digits(text: str) -> str:
        return " ".join(num2words(int(digit)) if int(digit) else "oh" for digit in text)

    digit_text = integer_part.replace(",", "")
    if len(digit_text) + len(fraction) > _MAX_DIGIT_COUNT:
        return [spell_digits(digit_text + fraction)]
    value = int(digit_text)
    forms = [spell_digits(digit_text) if len(digit_text) > 1 and digit_text[0] == "0" else num2words(value)]
    if suffix in ("st", "nd", "rd", "th"):
        return [num2words(value, to="ordinal")]
    if sign in _CURRENCIES:
        cents = f" {num2words(int(fraction))}" if fraction and int(fraction) else ""
        return [f"{forms[0]} {_CURRENCIES[sign]}{'s' * (value != 1)}{cents}"]
    if separator == ":":
        minutes = int(fraction)
        spoken_minutes = num2words(minutes) if minutes > 9 else spell_digits(fraction) if minutes else "o'clock"
        return [f"{forms[0]} {spoken_minutes}"]
    if separator:
        forms = [f"{forms[0]} point {spell_digits(fraction)}"]
    elif len(integer_part) == 4 and 1100 <= value < 2100:
        forms.insert(0, num2words(value, to="year"))
    elif len(integer_part) > 2:
        forms.append(spell_digits(digit_text))
    tail = {"%": " percent", "": ""}.get(suffix, "'s")
    return [("number " if sign == "#" else "") + form + tail for form in forms]
