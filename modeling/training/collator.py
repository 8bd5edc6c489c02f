"""A data collator with which `Seq2SeqTrainer` trains a ByT5 checkpoint on the rows of a versebeat dataset."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

lazy import torch

from versebeat.modeling.prompts import PromptFormat
from versebeat.utils.errors import InputError
lazy from versebeat.modeling.training.batches import Batch, collate_examples, encode_example
lazy from versebeat.modeling.training.masking import AnnotatedLine, mask_line
lazy from versebeat.modeling.training.recipe import Recipe


class DataCollatorForBeatInfill:
    """Mask one random span in each dataset row, and encode it in a checkpoint's prompt format.

    Rows need the columns `text`, `word_cv` and `word_stress`, and `word_phonemes` if the checkpoint `marks_vowels`,
    so pass `remove_unused_columns=False` to the trainer. A prompt contains one row, and never the adjacent lines.

    Args:
        config: The model's configuration. One without `versebeat` settings gets the first paper's ByT5-B prompt.
        patterns: The sampling weight of each of `beat`, `cv` and `stress`. `None` weights the checkpoint's equally.
        long_spans: The fraction of spans whose length is uniform over the line.
        whole_lines: The fraction of spans that cover the line. The remaining spans have the first paper's length.
        seed: Gives each row the same span in every call, for evaluation. `None` draws new spans from torch's global
            generator, which the trainer seeds for each worker and restores on resuming.

    >>> from transformers import ByT5Tokenizer, T5Config
    >>> collator = DataCollatorForBeatInfill(T5Config(), long_spans=0.0, whole_lines=1.0)
    >>> batch = collator([{"text": "heaven", "word_cv": ["CVCVC"], "word_stress": ["/x"]}])
    >>> ByT5Tokenizer().decode(batch["input_ids"][0]).replace("<pad>", "")
    '<extra_id_0>110<extra_id_1><extra_id_2>'

    """

    def __init__(
        self,
        config: Any,
        patterns: Mapping[str, float] | None = None,
        long_spans: float = 0.2,
        whole_lines: float = 0.07,
        seed: int | None = None,
    ) -> None:
        prompt = PromptFormat.from_config(config)
        weights = dict(patterns or dict.fromkeys(prompt.patterns, 1.0))
        self._recipe = Recipe(patterns=weights, rich=prompt.rich, long_spans=long_spans, whole_lines=whole_lines)
        self._prompt, self._seed = prompt, seed
        self._columns = ["text", "word_cv", "word_stress"] + ["word_phonemes"] * prompt.marks_vowels

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> Batch:
        """Return the padded `input_ids`, `attention_mask` and `labels` of `rows`."""
        encoded = []
        for row in rows:
            if missing := [name for name in self._columns if name not in row]:
                raise InputError(f"a row lacks the column {missing[0]}: pass remove_unused_columns=False")
            line = AnnotatedLine(**{name: row[name] for name in self._columns})
            seed = int(torch.randint(2**62, ())) if self._seed is None else f"{self._seed} {line.text}"
            encoded.append(encode_example(mask_line(line, self._recipe, random.Random(seed)), self._prompt))
        return collate_examples(encoded)
