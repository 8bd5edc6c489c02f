"""Building from a user's songs: every dropped line or skipped file is logged, and no split is empty."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from versebeat.dataset_builder.songs import list_song_files
from versebeat.dataset_builder.splits import SPLITS, fill_empty_splits
from versebeat.utils.errors import InputError

UNUSUAL_FORMATTING = [
    "Darling.",
    "I LOVE YOU BABY",
    "You were my #1",
    "Me + you = trouble",
    "Wake me at 3:15, 4 at most",
    "All that R&B; all that soul",
    "Call me l8r, 24/7",
    "Exit through the kitchen",
    "What the f*** was that",
    "N" + "o" * 50,
]
SLANG = [
    "Imma skrrt up wit da homies",
    "Finna get dat guap, no cap",
    "Shawty tryna vibe wit me",
    "Bruh dem opps be trippin",
    "Yuh yuh, brrr, skrrt skrrt",
    "Lil mama bussin, sheesh",
]
PATOIS = ["Mi nuh know weh di gyal dem a go", "Di riddim a lick inna mi head", "Wi nah tek nuh chat from dem"]
SPANGLISH = ["I left my heart on the number nine", "Te quiero mucho, mi corazón", "And I will ride it one more time"]
PORTUGUESE = ["A barca dorme sobre o rio", "E nunca mais ouvi teu canto", "O vento leva a minha voz"]


@pytest.mark.parametrize("language_filter", ["doubtful", "lexicon"])
@pytest.mark.parametrize(
    "song", [UNUSUAL_FORMATTING, SLANG, PATOIS, SPANGLISH], ids=["formatting", "slang", "patois", "spanglish"]
)
def test_song_keeps_every_line_without_loading_detector(write_file, run_build, song, language_filter):
    text = "[Verse 1]\n" + "\n".join(song)
    for source in (write_file("song.txt", text), write_file("song.jsonl", [{"text": text}])):
        assert run_build(source, language_filter=language_filter, detector="absent").texts == song


def test_foreign_song_and_line_with_gap_are_logged(write_file, run_build):
    rows = [{"text": "\n".join(PORTUGUESE), "title": "Rio"}, {"text": "The ferry is late\nThe <110> is gone"}]
    result = run_build(write_file("songs.jsonl", rows), language_filter="doubtful", detector="absent")
    assert result.texts == ["The ferry is late"]
    assert result.dropped == [
        {"source": "songs.jsonl", "title": "", "reason": "gap", "text": "The <> is gone"},
        *({"source": "songs.jsonl", "title": "Rio", "reason": "language", "text": line} for line in PORTUGUESE),
    ]


def test_every_file_in_directory_is_read_or_logged(write_file, run_build, sample_lines, tmp_path):
    songs = ["notice.txt", "Mr. Blue", "Mr.Grey", "Song No.2", "Y.M.C.A", "Loud.Txt"]
    for name, line in zip(songs, sample_lines, strict=False):
        write_file(f"songs/{name}", line)
    write_file("songs/x.srt", f"1\n00:00:01,000 --> 00:00:03,000\n{sample_lines[-1]}\n")
    others = [".draft.txt", "NOTICE", "README.md", "deep/cover.PNG", "old.docx", "settings.json"]
    for name in others:
        write_file(f"songs/{name}", "Not a song")
    run_build(write_file("other.txt", "[Chorus]\nAn earlier build"), output_name="songs/earlier")
    result = run_build(tmp_path / "songs")
    assert {row["source"] for row in result.rows} == {*songs, "x.srt"} and len(result.rows) == 7
    assert {"Mr. Blue", "notice"} <= {row["title"] for row in result.rows}
    assert {Path(row["file"]) for row in result.skipped} == {Path("songs", name) for name in [*others, "earlier"]}
    assert all(row["reason"] for row in result.skipped) and result.report["files_skipped"] == 7


def test_a_rows_theme_and_genre_become_columns(write_file, run_build):
    rows = [{"text": "The ferry is late", "theme": "waiting", "genre": "folk"}, {"text": "The tide is out"}]
    result = run_build(write_file("songs.jsonl", rows))
    assert [(row["theme"], row["genre"]) for row in result.rows] == [("waiting", "folk"), ("", "")]


def test_the_shipped_songs_keep_their_themes_and_their_splits_beside_other_sources(write_file, run_build):
    result = run_build("songs", language_filter="doubtful", detector="absent")
    assert result.report["licences"] == {"CC0-1.0": len(result.rows)} and all(row["theme"] for row in result.rows)
    assert len(result.rows) > 0.99 * result.report["lines_read"]
    splits = {(row["poem_id"], row["split"]) for row in result.rows}
    assert len(splits) == sum(len(path.read_bytes().splitlines()) for path in list_song_files())
    assert all(0.02 < result.report["splits"][split]["poems"] / len(splits) < 0.08 for split in SPLITS[1:])
    mixed = run_build("songs", write_file("other.jsonl", [{"text": "Ferries are late", "author": "Lord Byron"}]))
    assert splits < {(row["poem_id"], row["split"]) for row in mixed.rows}


@pytest.mark.parametrize("author", [None, "Ada Byron", "Jo Keats"])
@pytest.mark.parametrize("count", [1, 2, 3, 8])
def test_three_songs_fill_every_split_and_fewer_are_all_trained_on(write_file, run_build, sample_lines, count, author):
    rows = [{"text": "\n".join(sample_lines[5 * song : 5 * song + 5]), "author": author} for song in range(count)]
    result = run_build(write_file("songs.jsonl", rows))
    assert tuple(result.report["splits"]) == (SPLITS if count >= 3 else ("train",))
    assert len({(row["poem_id"], row["split"]) for row in result.rows}) == count
    assert sorted(result.texts) == sorted(sample_lines[: 5 * count])


def test_filling_empty_split_keeps_held_out_author(write_file, run_build, sample_lines):
    rows = [
        {"text": line, "author": "Jo Keats" if index else "Lord Byron"} for index, line in enumerate(sample_lines[:40])
    ]
    result = run_build(write_file("songs.jsonl", rows))
    assert tuple(result.report["splits"]) == SPLITS
    assert [row["author"] for row in result.rows if row["split"] == "test"] == ["Lord Byron"]


@given(st.sets(st.integers(0, 2**64 - 1), min_size=3))
def test_any_three_ids_fill_every_split(hashes):
    assert set(fill_empty_splits({f"{value:016x}": "" for value in hashes}).values()) == set(SPLITS)


@pytest.mark.parametrize("edited", [False, True])
def test_a_dataset_of_format_1_is_rebuilt_unless_its_card_was_edited(write_file, run_build, tmp_path, edited):
    card = shutil.copytree(Path(__file__).parents[1] / "release/dataset-1", tmp_path / "out") / "README.md"
    song = write_file("song.txt", "The ferry is late")
    if not edited:
        assert run_build(song).texts == ["The ferry is late"]
        return
    card.write_text(card.read_text() + "My own notes")
    with pytest.raises(InputError, match=r"README\.md has been changed"):
        run_build(song)
    assert card.read_text().endswith("My own notes")


def run_script(write_file, code):
    script = write_file("script.py", code)
    return subprocess.run([sys.executable, script], cwd=script.parent, capture_output=True, text=True, timeout=300)


def test_a_script_needs_no_main_guard_when_processes_are_spawned(write_file, sample_lines):
    write_file("songs.jsonl", [{"text": line} for line in sample_lines[:30]])
    code = """
import multiprocessing
from versebeat.dataset_builder import filtering
from versebeat.dataset_builder.build import build_dataset
from versebeat.dataset_builder.options import Options

multiprocessing.set_start_method("spawn", force=True)
filtering.CHUNK_LINES = 20
print(build_dataset("songs.jsonl", "out", Options(workers=2, progress=False))["lines"])
"""
    process = run_script(write_file, code)
    assert (process.returncode, process.stdout, process.stderr) == (0, "30\n", "")


@pytest.mark.parametrize("max_file_bytes", [100, 12_000])
def test_full_disk_reports_one_line_and_preserves_previous_dataset(
    write_file, run_build, sample_lines, tmp_path, max_file_bytes
):
    pytest.importorskip("resource")
    run_build(write_file("song.txt", "The ferry is late"))
    write_file("songs.jsonl", [{"text": line} for line in sample_lines])
    code = f"""
import resource, sys
from versebeat.cli import main

sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_FSIZE, ({max_file_bytes}, {max_file_bytes}))
sys.exit(main(["dataset", "songs.jsonl", "--out", "out"]))
"""
    process = run_script(write_file, code)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1) and "cannot write" in process.stderr
    assert json.loads((tmp_path / "out/report.json").read_text())["lines"] == 1 and not list(tmp_path.glob(".out-*"))
