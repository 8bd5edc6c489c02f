import json
import random
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM, ByT5Tokenizer, pipeline

import versebeat.pipelines  # noqa: F401
from versebeat import scan
from versebeat.eval.infill_items import InfillItem, derive_patterns
from versebeat.modeling.decoding.context import Context, tokenize_line
from versebeat.modeling.prompts import PromptFormat
from versebeat.modeling.shipped import load_shipped_settings
from versebeat.modeling.training.arguments import build_training_arguments, get_device_settings
from versebeat.modeling.training.batches import MaskedBatchDataset, collate_examples, encode_example
from versebeat.modeling.training.masking import Masker, sample_span_length
from versebeat.modeling.training.muon import MuonWithAdamW
from versebeat.modeling.training.recipe import Recipe, load_recipe
from versebeat.modeling.training.run import train_model
from versebeat.prosody.patterns import parse_pattern


@pytest.mark.parametrize("name", ["byt5-b", "byt5-cv", "byt5-b-baseline", "byt5-cv-baseline"])
def test_the_papers_recipes_have_its_settings(name, tmp_path):
    recipe = load_recipe(name)
    assert (recipe.model, recipe.epochs, recipe.batch_size) == ("google/byt5-base", 4, 128)
    assert (recipe.patterns, recipe.blind) == ({"cv" if "cv" in name else "beat": 1.0}, "baseline" in name)
    assert recipe.trainer.items() >= {"learning_rate": 3e-4, "lr_scheduler_type": "cosine", "weight_decay": 0.1}.items()
    assert (recipe.marks_vowels, recipe.partners) == ("cv" in name, "none")
    assert build_training_arguments(recipe, tmp_path, has_validation=False).get_warmup_steps(30_000) == 300


def test_spans_are_geometric_capped_and_never_empty():
    generator = random.Random(0)
    assert {sample_span_length(3, generator) for _ in range(50)} == {1}
    assert {sample_span_length(12, generator) for _ in range(200)} == {1, 2, 3}
    assert sum(sample_span_length(400, generator) for _ in range(4000)) / 4000 == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize("kind", ["beat", "cv"])
def test_an_examples_pattern_is_that_of_its_answer(data, kind):
    examples = Masker(data, "train", Recipe(patterns={kind: 1.0}, rich=True, long_spans=0.5)).sample_examples(
        50, seed=0
    )
    assert [example.pattern for example in examples] == [scan(example.answer)["lines"][0][kind] for example in examples]


def test_each_epoch_masks_new_spans(data):
    masker = Masker(data, "train", Recipe(patterns={"beat": 1.0}, epochs=2))
    batches = MaskedBatchDataset(masker, PromptFormat(), len(masker), 1, 0)
    first, second = ({tuple(filter(None, row)) for row in batches[epoch]["input_ids"].tolist()} for epoch in (0, 1))
    assert len(first & second) < 0.5 * len(first)


def test_two_processes_train_one_model(data, tiny_recipe, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    command = ["-m", "versebeat", "train", tiny_recipe, "--data", data, "--out", tmp_path / "two"]
    result = subprocess.run([*torchrun, *command], capture_output=True, text=True, check=False, timeout=600)
    assert result.returncode == 0, result.stderr[-3000:]
    record = json.loads((tmp_path / "two" / "training.json").read_text())
    assert (record["hardware"][0], record["steps"]) == ("2", 6)


def test_fine_tuning_lowers_the_validation_loss_and_keeps_the_partners(cli, data, tmp_path):
    overrides = ["--set", "trainer.max_steps=4", "--set", "batch_size=8", "--set", "validation_lines=4"]
    assert cli("train", "finetune", "--data", data, "--out", tmp_path / "mine", *overrides)[0] == 0
    before, after = pipeline("beat-infill"), pipeline("beat-infill", model=str(tmp_path / "mine"))
    examples = Masker(data, "validation", Recipe(patterns={"beat": 1.0}, rich=True)).sample_examples(40, seed=0)
    batch = collate_examples(
        [encode_example(example, PromptFormat.from_config(before.model.config)) for example in examples]
    )
    with torch.no_grad():
        assert after.model(**batch).loss < before.model(**batch).loss
    assert after("and my <110> hums", scorers=["byt5", "prior"])[0]["fills"][0]["beat"] == "110"
    assert read_partners(tmp_path / "mine") == SHIPPED_PARTNERS


def read_config(directory):
    return json.loads((directory / "config.json").read_text())


def read_partners(directory):
    return {name: value for name, value in read_config(directory)["versebeat"].items() if name in SHIPPED_PARTNERS}


SHIPPED_PARTNERS = {name: load_shipped_settings()[name] for name in ("masked_model", "writer_model", "ranking")}


def test_a_papers_recipe_has_its_prompt_and_no_partners_whatever_it_starts_from(cli, data, tiny_recipe, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    train_model(load_recipe(str(tiny_recipe), [f"partners={load_recipe('compact').partners}"]), data, first)
    assert read_partners(first) == SHIPPED_PARTNERS
    overrides = ["--set=trainer.max_steps=1", "--set=batch_size=4", "--set=validation_lines=8"]
    assert cli("train", "byt5-cv-baseline", "--model", first, "--data", data, "--out", second, *overrides)[0] == 0
    assert read_partners(second) == {}
    prompt = PromptFormat.from_config(AutoModelForSeq2SeqLM.from_pretrained(second).config)
    ids, mask = prompt.encode_gap(Context(tokenize_line("We, heard"), "!", tokenize_line("sing")), "SVC")
    decode = ByT5Tokenizer().decode
    assert decode(ids) == "We heard <extra_id_0>SVC<extra_id_1> sing<extra_id_2>"
    assert decode([token for token, is_visible in zip(ids, mask, strict=True) if not is_visible]) == "SVC<extra_id_1>"
    (item,) = derive_patterns([InfillItem("We heard", "10", "sing", "it")], "cv")
    fill = pipeline("beat-infill", model=str(second))
    assert fill.registry.checkpoint_scorer.build_prompt(Context(), parse_pattern(item.pattern)) == prompt.encode_gap(
        Context(), "SVC"
    )
    assert fill(item.text, top_k=1)[0]["fills"][0]["beat"] == "10"


def test_the_papers_cv_patterns_write_s_before_an_opening_vowel(make_data):
    data, settings = make_data(["it sat on a mat"]), {"whole_lines": 1.0, "marks_vowels": True}
    cv, beat = (
        Masker(data, "train", Recipe(patterns={kind: 1.0}, **settings)).sample_examples(1, 0)[0]
        for kind in ("cv", "beat")
    )
    assert cv.pattern.count("S") == 3
    assert cv.pattern.startswith("SVCCVCSV")
    line = scan("it sat on a mat")["lines"][0]
    assert (cv.pattern.replace("S", "C"), beat.pattern) == (line["cv"], line["beat"])


def test_a_separate_lm_head_is_saved_as_untied(cli, data, tiny_recipe, tmp_path):
    tied, untied, tuned = tmp_path / "tied", tmp_path / "own", tmp_path / "tuned"
    train_model(load_recipe(str(tiny_recipe)), data, tied)
    train_model(load_recipe(str(tiny_recipe), ["architecture.tie_word_embeddings=false"]), data, untied)
    train_model(load_recipe("finetune", [f"model={untied}", "trainer.max_steps=1", "validation_lines=2"]), data, tuned)
    for directory in (tied, untied, tuned):
        has_head = "lm_head.weight" in load_file(directory / "model.safetensors")
        assert has_head == (directory != tied) == (not read_config(directory)["tie_word_embeddings"])
    saved, model = load_file(tuned / "model.safetensors"), AutoModelForSeq2SeqLM.from_pretrained(tuned)
    assert not model.config.scale_decoder_outputs
    assert torch.equal(model.lm_head.weight, saved["lm_head.weight"])
    assert torch.equal(model.encoder.embed_tokens.weight, saved["shared.weight"])


def test_a_pattern_with_zero_weight_is_omitted_from_the_config(data, tiny_recipe, tmp_path):
    train_model(load_recipe(str(tiny_recipe), ["patterns.beat=0"]), data, tmp_path / "new")
    assert read_config(tmp_path / "new")["versebeat"]["prompt"]["patterns"] == ["cv", "stress"]


@pytest.mark.parametrize(("device", "processes", "use_cpu"), [("mps", 1, False), ("mps", 2, True), (None, 1, True)])
def test_mps_is_used_only_by_a_single_process(monkeypatch, device, processes, use_cpu):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: device and torch.device(device))
    monkeypatch.setenv("WORLD_SIZE", str(processes))
    assert get_device_settings() == {"use_cpu": use_cpu, "bf16": False, "dataloader_pin_memory": False}


def test_one_schedule_drives_both_muon_and_adamw():
    model = torch.nn.Sequential(torch.nn.Embedding(4, 4), torch.nn.Linear(4, 4))
    optimizer = MuonWithAdamW(model, 0.1, 0.1)
    optimizer.load_state_dict(optimizer.state_dict())
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: float(step))
    for should_update in (False, True):
        before = [parameter.clone() for parameter in model.parameters()]
        model(torch.arange(4)).square().sum().backward()
        optimizer.step()
        schedule.step()
        assert [not torch.equal(*pair) for pair in zip(before, model.parameters(), strict=True)] == [should_update] * 3


@pytest.mark.parametrize("written", ["1E-4", "1e-4", "1.e-4", ".1e-3", "0.0001", "+1e-04"])
def test_every_float_notation_is_parsed(written):
    assert load_recipe("finetune", [f"trainer.learning_rate={written}"]).trainer["learning_rate"] == 1e-4


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("epochs=0", "positive number"),
        ("epochs=.inf", "epochs must be a number"),
        ("epoch=1", "unknown settings: epoch"),
        ("batch_size=true", "batch_size must be a whole number"),
        ("model=3", "model must be text"),
        ("patterns={beat: 0}", "share above 0"),
        ("patterns.tune=1", "beat, cv or stress"),
        ("trainer.speed=9", "unknown settings: trainer.speed"),
        ("trainer.max_steps=ten", "trainer.max_steps must be a whole number"),
        ("trainer.learning_rate=-1", "trainer.learning_rate must be a number from 0"),
        ("trainer.learning_rate=.nan", "trainer.learning_rate must be a number"),
        ("trainer.learning_rate=1e30", "lower trainer.learning_rate"),
        ("trainer.report_to=nowhere", "nowhere"),
        ("trainer.lr_scheduler_type=wavy", "wavy"),
        ("trainer.gradient_accumulation_steps=0", "cannot start"),
        ("architecture.d_model=wide", "d_model"),
        ("architecture.layers=2", "unknown settings: architecture.layers"),
        ("adapter.r=4", "needs a causal model"),
    ],
)
def test_an_invalid_recipe_exits_2_with_its_cause(cli, data, tiny_recipe, tmp_path, change, cause):
    status, stdout, stderr = cli("train", tiny_recipe, "--data", data, "--out", tmp_path / "new", "--set", change)
    assert (status, stdout) == (2, "")
    assert cause in stderr.splitlines()[-1]
