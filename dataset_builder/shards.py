"""The dataset's Parquet shards."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from versebeat.dataset_builder.splits import SPLITS
from versebeat.utils.hashing import digest_files

SCHEMA = pa.schema(
    [("text", pa.string())]
    + [(name, pa.list_(pa.string())) for name in ("words", "word_phonemes", "word_cv", "word_beat", "word_stress")]
    + [(name, pa.string()) for name in "phonemes cv beat stress author title source licence theme genre".split()]
    + [("poem_id", pa.string())]
    + [(name, pa.int32()) for name in ("line", "stanza", "stanza_line")]
    + [("has_slur", pa.bool_())]
)
# Both are set by hand, so that a shard fits in memory and streaming starts at once.
SHARD_ROWS = 500_000
_ROW_GROUP_SIZE = 10_000


class ShardWriter:
    """Writes the shards of every split. A table's rows for one split go to one shard, so no poem spans two."""

    def __init__(self, directory: Path) -> None:
        self._data_directory = directory / "data"
        self._reset_state()

    def write_rows(self, table: pa.Table) -> None:
        """Append the rows of `table` to the splits that its `split` column names."""
        for split in table["split"].unique().to_pylist():
            rows = table.filter(pc.field("split") == split).select(SCHEMA.names)
            path = str(self._data_directory / f"{split}-{self._line_counts[split] // SHARD_ROWS:05}.parquet")
            if split in self._writers and self._writers[split].where != path:
                self._writers.pop(split).close()
            if split not in self._writers:
                self._writers[split] = pq.ParquetWriter(path, SCHEMA, compression="zstd")
            self._writers[split].write_table(rows, row_group_size=_ROW_GROUP_SIZE)
            self._line_counts[split] += len(rows)
            self._poem_counts[split] += len(rows["poem_id"].unique())
            self._authors[split].update(filter(None, rows["author"].unique().to_pylist()))

    def read_authors(self) -> dict[str, str]:
        """Close the shards, and return the author of each poem, keyed by `poem_id`."""
        self.close()
        table = pq.read_table(sorted(self._data_directory.iterdir()), columns=["poem_id", "author"])
        poems = table.group_by(["poem_id", "author"]).aggregate([])
        return dict(zip(poems["poem_id"].to_pylist(), poems["author"].to_pylist(), strict=True))

    def reassign_splits(self, splits: dict[str, str]) -> None:
        """Rewrite the shards with each poem in `splits[poem_id]`."""
        self.close()
        previous_directory = self._data_directory.rename(self._data_directory.with_name("previous"))
        self._reset_state()
        for path in sorted(previous_directory.iterdir()):
            table = pq.read_table(path).cast(SCHEMA)
            column = pa.array([splits[poem_id] for poem_id in table["poem_id"].to_pylist()])
            self.write_rows(table.append_column("split", column))
        shutil.rmtree(previous_directory)

    def close(self) -> None:
        """Close every open shard, even if closing one fails."""
        with ExitStack() as stack:
            for writer in self._writers.values():
                stack.enter_context(writer)

    def finalize_shards(self) -> str:
        """Close the shards, append their combined digest to each file name, and return it.

        `load_dataset` keys its cache on the card's header alone, so the header must change whenever a row does.
        """
        self.close()
        digest = digest_shards(paths := sorted(self._data_directory.iterdir()))
        for path in paths:
            path.rename(path.with_stem(f"{path.stem}-{digest}"))
        return digest

    def summarize_splits(self) -> dict[str, dict[str, int]]:
        """Count the lines, poems and authors of each non-empty split."""
        return {
            split: {"lines": lines, "poems": self._poem_counts[split], "authors": len(self._authors[split])}
            for split, lines in self._line_counts.items()
            if lines
        }

    def _reset_state(self) -> None:
        self._data_directory.mkdir()
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._line_counts = dict.fromkeys(SPLITS, 0)
        self._poem_counts = dict.fromkeys(SPLITS, 0)
        self._authors: dict[str, set[str]] = {split: set() for split in SPLITS}


def digest_shards(shards: list[Path]) -> str:
    """Return a digest of the splits, indices and contents of `shards`."""
    return digest_files({"-".join(path.stem.split("-")[:2]) + path.suffix: path for path in shards})


def list_verified_shards(directory: Path, report: dict[str, Any]) -> list[Path]:
    """Return the shards in `directory` if they match the digest in `report`, and otherwise an empty list."""
    shards = sorted(directory.glob(f"data/*-{report.get('digest')}.parquet"))
    return shards if digest_shards(shards) == report.get("digest") else []
