import json
import subprocess
import sys
from dataclasses import fields

import anyio
import pytest
from mcp import MCPError

import versebeat
from tests.chat_server import run_chat_server
from versebeat.service import FillRequest

pytestmark = pytest.mark.anyio

TUNE = "X:1\nT:Short\nM:4/4\nL:1/4\nK:C\nC | E D F E | G3 C | E D F D | C3 |]\n"
LYRICS = "The rain is on the road\nA lantern by the gate"
TEMPLATE = "I found your jacket in my car\n<x/x/x/x/ rhyme=car>"
ANSWER = "Beside a broken old guitar"
TOOL_NAMES = "scan_lyrics check_lyrics find_rhymes fill_gaps fit_lyrics transform_lyrics read_melody write_melody"
SERVER_OPTIONS = "model chat_model chat_url theme_model sense_model phonemizer scorers generate_kwargs force"


async def call_tool(client, name, *, is_error=False, **arguments):
    result = await client.call_tool(name, arguments)
    (content,) = result.content
    assert result.is_error == is_error, content.text
    assert not is_error or "\n" not in content.text
    return content.text


async def wait_until(predicate):
    with anyio.fail_after(120):
        while not predicate():
            await anyio.sleep(0.05)


async def test_schemas_come_from_the_requests_and_omit_server_options(client):
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert list(tools) == TOOL_NAMES.split()
    assert [name for name, tool in tools.items() if not tool.annotations.read_only_hint] == ["write_melody"]
    for tool in tools.values():
        properties = tool.input_schema["properties"]
        assert not properties.keys() & {*SERVER_OPTIONS.split(), "brief"}
        assert all(entry["description"] for entry in properties.values())
        assert "$ref" not in str(tool.input_schema)
    top_k = next(field for field in fields(FillRequest) if field.name == "top_k")
    expected = {"type": "integer", "default": top_k.default, "description": top_k.doc}
    assert tools["fill_gaps"].input_schema["properties"]["top_k"] == expected


@pytest.mark.parametrize("option", SERVER_OPTIONS.split())
async def test_caller_cannot_set_a_server_option(client, option):
    for name, required in [
        ("fill_gaps", {}),
        ("transform_lyrics", {"theme": "sea"}),
        ("write_melody", {"melody": "6.6", "out": "song.musicxml"}),
    ]:
        error = await call_tool(client, name, is_error=True, text=LYRICS, **required, **{option: "value"})
        assert f"has no argument {option!r}" in error


@pytest.mark.parametrize(
    ("name", "arguments", "expected_cause"),
    [
        ("scan_lyrics", {}, "text: field required"),
        ("scan_lyrics", {"text": 5}, "text: input should be a valid string"),
        ("scan_lyrics", {"text": "rain", "language": "fr"}, "fr"),
        ("fill_gaps", {"text": "a </>", "pronunciations": "words.txt"}, "pronunciations: input should be"),
        ("fill_gaps", {"text": "a </>", "top_k": 0}, "top_k"),
        ("fill_gaps", {"text": "a </>", "brief": "sad"}, "the server's --chat-model"),
        ("check_lyrics", {"text": "rain"}, "exactly one of template, pattern, against and melody"),
        ("check_lyrics", {"text": "rain", "template": TEMPLATE}, "the template has 2"),
        ("check_lyrics", {"text": "rain", "pattern": "/", "verse": 2}, "need melody"),
        ("check_lyrics", {"text": "rain", "pattern": "</ rhyme=train>"}, "in a gap of template"),
        ("fit_lyrics", {"text": "rain", "pattern": "/", "melody": "6.6"}, "exactly one of"),
        ("find_rhymes", {"text": "rain", "limit": 0}, "limit"),
        ("read_melody", {"melody": "missing.mid"}, "cannot read missing.mid"),
        ("read_melody", {"melody": TUNE, "track": 3}, "track"),
        ("write_melody", {"text": "rain", "melody": TUNE, "out": "song.mp3"}, ".abc"),
    ],
)
async def test_bad_input_is_a_one_line_tool_error(client, name, arguments, expected_cause):
    assert expected_cause in await call_tool(client, name, is_error=True, **arguments)
    assert "Traceback" not in client.stderr_path.read_text()


async def test_unknown_tool_is_a_protocol_error(client):
    with pytest.raises(MCPError, match="unknown tool"):
        await client.call_tool("sing", {})


async def test_scan_merges_the_callers_pronunciations_with_the_servers(client):
    text = await call_tool(client, "scan_lyrics", text="[Verse]\ngr8 zorblin", language=None)
    assert text.startswith("line 2: gr8 zorblin\n") and '"zorblin" was guessed' in text
    text = await call_tool(client, "scan_lyrics", text="gr8 zorblin", pronunciations={"zorblin": "guitar"})
    assert text == "line 1: gr8 zorblin\n  /x/  3 syllables"


async def test_check_reports_only_failing_lines(client):
    draft = "I found your jacket in my car\nBeside a broken old canoe"
    assert (await call_tool(client, "check_lyrics", text=draft, template=TEMPLATE)).splitlines() == [
        "1 of 2 lines fit. Change those with a problem.",
        "line 2: Beside a broken old canoe",
        '  problem: "canoe" does not rhyme with "car"',
    ]
    fixed = draft.replace("canoe", "guitar")
    assert await call_tool(client, "check_lyrics", text=fixed, template=TEMPLATE) == "2 of 2 lines fit."
    text = await call_tool(client, "check_lyrics", text="I am walking home", pattern="x/x/")
    assert "expected: x/x/" in text and "try: I'm walking home" in text


async def test_rhymes_are_limited_per_kind(client):
    lines = (await call_tool(client, "find_rhymes", text="light", near=True, limit=3)).splitlines()
    assert [line.partition(" of ")[0] for line in lines] == ["perfect (3", "near (3"]
    words = lines[0].partition(": ")[2].split(", ")
    assert [versebeat.rhyme_kind(word, "light") for word in words] == ["perfect"] * 3


async def test_rhymes_of_a_heteronym_offer_its_other_pronunciation(client):
    note = (await call_tool(client, "find_rhymes", text="wind")).splitlines()[-1]
    pronunciations = json.loads(note.partition("pronunciations=")[2])
    assert " mind," in await call_tool(client, "find_rhymes", text="wind", pronunciations=pronunciations)


async def test_write_melody_follows_the_rules_of_out(client, tmp_path):
    tune, song, other = tmp_path / "tune.abc", tmp_path / "song.abc", tmp_path / "other.abc"
    tune.write_text(TUNE)
    other.write_text("notes")
    arguments = {"text": LYRICS, "melody": str(tune)}
    for _ in range(2):  # An earlier output is replaced.
        assert (await call_tool(client, "write_melody", **arguments, out=str(song))).startswith(f"Wrote {song}")
    assert "lantern" in await call_tool(client, "read_melody", melody=str(song))
    saved = song.read_bytes()
    for changes, expected_cause in [
        ({"out": str(tune)}, "never overwritten"),
        ({"out": str(other)}, "ask the user to start the server with --force"),
        ({"out": str(song), "text": LYRICS.replace("rain", "rain and snow and ice")}, "do not match"),
    ]:
        assert expected_cause in await call_tool(client, "write_melody", is_error=True, **arguments | changes)
    assert (tune.read_text(), other.read_text(), song.read_bytes()) == (TUNE, "notes", saved)


async def test_prompt_contains_the_loop_and_the_arguments(client):
    (prompt,) = (await client.list_prompts()).prompts
    (message,) = (await client.get_prompt(prompt.name, {"brief": "Priya turns {forty}", "form": "CM"})).messages
    assert all(part in message.content.text for part in ("check_lyrics", "Priya turns {forty}", "Form:\nCM"))
    with pytest.raises(MCPError, match="needs a brief"):
        await client.get_prompt(prompt.name, {})


async def test_torch_loads_on_demand_and_prints_to_stderr(start_server):
    async with start_server("--force", mode="legacy") as client:
        (client.directory / "song.abc").write_text("notes")
        await client.list_tools()
        await call_tool(client, "scan_lyrics", text=LYRICS)
        await call_tool(client, "find_rhymes", text="road")
        await call_tool(client, "read_melody", melody=TUNE)
        await call_tool(client, "check_lyrics", text=LYRICS, melody=TUNE)
        await call_tool(client, "write_melody", text=LYRICS, melody=TUNE, out="song.abc")
        assert "lan-tern" in (client.directory / "song.abc").read_text()
        assert "importing torch" not in client.stderr_path.read_text()

        text = await call_tool(client, "fill_gaps", text="I walk the <x/> home <softly>", top_k=2)
        assert versebeat.check(text.splitlines()[0], template="I walk the <x/> home <softly>")["fits"]
        assert "alternative 1:" in text and "made by: prior" in text and "note: not a rhythm" in text
        assert "importing torch" in client.stderr_path.read_text()

        draft = "The rain is on the road\nThere is a lantern by the gate"
        text = await call_tool(client, "fit_lyrics", text=draft, melody="6.6", top_k=1)
        assert versebeat.check_melody(text.partition("\n\n")[0], "6.6")["fits"]


async def test_chat_call_reports_progress_and_can_be_cancelled(start_server):
    with run_chat_server() as endpoint:
        variables = {"VERSEBEAT_CHAT_MODEL": "tiny", "VERSEBEAT_CHAT_URL": endpoint.url}
        async with start_server(**variables, VERSEBEAT_CHAT_API_KEY="secret-key") as client:
            tool = next(tool for tool in (await client.list_tools()).tools if tool.name == "fill_gaps")
            assert f"127.0.0.1:{endpoint.server_port}" in tool.description
            endpoint.replies, values = [ANSWER], []
            endpoint.is_released.clear()

            async def record_progress(value, _total, _message):
                values.append(value)

            async with anyio.create_task_group() as tasks:
                tasks.start_soon(client.call_tool, "fill_gaps", {"text": TEMPLATE}, None, record_progress)
                await wait_until(lambda: endpoint.requests and len(values) > 1)
                assert "1 of 1" in await call_tool(client, "check_lyrics", text=ANSWER, pattern="x/x/x/x/")
                tasks.cancel_scope.cancel()
            assert values == sorted(set(values))

            # The first reply is still withheld, so only a cancelled call can have released the model lock.
            with anyio.fail_after(120):
                assert ANSWER in await call_tool(client, "fit_lyrics", text=ANSWER, pattern="x/x/x/x/", top_k=1)
            endpoint.is_released.set()
            text = await call_tool(client, "fill_gaps", text=TEMPLATE, top_k=1, brief="a touring band")
            assert ANSWER.lower() in text.lower() and "made by: chat" in text
            assert "a touring band" in str(endpoint.requests[-1]["messages"])

            original = "I found your jacket in my car"
            text = await call_tool(
                client, "transform_lyrics", text=original, theme="music", method="parody", alternatives=0
            )
            assert text.startswith(ANSWER) and f"line 1: {original} -> {ANSWER}" in text

            endpoint.replies = [(401, {"error": {"message": "bad key secret-key"}})]
            error = await call_tool(client, "fill_gaps", is_error=True, text=TEMPLATE)
            assert "HTTP 401" in error and "secret-key" not in error + client.stderr_path.read_text()


def test_server_exits_silently_when_stdin_closes():
    command = [sys.executable, "-m", "versebeat", "mcp"]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    assert (result.returncode, result.stdout) == (0, b"")


def test_missing_sdk_names_the_extra():
    code = "import sys; sys.modules['mcp'] = None; from versebeat.cli import main; sys.exit(main(['mcp']))"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert 'pip install ".[mcp]"' in result.stderr
