"""Browser tests of autosave, undo history, song files and synchronization between tabs."""

import pytest
from selenium.webdriver import Keys

SONG = "[Verse]\n🎵 I carry a lantern in the rain\nAnd follow the river to the train"
REWRITTEN = "[Verse]\n🎵 I carry a rocket in the moon\nAnd follow the planet to the train"


def set_pronunciation(page, word, respelling):
    page.click_element("#tab-write")
    page.find_word(word).click()
    page.type_text("pronunciation", respelling)


def get_stress(page, word):
    page.wait_until_idle()
    return "".join(page.get_texts(f'.word[data-word="{word}"] i'))


def get_locks(page):
    page.wait_until_idle()
    return page.get_texts('#versions [aria-pressed="true"]:not(.change)')


@pytest.fixture
def switch_tab(page):
    """Yield a function that switches to the browser tab at `index`, and opens it on first use."""
    browser, tabs = page.browser, [page.browser.current_window_handle]

    def switch_tab(index):
        if index == len(tabs):
            browser.switch_to.new_window("tab")
            tabs.append(browser.current_window_handle)
            page.load_page()
        browser.switch_to.window(tabs[index])

    yield switch_tab
    for tab in tabs[1:]:
        browser.switch_to.window(tab)
        browser.close()
    browser.switch_to.window(tabs[0])


def test_new_tab_restores_overrides_locks_theme_and_history(page, switch_tab):
    page.paste_lyrics(SONG)
    set_pronunciation(page, "train", "te-RAIN")
    page.click_element("#tab-transform")
    page.click_element(".lock", "rain")
    page.run_transform()
    page.click_element("#use")
    page.wait_until(lambda: "rocket" in page.lyrics)
    page.wait_until_idle()
    switch_tab(1)
    assert (page.lyrics, get_locks(page), page.get_value("new-theme")) == (
        REWRITTEN.replace("moon", "rain"),
        ["rain"],
        "space",
    )
    page.click_element("#undo")
    assert page.lyrics == SONG
    page.wait_for_texts(".change", ["rocket", "planet"])
    assert get_stress(page, "train") == "x/"


def test_tabs_synchronize_and_conflict_preserves_both_versions(page, switch_tab):
    page.paste_lyrics("Two tabs\nOne song")
    switch_tab(1)
    page.paste_lyrics("Two tabs\nOne song, changed")
    switch_tab(0)
    page.wait_until(lambda: page.lyrics.endswith("changed"))
    page.wait_until_idle()
    page.click_element("#songs")
    page.wait_until(lambda: page.get_texts(".song b")[:1] == ["Two tabs"])
    assert page.get_texts(".song b").count("Two tabs") == 1
    page.click_element("#close-library")
    page.run_script("BroadcastChannel.prototype.postMessage = () => {}")  # Simulates a suspended second tab.
    page.paste_lyrics("The first tab wrote this")
    switch_tab(1)
    page.paste_lyrics("The second tab wrote this")
    page.wait_for_status("song", "both versions")
    page.click_element("#songs")
    page.wait_until(lambda: page.get_texts(".song b")[:2] == ["The second tab wrote this", "The first tab wrote this"])


def test_song_list_opens_and_deletes_songs_with_separate_locks(page):
    page.paste_lyrics(SONG)
    page.click_element("#tab-transform")
    page.click_element(".lock", "rain")
    page.click_element("#songs")
    page.click_element("#new-song")
    page.paste_lyrics("Another rain")
    page.click_element("#tab-transform")
    assert get_locks(page) == []
    page.click_element("#songs")
    page.click_element("#song-list li:nth-child(2) .song")
    page.wait_until(lambda: page.lyrics == SONG)
    assert get_locks(page) == ["rain"]
    page.click_element("#songs")
    page.wait_until(lambda: page.get_texts(".song b")[0] == "Another rain")
    page.click_element("#song-list button", "Delete")
    assert "Another rain" in page.get_texts(".song b")
    page.click_element("#song-list button", "Delete for good")
    page.wait_until(lambda: "Another rain" not in page.get_texts(".song b"))
    page.click_element("#close-library")


def test_song_file_opens_after_encoding_and_newline_changes(page, tmp_path):
    page.paste_lyrics("Café song")
    assert page.download_file("#save").read_text(encoding="utf-8") == "Café song"
    page.paste_lyrics(SONG + " café")
    set_pronunciation(page, "train", "te-RAIN")
    page.type_text("ban", "{love} & more")
    saved = page.download_file("#save").read_text(encoding="utf-8")
    for encoding in ("utf-8-sig", "utf-16"):
        (path := tmp_path / f"{encoding}.txt").write_text(saved + "\n", encoding=encoding, newline="\r\n")
        page.create_song()
        page.open_file(path)
        page.wait_until(lambda: page.lyrics == SONG + " café")
        assert (get_stress(page, "train"), page.get_value("ban")) == ("x/", "{love} & more")
    page.run_script("dropFile('later.txt', 'Words\\n\\n{x_versebeat: format=2}')")
    page.wait_for_status("song", "newer versebeat")
    assert page.lyrics == SONG + " café"


def test_a_record_of_a_newer_format_is_listed_and_disabled(page):
    page.browser.execute_async_script("""indexedDB.open("versebeat").onsuccess = ({ target }) => target.result
        .transaction("songs", "readwrite").objectStore("songs")
        .put({ format: 2, id: "newer", title: "From a later day", savedAt: 0 }).onsuccess = () => arguments[0]()""")
    page.load_page()
    page.click_element("#songs")
    page.wait_for_texts(".song:disabled b", ["From a later day"])
    page.click_element("#close-library")


def test_storage_failure_is_reported_until_a_save_succeeds(page):
    page.run_script("window.put = IDBObjectStore.prototype.put")
    page.run_script("IDBObjectStore.prototype.put = function () { this.transaction.abort() }")
    page.paste_lyrics(SONG, wait=False)
    page.wait_for_status("song", "Save before you leave")
    page.run_script("IDBObjectStore.prototype.put = put")
    page.paste_lyrics(SONG + " home")
    assert page.get_texts("#song-status") == [""]


def test_each_change_is_one_undo_step(page):
    def take_snapshot():
        page.wait_until_idle()
        return (
            page.lyrics,
            page.get_texts(".change"),
            get_locks(page),
            get_stress(page, "train"),
            page.get_value("theme"),
        )

    def use_version():
        page.click_element("#use")
        page.wait_until(lambda: page.lyrics != SONG)

    page.paste_lyrics(SONG)
    page.find_word("train").click()
    steps = [
        lambda: page.type_text("pronunciation", "te-RAIN"),
        lambda: (page.click_element("#tab-transform"), page.type_text("new-theme", "space")),
        lambda: (page.click_element("#run-transform"), page.find_element(".change")),
        lambda: (page.click_element(".change", "planet"), page.click_element("#options button", "orbit")),
        lambda: page.click_element(".lock", "lantern"),
        use_version,
    ]
    history = [take_snapshot()]
    for step in steps:
        step()
        history.append(take_snapshot())
    assert page.lyrics == SONG.replace("river", "orbit").replace("the rain", "the moon")
    for earlier in reversed(history[:-1]):
        page.press_keys("z", modifier=Keys.CONTROL)
        assert take_snapshot() == earlier
    for later in history[1:]:
        page.click_element("#redo")
        assert take_snapshot() == later


def test_picks_apply_to_repeats_and_persist_across_transforms(page, fake_transform):
    page.paste_lyrics(f"{SONG}\nSo follow the river to the train")
    page.run_transform()
    page.click_element(".change", "planet")
    assert page.get_texts("#options button") == ["planet", "orbit", "river (original)"]
    page.click_element("#options button", "orbit")
    page.click_element(".change", "rocket")
    page.click_element("#options button", "lantern (original)")
    call_count = len(fake_transform.calls)
    page.find_element("#strength").send_keys(Keys.RIGHT)
    page.wait_until(
        lambda: len(fake_transform.calls) > call_count and page.find_elements("#transform-progress[hidden]")
    )
    page.wait_until_idle()
    assert page.get_texts(".change") == ["lantern", "moon", "orbit", "orbit"]
    assert fake_transform.calls[-1]["strength"] == 1.1
    assert [pick["replacement"] for pick in fake_transform.calls[-1]["chosen"]] == ["lantern", "orbit", "orbit"]
    page.click_element("#undo")
    assert (page.get_value("strength"), page.get_texts(".change")) == ("1", ["lantern", "moon", "orbit", "orbit"])


def test_line_lock_persists_through_edits_and_clears_for_another_song(page, fake_transform):
    page.paste_lyrics(SONG)
    page.click_element("#tab-transform")
    page.click_element(".pair .number", "3")
    page.click_element(".lock", "rain")
    page.find_element("#lyrics").send_keys(Keys.CONTROL, Keys.END, Keys.NULL, " again")
    page.find_element("#lyrics").send_keys(Keys.CONTROL, Keys.HOME, Keys.NULL, Keys.ENTER)
    page.run_transform()
    assert (fake_transform.calls[-1]["locked_lines"], page.get_texts(".change")) == ([3], ["rocket"])
    page.paste_lyrics("\n[Verse]\nHere is something else entirely\nAbout the rain, and little more")
    assert get_locks(page) == []


def test_copy_and_save_export_displayed_version_without_modifying_song(page):
    page.paste_lyrics(SONG)
    page.click_element("#copy")
    page.press_keys(Keys.SPACE)
    assert (page.wait_until(lambda: page.run_script("return clipboardText")), page.lyrics) == (SONG, SONG)
    page.run_transform()
    page.click_element("#copy")
    page.wait_until(lambda: page.run_script("return clipboardText") == REWRITTEN)
    assert page.download_file("#save").read_text(encoding="utf-8").startswith(REWRITTEN)
    assert page.lyrics == SONG


def test_pronunciation_override_persists_after_selection_changes(page):
    page.paste_lyrics(SONG)
    set_pronunciation(page, "train", "te-RAIN")
    page.find_word("river").click()
    assert (get_stress(page, "train"), get_stress(page, "river")) == ("x/", "/x")
    page.type_text("pronunciation", "ri-VAIR")
    assert page.run_search() and page.get_value("pattern") == "x/"


def test_replacement_preserves_chord_positions_and_balanced_brackets(page):
    page.paste_lyrics('[G]Carry the lan[D]tern (oh [C]my)\nShe said "go home"')
    page.select_line(0)
    page.type_text("pattern", "/xx/xx/")
    page.click_element("#make-gap")
    page.wait_until(lambda: page.lyrics.startswith("[G]</xx/[D]xx[C]/>\n"))
    page.select_line(1)
    page.run_search()
    page.click_element("#candidates button")
    assert page.lyrics.count('"') in (0, 2) and ")" not in page.lyrics
    page.paste_lyrics('Carry the lantern (oh my)\nShe said "go home"')
    page.run_search("#verse")
    page.click_element("#candidates button")
    verse = page.lyrics.split("\n\n")[1]
    assert verse.count("(") == verse.count(")") and verse.count('"') in (0, 2)
