"""Training batches that are a pure function of their index, so that a resumed run is exact."""

import math
import random
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from versebeat.modeling.prompts import EOS_ID, PAD_ID, PromptFormat, encode_text
from versebeat.modeling.training.masking import Example, Masker

type Batch = dict[str, torch.Tensor]
type EncodedExample = tuple[list[int], list[int], list[int]]
_PAD_MULTIPLE = 8
"""Tensor cores need sequence lengths that are multiples of this."""
_MAX_LABEL_BYTES = 127
"""Chosen manually, to bound a batch's memory."""


def encode_example(example: Example, prompt: PromptFormat) -> EncodedExample:
    """Return the input ids, attention mask and labels of `example` in the format `prompt`."""
    return (
        *prompt.encode_gap(example.context, example.pattern),
        [*encode_text(example.answer)[:_MAX_LABEL_BYTES], EOS_ID],
    )


def collate_examples(rows: Sequence[EncodedExample]) -> Batch:
    """Pad `rows` to a multiple of 8, by at least one token: a batch without padding would trigger a recompile."""
    batch = {}
    for column, (name, pad_value) in enumerate([("input_ids", PAD_ID), ("attention_mask", 0), ("labels", -100)]):
        width = (max(len(row[column]) for row in rows) // _PAD_MULTIPLE + 1) * _PAD_MULTIPLE
        array = np.full((len(rows), width), pad_value)
        for index, row in enumerate(rows):
            array[index, : len(row[column])] = row[column]
        batch[name] = torch.from_numpy(array)
    return batch


def _get_length_key(row: EncodedExample) -> tuple[int, int]:
    """Return a sort key: the label length rounded up to a power of two, then the prompt length."""
    prompt, _, answer = row
    return (max(len(answer), _PAD_MULTIPLE) - 1).bit_length(), len(prompt)


class MaskedBatchDataset(torch.utils.data.Dataset[Batch]):
    """The batches of all epochs, in order.

    Examples are generated in buckets and sorted by length to reduce padding. Data loader workers take batches
    round-robin, so each of the `worker_count` workers has its own buckets.
    """

    def __init__(self, masker: Masker, prompt: PromptFormat, batch_size: int, worker_count: int, seed: int) -> None:
        self._masker, self._prompt, self._seed = masker, prompt, seed
        self._batch_size, self._worker_count = batch_size, worker_count
        self._bucket: tuple[int, list[list[EncodedExample]]] = (-1, [])
        self._permutation: tuple[int, NDArray[np.int64]] = (-1, np.arange(0))

    def __len__(self) -> int:
        return math.ceil(self._masker.recipe.epochs * len(self._masker) / self._batch_size)

    def __getitem__(self, index: int) -> Batch:
        worker_step, worker_index = divmod(index, self._worker_count)
        round_index, batch_offset = divmod(worker_step, self._masker.recipe.sort_batches)
        bucket_index = round_index * self._worker_count + worker_index
        if self._bucket[0] != bucket_index:
            self._bucket = bucket_index, self._build_bucket(bucket_index)
        return collate_examples(self._bucket[1][batch_offset])

    def _build_bucket(self, bucket_index: int) -> list[list[EncodedExample]]:
        example_count = self._batch_size * self._masker.recipe.sort_batches
        generator = random.Random(f"{self._seed} {bucket_index}")
        example_indices = range(bucket_index * example_count, (bucket_index + 1) * example_count)
        examples = (self._masker(self._get_row_index(index), generator) for index in example_indices)
        rows = [encode_example(example, self._prompt) for example in examples]
        rows.sort(key=_get_length_key)
        batches = [rows[start : start + self._batch_size] for start in range(0, example_count, self._batch_size)]
        generator.shuffle(batches)
        return batches

    def _get_row_index(self, example_index: int) -> int:
        epoch, offset = divmod(example_index, len(self._masker))
        if self._permutation[0] != epoch:
            self._permutation = epoch, np.random.default_rng([self._seed, epoch]).permutation(len(self._masker))
        return int(self._permutation[1][offset])
