"""The list of English slurs."""

from functools import cache

from versebeat.prosody.english.lexicon import DATA_DIRECTORY
from versebeat.prosody.tokenization import normalize_word


@cache
def _load_slur_forms() -> dict[str, bool]:
    """Return each inflected form, mapped to whether it is a slur in every sense."""
    lines = (DATA_DIRECTORY / "slurs.txt").read_text(encoding="utf-8").splitlines()
    forms = {}
    for entry in " ".join(line for line in lines if not line.startswith("#")).split():
        word = entry.lstrip("?")
        plurals = [word + "s", word + "es"] if word.endswith(("o", "s")) else [word + "s"]
        plurals += [word[:-1] + "ies"] if word.endswith("y") else []
        for form in [word, word + "'s", *plurals, *(plural + "'" for plural in plurals)]:
            forms[form] = entry == word
    return forms


def is_slur(word: str) -> bool:
    """Return whether `word` is a slur in every sense."""
    return _load_slur_forms().get(normalize_word(word), False)


def can_be_slur(word: str) -> bool:
    """Return whether `word` is a slur in any sense."""
    return normalize_word(word) in _load_slur_forms()
