"""Resolving source names to files, and dispatching each file to its reader."""

import os
import re
from collections.abc import Generator, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import BinaryIO, NamedTuple

import webencodings
from tqdm import tqdm

from versebeat.dataset_builder import songs
from versebeat.dataset_builder.catalogue import load_books
from versebeat.dataset_builder.download import download_books, download_haider
from versebeat.dataset_builder.options import Options
from versebeat.dataset_builder.poem import Poem
from versebeat.dataset_builder.readers import gutenberg, haider, jsonl, lyrics, standard_ebooks
from versebeat.dataset_builder.staging import MANIFEST_FILE
from versebeat.utils.errors import InputError
from versebeat.utils.text_files import MAX_FILE_BYTES, decode_text

_FORMATS = {
    "rows": (".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz"),
    "xhtml": (".xhtml",),
    "epub": (".epub",),
    "haider": (".json", ".zip"),
    "text": (".txt", ".text", ".md", ".lyrics", ".lrc", ".srt", ".vtt", ".cho", ".chopro", ".chordpro", ".crd", ".pro"),
}
_SUFFIX_LIST = ", ".join(ending for endings in _FORMATS.values() for ending in endings)
_EXTENSION = re.compile(r"\.(?!\d+$)(?:[a-z\d]{2,10}|[A-Z\d]{2,10})")
# `Notice` and `Copying` could be song titles, so those match only in upper case.
_PROJECT_FILE = re.compile(r"(?i:readme|licen[cs]e|changelog)|NOTICE|COPYING")


class Source(NamedTuple):
    """A local file and its format. A named source also supplies its poems' `source`, `author` and `licence`."""

    path: Path
    format: str
    source: str = ""
    author: str = ""
    licence: str = ""


class SkippedFile(NamedTuple):
    """A row of `skipped.jsonl`. The path in `file` starts at the source directory's name."""

    file: str
    reason: str


def find_sources(
    names: Iterable[str | PathLike[str]], output_directory: Path, options: Options
) -> tuple[list[Source], list[SkippedFile]]:
    """Return the files to read, in order, and those skipped. The recursive search omits `output_directory`."""
    sources: list[Source] = []
    skipped: list[SkippedFile] = []
    for name in names:
        path = Path(name)
        if path.is_dir() and not (name in _NAMED_SOURCES and path.resolve() == output_directory):
            reasons = dict(_walk_directory(path, output_directory))
            if all(reasons.values()):
                example = "".join(f" ({file.name}: {reason})" for file, reason in list(reasons.items())[:1])
                raise InputError(f"{path} contains no poems or lyrics{example}: the formats are {_SUFFIX_LIST}")
            sources += [Source(file, _get_format(file)) for file, reason in reasons.items() if not reason]
            for file, reason in reasons.items():
                if reason:
                    skipped.append(SkippedFile(_decode_file_name(path.resolve().name / file.relative_to(path)), reason))
        elif path.is_file():
            if not _get_format(path):
                raise InputError(f"{path} has an unsupported format: the formats are {_SUFFIX_LIST}")
            sources.append(Source(path, _get_format(path)))
        elif name in _NAMED_SOURCES:
            sources += _NAMED_SOURCES[str(name)](options)
        else:
            raise InputError(f"there is no file or directory at {path}")
    return sources, skipped


def read_sources(sources: list[Source], options: Options) -> Generator[Poem]:
    """Yield every poem with its source and licence, reporting progress in bytes."""
    total_bytes, completed_bytes = sum(source.path.stat().st_size for source in sources), 0
    disable = not options.progress or None
    with tqdm(desc="Building", total=total_bytes, unit="B", unit_scale=True, disable=disable, leave=False) as progress:
        for source in sources:
            try:
                with source.path.open("rb") as file:
                    for poem in _read_file(file, source, options):
                        progress.update(max(0, completed_bytes + file.tell() - progress.n))
                        yield _set_attribution(poem, source)
            except OSError as error:
                raise InputError(f"cannot read {source.path}: {error.strerror or error}") from error
            completed_bytes += source.path.stat().st_size


def list_shipped_songs(_: Options | None = None) -> list[Source]:
    """Return the files of the named source `songs`."""
    return [Source(path, "rows", songs.SOURCE, licence=songs.LICENCE) for path in songs.list_song_files()]


def _list_book_sources(options: Options) -> list[Source]:
    return [
        Source(path, "epub" if path.suffix == ".zip" else "gutenberg", book.source, book.author, book.licence)
        for path, book in download_books(options)
    ]


def _list_haider_sources(options: Options) -> list[Source]:
    return [Source(path, "haider", book.source) for path, book in download_haider(options)]


_NAMED_SOURCES = {"books": _list_book_sources, "haider": _list_haider_sources, "songs": list_shipped_songs}


def _read_file(file: BinaryIO, source: Source, options: Options) -> Iterator[Poem]:
    path = source.path
    match source.format:
        case "rows":
            return jsonl.read_poems(file, path, options.printed and source.source != songs.SOURCE)
        case "xhtml":
            return standard_ebooks.read_poems(file, path)
        case "epub":
            return standard_ebooks.read_archive(file, path)
        case "haider":
            return haider.read_poems(file, path)
        case "gutenberg":  # A catalogued book. Project Gutenberg's suffix is `-0` for UTF-8; its other files are 8-bit.
            encoding = "utf-8" if path.name.endswith("-0.txt") else "windows-1252"
            return gutenberg.read_poems(webencodings.decode(file.read(), encoding)[0])
    text = decode_text(file.read(MAX_FILE_BYTES + 1), str(path))
    if gutenberg.is_gutenberg(text):
        return gutenberg.read_poems(text)
    try:
        song = lyrics.parse_song(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    song.title = song.title or _decode_file_name(path.stem if _has_extension(path) else path.name)
    return iter([song])


def _set_attribution(poem: Poem, source: Source) -> Poem:
    """Set the source, author and licence of `poem`. The catalogue's spelling of an author keeps its split stable."""
    poem.source = source.source or poem.source or _decode_file_name(source.path.name)
    poem.author = source.author or poem.author
    poem.licence = poem.licence or source.licence
    if book := load_books().get(poem.source):
        poem.author, poem.licence = poem.author or book.author, poem.licence or book.licence
    return poem


def _decode_file_name(name: str | Path) -> str:
    return os.fsencode(name).decode(errors="replace")


def _get_format(path: Path) -> str:
    """Return the format of `path`, or "" if it is unsupported. A file with no extension is text."""
    formats = (name for name, suffixes in _FORMATS.items() if path.name.lower().endswith(suffixes))
    return next(formats, "" if _has_extension(path) else "text")


def _has_extension(path: Path) -> bool:
    """Return true for `cover.png` and `Blue.Txt`, but not for `Mr. Blue`, `Mr.Blue` or `Song No.2`."""
    return path.suffix.lower() in _FORMATS["text"] or bool(_EXTENSION.fullmatch(path.suffix))


def _walk_directory(directory: Path, output_directory: Path) -> Iterator[tuple[Path, str]]:
    """Yield each path under `directory` with its skip reason, or "" if it should be read."""
    for path in sorted(directory.iterdir()):
        if path.resolve() == output_directory:
            continue
        reason = _get_skip_reason(path)
        if path.is_dir() and not reason:
            yield from _walk_directory(path, output_directory)
        else:
            yield path, reason


def _get_skip_reason(path: Path) -> str:
    if path.name.startswith((".", "~$", "__MACOSX")):
        return "hidden"
    if path.is_dir():
        if path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve()):
            return "a symlink to a parent directory"
        return "written by versebeat" if (path / MANIFEST_FILE).exists() else ""
    if not path.is_file():
        return "a broken symlink, or not a regular file"
    if not _get_format(path):
        return "unsupported format"
    if _PROJECT_FILE.fullmatch(path.stem):
        return "a project file: pass it as a source to read it"
    if _get_format(path) == "haider" and not path.name.endswith(".json.zip"):
        return "probably not Haider's corpus: pass it as a source to read it"
    return ""
