"""Pooling, adapters and the array cache."""

import shutil

import numpy as np
import pytest
import torch
from peft import PromptTuningConfig, get_peft_model
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

from tests.tiny_models import update_json, write_pooling_config
from versebeat import InputError
from versebeat.modeling.backends.adapter import has_control_prefix
from versebeat.modeling.backends.array_cache import load_cached_array
from versebeat.modeling.backends.embedding import SentenceEmbedder
from versebeat.modeling.backends.pretrained import load_causal_model
from versebeat.modeling.shipped import SHIPPED_ADAPTER

CPU = torch.device("cpu")


@pytest.fixture
def embedder_directory(models, tmp_path):
    return shutil.copytree(models / "masked", tmp_path / "embedder")


@pytest.mark.parametrize(
    ("config", "pool_states"),
    [
        (None, lambda states: states.mean(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda states: states[0]),
        ({"pooling_mode_max_tokens": True}, lambda states: states.max(0)),
        ({"pooling_mode": "lasttoken"}, lambda states: states[-1]),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_mean_sqrt_len_tokens": True},
            lambda states: np.concatenate([states.mean(0), states.sum(0) / len(states) ** 0.5]),
        ),
        (
            {"pooling_mode": ["weightedmean", "cls"]},
            lambda states: np.concatenate([np.average(states, 0, range(1, len(states) + 1)), states[0]]),
        ),
    ],
)
@torch.inference_mode()
def test_the_embedder_follows_the_pooling_config(embedder_directory, config, pool_states):
    if config:
        write_pooling_config(embedder_directory, config)
    model, tokenizer = (auto_class.from_pretrained(embedder_directory) for auto_class in (AutoModel, AutoTokenizer))
    texts = ["a long way from the water", "home"]
    for text, vector in zip(texts, SentenceEmbedder(embedder_directory).embed_texts(texts), strict=True):
        expected = pool_states(model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].numpy())
        assert vector == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)


def test_an_unknown_pooling_mode_is_rejected(embedder_directory):
    write_pooling_config(embedder_directory, {"pooling_mode": "median"})
    with pytest.raises(InputError, match=r"pooling mode .* not \['median'\]"):
        SentenceEmbedder(embedder_directory)


def test_a_directory_without_tokenizer_files_is_rejected(embedder_directory):
    (embedder_directory / "tokenizer.json").unlink()
    with pytest.raises(InputError, match="has no vocabulary"):
        SentenceEmbedder(embedder_directory)


def test_cached_word_vectors_depend_on_the_tokenizer_and_the_pooling(embedder_directory):
    words = [f"word{index}" for index in range(1000)]
    vectors = [SentenceEmbedder(embedder_directory).embed_vocabulary(words)]
    write_pooling_config(embedder_directory, {"pooling_mode": "cls"})
    vectors.append(SentenceEmbedder(embedder_directory).embed_vocabulary(words))
    tokenizer = AutoTokenizer.from_pretrained(embedder_directory)
    type(tokenizer)(dict(sorted(tokenizer.vocab.items(), key=lambda item: item[1])[:9])).save_pretrained(
        embedder_directory
    )
    vectors.append(SentenceEmbedder(embedder_directory).embed_vocabulary(words))
    assert len({array.tobytes() for array in vectors}) == 3


def test_a_cache_file_with_any_corrupt_byte_is_never_returned(tmp_path, monkeypatch):
    monkeypatch.setenv("VERSEBEAT_CACHE", str(tmp_path))
    expected = load_cached_array("table", [], lambda: np.arange(6, dtype=np.float16).reshape(2, 3))
    (path,) = tmp_path.iterdir()
    content = path.read_bytes()
    for index in range(len(content)):
        path.write_bytes(content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :])
        np.testing.assert_array_equal(load_cached_array("table", [], lambda: expected), expected, strict=True)
    np.testing.assert_array_equal(load_cached_array("table", [], lambda: pytest.fail("not rebuilt")), expected)


def test_a_relative_base_path_resolves_from_any_directory_and_a_foreign_lora_gets_no_prefix(models, tmp_path):
    shutil.copytree(models / "causal", tmp_path / "models/base")
    adapter = shutil.copytree(models / "adapter", tmp_path / "runs/first")
    update_json(adapter / "adapter_config.json", base_model_name_or_path="models/base")
    assert not load_causal_model(str(adapter), CPU).has_control_prefix
    assert has_control_prefix(SHIPPED_ADAPTER)


def test_a_prompt_tuning_adapter_is_rejected_in_one_line(models, tmp_path, run_failing_command):
    base_model = AutoModelForCausalLM.from_pretrained(models / "causal")
    config = PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    get_peft_model(base_model, config).save_pretrained(tmp_path)
    assert "PromptTuningConfig adapter cannot be merged" in run_failing_command(
        "fill", "<x/x/>", "--writer-model", tmp_path
    )


@pytest.mark.parametrize(
    ("base_name", "message"), [(None, "no base_model_name_or_path"), ("../gone/base", "its base model ../gone/base")]
)
def test_a_missing_base_model_is_named(models, tmp_path, base_name, message):
    adapter = shutil.copytree(models / "adapter", tmp_path / "adapter")
    update_json(adapter / "adapter_config.json", base_model_name_or_path=base_name)
    with pytest.raises(InputError, match=message):
        load_causal_model(str(adapter), CPU)
