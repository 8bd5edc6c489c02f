"""Read tables of test cases, and format the proportion that pass."""

import csv
from collections.abc import Iterable
from os import PathLike

from versebeat.utils.errors import InputError
from versebeat.utils.text_files import read_text

type Proportions = dict[str, tuple[float, int]]
"""For each metric, the proportion of cases that pass and the case count."""


def compute_proportion(cases: Iterable[bool]) -> tuple[float, int]:
    """Return the proportion of `cases` that are true, and their count."""
    outcomes = list(cases)
    if not outcomes:
        raise InputError("the file has nothing to score")
    return sum(outcomes) / len(outcomes), len(outcomes)


def format_proportions(proportions: Proportions) -> str:
    """Return `proportions` as a Markdown table."""
    rows = [f"| {name} | {proportion:.2%} | {count:,} |" for name, (proportion, count) in proportions.items()]
    return "\n".join(["| Measure | Share | Cases |", "|---|---|---|", *rows])


def read_rows(path: str | PathLike[str], *columns: str, quoted: bool = False) -> list[tuple[str, ...]]:
    """Return `columns` from each row of the tab-separated file `path`, which must have a header."""
    lines = read_text(path).splitlines()
    reader = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE, restval="")
    if missing := [column for column in columns if column not in (reader.fieldnames or ())]:
        raise InputError(f"{path} must be tab-separated with a header, and lacks the column {missing[0]}")
    return [tuple(row[column].strip() for column in columns) for row in reader]
