"""Atomic replacement of an output directory, limited to files that the same command wrote."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from versebeat.utils.errors import InputError
from versebeat.utils.hashing import digest_files

MANIFEST_FILE = ".versebeat.json"
"""Records the command that wrote a directory, and the digest of each file."""

type Digests = dict[str, str]


@contextmanager
def stage_directory(
    directory: Path, command: str, infer_digests: Callable[[Path], Digests] | None = None
) -> Iterator[Path]:
    """Yield an empty directory that replaces `directory` on success. Its parent may hold temporary files.

    The arguments are those of `check_replaceable`.
    """
    check_replaceable(directory, command, infer_digests)
    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{directory.name}-", dir=directory.parent) as temporary:
            staged, backup = Path(temporary, "new"), Path(temporary, "old")
            staged.mkdir()
            yield staged
            files = {name: digest_file(path) for name, path in _list_files(staged).items()}
            (staged / MANIFEST_FILE).write_text(json.dumps({command: files}, indent=1) + "\n", encoding="utf-8")
            check_replaceable(directory, command, infer_digests)
            try:
                if directory.exists():
                    directory.rename(backup)
                staged.rename(directory)
            finally:
                if backup.exists() and not directory.exists():
                    backup.rename(directory)
    except OSError as error:
        raise InputError(f"cannot write {directory}: {error.strerror or error}") from error


def check_replaceable(directory: Path, command: str, infer_digests: Callable[[Path], Digests] | None = None) -> None:
    """Raise `InputError` if `directory` has a file that `command` did not write, or one modified since.

    `infer_digests` returns the expected digests for a directory that has no manifest.
    """
    if directory.is_symlink() or directory.is_file():
        raise InputError(f"{directory} is a {'link' if directory.is_symlink() else 'file'}, not a directory")
    if directory.resolve() == Path.cwd():
        raise InputError("the working directory cannot be replaced: choose another --out")
    expected_digests: Digests = {}
    with suppress(OSError, ValueError, LookupError, TypeError):
        if (directory / MANIFEST_FILE).exists():
            expected_digests = dict(json.loads((directory / MANIFEST_FILE).read_bytes())[command])
        elif infer_digests:
            expected_digests = infer_digests(directory)
    for name, path in _list_files(directory).items():
        if name not in expected_digests:
            raise InputError(f"{directory} contains {name}, which no earlier {command} wrote: move it, or change --out")
        if path.is_symlink() or digest_file(path) != expected_digests[name]:
            raise InputError(f"{path} has been changed since it was written: move it, or change --out")


def digest_file(content: Path | bytes) -> str:
    """Return the manifest digest of a file, given its path or its bytes."""
    return digest_files({"": content})


def _list_files(directory: Path) -> dict[str, Path]:
    """Return the files and symlinks under `directory` by relative path, ignoring bytecode and `.DS_Store`."""
    return {
        path.relative_to(directory).as_posix(): path
        for path in sorted(directory.rglob("*"))
        if path.is_symlink() or not path.is_dir()
        if path.name not in (MANIFEST_FILE, ".DS_Store") and not path.match("__pycache__/*.pyc")
    }
