"""Extracting candidates from a chat model's reply, however it is formatted."""

import re
from itertools import batched

from versebeat.modeling.backends.chat import ChatReply

_MAX_REPLY_LENGTH, _MAX_LINE_LENGTH = 100_000, 500
_REASONING = re.compile(r"\A.*</(?:think|thinking|reasoning)>|<(?:think|thinking|reasoning)>.*\Z", re.DOTALL)
_CODE_BLOCK = re.compile(r"^```\w*\n(.*?)(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_SEPARATOR = re.compile(r"^[ \t]*(?:[-—–*=]{3,}|—)[ \t]*$", re.MULTILINE)
_LABEL = r"(?:candidate|option|version|attempt)\s*\d+"
_HEADING = re.compile(rf"#.*|.*:|{_LABEL}|\(.*\)|\[[^\]]*\]|</?\w+>", re.IGNORECASE)
_LIST_MARKER = re.compile(rf"^(?:\d+[.)]\s|[-•]\s|\[line \d+\]|(?:line \d+|{_LABEL})\s*[:.-])\s*", re.IGNORECASE)
_LINE_COMMENT = re.compile(r"[-•] lines? \d[\d, ]*:", re.IGNORECASE)
_TRAILING_NOTE = re.compile(r"\s*[(\[][^()\[\]]*(?:\d|syllable|rhym)[^()\[\]]*[)\]]$", re.IGNORECASE)


def parse_candidates(reply: ChatReply, line_count: int) -> list[list[str]]:
    r"""Return the lines of each candidate, without reasoning, commentary, numbering or a cut-off last line.

    A candidate that does not have `line_count` lines is returned as it is.

    >>> parse_candidates(ChatReply("Here you go:\n1. **The rain** (2 syllables)\n2. The sun\n\nEnjoy!", False), 1)
    [['The rain'], ['The sun']]
    """
    text = _REASONING.sub("", "\n".join(reply.text[:_MAX_REPLY_LENGTH].splitlines()))
    if reply.is_truncated:
        text = text.rpartition("\n")[0]
    blocks = [_split_paragraphs(block) for block in _SEPARATOR.split("\n---\n".join(_CODE_BLOCK.findall(text)) or text)]
    blocks = [block for block in blocks if block]
    candidates: list[list[str]] = []
    for index, paragraphs in enumerate(blocks):
        lines = [line for paragraph in paragraphs for line in paragraph]
        if len(lines) != line_count and len(blocks) > 1 and index in (0, len(blocks) - 1):
            paragraphs = paragraphs[-1:] if index == 0 else paragraphs[:1]  # The others are commentary.
        elif len(lines) == line_count:
            paragraphs = [lines]
        elif line_count == 1 and (items := [line for line in lines if _LIST_MARKER.match(line)]):
            paragraphs = [items]
        for paragraph in paragraphs:
            size = line_count if len(paragraph) % line_count == 0 else len(paragraph)
            candidates += [list(map(_strip_formatting, group)) for group in batched(paragraph, size, strict=True)]
    return candidates


def _split_paragraphs(block: str) -> list[list[str]]:
    """Split `block` at blank lines and headings, and drop those."""
    paragraphs: list[list[str]] = [[]]
    for raw_line in block.split("\n"):
        line = re.sub(r"[*_`]", "", re.sub(r"^\s*\* ", "- ", raw_line[:_MAX_LINE_LENGTH])).strip()
        if paragraphs[-1] and _LINE_COMMENT.match(line) and not _LINE_COMMENT.match(paragraphs[-1][0]):
            continue  # A model may annotate its lyrics in the format of `build_feedback_prompt`.
        if line and not _HEADING.fullmatch(line):
            paragraphs[-1].append(line)
        elif paragraphs[-1]:
            paragraphs.append([])
    return [paragraph for paragraph in paragraphs if paragraph]


def _strip_formatting(line: str) -> str:
    return _TRAILING_NOTE.sub("", _LIST_MARKER.sub("", _LIST_MARKER.sub("", line)))
