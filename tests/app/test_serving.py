"""`versebeat app` in a subprocess, with a failed download, a slow download and a restart."""

import threading
from contextlib import contextmanager

import pytest

from tests.loopback_hub import Handler, Hub

CHUNK_BYTES = 11 * 2**20  # The Hub's client writes a file 10 MiB at a time.


class StallingHandler(Handler):
    """Stalls a download after `CHUNK_BYTES` until the server's `unblocked` is set."""

    def send_reply(self, content, status=200, headers=None):
        if self.command != "GET" or len(content) <= CHUNK_BYTES:
            return super().send_reply(content, status, headers)
        super().send_reply(content[:CHUNK_BYTES], status, {**(headers or {}), "Content-Length": len(content)})
        if self.server.unblocked.wait(600):
            self.wfile.write(content[CHUNK_BYTES:])


@pytest.fixture
def slow_hub(save_bert, tmp_path):
    """A loopback Hub with a 13 MB BERT, mostly position embeddings."""
    with Hub() as hub:
        hub.RequestHandlerClass, hub.unblocked = StallingHandler, threading.Event()
        hub.host("poets/tiny", save_bert(tmp_path / "model", max_positions=400_000))
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        yield hub
        hub.unblocked.set()
        hub.shutdown()


@contextmanager
def run_app(run_python, port, hub, home):
    environment = hub.environment(home) | {"HF_HUB_DOWNLOAD_TIMEOUT": "600", "GRADIO_TEMP_DIR": str(home / "gradio")}
    command = ["-m", "versebeat", "app", "--port", str(port)]
    command += ["--scorers", "byt5,prior,masked", "--masked-model", "poets/tiny"]
    home.mkdir(exist_ok=True)
    with run_python(*command, env=environment, cwd=home) as server:
        yield server.stdout.readline().split()[3]


def test_page_recovers_from_failed_download_slow_download_and_restart(
    launch_browser, run_python, slow_hub, find_free_port, tmp_path
):
    port, home = find_free_port(), tmp_path / "home"
    with launch_browser("chromium") as page:
        with run_app(run_python, port, slow_hub, home) as base_url:
            page.load_page(base_url)
            page.paste_lyrics("I follow the river home\nMy zeppelin is waiting")
            page.find_word("river").click()

            slow_hub.fault = (".", 403)
            assert page.run_search()
            page.wait_for_status("write", "masked model could not be downloaded")
            page.save_screenshot("failed-download")

            slow_hub.fault = None
            page.click_element("#find")
            page.wait_for_status("write", "10 MB so far")
            assert page.is_in_view("#quick") and page.is_in_view("#candidates button")
            page.save_screenshot("download")
            with page.open_another_tab():
                page.find_word("home").click()
                page.click_element("#find")
                page.find_element("#candidates button")
            page.click_element("#write-progress button")
            assert page.get_texts("#write-status") == ["Cancelled"] and page.get_candidates()

            page.find_word("follow").click()  # Cancel did not stop the download.
            page.click_element("#find")
            page.wait_until(lambda: page.find_elements("#candidates button"))
            slow_hub.unblocked.set()
            assert (
                page.get_candidates()
                and page.find_elements("#quick[hidden]")
                and page.get_texts("#write-status") == [""]
            )

        page.paste_lyrics("I follow the ocean home", wait=False)
        page.wait_for_status("sheet", "Trying again")
        assert page.download_file("#save").read_text(encoding="utf-8") == "I follow the ocean home"
        with run_app(run_python, port, slow_hub, home):
            assert page.find_word("ocean") and page.get_texts("#sheet-status") == [""]
    assert not [path for path in home.rglob("*") if path.is_file() and b"zeppelin" in path.read_bytes()]
