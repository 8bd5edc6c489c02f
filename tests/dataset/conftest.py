import json
from dataclasses import replace
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest
lazy import torch
lazy from tokenizers import Tokenizer, models, pre_tokenizers
lazy from transformers import PreTrainedTokenizerFast, XLMRobertaConfig, XLMRobertaForSequenceClassification

from versebeat.dataset_builder.build import build_dataset
from versebeat.dataset_builder.options import Options

ENGLISH = ["The lantern swings above the door", "Otranto, Brindisi, Taranto, Bari", "And no one counts the boats"]
PORTUGUESE = ["A barca dorme sobre o rio", "E nunca mais ouvi teu canto"]


@pytest.fixture
def write_file(tmp_path):
    """Write text, bytes or JSON Lines rows to a file, and return its path."""

    def write_file(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def run_build(tmp_path):
    """Build in one process with no detector, and return the report and the rows."""

    def run_build(*sources, output_name="out", preset=None, **overrides):
        defaults = {"workers": 1, "progress": False} | ({} if preset else {"language_filter": "off"})
        report = build_dataset(sources, tmp_path / output_name, replace(preset or Options(), **defaults | overrides))
        rows = [
            row | {"split": path.name.split("-")[0]}
            for path in sorted((tmp_path / output_name / "data").iterdir())
            for row in pq.read_table(path).to_pylist()
        ]
        logs = {
            name: [json.loads(line) for line in (tmp_path / output_name / f"{name}.jsonl").read_bytes().splitlines()]
            for name in ("dropped", "skipped")
        }
        assert len(logs["dropped"]) + len(rows) == report["lines_read"]
        texts = [row["text"] for row in rows]
        return SimpleNamespace(report=report, rows=rows, texts=texts, directory=tmp_path / output_name, **logs)

    return run_build


@pytest.fixture
def sample_lines():
    """1,000 distinct English lines."""
    adjectives = "red grey slow old bright small cold wild pale lost".split()
    subjects = "boat bell crow wind moon road child horse flame song".split()
    locations = "hill shore gate bridge mill wood field town lake wall".split()
    return [
        f"The {adjective} {subject} goes past the {location}"
        for adjective in adjectives
        for subject in subjects
        for location in locations
    ]


@pytest.fixture(scope="session")
def tiny_detector(tmp_path_factory):
    """A tiny XLM-RoBERTa trained on `ENGLISH` and `PORTUGUESE`."""
    vocabulary = ["<unk>", "<pad>", *sorted({word for line in ENGLISH + PORTUGUESE for word in line.split()})]
    backend = Tokenizer(models.WordLevel({word: index for index, word in enumerate(vocabulary)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="<pad>", model_max_length=64)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = XLMRobertaConfig(vocab_size=len(vocabulary), id2label={0: "en", 1: "pt"}, **sizes)
    model = XLMRobertaForSequenceClassification(config).eval()
    batch = tokenizer(ENGLISH + PORTUGUESE, padding=True, return_tensors="pt")
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(30):
        model(**batch, labels=torch.tensor([0, 0, 0, 1, 1])).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    directory = tmp_path_factory.mktemp("detector")
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return SimpleNamespace(path=str(directory), english=ENGLISH, portuguese=PORTUGUESE)
