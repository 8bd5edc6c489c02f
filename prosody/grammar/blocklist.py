"""The blocklist of slurs and obscenities, which are never suggested."""

import re
from functools import cache

from versebeat.prosody.english.slurs import can_be_slur
from versebeat.prosody.grammar.gzip_json import DATA_DIRECTORY

_SLUR_PREDICATES = {"en": can_be_slur}
"""The slur predicates by language. The dataset builder flags lines with the same list."""


def is_blocklisted(word: str, language: str) -> bool:
    """Return whether any sense of the normalized `word`, or of its elided or possessive form, is offensive.

    >>> is_blocklisted("pissin'", "en"), is_blocklisted("kissin'", "en")
    (True, False)
    """
    forms = {word, word.strip("'").partition("'")[0], re.sub("in'$", "ing", word)} if "'" in word else {word}
    is_slur = _SLUR_PREDICATES.get(language)
    return any(_load_blocklist_pattern(language).fullmatch(form) or (is_slur and is_slur(form)) for form in forms)


@cache
def _load_blocklist_pattern(language: str) -> re.Pattern[str]:
    rows = [line.split() for line in (DATA_DIRECTORY / "unwanted.txt").read_text(encoding="utf-8").splitlines()]
    return re.compile("|".join(pattern for code, *patterns in rows if code == language for pattern in patterns))
