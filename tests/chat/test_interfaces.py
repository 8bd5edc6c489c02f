"""A chat model through the command line and the pipelines."""

import json

import pytest
from transformers import pipeline

import versebeat.pipelines  # noqa: F401
from versebeat import InputError
from versebeat.pipelines.base import load_pipeline

LINE = "I found your jacket in my car\n<x/x/x/ rhyme=car>"
REPLY = "And wondered where you are"


@pytest.fixture
def chat_options(chat_server):
    chat_server.replies = [REPLY]
    return "--chat-model", "tiny", "--chat-url", chat_server.url


def test_a_command_with_a_chat_model_loads_no_local_model(list_imports, chat_server, chat_options):
    assert list_imports("fill", LINE, "-k", "1", *chat_options).isdisjoint({"torch", "transformers"})
    assert len(chat_server.requests) == 1


def test_fill_and_fit_take_a_chat_model_and_a_brief(cli, chat_server, chat_options):
    assert cli("fill", LINE, "-k", "1", "--brief", "a breakup", *chat_options) == (0, f"{LINE[:29]}\n{REPLY}\n", "")
    assert "a breakup" in chat_server.requests[0]["messages"][1]["content"]
    draft = "And I really wondered where on earth you are"
    (candidate,) = json.loads(cli("fit", draft, "-p", "x/x/x/", "-k", "1", "--json", *chat_options)[1])
    assert (candidate["sequence"], candidate["scorers"]) == (REPLY, ["chat"])


def test_a_parody_takes_a_chat_model_and_a_chosen_word(cli, chat_server, chat_options):
    chat_server.replies = ["Our Priya has burnt all the toast"]
    options = "--theme", "birthday", "--method", "parody", "--choose", "Bonnie=Priya", "--new-rhymes"
    assert cli("transform", "My Bonnie lies over the sea", *options, *chat_options) == (
        0,
        chat_server.replies[0] + "\n",
        "",
    )


def test_a_tune_is_filled_by_the_chat_model(cli, chat_server, chat_options):
    chat_server.replies = ["The road was long\nWe sang a song"]
    status, stdout, _ = cli("fill", "--melody", "4.4", "-k", "1", *chat_options)
    assert (status, stdout.strip()) == (0, chat_server.replies[0])


def test_a_failing_endpoint_is_an_error_and_not_a_fallback(run_failing_command, chat_server, chat_options):
    chat_server.replies = [(401, {})]
    assert "HTTP 401" in run_failing_command("fill", LINE, *chat_options)


def test_without_a_chat_model_the_command_says_how_to_get_better_lines(cli, run_failing_command):
    assert cli("fill", LINE, "--scorers", "prior")[2].count("--chat-model") == 1
    assert cli("fill", "I left my </> here", "--scorers", "prior")[2] == ""
    assert "--chat-model" in run_failing_command("fill", LINE, "--brief", "a breakup")


def test_the_pipeline_takes_arguments_or_variables_and_an_evaluation_takes_neither(chat_server, monkeypatch):
    chat_server.replies = [REPLY]
    fill = pipeline("beat-infill", chat_model="tiny", chat_url=chat_server.url)
    assert fill(LINE, top_k=1, brief="a breakup")[0]["scorers"] == ["chat"]
    monkeypatch.setenv("VERSEBEAT_CHAT_MODEL", "tiny")
    monkeypatch.setenv("VERSEBEAT_CHAT_URL", chat_server.url)
    assert pipeline("beat-infill")(LINE, top_k=1)[0]["scorers"] == ["chat"]
    assert load_pipeline("beat-infill")(LINE, scorers="prior")[0]["scorers"] == ["prior"]
    chat_server.replies, chat_server.requests[:] = [(401, {})], []
    with pytest.raises(InputError, match="HTTP 401"):
        fill([LINE, LINE])
    assert len(chat_server.requests) == 1
