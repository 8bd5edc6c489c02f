"""Finding the inline markup of a line, and classifying the line's role without context."""

import html
import re
from functools import lru_cache
from typing import Literal

from versebeat.lyrics.headings import (
    DIRECTION,
    SECTION,
    TIMESTAMP,
    is_field,
    is_note,
    parse_explicit_title,
    parse_heading,
    parse_section_tag,
)
from versebeat.lyrics.notation import CHORD, REPEAT, is_chord, is_chord_line, is_tablature

type Role = Literal["lyric", "blank", "chords", "title", "note"]

_ELEMENTS = "[abipsu]|em|br|tt|big|small|su[bp]|span|strong|strut|font|div|pre|ruby|pad|unk|mask"
_ADDRESS = r"(?:https?://|www\.)[^\s<>]*[\w/]|[\w.+-]++@[\w-]+\.[\w.]*\w|[\w-]++\.(?:com|org|net)\b(?:[./]\w+)*"
_BRACKETED_PATTERNS = [
    r"\x1b(?:\[[\d;:?]*[A-Za-z]|\(B)",  # ANSI escape codes.
    r"\[[^\[\]]*+\]",
    r"\{(?:[^{}]++|\{[^{}]*+\})*+\}",  # A ChordPro directive may contain a %{name}.
    rf"<{TIMESTAMP}>|\({TIMESTAMP}\)",
    r"<rt>[^<>]*+</rt>",  # A WebVTT ruby annotation.
    rf"<(?i:(?!a>)(?:{_ELEMENTS})\s?/?>|/[a-wyz][a-z]*\d?>)",
    r"<[A-Za-z]\w*+(?:\s++(?!like|rhyme|near|with)[\w-]++=(?:\"[^\"]*\"|'[^']*'|#\w+))++\s*/?>",
    r"<(?:c|[ibu](?=\.)|(?:v|lang)(?=[.\s](?![cv][\scv]*>)))(?:\.[\w-]++)*+(?:(?<!<c)\s[^<>=]*+)?>",  # WebVTT
    r"<(?<!\w<)/?3+(?![\d>])",  # The heart emoticon.
    rf"\((?:(?i:{DIRECTION}|{SECTION})|(?!A\)(?!\w)){CHORD})\)",
    rf"<(?:{_ADDRESS})>",
]
"""Each starts with a literal character, which lets the regex engine skip ahead."""
_UNBRACKETED_PATTERNS = [
    rf"(?<=\s)(?<!\d\s){REPEAT}\s*$",
    rf"(?<![\w.+-])(?:{_ADDRESS})",
    # Boilerplate in lyrics copied from Genius.
    r"^\ufeff?\d+ Contributors?.*? Lyrics|(?:^|(?<=\S))You might also like(?![ ,])",
    r"(?:(?<![\d.])\d[\d.]*+K?|^|(?<=\S))Embed\s*$",
]
"""These must be tried at every offset, so they run only on lines that match `_UNBRACKETED_PREFILTER`."""
_UNBRACKETED_PREFILTER = re.compile(r"x[\s\d]*$|X[\s\d]*$|×|@|://|www\.|\.com|\.org|\.net|Contributor|You might|Embed")
_BRACKETED_MARKUP = re.compile("|".join(_BRACKETED_PATTERNS))
_ANY_MARKUP = re.compile("|".join(_BRACKETED_PATTERNS + _UNBRACKETED_PATTERNS))
_LABEL = re.compile(
    rf"[\s\ufeff]*+(?:[*_]*+{SECTION}\s?:[*_]*|(?:leader|choir|both|todos|v\d):|\d{{1,2}}[.)](?=\s+[^\s\d]))"
    rf"|(?:\[{TIMESTAMP}\])++\s?(?P<voice>v\d{{1,4}}|(?-i:[MFD])):",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w{2,8});|\\u(?P<code>[\da-fA-F]{4})")
_CUE = re.compile(rf".(?:{TIMESTAMP}|{CHORD}|N\.?C\.?|\*.+).")
_INVISIBLE = re.compile("[\ufeff\u200b-\u200f\u202a-\u202e\u2060]")
_WORD_CHARACTER = re.compile(r"[^\W_]|[&+@](?!\S)")
_HORIZONTAL_RULE = re.compile(r"(?:[-=*_~] ?){3,}")
_CUSTOM_TAG = re.compile(r"\[(?P<name>[A-ZÀ-Ý][^\[\]:]*)\]")
_LABELLED_CHORD_LINE = re.compile(rf"(?:(?P<part>(?i:{SECTION}))\s|[\w ()]{{1,24}}+:(?=.*\S\s+\S))(?P<row>.*)")
_MAX_HEADING_LENGTH = 300  # In characters. An optimization only.
_VERSE_WORD = r"[a-zß-ÿ'’-]*+[,;!?.”\"—]*+"
PLAIN_VERSE = re.compile(
    rf"\s*+(?![Rr]epe|[Cc]apo)[“\"‘']?[A-Za-zÀ-ÿ]{_VERSE_WORD}(?: (?!(?:by|de) [A-Z])[a-zß-ÿ]{_VERSE_WORD}){{2}}"
    rf"(?: (?!(?:by|de) [A-Z])[A-Za-zÀ-ÿ]{_VERSE_WORD}){{2,}}+\s*"
)
"""Fast path: five or more ordinary words. Matches most lyric lines, and no heading, credit or chord line."""


def find_markup(text: str) -> list[tuple[int, int]]:
    """Return the spans of the leading label, tags, chords, timestamps, directions, URLs and ANSI codes in `text`."""
    label = _LABEL.match(text) if ":" in text or "." in text or ")" in text else None
    if label and label["voice"]:
        return [(0, label.start("voice")), (label.start("voice"), label.end()), *_search_markup(text, label.end())]
    return [label.span(), *_search_markup(text, label.end())] if label else _search_markup(text, 0)


def find_escapes(text: str) -> list[tuple[int, int, str]]:
    """Return the start, end and decoded character of each HTML entity or ChordPro escape in `text`.

    >>> find_escapes("don&apos;t &bogus;")
    [(3, 9, "'")]
    """
    escapes = []
    for match in _ESCAPE.finditer(text) if "&" in text or "\\" in text else ():
        character = chr(int(match["code"], 16)) if match["code"] else html.unescape(match[0])
        if len(character) == 1:
            escapes.append((*match.span(), character if character.isprintable() or character == "\xad" else " "))
    return escapes


def is_cue(markup: str) -> bool:
    """Return whether `markup` attaches to the following syllable, as a chord or a timestamp does."""
    return bool(_CUE.fullmatch(markup))


@lru_cache(maxsize=10_000)
def classify_line(text: str, plain: str, markups: tuple[str, ...]) -> tuple[Role, str | None]:
    """Return the role of a line without gaps, and the name of any section that it starts.

    `plain` is `text` without its `markups`. Results are cached, since headings, chord lines and choruses repeat.

    >>> classify_line("Am   F", "Am   F", ()), classify_line("[Chorus] Am I", " Am I", ("[Chorus]",))
    (('chords', None), ('lyric', 'Chorus'))
    """
    normalized = _normalize_whitespace(text)
    if not normalized:
        return "blank", None
    section = parse_section_start(normalized, markups)
    if result := _classify_metadata(normalized, section):
        return result
    if markups and PLAIN_VERSE.fullmatch(plain):
        return "lyric", section
    stripped = _normalize_whitespace(plain) if markups else normalized
    if len(normalized) <= _MAX_HEADING_LENGTH and (result := _classify_stripped_text(normalized, stripped, section)):
        return result
    if not _WORD_CHARACTER.search(stripped):
        return _classify_wordless(normalized, markups, section)
    if "--" in stripped and is_tablature(stripped):
        return "note", section
    inline_chords = (markup for markup in markups if markup[0] == "[" and is_chord(markup[1:-1]))
    if is_chord_line(_strip_invisible(plain)) and not any(inline_chords):
        return "chords" if section is None else "note", section
    return "lyric", section


def parse_section_start(text: str, markups: tuple[str, ...]) -> str | None:
    """Return the name of the section that the first of `markups` starts, if `text` begins with it."""
    first = markups[0].strip("\ufeff \t") if markups else ""
    return parse_section_tag(first) if first and text.lstrip("\ufeff \t*_").startswith(first.lstrip("*_")) else None


def is_unsung(text: str) -> bool:
    """Return whether the plain `text`, without context, is a heading, credit, chord line or other unsung line.

    >>> is_unsung("Am   F   N.C."), is_unsung("Am I the one")
    (True, False)
    """
    return not PLAIN_VERSE.fullmatch(text) and classify_line(text, text, ())[0] != "lyric"


def _search_markup(text: str, start: int) -> list[tuple[int, int]]:
    pattern = _ANY_MARKUP if _UNBRACKETED_PREFILTER.search(text) else _BRACKETED_MARKUP
    return [match.span() for match in pattern.finditer(text, start)]


def _strip_invisible(text: str) -> str:
    return text if text.isascii() else _INVISIBLE.sub("", text)


def _normalize_whitespace(text: str) -> str:
    return " ".join(_strip_invisible(text).split())


def _classify_metadata(text: str, section: str | None) -> tuple[Role, str | None] | None:
    """Return the role and section of a heading, title, field or note, and `None` for any other `text`."""
    if len(text) > _MAX_HEADING_LENGTH:
        return None
    if (name := parse_heading(text)) is not None:
        return "note", name
    if parse_explicit_title(text) is not None:
        return "title", None
    return ("note", section) if is_field(text) or is_note(text) else None


def _classify_stripped_text(normalized: str, stripped: str, section: str | None) -> tuple[Role, str | None] | None:
    """Return the role and section if `stripped`, the line without markup, is metadata or a labelled chord line."""
    if stripped != normalized and (result := _classify_metadata(stripped, section)):
        return result
    if (labelled := _LABELLED_CHORD_LINE.match(stripped)) and is_chord_line(labelled["row"]):
        return "note", labelled["part"] or section
    return None


def _classify_wordless(normalized: str, markups: tuple[str, ...], section: str | None) -> tuple[Role, str | None]:
    if section is not None:
        return "note", section
    if any(is_chord(markup[1:-1]) for markup in markups):
        return "chords", None
    if _HORIZONTAL_RULE.fullmatch(normalized):
        return "note", ""
    tag = _CUSTOM_TAG.fullmatch(normalized)
    return "note", tag["name"] if tag and not is_note(tag["name"]) and not is_chord_line(tag["name"]) else None
