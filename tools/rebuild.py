"""Rebuild a shipped model from publishable data: `python -m tools.rebuild MODEL --out PATH`.

Datasets are built under `--work`, and one that is already there is used as it is.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from safetensors.torch import load_file, save_file

from tools.phonemizer import train_phonemizer
from tools.prose import write_sentence_lines
from versebeat.dataset_builder.build import build_dataset
from versebeat.dataset_builder.options import Options
from versebeat.dataset_builder.report import REPORT_FILE
from versebeat.eval.pronunciation import split_lexicon
from versebeat.modeling.training.prior import build_prior
from versebeat.modeling.training.recipe import load_recipe
from versebeat.modeling.training.run import train_model
from versebeat.utils.atomic_write import atomic_path
from versebeat.utils.errors import InputError

_PRIOR_WEIGHTS = {"books": 0.55, "songs": 0.2, "prose": 0.25}
"""Set by hand, from the perplexity of three mixtures on held-out books and the tuning half of some modern songs."""
_PRIOR_MEGABYTES = 14.9
"""The package's budget is 15, and pruning misses its target slightly in either direction."""


def rebuild_byt5(arguments: argparse.Namespace) -> object:
    """Train the ByT5 on the books and the songs, and store it in half precision. This needs a GPU."""
    data = _ensure_dataset(arguments, "books-and-songs", [*arguments.books, "songs"])
    record = train_model(load_recipe("compact", arguments.set), data, arguments.out)
    path = arguments.out / "model.safetensors"
    with atomic_path(path) as temporary_path:
        save_file({name: values.half() for name, values in load_file(path).items()}, temporary_path, {"format": "pt"})
    return record


def rebuild_prior(arguments: argparse.Namespace) -> object:
    """Mix the trigrams of the books, the songs and some prose."""
    lines = arguments.work / "prose-lines.jsonl"
    write_sentence_lines(arguments.prose, lines)
    datasets = {
        "books": _ensure_dataset(arguments, "books", arguments.books),
        "songs": _ensure_dataset(arguments, "songs", ["songs"]),
        "prose": _ensure_dataset(
            arguments, "prose", [lines], Options(language_filter="off", split="none", printed=True)
        ),
    }
    weights = {datasets[name]: weight for name, weight in _PRIOR_WEIGHTS.items()}
    return build_prior(weights, arguments.out, _PRIOR_MEGABYTES)


def rebuild_adapter(arguments: argparse.Namespace) -> object:
    """Train the causal model's adapter on the songs."""
    return train_model(
        load_recipe("writer", arguments.set), _ensure_dataset(arguments, "songs", ["songs"]), arguments.out
    )


def rebuild_phonemizer(arguments: argparse.Namespace) -> object:
    """Train the pronunciation model on the lexicon, without its held-out words."""
    words, _ = split_lexicon()
    train_phonemizer(words, arguments.out, arguments.epochs)
    return {"words": len(words), "epochs": arguments.epochs}


def _ensure_dataset(
    arguments: argparse.Namespace, name: str, sources: list[str | Path], options: Options | None = None
) -> Path:
    directory: Path = arguments.work / name
    if not (directory / REPORT_FILE).exists():
        options = options or Options(language_filter="lexicon")
        build_dataset(sources, directory, replace(options, exclude=tuple(arguments.exclude)))
    return directory


def main(argv: list[str] | None = None) -> None:
    """Rebuild one model, and print its record."""
    parser = argparse.ArgumentParser(prog="python -m tools.rebuild", description=__doc__)
    models = parser.add_subparsers(required=True)
    for rebuild in (rebuild_byt5, rebuild_prior, rebuild_adapter, rebuild_phonemizer):
        command = models.add_parser(rebuild.__name__.removeprefix("rebuild_"), help=rebuild.__doc__)
        command.set_defaults(rebuild=rebuild)
        add = command.add_argument
        add("--out", type=Path, required=True, help="the file or the new directory to write")
        if rebuild is rebuild_phonemizer:
            add("--epochs", type=int, default=50, help="(default: 50)")
            continue
        add("--work", type=Path, default=Path("build/datasets"), help="for the datasets (default: build/datasets)")
        add("--exclude", action="append", default=[], metavar="FILE", help="drop near-duplicates of this file's lines")
        if rebuild is not rebuild_adapter:
            add("--books", nargs="+", default=["books"], metavar="SOURCE", help="local copies (default: download them)")
        if rebuild is rebuild_prior:
            add("--prose", type=Path, nargs="+", required=True, metavar="FILE", help="JSON Lines with a text key")
        else:
            add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting of the recipe")
    arguments = parser.parse_args(argv)
    try:
        print(json.dumps(arguments.rebuild(arguments)))
    except (InputError, OSError) as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")


if __name__ == "__main__":
    main()
