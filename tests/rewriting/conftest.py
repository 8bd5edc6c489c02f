import string

import pytest
import torch
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    BertConfig,
    BertTokenizer,
    LlamaConfig,
    pipeline,
)
from wordfreq import top_n_list

import versebeat.pipelines  # noqa: F401

SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


def save_tiny_model(directory, auto, config):
    letters = string.ascii_lowercase + string.digits + ".,:;!?'[]|"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{one}" for one in letters)]
    tokenizer = BertTokenizer({piece: at for at, piece in enumerate(dict.fromkeys(pieces + top_n_list("en", 2000)))})
    torch.manual_seed(0)
    auto.from_config(config(vocab_size=len(tokenizer), **SIZES)).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


@pytest.fixture(scope="session")
def embedder(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("embedder"), AutoModel, BertConfig)


@pytest.fixture(scope="session")
def fill(tmp_path_factory):
    """The shipped scorers, which answer unless the others are asked for. Those have random weights."""
    writer = save_tiny_model(tmp_path_factory.mktemp("writer"), AutoModelForCausalLM, LlamaConfig)
    masked = save_tiny_model(tmp_path_factory.mktemp("masked"), AutoModelForMaskedLM, BertConfig)
    return pipeline("beat-infill", writer_model=writer, masked_model=masked, scorers=["byt5", "prior"])
