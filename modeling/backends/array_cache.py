"""A disk cache of arrays that are slow to compute."""

import hashlib
import os
import warnings
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save
lazy from huggingface_hub import constants

from versebeat.utils.atomic_write import write_atomically


def get_cache_directory() -> Path:
    """Return `$VERSEBEAT_CACHE`, or else a directory in Hugging Face's cache."""
    return Path(os.environ.get("VERSEBEAT_CACHE") or Path(constants.HF_ASSETS_CACHE) / "versebeat")


def load_cached_array(name: str, inputs: Iterable[str], compute: Callable[[], np.ndarray]) -> np.ndarray:
    """Return `compute()`, which must depend only on `inputs`, from the disk cache if possible.

    Writes are atomic, so processes can share the cache. A file that fails its checksum is recomputed.
    """
    digest = hashlib.sha256("\0".join(inputs).encode("utf-8", "surrogatepass")).hexdigest()[:24]
    path = get_cache_directory() / f"{name}-{digest}.safetensors"
    with suppress(OSError, SafetensorError, KeyError):
        stored = load(path.read_bytes())
        if stored["checksum"].tolist() == [_compute_checksum(stored[name])]:
            return stored[name]
    array = np.ascontiguousarray(compute())
    try:
        write_atomically(path, save({name: array, "checksum": np.array([_compute_checksum(array)])}))
    except OSError as error:
        warnings.warn(f"cannot cache in {path.parent} ({error.strerror}): set VERSEBEAT_CACHE", stacklevel=2)
    return array


def _compute_checksum(array: np.ndarray) -> int:
    return zlib.crc32(array.data, zlib.crc32(f"{array.dtype} {array.shape}".encode()))
