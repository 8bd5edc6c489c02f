"""Downloading and caching, against the loopback Hub."""

import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import constants, file_download, hf_hub_download
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer, pipeline

from tests.loopback_hub import GATED_MESSAGE, TOKEN
from tests.tiny_models import update_json
from versebeat import InputError
from versebeat.modeling.backends import loading as loading_module
from versebeat.modeling.backends.embedding import SentenceEmbedder
from versebeat.modeling.backends.hub import HubAccess, fetch_model
from versebeat.modeling.backends.loading import UnavailableError
from versebeat.modeling.backends.masked import DEFAULT_MASKED_MODELS
from versebeat.modeling.backends.pretrained import load_causal_model, load_masked_model
from versebeat.modeling.decoding.scorers.registry import ScorerRegistry
from versebeat.pipelines.base import load_pipeline

CPU = torch.device("cpu")
LINE = "I left my <x/> on the table"
VERSE = "I saw the world from my house"
ALL_SCORERS = ["byt5", "masked", "prior", "writer"]
TRANSFORM = ("transform", VERSE, "--theme", "water", "--theme-model", "tiny/embedder", "--sense-model", "tiny/causal")


@torch.inference_mode()
def compute_signature(kind, name):
    """Load `name` as the product does, and return numbers that depend on all of its files."""
    if kind == "embedder":
        return SentenceEmbedder(name).embed_texts([VERSE])
    if kind == "checkpoint":
        fill = load_pipeline("beat-infill", name)
        assert fill.prior_file.parent.parent.name == "snapshots"
        return fill.model.shared.weight.numpy()[fill.tokenizer(VERSE)["input_ids"]]
    wrapper = (load_masked_model if kind == "masked" else load_causal_model)(name, CPU)
    tokenizer = wrapper.tokenizer if kind == "masked" else wrapper.prompt.tokenizer
    return wrapper.model(torch.tensor([tokenizer(VERSE)["input_ids"]])).logits.numpy()


@pytest.mark.parametrize("kind", ["masked", "embedder", "sharded", "adapter", "checkpoint"])
def test_a_download_interrupted_at_any_file_is_refused_offline_and_finished_online(hub, repos, kind, monkeypatch):
    name, download = f"tiny/{kind}", file_download._download_to_tmp_and_move
    expected = compute_signature(kind, name)
    paths = [request.removeprefix("GET ") for request in hub.requests if re.match("GET .*/resolve/", request)]
    assert len(paths) >= 4
    for path in paths:

        def interrupt_download(*, url_to_download, interrupted_path=path, **kwargs):
            if url_to_download.endswith(interrupted_path):
                assert threading.current_thread() is threading.main_thread()  # Only that thread receives Ctrl-C.
                raise KeyboardInterrupt
            download(url_to_download=url_to_download, **kwargs)

        shutil.rmtree(constants.HF_HUB_CACHE)
        with monkeypatch.context() as patch:
            patch.setattr(file_download, "_download_to_tmp_and_move", interrupt_download)
            with pytest.raises(KeyboardInterrupt):
                compute_signature(kind, name)
            patch.setattr(constants, "HF_HUB_OFFLINE", True)
            with pytest.raises(UnavailableError, match="not all cached"):
                compute_signature(kind, name)
        np.testing.assert_array_equal(compute_signature(kind, name), expected)
    hub.requests.clear()
    np.testing.assert_array_equal(compute_signature(kind, name), expected)
    assert hub.requests == []


@pytest.mark.parametrize(("kind", "auto_class"), [("masked", AutoModelForMaskedLM), ("causal", AutoModelForCausalLM)])
def test_a_cache_that_transformers_filled_is_used_only_once_it_has_the_tokenizer(hub, repos, kind, auto_class):
    name, offline = f"tiny/{kind}", HubAccess(local_files_only=True)
    auto_class.from_pretrained(name)
    with pytest.raises(OSError, match="not all cached"):
        fetch_model(name, offline)
    AutoTokenizer.from_pretrained(name)
    hub.requests.clear()
    compute_signature(kind, name)
    assert hub.requests == []


def test_cached_weights_without_a_tokenizer_or_pooling_are_completed(repos, models):
    for file in ("config.json", "model.safetensors"):
        hf_hub_download("tiny/embedder", file)
    with pytest.raises(InputError, match="has no vocabulary"):
        pipeline("thematic-transform", "tiny/embedder", local_files_only=True)
    expected = compute_signature("embedder", str(models / "embedder"))
    np.testing.assert_array_equal(compute_signature("embedder", "tiny/embedder"), expected)


def test_only_one_weight_format_is_downloaded(repos):
    extra_files = dict.fromkeys(["pytorch_model.bin", "onnx/model.onnx", "onnx/config.json"], b"unused")
    repos["masked"].commit("main", repos["masked"].files() | extra_files)
    files = {path.name for path in fetch_model("tiny/masked").iterdir()}
    assert files == {"config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}


def test_commands_make_no_request_and_write_no_error_once_models_are_cached(hub, repos, models, tmp_path):
    hub.host(DEFAULT_MASKED_MODELS["en"], models / "masked")
    fill = ("fill", LINE, "--model", "tiny/checkpoint", "--theme", "water", "--theme-model", "tiny/embedder")
    # This timeout overflows a socket, and the Hub client prefers it to any argument.
    environment = hub.environment(tmp_path / "home") | {"HF_HUB_ETAG_TIMEOUT": "1500000000"}
    for arguments in (fill, TRANSFORM):
        command = [sys.executable, "-m", "versebeat", *arguments]
        first = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
        assert (first.returncode, first.stderr) == (0, "")
        hub.requests.clear()
        second = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
        assert (second.returncode, second.stderr, hub.requests) == (0, "", [])
        assert second.stdout == first.stdout != ""


@pytest.mark.parametrize("use_transformers", [False, True])
def test_the_token_and_cache_dir_reach_every_model(hub, repos, models, tmp_path, monkeypatch, use_transformers):
    repos["default"] = hub.host(DEFAULT_MASKED_MODELS["en"], models / "masked")
    repos["portuguese"] = hub.host(DEFAULT_MASKED_MODELS["pt"], models / "masked")
    for repo in repos.values():
        repo.private = True
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(UnavailableError, match="Repository Not Found"):
        load_pipeline("beat-infill", "tiny/checkpoint")
    cache_dir = str(tmp_path / "private")

    def build_pipeline(task, name=None):
        if use_transformers:
            return pipeline(task, name, token=TOKEN, model_kwargs={"cache_dir": cache_dir})
        return load_pipeline(task, name, token=TOKEN, cache_dir=cache_dir)

    options = {"theme": "water", "theme_model": "tiny/embedder"}
    assert build_pipeline("beat-infill", "tiny/checkpoint")(LINE, **options)[0]["scorers"] == ALL_SCORERS
    build_pipeline("thematic-transform")(VERSE, sense_model="tiny/sharded", **options)
    assert len(list(Path(cache_dir).glob("models--*"))) == len(repos)
    assert not list(Path(constants.HF_HUB_CACHE).glob("models--*/snapshots/*/*"))


def test_local_files_only_reaches_every_model(hub, repos, models):
    fill = pipeline("beat-infill", str(models / "checkpoint"), local_files_only=True)
    assert fill(LINE)[0]["scorers"] == ["byt5", "prior"]
    assert hub.requests == []


def test_a_checkpoint_pins_its_partners_and_an_adapter_pins_its_base(repos, models, tmp_path):
    adapter = shutil.copytree(models / "adapter", tmp_path / "adapter")
    update_json(adapter / "adapter_config.json", revision=repos["causal"].sha("main"))
    repos["adapter"].commit("v1", {path.name: path.read_bytes() for path in adapter.iterdir()})
    pins = {"masked_model": f"tiny/masked@{repos['masked'].sha('main')}", "writer_model": "tiny/adapter@v1"}
    for name in ("masked", "adapter", "causal"):
        repos[name].commit("main", {"config.json": b"{}"})
    fill = load_pipeline("beat-infill", str(models / "checkpoint"))
    fill.model.config.versebeat |= pins
    fill.save_pretrained(tmp_path / "pinned")
    assert pipeline("beat-infill", str(tmp_path / "pinned"))(LINE)[0]["scorers"] == ALL_SCORERS
    with pytest.raises(InputError, match="Revision Not Found"):
        load_masked_model("tiny/masked@v2", CPU)


def test_a_gated_repository_keeps_the_hubs_explanation(repos, run_failing_command):
    repos["masked"].gated = True
    assert GATED_MESSAGE in run_failing_command("fill", "a </> day", "--masked-model", "tiny/masked")


@pytest.mark.parametrize(
    "request_pattern", ["/api/models/tiny/masked$", "/tree/", "HEAD .*safetensors", "GET .*tensors"]
)
@pytest.mark.parametrize("status", [429, 503, "drop"])
def test_a_transient_failure_of_any_request_is_retried(hub, repos, request_pattern, status):
    hub.fault, hub.fault_count = (request_pattern, status), 2
    assert (fetch_model("tiny/masked") / "model.safetensors").read_bytes() == repos["masked"].files()[
        "model.safetensors"
    ]
    assert hub.fault_count == 0


def test_a_pipeline_recovers_after_an_outage_and_spaces_its_retries(hub, repos, models, caplog, monkeypatch):
    fill, hub.fault = load_pipeline("beat-infill", str(models / "checkpoint")), (".", 429)
    request_counts = []
    for _ in range(3):
        hub.requests.clear()
        assert fill(LINE)[0]["scorers"] == ["byt5", "prior"]
        request_counts.append(len(hub.requests))
    assert request_counts == [6, 6, 0]
    (notice,) = [record.message for record in caplog.records if record.name == "versebeat"]
    assert "429 Too Many Requests" in notice
    hub.fault, later = None, loading_module.time.monotonic() + 3600
    monkeypatch.setattr(loading_module, "time", type("Clock", (), {"monotonic": lambda: later}))
    assert fill(LINE)[0]["scorers"] == ALL_SCORERS


def test_a_registry_loads_only_what_is_used(hub, repos, models, monkeypatch):
    hub.host(DEFAULT_MASKED_MODELS["pt"], models / "masked")
    monkeypatch.setattr("transformers.T5ForConditionalGeneration.from_pretrained", lambda *_, **__: pytest.fail("T5"))
    assert ScorerRegistry().names == ALL_SCORERS
    assert ScorerRegistry().get_ensemble("prior").list_available_scorers() == ["prior"]
    assert hub.requests == []
    assert ScorerRegistry("pt").get_ensemble().list_available_scorers() == ["masked"]
    assert ScorerRegistry("pt", writer_model="tiny/causal").get_ensemble().list_available_scorers() == [
        "masked",
        "writer",
    ]


def test_a_registry_without_a_checkpoint_loads_the_shipped_one():
    assert (
        ScorerRegistry().checkpoint_scorer.model.config.versebeat == load_pipeline("beat-infill").model.config.versebeat
    )


def test_tests_do_not_see_the_callers_hub_settings():
    variables = {name for name in os.environ if name.startswith("HF_")}
    assert variables - {"HF_HUB_VERBOSITY"} == {"HF_HOME", "HF_HUB_OFFLINE"}  # The command line sets the verbosity.
    assert constants.HF_HUB_OFFLINE and "versebeat-tests-" in constants.HF_HUB_CACHE
    assert constants.HF_HUB_ETAG_TIMEOUT == constants.DEFAULT_ETAG_TIMEOUT
