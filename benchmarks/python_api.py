"""Each feature through the Python API. Imports and models load lazily, so a cold call pays only for what it needs."""

from functools import cache
from typing import Any

import versebeat
from benchmarks.case import PATTERN, SHIPPED_SCORERS, THEME, Case
lazy from versebeat.dataset_builder.build import build_dataset
lazy from versebeat.dataset_builder.options import Options
lazy from versebeat.eval.infill_items import read_items
lazy from versebeat.modeling.training.recipe import load_recipe
lazy from versebeat.modeling.training.run import train_model
lazy from versebeat.pipelines.base import load_pipeline
lazy from versebeat.pipelines.thematic_transform import load_transform
lazy from versebeat.prosody.alignment import score_alignment


def scan_lyrics(case: Case) -> object:
    """Scan the lyrics."""
    return versebeat.scan(case.text)


def check_lyrics(case: Case) -> object:
    """Check each line against the pattern."""
    return versebeat.check(case.text, PATTERN)


def find_rhymes(case: Case) -> object:
    """List perfect and near rhymes."""
    return versebeat.rhymes(case.text, near=True)


def read_melody(case: Case) -> object:
    """Read a tune."""
    return versebeat.read_melody(case.file)


def fill_gaps(case: Case) -> object:
    """Fill the gaps with the default scorers."""
    return _load_fill_pipeline()(case.text)


def fill_shipped(case: Case) -> object:
    """Fill the gaps with the shipped scorers."""
    return _load_fill_pipeline()(case.text, scorers=SHIPPED_SCORERS)


def fill_melody(case: Case) -> object:
    """Read a tune, and fill its gaps."""
    return _load_fill_pipeline()(versebeat.read_melody(case.file)["sheet"])


def generate_verse(case: Case) -> object:
    """Write another verse."""
    return _load_fill_pipeline()(case.text, new_verse=True)


def fit_lyrics(case: Case) -> object:
    """Fit each line to the pattern."""
    return _load_fill_pipeline()(case.text, fit=PATTERN)


def swap_words(case: Case) -> object:
    """Swap words toward the theme."""
    return _load_transform_pipeline()(case.text, theme=THEME, language="en")


def generate_parody(case: Case) -> object:
    """Write new lines on the theme."""
    return _load_transform_pipeline()(case.text, theme=THEME, language="en", method="parody")


def compute_metric(case: Case) -> object:
    """Read a table of predictions, and measure their alignment."""
    items = read_items(case.file)
    return score_alignment([item.prediction or "" for item in items], [item.pattern for item in items])


def run_dataset_build(case: Case) -> object:
    """Build a dataset, with no language filter."""
    return build_dataset(case.file, case.output_directory, Options(language_filter="off", progress=False))


def fine_tune(case: Case) -> object:
    """Fine-tune the shipped model, with the settings that the case lists."""
    return train_model(load_recipe("finetune", case.text.split()), case.dataset_directory, case.output_directory)


@cache
def _load_fill_pipeline() -> Any:
    return load_pipeline("beat-infill")


@cache
def _load_transform_pipeline() -> Any:
    return load_transform("en")
