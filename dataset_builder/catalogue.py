"""The catalogue of publishable books, and the pinned location of Haider's corpus."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Book(NamedTuple):
    """A book in a GitHub repository, pinned to a commit. `files` is a glob for its text within the repository."""

    repository: str
    commit: str
    files: str
    author: str
    licence: str

    @property
    def source(self) -> str:
        """The book's name in the `source` column."""
        return f"{self.repository}@{self.commit}"

    @property
    def url_path(self) -> str:
        """The download path on GitHub: one raw file or, if `files` has a wildcard, the repository's zip archive."""
        if "*" in self.files:
            return f"{self.repository}/archive/{self.commit}.zip"
        return f"{self.repository}/raw/{self.commit}/{self.files}"


HAIDER = Book(
    "tnhaider/metrical-tagging-in-the-wild",
    "c70f5ab7dfd865673cf9e9a9a36e54fc5445273d",
    "data/English/LargeCorpus/eng_gutenberg_measures_all.json.zip",
    author="",
    licence="",
)
HAIDER_BLOB_ID = "eb3aba5d9859b61eca1d71be3d0e5a693f4442d5"


@cache
def load_books() -> dict[str, Book]:
    """Return the publishable books, keyed by `source`."""
    groups = json.loads((Path(__file__).parent / "data" / "books.json").read_text(encoding="utf-8"))
    entries = [
        Book(f"{group['owner']}/{name}", commit, files, author, group["licence"])
        for group in groups
        for name, commit, files, author in group["books"]
    ]
    return {book.source: book for book in entries}
