import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from transformers import pipeline

import versebeat.pipelines  # noqa: F401
from versebeat import InputError
from versebeat.modeling.backends.pretrained import load_causal_model
from versebeat.modeling.training.recipe import load_recipe
from versebeat.modeling.training.run import train_model

SMALL_RUN = ["adapter.layers_to_transform=[1]", "batch_size=1", "trainer.warmup_steps=0", "trainer.save_steps=2"]
RELEASED_ADAPTER = Path(__file__).parent / "data/released-adapter"
"""Written by the previous release, for `tiny_writer` at the relative path `base`."""
CPU = torch.device("cpu")


def load_writer_recipe(model, *changes):
    return load_recipe("writer", [f"model={model}", *SMALL_RUN, "trainer.max_steps=4", *changes])


def test_an_adapter_learns_and_the_fill_loads_it(cli, data, tiny_writer, tmp_path):
    untrained = train_model(load_writer_recipe(tiny_writer, "trainer.learning_rate=0"), data, tmp_path / "untrained")
    changes = [f"--set={change}" for change in [*SMALL_RUN, "trainer.max_steps=4", "trainer.learning_rate=0.02"]]
    status, out, _ = cli("train", "writer", "--model", tiny_writer, "--data", data, "--out", tmp_path / "new", *changes)
    record = json.loads(out)
    assert (status, record.keys()) == (0, untrained.keys())
    assert record["validation"]["eval_loss"] < untrained["validation"]["eval_loss"]
    files = {path.name for path in (tmp_path / "new").iterdir()}
    assert files == {"adapter_config.json", "adapter_model.safetensors", "training.json"}
    weights = load_file(tmp_path / "new/adapter_model.safetensors").values()
    assert {values.dtype for values in weights} == {torch.float16}
    assert sum(values.numel() for values in weights) == record["parameters"]
    fill = pipeline("beat-infill", writer_model=str(tmp_path / "new"))
    assert "writer" in fill("and my </x> hums", scorers=["prior", "writer"], top_k=1)[0]["scorers"]


def test_an_adapters_run_resumes_to_the_same_weights(make_data, tiny_writer, tmp_path, train_until_interrupt):
    data = make_data(["the kettle sings", "the neighbour too", "my window leaks", "I think of you"])
    recipe = load_writer_recipe(tiny_writer, "epochs=4")
    train_model(recipe, data, tmp_path / "whole")
    train_until_interrupt(recipe, data, tmp_path / "cut")
    assert train_model(recipe, data, tmp_path / "cut")["resumed"]
    torch.testing.assert_close(*(load_file(tmp_path / name / "adapter_model.safetensors") for name in ("whole", "cut")))


def test_a_new_adapter_records_its_control_prefix_and_its_base_model(data, tiny_writer, tmp_path, monkeypatch):
    monkeypatch.chdir(tiny_writer.parent)
    train_model(load_writer_recipe(f"./{tiny_writer.name}", "trainer.max_steps=1"), data, tmp_path / "new")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new/training.json").unlink()
    assert json.loads(Path("new/adapter_config.json").read_text())["base_model_name_or_path"] == str(tiny_writer)
    assert load_causal_model("new", CPU).has_control_prefix


@pytest.fixture
def released_adapter(tiny_writer, tmp_path):
    shutil.copytree(tiny_writer, tmp_path / "base")
    return shutil.copytree(RELEASED_ADAPTER, tmp_path / "released")


def test_a_released_adapter_keeps_its_control_prefix(released_adapter):
    assert load_causal_model(str(released_adapter), CPU).has_control_prefix


def test_training_continues_an_adapter(data, released_adapter, tmp_path):
    records = [
        train_model(load_writer_recipe(released_adapter, f"trainer.learning_rate={rate}"), data, tmp_path / name)
        for name, rate in (("frozen", 0), ("continued", 0.02))
    ]
    weights = [load_file(tmp_path / name / "adapter_model.safetensors") for name in ("released", "frozen")]
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert records[1]["validation"]["eval_loss"] < records[0]["validation"]["eval_loss"]
    assert records[1]["recipe"]["adapter"]["r"] == 2
    assert load_causal_model(str(tmp_path / "continued"), CPU).model.name_or_path == str(tmp_path / "base")
    with pytest.raises(InputError, match=r"cannot set adapter.r=4: .* has r=2"):
        train_model(load_writer_recipe(released_adapter, "adapter.r=4"), data, tmp_path / "wider")


def test_an_adapter_records_its_base_models_revision(hub, data, tiny_writer, tmp_path):
    commit = hub.host("tiny/base", tiny_writer).sha("main")
    train_model(load_writer_recipe(f"tiny/base@{commit}", "trainer.max_steps=1"), data, tmp_path / "new")
    config = json.loads((tmp_path / "new/adapter_config.json").read_text())
    assert (config["base_model_name_or_path"], config["revision"]) == ("tiny/base", commit)


@pytest.mark.parametrize(
    ("change", "cause"),
    [("adapter.rank=4", "adapter.rank"), ("adapter.r=four", "whole number"), ("adapter.target_modules=[fin]", "fin")],
)
def test_bad_adapter_settings_are_refused(data, tiny_writer, tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        train_model(load_writer_recipe(tiny_writer, change), data, tmp_path / "new")
