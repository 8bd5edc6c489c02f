"""The first paper's coherence metric: the cross-entropy of a gap's words under a pretrained T5."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from numbers import Integral
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM

from versebeat.modeling.backends.loading import translate_load_errors
from versebeat.modeling.backends.pretrained import load_pretrained
from versebeat.prosody.tokenization import split_words, strip_accents
from versebeat.utils.errors import InputError
from versebeat.utils.validation import check_number

MAX_TOKENS = 512
"""T5's pretraining sequence length."""
_IGNORE_INDEX = -100


def compute_coherence(
    lefts: Sequence[str],
    fills: Sequence[str],
    rights: Sequence[str],
    model: str = "google-t5/t5-base",
    batch_size: int = 16,
    device: str | None = None,
) -> list[float]:
    """Return each fill's cross-entropy in nats per token. Lower is better.

    The input is `left <extra_id_0> right`. The mean covers the fill's tokens and the closing `<extra_id_1>`, and
    excludes padding, so a score is independent of its batch. A fill with no word, or with a character that the
    tokenizer lacks, scores at least the uniform loss: the log of the vocabulary size.

    Args:
        lefts: The text before each gap.
        fills: The words in each gap.
        rights: The text after each gap.
        model: The Hub name or directory of a T5 pretrained on span corruption.
        batch_size: The number of items per forward pass.
        device: `None` selects a CUDA or MPS device if one is available.

    """
    if not len(lefts) == len(fills) == len(rights):
        raise InputError(f"there are {len(fills)} fills for {len(lefts)} left and {len(rights)} right contexts")
    check_number("batch_size", batch_size, Integral, 1)
    if not len(fills):
        return []
    tokenizer, network = _load_model(str(model), device or torch.accelerator.current_accelerator(check_available=True))
    items = _encode_items(tokenizer, lefts, fills, rights)
    order = sorted(range(len(items)), key=lambda index: (len(items[index][1]), len(items[index][0])))
    losses: dict[int, float] = {}
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        losses.update(zip(batch, _compute_losses(network, [items[index] for index in batch]), strict=True))
    for index, (fill, (_, target)) in enumerate(zip(fills, items, strict=True)):
        # The unknown token, punctuation and an empty fill all have a misleadingly low loss.
        if tokenizer.unk_token_id in target or not split_words(fill):
            losses[index] = max(losses[index], math.log(len(tokenizer)))
    return [losses[index] for index in range(len(items))]


@lru_cache(maxsize=1)
def _load_model(model: str, device: str | torch.device | None) -> tuple[Any, Any]:
    with translate_load_errors("coherence model", model):
        network, tokenizer = load_pretrained(AutoModelForSeq2SeqLM, "coherence model", model, dtype=torch.float32)
        network.to(device or "cpu")
    if "<extra_id_1>" not in tokenizer.get_vocab():
        raise InputError(f"{model} cannot score a gap: its tokenizer has no <extra_id_0> and <extra_id_1>")
    return tokenizer, network


def _encode_items(tokenizer: Any, *columns: Sequence[str]) -> list[tuple[list[int], list[int]]]:
    """Return each item's input and target ids. Special-token strings in the text are encoded as plain text."""
    start_id, end_id = tokenizer.convert_tokens_to_ids(["<extra_id_0>", "<extra_id_1>"])
    ids = [[_encode_text(tokenizer, text.strip()) for text in column] for column in columns]
    items = []
    for number, (left, fill, right) in enumerate(zip(*ids, strict=True), 1):
        if len(left) + len(fill) + len(right) > MAX_TOKENS:
            raise InputError(f"item {number} is over the limit of {MAX_TOKENS} tokens")
        items.append(([*left, start_id, *right, tokenizer.eos_token_id], [start_id, *fill, end_id]))
    return items


def _encode_text(tokenizer: Any, text: str) -> list[int]:
    """Return the ids of `text`, with accents stripped if any token is unknown, as for `naïve` in T5's tokenizer."""
    encode = partial(tokenizer.encode, add_special_tokens=False, split_special_tokens=True)
    ids: list[int] = encode(text)
    return list(encode(strip_accents(text))) if tokenizer.unk_token_id in ids else ids


@torch.inference_mode()
def _compute_losses(network: Any, items: list[tuple[list[int], list[int]]]) -> list[float]:
    columns = ([torch.tensor(row, device=network.device) for row in rows] for rows in zip(*items, strict=True))
    inputs, labels = (pad_sequence(rows, batch_first=True, padding_value=_IGNORE_INDEX) for rows in columns)
    logits = network(
        input_ids=inputs.clamp(min=0),
        attention_mask=inputs != _IGNORE_INDEX,
        decoder_input_ids=network.prepare_decoder_input_ids_from_labels(labels),
        use_cache=False,
    ).logits
    logits, labels = logits[:, 1:], labels[:, 1:]
    losses = torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="none")
    return list((losses.view_as(labels).sum(1) / (labels != _IGNORE_INDEX).sum(1)).tolist())
