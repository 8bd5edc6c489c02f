"""Parsers for the values of ABC 2.1 fields and text strings."""

import html
import re
from functools import lru_cache
from unicodedata import normalize

from versebeat.melody.score import MAX_VERSES, Metre, check_limit, make_metre
from versebeat.utils.errors import InputError

LENGTH = r"[0-9]{0,3}(?:/{1,6}[0-9]{0,3})?"
ACCIDENTALS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
ESCAPE = (
    r"""\\(?:u[0-9a-fA-F]{4}|U00[01][0-9a-fA-F]{5}|[0-3][0-7]{2}|ss|aa|AA|ae|AE|oe|OE|[`'^~",=.;/cuvH][A-Za-z]|.)"""
)
_KEY = re.compile(r"([A-G])([#b]?)\s*([A-Za-z]*)")
_FIFTHS = "FCGDAEB"
_MODES = {"m": -3, "min": -3, "aeo": -3, "mix": -1, "dor": -2, "phr": -4, "lyd": 1, "loc": -5}
_COMBINING_MARKS = dict(
    zip("`'^~\",c=.;uvH", "\u0300\u0301\u0302\u0303\u0308\u0327\u0327\u0304\u0307\u0328\u0306\u030c\u030b", strict=True)
)
_LIGATURES = dict(zip("ss aa AA ae AE oe OE /o /O /l /L".split(), "ßåÅæÆœŒøØłŁ", strict=True))


def decode_text(text: str) -> str:
    r"""Resolve the accent mnemonics, entities and escapes in `text` (section 8.2).

    >>> decode_text(r"caf\'e na&iuml;ve \u00e9 50\%")
    'café naïve é 50%'
    """
    return re.sub(rf"{ESCAPE}|&#?\w+;", lambda match: _decode_escape(match[0]), text)


def _decode_escape(escape: str) -> str:
    code = escape[1:]
    if escape[0] == "&":
        return html.unescape(escape)
    if len(code) > 2:
        return html.unescape(f"&#{int(code[1:], 16) if code[0] in 'uU' else int(code, 8)};")
    if len(code) == 2 and code[0] in _COMBINING_MARKS:
        return normalize("NFC", code[1] + _COMBINING_MARKS[code[0]])
    return _LIGATURES.get(code, code)


@lru_cache(maxsize=4096)
def parse_length(text: str) -> float:
    """Return the multiplier that a note length such as `3/2` or `//` denotes."""
    if not re.fullmatch(LENGTH, text):
        raise InputError(f"{text[:20]!r} is not a note length")
    numerator, denominator = int(text.split("/")[0] or 1), 2 ** text.count("/")
    if "/" in text and not text.endswith("/"):
        denominator = int(text.rsplit("/")[-1])
    if not numerator or not denominator:
        raise InputError(f"{text!r} is not a note length")
    return float(numerator / denominator)


def parse_metre(value: str) -> Metre | None:
    """Return the time signature of an `M:` field, or `None` for free metre."""
    if fraction := re.match(r"\(?([0-9]{1,2}(?:\+[0-9]{1,2}){0,8})\)?\s*/\s*([0-9]{1,2})", value):
        return make_metre(sum(map(int, fraction[1].split("+"))), int(fraction[2]))
    return {"C": Metre(4, 4), "C|": Metre(2, 2)}.get(value)


def parse_tempo(value: str, unit_length: float) -> float | None:
    """Return the quarter notes per minute of a `Q:` field, ignoring its quoted text.

    >>> parse_tempo('"Psalm 23" 1/4=120', 0.5), parse_tempo("1/4 3/8=40", 0.5), parse_tempo('"Slow"', 0.5)
    (120.0, 100.0, None)
    """
    beat, _, rate = re.sub(r'"[^"]*"?', "", value).rpartition("=")
    if not (count := re.match(r"\s*([1-9][0-9]{0,3}(?:\.[0-9]+)?)", rate)):
        return None
    if multiple := re.fullmatch(rf"\s*[CL]({LENGTH})\s*", beat):
        return float(count[1]) * unit_length * parse_length(multiple[1])
    return float(count[1]) * (4 * sum(map(parse_length, re.findall("[0-9]{1,2}/[0-9]{1,2}", beat))) or 1)


def parse_key(value: str, previous: dict[str, int]) -> dict[str, int]:
    """Return the semitones by which a `K:` field raises each letter. A field with no tonic modifies `previous`."""
    key = {} if value.startswith(("none", "HP")) else {"F": 1, "C": 1} if value.startswith("Hp") else dict(previous)
    if tonic := _KEY.match(value):
        sharps = _FIFTHS.index(tonic[1]) - 1 + {"#": 7, "b": -7, "": 0}[tonic[2]] + _MODES.get(tonic[3].lower()[:3], 0)
        key = {letter: (sharps - index + 6) // 7 for index, letter in enumerate(_FIFTHS)}
    added = re.findall(r"(\^\^|__|[_^=])([A-Ga-g])", re.sub(r"\b(?:[a-z]{4,}|nm|snm|m|t)=\S*", "", value))
    return ({} if " exp" in value else key) | {letter.upper(): ACCIDENTALS[sign] for sign, letter in added}


def parse_endings(text: str) -> frozenset[int]:
    """Return the passes that an ending such as `1,3` or `1-3` lists."""
    spans = re.findall("([0-9]{1,2})(?:-([0-9]{1,2}))?", text)
    return frozenset(number for first, last in spans for number in range(int(first), int(last or first) + 1))


def parse_part_order(value: str) -> str:
    """Expand the header's `P:` field into one letter per part played. Free text gives an empty string.

    >>> parse_part_order("A2.(BC)2"), parse_part_order("Piano")
    ('AABCBC', '')
    """
    order = re.sub(r"[.\s]", "", value)
    while match := re.search(r"([A-Z])([0-9]{1,2})|\(([A-Z]*)\)([0-9]{0,2})", order):
        order = order[: match.start()] + (match[1] or match[3]) * int(match[2] or match[4] or 1) + order[match.end() :]
        check_limit(len(order), 26 * MAX_VERSES, "parts in its P: order")
    return order if re.fullmatch("[A-Z]+", order) else ""
