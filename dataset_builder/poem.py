"""The record that every reader yields."""

import hashlib
import re
from dataclasses import dataclass, field


def compute_fingerprint(text: str) -> int:
    """Return a signed 64-bit hash of `text` that is stable across processes and machines."""
    return int.from_bytes(hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).digest(), signed=True)


def split_stanzas(text: str) -> list[list[str]]:
    r"""Split `text` into stanzas at blank lines.

    >>> split_stanzas("one\ntwo\n \nthree")
    [['one', 'two'], ['three']]
    """
    blocks = re.split(r"\n\s*\n", "\n".join(text.splitlines()))
    return [lines for block in blocks if (lines := [line for line in block.split("\n") if line.strip()])]


@dataclass
class Poem:
    """A poem or a song, before cleaning. A string attribute is empty if the source omits it.

    Attributes:
        stanzas: The lines of each stanza.
        source: A file name, or `repository@commit`.
        is_song: Whether it is a lyric sheet, where capitals and digits are lyrics rather than editorial marks.
        headings: The lines that the reader classified as headings, tags or chords.
        prose: The lines that the reader classified as prose.

    """

    stanzas: list[list[str]]
    author: str = ""
    title: str = ""
    source: str = ""
    licence: str = ""
    theme: str = ""
    genre: str = ""
    is_song: bool = False
    headings: list[str] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        """A 16-digit hexadecimal hash of the source, author, title and text."""
        text = "\n\n".join([self.source, self.author, self.title, *map("\n".join, self.stanzas)])
        return f"{compute_fingerprint(text) % 2**64:016x}"
