import subprocess
import sys

import pyarrow.parquet as pq
import pytest
import torch
from transformers import ByT5Tokenizer, T5Config

from versebeat import DataCollatorForBeatInfill, InputError, scan
from versebeat.modeling.prompts import PromptFormat, decode_ids


@pytest.fixture
def rows(data):
    return pq.read_table(next(data.glob("data/train-*"))).to_pylist()[:30]


@pytest.mark.parametrize("kind", ["beat", "cv"])
def test_each_label_has_the_prompts_pattern_and_completes_its_line(rows, kind):
    batch = DataCollatorForBeatInfill(T5Config(), {kind: 1.0}, seed=0)(rows)
    for row, input_ids, mask, labels in zip(
        rows, batch["input_ids"], batch["attention_mask"], batch["labels"], strict=True
    ):
        prompt, answer = ByT5Tokenizer().decode(input_ids[mask.bool()]), decode_ids(labels.tolist())
        gap = f"<extra_id_0>{scan(answer)['lines'][0][kind]}<extra_id_1>"
        assert prompt.replace(gap, answer) == row["text"] + "<extra_id_2>"
        assert set(labels[len(answer) + 1 :].tolist()) == {-100}


def test_the_prompt_format_comes_from_the_config(rows):
    config = T5Config()
    PromptFormat(("cv",), blind=True, marks_vowels=True).to_config(config)
    batch = DataCollatorForBeatInfill(config, long_spans=0.0, whole_lines=1.0)(rows[:1])
    hidden = decode_ids(batch["input_ids"][batch["attention_mask"] == 0].tolist())
    assert hidden.startswith("SV") and hidden.replace("S", "C") == rows[0]["cv"]


def test_spans_follow_torchs_seed_unless_the_collator_has_its_own(rows):
    def collate_labels(collator, torch_seed):
        torch.manual_seed(torch_seed)
        return [collator(rows)["labels"].tolist() for _ in range(2)]

    training, evaluation = DataCollatorForBeatInfill(T5Config()), DataCollatorForBeatInfill(T5Config(), seed=0)
    first, second = collate_labels(training, 0)
    assert first != second and [first, second] == collate_labels(training, 0) != collate_labels(training, 1)
    assert collate_labels(evaluation, 0) == collate_labels(evaluation, 1)[:1] * 2


def test_missing_columns_and_unknown_patterns_are_rejected():
    with pytest.raises(InputError, match="word_cv: pass remove_unused_columns=False"):
        DataCollatorForBeatInfill(T5Config())([{"text": "heaven"}])
    with pytest.raises(InputError, match="beat, cv or stress"):
        DataCollatorForBeatInfill(T5Config(), {"tune": 1.0})


def test_importing_the_collator_loads_neither_torch_nor_pyarrow():
    code = "import sys; from versebeat import *; assert not {'torch', 'pyarrow'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)
