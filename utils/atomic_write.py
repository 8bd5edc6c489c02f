"""Atomic file writes."""

import stat
import uuid
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: Path) -> Generator[Path]:
    """Yield a temporary path, and rename it to `path` if the block succeeds.

    A symbolic link is followed and an existing file keeps its mode. A device or a pipe is written directly.
    """
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):
        yield path
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = target.with_name(f".{target.name}.{uuid.uuid4().hex}.part")
    try:
        if mode is not None:
            temporary_path.touch(0o600)  # The content of a private file is never readable by others.
        yield temporary_path
        if mode is not None:
            temporary_path.chmod(stat.S_IMODE(mode))
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to `path`. If the write fails, an existing file is unchanged."""
    with atomic_path(path) as temporary_path:
        temporary_path.write_bytes(content)
