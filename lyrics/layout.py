"""Classifying lines by context: ChordPro blocks, subtitle cues, labels, headers and footers."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from versebeat.lyrics.headings import TIMESTAMP
from versebeat.lyrics.line import Line
from versebeat.lyrics.titles import is_title_case, mark_header

_BLOCK = re.compile(
    r"\s*\{(?:(?P<edge>start|end)_of_(?P<name>tab|grid|abc|ly|svg|textblock|strum)|(?P<short>[se])o(?P<letter>[tg]))\b",
    re.IGNORECASE,
)
"""The ChordPro environments that contain no lyrics."""
_CUE_TIMING = re.compile(rf"\s*{TIMESTAMP} ?--> ?{TIMESTAMP}")
_WEBVTT_BLOCK = re.compile(r"\ufeff?(?:WEBVTT|NOTE|STYLE|REGION)(?!\S)")
_OPENSONG_CHORD_LINE = re.compile(r"\ufeff?\. *[A-G]")
_VERSE_NUMBER = re.compile(r"[\s\ufeff]*(\d)\s+(?=[^\W\da-z])")
_LABEL = re.compile(r"[\s\ufeff]*(?P<name>[A-ZÀ-Ý][\w'-]*(?: [A-Z\d][\w'-]*){0,2}):\s*")


def classify_in_context(lines: Sequence[Line], text: str) -> None:
    """Mark the `lines` that are unsung given their context. `text` is the whole sheet, used to skip passes."""
    if "{" in text:
        _mark_chordpro_blocks(lines)
    if "-->" in text:
        _mark_subtitle_metadata(lines)
    if "CCLI" in text:
        _mark_songselect_footers(lines)
    if "\n." in text or "\r." in text or text.startswith((".", "\ufeff.")):
        _mark_opensong_syntax(lines)
    first_lines = _get_paragraph_starts(lines)
    if len(first_lines) > 1:
        _mark_verse_numbers(first_lines)
    if ":" in text:
        _mark_stanza_labels(first_lines)
    mark_header(lines)


def _iter_paragraphs(lines: Sequence[Line]) -> Iterator[list[Line]]:
    return (list(group) for is_blank, group in groupby(lines, key=lambda line: line.role == "blank") if not is_blank)


def _get_paragraph_starts(lines: Sequence[Line]) -> list[Line]:
    """Return the first line of each paragraph in `lines`."""
    first_lines, previous_role = [], "blank"
    for line in lines:
        if previous_role == "blank" and line.role != "blank":
            first_lines.append(line)
        previous_role = line.role
    return first_lines


def _mark_chordpro_blocks(lines: Sequence[Line]) -> None:
    """Mark ChordPro tablature, grid and score blocks as unsung. Lines of an unclosed block keep their roles."""
    block_starts: dict[str, int] = {}
    for line_index, line in enumerate(lines):
        if block := _BLOCK.match(line.text.lstrip("\ufeff")):
            name = {"t": "tab", "g": "grid"}.get((block["letter"] or "").lower()) or block["name"].lower()
            line.section = None
            if (block["edge"] or block["short"]).lower().startswith("s"):
                block_starts[name] = line_index
            elif name in block_starts:
                for block_line in lines[block_starts[name] : line_index]:
                    block_line.mark_unsung()
                block_starts.clear()


def _mark_subtitle_metadata(lines: Sequence[Line]) -> None:
    """Mark all SRT and WebVTT lines but cue text as unsung, including blank lines, so that cues split no stanza."""
    if not any(_CUE_TIMING.match(line.text) for line in lines):
        return
    is_webvtt = lines[0].text.lstrip("\ufeff").startswith("WEBVTT")
    for paragraph in list(_iter_paragraphs(lines)):
        timing_indices = [index for index, line in enumerate(paragraph) if _CUE_TIMING.match(line.text)]
        if is_webvtt and _WEBVTT_BLOCK.match(paragraph[0].text):
            for line in paragraph[: timing_indices[0] if timing_indices else None]:
                line.mark_unsung()
        for index in filter(None, timing_indices):
            identifier = paragraph[index - 1]
            if identifier.text.strip("\ufeff \t").isdecimal() or (is_webvtt and index == 1):
                identifier.mark_unsung()
    for line in lines:
        if line.role == "blank":
            line.mark_unsung()


def _mark_songselect_footers(lines: Sequence[Line]) -> None:
    """Mark the authors and notices around a SongSelect CCLI number as unsung."""
    for paragraph in _iter_paragraphs(lines):
        ccli_index = next((index for index, line in enumerate(paragraph) if line.text.startswith("CCLI Song")), None)
        if ccli_index is not None:
            for index, line in enumerate(paragraph):
                is_credit = "|" in line.text or is_title_case(line.plain)
                if not line.gaps and (index >= ccli_index or ccli_index == 1) and is_credit:
                    line.mark_unsung()


def _mark_opensong_syntax(lines: Sequence[Line]) -> None:
    """If chord lines start with `.`, treat a leading `;` as a comment and a leading digit as a verse number."""
    if any(line.role == "chords" and _OPENSONG_CHORD_LINE.match(line.text) for line in lines):
        for line in lines:
            if line.text.startswith(";") and not line.gaps:
                line.mark_unsung()
            elif line.role == "lyric" and re.match(r"\d(?!\d)", line.text):
                line.mark_label(1)


def _mark_verse_numbers(first_lines: Sequence[Line]) -> None:
    """Mark the leading numbers of `first_lines` as markup if they count up from 1."""
    lyric_lines = (line for line in first_lines if line.role == "lyric")
    numbered = [(line, match) for line in lyric_lines if (match := _VERSE_NUMBER.match(line.text))]
    if len(numbered) > 1 and [int(match[1]) for _, match in numbered] == list(range(1, len(numbered) + 1)):
        for line, match in numbered:
            line.mark_label(match.end(1))


def _mark_stanza_labels(first_lines: Sequence[Line]) -> None:
    """Treat every `Label:` in `first_lines` as a heading if at least one is a known section, such as `Chorus:`."""
    labels = [(line, match["name"]) for line in first_lines if (match := _LABEL.fullmatch(line.text))]
    if any(line.section for line, _ in labels):
        for line, name in labels:
            line.mark_unsung()
            line.section = name
