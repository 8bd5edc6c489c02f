import json
from pathlib import Path
from statistics import fmean

import pytest

from tools import rating

TABLE = """label_text,input_text,prediction
heart,From the bottom of my <E0>1000<E1>, Heart.
the,Under <E0>1<E1> stars, a
river,Down by the <E0>11<E1>, sea
rain,Out in the <E0>000<E1>,
"""
DATASET = Path(__file__).parents[1] / "training/data/versebeat-0.2/dataset"


def read_records(path, system):
    return [record for record in map(json.loads, path.read_text().splitlines()) if record["system"] == system]


@pytest.fixture
def evaluate_table(cli, tmp_path):
    def evaluate_table(*options, table=TABLE, encoding="utf-8"):
        (tmp_path / "items.csv").write_text(table, encoding=encoding)
        status, stdout, _ = cli(
            "evaluate", "infill", tmp_path / "items.csv", "--json", "--coherence-model", "none", *options
        )
        assert status == 0
        return json.loads(stdout)["rows"]

    return evaluate_table


@pytest.mark.parametrize(("table", "encoding"), [(TABLE, "utf-8-sig"), (TABLE.replace(",", ";"), "utf-16")])
def test_predictions_are_scored_with_none_skipped(evaluate_table, table, encoding):
    results = evaluate_table("--predictions", table=table, encoding=encoding)["predictions"]
    assert (results["exact"], results["first"], results["content_first"]) == (0.5, 0.25, pytest.approx(1 / 3))


def test_a_model_gets_a_row_for_each_run_and_an_unfillable_item_counts_against_it(evaluate_table):
    rows = evaluate_table("--ablate", "--unconstrained")
    assert list(rows) == ["poets", "constrained", "without prior", "without byt5", "unconstrained"]
    assert (rows["constrained"]["exact"], rows["constrained"]["all_exact"]) == (0.75, 1.0)


def test_coherence_is_reported_for_predictions_and_references(evaluate_table, t5_directory):
    rows = evaluate_table("--predictions", "--coherence-model", t5_directory)
    assert 0 < rows["poets"]["coherence"] != rows["predictions"]["coherence"]


def test_per_item_records_average_to_the_table(evaluate_table, tmp_path):
    rows = evaluate_table("--scorers", "byt5,prior", "--out", tmp_path / "records.jsonl")
    records = read_records(tmp_path / "records.jsonl", "constrained")
    assert [record["label_text"] for record in records] == ["heart", "the", "river", "rain"]
    assert records[0]["input_text"] == "From the bottom of my <1000>"
    assert records[0]["prediction"] == records[0]["candidates"][0] and len(records[0]["candidates"]) == 5
    assert (records[1]["content_first"], records[3]["prediction"], records[3]["exact"]) == (None, "", 0)
    for name, mean in rows["constrained"].items():
        assert fmean(record[name] for record in records if record[name] is not None) == pytest.approx(mean)


def test_an_existing_output_file_is_replaced_only_with_force(evaluate_table, run_failing_command, tmp_path):
    (output := tmp_path / "records.jsonl").write_text("mine")
    assert "--force" in run_failing_command("evaluate", "infill", tmp_path / "items.csv", "--out", output)
    assert output.read_text() == "mine"
    evaluate_table("--predictions", "--out", output, "--force")
    assert len(read_records(output, "predictions")) == 4


def test_every_score_has_a_confidence_interval(cli, tmp_path):
    (tmp_path / "items.csv").write_text(TABLE)
    command = ("evaluate", "infill", tmp_path / "items.csv", "--predictions", "--coherence-model", "none")
    assert "0.500 (0.150–0.850)" in cli(*command)[1]
    report = json.loads(cli(*command, "--json")[1])
    for name, mean in report["rows"]["predictions"].items():
        low, high = report["intervals"]["predictions"][name]
        assert 0 <= low < mean < high <= 1


@pytest.mark.parametrize(("source", "column"), [("dataset", "input_text"), ("table", "prediction")])
def test_the_seed_determines_the_gaps_and_the_samples(cli, paper_model_directory, tmp_path, source, column):
    (tmp_path / "items.csv").write_text(TABLE)
    items = DATASET if source == "dataset" else tmp_path / "items.csv"
    options = (
        "--model",
        paper_model_directory,
        "--scorers",
        "prior",
        "--unconstrained",
        "--coherence-model",
        "none",
        "--force",
    )
    runs = []
    for seed in (1, 1, 2):
        assert cli("evaluate", "infill", items, *options, "--seed", seed, "--out", tmp_path / "out.jsonl")[0] == 0
        runs.append([record[column] for record in read_records(tmp_path / "out.jsonl", "unconstrained")])
    assert runs[0] == runs[1] != runs[2]


def test_a_negative_seed_is_rejected(run_failing_command):
    assert "--seed must be" in run_failing_command("evaluate", "infill", DATASET, "--seed", -1)


def test_a_bad_row_is_reported_by_line(run_failing_command, tmp_path):
    (tmp_path / "items.csv").write_text(TABLE + "sun,No gap here,moon\n")
    assert "items.csv, line 6" in run_failing_command("evaluate", "infill", tmp_path / "items.csv")


def test_recovery_masks_words_in_a_directory_of_songs(cli, tmp_path):
    (tmp_path / "one.txt").write_text("[Verse]\nFrom the bottom of my heart\nIn the middle of the night\n" * 2)
    (tmp_path / "two.txt").write_text("Once upon a time\nWith tears in her eyes\n")
    status, stdout, _ = cli("evaluate", "recovery", tmp_path, "--half", 1, "--scorers", "byt5,prior")
    scores = json.loads(stdout)
    assert (status, scores["words"]) == (0, 4)
    assert scores["first"] <= scores["top5"] >= 0.5


def test_a_rating_sheet_hides_the_systems_and_the_report_credits_each():
    requests = [rating.RatedRequest("word", "I lost my ", "keys", "", " again")] * 2
    systems = {"first": [["hat", "keys"], ["hat"]], "second": [["keys"], ["soul"]]}
    letters = rating.assign_letters(requests, systems)
    reply = "\n".join(
        f"{number} " + " ".join(f"{letter}:{'keep' if text == 'keys' else 'no'}" for text, letter in item.items())
        for number, item in enumerate(letters, 1)
    )
    assert not {"first", "second"} & set(rating.format_sheet(requests, systems).split())
    assert requests[0].format_with_gap() == "I lost my </> again"
    lines = [" ".join(line.split()) for line in rating.format_report(requests, systems, reply).splitlines()]
    assert "first all first 0% among five 50% no 67%" in lines
    assert "second all first 50% among five 50% no 50%" in lines
