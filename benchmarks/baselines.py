"""Timing comparisons with baselines on the same input, in one run."""

import random
import string
import time
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import T5Config, T5ForConditionalGeneration
lazy import pronouncing

from benchmarks.case import SHIPPED_SCORERS
from benchmarks.timing import time_call, time_process
from versebeat.eval.infill_items import InfillItem
from versebeat.lyrics.scansion import scan
from versebeat.modeling.backends.t5.decoder import pad_prompts
from versebeat.modeling.decoding.context import Context, tokenize_line
from versebeat.modeling.decoding.lattice import Lattice
from versebeat.modeling.decoding.scorer import GapRequest
from versebeat.modeling.decoding.scorers.seq2seq import Seq2SeqScorer
from versebeat.modeling.decoding.vocabulary import load_vocabulary
from versebeat.modeling.prompts import EOS_ID, PAD_ID, PromptFormat, decode_ids, encode_text
from versebeat.pipelines.beat_infill import BeatInfillPipeline
from versebeat.prosody.english.lexicon import Lexicon, load_lexicon_entries
from versebeat.prosody.language import get_language
from versebeat.prosody.patterns import Pattern

_BYT5_BASE: dict[str, Any] = {"vocab_size": 384, "d_model": 1536, "d_ff": 3968, "num_heads": 12, "num_layers": 18}
_BYT5_BASE |= {"num_decoder_layers": 6, "feed_forward_proj": "gated-gelu", "decoder_start_token_id": PAD_ID}
_ANSWER_BYTES = 7
_SINGLE_GAPS, _BATCHED_GAPS, _SEARCHED_GAPS = 10, 32, 100
_BEAM_WIDTH = 8


class BenchmarkComparison(NamedTuple):
    """Our time and a baseline's for the same work."""

    name: str
    our_seconds: float
    baseline_seconds: float


def compare_with_byt5_base(fill: BeatInfillPipeline, items: Sequence[InfillItem]) -> Iterator[BenchmarkComparison]:
    """Compare single and batched gaps with `generate` sampling 7 bytes from ByT5-base's architecture, in float32."""
    with torch.device("meta"):
        model: Any = T5ForConditionalGeneration(T5Config(**_BYT5_BASE))
    model.to_empty(device=fill.device).eval()
    for parameter in model.parameters():
        parameter.data.uniform_(-0.01, 0.01)

    def generate_samples(batch: Sequence[InfillItem], samples: int) -> None:
        ids, mask = pad_prompts(
            [PromptFormat().encode_gap(_build_context(item), item.pattern) for item in batch], fill.device
        )
        lengths = {"min_new_tokens": _ANSWER_BYTES, "max_new_tokens": _ANSWER_BYTES}
        model.generate(ids, attention_mask=mask, do_sample=True, num_return_sequences=samples, **lengths)

    generate_samples(items[:1], 1)
    yield BenchmarkComparison(
        "five candidates for a gap, against five samples of ByT5-base's shape",
        fmean(time_call(lambda: fill(item.text, scorers=SHIPPED_SCORERS)) for item in items[:_SEARCHED_GAPS]),  # noqa: B023
        fmean(time_call(lambda: generate_samples([item], 5)) for item in items[:_SINGLE_GAPS]),  # noqa: B023
    )
    batch = items[:_BATCHED_GAPS]
    yield BenchmarkComparison(
        f"a gap among {len(items):,}, against one sample each in a batch of {len(batch)}",
        time_call(lambda: fill([item.text for item in items], scorers=SHIPPED_SCORERS)) / len(items),
        time_call(lambda: generate_samples(batch, 1)) / len(batch),
    )


@torch.inference_mode()
def compare_with_beam_search(fill: BeatInfillPipeline, items: Sequence[InfillItem]) -> Iterator[BenchmarkComparison]:
    """Compare the shipped ByT5's search with `generate`'s beam search, with the same vocabulary and width.

    The time in `prefix_allowed_tokens_fn` is excluded, so no faster constraint library could do better.
    """
    scorer, words = fill.registry.checkpoint_scorer, load_vocabulary(get_language())
    times, best = np.zeros((2, 2)), []
    for start in range(0, len(items[:_SEARCHED_GAPS]), 10):
        batch = list(items[start : start + 10])
        for mode, groups in enumerate([[[item] for item in batch], [batch]]):
            for group in groups:
                start_time = time.perf_counter()
                requests = [
                    GapRequest(
                        _build_context(item),
                        Lattice(words, Pattern("beat", item.pattern), np.zeros(len(words))),
                        _BEAM_WIDTH,
                    )
                    for item in group
                ]
                encoded = scorer.encode_requests(requests)
                fills = encoded.propose_fills()
                our_seconds = time.perf_counter() - start_time
                baseline_seconds, scores = _run_beam_search(scorer, requests)
                times[mode] += our_seconds, baseline_seconds
                best += list(zip(map(max, encoded.score_fills(fills)), scores, strict=True))
    quality = "mean best log probability {:.3f} against {:.3f}".format(*np.mean(best, 0))
    for name, pair in zip(("gap by gap", "in tens"), times / len(items[:_SEARCHED_GAPS]), strict=True):
        yield BenchmarkComparison(f"the search {name}, against transformers' beam search ({quality})", *pair)


def compare_with_imports(item: InfillItem) -> Iterator[BenchmarkComparison]:
    """Compare complete commands with the import time of the libraries."""
    for command, text, statement in (
        ("fill --scorers=byt5,prior", item.text, "from transformers import pipeline"),
        ("scan", "the zorblat day is coming to an end", "import torch"),
        ("rhymes", "alone", "import torch"),
    ):
        our_seconds = time_process("-m", "versebeat", *command.split(), text, repeats=3)
        yield BenchmarkComparison(
            f"a cold {command}, against {statement}", our_seconds, time_process("-c", statement, repeats=3)
        )


def compare_with_pronouncing(lines: Sequence[str]) -> Iterator[BenchmarkComparison]:
    """Compare `scan` on in-vocabulary `lines` with `pronouncing` lookups, and batched G2P with per-word G2P."""
    tokenized_lines = [
        words for words in map(_tokenize_line, lines) if all(word in load_lexicon_entries() for word in words)
    ][:100_000]
    text = "\n".join(" ".join(words) for words in tokenized_lines)

    def look_up_stresses() -> object:
        return [
            [pronouncing.stresses(found[0]) for word in words if (found := pronouncing.phones_for_word(word))]
            for words in tokenized_lines
        ]

    yield BenchmarkComparison(
        f"scanning {len(tokenized_lines):,} lines, against pronouncing",
        time_call(lambda: scan(text), 2),
        time_call(look_up_stresses, 2),
    )
    rng, lexicon = random.Random(0), Lexicon()
    unknown = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(7, 10))) for _ in range(1000)]
    unbatched_seconds = time_call(lambda: [lexicon.predict_pronunciations([word]) for word in unknown[:50]], 2) / 50
    for name in ("batched", "cached"):
        yield BenchmarkComparison(
            f"an unknown word {name}, against one by one",
            time_call(lambda: lexicon.look_up_words(unknown)) / 1000,
            unbatched_seconds,
        )


def _tokenize_line(line: str) -> list[str]:
    return [token.word.lower() for token in tokenize_line(line)]


def _build_context(item: InfillItem) -> Context:
    return Context(tokenize_line(item.left), "", tokenize_line(item.right))


def _run_beam_search(scorer: Seq2SeqScorer, requests: Sequence[GapRequest]) -> tuple[float, list[float]]:
    """Return the seconds that `generate` takes outside the constraint, and each request's best log probability."""
    constraint_seconds = 0.0

    @cache
    def get_transitions(row: int, state: int) -> tuple[dict[str, int], dict[str, set[int]]]:
        lattice = requests[row].lattice
        ids, ends, _ = lattice.transitions[state]
        next_states = {lattice.vocabulary.normalized_words[word]: int(end) for word, end in zip(ids, ends, strict=True)}
        next_tokens: dict[str, set[int]] = {}
        for word, end in next_states.items():
            for size, token in enumerate(
                [*encode_text(word), EOS_ID if end == lattice.length else encode_text(" ")[0]]
            ):
                next_tokens.setdefault(word[:size], set()).add(token)
        return next_states, next_tokens

    def get_allowed_tokens(row: int, tokens: torch.Tensor) -> list[int]:
        nonlocal constraint_seconds
        start_time, state = time.perf_counter(), 0
        *complete_words, prefix = decode_ids(tokens.tolist()).split(" ")
        for word in complete_words:
            state = get_transitions(row, state)[0].get(word, 0) % requests[row].lattice.length
        found = list(get_transitions(row, state)[1].get(prefix, [EOS_ID]))
        constraint_seconds += time.perf_counter() - start_time
        return found

    start_time = time.perf_counter()
    ids, mask = pad_prompts(
        [scorer.build_prompt(request.context, request.lattice.pattern) for request in requests], scorer.model.device
    )
    settings = {
        "num_beams": _BEAM_WIDTH,
        "length_penalty": 0.0,
        "max_new_tokens": 96,
        "prefix_allowed_tokens_fn": get_allowed_tokens,
    }
    found = scorer.model.generate(
        ids, attention_mask=mask, return_dict_in_generate=True, output_scores=True, **settings
    )
    return time.perf_counter() - start_time - constraint_seconds, found.sequences_scores.tolist()
