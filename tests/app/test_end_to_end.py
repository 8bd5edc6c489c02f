"""End-to-end test from an empty page to a saved song, in both browsers and viewport sizes."""

import pytest

from versebeat.melody.checking import check_melody
from versebeat.melody.reading import read_melody


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser_page(request, launch_browser):
    with launch_browser(request.param) as page:
        yield page


@pytest.mark.parametrize("size", ["desktop", "phone"])
def test_a_song_is_written_to_a_tune_rewritten_and_saved(browser_page, base_url, tune_file, size):
    page = browser_page

    def check_layout(name):
        page.wait_until_idle()
        assert page.is_in_view("#undo") and page.run_script("return document.documentElement.scrollWidth <= innerWidth")
        page.save_screenshot(f"{size}-{name}")

    def apply_first_candidate(button):
        previous_lyrics = page.lyrics
        page.run_search(button)
        page.click_element("#candidates button")
        assert page.lyrics != previous_lyrics

    page.set_viewport(size)
    page.load_page(base_url)
    page.create_song()
    assert page.lyrics == ""
    page.type_text("lyrics", "A lantern on the river road\nI </x> home a complete load")
    page.click_element("#versebeat:not(.stale) .gap")
    page.run_search()
    check_layout("write")
    assert page.is_in_view("#candidates button") and page.is_in_view(".gap")
    page.click_element("#candidates button")

    page.click_element("#tab-rhymes")
    page.find_word("load").click()
    page.click_element(".perfect button", "code")
    page.wait_until(lambda: page.lyrics.endswith("code"))
    check_layout("rhymes")

    page.run_transform()
    page.click_element(".change", "planet")
    page.click_element("#options button", "orbit")
    check_layout("transform")
    page.click_element("#use")
    page.wait_until(lambda: page.lyrics.startswith("A rocket on the orbit road"))
    page.type_text("new-theme", "")

    page.open_file(tune_file)
    page.find_element(".stave .problems")
    check_layout("tune")
    page.click_element(".problems button", "Mend")
    page.get_candidates()
    page.click_element("#candidates button")
    check_layout("mend")
    apply_first_candidate("#verse")
    page.wait_until_idle()
    song = page.lyrics
    assert len(song.splitlines()) == 5 and check_melody(song, tune_file)["fits"]

    page.click_element("#tab-tune")
    assert read_melody(page.download_file("#download-tune"))["verses"] == 2
    assert page.download_file("#save").read_text(encoding="utf-8").startswith(song)
    page.assert_no_errors_or_external_requests()
    page.wait_until_idle()
    page.load_page()
    assert (page.lyrics, page.get_texts("#tune-name")) == (song, ["ferry.abc"])
