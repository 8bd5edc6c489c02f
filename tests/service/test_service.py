"""The service, and what its adapters must report."""

import json
import subprocess
import sys
from dataclasses import fields

import pytest
import torch
from pydantic import TypeAdapter

from versebeat import InputError
from versebeat.pipelines.base import load_pipeline
from versebeat.service import FillRequest, FitRequest, LocalModels, Service, TransformRequest
from versebeat.utils.errors import CancelledError

LINE = "I walk the <x/> home"
PARTLY_REPAIRABLE = "I am waiting by the river\nNo"
PATTERNS = ["x/x/x/x", "x/x/x/x/x/x/x/x/x/x/"]

REJECTING_MAIN = """
import sys
from versebeat.cli import main

commands = [
    ["fill", "no gap"],
    ["fill", "a <x/>", "--theme", " "],
    ["fill", "a <x/>", "--temperature", "-1"],
    ["fill", "a <x/>", "--new-verse"],
    ["fit", "the rain", "-p", "1x2"],
    ["transform", "the rain", "--theme", "sea", "--alternatives", "99"],
    ["transform", "the rain", "--theme", "sea", "--choose", "river=rocket"],
    ["transform", "the <x/>", "--theme", "sea", "--method", "parody"],
]
print(*{main(command) for command in commands}, *{"torch", "transformers", "gradio"} & sys.modules.keys())
"""


@pytest.fixture(scope="module")
def fill():
    return load_pipeline("beat-infill", scorers="prior")


def test_invalid_input_is_rejected_before_torch_is_imported():
    process = subprocess.run([sys.executable, "-c", REJECTING_MAIN], capture_output=True, text=True, check=True)
    assert (process.stdout.split(), process.stderr.count("versebeat: error:")) == (["2"], 8)


@pytest.mark.parametrize("request_class", [FillRequest, FitRequest, TransformRequest])
def test_request_has_a_json_schema_that_describes_every_field(request_class):
    properties = TypeAdapter(request_class).json_schema()["properties"]
    assert {name for name, schema in properties.items() if schema.get("description")} == {
        field.name for field in fields(request_class)
    }


def test_result_equals_the_pipelines_and_the_t5_is_loaded_only_if_used(fill, monkeypatch):
    assert Service().fill_gaps(FillRequest(text=LINE, scorers="byt5")) == fill(LINE, scorers="byt5")
    monkeypatch.setattr("transformers.T5ForConditionalGeneration.from_pretrained", lambda *_, **__: pytest.fail("T5"))
    candidates = Service().fill_gaps(FillRequest(text=LINE, scorers="prior"))
    assert len(candidates) == 5 and json.loads(json.dumps(candidates)) == fill(LINE)


def test_progress_callback_cancels_a_request(fill):
    steps = []

    def cancel_request(*step):
        steps.append(step)
        raise CancelledError

    with pytest.raises(CancelledError):
        fill.service.fit_lyrics(FitRequest(text=PARTLY_REPAIRABLE, pattern=PATTERNS, scorers="prior"), cancel_request)
    assert steps == [(1, 2)]


def test_default_device_is_the_accelerator(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("meta"))
    assert (LocalModels().registry.device.type, LocalModels(device="cpu").registry.device.type) == ("meta", "cpu")


@pytest.mark.parametrize("command", [["fill", LINE], ["transform", "the rain", "--theme", "sea", "--method", "parody"]])
def test_invalid_device_is_one_error_line(run_failing_command, command):
    assert "device nonsense" in run_failing_command(*command, "--device", "nonsense")


def test_error_keeps_advice_apart_from_its_message():
    with pytest.raises(InputError) as caught:
        Service().transform_lyrics(
            TransformRequest(text="We carry the lantern home tonight", theme="mar", language="pt")
        )
    assert caught.value.message == "the text looks English, not Portuguese"
    assert str(caught.value) == f"{caught.value.message}: use --lang en, or language='en'"


def test_unrepaired_line_is_reported_by_the_pipeline_and_the_command(fill, cli, caplog):
    candidate = fill(PARTLY_REPAIRABLE, fit=PATTERNS)[0]
    (message,) = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert message == f"versebeat: line 2 keeps its original words: {candidate['errors'][0]['message']}"
    result = cli("fit", PARTLY_REPAIRABLE, "-p", PATTERNS[0], "-p", PATTERNS[1], "--scorers", "prior", "-k", 1)
    assert (result[0], result[1].splitlines()[1], result[2]) == (1, "No", message + "\n")


def test_unchanged_parody_line_makes_the_command_exit_with_1(cli, monkeypatch):
    result = {"text": "the rain", "replacements": [], "errors": [{"line": 0, "message": "no words were found"}]}
    monkeypatch.setattr(Service, "transform_lyrics", lambda *_: result)
    expected = (1, "the rain\n", "versebeat: line 1 keeps its original words: no words were found\n")
    assert cli("transform", "the rain", "--theme", "sea", "--method", "parody") == expected


def test_check_command_verifies_a_template(cli, run_failing_command, tmp_path):
    (template := tmp_path / "template.txt").write_text("I saw <x/ rhyme=light>\nAnd went <x/>")
    (lyrics := tmp_path / "lyrics.txt").write_text("I saw the moon\nAnd went away")
    report = 'line 1  I saw the moon\n"moon" does not rhyme with "light"\n\nline 2  And went away\nfits\n'
    assert cli("check", "-f", lyrics, "--template", template) == (1, report, "")
    assert cli("check", "I saw the night\nAnd went away", "--template", template)[0] == 0
    assert "the template has 2" in run_failing_command("check", "I saw the night", "--template", template)
    assert "--mend needs" in run_failing_command("check", "-f", lyrics, "--template", template, "--mend")
