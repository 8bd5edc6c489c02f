"""Commands that take a dataset accept its Hub name, and give the results that its local directory gives."""

import json
import re
from pathlib import Path

import datasets
import pytest
import torch
from huggingface_hub import HfFileSystem, ModelCard
from safetensors.torch import load_file
from transformers import pipeline

import versebeat.pipelines  # noqa: F401
from versebeat.dataset_builder.build import build_dataset
from versebeat.dataset_builder.options import Options
from versebeat.eval.recovery import read_songs
from versebeat.modeling.corpus import compute_source_digest, get_hub_name, read_split

TRAINING_GUIDE = Path(__file__).parents[2] / "docs/training.md"
FLAGGED_LINE = "\nthey called him a Chinaman"
HUB_NAME = "poets/poem-beats"
PACKAGE_URL = ("--package-url", "https://example.org/versebeat.whl")
OFFLINE_SCORERS = ("--scorers", "byt5,prior")


@pytest.fixture(scope="module")
def local_dataset(tmp_path_factory):
    """A dataset with all three splits: 20 songs of two stanzas, and one line that contains a slur."""
    directory = tmp_path_factory.mktemp("songs")
    nouns = "engine radio pillow ticket window".split()
    songs = [
        "\n\n".join("\n".join(f"{owner} {noun} {verb} {time}" for noun in nouns) for time in ("tonight", "outside"))
        for owner in "my your her his our".split()
        for verb in "hums waits shakes glows".split()
    ]
    songs[0] += FLAGGED_LINE
    (directory / "songs.jsonl").write_text("\n".join(json.dumps({"text": song}) for song in songs))
    build_dataset(
        directory / "songs.jsonl", directory / "built", Options(language_filter="off", workers=1, progress=False)
    )
    return directory / "built"


@pytest.fixture(autouse=True)
def publish_dataset(hub, release, local_dataset, tmp_path, monkeypatch):
    """Point `datasets` at the loopback Hub and at no other host, and release `local_dataset` there."""
    settings = {
        "HF_ENDPOINT": hub.url,
        "HUB_DATASETS_URL": hub.url + "/datasets/{repo_id}/resolve/{revision}/{path}",
        "HF_HUB_OFFLINE": False,
        "HF_DATASETS_CACHE": tmp_path / "datasets",
        "DOWNLOADED_DATASETS_PATH": tmp_path / "datasets/downloads",
        "USE_PARQUET_EXPORT": False,
        "HF_UPDATE_DOWNLOAD_COUNTS": False,
    }
    for name, value in settings.items():
        monkeypatch.setattr(datasets.config, name, value)
    HfFileSystem.clear_instance_cache()
    monkeypatch.chdir(tmp_path)
    assert release("--only", "dataset", "--dataset", local_dataset)[0] == 0


@pytest.fixture
def run_command(cli):
    """Run a command that must succeed, and return its JSON output."""

    def run_command(*arguments):
        status, stdout, stderr = cli(*arguments)
        assert status == 0, stderr
        return json.loads(stdout)

    return run_command


def test_hub_splits_equal_local_splits_without_slurs(local_dataset):
    columns, slur_count = ["text", "word_cv", "line"], 0
    for split, rows in datasets.load_dataset(HUB_NAME).items():
        table = read_split(HUB_NAME, split, columns, optional=["theme", "absent"])
        assert table.to_pylist() == read_split(local_dataset, split, columns, optional=["theme"]).to_pylist()
        slur_count += len(rows) - len(table)
    assert slur_count == 1


def test_train_gives_the_same_weights_and_the_card_names_the_dataset(
    run_command, dry_run, trained_model, local_dataset, tmp_path
):
    options = ("--model", trained_model, "--set=trainer.max_steps=2", "--set=batch_size=4", "--set=validation_lines=2")
    remote = run_command("train", "finetune", "--data", HUB_NAME, "--out", "remote", *options)
    local = run_command("train", "finetune", "--data", local_dataset, "--out", "local", *options)
    torch.testing.assert_close(load_file("remote/model.safetensors"), load_file("local/model.safetensors"))
    assert (remote["dataset"], "dataset" in local) == (HUB_NAME, False)
    assert remote["validation"]["eval_loss"] == local["validation"]["eval_loss"]
    assert dry_run("--only", "model", "--model", "remote")[0] == 0
    assert ModelCard.load(tmp_path / "out/byt5-beat/README.md").data.datasets == [HUB_NAME]


def test_train_starts_from_a_pinned_hub_model_and_keeps_its_prior(hub, run_command, dry_run, trained_model, tmp_path):
    hub.host("poets/tiny", trained_model)
    options = ("--set=trainer.max_steps=1", "--set=batch_size=4", "--set=validation_lines=2")
    run_command("train", "finetune", "--model", "poets/tiny@main", "--data", HUB_NAME, "--out", "tuned", *options)
    assert (tmp_path / "tuned/prior.safetensors").read_bytes() == (trained_model / "prior.safetensors").read_bytes()
    assert dry_run("--only", "model", "--model", "tuned")[0] == 0
    assert ModelCard.load(tmp_path / "out/byt5-beat/README.md").data.base_model == "poets/tiny"


def test_train_writer_reads_a_hub_dataset(run_command, tiny_writer, local_dataset):
    options = ("--model", tiny_writer / "base", "--set=adapter.layers_to_transform=[0]", "--set=trainer.max_steps=1")
    record = run_command("train", "writer", "--data", HUB_NAME, *options)
    assert record["lines"] == len(read_split(local_dataset, "train", ["text"]))


def test_prior_and_weights_match_the_local_results(run_command, model, local_dataset, tmp_path):
    run_command("prior", "--data", HUB_NAME, "--out", model)
    run_command("prior", "--data", local_dataset, "--out", "local.safetensors")
    assert (model / "prior.safetensors").read_bytes() == (tmp_path / "local.safetensors").read_bytes()
    options = ("--model", model, *OFFLINE_SCORERS, "--gaps", 50)
    assert run_command("weights", "--data", HUB_NAME, *options) == run_command(
        "weights", "--data", local_dataset, *options
    )


def test_evaluate_infill_matches_the_local_scores(run_command, trained_model, local_dataset):
    options = ("--model", trained_model, *OFFLINE_SCORERS, "--limit", 6, "--coherence-model", "none", "--json")
    remote, local = (run_command("evaluate", "infill", source, *options) for source in (HUB_NAME, local_dataset))
    assert remote == local | {"source": f"{HUB_NAME} (test)"}
    assert remote["items"] == 6


def test_evaluate_songwriting_matches_the_local_scores(run_command, trained_model, local_dataset):
    options = ("--model", trained_model, *OFFLINE_SCORERS, "--split=train", "--requests=0", "--themed=0", "--lines=1")
    remote, local = (run_command("evaluate", "songwriting", source, *options) for source in (HUB_NAME, local_dataset))
    assert remote == local and remote["lines"]


def test_recovery_reads_line_datasets_and_song_datasets(run_command, release, trained_model, local_dataset):
    rows = map(json.loads, (local_dataset.parent / "songs.jsonl").read_text().splitlines())
    originals = {row["text"].removesuffix(FLAGGED_LINE) for row in rows}
    assert set() < set(read_songs(HUB_NAME)) < originals
    assert release("--only", "songs")[0] == 0
    assert read_songs("poets/model-written-songs") == list(
        datasets.load_dataset("poets/model-written-songs")["test"]["text"]
    )
    assert (
        run_command("evaluate", "recovery", HUB_NAME, "--model", trained_model, *OFFLINE_SCORERS, "--limit", 3)["words"]
        == 3
    )


def test_a_revision_pins_the_rows_and_the_digest_ignores_the_card(hub, release, make_dataset):
    repo = hub.repos["dataset", HUB_NAME]
    pinned, digest = f"{HUB_NAME}@{repo.sha('main')}", compute_source_digest(HUB_NAME)
    repo.commit("main", repo.files() | {"README.md": repo.files()["README.md"] + b"A note."}, "Release with versebeat")
    assert compute_source_digest(HUB_NAME) == digest
    assert release("--only", "dataset", "--dataset", make_dataset("The tide is out"))[0] == 0
    assert compute_source_digest(pinned) == digest != compute_source_digest(HUB_NAME)


def test_a_cached_dataset_is_read_offline(hub, monkeypatch):
    expected = read_split(HUB_NAME, "train", ["text"])
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    hub.requests.clear()
    assert read_split(HUB_NAME, "train", ["text"]).equals(expected)
    assert hub.requests == []


def test_a_local_path_takes_precedence_over_a_hub_name(tmp_path):
    assert get_hub_name(HUB_NAME) == HUB_NAME
    (tmp_path / HUB_NAME).mkdir(parents=True)
    assert [get_hub_name(name) for name in (HUB_NAME, "poem-beats", "data/items.csv", "./a/b", "a/b/c")] == [None] * 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ("prior", "--out", "prior", "--data", "poets/absent"),
            "poets/absent is not a local path, and cannot be loaded",
        ),
        (("train", "finetune", "--data", f"{HUB_NAME}@absent"), "Revision 'absent' doesn't exist"),
        (("evaluate", "infill", HUB_NAME, "--split", "dev"), f"{HUB_NAME} has no dev split"),
        (("evaluate", "recovery", HUB_NAME, "--split", "dev"), f"{HUB_NAME} has no dev split"),
    ],
)
def test_a_missing_dataset_revision_or_split_exits_2(cli, arguments, message):
    status, stdout, stderr = cli(*arguments)
    assert (status, stdout) == (2, "")
    assert message in stderr.splitlines()[-1]


def test_a_server_error_exits_2(cli, hub):
    hub.fault = (r"\.parquet", 403)
    status, _, stderr = cli("prior", "--data", HUB_NAME, "--out", "prior")
    assert status == 2 and "cannot be loaded from the Hub" in stderr.splitlines()[-1]


def test_the_trainer_example_on_the_model_card_runs_as_written(hub, release, trained_model, local_dataset):
    assert (
        release(
            "--only",
            "model",
            "dataset",
            "--model",
            trained_model,
            "--dataset",
            local_dataset,
            "--name",
            "mine",
            *PACKAGE_URL,
        )[0]
        == 0
    )
    card = hub.repos["model", "poets/mine"].files()["README.md"].decode()
    (example,) = (code for code in re.findall(r"```python\n(.*?)```", card, re.DOTALL) if "Seq2SeqTrainer" in code)
    assert len(example.splitlines()) <= 15 and 'load_dataset("poets/mine"' in example
    assert example.replace("poets/mine", "NAME") in re.sub(r"ORG/[\w-]+", "NAME", TRAINING_GUIDE.read_text())
    exec(example, {})
    before, after = load_file(trained_model / "model.safetensors"), load_file("my-byt5/model.safetensors")
    assert after["shared.weight"].isfinite().all() and not after["shared.weight"].equal(before["shared.weight"])
    fill = pipeline("beat-infill", model="my-byt5")
    assert fill("my <1010> hums", scorers=["byt5", "prior"])[0]["fills"][0]["beat"] == "1010"
