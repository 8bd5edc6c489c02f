"""The output directory of a training run: locking, finding the resume checkpoint, and moving the final model in."""

import filecmp
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from versebeat.modeling.backends.hub import TRAINING_RECORD
from versebeat.utils.atomic_write import write_atomically
from versebeat.utils.errors import InputError


class RunDirectory:
    """An output directory. Until the run finishes, it writes only under `checkpoints`."""

    def __init__(self, output_directory: Path) -> None:
        self.path, self.checkpoints = output_directory, output_directory / "checkpoints"
        self._metadata_path, self._lock_path = self.checkpoints / "run.json", self.checkpoints / "run.lock"

    def check_available(self) -> None:
        """Raise `InputError` if the directory contains files and no unfinished run."""
        if self.path.is_file():
            raise InputError(f"{self.path} is a file, not a directory: choose another --out")
        files = (path for path in self.path.rglob("*") if path.is_file() and path != self._lock_path)
        if not self._metadata_path.exists() and any(files):
            raise InputError(f"{self.path} already contains files: choose another --out")

    @contextmanager
    def acquire_lock(self, metadata: Mapping[str, Any]) -> Iterator[None]:
        """Lock the directory for the run described by `metadata`, replacing an earlier run with no checkpoint."""
        self.checkpoints.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock_path).acquire(blocking=False)
        except Timeout as error:
            raise InputError(f"another run is writing to {self.path}: choose another --out") from error
        with lock:
            if self.find_last_checkpoint():
                self._check_same_run(json.loads(json.dumps(metadata)))
            write_atomically(self._metadata_path, json.dumps(metadata).encode())
            yield
        shutil.rmtree(self.checkpoints)

    def find_last_checkpoint(self) -> Path | None:
        """Return the latest checkpoint with a valid `trainer_state.json`, which the trainer writes last.

        A checkpoint from the final step is skipped, because the trainer would run one more step from it.
        """
        states = {path.parent: _read_json(path) for path in self.checkpoints.glob("checkpoint-*/trainer_state.json")}
        usable = [path for path, state in states.items() if state and state["global_step"] < state["max_steps"]]
        return max(usable, key=lambda path: states[path]["global_step"], default=None)

    @contextmanager
    def stage_output(self) -> Iterator[Path]:
        """Yield an empty staging directory, then move its files to the output, the record last, without overwriting."""
        staging_directory = self.checkpoints / "finished"
        shutil.rmtree(staging_directory, ignore_errors=True)
        staging_directory.mkdir()
        yield staging_directory
        sources = sorted(staging_directory.iterdir(), key=lambda path: path.name == TRAINING_RECORD)
        moves = [(source, self.path / source.name) for source in sources]
        for source, destination in moves:
            if destination.exists() and not filecmp.cmp(source, destination, shallow=False):
                raise InputError(f"{destination} would be overwritten: move it, and run the same command to finish")
        for source, destination in moves:
            source.replace(destination)

    def _check_same_run(self, metadata: Mapping[str, Any]) -> None:
        saved_metadata = _read_json(self._metadata_path)
        if saved_metadata.keys() != metadata.keys():
            raise InputError(f"{self.path} contains a run started by an older versebeat: choose another --out")
        for name, value in metadata.items():
            if saved_metadata[name] != value:
                raise InputError(f"{self.path} contains an unfinished run with another {name}: choose another --out")


def _read_json(path: Path) -> dict[str, Any]:
    """Return the JSON object in `path`, or an empty dict if the file is truncated."""
    try:
        return dict(json.loads(path.read_bytes()))
    except ValueError:
        return {}
