"""The table of features that the benchmark times."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchmarks import page_client as page
from benchmarks import python_api as api
from benchmarks.case import PATTERN, SHIPPED_SCORERS, THEME, Case
from benchmarks.inputs import InputGenerator

type _CommandBuilder = Callable[[Case], Sequence[object]]


class Feature(NamedTuple):
    """One row of the table.

    Attributes:
        size: The size of a typical input, in `unit`.
        unit: The name of what `size` counts.
        generate_input: Generates an input of a given size.
        call: Runs the feature through the Python API.
        build_command: Returns its command-line arguments.
        request: Runs it through the page's server. `None` if the page lacks the feature.
        suffix: The extension of an input file.

    """

    size: int
    unit: str
    generate_input: Callable[[InputGenerator, int], str]
    call: Callable[[Case], object]
    build_command: _CommandBuilder
    request: Callable[[page.PageClient, Case], object] | None = None
    suffix: str = ".txt"


def _make_file_command(*arguments: str) -> _CommandBuilder:
    return lambda case: (*arguments, case.file)


def _build_rhymes_command(case: Case) -> Sequence[object]:
    return "rhymes", "--near", case.text


def _build_metric_command(case: Case) -> Sequence[object]:
    row_count = len(case.text.splitlines())
    return "evaluate", "infill", case.file, "--predictions", "--coherence-model=none", f"--limit={row_count}"


def _build_dataset_command(case: Case) -> Sequence[object]:
    return "dataset", case.file, "--out", case.output_directory, "--language-filter=off"


def _build_training_command(case: Case) -> Sequence[object]:
    settings = (f"--set={setting}" for setting in case.text.split())
    return "train", "finetune", "--data", case.dataset_directory, "--out", case.output_directory, *settings


# Each triple is the `call`, `build_command` and `request` of a feature.
_SCAN = api.scan_lyrics, _make_file_command("scan", "-f"), page.scan_lyrics
_CHECK = api.check_lyrics, _make_file_command("check", "-p", PATTERN, "-f"), page.check_lyrics
_RHYMES = api.find_rhymes, _build_rhymes_command, page.find_rhymes
_MELODY = api.read_melody, _make_file_command("melody"), page.read_melody
_SHIPPED_OPTION = f"--scorers={','.join(SHIPPED_SCORERS)}"
_SHIPPED_FILL = api.fill_shipped, _make_file_command("fill", _SHIPPED_OPTION, "-f"), page.fill_shipped
_FILL = api.fill_gaps, _make_file_command("fill", "-f"), page.fill_gaps
_FILL_MELODY = api.fill_melody, _make_file_command("fill", "--melody"), page.fill_melody
_NEW_VERSE = api.generate_verse, _make_file_command("fill", "--new-verse", "-f"), page.generate_verse
_FIT = api.fit_lyrics, _make_file_command("fit", "-p", PATTERN, "-f"), page.fit_lyrics
_TRANSFORM = "transform", "--theme", THEME, "--lang=en"
_SWAP = api.swap_words, _make_file_command(*_TRANSFORM, "-f"), page.swap_words
_PARODY = api.generate_parody, _make_file_command(*_TRANSFORM, "--method=parody", "-f"), page.generate_parody
_METRIC = api.compute_metric, _build_metric_command, None
_DATASET = api.run_dataset_build, _build_dataset_command, None
_FINE_TUNING = api.fine_tune, _build_training_command, None

FEATURES = {
    "scan": Feature(40, "lines", InputGenerator.take_lines, *_SCAN),
    "check": Feature(4, "lines", InputGenerator.take_song_lines, *_CHECK),
    "rhymes": Feature(1, "word", InputGenerator.take_words, *_RHYMES),
    "melody": Feature(16, "lines", InputGenerator.make_tune, *_MELODY, ".abc"),
    "shipped-word": Feature(4, "gaps", InputGenerator.make_word_gaps, *_SHIPPED_FILL),
    "shipped-phrase": Feature(1, "gap", InputGenerator.make_phrase_gaps, *_SHIPPED_FILL),
    "shipped-line": Feature(1, "gap", InputGenerator.make_line_gaps, *_SHIPPED_FILL),
    "shipped-one-line": Feature(2, "gaps", InputGenerator.make_multi_gap_line, *_SHIPPED_FILL),
    "fill-word": Feature(1, "gap", InputGenerator.make_word_gaps, *_FILL),
    "fill-phrase": Feature(1, "gap", InputGenerator.make_phrase_gaps, *_FILL),
    "fill-line": Feature(1, "gap", InputGenerator.make_line_gaps, *_FILL),
    "fill-one-line": Feature(1, "gap", InputGenerator.make_multi_gap_line, *_FILL),
    "fill-melody": Feature(1, "line", InputGenerator.make_tune, *_FILL_MELODY, ".abc"),
    "new-verse": Feature(1, "line", InputGenerator.take_song_lines, *_NEW_VERSE),
    "fit": Feature(1, "line", InputGenerator.take_song_lines, *_FIT),
    "swap": Feature(1, "stanza", InputGenerator.take_stanzas, *_SWAP),
    "parody": Feature(1, "line", InputGenerator.take_song_lines, *_PARODY),
    "metric": Feature(1000, "items", InputGenerator.make_predictions, *_METRIC, ".csv"),
    "dataset": Feature(2000, "lines", InputGenerator.make_poems, *_DATASET, ".jsonl"),
    "fine-tuning": Feature(1, "step", InputGenerator.make_training_settings, *_FINE_TUNING),
}
