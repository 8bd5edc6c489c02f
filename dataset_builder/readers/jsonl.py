"""JSON Lines: one song or poem per row, with `text` and optionally the keys of `METADATA_KEYS`."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from versebeat.dataset_builder.catalogue import load_books
from versebeat.dataset_builder.poem import Poem, split_stanzas
from versebeat.dataset_builder.readers import lyrics
from versebeat.utils.errors import InputError
from versebeat.utils.text_files import MAX_FILE_BYTES

METADATA_KEYS = ("author", "title", "source", "licence", "theme", "genre")


def read_poems(file: BinaryIO, path: Path, printed: bool = False) -> Iterator[Poem]:
    """Yield the rows of a plain or gzipped file, as songs unless `printed` is set or `source` is a catalogued book."""
    stream = gzip.GzipFile(fileobj=file) if path.suffix.lower() == ".gz" else file
    line_number = 1
    try:
        while row := stream.readline(MAX_FILE_BYTES + 1):
            if row.strip():
                yield _parse_row(row, printed)
            line_number += 1
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {line_number}: not JSON ({error.msg}, column {error.pos + 1})") from error
    except UnicodeError as error:
        raise InputError(f"{path}, line {line_number}: not UTF-8, which JSON Lines requires") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}, line {line_number}: {error}") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}, line {line_number}: the archive is corrupt ({error})") from error


def _parse_row(row: bytes, printed: bool) -> Poem:
    if len(row) > MAX_FILE_BYTES:
        raise ValueError(f"the row is over the limit of {MAX_FILE_BYTES // 2**20} MiB")
    fields = json.loads(row.decode("utf-8-sig"))
    if not isinstance(fields, dict) or not isinstance(fields.get("text"), str):
        raise ValueError('a row must be an object whose "text" is a string')
    fields.setdefault("licence", fields.get("license"))
    metadata = {}
    for name in METADATA_KEYS:
        if isinstance(value := fields.get(name), list | dict):
            raise ValueError(f'"{name}" must be a string')
        if value is not None and (text := str(value).strip()):
            metadata[name] = text.encode().decode()  # Raises on a lone surrogate.
    is_from_book = printed or metadata.get("source") in load_books()
    poem = Poem(split_stanzas(fields["text"])) if is_from_book else lyrics.parse_song(fields["text"])
    return replace(poem, **metadata)  # type: ignore[arg-type]
