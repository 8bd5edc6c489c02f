from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def load_metric(tmp_path_factory):
    """Load a metric from its directory in the checkout, as a user does."""
    import evaluate

    directory, cache = Path(__file__).parents[2] / "eval", tmp_path_factory.mktemp("metrics")
    return lambda name: evaluate.load(str(directory / name), cache_dir=str(cache))


@pytest.fixture(scope="session")
def small_t5(tmp_path_factory):
    """A tiny T5 with random weights."""
    import torch
    from transformers import ByT5Tokenizer, T5Config, T5ForConditionalGeneration

    torch.manual_seed(0)
    config = T5Config(vocab_size=384, d_model=16, d_kv=4, d_ff=16, num_layers=1, num_heads=2, decoder_start_token_id=0)
    directory = tmp_path_factory.mktemp("t5")
    T5ForConditionalGeneration(config).save_pretrained(directory)
    ByT5Tokenizer().save_pretrained(directory)
    return str(directory)
