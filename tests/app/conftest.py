"""Fixtures that serve the page from `build_app`, as a Space does, and drive it in headless browsers."""

import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from string import ascii_lowercase
from types import SimpleNamespace

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import WebDriverWait
lazy import torch
lazy from transformers import BertConfig, BertForMaskedLM, BertTokenizer
lazy from wordfreq import top_n_list

from versebeat import InputError
from versebeat.app import build_app
from versebeat.lyrics.sheet import Sheet
from versebeat.service import FillRequest, LocalModels, Service
lazy from versebeat.modeling import theme

REPLACEMENTS = {"lantern": ["rocket", "comet"], "river": ["planet", "orbit"], "rain": ["moon", "star"]}
SCORERS = ["byt5", "prior"]
TUNE_ABC = """X:1
T:Ferry
M:4/4
L:1/4
Q:1/4=480
K:C
G | c G E G | c d e2 | z3 G | d G F G | d e c2 | z4 |]
"""
VIEWPORT_SIZES = {"desktop": (1360, 860), "phone": (390, 760)}
TIMEOUT_SECONDS = 180
CHROMIUM_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --mute-audio --window-size=1400,1000"""
INSTRUMENTATION = Path(__file__).with_name("instrumentation.js").read_text(encoding="utf-8")


class FakeTransformModels(LocalModels):
    """The shipped models, and placeholders for word substitution. Loading those for Portuguese fails."""

    def load_substitution_models(self, code):
        if code == "pt":
            raise InputError("cannot download it: run versebeat transform --lang pt --model another")
        return SimpleNamespace(load_models=lambda language: None)


class FakeTransformService(Service):
    """Replaces words from `REPLACEMENTS`, records its `calls`, and blocks at 50% progress until `unblocked` is set."""

    def __init__(self):
        super().__init__(FakeTransformModels())
        self.calls, self.is_running, self.unblocked = [], False, threading.Event()
        self.unblocked.set()

    def transform_lyrics(self, request, progress=None):
        if request.method == "parody":
            return super().transform_lyrics(request, progress)
        self.calls.append(vars(request))
        self.is_running = True
        try:
            while not self.unblocked.wait(0.02):
                progress(1, 2)
        finally:
            self.is_running = False
        replacements = [
            {"line": line_index, "start": word.start, "end": word.end, "original": word.text}
            | {"replacement": REPLACEMENTS[word.text][0], "alternatives": REPLACEMENTS[word.text][1:]}
            for line_index, line in enumerate(Sheet(request.text).lines)
            for word in line.words
            if word.text in REPLACEMENTS.keys() - request.locked_words and line_index not in request.locked_lines
        ]
        return {"replacements": replacements}


@pytest.fixture(scope="session")
def fake_transform():
    """The service behind the page."""
    return FakeTransformService()


@pytest.fixture
def tune_file(tmp_path):
    """Two lines of eight notes."""
    (path := tmp_path / "ferry.abc").write_text(TUNE_ABC)
    return path


@pytest.fixture(scope="session")
def save_bert():
    """Return a function that saves a randomly initialized BERT whose vocabulary is letters and frequent words."""

    def save_bert(directory, max_positions=64):
        letters = [prefix + letter for prefix in ("", "##") for letter in ascii_lowercase]
        common = [word for word in top_n_list("en", 1500) if word.isalpha() and len(word) > 1]
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *common, *letters]
        sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
        torch.manual_seed(0)
        config = BertConfig(vocab_size=len(words), max_position_embeddings=max_positions, **sizes)
        BertForMaskedLM(config).save_pretrained(directory)
        BertTokenizer({word: index for index, word in enumerate(words)}).save_pretrained(directory)
        return directory

    return save_bert


@pytest.fixture(scope="session")
def tiny_bert(save_bert, tmp_path_factory):
    return str(save_bert(tmp_path_factory.mktemp("bert")))


@pytest.fixture
def tiny_embedder(tiny_bert, monkeypatch):
    """Replace the default theme model with `tiny_bert`."""
    monkeypatch.setitem(theme.DEFAULT_EMBEDDERS, "en", tiny_bert)
    theme.load_embedder.cache_clear()
    yield
    theme.load_embedder.cache_clear()


@pytest.fixture(scope="session")
def find_free_port():
    def find_free_port():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return listener.getsockname()[1]

    return find_free_port


@pytest.fixture(scope="session")
def run_python():
    """Return a context manager that runs Python with `arguments`, and kills it on exit or on a timeout."""

    @contextmanager
    def run_python(*arguments, **options):
        with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True, **options) as process:
            watchdog = threading.Timer(4 * TIMEOUT_SECONDS, process.kill)
            watchdog.start()
            try:
                yield process
            finally:
                watchdog.cancel()
                process.kill()

    return run_python


class Page:
    """Page object: user actions and queries on the app in one browser."""

    def __init__(self, browser, download_directory):
        self.browser, self.download_directory, self.base_url = browser, download_directory, None

    def load_page(self, base_url=None):
        self.base_url = base_url or self.base_url
        self.browser.get(self.base_url)
        self.find_element("#versebeat:not([inert])")
        self.run_script(INSTRUMENTATION)
        self.wait_until_idle()

    @contextmanager
    def open_another_tab(self):
        first_tab = self.browser.current_window_handle
        self.browser.switch_to.new_window("tab")
        try:
            self.load_page()
            yield
        finally:
            self.browser.close()
            self.browser.switch_to.window(first_tab)

    def save_screenshot(self, name):
        """Save a screenshot if `VERSEBEAT_SCREENSHOTS` names a directory."""
        if directory := os.environ.get("VERSEBEAT_SCREENSHOTS"):
            self.browser.save_screenshot(f"{directory}/{self.browser.name}-{name}.png")

    def set_viewport(self, size):
        width, height = VIEWPORT_SIZES[size]
        if self.browser.name == "firefox":
            tab = self.browser.current_window_handle
            self.browser.browsing_context.set_viewport(context=tab, viewport={"width": width, "height": height})
        else:
            metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": size == "phone"}
            self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def run_script(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def wait_until(self, condition):
        try:
            wait = WebDriverWait(self.browser, TIMEOUT_SECONDS, 0.03, [StaleElementReferenceException])
            return wait.until(lambda _: condition())
        except TimeoutException:
            statuses = self.get_texts(".status:not(:empty)")
            raise AssertionError(f"timed out with statuses={statuses} and lyrics={self.lyrics!r}") from None

    def wait_until_idle(self):
        """Wait until the song is rendered and saved."""
        self.find_element("#versebeat:not(.stale, .unsaved)")

    def find_elements(self, selector):
        return self.browser.find_elements("css selector", selector)

    def find_element(self, selector):
        return self.wait_until(lambda: self.find_elements(selector))[0]

    def get_texts(self, selector):
        return self.run_script(
            "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)", selector
        )

    def wait_for_texts(self, selector, expected):
        self.wait_until(lambda: self.get_texts(selector) == expected)

    def wait_for_status(self, name, fragment):
        self.wait_until(lambda: fragment in self.get_texts(f"#{name}-status")[0])

    def click_element(self, selector, text=None):
        script = """return [...document.querySelectorAll(arguments[0])].find((node) =>
            node.checkVisibility() && !node.disabled && [node.textContent, null].includes(arguments[1]))"""
        self.wait_until(lambda: (node := self.run_script(script, selector, text)) and not node.click())

    def find_word(self, text, line=None):
        row = ".line" if line is None else f'.line[data-line="{line}"]'
        return self.find_element(f'#versebeat:not(.stale) {row} .word[data-word="{text}"]')

    def select_line(self, line_index):
        self.click_element(f'#versebeat:not(.stale) .line[data-line="{line_index}"] .number')

    def get_value(self, name):
        return self.find_element(f"#{name}").get_property("value")

    @property
    def lyrics(self):
        return self.get_value("lyrics")

    def type_text(self, name, text):
        field = self.find_element(f"#{name}")
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(text or Keys.BACKSPACE)

    def press_keys(self, *keys, modifier=None):
        chain = ActionChains(self.browser, 0)
        (chain.key_down(modifier).send_keys(*keys).key_up(modifier) if modifier else chain.send_keys(*keys)).perform()

    def paste_lyrics(self, text, wait=True):
        self.run_script("pasteLyrics(arguments[0])", text)
        if wait:
            self.wait_until_idle()

    def run_search(self, button="#find"):
        """Click `button`, and return the inserted words of each candidate."""
        self.click_element(button)
        return self.get_candidates()

    def get_candidates(self):
        self.find_element("#write-progress[hidden]")
        assert self.find_elements("#candidates button"), self.get_texts("#write-status")
        return self.run_script("""return [...document.querySelectorAll("#candidates button")].map((button) =>
            [...button.querySelectorAll("mark")].map((mark) => mark.textContent).join("\\n"))""")

    def run_transform(self, theme="space"):
        self.click_element("#tab-transform")
        self.type_text("new-theme", theme + Keys.ENTER)
        self.wait_for_status("transform", "changed")
        self.wait_until_idle()

    def open_file(self, path):
        self.find_element("#file").send_keys(str(path))

    def download_file(self, button):
        """Click `button`, and return the path of the downloaded file."""
        for path in self.download_directory.iterdir():
            path.unlink()
        self.click_element(button)

        def find_completed_download():
            files = list(self.download_directory.iterdir())
            is_complete = len(files) == 1 and files[0].suffix not in ("", ".part", ".crdownload")
            return is_complete and not files[0].name.startswith(".") and files[0].stat().st_size and files[0]

        return self.wait_until(find_completed_download)

    def create_song(self):
        self.run_script("document.getElementById('new-song').click()")
        self.wait_until_idle()

    def is_in_view(self, selector):
        """Return whether the center of the element is in the viewport and not covered."""
        script = """const box = arguments[0].getBoundingClientRect();
            return arguments[0].contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))"""
        return self.run_script(script, self.find_element(selector))

    def assert_no_errors_or_external_requests(self):
        assert self.run_script("return uncaughtErrors.splice(0)") == []
        requested_urls = self.run_script("return performance.getEntriesByType('resource').map((entry) => entry.name)")
        assert requested_urls and all(url.startswith((self.base_url, "blob:", "data:")) for url in requested_urls)


def _start_chromium(download_directory):
    binary, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("chromium and chromedriver are not both on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    for flag in CHROMIUM_FLAGS.split() + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(flag)
    preferences = {"download.default_directory": str(download_directory)}
    options.add_experimental_option(
        "prefs", preferences | {"profile.default_content_setting_values.automatic_downloads": 1}
    )
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def _start_firefox(download_directory):
    binary, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (binary and driver):
        pytest.skip("firefox and geckodriver are not both on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = binary, True
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(download_directory))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


@pytest.fixture(scope="session")
def launch_browser(tmp_path_factory):
    """Return a context manager that starts the browser `name` with an empty profile and yields its `Page`."""

    @contextmanager
    def launch_browser(name):
        download_directory = tmp_path_factory.mktemp("downloads")
        with {"chromium": _start_chromium, "firefox": _start_firefox}[name](download_directory) as browser:
            page = Page(browser, download_directory)
            page.set_viewport("desktop")
            yield page

    return launch_browser


@pytest.fixture(scope="module")
def base_url(fake_transform, find_free_port):
    fake_transform.fill_gaps(FillRequest(text="<x/>", scorers=SCORERS))  # Load the models before any test waits.
    app = build_app(fake_transform, SCORERS)
    yield app.launch(server_port=find_free_port(), prevent_thread_lock=True, quiet=True)[1]
    app.close(verbose=False)


@pytest.fixture(scope="module")
def chromium(launch_browser, base_url):
    with launch_browser("chromium") as page:
        page.load_page(base_url)
        yield page


@pytest.fixture
def page(chromium):
    """The page in Chromium, with a new, empty song."""
    chromium.create_song()
    yield chromium
    chromium.assert_no_errors_or_external_requests()
