import subprocess
import sys

import pytest
from transformers import pipeline

from versebeat import InputError
from versebeat.cli import main
from versebeat.modeling.backends.masked import DEFAULT_MASKED_MODELS
from versebeat.modeling.shipped import SHIPPED_PRIOR

WITHOUT_WHEEL = ("--package-url", "https://example.org/versebeat.whl")


@pytest.mark.parametrize(("branch", "trust"), [("main", None), ("remote-code", True)])
def test_a_pinned_revision_pins_the_prior_and_saving_keeps_it(
    hub, release, model, make_dataset, tmp_path, monkeypatch, branch, trust
):
    command = ("--only", "model", "--model", model, *WITHOUT_WHEEL)
    release(*command)
    first, prior = hub.repos["model", "poets/byt5-beat"].sha(branch), (model / "prior.safetensors").read_bytes()
    main(["prior", "--data", str(make_dataset("The tide is out")), "--out", str(model)])
    release(*command)

    def load(revision, **kwargs):
        return pipeline("beat-infill", "poets/byt5-beat", revision=revision, trust_remote_code=trust, **kwargs)

    assert load(branch).prior_file.read_bytes() == (model / "prior.safetensors").read_bytes() != prior
    token = hub.environment(tmp_path)["HF_TOKEN"]
    monkeypatch.delenv("HF_TOKEN")
    load(first, token=token).save_pretrained(tmp_path / "saved")
    assert pipeline("beat-infill", str(tmp_path / "saved")).prior_file.read_bytes() == prior
    assert "pipeline." not in (tmp_path / "saved/config.json").read_text()


def test_a_prior_that_cannot_be_fetched_is_an_error_not_another_prior(hub, trained_model):
    hub.host("poets/tiny", trained_model)
    hub.fault = ("prior.safetensors", "drop")
    with pytest.raises(InputError, match="cannot load the model poets/tiny"):
        pipeline("beat-infill", "poets/tiny")


def test_a_hub_model_that_has_no_prior_uses_the_shipped_one_offline_too(hub, model):
    (model / "prior.safetensors").unlink()
    hub.host("poets/tiny", model)
    for offline in (False, True):
        assert pipeline("beat-infill", "poets/tiny", local_files_only=offline).prior_file == SHIPPED_PRIOR


def test_a_model_without_a_prior_is_released_with_the_shipped_one(release, model, tmp_path):
    (model / "prior.safetensors").unlink()
    release("--only", "model", "--model", model, "--dry-run", "--out", tmp_path / "out", *WITHOUT_WHEEL)
    assert (tmp_path / "out/byt5-beat/prior.safetensors").read_bytes() == SHIPPED_PRIOR.read_bytes()


@pytest.mark.parametrize("kwargs", [{}, {"revision": "remote-code", "trust_remote_code": True}])
def test_the_transform_points_to_bertimbau_and_saves_whole(hub, release, tiny_bert, tmp_path, kwargs):
    hub.host(DEFAULT_MASKED_MODELS["pt"], tiny_bert)
    release("--only", "transform", *WITHOUT_WHEEL)
    assert set(hub.repos["model", "poets/thematic-transform"].files()) == {".gitattributes", "README.md", "config.json"}
    shift = pipeline("thematic-transform", "poets/thematic-transform", **kwargs)
    assert shift.model.name_or_path == shift.tokenizer.name_or_path == DEFAULT_MASKED_MODELS["pt"]
    shift.save_pretrained(tmp_path / "saved")
    again = pipeline("thematic-transform", str(tmp_path / "saved"))
    assert again.model.name_or_path == str(tmp_path / "saved") and "barca" in again.tokenizer.get_vocab()


@pytest.mark.parametrize("file", ["thematic-transform@remote-code/pipeline.py", "beat_alignment/beat_alignment.py"])
def test_without_the_package_the_code_says_where_to_get_it(release, tmp_path, file):
    from evaluate.loading import get_imports as metric_imports
    from transformers.dynamic_module_utils import get_imports

    release("--only", "transform", "metrics", "--dry-run", "--out", tmp_path, *WITHOUT_WHEEL)
    # A loader that saw the import would itself advise a package name on PyPI.
    assert not get_imports(tmp_path / file) and not metric_imports(str(tmp_path / file))
    bare = subprocess.run([sys.executable, "-I", "-S", tmp_path / file], capture_output=True, text=True, timeout=60)
    assert bare.stderr.endswith(f'Install it with: pip install "versebeat[train,eval] @ {WITHOUT_WHEEL[1]}"\n')
