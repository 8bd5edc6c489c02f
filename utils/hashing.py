"""Content hashes of files."""

import hashlib
from collections.abc import Mapping
from pathlib import Path


def digest_files(files: Mapping[str, Path | bytes]) -> str:
    """Return a 12-digit hexadecimal hash of the names and contents in `files`, independent of their paths."""
    digest = hashlib.blake2b(digest_size=6)
    for name, content in sorted(files.items()):
        if isinstance(content, Path):
            with content.open("rb") as file:
                content_digest = hashlib.file_digest(file, "blake2b").digest()
        else:
            content_digest = hashlib.blake2b(content).digest()
        digest.update(name.encode() + content_digest)
    return digest.hexdigest()
