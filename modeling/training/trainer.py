"""The `Trainer` subclass for ByT5 infill."""

from collections.abc import Sequence
from operator import itemgetter
from statistics import fmean
from typing import Any

import torch
from transformers import Trainer, TrainingArguments

from versebeat.modeling.prompts import PromptFormat, decode_ids
from versebeat.modeling.training.arguments import get_device_batch_size
from versebeat.modeling.training.batches import Batch, MaskedBatchDataset, collate_examples, encode_example
from versebeat.modeling.training.masking import Example, Masker
from versebeat.modeling.training.muon import MuonWithAdamW
from versebeat.prosody.alignment import score_alignment

# Chosen manually: the batch sizes for the loss and for generation, and the bytes allowed beyond the longest label.
_EVALUATION_BATCH_SIZE, _GENERATION_BATCH_SIZE, _EXTRA_BYTES = 16, 256, 16


class InfillTrainer(Trainer):
    """Trains on dynamically masked batches, and logs alignment with the validation loss."""

    def __init__(self, model: Any, arguments: TrainingArguments, train: Masker, validation: Masker | None) -> None:
        recipe, self.prompt = train.recipe, PromptFormat.from_config(model.config)
        batch_size = get_device_batch_size(recipe, arguments)
        arguments.train_sampling_strategy = "sequential"  # The dataset shuffles, and builds one bucket at a time.
        worker_count = arguments.world_size * max(1, arguments.dataloader_num_workers)
        examples = validation.sample_examples(recipe.validation_lines, arguments.seed) if validation else []
        self.examples = sorted(examples, key=lambda example: len(example.answer))
        optimizer = None
        if recipe.optimizer == "muon":
            model.to(arguments.device)
            optimizer = MuonWithAdamW(model, arguments.learning_rate, arguments.weight_decay, model.config.d_kv**-0.5)
        super().__init__(
            model,
            arguments,
            data_collator=itemgetter(0),
            train_dataset=MaskedBatchDataset(train, self.prompt, batch_size, worker_count, arguments.seed),
            eval_dataset=self._build_batches(self.examples, _EVALUATION_BATCH_SIZE) or None,
            optimizers=(optimizer, None),
        )

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        """Return the validation loss, and the alignment of unconstrained greedy outputs with beat and CV patterns."""
        with torch.compiler.set_stance("force_eager"):
            scores = self._score_alignment([example for example in self.examples if _is_beat_or_cv(example.pattern)])
            metrics = super().evaluate(*args, **kwargs)
        self.log(dict(scores))
        return metrics | scores

    def _build_batches(self, examples: Sequence[Example], batch_size: int) -> list[Batch]:
        rows = [encode_example(example, self.prompt) for example in examples]
        return [collate_examples(rows[start : start + batch_size]) for start in range(0, len(rows), batch_size)]

    def _score_alignment(self, examples: Sequence[Example]) -> dict[str, float]:
        model: Any = self.model
        answers = []
        for batch in self._build_batches(examples, _GENERATION_BATCH_SIZE):
            max_new_tokens = batch.pop("labels").shape[1] + _EXTRA_BYTES
            inputs = {name: values.to(self.args.device) for name, values in batch.items()}
            ids = model.eval().generate(**inputs, max_new_tokens=max_new_tokens, use_cache=True)
            answers += [decode_ids(row) for row in ids.tolist()]
        scores = score_alignment(answers, [example.pattern for example in examples])
        return {f"eval_{name}": fmean(values) for name, values in scores.items() if values}


def _is_beat_or_cv(pattern: str) -> bool:
    """Return whether `pattern` is a beat or a CV pattern, not stress."""
    return pattern.startswith(("0", "1", "C", "S"))
