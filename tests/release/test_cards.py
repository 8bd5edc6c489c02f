"""Each card's claims match the files in its repository."""

import json
import shutil
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from unittest.mock import Mock

import pytest
from huggingface_hub import DatasetCard, ModelCard, RepoCard
from markdown_it import MarkdownIt
from packaging.requirements import Requirement

from versebeat.dataset_builder.catalogue import load_books
from versebeat.modeling.digest import compute_dataset_digest, compute_model_digest
from versebeat.modeling.shipped import SHIPPED_MODEL


def edit_json(path, change):
    settings = json.loads(path.read_text())
    change(settings)
    path.write_text(json.dumps(settings))


@pytest.fixture
def release_card(dry_run, tmp_path):
    """Release one part, and return its card and the command's standard error."""

    def release_card(part, directory, *arguments):
        status, _, stderr = dry_run(
            "--only", part, *[f"--{part}", directory] * bool(directory), "--name", "it", *arguments
        )
        assert status == 0, stderr
        return (DatasetCard if part == "dataset" else ModelCard).load(tmp_path / "out/it/README.md"), stderr

    return release_card


def test_the_cards_scores_are_the_evaluations(cli, release_card, model, dataset):
    options = ("--model", model, "--unconstrained", "--coherence-model", "none", "--json")
    (model / "evaluation.json").write_text(report_json := cli("evaluate", "infill", dataset, *options)[1])
    (card, _), rows = release_card("model", model), json.loads(report_json)["rows"]
    results = {result.metric_name: result.metric_value for result in card.data.eval_results}
    assert len(results) == len(rows["constrained"]) + len(rows["unconstrained"]) and results["Exact (constrained)"] == 1
    assert results["Levenshtein (unconstrained)"] == pytest.approx(rows["unconstrained"]["levenshtein"], abs=1e-4)
    for phrase in ("trained from scratch", "has not run", "Elzohbi", "Oliveira", "Slurs", "| trainer.max_steps | 1 |"):
        assert phrase in card.text
    low, high = json.loads(report_json)["intervals"]["constrained"]["exact"]
    assert f"1.000 ({low:.3f}–{high:.3f})" in card.text and "95% confidence" in card.text
    assert "Old verse" not in card.text and "Tatoeba" not in card.text


@pytest.mark.parametrize("change", [None, "prior", "weights", "settings", "no digest"])
def test_scores_of_another_model_or_prior_are_left_out(release_card, model, tmp_path, change):
    from safetensors.torch import load_file, save_file

    evaluation = {"items": 9, "source": "mine", "coherence_model": None, "rows": {"constrained": {"first": 0.777}}}
    evaluation |= {} if change == "no digest" else {"digest": compute_model_digest(model)}
    (model / "evaluation.json").write_text(json.dumps(evaluation))
    if change == "prior":
        (model / "prior.safetensors").unlink()
    elif change == "weights":
        halved = {name: value / 2 for name, value in load_file(model / "model.safetensors").items()}
        save_file(halved, model / "model.safetensors", {"format": "pt"})
    elif change == "settings":
        edit_json(model / "config.json", lambda config: config["versebeat"].update(masked_model="some/bert"))
    card, stderr = release_card("model", model)
    shown = ["0.777" in card.content, (tmp_path / "out/it/evaluation.json").exists(), "has no scores" not in stderr]
    assert shown == [change is None] * 3
    assert json.loads((model / "evaluation.json").read_text()) == evaluation


def test_digests_depend_on_contents_not_paths(model, trained_model, dataset, make_dataset, tmp_path):
    assert compute_model_digest(model) == compute_model_digest(trained_model) != compute_model_digest(SHIPPED_MODEL)
    copy = shutil.copytree(dataset, tmp_path / "copy")
    assert (
        compute_dataset_digest(copy)
        == compute_dataset_digest(dataset)
        != compute_dataset_digest(make_dataset("As many\nOther lines"))
    )


def test_the_shipped_model_says_what_it_downloads_and_its_check_downloads_nothing(hub, release_card):
    card, _ = release_card("model", None)
    settings = json.loads((SHIPPED_MODEL / "config.json").read_text())["versebeat"]
    for phrase in (settings["masked_model"], settings["writer_model"], '["byt5", "prior"]', "Tatoeba", "Old verse"):
        assert phrase in card.text
    assert card.data.license == "apache-2.0" and hub.requests == []


def test_a_model_that_names_a_local_directory_is_not_released(dry_run, model, tiny_writer):
    edit_json(model / "config.json", lambda config: config["versebeat"].update(writer_model=str(tiny_writer / "base")))
    status, _, stderr = dry_run("--only", "model", "--model", model)
    assert status == 2 and "put that model on the Hub" in stderr


def test_a_models_licence_is_unknown_unless_the_publisher_states_it(dry_run, release_card, trained_model, tmp_path):
    assert release_card("model", trained_model)[0].data.license == "unknown"
    assert release_card("model", trained_model, "--model-licence", "CC BY-NC 4.0")[0].data.license == "cc-by-nc-4.0"
    (terms := tmp_path / "terms.txt").write_text("Sing it, but never sell it.")
    data = release_card("model", trained_model, "--model-licence", "Our Band 1.0", "--licence-file", terms)[0].data
    assert (data.license, data.license_name) == ("other", "our-band-1.0")
    assert "never sell it" in (tmp_path / "out/it" / data.license_link).read_text()
    assert (
        dry_run("--only", "model", "--model", trained_model, "--model-licence", "All rights reserved", "--public")[0]
        == 2
    )


def test_a_licence_stays_text_in_the_card_and_gets_a_name_and_a_file(release_card, make_dataset, tmp_path):
    card, _ = release_card("dataset", make_dataset(licence="a\n---\n<img src=x>|{{ 7 * 7 }}"))
    assert (card.data.license, card.data.license_name) == ("other", "a-img-src-x-7-7")
    assert (tmp_path / "out/it" / card.data.license_link).is_file()
    assert "<td>a --- &lt;img src=x&gt;|{{ 7 * 7 }}</td>" in MarkdownIt().enable("table").render(card.text)


def test_only_a_dataset_of_books_warns_of_old_verse(release_card, dataset, make_dataset):
    assert "Old verse" not in release_card("dataset", dataset)[0].text
    assert "Old verse" in release_card("dataset", make_dataset(source=next(iter(load_books()))))[0].text


def test_the_wheel_and_the_demo_state_their_share_alike_data(release, tmp_path):
    assert release("--only", "metrics", "demo", "--dry-run", "--out", tmp_path)[0] == 0
    for name in ("versebeat-package", "versebeat-demo"):
        card = RepoCard.load(tmp_path / name / "README.md")
        assert "cc-by-sa-4.0" in card.data["license_name"] and "CC BY-SA 4.0" in card.text
        assert "num2words" in (tmp_path / name / card.data["license_link"]).read_text()


def test_the_songs_are_called_model_written_and_keep_the_builders_splits(cli, dry_run, tmp_path):
    import pyarrow.parquet as pq
    from datasets import load_dataset

    assert dry_run("--only", "songs")[0] == cli("dataset", "songs", "--out", tmp_path / "lines")[0] == 0
    card = DatasetCard.load(tmp_path / "out/model-written-songs/README.md")
    assert card.data.license == "cc0-1.0" and "These lyrics are model-written" in card.text
    songs = load_dataset(str(tmp_path / "out/model-written-songs"), cache_dir=tmp_path / "cache")
    assert songs.keys() == {"train", "validation", "test"} and all(songs["train"]["theme"])
    for split, rows in songs.items():
        lines = pq.read_table(next(tmp_path.glob(f"lines/data/{split}-*")))
        assert set(lines["poem_id"].to_pylist()) == set(rows["poem_id"])


def test_an_adapter_is_released_with_its_base_model_and_its_record(release_card, tiny_writer, tmp_path):
    card, _ = release_card("writer", tiny_writer / "adapter")
    assert (card.data.base_model, card.data.library_name, card.data.license) == ("tiny/base", "peft", "unknown")
    assert (
        "| adapter.r | 2 |" in card.text and 'writer_model="poets/it"' in card.text and "model-written" not in card.text
    )
    released = {path.name for path in (tmp_path / "out/it").glob("[!.]*")}
    assert released == {"README.md", "adapter_config.json", "adapter_model.safetensors", "training.json"}


def test_the_shipped_adapter_is_released_by_default_and_credits_the_songs(dry_run, tmp_path):
    status, _, stderr = dry_run()
    card = ModelCard.load(tmp_path / "out/song-writer/README.md")
    assert (status, card.data.license) == (0, "apache-2.0") and "model-written songs" in card.text
    assert "--demo" in stderr and not (tmp_path / "out/versebeat-demo").exists()


@pytest.mark.parametrize(
    ("fault", "message"),
    [("truncated", "cannot load the adapter"), ("half", "a complete LoRA"), ("local", "on the Hub")],
)
def test_a_broken_adapter_is_not_released(dry_run, tiny_writer, tmp_path, fault, message):
    from safetensors.torch import load_file, save_file

    adapter = shutil.copytree(tiny_writer / "adapter", tmp_path / "adapter")
    weights = adapter / "adapter_model.safetensors"
    if fault == "truncated":
        weights.write_bytes(weights.read_bytes()[:-9])
    elif fault == "half":
        save_file({name: value.clone() for name, value in load_file(weights).items() if "lora_A" in name}, weights)
    else:
        edit_json(adapter / "adapter_config.json", lambda config: config.update(base_model_name_or_path="/models/base"))
    status, _, stderr = dry_run("--only", "writer", "--writer", adapter)
    assert status == 2 and message in stderr and not (tmp_path / "out").exists()


@pytest.mark.parametrize("has_gradio", [True, False])
def test_the_demo_requires_the_tested_python_and_libraries(release, tmp_path, monkeypatch, has_gradio):
    if not has_gradio:
        monkeypatch.setattr("versebeat.model_cards.spaces.version", Mock(side_effect=PackageNotFoundError))
    assert release("--only", "demo", "--dry-run", "--out", tmp_path)[0] == 0
    metadata = RepoCard.load(tmp_path / "versebeat-demo/README.md").data
    lines = (tmp_path / "versebeat-demo/requirements.txt").read_text().splitlines()
    specifiers = {requirement.name: requirement.specifier for requirement in map(Requirement, lines)}
    assert [name for name, specifier in specifiers.items() if version(name) not in specifier] == []
    assert metadata["sdk_version"] in specifiers["gradio"] and metadata["sdk_version"].count(".") == 2
    assert not has_gradio or metadata["sdk_version"] == version("gradio")
    assert (
        f"python_requires = >={metadata['python_version']}\n" in (Path(__file__).parents[2] / "setup.cfg").read_text()
    )
