import itertools
import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from transformers import pipeline

import versebeat.pipelines  # noqa: F401
from versebeat.modeling.backends.ngram import Trigram
from versebeat.modeling.shipped import SHIPPED_PRIOR
from versebeat.modeling.training.prior import build_prior

OTHER_LINES = [f"and my {noun} {verb} all day" for noun in ("kettle", "neighbour") for verb in ("sings", "leaks")]


def get_probability(path, *words):
    trigram = Trigram.load_file(path)
    return np.exp(trigram.compute_logprobs(*(np.array([trigram.ids[word]]) for word in words)))[0]


@pytest.mark.parametrize("megabytes", [1.0, 0.001, 0.0])
@pytest.mark.parametrize("other_weight", [0, 0.3, 5])
def test_probabilities_sum_to_one_for_every_context_with_or_without_pruning(
    data, make_data, tmp_path, megabytes, other_weight
):
    build_prior({data: 1, make_data(OTHER_LINES): other_weight}, tmp_path / "prior.safetensors", megabytes)
    trigram = Trigram.load_file(tmp_path / "prior.safetensors")
    words = np.arange(trigram.size)
    for context in itertools.product(range(trigram.size), repeat=2):
        scores = trigram.compute_logprobs(*(np.full(trigram.size, word) for word in context), words)
        assert np.exp(scores).sum() == pytest.approx(1, abs=0.09)


def test_a_datasets_influence_follows_its_weight_not_its_size(cli, data, make_data, tmp_path):
    other, output_path, ratios = make_data(OTHER_LINES), tmp_path / "prior.safetensors", []
    for weights in ([9, 1], [1, 1], [1, 9]):
        assert cli("prior", "--data", data, other, "--weights", *weights, "--out", output_path)[0] == 0
        ratios.append(
            get_probability(output_path, "and", "my", "kettle") / get_probability(output_path, "and", "my", "engine")
        )
    assert ratios[0] < 1 < ratios[1] < ratios[2]


def test_only_an_earlier_prior_is_replaced(cli, run_failing_command, data, tmp_path):
    lyrics, weights = tmp_path / "lyrics.txt", tmp_path / "model.safetensors"
    lyrics.write_text("my only copy")
    save_file({"unigram": np.zeros(1)}, weights)
    for path in (lyrics, weights):
        before = path.read_bytes()
        assert "not a verse prior" in run_failing_command("prior", "--data", data, "--out", path)
        assert path.read_bytes() == before
    assert [cli("prior", "--data", data, "--out", f"{tmp_path}/new/")[0] for _ in range(2)] == [0, 0]
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["prior.safetensors"]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        *((f"--megabytes={size}", "megabytes must be a number") for size in ("inf", "nan", "-1", "1e308")),
        *((f"--weights={weight}", "must be a number") for weight in ("inf", "nan", "-1")),
        ("--weights=0", "above 0"),
        ("--weights 1 2", "one number for each"),
    ],
)
def test_a_bad_number_is_refused(run_failing_command, data, tmp_path, option, cause):
    assert cause in run_failing_command("prior", "--data", data, "--out", tmp_path / "prior", *option.split())


def test_the_shipped_prior_is_small_prefers_modern_words_and_has_no_placeholder_names():
    assert SHIPPED_PRIOR.stat().st_size <= 15 * 2**20
    assert get_probability(SHIPPED_PRIOR, "on", "the", "phone") > get_probability(SHIPPED_PRIOR, "on", "the", "lyre")
    for name, context in itertools.product(("tom", "mary"), [("i", "think"), ("i", "told"), ("i", "love")]):
        assert get_probability(SHIPPED_PRIOR, *context, name) < get_probability(SHIPPED_PRIOR, *context, "you") / 100


def test_a_models_own_prior_and_weights_are_used(cli, data, tiny_recipe, tmp_path):
    directory = tmp_path / "mine"
    assert cli("train", tiny_recipe, "--data", data, "--out", directory)[0] == 0
    assert cli("prior", "--data", data, "--out", directory)[0] == 0
    options = ["--model", directory, "--scorers", "byt5,prior", "--gaps", 48, "--save"]
    weights = json.loads(cli("weights", "--data", data, *options)[1])
    fill = pipeline("beat-infill", model=str(directory))
    assert fill.model.config.versebeat["ranking"] == weights
    results = {candidate["fills"][0]["text"] for candidate in fill("and my </x> hums", scorers=["byt5", "prior"])}
    assert len(results & {"engine", "pillow", "ticket", "window"}) >= 3


def test_fine_tuning_keeps_the_starting_models_own_prior(cli, data, tiny_recipe, tmp_path):
    cli("train", tiny_recipe, "--data", data, "--out", tmp_path / "first")
    cli("prior", "--data", data, "--out", tmp_path / "first")
    cli(
        "train",
        "finetune",
        "--model",
        tmp_path / "first",
        "--data",
        data,
        "--out",
        tmp_path / "second",
        "--set=epochs=0.1",
    )
    first, second = ((tmp_path / name / "prior.safetensors").read_bytes() for name in ("first", "second"))
    assert first == second
