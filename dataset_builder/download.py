"""Cached downloads of the pinned sources."""

import hashlib
import tempfile
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from pathlib import Path
from shutil import copyfileobj
from urllib.request import urlopen

from huggingface_hub import cached_assets_path
from tqdm import tqdm

from versebeat.dataset_builder.catalogue import HAIDER, HAIDER_BLOB_ID, Book, load_books
from versebeat.dataset_builder.options import Options
from versebeat.utils.errors import InputError


def download_books(options: Options) -> list[tuple[Path, Book]]:
    """Return the local path of each publishable book, downloading those that are not cached."""
    catalogue = list(load_books().values())
    with ThreadPoolExecutor(4) as pool:
        paths = pool.map(lambda book: _download_file(book, options.mirror, _is_valid_book), catalogue)
        with tqdm(paths, "Downloading", len(catalogue), unit="book", disable=not options.progress, leave=False) as bar:
            return list(zip(bar, catalogue, strict=True))


def download_haider(options: Options) -> list[tuple[Path, Book]]:
    """Return the local path of Haider's corpus, which must match its pinned checksum."""
    path = _download_file(HAIDER, options.mirror, lambda file: compute_git_blob_id(file.read_bytes()) == HAIDER_BLOB_ID)
    return [(path, HAIDER)]


def compute_git_blob_id(content: bytes) -> str:
    """Return the Git object id of a blob with `content`."""
    blob = hashlib.sha1(b"blob %d\0" % len(content))
    blob.update(content)
    return blob.hexdigest()


def _is_valid_book(path: Path) -> bool:
    return zipfile.is_zipfile(path) if path.suffix == ".zip" else b"gutenberg" in path.read_bytes().lower()


def _download_file(book: Book, mirror: str, is_valid: Callable[[Path], bool]) -> Path:
    url = f"{mirror.rstrip('/')}/{book.url_path}"
    cache_directory = cached_assets_path("versebeat", "sources", "downloads")
    path = cache_directory / f"{hashlib.sha256(url.encode()).hexdigest()[:16]}-{url.rpartition('/')[2]}"
    if path.exists() and is_valid(path):
        return path
    with tempfile.TemporaryDirectory(dir=cache_directory) as temporary_directory:
        partial_path = Path(temporary_directory, path.name)
        try:
            with urlopen(url, timeout=60) as response, partial_path.open("wb") as file:
                copyfileobj(response, file)
                is_truncated = bool(response.length)
        except (OSError, HTTPException, ValueError) as error:
            raise InputError(f"cannot download {url}: {error}") from error
        if is_truncated or not is_valid(partial_path):
            raise InputError(f"the download of {url} is truncated, or is not the pinned file")
        return partial_path.replace(path)
