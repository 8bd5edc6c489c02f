import gzip
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from versebeat.dataset_builder import download
from versebeat.dataset_builder.catalogue import HAIDER, load_books
from versebeat.dataset_builder.readers.haider import detokenize_line
from versebeat.utils.errors import InputError

GUTENBERG = """The Project Gutenberg EBook of Harbour Songs

Title: Harbour Songs

Author: Edith Marlow

*** START OF THIS PROJECT GUTENBERG EBOOK HARBOUR
SONGS ***

Produced by a friend of the harbour
And her crew



CONTENTS

The Ferry          1
Low Tide           2



PREFACE


These verses were found among the papers of the harbour master, who
seems to have written them in the long evenings of a winter in which
no ships came.



THE FERRY

  I

  The ferry leans against the rain,
    The bell is out of tune;                    2

  II

  And we shall not be home again
    Before the rising moon.



Low Tide

  I see the mud and the weed and the ribs of the boats that were
      left on the shore,
  I see the birds.

End of the Project Gutenberg EBook of Harbour Songs

*** END OF THIS PROJECT GUTENBERG EBOOK HARBOUR SONGS ***
You may copy it
And give it away
"""
XHTML = """<?xml version="1.0" encoding="utf-8"?>
<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops">
<head><title>Poetry</title></head>
<body><article epub:type="z3998:poem"><h2>The <i>Mill</i></h2>
<blockquote epub:type="epigraph"><p><span>Another poet said this</span></p></blockquote>
<p>Written in <span>the spring</span>.</p>
<p><span>The wheel is <em>still</em>\u2060—<a epub:type="noteref">7</a>the race is dry,</span><br/>
<span><i epub:type="z3998:stage-direction">Aside.</i> The miller’s gone to town</span></p>
<p><span>And only swallows wonder why</span></p></article></body></html>
"""
MILL = ["The wheel is still—the race is dry,", "The miller’s gone to town", "And only swallows wonder why"]
PACKAGE = "<package><metadata><creator>Tom Reed</creator><rights>CC0 1.0</rights></metadata></package>"
CORPUS = {
    "p1": {
        "metadata": {"author": {"name": "Reed, Tom"}, "title": "Gulls"},
        "poem": {
            "s1": {"l1": {"text": "The sea hYpppHeN bird 's cry , is n't it ?"}, "l2": {"text": "Two lines\nin one"}},
            "s2": {"l3": {"text": "It follows me home .", "meter": "-+--+"}},
        },
    }
}


def create_zip(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def select_columns(result, *names):
    return [tuple(row[name] for name in names) for row in result.rows]


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16")])
def test_gutenberg_reader_yields_only_verse(write_file, run_build, newline, encoding):
    result = run_build(write_file("book.txt", GUTENBERG.replace("\n", newline).encode(encoding)))
    assert select_columns(result, "title", "stanza", "text") == [
        ("THE FERRY", 0, "The ferry leans against the rain,"),
        ("THE FERRY", 0, "The bell is out of tune;"),
        ("THE FERRY", 1, "And we shall not be home again"),
        ("THE FERRY", 1, "Before the rising moon."),
        ("Low Tide", 0, "I see the mud and the weed and the ribs of the boats that were left on the shore,"),
        ("Low Tide", 0, "I see the birds."),
    ]
    assert set(select_columns(result, "author", "source", "licence")) == {
        ("Edith Marlow", "book.txt", "public domain in the USA")
    }
    assert result.report["dropped"]["prose"] == 5


def test_a_copyrighted_gutenberg_book_is_not_called_public_domain(write_file, run_build):
    result = run_build(write_file("book.txt", "** This is a COPYRIGHTED Project Gutenberg eBook **\n" + GUTENBERG))
    assert list(result.report["licences"]) == ["unknown"]


def test_standard_ebooks_directory_and_epub_give_same_rows(write_file, run_build, tmp_path):
    files = {"epub/content.opf": PACKAGE, "epub/text/poetry.xhtml": XHTML}
    for name, text in files.items():
        write_file(f"book/{name}", text)
    for source in (tmp_path / "book", write_file("book.epub", create_zip(files))):
        result = run_build(source)
        assert result.texts == MILL
        assert set(select_columns(result, "author", "title", "licence")) == {("Tom Reed", "The Mill", "CC0-1.0")}


def test_haiders_corpus_is_detokenised_plain_or_zipped(write_file, run_build):
    for source in (
        write_file("c.json", json.dumps(CORPUS)),
        write_file("c.json.zip", create_zip({"c.json": json.dumps(CORPUS)})),
    ):
        assert select_columns(run_build(source), "text", "author", "line", "stanza") == [
            ("The sea-bird's cry, isn't it?", "Reed, Tom", 0, 0),
            ("It follows me home.", "Reed, Tom", 2, 1),
        ]


@pytest.mark.parametrize(
    ("tokens", "line"),
    [
        ("And o 'er the hill", "And o'er the hill"),
        ("I 'll do 't , and ne 'er look back", "I'll do't, and ne'er look back"),
        ("But e 'en so , whate 'er it be", "But e'en so, whate'er it be"),
        ("For 't is the tide , 't was ever so", "For 't is the tide, 't was ever so"),
        ("And 'twixt the stones 'tis green", "And 'twixt the stones 'tis green"),
    ],
)
def test_detokenize_line_attaches_elisions(tokens, line):
    assert detokenize_line(tokens) == line


def test_chords_and_tags_are_removed_without_index_gaps(write_file, run_build, tmp_path):
    sheet = (
        "{title: Lantern}\n[Verse 1]\nG   D/F#\nCarry the lan[D]tern\nAm  C\nDown to the sea\n[Chorus]\nHOLD ON (x2)\n"
    )
    write_file("songs/deep/one.cho", sheet)
    for ignored_name in ("README.md", ".hidden.txt", "cover.png", "settings.json"):
        write_file(f"songs/{ignored_name}", "These words are not a song")
    assert select_columns(run_build(tmp_path / "songs"), "title", "text", "line", "stanza", "stanza_line") == [
        ("Lantern", "Carry the lantern", 0, 0, 0),
        ("Lantern", "Down to the sea", 1, 0, 1),
        ("Lantern", "HOLD ON", 2, 1, 0),
    ]


def test_licence_precedence_is_row_then_catalogue_then_option(write_file, run_build, sample_lines):
    book = next(iter(load_books().values()))
    rows = [{"licence": "MIT", "source": book.source}, {"source": book.source}, {}]
    source = write_file(
        "poems.jsonl", [row | {"text": line, "author": "Keats"} for row, line in zip(rows, sample_lines, strict=False)]
    )
    assert select_columns(run_build(source, licence="mine", split="none"), "licence") == [
        ("MIT",),
        (book.licence,),
        ("mine",),
    ]


VALID_ROW = b'{"text": "The ferry is late"}\n'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", VALID_ROW + b'\n{"text": "cut', r"a\.jsonl, line 3: not JSON"),
        ("a.jsonl", VALID_ROW + b'{"text": 7}', r'a\.jsonl, line 2: .* "text"'),
        ("a.jsonl", b'{"text": "x", "author": ["A"]}', r'a\.jsonl, line 1: "author"'),
        ("a.jsonl", b'{"text": "x", "title": "\\ud800"}', r"a\.jsonl, line 1: not UTF-8"),
        ("a.jsonl", VALID_ROW + b'{"text": "caf\xe9"}', r"a\.jsonl, line 2: not UTF-8"),
        ("a.jsonl.gz", gzip.compress(VALID_ROW * 2, mtime=0)[:-6], r"a\.jsonl\.gz, line 3: the archive is corrupt"),
        ("a.xhtml", b"<html>\n<p>\n</html>", r"a\.xhtml, line 3: not XHTML"),
        ("a.json", b'{\n"p": {\n"poem": oops\n}}', r"a\.json, line 3: the JSON is corrupt"),
        ("a.json", b'{"p": {"poem": []}}', r"a\.json, poem p: not in the format"),
        ("a.json", b'[{"text": "x"}]', r"a\.json, line 1: not Haider's"),
        ("a.json.zip", b"PK nothing", r"a\.json\.zip: the archive is corrupt"),
        ("a.epub", b"PK nothing", r"a\.epub: the archive is corrupt"),
        ("a.txt", b"\x00\x01\xff" * 9, r"a\.txt is not plain text"),
        ("a.docx", b"PK", r"a\.docx has an unsupported format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_source_is_reported_and_writes_no_files(write_file, run_build, tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        run_build(write_file(name, content))
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.fixture
def mock_server(tmp_path, monkeypatch):
    """A loopback mock of GitHub that serves `files`, with an empty download cache."""
    state = SimpleNamespace(files={}, requested_paths=[], missing_bytes=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requested_paths.append(self.path)
            body = state.files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", len(body) + state.missing_bytes)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    (tmp_path / "cache").mkdir()
    monkeypatch.setattr(download, "cached_assets_path", lambda *_: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{httpd.server_port}"
        yield state
        httpd.shutdown()


@pytest.fixture
def book_server(mock_server, sample_lines):
    """`mock_server` with every catalogued book at its pinned commit, each with one unique line."""
    for book, line in zip(load_books().values(), sample_lines, strict=False):
        if book.repository.startswith("standardebooks/"):
            files = {"book/src/epub/text/a.xhtml": XHTML.replace(MILL[2], line)}
            mock_server.files[f"/{book.repository}/archive/{book.commit}.zip"] = create_zip(files)
        else:
            text = GUTENBERG.replace("I see the birds.", f"{line} café")
            encoding = "utf-8" if book.files.endswith("-0.txt") else "latin-1"
            mock_server.files[f"/{book.repository}/raw/{book.commit}/{book.files}"] = text.encode(encoding)
    return mock_server


def test_no_source_downloads_each_listed_book_once(book_server, run_build):
    result = run_build(mirror=book_server.url)
    assert sum(text.endswith(" café") for text in result.texts) == sum(
        "*" not in b.files for b in load_books().values()
    )
    expected = {(book.source, book.author, book.licence) for book in load_books().values()}
    assert set(select_columns(result, "source", "author", "licence")) == expected
    assert run_build(mirror=book_server.url).rows == result.rows
    assert sorted(book_server.requested_paths) == sorted(book_server.files) and len(book_server.requested_paths) == 165


@pytest.mark.parametrize(
    ("body", "missing_bytes", "message"),
    [(b"", 0, "cannot download .* 404"), (b"<html>Sign in</html>", 0, "not the pinned file"), (None, 9, "truncated")],
)
def test_a_failed_download_is_named_and_not_cached(book_server, run_build, tmp_path, body, missing_bytes, message):
    first = next(iter(book_server.files))
    valid_body = book_server.files[first]
    book_server.files[first], book_server.missing_bytes = valid_body if body is None else body, missing_bytes
    with pytest.raises(InputError, match=message):
        run_build(mirror=book_server.url)
    assert not (tmp_path / "out").exists()
    book_server.files[first], book_server.missing_bytes = valid_body, 0
    assert MILL[0] in run_build(mirror=book_server.url).texts


def test_haiders_download_must_match_its_checksum(mock_server, run_build, monkeypatch):
    data = mock_server.files[f"/{HAIDER.url_path}"] = create_zip({"c.json": json.dumps(CORPUS)})
    with pytest.raises(InputError, match="not the pinned file"):
        run_build("haider", mirror=mock_server.url)
    monkeypatch.setattr(download, "HAIDER_BLOB_ID", download.compute_git_blob_id(data))
    assert set(select_columns(run_build(corpus="haider", mirror=mock_server.url), "source", "licence")) == {
        (HAIDER.source, "unknown")
    }
    assert download.compute_git_blob_id(b"hello\n") == "ce013625030ba8dba906f756967f9e9ca394464a"
