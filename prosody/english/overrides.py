"""Parsing of the user's pronunciation overrides."""

import re
from collections.abc import Mapping
from os import PathLike

from versebeat.prosody.english.phonology import PHONEMES, VOWELS, Phonemes
from versebeat.prosody.tokenization import normalize_word
from versebeat.utils.errors import InputError
from versebeat.utils.text_files import read_text

MAX_ENTRY_LENGTH = 1000
_ENTRY = re.compile(r'"?([^\s=,;:"(]+)(\(\d+\))?"?[\s=,;:]+"?([^\s=,;:"][^"]*?)"?[\s,;]*')
_SPACED_ARPABET = re.compile(r"[A-Z]{1,2}\d?(?: [A-Z]{1,2}\d?)*")
_COMMENT = re.compile(r"^\s*;;;.*|(?:^|\s)#.*")
_HEADER = re.compile(r"(?:words?\W+(?:sounds?|phonemes)|my words|(?:\w+\W+)?pronunciations?)\W*", re.IGNORECASE)

type Overrides = Mapping[str, str | int] | str | PathLike[str]


def load_overrides(source: object) -> dict[str, str]:
    """Return the overrides in `source`, which is a mapping, the path of a file or `None`."""
    if not isinstance(source, Mapping | str | PathLike | None):
        raise InputError(f"pronunciations must map words to sounds, or be the path of a file, not {source!r}")
    if not source:
        return {}
    entries = source if isinstance(source, Mapping) else read_overrides(source)
    return {str(word): str(value) for word, value in entries.items()}


def read_overrides(path: str | PathLike[str]) -> dict[str, str]:
    """Read a file with one word and its pronunciation per line. CMUdict's format is accepted."""
    overrides: dict[str, str] = {}
    for line_number, line in enumerate(read_text(path).splitlines(), 1):
        entry = " ".join(_COMMENT.sub("", line).split())
        if len(entry) > MAX_ENTRY_LENGTH:
            raise InputError(f"{path}, line {line_number} is over the limit of {MAX_ENTRY_LENGTH:,} characters")
        if not entry.strip(",; ") or _HEADER.fullmatch(entry):
            continue
        match = _ENTRY.fullmatch(entry)
        if not match:
            raise InputError(f"{path}, line {line_number}: expected an entry such as 'wind W IH1 N D': {entry!r}")
        word, variant, value = normalize_word(match[1]), match[2], match[3]
        cells = re.findall(r"[^\t,;]*\w[^\t,;]*", _COMMENT.sub("", line))
        if len(cells) > 2 and not _SPACED_ARPABET.fullmatch(value):
            raise InputError(f"{path}, line {line_number} has a third column: give only a word and its sound")
        if overrides.setdefault(word, value) != value and not variant:
            raise InputError(f"{path}, line {line_number}: {word!r} was already given as {overrides[word]!r}; keep one")
    return overrides


def parse_phonemes(word: str, value: str) -> Phonemes | None:
    """Parse `value` as ARPAbet, or return `None` if it is a respelling. `word` is used in error messages."""
    symbols = value.upper().split()
    is_unstressed_arpabet = value.isupper() and all(symbol in PHONEMES or symbol in VOWELS for symbol in symbols)
    if not is_unstressed_arpabet and not re.search(r"[A-Z]\d", value.upper()):
        return None
    if sum(symbol[:2] in VOWELS for symbol in symbols) == 1:
        symbols = [symbol + "1" if symbol in VOWELS else symbol for symbol in symbols]
    for symbol in symbols:
        if symbol not in PHONEMES:
            cause = "needs a stress digit: 1, 2 or 0 for none" if symbol in VOWELS else "is not an ARPAbet phoneme"
            raise InputError(f"in the pronunciation of {word!r}, {symbol!r} {cause}")
    return tuple(symbols)
