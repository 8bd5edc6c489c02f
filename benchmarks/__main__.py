"""Compare with baselines, and time every feature through Python, the command line and the page. Needs the dev extra."""

import argparse
import os
import shutil
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from versebeat.commands import Parser, _options
from versebeat.utils.errors import InputError
from versebeat.utils.gc_tuning import raise_gc_threshold
from versebeat.utils.validation import check_choice
lazy from benchmarks import baselines, llama, pretrained
lazy from benchmarks.features import FEATURES
lazy from benchmarks.inputs import InputGenerator
lazy from benchmarks.interfaces import COLUMNS, time_feature
lazy from versebeat.eval.infill_items import sample_items
lazy from versebeat.modeling.corpus import read_split
lazy from versebeat.pipelines.base import load_pipeline

_SCAN_LINE_COUNT = 200_000
_LLAMA_SERVER = "llama-server"


def main(argv: Sequence[str] | None = None) -> None:
    """Run the benchmarks that `argv` selects. Invalid input exits with status 2."""
    parser = Parser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="a built dataset with a test split")
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--only", choices=["peers", "pretrained", "llama", "features"], help="run one part")
    part.add_argument("--features", nargs="+", metavar="NAME", help="time only these features, such as scan or parody")
    parser.add_argument("--gguf", type=Path, metavar="FILE", help="the causal model's weights, for llama.cpp's server")
    arguments = parser.parse_args(argv)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        run_benchmarks(arguments)
    except (InputError, OSError) as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")


def run_benchmarks(arguments: argparse.Namespace) -> None:
    """Print each row as it is measured."""
    for name in arguments.features or ():
        check_choice("a feature", name, tuple(FEATURES))
    part = "features" if arguments.features else arguments.only
    _validate_gguf(part, arguments.gguf)
    if part in (None, "features"):  # First, before this process loads any model.
        _time_features(arguments.data, arguments.features or list(FEATURES))
    if part != "features":
        _compare_baselines(arguments.data, part, arguments.gguf)


def _validate_gguf(part: str | None, gguf: Path | None) -> None:
    if gguf is None:
        if part == "llama":
            raise InputError("--only llama needs --gguf")
    elif part == "features":
        raise InputError("--gguf applies to the baseline comparisons, not to the features")
    elif not gguf.is_file():
        raise InputError(f"{gguf} is not a file")
    elif not shutil.which(_LLAMA_SERVER):
        raise InputError(f"--gguf needs {_LLAMA_SERVER}, from llama.cpp, on the PATH")


def _time_features(dataset_directory: Path, names: Sequence[str]) -> None:
    InputGenerator(dataset_directory)  # Fail once on an unreadable dataset, not in every cell.
    _print_header(COLUMNS)
    for name in names:
        _print_row(time_feature(name, dataset_directory))
    _options.print_text("\n")


def _compare_baselines(dataset_directory: Path, part: str | None, gguf: Path | None) -> None:
    inputs, fill, comparisons = InputGenerator(dataset_directory), load_pipeline("beat-infill"), []
    if part != "llama":
        comparisons += [pretrained.compare_with_fill_mask(fill, inputs), pretrained.compare_with_generate(fill, inputs)]
    if part in (None, "peers"):
        # A beat of only rests is unfillable, and one such item would fail a whole batch.
        items = [item for item in sample_items(dataset_directory, "test", 1000) if "1" in item.pattern]
        lines = read_split(dataset_directory, "train", ["text"])["text"][:_SCAN_LINE_COUNT].to_pylist()
        fill(items[-1].text)
        comparisons += [
            baselines.compare_with_beam_search(fill, items),
            baselines.compare_with_byt5_base(fill, items),
            baselines.compare_with_imports(items[0]),
            baselines.compare_with_pronouncing(lines),
        ]
    if gguf:
        comparisons.append(llama.compare_with_llama_cpp(fill, inputs, _LLAMA_SERVER, gguf))
    _print_header(["Work", "Ours, ms", "Theirs, ms", "Times as fast"])
    for name, our_seconds, baseline_seconds in chain(*comparisons):
        times = map(_format_milliseconds, (our_seconds, baseline_seconds))
        _print_row([name, *times, f"{baseline_seconds / our_seconds:,.2f}"])


def _format_milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.0f}" if seconds >= 0.1 else f"{seconds * 1000:.3g}"


def _print_header(columns: Sequence[str]) -> None:
    _print_row(columns)
    _options.print_text("|---" * len(columns) + "|")


def _print_row(cells: Sequence[str]) -> None:
    _options.print_text(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    raise_gc_threshold()  # As the `versebeat` command does.
    main()
