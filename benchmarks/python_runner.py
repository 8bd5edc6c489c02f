"""`python_runner FEATURE DATASET LOG FILE...` calls a feature on each file, and logs a timestamp after each call."""

import sys
import time
from pathlib import Path

from benchmarks.case import Case
from benchmarks.features import FEATURES


def main(name: str, dataset_directory: str, log_path: str, *files: str) -> None:
    """Call the feature `name` on each of `files`. The log is flushed, so that timestamps before a failure survive."""
    with Path(log_path).open("w", encoding="utf-8") as log_file:
        for file in files:
            FEATURES[name].call(Case(Path(file), Path(dataset_directory)))
            print(time.time(), file=log_file, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
