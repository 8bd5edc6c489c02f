"""The chat generator against llama.cpp's server on loopback, with a tiny model of random weights."""

import json
import re
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, suppress

import gguf
import httpx2
import numpy as np
import pytest

pytestmark = pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on PATH")

API_KEY = "test-key"
STARTUP_TIMEOUT_SECONDS = 120
HIDDEN_SIZE = 32
CHAT_TEMPLATE = (
    "{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}"
    "{% if add_generation_prompt %}assistant: {% endif %}"
)
ASCII_GRAMMAR = r"root ::= [ -~\n]{60}"  # llama-server answers HTTP 500 if the sampled bytes are not UTF-8.
LYRICS = "I found your jacket in my car\n<x/x/x/ rhyme=car>"
VALID_LINE = "And wondered where you are"


def write_tiny_model(path):
    """Write a one-layer Llama with a byte vocabulary and seeded random weights."""
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(1)
    writer.add_context_length(8192)
    writer.add_embedding_length(HIDDEN_SIZE)
    writer.add_feed_forward_length(HIDDEN_SIZE)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.UNKNOWN, *[gguf.TokenType.CONTROL] * 2, *[gguf.TokenType.BYTE] * 256])
    writer.add_chat_template(CHAT_TEMPLATE)
    projections = "attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"
    shapes = {f"blk.0.{name}": (HIDDEN_SIZE, HIDDEN_SIZE) for name in projections}
    shapes |= dict.fromkeys(["blk.0.attn_norm", "blk.0.ffn_norm", "output_norm"], (HIDDEN_SIZE,))
    shapes["token_embd"] = (len(tokens), HIDDEN_SIZE)
    generator = np.random.default_rng(0)
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", generator.normal(0, 0.02, shape).astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def wait_until_healthy(process, client, log_path):
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if client.get("/health").is_success:
                return
        time.sleep(0.1)
    pytest.fail(f"llama-server did not start:\n{log_path.read_text(errors='replace')}")


@pytest.fixture
def start_server(tmp_path, monkeypatch):
    """A function that starts `llama-server`, sampling within a GBNF `grammar`, and returns an HTTP client for it."""
    write_tiny_model(tmp_path / "tiny.gguf")
    monkeypatch.setenv("VERSEBEAT_CHAT_API_KEY", API_KEY)
    with ExitStack() as stack:

        def start_process(grammar):
            with socket.create_server(("127.0.0.1", 0)) as listener:
                port = listener.getsockname()[1]
            command = ["llama-server", "--model", tmp_path / "tiny.gguf", "--offline", "--host", "127.0.0.1"]
            command += ["--port", str(port), "--threads", "1", "--parallel", "1", "--seed", "0", "--metrics"]
            command += ["--api-key", API_KEY, "--grammar", grammar]
            log = stack.enter_context((tmp_path / "server.log").open("w"))
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(process.kill)
            headers = {"Authorization": f"Bearer {API_KEY}"}
            client = stack.enter_context(httpx2.Client(base_url=f"http://127.0.0.1:{port}", headers=headers))
            wait_until_healthy(process, client, tmp_path / "server.log")
            return client

        yield start_process


def get_generated_token_count(client):
    return float(re.search(r"^llamacpp:tokens_predicted_total (\S+)", client.get("/metrics").text, re.MULTILINE)[1])


def build_fill_command(client):
    chat_options = "--chat-model", "tiny", "--chat-url", client.base_url.join("/v1")
    return "fill", LYRICS, "--scorers", "prior", "--json", *chat_options


def assert_candidates_pass_check(cli, candidates, tmp_path):
    (template_path := tmp_path / "template.txt").write_text(LYRICS)
    assert candidates
    for candidate in candidates:
        assert cli("check", candidate["sequence"], "--template", template_path)[0] == 0, candidate


def test_only_the_valid_line_of_a_reply_is_returned(cli, start_server, tmp_path):
    client = start_server(f"root ::= {json.dumps(f'Banana pancakes\n---\n{VALID_LINE}')}")
    status, stdout, _ = cli(*build_fill_command(client))
    assert status == 0
    candidates = json.loads(stdout)
    assert [(one["sequence"].splitlines()[1], one["scorers"]) for one in candidates] == [(VALID_LINE, ["chat"])]
    assert_candidates_pass_check(cli, candidates, tmp_path)


def test_random_replies_fall_back_to_local_candidates_with_a_warning(cli, start_server, tmp_path, caplog):
    client = start_server(ASCII_GRAMMAR)
    status, stdout, _ = cli(*build_fill_command(client))
    assert status == 0
    assert get_generated_token_count(client) > 0
    assert "using local models" in caplog.text
    candidates = json.loads(stdout)
    assert {tuple(candidate["scorers"]) for candidate in candidates} == {("prior",)}
    assert_candidates_pass_check(cli, candidates, tmp_path)


def test_an_invalid_api_key_is_a_one_line_error(run_failing_command, start_server, monkeypatch):
    client = start_server(ASCII_GRAMMAR)
    monkeypatch.setenv("VERSEBEAT_CHAT_API_KEY", "invalid-key")
    assert "HTTP 401" in run_failing_command(*build_fill_command(client))
    assert get_generated_token_count(client) == 0
