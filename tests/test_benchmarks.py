"""The benchmarks' components. No assertion depends on a duration."""

import json
import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks import interfaces
from benchmarks.__main__ import main
from benchmarks.features import FEATURES
from benchmarks.gbnf import Grammar
from benchmarks.inputs import InputGenerator
from benchmarks.timing import measure_process
from versebeat.modeling.decoding.lattice import Lattice
from versebeat.modeling.decoding.vocabulary import Vocabulary
from versebeat.modeling.decoding.vocabulary.entries import VocabularyEntry
from versebeat.modeling.decoding.vocabulary.table import build_table
from versebeat.prosody.language import get_language
from versebeat.prosody.patterns import Pattern

WORDS = ["a", "an", "and", "another", "rain", "rainbow", "train", "again", "I'm"]


@pytest.fixture(scope="module")
def dataset_directory(tmp_path_factory):
    """A test split of 343 distinct lines of eight syllables."""
    nouns = ["rain", "wind", "snow", "moon", "train", "road", "sun"]
    lines = [f"{three} and {one} or {two} will bring {three}" for one, two, three in product(nouns, repeat=3)]
    common_columns = {"word_stress": list("x/x/x/x/"), "word_beat": ["10"] * 8, "poem_id": "weather", "has_slur": False}
    directory = tmp_path_factory.mktemp("verse")
    Path(directory, "data").mkdir()
    rows = [{"text": line, "words": line.split(), **common_columns} for line in lines]
    pq.write_table(pa.Table.from_pylist(rows), directory / "data/test-00000.parquet")
    return directory


def enumerate_grammar(gbnf):
    rules = dict(line.split(" ::= ") for line in gbnf.splitlines())

    def expand_symbol(symbol):
        if symbol.startswith('"'):
            return [json.loads(symbol)]
        alternatives = (re.findall(r'"[^"]*"|\w+', one) for one in rules[symbol].split(" | "))
        return ["".join(parts) for symbols in alternatives for parts in product(*map(expand_symbol, symbols))]

    return set(expand_symbol("root"))


def enumerate_fills(lattice, state=0):
    if state == lattice.final_state:
        return [()]
    rows, ends, _ = lattice.transitions[state]
    return [(row, *rest) for row, end in zip(rows, ends, strict=True) for rest in enumerate_fills(lattice, end)]


@pytest.mark.parametrize(("is_line_start", "example"), [(True, "Another\n"), (False, " a rainbow\n")])
def test_the_grammar_accepts_exactly_the_lattices_fills(is_line_start, example):
    words = Vocabulary(get_language(), build_table([VocabularyEntry(word, -5.0) for word in WORDS], get_language()))
    lattice = Lattice(words, Pattern("stress", "x/x"), np.zeros(len(words)))
    grammar = Grammar(lattice, "\n", is_line_start=is_line_start)
    texts = {fill: " ".join(words.words[row] for row in fill) + "\n" for fill in enumerate_fills(lattice)}
    texts = {fill: text[0].upper() + text[1:] if is_line_start else f" {text}" for fill, text in texts.items()}
    assert example in enumerate_grammar(grammar.format_gbnf()) == set(texts.values())
    assert all(fill in grammar.parse_fills(text) for fill, text in texts.items())
    assert grammar.parse_fills(example.rstrip()) == grammar.parse_fills(" rain\n") == []


@pytest.mark.parametrize("name", FEATURES)
def test_feature_inputs_are_distinct_and_deterministic(dataset_directory, name):
    feature, inputs = FEATURES[name], InputGenerator(dataset_directory)
    first, second = (feature.generate_input(inputs, feature.size) for _ in range(2))
    assert second != first == feature.generate_input(InputGenerator(dataset_directory), feature.size)


def test_a_chosen_feature_gets_a_number_in_every_column(dataset_directory):
    command = [sys.executable, "-m", "benchmarks", dataset_directory, "--features", "melody"]
    stdout = subprocess.check_output(command, cwd=Path(__file__).parents[1], encoding="utf-8", timeout=600)
    header, _, row = (line.strip("| ").split(" | ") for line in stdout.strip().splitlines())
    assert (row[:2], len(row)) == (["melody", "16 lines"], len(header))
    assert all(re.fullmatch(r"[\d.,]+", cell) for cell in row[2:]), row


def test_failure_and_rejection_affect_only_their_own_cells(dataset_directory, monkeypatch):
    def send_oversized_request(client, case):
        client.send_request("read", {"text": case.text * 100})

    feature = FEATURES["scan"]._replace(
        size=1, build_command=lambda case: ["scan", "-f", case.output_directory], request=send_oversized_request
    )
    monkeypatch.setitem(FEATURES, "scan", feature)
    row = dict(zip(interfaces.COLUMNS, interfaces.time_feature("scan", dataset_directory), strict=True))
    assert row["Command, s"].startswith("failed: versebeat: error: cannot read")
    assert row["Page ×10, s"] == "refused: the lyrics are over the page’s limit of 20,000 characters"
    assert row["Python ×10, s"][0].isdigit() and row["Page warm, s"][0].isdigit()


def test_peak_memory_excludes_parent_process():
    allocation = b"x" * 2**28
    assert 64 < measure_process("-c", "b'x' * 2**26").mebibytes < len(allocation) / 2**20


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--features", "juggling"], "a feature must be"),
        (["--only", "llama"], "needs --gguf"),
        (["--gguf", "missing.gguf"], "is not a file"),
        (["--gguf", __file__], "needs llama-server"),
    ],
)
def test_invalid_options_are_rejected_before_timing(capsys, dataset_directory, monkeypatch, options, message):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SystemExit) as exit_info:
        main([str(dataset_directory), *options])
    stdout, stderr = capsys.readouterr()
    assert (exit_info.value.code, stdout, stderr.count("\n")) == (2, "", 1) and message in stderr
