"""Read the splits of a dataset, from the output directory of `versebeat dataset` or from the Hub."""

import os
import re
from collections.abc import Collection
from pathlib import Path

lazy import datasets
lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy import pyarrow.parquet as pq
lazy from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from versebeat.utils.errors import InputError
from versebeat.utils.hashing import digest_files
lazy from versebeat.modeling.digest import compute_dataset_digest

type DatasetSource = str | Path | datasets.DatasetDict
"""A local directory, a Hub name written `ORG/NAME` or `ORG/NAME@REVISION`, or the result of `resolve_dataset`."""

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:@.+)?", re.ASCII)
_DATA_FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".gz")


def get_hub_name(source: DatasetSource) -> str | None:
    """Return `source` as a Hub name, or `None` if it is an existing path, a data file's name or already loaded."""
    if not isinstance(source, str | Path) or os.path.lexists(source):
        return None
    name = source if isinstance(source, str) else source.as_posix()
    return name if _HUB_NAME.fullmatch(name) and not name.lower().endswith(_DATA_FILE_SUFFIXES) else None


def resolve_dataset(source: DatasetSource) -> Path | datasets.DatasetDict:
    """Return the local path of `source`, or load it from the Hub. Resolve once to read every split at one commit."""
    name = get_hub_name(source)
    if name is None:
        return Path(source) if isinstance(source, str) else source
    repo_id, _, revision = name.partition("@")
    try:
        return datasets.load_dataset(repo_id, revision=revision or None)
    except (OSError, ValueError, RuntimeError, httpx.HTTPError, datasets.exceptions.DatasetsError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{name} is not a local path, and cannot be loaded from the Hub: {cause}") from error


def has_split(source: DatasetSource, split: str) -> bool:
    """Return whether the dataset `source` contains `split`."""
    dataset = resolve_dataset(source)
    return bool(_list_shards(dataset, split)) if isinstance(dataset, Path) else split in dataset


def read_split(source: DatasetSource, split: str, columns: list[str], optional: Collection[str] = ()) -> pa.Table:
    """Return `columns`, and the `optional` columns that exist, of the rows of `split` that contain no slur."""
    dataset = resolve_dataset(source)
    label = source if isinstance(source, str | Path) else "the dataset"
    if not has_split(dataset, split):
        raise InputError(f"{label} has no {split} split: build a dataset with 'versebeat dataset SOURCE --out DIR'")
    try:
        if isinstance(dataset, Path):
            shards = _list_shards(dataset, split)
            available = pq.read_schema(shards[0]).names
        else:
            available = dataset[split].column_names
        if missing := [name for name in [*columns, "has_slur"] if name not in available]:
            raise InputError(f"{label} lacks the column {missing[0]}: build a dataset with 'versebeat dataset'")
        selected, row_filter = columns + [name for name in available if name in optional], ~pc.field("has_slur")
        if isinstance(dataset, Path):
            table = pq.read_table(shards, columns=selected, filters=row_filter)
        else:
            table = dataset[split].with_format("arrow", [*selected, "has_slur"])[:].filter(row_filter).select(selected)
    except pa.ArrowException as error:
        raise InputError(f"cannot read the {split} split of {label}: {str(error).splitlines()[0]}") from error
    if not len(table):
        raise InputError(f"the {split} split of {label} has no lines")
    return table.combine_chunks()


def compute_source_digest(source: DatasetSource) -> str:
    """Return a digest of a local dataset's Parquet files, or of the Arrow files that `datasets` cached."""
    dataset = resolve_dataset(source)
    if isinstance(dataset, Path):
        return compute_dataset_digest(dataset)
    paths = [Path(entry["filename"]) for entries in dataset.cache_files.values() for entry in entries]
    return digest_files({path.name: path for path in paths})


def _list_shards(directory: Path, split: str) -> list[Path]:
    return sorted((directory / "data").glob(f"{split}-*.parquet"))
