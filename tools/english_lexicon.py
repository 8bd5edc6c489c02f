"""Compile the shipped lexicon: `python -m tools.english_lexicon CMUDICT SCOWL_DIR`."""

import gzip
import json
import re
import sys
from pathlib import Path

from versebeat.prosody.english.lexicon import DATA_DIRECTORY

# SCOWL's sizes run from 10, the commonest words, to 95. Past 50 they are words that few readers know.
_SCOWL_LISTS = re.compile(r"(english|american|british)-(words|contractions)\.(10|20|35|40|50)")


def read_cmudict(path: Path) -> dict[str, list[str]]:
    """Read a file in CMUdict's format, keeping the order of each word's pronunciations."""
    entries: dict[str, list[str]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if entry := line.partition("#")[0].split():
            entries.setdefault(re.sub(r"\(\d+\)$", "", entry[0]), []).append(" ".join(entry[1:]))
    return entries


def compile_lexicon(cmudict: Path, scowl_directory: Path, output_directory: Path = DATA_DIRECTORY) -> None:
    """Write the pronunciations, with those of `verse.dict` first, and the list of common lower-case words."""
    entries = read_cmudict(cmudict)
    for word, pronunciations in read_cmudict(DATA_DIRECTORY / "verse.dict").items():
        entries[word] = list(dict.fromkeys(pronunciations + entries.get(word, [])))
    list_paths = [path for path in scowl_directory.iterdir() if _SCOWL_LISTS.fullmatch(path.name)]
    common = {word for path in list_paths for word in path.read_text(encoding="utf-8").split()}
    tables = {
        "lexicon": {word: "|".join(pronunciations) for word, pronunciations in sorted(entries.items())},
        "common": sorted(word for word in common if word.islower() and not word.endswith("'s")),
    }
    for name, table in tables.items():
        (output_directory / f"{name}.json.gz").write_bytes(
            gzip.compress(json.dumps(table, separators=(",", ":")).encode(), mtime=0)
        )


if __name__ == "__main__":
    compile_lexicon(Path(sys.argv[1]), Path(sys.argv[2]))
