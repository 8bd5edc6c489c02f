"""The stateless filtering steps, which need no model and run in worker processes."""

import os
from collections.abc import Generator, Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import pyarrow as pa

from versebeat.dataset_builder.cleaning import CleanLine, clean_poem, extract_normalized_words
from versebeat.dataset_builder.decontamination import Decontaminator
from versebeat.dataset_builder.language_filter import flag_doubtful_lines, flag_foreign_lines
from versebeat.dataset_builder.options import Options
from versebeat.dataset_builder.poem import Poem, compute_fingerprint
from versebeat.dataset_builder.splits import get_poem_split, get_random_split
from versebeat.dataset_builder.workers import map_in_order
from versebeat.prosody.english.slurs import is_slur
from versebeat.utils.gc_tuning import pause_gc

CHUNK_LINES = 40_000
"""The lines per chunk. Set by hand: it bounds memory and does not affect the rows."""
_MAX_WORKERS = 4  # Set by hand: the single process that adds pronunciations is the bottleneck.
_FILTERED_SCHEMA = pa.schema(
    [("text", pa.string()), ("words", pa.list_(pa.string()))]
    + [(name, pa.int32()) for name in ("line", "stanza", "stanza_line")]
    + [(name, pa.string()) for name in ("author", "title", "source", "licence", "theme", "genre", "poem_id", "split")]
    + [(name, pa.bool_()) for name in ("has_slur", "is_song", "doubtful")]
    + [("fingerprint", pa.int64())]
)
_is_slur = lru_cache(maxsize=2**18)(is_slur)


class DroppedLine(NamedTuple):
    """A line that is excluded from the dataset, as a row of `dropped.jsonl`."""

    source: str
    title: str
    reason: str
    text: str


type FilteredChunk = tuple[pa.Table, list[DroppedLine]]
"""The rows that passed, and the dropped lines."""


@pause_gc()
def filter_chunk(poems: list[Poem], options: Options, decontaminator: Decontaminator) -> FilteredChunk:
    """Clean `poems` into rows, each with its split, its fingerprint and its language flag."""
    rows, dropped = [], []
    for poem in poems:
        cleaned = list(clean_poem(poem, options.drop_short))
        rejections = [("heading", text) for text in poem.headings] + [("prose", text) for text in poem.prose]
        rejections += [(line.drop_reason, line.text) for line in cleaned if line.drop_reason]
        lines = [line for line in cleaned if not line.drop_reason]
        attribution = (poem.author or options.author, poem.title, poem.source, poem.licence or options.licence)
        metadata = (*attribution, poem.theme, poem.genre, poem.id)
        split = get_poem_split(poem, options.split)
        for line, doubtful in zip(lines, _flag_languages(poem, lines, options), strict=True):
            normalized_words = extract_normalized_words(line.text)
            if decontaminator and decontaminator.is_contaminated(normalized_words):
                rejections.append(("excluded", line.text))
                continue
            line_fingerprint = compute_fingerprint("".join(normalized_words))
            if options.split == "random":
                split = get_random_split(line_fingerprint)
            indices = (line.line, line.stanza, line.stanza_line)
            flags = (any(map(_is_slur, line.words)), poem.is_song, doubtful)
            rows.append((line.text, line.words, *indices, *metadata, split, *flags, line_fingerprint))
        dropped += [DroppedLine(poem.source, poem.title, reason, text) for reason, text in rejections]
    table = pa.table(list(zip(*rows, strict=True)), schema=_FILTERED_SCHEMA) if rows else _FILTERED_SCHEMA.empty_table()
    return table, dropped


def filter_poems(poems: Iterable[Poem], options: Options, decontaminator: Decontaminator) -> Generator[FilteredChunk]:
    """Filter `poems` in parallel, and yield the chunks in order."""
    worker_count = options.workers or min(os.cpu_count() or 1, _MAX_WORKERS)
    function = partial(filter_chunk, options=options, decontaminator=decontaminator)
    return map_in_order(function, _chunk_poems(poems), worker_count)


def _flag_languages(poem: Poem, lines: list[CleanLine], options: Options) -> list[bool]:
    if options.language_filter in ("off", "every-line"):
        return [False] * len(lines)
    words = [line.words for line in lines]
    return flag_foreign_lines(words) if poem.is_song else flag_doubtful_lines(words)


def _chunk_poems(poems: Iterable[Poem]) -> Iterator[list[Poem]]:
    chunk, line_count = [], 0
    for poem in poems:
        chunk.append(poem)
        line_count += 1 + sum(map(len, poem.stanzas))
        if line_count >= CHUNK_LINES:
            yield chunk
            chunk, line_count = [], 0
    if chunk:
        yield chunk
