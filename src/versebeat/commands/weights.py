"""Fit the weights that combine a model with the other scorers, on a dataset's validation split or on songs."""

import argparse
from pathlib import Path

lazy from transformers import AutoConfig

from versebeat.commands import _options
from versebeat.utils.errors import InputError
lazy from versebeat.eval.recovery import read_songs
lazy from versebeat.modeling.cloze import build_cloze_items
lazy from versebeat.modeling.training.weights import MIN_EXAMPLE_COUNT, collect_examples, fit_weights, sample_beat_items
lazy from versebeat.prosody.language import get_language
lazy from versebeat.utils.atomic_write import write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    add = parser.add_argument
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--data", default="poem-beats", help="a dataset's directory or Hub name, for beat gaps (default: poem-beats)"
    )
    source.add_argument("--songs", type=Path, help="songs as 'evaluate recovery' takes them, for short stress gaps")
    add("--half", type=int, choices=[1, 2], help="use every other song, from the first or the second")
    add("--gaps", type=int, default=500, metavar="N", help="how many gaps to fit on (default: 500)")
    _options.add_fill_model(parser)
    add("--save", action="store_true", help="write them to config.json in the --model directory")


def run(arguments: argparse.Namespace) -> None:
    """Print the fitted weights: for `word` requests with `--songs`, otherwise for `beat` requests."""
    if arguments.save and not (arguments.model and Path(arguments.model).is_dir()):
        raise InputError("--save needs a --model that is a directory")
    count = max(0, arguments.gaps)
    if arguments.songs:
        songs = read_songs(arguments.songs, arguments.half, "validation")
        kind, items = "word", build_cloze_items(songs, get_language(), count)
    else:
        kind, items = "beat", sample_beat_items(arguments.data, count)
    registry = _options.load_fill(arguments).registry
    scorers = arguments.scorers or registry.get_ensemble().list_available_scorers()
    ensemble = registry.get_ensemble(scorers)  # Scorers that are listed by name are never skipped.
    examples = collect_examples(registry, ensemble, items, kind)
    if len(examples) < MIN_EXAMPLE_COUNT:
        raise InputError(
            f"{len(examples)} gaps had the original words as a candidate; fitting needs {MIN_EXAMPLE_COUNT}"
        )
    fitted = {kind: fit_weights(examples, dict(ensemble.ranking[kind]))}
    if arguments.save:
        config = AutoConfig.from_pretrained(arguments.model)
        settings = getattr(config, "versebeat", {})
        config.versebeat = settings | {"ranking": settings.get("ranking", {}) | fitted}
        write_atomically(Path(arguments.model, "config.json"), config.to_json_string().encode())
    _options.print_json(fitted)
