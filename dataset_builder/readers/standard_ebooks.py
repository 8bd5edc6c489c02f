"""Standard Ebooks XHTML, where a stanza is a `p` element with one `span` per line."""

import zipfile
import zlib
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import BinaryIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ErrorString

from versebeat.dataset_builder.poem import Poem
from versebeat.utils.errors import InputError
from versebeat.utils.text_files import MAX_FILE_BYTES

_HEADING_TAGS = frozenset("h1 h2 h3 h4 h5 h6 hgroup header".split())
_PARATEXT_TYPES = frozenset("endnotes colophon imprint titlepage halftitlepage copyright-page toc loi epigraph".split())
_ANNOTATION_TYPES = frozenset(["noteref", "z3998:stage-direction"])
_POEM_TYPES = frozenset(["z3998:poem", "z3998:song", "z3998:hymn", "z3998:scene", "chapter"])


def read_poems(file: BinaryIO, path: Path) -> Iterator[Poem]:
    """Yield the poems of one XHTML file. Metadata comes from `content.opf` one directory up, if it exists."""
    package = path.resolve().parent.parent / "content.opf"
    metadata = _parse_metadata(package.read_bytes(), str(package)) if package.is_file() else ("", "")
    return _extract_poems(_parse_xml(file.read(MAX_FILE_BYTES + 1), str(path)), *metadata)


def read_archive(file: BinaryIO, path: Path) -> Iterator[Poem]:
    """Yield the poems of an EPUB, or of a zipped repository."""
    try:
        archive = zipfile.ZipFile(file)
        names = sorted(archive.namelist())
        packages = [name for name in names if fnmatch(name, "*epub/content.opf")]
        package = archive.open(packages[0]).read(MAX_FILE_BYTES + 1) if packages else None
        metadata = ("", "") if package is None else _parse_metadata(package, str(path))
        if not (text_names := [name for name in names if fnmatch(name, "*epub/text/*.xhtml")]):
            raise InputError(f"{path} is not a Standard Ebooks book: it has no epub/text/*.xhtml")
        for name in text_names:
            root = _parse_xml(archive.open(name).read(MAX_FILE_BYTES + 1), f"{path}: {name}")
            yield from _extract_poems(root, *metadata)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: the archive is corrupt ({error})") from error


def _parse_xml(data: bytes, name: str) -> Element:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_FILE_BYTES // 2**20} MiB")
    try:
        root = ElementTree.fromstring(data)
    except ElementTree.ParseError as error:
        raise InputError(f"{name}, line {error.position[0]}: not XHTML ({ErrorString(error.code)})") from error
    except (LookupError, ValueError) as error:
        raise InputError(f"{name}, line 1: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _parse_metadata(package: bytes, name: str) -> tuple[str, str]:
    """Return the author and licence in a book's `content.opf`."""
    root = _parse_xml(package, name)
    is_public_domain = "CC0" in root.findtext(".//rights", "") or "publicdomain/zero" in root.findtext(".//rights", "")
    return root.findtext(".//creator", "").strip(), "CC0-1.0" if is_public_domain else ""


def _extract_poems(root: Element, author: str, licence: str) -> Iterator[Poem]:
    poems = [Poem([], author, root.findtext("head/title", ""), licence=licence)]
    pending = [(body, poems[0]) for body in root.findall("body")]
    while pending:
        element, poem = pending.pop()
        types = _get_epub_types(element)
        if types & _PARATEXT_TYPES:
            continue
        if element.tag in _HEADING_TAGS or types & {"z3998:persona", *_ANNOTATION_TYPES}:
            poem.headings.append(_extract_text(element))
        elif element.tag == "p":
            _add_paragraph(poem, element)
        elif element.tag == "td" and element.find(".//p") is None:
            poem.prose += filter(None, [_extract_verse_text(element)])
        else:
            if element.tag == "article" or types & _POEM_TYPES:
                title = next((_extract_verse_text(child) for child in element if child.tag in _HEADING_TAGS), "")
                poems.append(poem := Poem([], author, title or poem.title, licence=licence))
            pending += [(child, poem) for child in reversed(element)]
    return iter(poems)


def _add_paragraph(poem: Poem, paragraph: Element) -> None:
    text_outside_spans = "".join([paragraph.text or "", *(child.tail or "" for child in paragraph)]).strip()
    lines = [text for child in paragraph if child.tag == "span" and (text := _extract_verse_text(child))]
    if lines and not text_outside_spans:
        poem.stanzas.append(lines)
    else:
        poem.prose.append(_extract_text(paragraph))


def _get_epub_types(element: Element) -> set[str]:
    return set(element.get("{http://www.idpf.org/2007/ops}type", "").split())


def _extract_verse_text(element: Element) -> str:
    """Return the text of `element`, after clearing its footnote references and stage directions in place."""
    for annotation in [child for child in element.iter() if _get_epub_types(child) & _ANNOTATION_TYPES]:
        annotation.text, annotation[:] = "", []
    return _extract_text(element)


def _extract_text(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())
