"""The page with a chat model on loopback."""

from concurrent.futures import ThreadPoolExecutor, wait
from urllib.request import urlopen

import pytest

from tests.chat_server import run_chat_server
from versebeat.app import build_app
from versebeat.app.dispatcher import create_request_handler
from versebeat.app.shared_service import SharedService
from versebeat.modeling.backends.chat import ChatModel
from versebeat.service import LocalModels, Service

KEY = "test-key-31415"
FIRST_LINE, SECOND_LINE = "I found your jacket in my car", "And wondered where tonight you are"
LYRICS = f"{FIRST_LINE}\n<x/x/x/x/ rhyme=car>"
SEARCH = {"selection": None, "constraints": {"pattern": "", "rhyme": ""}, "count": 1, "quick": False}


@pytest.fixture
def chat_server():
    with run_chat_server() as server:
        server.replies = [SECOND_LINE]
        yield server


def create_handler(chat_server, **models):
    service = Service(LocalModels(**models), ChatModel("tiny", chat_server.url))
    return create_request_handler(SharedService(service, ["prior"], "a default brief"))


def test_page_writes_with_the_chat_model_that_the_variables_name(
    chat_server, launch_browser, find_free_port, monkeypatch
):
    for name, value in {"MODEL": "tiny", "URL": chat_server.url, "API_KEY": KEY}.items():
        monkeypatch.setenv(f"VERSEBEAT_CHAT_{name}", value)
    app = build_app()
    base_url = app.launch(server_port=find_free_port(), prevent_thread_lock=True, quiet=True)[1]
    with launch_browser("chromium") as page:
        page.load_page(base_url)
        page.paste_lyrics(LYRICS)
        page.type_text("brief", "Priya runs marathons")
        assert f"tiny at 127.0.0.1:{chat_server.server_port}" in page.get_texts("#write-destination")[0]
        assert page.is_in_view("#write-destination") and not chat_server.requests

        assert page.run_search() == [SECOND_LINE] and page.get_texts("#write-status") == [""]
        assert "Priya runs marathons" in chat_server.requests[0]["messages"][1]["content"]
        page.save_screenshot("chat")

        chat_server.replies, chat_server.requests = [(401, {"error": {"message": f"bad key {KEY}"}})], []
        page.click_element("#find")
        page.wait_for_status("write", "HTTP 401")
        assert len(chat_server.requests) == 1 and KEY not in page.browser.page_source

        chat_server.is_released.clear()
        page.click_element("#find")
        page.wait_for_status("write", "Waiting for tiny")
        page.click_element("#write-progress button")
        assert page.get_texts("#write-status") == ["Cancelled"]

        song_file = page.download_file("#save")
        page.create_song()
        page.open_file(song_file)
        page.wait_until(lambda: page.get_value("brief") == "Priya runs marathons")
        with urlopen(f"{base_url}config", timeout=60) as config:
            assert KEY not in config.read().decode() + song_file.read_text(encoding="utf-8")
        page.assert_no_errors_or_external_requests()
    app.close(verbose=False)


@pytest.mark.parametrize("action", ["fill", "verse", "mend", "transform"])
def test_chat_request_loads_no_local_model(chat_server, action):
    loads, line = [], "I left my jacket in the car"
    selection = {"line": 0, "start": 0, "end": len(line)}
    song = {"text": line, "theme": "night", "method": "parody", "strength": 1, "include": ""}
    request = SEARCH | {"selection": selection, "constraints": {"pattern": "x/x/x/x/", "rhyme": ""}}
    if action == "mend":
        song["text"] = line = "I went and left my jacket in the car"
        selection["end"], chat_server.replies = len(line), ["I left my jacket in the car"]
    elif action == "verse":
        del request["constraints"]
    elif action == "transform":
        request, chat_server.replies = {}, ["I saw the moonlight on a star"]
    response = create_handler(chat_server, before_load=lambda: loads.append(action))(
        {"action": action, "song": song | {"changes": [], "lockedWords": []}, **request}
    )
    assert (response.get("candidates") or response.get("changes")) and not response["notice"], response
    assert not loads and "a default brief" in chat_server.requests[0]["messages"][1]["content"]


def test_fallback_to_local_models_gives_a_notice(chat_server):
    chat_server.replies = ["No"]
    response = create_handler(chat_server)({"action": "fill", "song": {"text": LYRICS}, **SEARCH})
    assert response["candidates"] and response["notice"] == "local models wrote these words, instead of tiny"


def test_cancelled_request_ends_while_the_endpoint_hangs(chat_server):
    chat_server.is_released.clear()
    handle_request = create_handler(chat_server)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(handle_request, {"action": "fill", "job_id": "a", "song": {"text": LYRICS}, **SEARCH})
        while not wait([future], 0.05).done:
            if chat_server.requests:
                handle_request({"action": "cancel", "job_id": "a"})
    assert (future.result()["code"], len(chat_server.requests)) == ("cancelled", 1)


def test_brief_needs_a_chat_model(run_failing_command):
    assert "--chat-model" in run_failing_command("app", "--brief", "a birthday")
