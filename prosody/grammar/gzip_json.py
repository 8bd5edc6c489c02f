"""Reading and writing the bundled gzipped JSON files."""

import gzip
import json
from pathlib import Path
from typing import Any

DATA_DIRECTORY = Path(__file__).parent / "data"


def read_gzip_json(path: Path) -> Any:
    """Return the value stored at `path`."""
    return json.loads(gzip.decompress(path.read_bytes()))


def write_gzip_json(path: Path, value: Any) -> None:
    """Write `value` to `path` deterministically."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    path.write_bytes(gzip.compress(text.encode(), mtime=0))
