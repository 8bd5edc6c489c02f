"""Digests that tie a score to its model, and a training run to its data."""

import json
from os import PathLike
from pathlib import Path

from versebeat.modeling.backends.hub import HubAccess, fetch_model
from versebeat.modeling.shipped import PRIOR_FILE, SHIPPED_ADAPTER, SHIPPED_PRIOR
from versebeat.utils.hashing import digest_files


def list_weight_files(directory: Path) -> list[Path]:
    """Return a checkpoint's weight file or shards."""
    return sorted([*directory.glob("model.safetensors"), *directory.glob("model-?????-of-?????.safetensors")])


def find_prior_file(directory: Path) -> Path:
    """Return the checkpoint's own prior, or else the shipped one."""
    return directory / PRIOR_FILE if (directory / PRIOR_FILE).is_file() else SHIPPED_PRIOR


def compute_model_digest(model: str | PathLike[str], prior: str | PathLike[str] | None = None) -> str:
    """Hash what determines a checkpoint's fills: its weights, its `versebeat` settings and its prior.

    The shipped adapter is included if the checkpoint names a `writer_model`.

    Args:
        model: A directory, or the name of a cached model.
        prior: The prior in use. `None` is the checkpoint's.

    """
    config = fetch_model(str(model), HubAccess(local_files_only=True)) / "config.json"
    settings = json.loads(config.read_bytes()).get("versebeat", {})
    files: dict[str, Path | bytes] = {path.name: path for path in list_weight_files(config.parent)}
    files[PRIOR_FILE] = Path(prior or find_prior_file(config.parent))
    files["settings"] = json.dumps(settings, sort_keys=True).encode()
    if settings.get("writer_model"):
        files |= {path.name: path for path in SHIPPED_ADAPTER.glob("*.safetensors")}
    return digest_files(files)


def compute_dataset_digest(data: Path) -> str:
    """Hash the current Parquet files of a built dataset."""
    return digest_files({path.name: path for path in data.glob("data/*.parquet")})
