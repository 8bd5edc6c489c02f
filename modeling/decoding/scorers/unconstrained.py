"""The first paper's decoding: `generate` with no lattice, so the output may not fit the pattern."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import torch
import transformers
from transformers import LogitsProcessor, LogitsProcessorList

from versebeat.modeling.backends.t5.decoder import EncoderState, pad_prompts, score_sequences
from versebeat.modeling.decoding.context import Context
from versebeat.modeling.decoding.scorers.seq2seq import Prompt, Seq2SeqScorer
from versebeat.prosody.patterns import Pattern
from versebeat.utils.errors import InputError
from versebeat.utils.validation import check_number

# The default length limit, which no text that fits the pattern reaches.
_BYTES_PER_SYMBOL, _SPARE_BYTES = 6, 12
_MAX_BATCH_ROWS = 128
_WARPERS: dict[str, Any] = {
    "temperature": transformers.TemperatureLogitsWarper,
    "top_h": transformers.TopHLogitsWarper,
    "top_k": transformers.TopKLogitsWarper,
    "top_p": transformers.TopPLogitsWarper,
    "min_p": transformers.MinPLogitsWarper,
    "typical_p": transformers.TypicalLogitsWarper,
    "epsilon_cutoff": transformers.EpsilonLogitsWarper,
    "eta_cutoff": transformers.EtaLogitsWarper,
}
"""The sampling arguments, in transformers' order. `generate` would ignore them, since seeded sampling runs greedily."""
_RESERVED_ARGUMENTS = {"num_return_sequences", "return_dict_in_generate", "eos_token_id", "generation_config"}


class UnconstrainedGap(NamedTuple):
    """A gap for unconstrained decoding, and the seed of its first sample."""

    context: Context
    pattern: Pattern
    seed: int


class DecodingConfig(NamedTuple):
    """Beam search if `temperature` is 0, and otherwise sampling. `generation_kwargs` go to `generate`."""

    output_count: int
    temperature: float
    top_p: float
    generation_kwargs: Mapping[str, Any] | None = None


def generate_unconstrained(
    scorer: Seq2SeqScorer, gaps: Sequence[UnconstrainedGap], decoding: DecodingConfig
) -> list[list[tuple[float, str]]]:
    """Return the log probability and the text of each output for each gap."""
    if reserved := _RESERVED_ARGUMENTS & set(decoding.generation_kwargs or ()):
        raise InputError(f"cannot set {', '.join(sorted(reserved))}: the pipeline returns top_k closed sequences")
    batch_size = max(1, _MAX_BATCH_ROWS // decoding.output_count)
    batches = (gaps[start : start + batch_size] for start in range(0, len(gaps), batch_size))
    return [outputs for batch in batches for outputs in _generate_batch(scorer, batch, decoding)]


def _generate_batch(
    scorer: Seq2SeqScorer, gaps: Sequence[UnconstrainedGap], decoding: DecodingConfig
) -> list[list[tuple[float, str]]]:
    prompts = [scorer.build_prompt(gap.context, gap.pattern) for gap in gaps]
    limits = [_BYTES_PER_SYMBOL * len(gap.pattern.symbols) + _SPARE_BYTES for gap in gaps]
    kwargs = {key: value for key, value in (decoding.generation_kwargs or {}).items() if value is not None}
    if length_keys := kwargs.keys() & {"max_new_tokens", "max_length"}:
        for key in length_keys:
            check_number(key, kwargs[key], Integral, 1)
        limits = [kwargs.get("max_new_tokens") or kwargs["max_length"]] * len(gaps)
    else:
        kwargs["max_new_tokens"] = max(limits)
    try:
        rows = iter(_generate_tokens(scorer, prompts, [gap.seed for gap in gaps], decoding, kwargs))
    except (ValueError, TypeError) as error:
        if not decoding.generation_kwargs:
            raise
        raise InputError(f"invalid generation arguments: {' '.join(str(error).split())}") from error
    draws = range(decoding.output_count)
    outputs = [[_close_sequence(next(rows)[:limit], scorer.end) for _ in draws] for limit in limits]
    sequences = [[scorer.prefix + tokens for tokens in row] for row in outputs]
    scores = score_sequences(EncoderState(scorer.model, prompts), sequences, len(scorer.prefix))
    texts = [[" ".join(scorer.decode_tokens(tokens).split()) for tokens in row] for row in outputs]
    return [list(zip(*pair, strict=True)) for pair in zip(scores, texts, strict=True)]


def _generate_tokens(
    scorer: Seq2SeqScorer, prompts: list[Prompt], seeds: list[int], decoding: DecodingConfig, kwargs: dict[str, Any]
) -> list[list[int]]:
    """Return the tokens of all outputs, prompt by prompt."""
    count = decoding.output_count
    sampling = {"temperature": float(decoding.temperature), "top_p": decoding.top_p}
    sampling |= {key: kwargs.pop(key) for key in _WARPERS if key in kwargs}
    if decoding.temperature:
        if kwargs.setdefault("num_beams", 1) != 1:
            raise InputError("num_beams must be 1 when sampling")
        prompts = [prompt for prompt in prompts for _ in range(count)]
        warpers = [warper(sampling[key]) for key, warper in _WARPERS.items() if key in sampling]
        sampler = _SeededSampler([seed + draw for seed in seeds for draw in range(count)])
        kwargs["logits_processor"] = LogitsProcessorList([*kwargs.get("logits_processor", ()), *warpers, sampler])
    elif kwargs.setdefault("num_beams", count) < count:
        raise InputError(f"num_beams={kwargs['num_beams']} must be at least top_k={count}")
    elif kwargs["num_beams"] > 1:
        kwargs = {"num_return_sequences": count, "length_penalty": 0.0} | kwargs
    input_ids, attention_mask = pad_prompts(prompts, scorer.model.device)
    rows = scorer.model.generate(
        input_ids=input_ids,
        attention_mask=attention_mask,
        decoder_input_ids=input_ids.new_tensor([scorer.prefix] * len(prompts)),
        eos_token_id=scorer.end,
        do_sample=False,
        **kwargs,
    )
    return list(rows[:, len(scorer.prefix) :].tolist())


def _close_sequence(tokens: list[int], end: int) -> list[int]:
    """Return `tokens` up to and including `end`, which is appended if the output was truncated."""
    return [*tokens[: tokens.index(end)], end] if end in tokens else [*tokens, end]


class _SeededSampler(LogitsProcessor):
    """Adds Gumbel noise, so that greedy decoding samples, with one generator per row and no global state."""

    def __init__(self, seeds: Sequence[int]) -> None:
        self._generators = [torch.Generator().manual_seed(seed) for seed in seeds]

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        noise = [torch.empty(scores.shape[1]).exponential_(generator=generator) for generator in self._generators]
        return scores - torch.stack(noise).log().to(scores.device)
