import shutil

import pytest
from peft import LoraConfig, get_peft_model
from transformers import (
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    BertConfig,
    ByT5Tokenizer,
    LlamaConfig,
    T5Config,
    T5ForConditionalGeneration,
)

from tests.tiny_models import build_tokenizer, save_model, update_json, write_pooling_config
from versebeat.modeling.shipped import SHIPPED_PRIOR, load_shipped_settings
from versebeat.modeling.theme import load_embedder


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A directory of tiny models, each of which is `tiny/NAME` on the Hub. They refer to each other by those names."""
    root = tmp_path_factory.mktemp("models")
    save_model(root / "masked", AutoModelForMaskedLM, BertConfig, build_tokenizer("wordpiece"))
    write_pooling_config(shutil.copytree(root / "masked", root / "embedder"), {"pooling_mode_cls_token": True})
    save_model(root / "causal", AutoModelForCausalLM, LlamaConfig, build_tokenizer("sentencepiece"))
    base_model = AutoModelForCausalLM.from_pretrained(root / "causal")
    base_model.save_pretrained(root / "sharded", max_shard_size="40KB")
    build_tokenizer("sentencepiece").save_pretrained(root / "sharded")
    get_peft_model(base_model, LoraConfig(r=2, init_lora_weights=False)).save_pretrained(root / "adapter")
    update_json(root / "adapter/adapter_config.json", base_model_name_or_path="tiny/causal")
    sizes = {"d_model": 16, "d_ff": 16, "d_kv": 4, "num_heads": 2, "num_layers": 1, "decoder_start_token_id": 0}
    settings = {**load_shipped_settings(), "masked_model": "tiny/masked", "writer_model": "tiny/adapter"}
    config = T5Config(vocab_size=384, versebeat=settings, **sizes)
    T5ForConditionalGeneration(config).save_pretrained(root / "checkpoint")
    ByT5Tokenizer().save_pretrained(root / "checkpoint")
    shutil.copyfile(SHIPPED_PRIOR, root / "checkpoint/prior.safetensors")
    return root


@pytest.fixture
def repos(hub, models):
    """The repository of each tiny model on the loopback Hub."""
    load_embedder.cache_clear()
    return {directory.name: hub.host(f"tiny/{directory.name}", directory) for directory in models.iterdir()}
