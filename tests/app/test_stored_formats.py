"""Songs stored by earlier releases open without loss.

The files in `fixtures/` were written by the page of release 9619664, in Chromium: one by its Save button, and the other
is the JSON of its IndexedDB records. Never regenerate them; add new files for a new format.
"""

import json
from pathlib import Path

from versebeat.melody.reading import read_melody

SONG_FILE = Path(__file__).with_name("fixtures") / "song_format_1.txt"
RECORDS_JSON = SONG_FILE.with_name("song_list_format_1.json").read_text(encoding="utf-8")
LYRICS = """[Verse]
A [G]lantern on the river road
Siobhan is singing in the rain

The café lantern lights the way
I left a message for the moon"""
CREATE_FORMAT_1_DATABASE = """const [json, resolve] = arguments;
    const request = indexedDB.open("versebeat", 1);
    request.onupgradeneeded = () => {
        const store = request.result.createObjectStore("songs", { keyPath: "id" });
        for (const record of JSON.parse(json)) store.put(record);
    };
    request.onsuccess = () => resolve(request.result.close());"""
GET_RECORD = """const [id, resolve] = arguments;
    indexedDB.open("versebeat").onsuccess = ({ target: { result: database } }) => {
        const request = database.transaction("songs").objectStore("songs").get(id);
        request.onsuccess = () => resolve(request.result);
    };"""


def assert_settings_restored(page):
    """Assert the lyrics, fields, locks and pronunciation override that both fixtures hold."""
    page.wait_until(lambda: page.lyrics == LYRICS)
    page.click_element("#tab-transform")
    page.wait_until_idle()
    assert [page.get_value(name) for name in ("language", "theme", "ban")] == ["en", "outer space", "love & {baby}"]
    assert page.get_texts("#locked-words button") == ["rain ×"]
    assert page.get_texts('.pair .number[aria-pressed="true"]') == ["5"]
    assert page.find_word("Siobhan").get_attribute("title") == "shi-VAWN"
    assert page.get_texts(".status.error:not(:empty)") == []


def test_format_1_song_file_opens_and_saves_identically(page):
    page.open_file(SONG_FILE)
    assert_settings_restored(page)
    assert page.download_file("#save").read_bytes() == SONG_FILE.read_bytes()


def test_song_file_without_directive_opens_verbatim(page, tmp_path):
    """Release 7dfcf2a saved only the lyrics, as UTF-8."""
    (path := tmp_path / "lyrics.txt").write_bytes(f"{LYRICS}\n".encode())
    page.open_file(path)
    page.wait_until(lambda: page.lyrics)
    assert page.lyrics == f"{LYRICS}\n"


def test_format_1_song_list_opens_with_picks_tune_and_history(launch_browser, base_url):
    portuguese, english = json.loads(RECORDS_JSON)

    def click_and_get_record(button):
        page.click_element(button)
        page.wait_until_idle()
        return page.browser.execute_async_script(GET_RECORD, english["id"])

    with launch_browser("chromium") as page:
        page.browser.get(f"{base_url}config")  # The page's origin, without its script.
        page.browser.execute_async_script(CREATE_FORMAT_1_DATABASE, RECORDS_JSON)
        page.load_page(base_url)
        assert page.get_texts('#tabs [aria-current="true"]') == ["Transform"]
        assert_settings_restored(page)
        assert page.find_element("#near").is_selected()
        assert (page.get_texts(".change"), page.get_texts(".change.picked")) == (["rocket", "orbit"], ["orbit"])
        page.click_element(".change", "orbit")
        assert page.get_texts("#options button") == ["planet", "orbit", "river (original)"]

        page.click_element("#tab-tune")
        assert page.get_texts("#tune-name") == ["ferry.abc"]
        assert "".join(page.get_texts(".stave:first-child .note i")) == "//x/x/x/"  # The first stress was edited.
        assert read_melody(page.download_file("#download-tune"))["verses"] == 2

        for step in reversed(english["past"]):
            assert click_and_get_record("#undo")["song"].items() >= step["song"].items()
        assert page.lyrics == "" and not page.find_element("#undo").is_enabled()
        for step in [*english["past"][1:], english, *english["future"]]:
            assert click_and_get_record("#redo")["song"].items() >= step["song"].items()
        assert not page.find_element("#redo").is_enabled()

        page.click_element("#songs")
        page.wait_for_texts(".song b", [english["title"], portuguese["title"]])
        page.click_element("#song-list li:nth-child(2) .song")
        page.wait_until(lambda: page.lyrics == portuguese["song"]["text"])
        page.click_element("#tab-write")
        page.find_word("janela").click()
        assert page.get_value("pronunciation") == "janélia"
        page.assert_no_errors_or_external_requests()
