import io
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from versebeat.model_cards.cards import escape_markdown
from versebeat.model_cards.package import WHEEL, build_wheel, read_package_files


def test_a_dry_run_writes_loadable_directories_and_makes_no_request(
    hub, dry_run, trained_model, dataset, tiny_writer, tmp_path
):
    import datasets
    import evaluate
    from transformers import pipeline

    status, stdout, _ = dry_run("--model", trained_model, "--dataset", dataset, "--writer", tiny_writer / "adapter")
    assert status == 0 and [Path(line).name for line in stdout.splitlines()] == [
        *("poem-beats", "model-written-songs", "byt5-beat", "byt5-beat@remote-code", "song-writer"),
        *("thematic-transform", "thematic-transform@remote-code", "beat_alignment", "t5_coherence"),
    ]
    directory, cache = tmp_path / "out", str(tmp_path / "cache")
    for name, trust in [("byt5-beat", None), ("byt5-beat@remote-code", True)]:
        fill = pipeline("beat-infill", model=str(directory / name), trust_remote_code=trust)
        assert fill("The <110> is late")[0]["fills"][0]["beat"] == "110"
        assert fill.prior_file == directory / name / "prior.safetensors"
    assert datasets.load_dataset(str(directory / "poem-beats"), cache_dir=cache).num_rows == {"train": 2, "test": 1}
    metric = evaluate.load(str(directory / "beat_alignment"), cache_dir=cache)
    assert metric.compute(predictions=["heaven"], references=["110"])["exact"] == 1
    assert dry_run("--only", "dataset", "metrics", "--dataset", dataset)[0] == 0 and hub.requests == []


def test_a_dry_run_never_replaces_its_source_or_anyones_files(dry_run, dataset, tmp_path):
    source = shutil.copytree(dataset, tmp_path / "out/poem-beats")
    status, _, stderr = dry_run("--only", "dataset", "--dataset", source)
    assert status == 2 and "no earlier dry run wrote" in stderr
    assert (source / "README.md").read_bytes() == (dataset / "README.md").read_bytes()
    assert dry_run("--only", "metrics")[0] == 0
    (notes := tmp_path / "out/t5_coherence/notes.txt").write_text("mine")
    assert dry_run("--only", "metrics")[0] == 2 and notes.exists()


@pytest.mark.parametrize("name", ["README.md", "index.html", "mine.whl"])
def test_a_second_dry_run_keeps_manual_edits(dry_run, tmp_path, name):
    assert dry_run("--only", "metrics")[0] == dry_run("--only", "metrics")[0] == 0
    with (path := tmp_path / "out/t5_coherence" / name).open("a") as file:
        file.write("My own words")
    status, _, stderr = dry_run("--only", "metrics")
    assert status == 2 and name in stderr and path.read_text().endswith("My own words")


def test_a_model_and_a_dataset_with_the_same_name_get_separate_directories(dry_run, trained_model, dataset):
    _, stdout, _ = dry_run(
        "--only", "model", "dataset", "--model", trained_model, "--dataset", dataset, "--name", "mine"
    )
    assert [Path(line).name for line in stdout.splitlines()] == ["mine@dataset", "mine", "mine@remote-code"]


@given(st.text("ab_*`<>[]()|&#;\\!~ \n"))
def test_escaped_markdown_renders_as_the_original_text(text):
    (paragraph,) = MarkdownIt().enable("strikethrough").parseInline(escape_markdown(text))
    assert {token.type for token in paragraph.children} <= {"text"}
    assert "".join(token.content for token in paragraph.children) == " ".join(text.split())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", None, "needs config.json and model.safetensors"),
        ("model.safetensors", "cut", "cannot load the model"),
        ("prior.safetensors", "cut", "prior.safetensors"),
        ("config.json", "{\n,", r"config.json, line 2: not JSON"),
        ("training.json", '{"recipe": 3}', "is malformed"),
    ],
)
def test_a_broken_model_is_not_released(dry_run, model, tmp_path, name, content, message):
    (model / name).write_text(content) if content else (model / name).unlink()
    status, _, stderr = dry_run("--only", "model", "metrics", "--model", model)
    assert status == 2 and message in stderr and not (tmp_path / "out").exists()


def test_a_dataset_that_lost_a_file_is_not_released(dry_run, dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    next(copy.glob("data/test-*")).unlink()
    status, _, stderr = dry_run("--only", "dataset", "--dataset", copy)
    assert status == 2 and "missing or changed" in stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--org", 'a"b'], "--org must be a Hub name"),
        (["--name", "../up"], "--name must be a Hub name"),
        (["--name", "poem-beats"], "another part's name"),
        (["--only", "dataset"], "needs --dataset"),
        (["--only", "demo", "--model", "runs"], "no model is being released"),
        (["--only", "metrics", "--name", "mine"], "no model, writer or dataset"),
        (["--only", "model", "--licence", "MIT"], "--model-licence"),
        (["--model-licence", "MIT"], "your own --model"),
        (["--only", "writer", "--writer", "absent"], "not an adapter directory"),
        (["--dataset", "absent"], "absent is not a dataset"),
        (["--package-url", "https://me:secret@example.org/v.whl"], "no password"),
    ],
)
def test_bad_arguments_exit_2_with_their_cause(dry_run, arguments, message):
    status, _, stderr = dry_run(*arguments)
    assert status == 2 and message in stderr


def test_out_alone_does_not_upload(hub, release, tmp_path):
    assert release("--out", tmp_path)[0] == 2 and hub.requests == []


def test_an_installed_package_is_packed_into_the_wheel_that_it_came_from(tmp_path):
    (tmp_path / WHEEL).write_bytes(build_wheel())
    assert {"versebeat/model_cards/templates/model.md", "versebeat/prosody/patterns.py"} < read_package_files().keys()
    install = ["pip", "install", "--quiet", "--no-index", "--no-deps", "--no-compile", "--target", "site", WHEEL]
    subprocess.run([sys.executable, "-m", *install], cwd=tmp_path, check=True, timeout=300)
    (tmp_path / "site/versebeat/modeling/data/notes.txt").write_text("mine")
    code = "import sys; from versebeat.model_cards.package import *; sys.stdout.buffer.write(build_wheel())"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    repacked = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, timeout=300)

    def read_checksums(wheel):
        entries = zipfile.ZipFile(io.BytesIO(wheel)).infolist()
        assert {entry.date_time for entry in entries} == {(1980, 1, 1, 0, 0, 0)}
        return {entry.filename: entry.CRC for entry in entries if not entry.filename.endswith(("/RECORD", "/WHEEL"))}

    assert read_checksums(repacked) == read_checksums(build_wheel())
