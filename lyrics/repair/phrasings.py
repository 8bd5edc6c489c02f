"""The shipped English tables of paraphrases and synonyms."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from versebeat.prosody.grammar.gzip_json import read_gzip_json

_DATA_DIRECTORY = Path(__file__).parent / "data"
SYNONYMS_PATH = _DATA_DIRECTORY / "synonyms.json.gz"


@cache
def get_phrases(section: str) -> tuple[str, ...]:
    """Return the phrases that `section` lists.

    >>> "really" in get_phrases("optional")
    True
    """
    return tuple(phrase for row in _load_sections()[section] for phrase in row.split(", "))


@cache
def get_equivalents(section: str) -> Mapping[str, list[str]]:
    """Return the replacements for each phrase of `section`.

    >>> get_equivalents("same")["i'm"]
    ['i am']
    """
    found: dict[str, list[str]] = defaultdict(list)
    for row in _load_sections()[section]:
        source, _, targets = row.rpartition(" > ")
        group = targets.split(" = ")
        for phrase in [source] if source else group:
            found[phrase] += [other for other in group if other not in (phrase, *found[phrase])]
    return dict(found)


@cache
def load_synonyms() -> Mapping[str, Mapping[str, Mapping[str, float]]]:
    """Return WordNet's synonyms by part of speech and lemma, each with its semantic distance in nats."""
    return dict(read_gzip_json(SYNONYMS_PATH))


@cache
def _load_sections() -> Mapping[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for row in (_DATA_DIRECTORY / "phrasings.txt").read_text(encoding="utf-8").splitlines():
        if row.startswith("["):
            rows = sections[row.strip("[]")] = []
        elif row and not row.startswith("#"):
            rows.append(row)
    return sections
