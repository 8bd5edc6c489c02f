import string

import pytest
import torch
from transformers import ByT5Tokenizer, T5Config, T5ForConditionalGeneration, T5Tokenizer, pipeline

import versebeat.pipelines  # noqa: F401


def save_tiny_t5(directory, tokenizer, **settings):
    torch.manual_seed(0)
    sizes = {"d_model": 16, "d_ff": 16, "d_kv": 4, "num_heads": 2, "num_layers": 2, "decoder_start_token_id": 0}
    model = T5ForConditionalGeneration(T5Config(vocab_size=len(tokenizer), **sizes, **settings))
    if "tie_word_embeddings" in settings:
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


@pytest.fixture(scope="session")
def fill():
    return pipeline("beat-infill")


@pytest.fixture(scope="session")
def paper_model_directory(tmp_path_factory):
    """A checkpoint laid out as the first paper's are: its own output head, and none of our settings."""
    settings = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    return save_tiny_t5(tmp_path_factory.mktemp("byt5"), ByT5Tokenizer(), **settings)


@pytest.fixture(scope="session")
def t5_directory(tmp_path_factory):
    pieces = ["<pad>", "</s>", "<unk>", "▁", "▁the", "ing", "'", *string.ascii_letters]
    pieces += [f"<extra_id_{number}>" for number in range(99, -1, -1)]
    return save_tiny_t5(tmp_path_factory.mktemp("t5"), T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces]))
