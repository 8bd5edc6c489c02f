import os
import subprocess
import sys
import tempfile
import threading

import pytest
from hypothesis import settings

from tests.loopback_hub import HUB_VARIABLE_PREFIXES, Hub

# No test sees the caller's Hub settings, token or models. Child processes share the word tables' cache.
SCRATCH = tempfile.TemporaryDirectory(prefix="versebeat-tests-")
for variable in [name for name in os.environ if name.startswith((*HUB_VARIABLE_PREFIXES, "VERSEBEAT_CHAT_"))]:
    del os.environ[variable]
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HOME": f"{SCRATCH.name}/hub", "VERSEBEAT_CACHE": f"{SCRATCH.name}/cache"}
# The tests already run in a process for each core.
os.environ["OMP_NUM_THREADS"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys):
    """Run a command in this process, and return its exit status, stdout and stderr."""
    from versebeat.cli import main

    def run_command(*arguments):
        capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit_signal:
            status = exit_signal.code
        return status, *capsys.readouterr()

    return run_command


@pytest.fixture
def run_failing_command(cli):
    """Run a command that must exit with status 2, and return its one-line error."""

    def run_failing_command(*arguments):
        status, stdout, stderr = cli(*arguments)
        assert (status, stdout, stderr.count("\n")) == (2, "", 1)
        return stderr

    return run_failing_command


@pytest.fixture
def list_imports():
    """Run the command line in a new process, and return the packages that it imported."""

    def list_imports(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "versebeat", *arguments]
        log = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stderr
        return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}

    return list_imports


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A new loopback Hub that this process uses too, with the token and an empty cache."""
    from huggingface_hub import constants, hf_api
    from huggingface_hub.utils import _http
    from transformers import dynamic_module_utils

    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in server.environment(tmp_path / "home").items():
            monkeypatch.setenv(name, value)
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        settings = {"ENDPOINT": server.url, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_OFFLINE": False}
        settings |= {"HF_HUB_CACHE": str(tmp_path / "home/hub"), "HF_TOKEN_PATH": str(tmp_path / "home/token")}
        for name, value in (settings | {"HF_HUB_DISABLE_XET": True, "HF_HUB_DISABLE_TELEMETRY": True}).items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None)
        monkeypatch.setattr(dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "home/modules"))
        monkeypatch.setattr(_http.time, "sleep", lambda _: None)  # Skip every retry backoff.
        yield server
        server.shutdown()
