"""Line cleaning: separating verse from corrupt text, prose and headings."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from versebeat.dataset_builder.poem import Poem
from versebeat.lyrics.markup import is_unsung
from versebeat.lyrics.sheet import GAP
from versebeat.prosody.tokenization import APOSTROPHES, MAX_WORD_LENGTH, split_words, strip_accents

MAX_VERSE_LENGTH = 250
"""A line with more characters is prose. Set by hand, as are the two limits below."""
_MIN_WRAP_LENGTH, _MAX_WRAP_SPREAD = 56, 20  # In characters, for the lines of hard-wrapped prose.

_NOTE_MARKS = re.compile(
    r"[\[{](?:(?:Footnote |FN ?# ?)?\d{1,4}|[A-Za-z*])[\]}]|(?<=[a-z,.;:!?])[*†‡](?![\w*])| \(\d\)$"
    r"|[_\u00ad\u200b\u2060\ufeff]"
)
_ROMAN = r"(?=[IVXLC])C{0,3}(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})"
_LABEL = re.compile(rf"(?:(?!I\. ){_ROMAN}|\d{{1,3}})\. (?=\W?[A-Z])|[A-Z]{{3,}}[.:] (?=\W?[A-Z][a-z ])")
_ORDINAL = r"(?:the )?(?:first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|last)"
_HEADING = re.compile(
    rf"(?i:canto|book|part|act|scene|chapter|sonnet|psalm|hymn|ode|fytte|stanza|epistle) "
    rf"(?:{_ROMAN}|\d+|(?i:{_ORDINAL}))(?:$|[.:])"
    r"|(?:\d+|[IVXLC]{2,})\W*$|\[[^\[\]]*\]\W*$"
    r"|[(\[]?(?:Exit|Exeunt|Re-enter)\b|[(\[](?:Enter|Aside|Sings|Footnote|Illustration|Sidenote)\b"
)
_SPEAKER = re.compile(r"[A-Z][a-z]+\.")
_ENCODING_ERROR = re.compile(r"[\ufffc\ufffd\x00-\x1f\x7f-\x9f\ud800-\udfff]|Ã[\xa0-\xbf]|â€")
_SYMBOL = re.compile(r"[\[\]{}<>|=+^~#*\\§¶°]")
_URL_OR_ENTITY = re.compile(r"://|www\.|&#?\w+;")
_OVERLONG_TOKEN = re.compile(r"(?:[^\s—–-]{0,44}+[\s—–-]++)*+[^\s—–-]{45}")
_DIGIT = re.compile(r"\d")
_REFERENCE = re.compile(
    r"\d[:.,]? \d|\d:\d+[-,]|[^\W\d]\d|\b0\b|[,.;:!?] ?\d+\W*$|\b(?i:ver|vol|pp?|ll?|ch|str|ant|no)\. ?\d"
)
_LETTERS = re.compile(r"[^\W_]+")
_NO_APOSTROPHES = str.maketrans("", "", APOSTROPHES)


class CleanLine(NamedTuple):
    """A line, its zero-based indices before filtering, and its drop reason (`None` if it is kept)."""

    text: str
    words: list[str]
    line: int
    stanza: int
    stanza_line: int
    drop_reason: str | None


def extract_normalized_words(text: str) -> list[str]:
    """Return the words of `text` without case, accents or punctuation. Their concatenation is the deduplication key.

    >>> extract_normalized_words("O’er the blessèd sea--")
    ['oer', 'the', 'blessed', 'sea']
    """
    text = text.casefold().replace("'", "")
    if not text.isascii():
        text = strip_accents(text.translate(_NO_APOSTROPHES))
    return _LETTERS.findall(text)


def is_wrapped_prose(lines: list[str]) -> bool:
    """Return whether `lines` are a hard-wrapped paragraph: full-width but for the last, with lower-case starts."""
    if len(lines) < 2 or lines[0][:1].islower() or min(map(len, lines[:-1])) < _MIN_WRAP_LENGTH:
        return False
    lowercase_count = sum(line[:1].islower() for line in lines[1:])
    return 2 * lowercase_count >= len(lines) - 1 and max(map(len, lines)) - min(map(len, lines[:-1])) < _MAX_WRAP_SPREAD


def is_heading(text: str) -> bool:
    """Return whether `text` is a number, a division such as `Canto IV`, or a stage direction."""
    return bool(_HEADING.match(text)) or is_unsung(text)


def clean_poem(poem: Poem, drop_short: bool = False) -> Iterator[CleanLine]:
    """Yield every line of `poem`, normalized and classified. `drop_short` applies the paper's filter for fragments."""
    line_index = 0
    for stanza_index, stanza in enumerate(_clean_song_stanzas(poem) if poem.is_song else _clean_book_stanzas(poem)):
        for stanza_line, (text, reason) in enumerate(stanza):
            reason = "prose" if len(text) > MAX_VERSE_LENGTH else reason
            words = [] if reason else split_words(text)
            if not reason and (not words or _ENCODING_ERROR.search(text) or max(map(len, words)) > MAX_WORD_LENGTH):
                reason = "garbled"
            if not reason and drop_short and (len(text) <= 10 or text.endswith("-")):
                reason = "short"
            yield CleanLine(text, words, line_index, stanza_index, stanza_line, reason)
            line_index += 1


def _clean_song_stanzas(poem: Poem) -> Iterator[list[tuple[str, str | None]]]:
    """Yield each stanza as (text, drop reason) pairs. Only a line that contains a gap is dropped."""
    for stanza in poem.stanzas:
        yield [(_normalize_whitespace(line.replace(GAP, "<>")), "gap" if GAP in line else None) for line in stanza]


def _clean_book_stanzas(poem: Poem) -> Iterator[list[tuple[str, str | None]]]:
    """Yield each stanza as (text, drop reason) pairs, with editorial marks removed."""
    lines = [line for stanza in poem.stanzas for line in stanza]
    is_all_caps = 2 * sum(map(str.isupper, lines)) > len(lines) > 3
    for stanza in poem.stanzas:
        texts = [_strip_editorial_marks(line) for line in stanza]
        if is_wrapped_prose(texts):
            yield [(text, "prose") for text in texts]
        else:
            yield [(text, _classify_book_line(text, index == 0, is_all_caps)) for index, text in enumerate(texts)]


def _normalize_whitespace(line: str) -> str:
    return " ".join(unicodedata.normalize("NFC", line).split())


def _strip_editorial_marks(line: str) -> str:
    """Remove footnote marks, underscores, stanza numbers and speaker labels from `line`."""
    text = _normalize_whitespace(_NOTE_MARKS.sub("", line))
    label = _LABEL.match(text)
    return text[label.end() :] if label else text


def _classify_book_line(text: str, is_stanza_start: bool, is_all_caps: bool) -> str | None:
    is_speaker = is_stanza_start and _SPEAKER.fullmatch(text)
    is_title = not is_all_caps and text.isupper()
    if is_speaker or is_title or (text and is_heading(text)):
        return "heading"
    return "garbled" if _has_artifacts(text) else None


def _has_artifacts(text: str) -> bool:
    """Return whether `text` has editorial or OCR artifacts. A single combined regex would be far slower."""
    has_reference = _DIGIT.search(text) and _REFERENCE.search(text)
    return bool(has_reference or _SYMBOL.search(text) or _URL_OR_ENTITY.search(text) or _OVERLONG_TOKEN.match(text))
