"""The documented workflow, from a user's songs or a stored dataset to a model that loads from the Hub."""

import json
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from transformers import pipeline

SONGS = {
    "Night Bus.txt": "[Verse]\nThe night bus hums along the quay\nWith no one on the upper deck\nI COUNT THE LAMPS",
    "Mr. Blue": "G      C\nHe keeps a ladder by the door\nAnd paints the sky when it gets old\nHe was my #1",
    "notice.txt": "I gave my notice on a Monday\nAnd left my mug beside the sink\nI'm gonna miss it one day",
    "beans.cho": "{title: Beans}\nMy [G]neighbour grows a row of beans\nAnd talks to them when it is dry",
    "moving.txt": "The boxes wait beside the door\nThe hooks are empty on the wall\nI never knew we had this floor",
}
OFFLINE = ["byt5", "prior"]


@pytest.mark.parametrize("source", ["own songs", "a dataset of format 1"])
def test_songs_are_fine_tuned_on_evaluated_released_and_loaded(hub, cli, release, tmp_path, source):
    import datasets

    def run_command(*arguments):
        status, stdout, stderr = cli(*arguments)
        assert status == 0, stderr
        return stdout

    data, model = Path(__file__).parent / "dataset-1", tmp_path / "my-model"
    if source == "own songs":
        (tmp_path / "my-lyrics").mkdir()
        for name, text in SONGS.items():
            (tmp_path / "my-lyrics" / name).write_text(text)
        run_command("dataset", tmp_path / "my-lyrics", "--out", data := tmp_path / "my-data")
    run_command(
        "train", "finetune", "--data", data, "--out", model, "--set", "trainer.max_steps=1", "--set", "batch_size=4"
    )
    run_command("prior", "--data", data, "--out", model)
    options = ("--scorers", ",".join(OFFLINE), "--coherence-model", "none", "--json")
    (model / "evaluation.json").write_text(
        scores := run_command("evaluate", "infill", data, "--model", model, *options)
    )
    parts = ("--only", "model", "dataset", "--model", model, "--dataset", data, "--name", "mine")
    assert release(*parts, "--package-url", "https://example.org/versebeat.whl")[0] == 0

    card = ModelCard(hub.repos["model", "poets/mine"].files()["README.md"].decode())
    assert f"on {json.loads(scores)['items']} items" in card.text and card.data.eval_results
    fill = pipeline("beat-infill", "poets/mine")
    assert fill("The <110> is calling me home", scorers=OFFLINE)[0]["fills"][0]["beat"] == "110"
    assert fill.prior_file.read_bytes() == (model / "prior.safetensors").read_bytes()
    for name, content in hub.repos["dataset", "poets/mine"].files().items():
        (path := tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    assert not list(tmp_path.glob("clone/*.jsonl")), "dropped lines are not uploaded"
    rows = datasets.load_dataset(str(tmp_path / "clone"), cache_dir=tmp_path / "cache").num_rows
    assert len(rows) == 3 and sum(rows.values()) == (14 if source == "own songs" else 16)
