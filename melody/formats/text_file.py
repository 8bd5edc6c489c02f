"""The encoding of ABC and UltraStar files, so that a changed file is written in the encoding that it was read in."""

import codecs
import re
from typing import NamedTuple

from versebeat.utils.errors import InputError
from versebeat.utils.text_files import decode_text

_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_DECLARATION = re.compile(rb"(?im)^(?:(?:%%|I: ?)abc-charset +|#ENCODING: *)(iso-8859-[1-9]\b|cp125[0-8])")


class TextFile(NamedTuple):
    """A file's `text`, its `encoding`, and its byte order mark."""

    text: str
    encoding: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        """Encode a changed `text` like the file."""
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise InputError(f"the tune is in {self.encoding}, which has no {text[error.start]!r}") from None


def read_text_file(data: bytes) -> TextFile:
    """Decode `data` as it declares, or as UTF-8. Older versions of both formats default to Windows-1252."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return TextFile(decode_text(data, "it"), encoding, mark)
    declaration = _DECLARATION.search(data)
    is_legacy = not data.isascii() and data.decode(errors="ignore").isascii() and b"\0" not in data
    if not (declaration or is_legacy):
        return TextFile(decode_text(data, "it"))
    encoding = declaration[1].decode().lower() if declaration else "cp1252"
    try:
        return TextFile(data.decode(encoding), encoding)
    except UnicodeDecodeError:
        raise InputError(f"it is not text in UTF-8 or {encoding}") from None
