"""Files that versebeat 0.1 and 0.2 wrote with `dataset`, `train`, `prior`, `weights --save` and `evaluate infill`."""

import json
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from transformers import AutoConfig, ByT5Tokenizer, pipeline

import versebeat.pipelines  # noqa: F401
from versebeat.modeling.backends.ngram import Trigram
from versebeat.modeling.corpus import compute_source_digest, read_split
from versebeat.modeling.decoding.context import Context, tokenize_line
from versebeat.modeling.decoding.scorers.ranking import compute_feature_weights
from versebeat.modeling.prompts import PromptFormat
from versebeat.modeling.training.adapter import read_passages
from versebeat.modeling.training.recipe import load_recipe
from versebeat.modeling.training.run import train_model

RELEASE_0_1 = Path(__file__).parent / "data" / "versebeat-0.1"
MODEL_0_1 = RELEASE_0_1 / "model"
RELEASE_0_2 = RELEASE_0_1.with_name("versebeat-0.2")
RELEASES = pytest.mark.parametrize("release", [RELEASE_0_1, RELEASE_0_2], ids=lambda path: path.name)


def read_settings(directory):
    return AutoConfig.from_pretrained(directory).versebeat


def test_a_checkpoint_uses_its_own_prior_and_weights_and_no_partner_models():
    fill = pipeline("beat-infill", model=str(MODEL_0_1))
    results = fill("and my <1010> hums")
    assert {candidate["fills"][0]["beat"] for candidate in results} == {"1010"}
    assert {candidate["fills"][0]["text"] for candidate in results} & {"engine", "window"}
    assert sorted(results[0]["scorers"]) == ["byt5", "prior"]
    weights = compute_feature_weights(fill.registry.ranking["beat"], ["byt5", "prior"])
    assert weights.items() >= read_settings(MODEL_0_1)["weights"]["byt5+prior"].items()


def test_a_checkpoint_keeps_its_prompt_even_when_fine_tuned(tmp_path):
    train_model(
        load_recipe("finetune", [f"model={MODEL_0_1}", "trainer.max_steps=1"]),
        RELEASE_0_1 / "dataset",
        tmp_path / "new",
    )
    decode = ByT5Tokenizer().decode
    for directory in (MODEL_0_1, tmp_path / "new"):
        prompt = PromptFormat.from_config(AutoConfig.from_pretrained(directory))
        ids, mask = prompt.encode_gap(Context(tokenize_line("We heard"), "", tokenize_line("sing")), "SVC")
        assert decode(ids) == "We heard <extra_id_0>CVC<extra_id_1> sing<extra_id_2>"
        assert decode([token for token, is_visible in zip(ids, mask, strict=True) if not is_visible]) == "CVC"
    assert read_settings(tmp_path / "new")["weights"] == read_settings(MODEL_0_1)["weights"]


def test_a_prior_returns_its_original_probability():
    trigram = Trigram.load_file(MODEL_0_1 / "prior.safetensors")
    words = (np.array([trigram.ids[word]]) for word in ("and", "my", "engine"))
    assert trigram.compute_logprobs(*words) == pytest.approx([-1.84])


def test_a_dataset_without_a_theme_column_is_read_for_adapter_training():
    assert {passage.theme for passage in read_passages(RELEASE_0_1 / "dataset", "train")} == {""}


def test_a_pronunciation_file_is_applied(cli):
    status, stdout, _ = cli("scan", "the wind is gr8 zorblat", "--pronunciations", RELEASE_0_1 / "words.txt", "--json")
    assert status == 0
    line_json = json.dumps(json.loads(stdout)["lines"][0])
    assert all(phonemes in line_json for phonemes in ("G R EY1 T", "Z AO1 R B L AE2 T", "W IH1 N D"))


@RELEASES
def test_every_stored_tensor_is_loaded(release):
    loaded = pipeline("beat-infill", model=str(release / "model")).model.state_dict()
    stored = load_file(release / "model/model.safetensors")
    assert len(stored) > 20 and all(loaded[name].equal(tensor) for name, tensor in stored.items())


@RELEASES
def test_every_stored_row_is_read_and_gives_the_stored_priors_vocabulary(cli, release, tmp_path):
    for split, size in json.loads((release / "dataset/report.json").read_text())["splits"].items():
        assert len(read_split(release / "dataset", split, ["text", "words", "word_cv"])) == size["lines"]
    assert cli("prior", "--data", release / "dataset", "--out", tmp_path)[0] == 0
    stored, rebuilt = (
        Trigram.load_file(directory / "prior.safetensors") for directory in (release / "model", tmp_path)
    )
    assert stored.ids == rebuilt.ids


@RELEASES
def test_a_stored_model_and_dataset_can_be_released(cli, release, tmp_path):
    parts = ("--only", "model", "dataset", "--model", release / "model", "--dataset", release / "dataset")
    target = ("--org", "poets", "--package-url", "https://example.org/versebeat.whl", "--dry-run", "--out", tmp_path)
    assert cli("release", *parts, *target)[0] == 0
    card = ModelCard.load(tmp_path / "byt5-beat/README.md")
    assert "| trainer.max_steps |" in card.text
    assert bool(card.data.eval_results) == (release / "model/evaluation.json").exists()


def test_a_version_2_checkpoint_keeps_its_settings_and_the_scores_that_its_release_gave():
    fill = pipeline("beat-infill", model=str(RELEASE_0_2 / "model"))
    assert PromptFormat.from_config(fill.model.config) == PromptFormat(("beat", "cv"), False, True, True, True)
    scores = {candidate["fills"][0]["text"]: candidate["score"] for candidate in fill("and my <1010> hums")}
    assert scores["window"] == pytest.approx(0.943, abs=0.01)


def test_the_digests_that_version_0_2_recorded_still_match(cli):
    model, dataset = RELEASE_0_2 / "model", RELEASE_0_2 / "dataset"
    assert compute_source_digest(dataset) == json.loads((model / "training.json").read_text())["dataset_digest"]
    report = json.loads(cli("evaluate", "infill", dataset, "--model", model, "--coherence-model", "none", "--json")[1])
    stored = json.loads((model / "evaluation.json").read_text())
    assert (report["digest"], report["rows"]["poets"]) == (stored["digest"], stored["rows"]["poets"])
