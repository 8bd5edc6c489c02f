"""A Universal Dependencies reader that keeps multiword tokens such as `das` and `don't` whole."""

import gzip
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from versebeat.utils.errors import InputError
from versebeat.utils.text_files import decode_text, read_text

_TENSES = {
    ("Ind", "Pres"): "PRS",
    ("Ind", "Past"): "PRF",
    ("Ind", "Imp"): "IMPF",
    ("Ind", "Pqp"): "PQP",
    ("Ind", "Fut"): "FUT",
    ("Sub", "Pres"): "SBJR",
    ("Sub", "Imp"): "SBJP",
    ("Sub", "Fut"): "SBJF",
}
_FORMS = {"Inf": "INF", "Ger": "GRD", "Part": "PTPST", "Cnd": "COND", "Imp": "IMP"}
_AGREEMENT = {"Masc": "M", "Fem": "F", "Sing": "SG", "Plur": "PL", "1": "1", "2": "2", "3": "3"}


class Token(NamedTuple):
    """A word, its universal tag, and its features in the notation of `morphology`."""

    text: str
    tag: str
    features: frozenset[str]


def read_treebank(path: str | PathLike[str]) -> list[list[Token]]:
    """Read the sentences of a CoNLL-U file, which may be gzipped."""
    is_gzipped = Path(path).suffix == ".gz"
    text = decode_text(gzip.decompress(Path(path).read_bytes()), str(path)) if is_gzipped else read_text(path)
    sentences: list[list[list[str]]] = [[]]
    for line_number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            sentences.append([])
        elif not line.startswith("#"):
            if len(row := line.split("\t")) != 10:
                raise InputError(f"{path}, line {line_number}: CoNLL-U has ten columns, tab-separated, not {len(row)}")
            sentences[-1].append(row)
    return [list(_parse_tokens(rows)) for rows in sentences if rows]


def _parse_tokens(rows: list[list[str]]) -> Iterator[Token]:
    """Yield the tokens of `rows`. A contraction gets its first part's tag; a hyphenated clitic stays separate."""
    contraction, contraction_end = "", 0
    for index, form, _, tag, penn, features, *_ in rows:
        if "-" in index and "-" not in form:
            contraction, contraction_end = form, int(index.partition("-")[2])
        elif index.isdecimal() and (contraction or int(index) > contraction_end):
            labels = {tag, penn} if penn != "_" else _convert_to_morphobr(tag, features)
            yield Token(contraction or form, tag, frozenset(labels))
            contraction = ""


def _convert_to_morphobr(tag: str, features: str) -> set[str]:
    values = dict(feature.partition("=")[::2] for feature in features.split("|"))
    mood, tense = values.get("Mood", ""), values.get("Tense", "")
    form = _TENSES.get((mood, tense)) or _FORMS.get(mood) or _FORMS.get(values.get("VerbForm", ""))
    agreement = {_AGREEMENT.get(values.get(name, "")) for name in ("Gender", "Number", "Person")}
    return {part for part in (tag, form if tag == "VERB" else None, *agreement) if part}
