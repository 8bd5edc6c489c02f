"""The causal model's search compared with llama.cpp, which takes the lattice as a grammar."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch

from benchmarks.baselines import BenchmarkComparison
from benchmarks.case import CANDIDATE_COUNT
from benchmarks.causal_search import compare_causal_search, get_causal_scorer
from benchmarks.gbnf import Grammar
from benchmarks.inputs import InputGenerator
from benchmarks.server import Server, run_server
from versebeat.modeling.decoding.lattice import Fill
from versebeat.modeling.decoding.scorers.causal import GapDecoder
from versebeat.pipelines.beat_infill import BeatInfillPipeline

_SAMPLING_SETTINGS = {"five samples": {"n_cmpl": CANDIDATE_COUNT, "seed": 0}, "one greedy answer": {"temperature": 0}}
_MAX_TOKENS = 64
_CONTEXT_TOKENS = 512


def compare_with_llama_cpp(
    fill: BeatInfillPipeline, inputs: InputGenerator, program: str, gguf: Path
) -> Iterator[BenchmarkComparison]:
    """Compare with `llama-server` on the same prompt, lattice and thread count. It has no beam search, so it samples.

    Its time covers one request, including grammar parsing. Model loading and grammar generation are excluded.
    """
    command = [program, "--model", str(gguf), "--offline", "--threads", str(torch.get_num_threads())]
    context_size = CANDIDATE_COUNT * _CONTEXT_TOKENS
    command += ["--parallel", str(CANDIDATE_COUNT), "--ctx-size", str(context_size), "--cache-ram", "0"]
    with run_server(command, "/health") as server:
        complete = partial(_request_completion, server, get_causal_scorer(fill).prompt.tokenizer)
        baselines = {
            f"{name} of llama.cpp": partial(complete, settings) for name, settings in _SAMPLING_SETTINGS.items()
        }
        yield from compare_causal_search(fill, inputs, baselines)


def _request_completion(
    server: Server, tokenizer: Any, settings: dict[str, int], decoder: GapDecoder
) -> tuple[float, list[Fill]]:
    """Return the latency and fills of one request, with prompt caching disabled."""
    terminator = tokenizer.decode(decoder.following[:1], clean_up_tokenization_spaces=False)
    grammar = Grammar(decoder.request.lattice, terminator, is_line_start=not decoder.request.context.left)
    body = {
        "prompt": decoder.build_search_prompt(),
        "grammar": grammar.format_gbnf(),
        "n_predict": _MAX_TOKENS,
        "cache_prompt": False,
    }
    start_time = time.perf_counter()
    response = server.request_json("/completion", body | settings)
    elapsed_seconds = time.perf_counter() - start_time
    completions = response if isinstance(response, list) else [response]
    return elapsed_seconds, [fill for completion in completions for fill in grammar.parse_fills(completion["content"])]
