import json
from pathlib import Path

import pytest
lazy from datasets import load_dataset

from versebeat.cli import main
from versebeat.dataset_builder import filtering, shards
from versebeat.dataset_builder.options import PRESETS
from versebeat.lyrics.scansion import scan
from versebeat.utils.errors import InputError

AUTHORS = {"John Keats": "train", "Rudyard Kipling": "validation", "Lord Byron": "test"}


@pytest.fixture
def poems_file(write_file, sample_lines):
    """100 poems of ten lines, whose authors cycle through the three splits."""
    rows = [
        {"author": list(AUTHORS)[index % 3], "text": "\n".join(sample_lines[10 * index : 10 * index + 10])}
        for index in range(100)
    ]
    return write_file("poems.jsonl", rows)


def snapshot_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_row_has_text_patterns_and_indices(write_file, run_build):
    poem = {"author": "John Keats", "title": "Woods", "text": "THE TITLE\nThe nice day\n\nSo\nSuch woods, spirit!"}
    row = run_build(write_file("one.jsonl", [poem]), printed=True).rows[-1]
    assert len(row.pop("poem_id")) == 16
    assert row == {
        "text": "Such woods, spirit!",
        "words": ["Such", "woods", "spirit"],
        "word_phonemes": ["S AH1 CH", "W UH1 D Z", "S P IH1 R AH0 T"],
        "word_cv": ["CVCC", "CVCC", "CCVCVC"],
        "word_beat": ["100", "100", "0110"],
        "word_stress": ["/", "/", "/x"],
        "phonemes": "S AH1 CH | W UH1 D Z | S P IH1 R AH0 T",
        "cv": "CVCCCVCCCCVCVC",
        "beat": "1001000110",
        "stress": "///x",
        "author": "John Keats",
        "title": "Woods",
        "source": "one.jsonl",
        "licence": "unknown",
        "theme": "",
        "genre": "",
        "line": 3,
        "stanza": 1,
        "stanza_line": 1,
        "has_slur": False,
        "split": "train",
    }


def test_rows_agree_with_scan_and_each_unknown_word_is_guessed_once(write_file, run_build, monkeypatch):
    monkeypatch.setattr(filtering, "CHUNK_LINES", 1)
    texts = ["O'er the glimbrous sea I seem'd to go", "GLIMBROUS, the 2 winds", "The word λόγος has no sound"]
    result = run_build(write_file("p.jsonl", [{"text": text} for text in texts]))
    assert [row["beat"] for row in result.rows] == [scan(text)["lines"][0]["beat"] for text in texts[:2]]
    assert (result.report["words_guessed"], result.report["dropped"]["unpronounceable"]) == (2, 1)


def test_heteronym_pronunciation_matches_scan(write_file, run_build):
    song = "The wind is cold\nI have to wind the clock\nThey record a record\nI left it behind\nAnd watch it wind"
    result = run_build(write_file("song.txt", song))
    for column in ("beat", "cv", "stress"):
        assert [row[column] for row in result.rows] == [line[column] for line in scan(song)["lines"]]
    assert result.rows[0]["word_phonemes"][1] != result.rows[1]["word_phonemes"][3]


def test_pronunciation_overrides_apply_to_rows(write_file, run_build):
    result = run_build(write_file("song.txt", "Wind the clock"), pronunciations={"wind": "W IH1 N D Z"})
    assert result.rows[0]["word_phonemes"][0] == "W IH1 N D Z"


def test_a_slur_is_flagged_not_dropped(write_file, run_build):
    result = run_build(write_file("song.txt", "They called him a Chinaman\nHe had a name"))
    assert [row["has_slur"] for row in result.rows] == [True, False] and result.report["lines_with_slurs"] == 1


def test_report_counts_every_line_and_contains_no_path(write_file, run_build, tmp_path):
    text = "CANTO ONE\nThe ferry is late\nthe ferry, is late!\nThe t1de\n" + "so " * 99 + "\nThe bell is out of tune"
    test_files = (write_file("test.txt", "The bells are out of tune"),)
    result = run_build(write_file("p.jsonl", [{"text": text}]), exclude=test_files, printed=True)
    assert {row["reason"]: row["text"][:14] for row in result.dropped} == {
        "heading": "CANTO ONE",
        "duplicate": "the ferry, is ",
        "garbled": "The t1de",
        "prose": "so so so so so",
        "excluded": "The bell is ou",
    }
    dropped = {reason: count for reason, count in result.report["dropped"].items() if count}
    assert dropped == dict.fromkeys(["heading", "duplicate", "garbled", "prose", "excluded"], 1)
    assert (result.report["lines_read"], result.texts) == (6, ["The ferry is late"])
    saved = (result.directory / "report.json").read_text()
    assert json.loads(saved) == result.report and tmp_path.name not in saved


def test_author_split_is_stable_and_splits_share_no_line(write_file, run_build, poems_file, sample_lines):
    other = write_file(
        "other.jsonl", [{"author": "Byron, George Gordon", "text": f"{sample_lines[0].lower()}!\nA line of his own"}]
    )
    result = run_build(poems_file, other)
    assert {(row["author"], row["split"]) for row in result.rows} == {
        *AUTHORS.items(),
        ("Byron, George Gordon", "test"),
    }
    assert sorted(result.texts) == sorted([*sample_lines, "A line of his own"])
    assert list(run_build(other, split="author").report["splits"]) == ["test"]


def test_processes_chunks_and_shards_do_not_change_the_rows(run_build, poems_file, monkeypatch):
    serial = run_build(poems_file)
    monkeypatch.setattr(filtering, "CHUNK_LINES", 50)
    monkeypatch.setattr(shards, "SHARD_ROWS", 100)
    parallel = run_build(poems_file, workers=2)
    assert parallel.rows == serial.rows and parallel.report["splits"] == serial.report["splits"]
    assert len(list(parallel.directory.glob("data/train-*"))) > 2


@pytest.mark.parametrize("streaming", [False, True])
def test_load_dataset_opens_every_split(run_build, poems_file, tmp_path, streaming):
    result = run_build(poems_file)
    loaded = load_dataset(str(result.directory), streaming=streaming, cache_dir=tmp_path / "cache")
    assert [row | {"split": split} for split in sorted(loaded) for row in loaded[split]] == result.rows


def test_rebuilt_directory_never_loads_stale_rows(write_file, run_build, tmp_path):
    for line in ("The ferry is late", "The ferry is gone"):
        directory = run_build(write_file("song.txt", line)).directory
        assert list(load_dataset(str(directory), cache_dir=tmp_path / "cache")["train"]["text"]) == [line]


@pytest.mark.parametrize(
    ("language_filter", "classified_count", "names_kept"),
    [("doubtful", 3, True), ("every-line", 5, True), ("lexicon", 0, False)],
)
def test_language_filter_drops_portuguese_and_detector_overrules_flags(
    write_file, run_build, tiny_detector, language_filter, classified_count, names_kept
):
    source = write_file(
        "p.jsonl", [{"text": "\n".join(poem)} for poem in (tiny_detector.portuguese, tiny_detector.english)]
    )
    result = run_build(source, language_filter=language_filter, detector=tiny_detector.path, printed=True)
    assert result.texts == (tiny_detector.english if names_kept else tiny_detector.english[::2])
    assert result.report["lines_sent_to_detector"] == classified_count


def test_the_detector_is_needed_only_for_doubtful_lines(write_file, run_build, poems_file, tmp_path):
    options = {"language_filter": "doubtful", "detector": str(tmp_path / "absent"), "printed": True}
    assert run_build(poems_file, **options).report["lines"] == 1000
    with pytest.raises(InputError, match=r"cannot load the language detector .* lexicon"):
        run_build(write_file("p.jsonl", [{"text": "Quando volto para casa"}]), **options)


def test_the_paper_preset_guesses_every_word_and_splits_at_random(write_file, run_build, poems_file):
    short = write_file("short.jsonl", [{"text": "The red\nThe red boat goes past the hi-"}])
    result = run_build(poems_file, short, preset=PRESETS["paper"], language_filter="off")
    assert list(result.report["splits"]) == ["train", "validation"]
    assert 1 <= result.report["splits"]["validation"]["lines"] <= 12
    assert (result.report["words_guessed"], result.report["dropped"]["short"]) == (33, 2)


@pytest.mark.parametrize("phase", ["writing", "swapping"])
def test_interrupted_build_preserves_previous_dataset(write_file, run_build, poems_file, tmp_path, monkeypatch, phase):
    run_build(write_file("song.txt", "The ferry is late"))
    before, rename = snapshot_files(tmp_path), Path.rename

    def raise_interrupt(*_):
        raise KeyboardInterrupt

    if phase == "writing":
        monkeypatch.setattr(shards.ShardWriter, "summarize_splits", raise_interrupt)
    else:
        monkeypatch.setattr(
            Path, "rename", lambda path, to: raise_interrupt() if path.name == "new" else rename(path, to)
        )
    with pytest.raises(KeyboardInterrupt):
        run_build(poems_file)
    assert snapshot_files(tmp_path) == before


@pytest.mark.parametrize(
    ("has_previous_build", "name"),
    [(False, "README.md"), (True, "notes.txt"), (True, "README.md"), (True, "report.json"), (True, "dropped.jsonl")],
)
def test_directory_with_other_files_is_never_replaced(
    write_file, run_build, poems_file, tmp_path, has_previous_build, name
):
    if has_previous_build:
        run_build(poems_file)
    write_file(f"out/{name}", "mine")
    before = snapshot_files(tmp_path)
    with pytest.raises(InputError, match=f"contains {name}|{name} has been changed"):
        run_build(poems_file)
    assert snapshot_files(tmp_path) == before


def test_default_author_does_not_prevent_split_by_song(write_file, sample_lines, tmp_path, capsys):
    for song in range(10):
        write_file(f"songs/{song}.txt", "[Chorus]\nG  Am\n" + "\n".join(sample_lines[20 * song : 20 * song + 20]))
    command = ["dataset", str(tmp_path / "songs"), "--out", str(tmp_path / "songs/out"), "--author", "Ada Byron"]
    assert main([*command, "--json"]) == 0
    splits = json.loads(capsys.readouterr().out)["splits"]
    assert list(splits) == ["train", "validation", "test"] and splits["train"]["poems"] >= 6
    assert main(command) == 0
    stdout, stderr = capsys.readouterr()
    assert stdout.split()[:8] == "read 220 dropped 20 heading 20 kept 200".split() and "dropped.jsonl" in stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "no file or directory at absent"),
        (["empty"], "empty contains no poems"),
        (["tags.txt"], "no line of English verse (dropped: 1 heading)"),
        (["tags.txt", "--workers", "0"], "workers must be"),
        (["tags.txt", "--exclude", "absent.txt"], "cannot read absent.txt"),
        (["tags.txt", "--out", "tags.txt"], "is a file"),
        (["tags.txt", "--mirror", "somewhere"], "mirror must be"),
    ],
)
def test_bad_input_exits_2_with_its_cause(write_file, tmp_path, monkeypatch, capsys, arguments, message):
    write_file("tags.txt", "[Chorus]")
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path)
    assert main(["dataset", "--out", "out", *arguments]) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()
