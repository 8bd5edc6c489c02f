"""One benchmark input, and the request parameters that all three interfaces share."""

from pathlib import Path
from typing import NamedTuple

CANDIDATE_COUNT = 5
PATTERN = "x/x/x/"
THEME = "the sea"
SHIPPED_SCORERS = ("byt5", "prior")


class Case(NamedTuple):
    """The path of an input file, and that of the built dataset."""

    file: Path
    dataset_directory: Path

    @property
    def text(self) -> str:
        """The contents of `file`."""
        return self.file.read_text(encoding="utf-8")

    @property
    def output_directory(self) -> Path:
        """The directory that a feature may create."""
        return self.file.with_suffix("")
