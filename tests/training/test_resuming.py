import json
import signal
from contextlib import contextmanager

import pytest
import torch
from safetensors.torch import load_file

from versebeat import InputError
from versebeat.modeling.digest import compute_dataset_digest
from versebeat.modeling.training.recipe import load_recipe
from versebeat.modeling.training.run import train_model
from versebeat.modeling.training.run_directory import RunDirectory


@pytest.fixture
def recipe(tiny_recipe):
    return load_recipe(str(tiny_recipe))


@contextmanager
def limit_file_size(size):
    """Make writes beyond `size` bytes fail, as on a full disk."""
    resource = pytest.importorskip("resource")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_an_interrupted_run_resumes_to_the_same_weights(data, recipe, tmp_path, train_until_interrupt):
    record = train_model(recipe, data, tmp_path / "uninterrupted")
    train_until_interrupt(recipe, data, tmp_path / "interrupted", steps=5)
    state = tmp_path / "interrupted/checkpoints/checkpoint-4/trainer_state.json"
    state.write_bytes(state.read_bytes()[:40])  # The latest checkpoint is truncated.
    assert train_model(recipe, data, tmp_path / "interrupted")["resumed"]
    torch.testing.assert_close(
        *(load_file(tmp_path / name / "model.safetensors") for name in ("uninterrupted", "interrupted"))
    )
    assert {"eval_loss", "eval_exact", "eval_levenshtein"} <= record["validation"].keys()
    assert record["dataset_digest"] == compute_dataset_digest(data)
    assert not (tmp_path / "interrupted/checkpoints").exists()


def test_a_run_resumes_only_with_its_own_recipe_and_data(
    make_data, recipe, tiny_recipe, tmp_path, train_until_interrupt
):
    first, second = (make_data([f"the {word} is late", "and so am I"]) for word in ("train", "bus"))
    train_until_interrupt(recipe, first, tmp_path / "interrupted")
    with pytest.raises(InputError, match="another dataset"):
        train_model(recipe, second, tmp_path / "interrupted")
    with pytest.raises(InputError, match="another recipe"):
        train_model(load_recipe(str(tiny_recipe), ["batch_size=4"]), first, tmp_path / "interrupted")
    assert train_model(recipe, first.rename(tmp_path / "moved"), tmp_path / "interrupted")["resumed"]


def test_a_run_does_not_resume_when_its_starting_model_has_changed(
    data, recipe, tiny_recipe, tmp_path, train_until_interrupt
):
    train_model(recipe, data, tmp_path / "start")
    finetune_recipe = load_recipe("finetune", [f"model={tmp_path / 'start'}", "trainer.save_steps=2"])
    train_until_interrupt(finetune_recipe, data, tmp_path / "interrupted")
    train_model(load_recipe(str(tiny_recipe), ["trainer.seed=1"]), data, tmp_path / "other")
    (tmp_path / "other/model.safetensors").replace(tmp_path / "start/model.safetensors")
    with pytest.raises(InputError, match="another starting model"):
        train_model(finetune_recipe, data, tmp_path / "interrupted")


def test_a_new_recipe_replaces_a_run_without_checkpoints(data, recipe, tiny_recipe, tmp_path, train_until_interrupt):
    train_until_interrupt(load_recipe(str(tiny_recipe), ["batch_size=4"]), data, tmp_path / "out", steps=1)
    assert not train_model(recipe, data, tmp_path / "out")["resumed"]


def test_a_running_job_locks_its_output_directory(data, recipe, tmp_path):
    with RunDirectory(tmp_path / "out").acquire_lock({}), pytest.raises(InputError, match="another run is writing"):
        train_model(recipe, data, tmp_path / "out")


@pytest.mark.parametrize("size", [20_000, 50_000], ids=["weights", "optimizer"])
def test_a_full_disk_raises_input_error_and_the_run_resumes(
    data, recipe, tmp_path, train_until_interrupt, capsys, size
):
    train_until_interrupt(recipe, data, tmp_path / "interrupted")
    with pytest.raises(InputError, match=r"cannot write .*disk is full"), limit_file_size(size):
        train_model(recipe, data, tmp_path / "interrupted")
    assert train_model(recipe, data, tmp_path / "interrupted")["resumed"]


def test_other_files_are_never_replaced(
    run_failing_command, data, recipe, tiny_recipe, tmp_path, train_until_interrupt
):
    assert "already contains files" in run_failing_command("train", tiny_recipe, "--data", data, "--out", tmp_path)
    assert "is a file" in run_failing_command("train", tiny_recipe, "--data", data, "--out", tiny_recipe)
    train_until_interrupt(recipe, data, tmp_path / "interrupted")
    user_file = tmp_path / "interrupted/config.json"
    user_file.write_text("mine")
    with pytest.raises(InputError, match="would be overwritten"):
        train_model(recipe, data, tmp_path / "interrupted")
    assert user_file.rename(tmp_path / "kept").read_text() == "mine"
    assert train_model(recipe, data, tmp_path / "interrupted")["steps"] == 6
    assert json.loads(user_file.read_text())["model_type"] == "t5"
