"""Project Gutenberg's plain text, where only layout distinguishes titles, prose and verse."""

import re
from collections.abc import Iterator
from statistics import median

from versebeat.dataset_builder.cleaning import is_heading
from versebeat.dataset_builder.poem import Poem

LICENCE = "public domain in the USA"

_WRAP_LENGTH = 55  # A longer line reached the margin of about 70 columns. This and the ratios below are set by hand.
_START = re.compile(
    r"^ ?\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,400}\**|^\*END\*? ?THE SMALL PRINT.*",
    re.IGNORECASE | re.MULTILINE,
)
_END = re.compile(r"^[ *]*END OF (?:TH(?:E|IS) )?PROJECT GUTENBERG", re.IGNORECASE | re.MULTILINE)
_BLOCK = re.compile(r"(\n*)((?:[^\n]+\n)+)")
_MARGIN_NUMBER = re.compile(r"(?<=\S)\s{2,}_?\d{1,4}$")
_NUMBER = re.compile(r"\W*(?:\d+|[IVXLC]+|[ivxlc]+)?\W*")
_CREDIT = re.compile(
    r"\s*(?:Produced by|Transcribed from|E-?text prepared|\[(?:Foot|Side)note|\[Illustration|\[Picture)"
)
_INDEX_HEADING = re.compile(r"\W*(?:TABLE OF )?(?:CONTENTS|INDEX|(?:LIST OF )?ILLUSTRATIONS)\b", re.IGNORECASE)


def is_gutenberg(text: str) -> bool:
    """Return whether `text` has a Project Gutenberg header."""
    return bool(_START.search(text[:50_000].replace("\r", "\n")))


def read_poems(text: str) -> Iterator[Poem]:
    """Yield the poems of a book. A title, or a number after several blank lines, starts a new poem."""
    text = "".join(line.rstrip() + "\n" for line in text.expandtabs().splitlines())
    start = _START.search(text)
    header, body = (text[: start.start()], text[start.end() :]) if start else ("", text)
    author, licence = _get_header_field("Author", header), "" if "COPYRIGHTED Project Gutenberg" in header else LICENCE
    poem = Poem([], author, _get_header_field("Title", header), licence=licence)
    in_index = False
    for blank_lines, block in _BLOCK.findall(_END.split(body, 1)[0]):
        raw_lines = block.splitlines()
        lines = [_MARGIN_NUMBER.sub("", line) for line in raw_lines]
        heading_count = _count_headings(lines, len(blank_lines))
        in_index = bool(_INDEX_HEADING.match(lines[0])) or (in_index and len(blank_lines) < 3)
        if heading_count and (len(blank_lines) > 1 or not _NUMBER.fullmatch(lines[0])):
            yield poem
            poem = Poem([], author, " ".join(" ".join(lines[:heading_count]).replace("_", "").split()), licence=licence)
        if in_index or _is_table_of_contents(raw_lines):
            heading_count = len(lines)
        poem.headings += lines[:heading_count]
        if _is_prose(lines := lines[heading_count:]):
            poem.prose += lines
        elif lines:
            poem.stanzas.append(_unwrap_lines(lines))
    yield poem


def _get_header_field(name: str, header: str) -> str:
    match = re.search(rf"^{name}s?: *(.+)", header, re.MULTILINE)
    return match[1] if match else ""


def _count_headings(lines: list[str], blank_line_count: int) -> int:
    """Count the heading lines at the start of a block that follows `blank_line_count` blank lines."""
    if len(lines) == 1 and blank_line_count > 1:
        return 1
    headings = (line.isupper() or _NUMBER.fullmatch(line) or is_heading(line.strip()) for line in lines)
    return next((index for index, heading in enumerate(headings) if not heading), len(lines))


def _is_table_of_contents(lines: list[str]) -> bool:
    """Return whether most `lines` end in a page number. Verse is numbered only about every fifth line."""
    return 2 * sum(bool(re.search(r"[ .]{2}\d+$", line)) for line in lines) > max(len(lines), 2)


def _is_prose(lines: list[str]) -> bool:
    """Return whether `lines` are a single line, a note, or long unindented lines that continue in lower case."""
    if len(lines) < 2 or _CREDIT.match(lines[0]):
        return bool(lines)
    wrap_count = sum(line.lstrip()[0].islower() and _get_indent(line) <= _get_indent(lines[0]) for line in lines[1:])
    return 3 * wrap_count >= len(lines) - 1 and median(len(line.strip()) for line in lines[:-1]) > _WRAP_LENGTH


def _unwrap_lines(lines: list[str]) -> list[str]:
    """Join verse lines that were wrapped with a hanging indent."""
    joined = lines[:1]
    for line in lines[1:]:
        is_indented = _get_indent(line) > _get_indent(joined[-1])
        if is_indented and len(joined[-1]) > _WRAP_LENGTH and line.lstrip()[0].islower():
            joined[-1] += " " + line.lstrip()
        else:
            joined.append(line)
    return joined


def _get_indent(line: str) -> int:
    return len(line) - len(line.lstrip())
