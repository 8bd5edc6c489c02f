"""Small models and datasets to release on the loopback Hub."""

import json
import shutil

import pytest

from versebeat.cli import main
from versebeat.dataset_builder.build import build_dataset
from versebeat.dataset_builder.options import Options


@pytest.fixture
def release(cli):
    """Run `versebeat release --org poets`, and return its status and what it wrote to each stream."""
    return lambda *arguments: cli("release", "--org", "poets", *arguments)


@pytest.fixture
def dry_run(release, tmp_path):
    """Release into the directory `out`, without the wheel."""
    package = ("--package-url", "git+https://example.org/versebeat.git@v1")
    return lambda *arguments: release("--dry-run", "--out", tmp_path / "out", *package, *arguments)


@pytest.fixture(scope="session")
def make_dataset(tmp_path_factory):
    def make_dataset(text="The ferry leans against the rain\nThe bell is out of tune", **fields):
        directory = tmp_path_factory.mktemp("dataset")
        rows = [{"text": text, **fields}, {"text": "And no one counts the boats", "author": "Lord Byron", **fields}]
        (directory / "poems.jsonl").write_text("\n".join(map(json.dumps, rows)))
        build_dataset(
            directory / "poems.jsonl", directory / "built", Options(language_filter="off", workers=1, progress=False)
        )
        return directory / "built"

    return make_dataset


@pytest.fixture(scope="session")
def dataset(make_dataset):
    return make_dataset(licence="CC0-1.0")


@pytest.fixture(scope="session")
def trained_model(tmp_path_factory, dataset):
    """A tiny ByT5 after one step of training, with a prior of its own."""
    directory = tmp_path_factory.mktemp("trained")
    sizes = "{d_model: 16, d_kv: 4, d_ff: 16, num_layers: 1, num_heads: 2}"
    (directory / "tiny.yaml").write_text(f"architecture: {sizes}\npatterns: {{beat: 1.0}}\ntrainer: {{max_steps: 1}}")
    assert main(["train", str(directory / "tiny.yaml"), "--data", str(dataset), "--out", str(directory / "model")]) == 0
    assert main(["prior", "--data", str(dataset), "--out", str(directory / "model")]) == 0
    return directory / "model"


@pytest.fixture
def model(trained_model, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(trained_model, tmp_path / "trained")


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A BERT with random weights and a few Portuguese words."""
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    words = "[PAD] [UNK] [CLS] [SEP] [MASK] a o e de que sobre minha barca dorme rio vento leva voz cidade casa mundo"
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    directory = tmp_path_factory.mktemp("bert")
    BertForMaskedLM(BertConfig(vocab_size=len(words.split()), **sizes)).save_pretrained(directory)
    BertTokenizer({word: index for index, word in enumerate(words.split())}).save_pretrained(directory)
    return directory


@pytest.fixture(scope="session")
def tiny_writer(tmp_path_factory):
    """A causal model with random weights in `base`, and in `adapter` a LoRA adapter that calls it `tiny/base`."""
    import torch
    from peft import LoraConfig, get_peft_model
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    directory = tmp_path_factory.mktemp("writer")
    vocabulary = ["<end>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    core = Tokenizer(models.BPE({token: index for index, token in enumerate(vocabulary)}, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, bos_token="<end>", eos_token="<end>")
    tokenizer.save_pretrained(directory / "base")
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    base = LlamaForCausalLM(LlamaConfig(vocab_size=len(vocabulary), **sizes))
    base.save_pretrained(directory / "base")
    adapted = get_peft_model(base, LoraConfig(r=2, task_type="CAUSAL_LM"))
    adapted.active_peft_config.base_model_name_or_path = "tiny/base"
    adapted.save_pretrained(directory / "adapter", save_embedding_layers=False)
    record = {"recipe": {"model": "tiny/base", "adapter": {"r": 2}}, "lines": 8, "steps": 1, "seconds": 6}
    (directory / "adapter/training.json").write_text(json.dumps(record | {"hardware": "1 × cpu"}))
    return directory
