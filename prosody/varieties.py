"""Words specific to a national variety of a language, such as `desporto` and `esporte`. Words are normalized."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from versebeat.prosody.language import LANGUAGES


def find_foreign_varieties(words: Iterable[str], language_code: str) -> tuple[str, ...]:
    """Return the varieties other than the dominant one in `words`, or all of them if there is a tie.

    >>> find_foreign_varieties("peguei o ônibus".split(), "pt"), find_foreign_varieties(["lua"], "pt")
    (('Portugal',), ('Brazil', 'Portugal'))
    """
    unique_words = set(words)
    matches = [get_variety(word, language_code) for word in unique_words]
    counts = {name: matches.count(name) for name in _load_variety_patterns(language_code)}
    dominant = [name for name, count in counts.items() if count == max(counts.values())]
    return tuple(name for name in counts if [name] != dominant)


def get_variety(word: str, language_code: str) -> str | None:
    """Return the variety that `word` is specific to, or `None`."""
    patterns = _load_variety_patterns(language_code)
    return next((name for name, pattern in patterns.items() if pattern.fullmatch(word)), None)


@cache
def _load_variety_patterns(language_code: str) -> dict[str, re.Pattern[str]]:
    """Return a pattern for each section of the language's `varieties.txt`, if it exists."""
    path = Path(__file__).parent / LANGUAGES[language_code].lower() / "data" / "varieties.txt"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    sections = re.findall(r"^\[(\w+)\]\n(.*?)(?=^\[\w+\]$|\Z)", text, re.MULTILINE | re.DOTALL)
    return {name: re.compile(f"(?:{'|'.join(words.split())})s?") for name, words in sections}
