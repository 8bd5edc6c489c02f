"""Browser tests of keyboard and touch input, and the axe-core audit."""

import json
from pathlib import Path

import pytest
from selenium.webdriver import Keys

SONG = "[Verse]\n🎵 I carry a lantern in the rain\nAnd follow the river to the train"
VERSE = "The kettle sings a quiet tune\nThe windows gather rain\nI left a letter for the moon\nAnd caught the train"
AXE_PATH = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"


def test_keyboard_navigates_selects_and_reaches_search_button(page):
    page.paste_lyrics("\n\n".join([VERSE] * 4))
    page.find_word("kettle").send_keys(Keys.DOWN, Keys.END, Keys.LEFT, Keys.LEFT)
    page.press_keys(Keys.RIGHT, modifier=Keys.SHIFT)
    assert page.get_texts("#selected") == ["for “gather rain”"]
    page.press_keys(Keys.ENTER)
    assert page.get_candidates()
    page.press_keys(Keys.TAB)
    assert page.run_script("return Boolean(document.activeElement.closest('aside'))")
    for _ in range(20):
        page.press_keys(Keys.TAB)
        if page.run_script("return document.activeElement.id") == "find":
            return
    pytest.fail("#find did not receive the focus within 20 presses of Tab")


@pytest.fixture
def phone_page(page):
    page.set_viewport("phone")
    page.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
    page.run_script("document.getElementById('constraints').open = false")
    yield page
    page.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})
    page.run_script("document.getElementById('constraints').open = true")
    page.set_viewport("desktop")


def test_touch_selects_on_tap_only_and_results_stay_visible(phone_page):
    def dispatch_touch(word, *offsets):
        box = phone_page.run_script(
            "arguments[0].scrollIntoView({block: 'center'}); return arguments[0].getBoundingClientRect()", word
        )
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        events = [
            ("touchStart", [{"x": x, "y": y}]),
            *(("touchMove", [{"x": x, "y": y - offset}]) for offset in offsets),
        ]
        for kind, points in [*events, ("touchEnd", [])]:
            phone_page.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    phone_page.paste_lyrics("\n\n".join([VERSE] * 4))
    dispatch_touch(phone_page.find_word("sings", 15))
    phone_page.wait_for_texts("#selected", ["for “sings”"])
    dispatch_touch(phone_page.find_word("quiet", 15))
    phone_page.wait_for_texts("#selected", ["for “sings a quiet”"])
    phone_page.run_search()
    assert all(map(phone_page.is_in_view, ["#candidates button", "#undo", '.word[aria-pressed="true"]']))
    dispatch_touch(phone_page.find_word("letter", 7), 20, 40, 60)
    assert phone_page.get_texts("#selected") == ["for “sings a quiet”"]
    assert phone_page.run_script("return document.querySelector('#versebeat').scrollWidth") <= 390


@pytest.mark.skipif(not AXE_PATH.exists(), reason="axe-core is not installed: run npm ci")
@pytest.mark.parametrize(("scheme", "size"), [("light", "desktop"), ("dark", "desktop"), ("dark", "phone")])
def test_axe_reports_no_serious_violations(request, tune_file, scheme, size):
    page = request.getfixturevalue("phone_page" if size == "phone" else "page")

    def run_audit(name):
        page.wait_until_idle()
        page.save_screenshot(f"{scheme}-{size}-{name}")
        report = page.browser.execute_async_script("axe.run({resultTypes: ['violations']}).then(arguments[0])")
        serious = [violation for violation in report["violations"] if violation["impact"] in ("serious", "critical")]
        assert not len(serious), json.dumps(
            [(violation["id"], violation["nodes"][0]["html"], violation["nodes"][0]["any"]) for violation in serious]
        )

    page.run_script(AXE_PATH.read_text(encoding="utf-8"))
    page.run_script("document.body.classList.toggle('dark', arguments[0])", scheme == "dark")
    page.paste_lyrics(f"{SONG}\nWith <x/> to[G]night")
    page.find_word("river").click()
    page.run_search()
    page.click_element("#candidates button:nth-child(2)")
    run_audit("write")
    page.click_element("#tab-rhymes")
    page.find_element("#rhyme-list button")
    run_audit("rhymes")
    page.run_transform()
    page.click_element(".lock", "rain")
    page.click_element(".change")
    run_audit("transform")
    page.open_file(tune_file)
    page.find_element(".note")
    run_audit("tune")
    page.click_element("#songs")
    page.find_element(".song")
    run_audit("songs")
    page.click_element("#close-library")
    page.run_script("document.body.classList.remove('dark')")
