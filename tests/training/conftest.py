import itertools
import json

import pytest
from tokenizers.pre_tokenizers import ByteLevel
from transformers import GPT2Tokenizer, LlamaConfig, LlamaForCausalLM, Trainer, set_seed

from versebeat.dataset_builder.build import build_dataset
from versebeat.dataset_builder.options import Options
from versebeat.dataset_builder.splits import get_author_split
from versebeat.modeling.training.run import train_model


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A dataset of synthetic lines: about 200 in `train`, and similar ones in `validation`."""
    parts = (
        "my your her his our",
        "engine radio pillow ticket window",
        "hums waits shakes glows",
        "downtown tonight outside",
    )
    lines = [f"and {a} {b} {c} {d}" for a, b, c, d in itertools.product(*map(str.split, parts))]
    directory = tmp_path_factory.mktemp("data")
    names = {
        get_author_split(name): name for name in map("".join, itertools.product("BCDFG", "aeiou", "lmnrst", "eoy"))
    }
    poems = [
        {"author": names["train"], "text": "\n".join(line for index, line in enumerate(lines) if index % 7 > 1)},
        {
            "author": names["validation"],
            "text": "\n".join(line for index, line in enumerate(lines) if index % 7 <= 1),
        },
    ]
    (directory / "poems.jsonl").write_text("".join(json.dumps(poem) + "\n" for poem in poems))
    build_dataset(
        directory / "poems.jsonl", directory / "built", Options(language_filter="off", workers=1, progress=False)
    )
    return directory / "built"


@pytest.fixture
def tiny_recipe(tmp_path):
    (tmp_path / "tiny.yaml").write_text(
        "architecture: {d_model: 16, d_ff: 16, d_kv: 4, num_heads: 2, num_layers: 1, dropout_rate: 0.0}\n"
        "patterns: {beat: 0.5, cv: 0.2, stress: 0.3}\nrich: true\nbatch_size: 8\nsort_batches: 2\noptimizer: muon\n"
        "validation_lines: 8\ntrainer: {max_steps: 6, save_steps: 2, learning_rate: 1e-2}\n"
    )
    return tmp_path / "tiny.yaml"


@pytest.fixture(scope="session")
def make_data(tmp_path_factory):
    """Build a dataset of `lines`, all in `train`."""

    def make_data(lines):
        directory = tmp_path_factory.mktemp("lines")
        (directory / "song.txt").write_text("[Verse]\n" + "\n".join(lines))
        options = Options(language_filter="off", split="none", workers=1, progress=False)
        build_dataset(directory / "song.txt", directory / "built", options)
        return directory / "built"

    return make_data


@pytest.fixture
def train_until_interrupt(monkeypatch):
    """Start a run, and raise KeyboardInterrupt after `steps` steps."""
    training_step = Trainer.training_step

    def train_until_interrupt(recipe, data, output_directory, steps=3):
        def raise_at_step(trainer, *arguments):
            if trainer.state.global_step == steps:
                raise KeyboardInterrupt
            return training_step(trainer, *arguments)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Trainer, "training_step", raise_at_step)
            train_model(recipe, data, output_directory)

    return train_until_interrupt


@pytest.fixture(scope="session")
def tiny_writer(tmp_path_factory):
    """A causal model with random weights, and a token for each byte."""
    directory = tmp_path_factory.mktemp("writer")
    vocabulary = {piece: index for index, piece in enumerate(["<|endoftext|>", *sorted(ByteLevel.alphabet())])}
    GPT2Tokenizer(vocab=vocabulary, merges=[]).save_pretrained(directory)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    set_seed(0)
    LlamaForCausalLM(LlamaConfig(vocab_size=len(vocabulary), initializer_range=0.2, **sizes)).save_pretrained(directory)
    return directory
