"""The coherence of words with their line under a pretrained T5, for `evaluate.load`."""

from statistics import fmean
from typing import Any

import datasets
import evaluate

from versebeat.eval.coherence import compute_coherence
from versebeat.lyrics.sheet import GAP, Line
from versebeat.utils.errors import InputError

_INPUTS = """
Args:
    predictions: The words for each gap.
    references: Each line with its one gap, written `<extra_id_0>`, `<110>` or `<extra_id_0>110<extra_id_1>`.
    model: The Hub name or directory of a T5 pretrained on span corruption.
    batch_size: The number of items per forward pass.
    device: `None` selects a CUDA or MPS device if one is available.
    per_item: Also return `coherence_per_item`.

Returns:
    coherence: The mean cross-entropy of the words, in nats per token. Lower is better.
"""


class T5Coherence(evaluate.Metric):
    """The cross-entropy of the words in each gap under a pretrained T5."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="The cross-entropy of the words in a gap under a pretrained T5, with padding masked.",
            citation='Elzohbi and Zhao (2024), "Let the Poem Hit the Rhythm"',
            inputs_description=_INPUTS,
            features=datasets.Features(predictions=datasets.Value("string"), references=datasets.Value("string")),
            license="Apache-2.0",
        )

    def _compute(
        self, predictions: list[str], references: list[str], per_item: bool = False, **options: Any
    ) -> dict[str, Any]:
        fills, lines = list(predictions), list(references)
        if not fills:
            raise InputError("there are no predictions to score")
        if None in fills or None in lines:
            raise InputError("a prediction or a reference is None; give an empty string for a missing prediction")
        lefts, rights = zip(*map(_split_at_gap, lines), strict=True)
        losses = compute_coherence(lefts, fills, rights, **options)
        return {"coherence": fmean(losses), **({"coherence_per_item": losses} if per_item else {})}


def _split_at_gap(line: str) -> list[str]:
    with_pattern = line if "<extra_id_1>" in line else line.replace("<extra_id_0>", "<1>")
    sides = Line(with_pattern).plain.split(GAP)
    if len(sides) != 2:
        raise InputError(f"a reference must be a line with one gap, such as <extra_id_0> or <110>, not {line!r}")
    return sides
