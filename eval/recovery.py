"""Measure how often infill recovers a word that was masked in a song."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from statistics import fmean
from typing import Any

from tqdm import trange

from versebeat.dataset_builder.options import Options
from versebeat.dataset_builder.sources import find_sources, read_sources
from versebeat.modeling.cloze import ClozeItem
from versebeat.modeling.corpus import get_hub_name, read_split, resolve_dataset
from versebeat.modeling.decoding.scorers.registry import ScorerRegistry
from versebeat.modeling.tasks.config import InfillConfig
from versebeat.modeling.tasks.runner import TaskRunner
from versebeat.prosody.tokenization import split_normalized_words
from versebeat.utils.errors import InputError

_BATCH_SIZE = 32


def read_songs(source: Path, half: int | None = None, split: str = "test") -> list[str]:
    """Return the songs in a local `source`, or in `split` of a Hub dataset. `half` (1 or 2) selects alternate songs."""
    if get_hub_name(source):
        songs = _read_hub_songs(source, split)
    else:
        options = Options(progress=False)
        files, _ = find_sources([source], source / "dataset", options)
        songs = ["\n\n".join(map("\n".join, poem.stanzas)) for poem in read_sources(files, options)]
    return songs[half - 1 :: 2] if half else songs


def _read_hub_songs(source: Path, split: str) -> list[str]:
    """Return the `text` of each row, or of each poem if the rows are the lines that `versebeat dataset` writes."""
    dataset: Any = resolve_dataset(source)
    if split not in dataset or "text" not in dataset[split].column_names:
        raise InputError(f"{source} has no {split} split with a text column")
    if "stanza" not in dataset[split].column_names:
        return [text for text in dataset[split]["text"] if text]
    rows = read_split(dataset, split, ["poem_id", "stanza", "text"]).to_pylist()
    return [
        "\n\n".join("\n".join(row["text"] for row in stanza) for _, stanza in groupby(poem, itemgetter("stanza")))
        for _, poem in groupby(rows, itemgetter("poem_id"))
    ]


def score_recovery(
    registry: ScorerRegistry, items: Sequence[ClozeItem], scorers: Sequence[str] | None
) -> dict[str, float]:
    """Return the top-1 (`first`) and top-5 accuracy of `scorers` on the cloze `items`."""
    if not items:
        raise InputError("the songs have no content word to mask")
    runner, hits = TaskRunner(lambda: registry, InfillConfig(scorers=scorers)), []
    for start in trange(0, len(items), _BATCH_SIZE, unit="batch", disable=None):
        batch = items[start : start + _BATCH_SIZE]
        results = runner.fill_templates([item.template for item in batch])
        for item, candidates in zip(batch, results, strict=True):
            texts = [candidate["fills"][0]["text"] for candidate in candidates]
            hits.append([split_normalized_words(text) == item.normalized_words for text in texts])
    return {"words": len(hits), "first": fmean(row[0] for row in hits), "top5": fmean(map(any, hits))}
