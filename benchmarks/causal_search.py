"""Comparing the causal model's search with other searches of the same lattice."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import cast

import numpy as np
import torch

from benchmarks.baselines import BenchmarkComparison
from benchmarks.inputs import InputGenerator
from versebeat.lyrics.gaps import find_gaps
from versebeat.lyrics.sheet import Sheet
from versebeat.lyrics.template import build_template
from versebeat.modeling.decoding.lattice import Fill
from versebeat.modeling.decoding.scorer import DEFAULT_BEAM_WIDTH, GapRequest
from versebeat.modeling.decoding.scorers.causal import CausalLMScorer, GapDecoder
from versebeat.modeling.tasks.config import InfillConfig
from versebeat.modeling.tasks.infill.requests import RequestBuilder
from versebeat.pipelines.beat_infill import BeatInfillPipeline
from versebeat.prosody.language import get_language

type Search = Callable[[GapDecoder], tuple[float, list[Fill]]]
"""Returns its elapsed seconds and its fills."""
_GAP_COUNT = 4


def get_causal_scorer(fill: BeatInfillPipeline) -> CausalLMScorer:
    """Return the causal scorer of the pipeline `fill`."""
    return cast(CausalLMScorer, fill.registry.get_ensemble("writer").select_scorers("line")["writer"])


@torch.inference_mode()
def compare_causal_search(
    fill: BeatInfillPipeline, inputs: InputGenerator, baselines: Mapping[str, Search]
) -> Iterator[BenchmarkComparison]:
    """Time each search once per gap, after one warm-up gap. Our scorer scores the best fill of every search."""
    searches = [_time_our_search, *baselines.values()]
    for kind, make_gaps in (("phrase", inputs.make_phrase_gaps), ("line", inputs.make_line_gaps)):
        decoders = (
            GapDecoder(get_causal_scorer(fill), _build_request(fill, make_gaps(1))) for _ in range(1 + _GAP_COUNT)
        )
        _warm_up, *timed = ([_evaluate_search(search, decoder) for search in searches] for decoder in decoders)
        (our_seconds, our_score), *others = np.mean(timed, 0)
        for name, (baseline_seconds, baseline_score) in zip(baselines, others, strict=True):
            quality = f"mean best score {our_score:.1f} against {baseline_score:.1f}"
            yield BenchmarkComparison(
                f"the writer's search for a {kind}, against {name} ({quality})", our_seconds, baseline_seconds
            )


def _time_our_search(decoder: GapDecoder) -> tuple[float, list[Fill]]:
    start_time = time.perf_counter()
    fills = decoder.propose_fills()
    return time.perf_counter() - start_time, fills


def _evaluate_search(search: Search, decoder: GapDecoder) -> tuple[float, float]:
    """Return a search's seconds, and the score of its best fill."""
    elapsed_seconds, fills = search(decoder)
    scores = np.add(decoder.score_fills(fills), [decoder.request.lattice.compute_rule_score(fill) for fill in fills])
    return elapsed_seconds, max(scores, default=-np.inf)


def _build_request(fill: BeatInfillPipeline, text: str) -> GapRequest:
    sheet = Sheet(text)
    builder = RequestBuilder(build_template(sheet, find_gaps(sheet), get_language()), InfillConfig(), fill.registry)
    return next(builder.build_requests(0, {}, DEFAULT_BEAM_WIDTH))[0]
