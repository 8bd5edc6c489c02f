"""A whole release and every code block of its cards, with the real clients in new processes."""

import os
import re
import subprocess
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

from versebeat.modeling.backends.masked import DEFAULT_MASKED_MODELS
from versebeat.modeling.shipped import SHIPPED_MODEL
from versebeat.modeling.theme import DEFAULT_EMBEDDERS

# Without this, `datasets` queries the dataset viewer on a second host.
PREAMBLE = "import sys, datasets; datasets.config.USE_PARQUET_EXPORT = False"
ASSERTIONS = """
import versebeat
assert versebeat.__file__.startswith(sys.argv[1]), "the released wheel is the one in use"
released, tuned = (pipeline("beat-infill", model=name) for name in ("poets/byt5-beat", "me/my-byt5-beat"))
assert tuned("The <110> is calling me home")[0]["fills"][0]["beat"] == "110"
assert not tuned.model.shared.weight.equal(released.model.shared.weight)
assert "my-byt5-beat" in str(tuned.prior_file)
from_trainer = pipeline("beat-infill", model="my-byt5")
assert from_trainer("The <110> is calling me home")[0]["fills"][0]["beat"] == "110"
assert all(weights.isfinite().all() for weights in from_trainer.model.parameters())
assert not from_trainer.model.shared.weight.equal(released.model.shared.weight)
"""


def test_a_release_is_used_by_name_as_its_cards_say(hub, dataset, tiny_bert, tiny_writer, tmp_path):
    hub.host("tiny/base", tiny_writer / "base")
    hub.host(DEFAULT_MASKED_MODELS["pt"], tiny_bert)
    hub.host(DEFAULT_EMBEDDERS["pt"], tiny_bert)
    hub.host("google-t5/t5-base", SHIPPED_MODEL)
    (tmp_path / "my-lyrics").mkdir()
    song = [
        f"The {subject} goes past the {location}\n"
        for subject in ("boat", "crow", "wind")
        for location in ("hill", "gate", "mill")
    ]
    (tmp_path / "my-lyrics/song.txt").write_text("".join(song))
    site = tmp_path / "site"
    environment = hub.environment(tmp_path / "fresh") | {
        "PIP_TARGET": str(site),
        "PIP_NO_INDEX": "1",
        "PIP_NO_DEPS": "1",
    }
    environment |= {"PYTHONPATH": str(site), "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run_process(*command, cwd=tmp_path, env=environment):
        process = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=900)
        assert process.returncode == 0, process.stderr[-4000:]
        return process.stdout

    options = ("--org", "poets", "--dataset", dataset, "--writer", tiny_writer / "adapter", "--demo")
    released = run_process(
        sys.executable, "-m", "versebeat", "release", *options, env=hub.environment(tmp_path / "fresh")
    )
    assert len(released.splitlines()) == 9
    cards = [repo.files()["README.md"].decode() for (_, name), repo in hub.repos.items() if name.startswith("poets/")]
    assert any("This model is compact, and was trained from scratch" in card for card in cards)
    blocks = dict.fromkeys(block for card in cards for block in re.findall(r"```(\w*)\n(.*?)```", card, re.DOTALL))
    assert {language for language, _ in blocks} == {"bash", "python"}
    run_process("bash", "-ec", "".join(code for language, code in blocks if language == "bash"))

    # The first block to run is one documented to need no import.
    python = sorted((code for language, code in blocks if language == "python"), key=lambda code: "trust_" not in code)
    stdout = run_process(sys.executable, "-c", "\n".join([PREAMBLE, *python, ASSERTIONS]), site)
    assert "{'exact': 0.5, 'levenshtein': 0.9}" in stdout and "{'coherence': " in stdout
    assert "The ferry leans against the rain 1" in stdout and stdout.count("is calling me home") == 4
    assert "I left the porch light on all night" in stdout
    assert any("song-writer/resolve/" in request and "adapter_model" in request for request in hub.requests)

    space = snapshot_download("poets/versebeat-demo", repo_type="space", local_dir=tmp_path / "space")
    code = "import app, gradio, versebeat; assert isinstance(app.demo, gradio.Blocks); print(versebeat.__file__)"
    assert run_process(sys.executable, "-c", code, cwd=space).startswith(str(space))
