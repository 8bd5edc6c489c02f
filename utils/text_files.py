"""Reading users' text and CSV files."""

import csv
import io
import re
from os import PathLike
from pathlib import Path

import webencodings

from versebeat.utils.errors import InputError

MAX_FILE_BYTES = 64 * 2**20
_ADVICE = "save or paste its words as plain text"
_BINARY_SIGNATURES = {
    b"MThd": "a MIDI file",
    b"PK\x03\x04": "a zipped file",
    b"\xd0\xcf\x11\xe0": f"an Office document: {_ADVICE}",
    b"%PDF-": f"a PDF: {_ADVICE}",
    b"\x18FICHIER GUITAR": "a Guitar Pro file: export it as MusicXML",
    b"\x1f\x8b": "a gzip file: unpack it first",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    **dict.fromkeys([b"ID3\x02", b"ID3\x03", b"ID3\x04", b"OggS", b"fLaC"], "a recording"),
}
"""The magic bytes of formats that are mistaken for text, and the error message for each."""
_COMMAND_ADVICE = {
    b"MThd": ": versebeat melody reads its tune and words",
    b"PK\x03\x04": f": versebeat melody reads compressed MusicXML, and for a document, {_ADVICE}",
    b"\x18FICHIER GUITAR": ", which versebeat melody reads",
}


def decode_text(data: bytes, name: str) -> str:
    """Decode UTF-8, or UTF-16 with a byte-order mark, keeping line endings. `name` identifies `data` in errors."""
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_FILE_BYTES // 2**20} MiB")
    for signature, description in _BINARY_SIGNATURES.items():
        if data.startswith(signature):
            raise InputError(f"{name} is not plain text but {description}", _COMMAND_ADVICE.get(signature, ""))
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line_number = len(re.split(r"\r\n?|\n", error.object[: error.start].decode(error.encoding)))
        cause = f"byte 0x{error.object[error.start]:02X} on line {line_number} is not valid {error.encoding.upper()}"
        raise InputError(f"{name} is not plain text in UTF-8 or UTF-16: {cause}; save it as UTF-8") from error
    if "\0" in text:
        raise InputError(f"{name} is not plain text in UTF-8 or UTF-16: it contains NUL characters; save it as UTF-8")
    return text


def read_text(path: str | PathLike[str]) -> str:
    """Return the decoded text at `path`, or raise `InputError`."""
    try:
        with Path(path).open("rb") as file:
            return decode_text(file.read(MAX_FILE_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_table(path: str | PathLike[str], column: str) -> dict[int, dict[str, str]]:
    """Read a CSV or TSV file into rows keyed by line number.

    The header is the first line with a cell that matches the regular expression `column`. Column names are returned in
    lower case, with underscores for spaces.
    """
    text = read_text(path)
    header = re.search(rf'(?im)^(?:.*[,;\t])?[ "]*(?:{column.replace("_", "[_ ]")})[ "]*(?:[,;\t].*)?\r?$', text)
    if not header:
        raise InputError(f"{path} needs a column named {column.replace('|', ' or ')}")
    reader = csv.reader(io.StringIO(text[header.start() :], newline=""), delimiter=max(",;\t", key=header[0].count))
    header_offset = text.count("\n", 0, header.start())
    try:
        column_names = ["_".join(name.lower().split()) for name in next(reader)]
        rows = ((header_offset + reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
        return {line_number: dict(zip(column_names, cells, strict=False)) for line_number, cells in rows if any(cells)}
    except csv.Error as error:
        raise InputError(f"{path}, line {header_offset + reader.line_num}: {error}") from error
