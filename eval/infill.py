"""Score infill outputs: the first paper's Table 1, and recovery of the original words."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import fmean
from typing import Any

from tqdm import tqdm

from versebeat.eval.infill_items import InfillItem
from versebeat.eval.intervals import compute_bootstrap_interval, compute_wilson_interval
from versebeat.prosody.alignment import score_alignment
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import split_normalized_words
from versebeat.utils.errors import UnfillableError
lazy from versebeat.eval.coherence import compute_coherence

type Scores = dict[str, float]
type Intervals = dict[str, tuple[float, float]]
type Observations = dict[str, list[list[float]]]
"""For each metric and item: one value, none if the metric excludes the item, or one per answer for `all_exact`."""
COLUMNS = {
    "coherence": "Coherence",
    "exact": "Exact",
    "levenshtein": "Levenshtein",
    "all_exact": "All exact",
    "first": "First",
    "top5": "In five",
    "content_first": "Content first",
    "content_top5": "Content in five",
}
_BOOTSTRAPPED_METRICS = ("coherence", "levenshtein", "all_exact")
_BATCH_SIZE = 32


def predict_items(fill: Any, items: Sequence[InfillItem], **options: Any) -> list[list[str]]:
    """Return the candidates of the pipeline `fill` for each of `items`: an empty list if the item is unfillable."""
    answers: list[list[str]] = []
    for start in tqdm(range(0, len(items), _BATCH_SIZE), unit="batch", disable=None, leave=False):
        answers += _predict_batch(fill, [item.text for item in items[start : start + _BATCH_SIZE]], options)
    return answers


def score_items(
    items: Sequence[InfillItem], answers: Sequence[Sequence[str]], coherence_model: str | None
) -> Observations:
    """Score the ranked `answers` of each item. An item with no answer counts as wrong.

    `coherence`, `exact` and `levenshtein` score the first answer, and `all_exact` every answer. `content_*` cover the
    items whose reference contains a content word. Words are compared without case or punctuation.
    """
    top_answers = [row[0] if row else "" for row in answers]
    top_scores = score_alignment(top_answers, [item.pattern for item in items])
    if coherence_model:
        lefts, rights = [item.left for item in items], [item.right for item in items]
        top_scores["coherence"] = compute_coherence(lefts, top_answers, rights, coherence_model)
    observations = {name: [[value] for value in values] for name, values in top_scores.items()}
    cutoffs = {"first": 1}
    if any(len(row) > 1 for row in answers):
        cutoffs["top5"] = 5
        patterns = [item.pattern for item, row in zip(items, answers, strict=True) for _ in row]
        exact = iter(score_alignment([answer for row in answers for answer in row], patterns)["exact"])
        observations["all_exact"] = [list(islice(exact, len(row))) for row in answers]
    references = [split_normalized_words(item.answer) for item in items]
    for name, cutoff in cutoffs.items():
        top_words = (map(split_normalized_words, row[:cutoff]) for row in answers)
        observations[name] = [[float(reference in row)] for reference, row in zip(references, top_words, strict=True)]
    has_content = [any(map(get_language().is_content_word, reference)) for reference in references]
    for name in cutoffs if any(has_content) else ():
        pairs_with_flag = zip(observations[name], has_content, strict=True)
        observations[f"content_{name}"] = [values if included else [] for values, included in pairs_with_flag]
    return observations


def compute_means(observations: Observations) -> Scores:
    """Return the mean of each metric over all its observations."""
    return {name: fmean(chain.from_iterable(rows)) for name, rows in observations.items()}


def compute_intervals(observations: Observations, seed: int) -> Intervals:
    """Return each metric's 95% interval: Wilson's for a proportion of items, otherwise a bootstrap from `seed`."""
    return {
        name: compute_bootstrap_interval(rows, seed)
        if name in _BOOTSTRAPPED_METRICS
        else compute_wilson_interval(list(chain.from_iterable(rows)))
        for name, rows in observations.items()
    }


def build_records(
    system: str, items: Sequence[InfillItem], answers: Sequence[Sequence[str]], observations: Observations
) -> Iterator[dict[str, Any]]:
    """Yield the prediction and scores of `system` for each item. A metric that excludes the item is `None`."""
    for index, (item, row) in enumerate(zip(items, answers, strict=True)):
        yield {
            "system": system,
            "index": index,
            "input_text": item.text,
            "label_text": item.answer,
            "prediction": row[0] if row else "",
            "candidates": list(row),
            **{name: fmean(rows[index]) if rows[index] else None for name, rows in observations.items()},
        }


def format_table(rows: dict[str, Scores], intervals: dict[str, Intervals] | None = None) -> str:
    """Return a Markdown table of the scores in `rows`, each followed by its interval in `intervals`, if any."""

    def format_cell(system: str, name: str) -> str:
        bounds = (intervals or {}).get(system, {}).get(name)
        suffix = f" ({bounds[0]:.3f}–{bounds[1]:.3f})" if bounds else ""
        return f"{rows[system][name]:.3f}{suffix}" if name in rows[system] else ""

    columns = [name for name in COLUMNS if any(name in scores for scores in rows.values())]
    lines = [["Answers", *(COLUMNS[name] for name in columns)], ["---"] * (len(columns) + 1)]
    lines += [[system, *(format_cell(system, name) for name in columns)] for system in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths, strict=True)) + " |" for line in lines)


def _predict_batch(fill: Any, texts: list[str], options: dict[str, Any]) -> list[list[str]]:
    try:
        return [[candidate["fills"][0]["text"] for candidate in row] for row in fill(texts, **options)]
    except UnfillableError:
        return [row for text in texts for row in _predict_batch(fill, [text], options)] if len(texts) > 1 else [[]]
