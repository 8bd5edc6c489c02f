"""The default fill compared with transformers' own use of the same pretrained models."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from statistics import fmean
from typing import Any

import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, pipeline

from benchmarks.baselines import BenchmarkComparison
from benchmarks.causal_search import compare_causal_search
from benchmarks.inputs import InputGenerator
from benchmarks.timing import time_call, time_process
from versebeat.modeling.decoding.lattice import Fill
from versebeat.modeling.decoding.scorers.causal import GapDecoder
from versebeat.modeling.decoding.token_constraint import TokenConstraint
from versebeat.modeling.shipped import SHIPPED_ADAPTER, load_shipped_settings
from versebeat.pipelines.beat_infill import BeatInfillPipeline

_WORD_GAPS = 20


def compare_with_fill_mask(fill: BeatInfillPipeline, inputs: InputGenerator) -> Iterator[BenchmarkComparison]:
    """Compare one-syllable gaps with `fill-mask` on the same masked model, warm and then cold.

    Each scorer set gets new gaps, so that neither side is timed on a cached text.
    """
    model = load_shipped_settings()["masked_model"]
    baseline: Any = pipeline("fill-mask", model=model, device=fill.device)

    def insert_mask(text: str) -> str:
        return text.replace("</>", baseline.tokenizer.mask_token)

    for name, scorers in (("the default", None), ("the masked model alone", ["masked"])):
        texts = [inputs.make_word_gaps(1) for _ in range(1 + _WORD_GAPS)]
        our_seconds = _measure_mean_latency(partial(fill, scorers=scorers), texts)
        baseline_seconds = _measure_mean_latency(baseline, [insert_mask(text) for text in texts])
        yield BenchmarkComparison(
            f"a gap of one syllable with {name}, against fill-mask", our_seconds, baseline_seconds
        )
    text = inputs.make_word_gaps(1)
    statement = f"from transformers import pipeline; pipeline('fill-mask', model={model!r})({insert_mask(text)!r})"
    cold = time_process("-m", "versebeat", "fill", text, repeats=2), time_process("-c", statement, repeats=2)
    yield BenchmarkComparison("a cold default fill, against a cold fill-mask", *cold)


def compare_with_generate(fill: BeatInfillPipeline, inputs: InputGenerator) -> Iterator[BenchmarkComparison]:
    """Compare the causal model's search with `generate`'s beam search on the same weights, prompt, lattice and width.

    The time in `prefix_allowed_tokens_fn` is excluded.
    """
    base = AutoModelForCausalLM.from_pretrained(load_shipped_settings()["writer_model"], dtype=torch.float32)
    model = PeftModel.from_pretrained(base, str(SHIPPED_ADAPTER)).merge_and_unload().to(fill.device)
    yield from compare_causal_search(fill, inputs, {"generate": partial(_run_generate, model)})


def _measure_mean_latency(call: Callable[[str], object], texts: Sequence[str]) -> float:
    """Warm up on the first text, and time each of the others once."""
    call(texts[0])
    return fmean(time_call(partial(call, text)) for text in texts[1:])


def _run_generate(model: Any, decoder: GapDecoder) -> tuple[float, list[Fill]]:
    """Return the seconds that `generate` takes outside the constraint, and the fills that it finds."""
    prompt, constraint, terminator = (
        decoder.build_search_prompt(),
        decoder.create_constraint(decoder.request.lattice),
        decoder.following[0],
    )
    constraint_seconds = 0.0

    @cache
    def parse_tokens(tokens: tuple[int, ...]) -> list[tuple[Fill, int, int]]:
        """Return every parse of `tokens` as (completed words, lattice state, trie node)."""
        if not tokens:
            return [((), 0, 0)]
        parses = [
            step for parse in parse_tokens(tokens[:-1]) for step in _advance_parse(constraint, *parse, tokens[-1])
        ]
        completed = [
            ((*fill, word), end, 0)
            for fill, state, node in parses
            for word, end, _ in constraint.get_completed_words(state, node)
        ]
        return parses + completed

    def get_allowed_tokens(_: int, tokens: torch.Tensor) -> list[int]:
        nonlocal constraint_seconds
        start_time = time.perf_counter()
        next_tokens: list[int] = []
        for _fill, state, node in parse_tokens(tuple(tokens[len(prompt) :].tolist())):
            next_tokens += (
                [terminator]
                if state == constraint.lattice.final_state
                else constraint.get_branches(state, node).tokens.tolist()
            )
        constraint_seconds += time.perf_counter() - start_time
        return next_tokens or [terminator]

    start_time = time.perf_counter()
    settings = {
        "num_beams": decoder.beam_width,
        "num_return_sequences": decoder.beam_width,
        "length_penalty": 0.0,
        "max_new_tokens": 32,
    }
    ids = torch.tensor([prompt], device=model.device)
    rows = model.generate(
        ids, eos_token_id=terminator, pad_token_id=terminator, prefix_allowed_tokens_fn=get_allowed_tokens, **settings
    )
    elapsed_seconds = time.perf_counter() - start_time - constraint_seconds
    answers = [row[: [*row, terminator].index(terminator)] for row in rows[:, len(prompt) :].tolist()]
    return elapsed_seconds, [
        fill
        for row in answers
        for fill, state, _ in parse_tokens(tuple(row))
        if state == constraint.lattice.final_state
    ]


def _advance_parse(
    constraint: TokenConstraint, fill: Fill, state: int, node: int, token: int
) -> list[tuple[Fill, int, int]]:
    if state == constraint.lattice.final_state:
        return []
    nodes, tokens, _ = constraint.get_branches(state, node)
    return [(fill, state, child) for child in nodes[tokens == token].tolist()]
