"""Lines split into segments, so that the script never indexes text: JavaScript counts UTF-16 code units."""

from collections.abc import Iterable

from versebeat.lyrics.scansion import JsonObject
from versebeat.lyrics.sheet import Edit


def split_segments(text: str, spans: Iterable[JsonObject]) -> list[JsonObject]:
    """Split `text` into `spans`, which have `start` and `end`, and the text between. Each segment has its `text`."""
    segments, offset = [], 0
    for span in sorted(spans, key=lambda span: span["start"]):
        segments += [{"text": text[offset : span["start"]]}, {"text": text[span["start"] : span["end"]], **span}]
        offset = span["end"]
    return [segment for segment in [*segments, {"text": text[offset:]}] if segment["text"]]


def map_edits_to_output(edits: list[Edit]) -> list[Edit]:
    """Return each edit with the span of its text after all `edits` are applied.

    >>> [edit[1:3] for edit in map_edits_to_output([Edit(0, 6, 9, "rain"), Edit(0, 0, 5, "a")])]
    [(2, 6), (0, 1)]
    """
    output_edits: dict[Edit, Edit] = {}
    shifts: dict[int, int] = {}
    for edit in sorted(edits):
        start = edit.start + shifts.get(edit.line, 0)
        output_edits[edit] = edit._replace(start=start, end=start + len(edit.text))
        shifts[edit.line] = start + len(edit.text) - edit.end
    return [output_edits[edit] for edit in edits]
