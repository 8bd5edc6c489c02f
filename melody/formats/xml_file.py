"""A MusicXML file's bytes: safe unpacking and parsing, and replacement of byte ranges."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import unescape
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from versebeat.melody.score import MAX_TUNE_BYTES
from versebeat.utils.errors import InputError

_CONTAINER = "META-INF/container.xml"
_UTF_16 = {b"\xff\xfe": "utf-16-le", b"<\0": "utf-16-le", b"\xfe\xff": "utf-16-be", b"\0<": "utf-16-be"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError, OSError)

type ByteEdit = tuple[int, int, str]
"""A start offset, an end offset, and the markup that replaces those bytes."""


@dataclass
class NoteOffsets:
    """The byte offsets of a `<note>`: `boundaries` has the start of each child, and of the end tag."""

    start: int
    end: int = 0
    boundaries: list[int] = field(default_factory=list)


class XmlFile:
    """A score's `xml`. `member` is its name within a compressed file, and empty for a plain one."""

    def __init__(self, data: bytes) -> None:
        self.xml, self.member = data, ""
        self._members = _read_archive(data) if data.startswith(b"PK") else []
        if data.startswith(b"PK"):
            contents = {info.filename: content for info, content in self._members}
            self.member = _find_score_member(contents)
            self.xml = contents[self.member]

    def parse(self) -> Element:
        """Return the root element."""
        parser, builder = expat.ParserCreate(), TreeBuilder()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
        parser.CharacterDataHandler = builder.data
        _run_parser(parser, self.xml)
        return builder.close()

    def locate_notes(self) -> list[NoteOffsets]:
        """Return the offsets of each `<note>`, in document order."""
        parser = expat.ParserCreate()
        notes: list[NoteOffsets] = []
        stack: list[NoteOffsets | None] = [None]
        bracket = ">".encode(_UTF_16.get(self.xml[:2], "ascii"))

        def start_element(tag: str, _: object) -> None:
            if stack[-1]:
                stack[-1].boundaries.append(parser.CurrentByteIndex)
            stack.append(NoteOffsets(parser.CurrentByteIndex) if tag == "note" else None)
            notes.extend(filter(None, stack[-1:]))

        def end_element(_: str) -> None:
            if note := stack.pop():
                note.boundaries.append(parser.CurrentByteIndex)
                note.end = self.xml.find(bracket, parser.CurrentByteIndex) + len(bracket)

        parser.StartElementHandler, parser.EndElementHandler = start_element, end_element
        _run_parser(parser, self.xml)
        return notes

    def apply_edits(self, edits: Iterable[ByteEdit]) -> bytes:
        """Return `xml` with `edits`, which must not overlap. New characters outside ASCII become references."""
        encoding, pieces, offset = _UTF_16.get(self.xml[:2], "ascii"), [], 0
        for start, end, markup in sorted(edits):
            pieces += [self.xml[offset:start], markup.encode("ascii", "xmlcharrefreplace").decode().encode(encoding)]
            offset = end
        return b"".join([*pieces, self.xml[offset:]])

    def repack(self, xml: bytes) -> bytes:
        """Return the whole file with `xml` as its score."""
        if not self.member:
            return xml
        members = [(info, xml if info.filename == self.member else content) for info, content in self._members]
        return _write_archive(members)


def convert_container(data: bytes, suffix: str) -> bytes:
    """Return a MusicXML file compressed if `suffix` is `.mxl`, and else plain."""
    file = XmlFile(data)
    if suffix != ".mxl":
        return file.xml
    container = '<container><rootfiles><rootfile full-path="score.musicxml"/></rootfiles></container>'
    members: list[tuple[zipfile.ZipInfo | str, bytes]] = [
        (
            zipfile.ZipInfo("mimetype"),
            b"application/vnd.recordare.musicxml",
        ),  # First and uncompressed, by the standard.
        (_CONTAINER, container.encode()),
        ("score.musicxml", data),
    ]
    return data if file.member else _write_archive(members)


def _write_archive(members: Iterable[tuple[zipfile.ZipInfo | str, bytes]]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for info, content in members:
            archive.writestr(info, content)
    return buffer.getvalue()


def _read_archive(data: bytes) -> list[tuple[zipfile.ZipInfo, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if sum(info.file_size for info in members) > MAX_TUNE_BYTES:
                raise InputError(f"it unpacks to more than the limit of {MAX_TUNE_BYTES // 2**20} MiB")
            if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in members):
                raise InputError("it is not compressed by deflate, as an .mxl file must be")
            # Reading only the stated size keeps a false one from unpacking any further.
            return [(info, archive.open(info).read(info.file_size + 1)) for info in members]
    except InputError:
        raise
    except _ZIP_ERRORS:
        raise InputError("the compressed file is cut short or damaged") from None


def _find_score_member(contents: dict[str, bytes]) -> str:
    """Return the member that the container names, or else the first XML score.

    The container is searched as text, since many have a file name that is not escaped.
    """
    container = contents.get(_CONTAINER, b"").decode(errors="replace")
    named = [
        unescape(match[2]) for match in re.finditer(r"""full-path\s*=\s*(["'])([^<>]{1,300}?)\1[\s/>]""", container)
    ]
    others = [name for name, content in contents.items() if re.search(rb"<score-(?:part|time)wise", content)]
    if (member := next((name for name in [*named, *others] if name in contents), None)) is None:
        raise InputError("it is a zip file with no MusicXML score in it")
    return member


def _run_parser(parser: expat.XMLParserType, xml: bytes) -> None:
    def reject_entity(*_: object) -> None:
        raise InputError("it declares XML entities, which a score never needs")

    parser.EntityDeclHandler = reject_entity
    try:
        parser.Parse(xml, True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"the XML is cut short or damaged ({error})") from None
