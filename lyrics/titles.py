"""Detecting a sheet's header (title, byline and fields) by capitalization and position."""

import re
from collections.abc import Sequence
from itertools import groupby, islice, takewhile

from versebeat.lyrics.headings import is_field
from versebeat.lyrics.line import Line
from versebeat.lyrics.markup import is_cue
from versebeat.prosody.tokenization import split_words

_FIELD = re.compile(r"[\s\ufeff]*(?P<name>[^\W\d][\w ()/#-]{0,24}):")
_KNOWN_FIELDS = frozenset(
    """book notes note flow number time duration key in topic topics scripture restrictions year date genre style tune
    meter source version presentation midi ritmo música""".split()
)
"""Field names of OnSong and similar headers. Outside a header they may be lyrics."""
_BYLINE = re.compile(r"\W*(?:by|(?:By|por) [A-ZÀ-Ý]\S*) [A-ZÀ-Ý]")
_UNDERLINE = re.compile(r"\s*(?:={3,}|-{3,}|~{3,})\s*")
_FIRST_SECTION = re.compile(r"intro.*|(?:verse|verso|estrofe)(?: ?(?:1|one|I))?|first verse|primeira parte|v1", re.I)
_MINOR_WORDS = frozenset(
    """a an and at by for from in of on or the to with à ao as com da das de do dos e em na no o os para por pra
    um uma""".split()
)
"""Words that a title leaves in lower case."""
# Set by hand: a short title needs no title case, and the sample shows how the lyrics are capitalized.
_MAX_HEADER_LINES = 40
_MAX_TITLE_WORDS = 12
_MAX_SHORT_TITLE_WORDS = 3
_SAMPLE_LINE_COUNT = 4


def mark_header(lines: Sequence[Line]) -> None:
    """Mark the title, byline and fields at the top of `lines` as unsung, unless no sung line would remain."""
    candidates = _get_header_candidates(lines)
    if not candidates or all(line.role != "lyric" for line in candidates):
        return
    paragraphs = (list(group) for _, group in groupby(candidates, key=lambda line: line.role == "blank"))
    fields = [line for paragraph in paragraphs for line in _find_fields(paragraph)]
    lyric_lines = [line for line in candidates if line.role == "lyric" and line not in fields]
    title, credits = [], []
    if lyric_lines and any(line.role == "title" for line in candidates[: candidates.index(lyric_lines[0])]):
        credits = [line for line in lyric_lines[:1] if _is_byline(line)]
    elif lyric_lines and (matches := _find_title_and_credits(lines, candidates.index(lyric_lines[0]), fields)):
        title, credits = matches[:1], matches[1:]
    header = {*title, *credits, *fields}
    if any(line.is_sung and line not in header for line in lines):
        for line in header:
            line.mark_unsung("title" if line in title else "note")


def is_title_case(text: str) -> bool:
    """Return whether `text` is in title case or all caps. Capitals on only the first word and `I` do not count.

    >>> [is_title_case(text) for text in ("Lamp on the Shore", "LAMPS", "Lamps", "And I", "I met Sam")]
    [True, True, False, False, False]
    """
    words = [word for word in split_words(text) if word[0].isalpha()]
    if len(words) == 1:
        return words[0].isupper() and len(words[0]) > 1
    has_capital = any(word[0].isupper() and not re.match(r"I\b", word) for word in words[1:])
    return has_capital and all(word[0].isupper() or word in _MINOR_WORDS for word in words)


def _get_header_candidates(lines: Sequence[Line]) -> list[Line]:
    """Return the leading `lines` that may be a header, which has at most two plain lines: title and artist."""
    candidates, lyric_count = [], 0
    for line in lines[:_MAX_HEADER_LINES]:
        if not _can_be_header(line):
            break
        candidates.append(line)
        lyric_count += line.role == "lyric" and ":" not in line.text
        if lyric_count > 2:
            break
    return candidates


def _can_be_header(line: Line) -> bool:
    """Return whether `line` has no gap, chord, timestamp or section start, any of which ends the header."""
    if line.gaps or line.role == "chords" or line.section:
        return False
    has_cue = line.role == "lyric" and any(is_cue(line.text[start:end]) for start, end in line.markup_spans)
    return not has_cue or bool(_FIELD.match(line.text))


def _find_fields(paragraph: list[Line]) -> list[Line]:
    """Return the `Name: value` lines of `paragraph` that are classified as lyrics but are fields in this context."""
    names = {line: match["name"].lower() for line in paragraph if (match := _FIELD.match(line.text))}
    ambiguous = [line for line in names if line.role == "lyric"]
    known = [line for line in ambiguous if names[line] in _KNOWN_FIELDS]
    has_certain_field = len(ambiguous) < len(names)
    has_no_lyrics = all(line in names or line.role != "lyric" for line in paragraph[2:])  # After title and artist.
    has_duplicate_names = len(set(names.values())) < len(names)  # As singer labels do.
    if has_no_lyrics and not has_duplicate_names and (has_certain_field or len(known) > 1):
        return ambiguous
    return known if has_certain_field else []


def _find_title_and_credits(lines: Sequence[Line], first_index: int, fields: list[Line]) -> list[Line]:
    """Return `lines[first_index]` and any artist line after it if it is a title, and otherwise an empty list."""

    def is_lyric(line: Line) -> bool:
        return line.role == "lyric" and line not in fields

    title, rest = lines[first_index], lines[first_index + 1 :]
    if not rest:
        return []
    if _UNDERLINE.fullmatch(rest[0].text) and all(line.role == "blank" for line in lines[:first_index]):
        return [title]
    next_index = next((index for index, line in enumerate(rest) if line.role != "blank"), 0)
    has_byline = _is_byline(rest[next_index])
    following_text = next((line.text.strip() for line in rest[next_index + 1 :] if line.role != "blank"), "")
    has_artist = _is_name(rest[next_index]) and (next_index == 0 or is_field(following_text))
    credits = [rest[next_index]] if has_byline or has_artist else []
    rest = rest[next_index + 1 :] if credits else rest
    if not rest or is_lyric(rest[0]):
        return []
    attached = takewhile(lambda line: line.role not in ("blank", "chords") and not line.section, rest)
    has_fields = rest[0] in fields or is_field(following_text if credits else rest[0].text.strip())
    is_header = has_fields and (is_title_case(title.plain) or not any(map(is_lyric, attached)))
    is_standalone = (is_title_case(title.plain) or not credits) and _is_standalone_title(title, rest)
    return [title, *credits] if has_byline or is_header or is_standalone else []


def _is_standalone_title(title: Line, rest: Sequence[Line]) -> bool:
    """Return whether the isolated first line is a title, given its capitalization and the lines in `rest`."""
    words = split_words(title.plain)
    sung_indices = list(islice((index for index, line in enumerate(rest) if line.is_sung), _SAMPLE_LINE_COUNT))
    if not sung_indices or len(words) > _MAX_TITLE_WORDS or title.plain.rstrip().endswith((",", ";", ".", "…")):
        return False
    sections = [line.section for line in rest[: sung_indices[0] + 1] if line.section]
    if is_title_case(title.plain) and not all(is_title_case(rest[index].plain) for index in sung_indices):
        is_isolated = len(sung_indices) > 1 and any(line.role == "blank" for line in rest[slice(*sung_indices[:2])])
        is_double_spaced = is_isolated and sung_indices[0] < sung_indices[1] - sung_indices[0]
        return bool(sections) or not is_double_spaced
    if rest[0].role != "blank" or not sections or not _FIRST_SECTION.fullmatch(sections[0]):
        return False
    phrase = " ".join(words).lower()
    is_hook = len(words) > 1 and any(phrase in line.plain.lower() for line in rest)
    is_short = len(words) <= _MAX_SHORT_TITLE_WORDS and not re.search(r"[,!(]", title.plain)
    return is_short or is_hook or sections[0].lower().startswith("intro")


def _is_name(line: Line) -> bool:
    is_capitalised = is_title_case(line.plain) or (line.plain.strip().isalpha() and line.plain.istitle())
    return is_capitalised and not line.gaps and not line.markup_spans and not _FIELD.match(line.text)


def _is_byline(line: Line) -> bool:
    return bool(_BYLINE.match(line.plain)) and not line.gaps and is_title_case(line.plain)
