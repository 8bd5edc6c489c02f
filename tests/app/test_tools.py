"""Browser tests of the Write, Rhymes, Transform and Tune tabs."""

from selenium.webdriver import ActionChains, Keys

from versebeat import check, rhyme_kind
from versebeat.melody.reading import read_melody

SONG = "[Verse]\n🎵 I carry a lantern in the rain\nAnd follow the river to the train"
VERSE = "The kettle sings a quiet tune\nThe windows gather rain\nI left a letter for the moon\nAnd caught the train"


def is_each_a_rhyme(candidates, word):
    return all(rhyme_kind(words.split()[-1], word) == "perfect" for words in candidates)


def test_beat_and_stress_render_above_words(page):
    page.paste_lyrics(SONG)
    assert page.get_texts('[data-word="river"] :is(small, i)') == ["11", "/", "x"]
    assert (page.get_texts(".line .count"), page.get_texts(".line .letter")) == (["9", "9"], ["A", "A"])
    parts = (page.find_element(f'[data-word="river"] {part}') for part in ("small", "i", "i + span"))
    beat, stress, letters = (part.rect["y"] for part in parts)
    assert beat < stress < letters


def test_drag_selects_words_and_each_candidate_replaces_the_previous(page):
    page.paste_lyrics(SONG)
    ActionChains(page.browser, 0).click_and_hold(page.find_word("to")).release(page.find_word("train")).perform()
    assert (page.get_texts("#selected"), page.get_value("rhyme")) == (["for “to the train”"], "rain")
    page.type_text("pattern", "da-DUM" + Keys.ENTER)
    first, second, *_ = candidates = page.get_candidates()
    assert is_each_a_rhyme(candidates, "rain") and all(check(words, "x/")["fits"] for words in candidates)
    page.click_element("#candidates button")
    page.click_element("#candidates button:nth-child(2)")
    assert page.lyrics == SONG.replace("to the train", second)
    page.click_element("#undo")
    assert page.lyrics == SONG.replace("to the train", first)


def test_gap_accepts_tapped_rhythm_and_adds_to_syllable_count(page):
    page.paste_lyrics("I follow the <da-DUM> home")
    page.click_element("#tab-write")
    page.press_keys("jff")
    assert all(check(words, "/xx")["fits"] for words in page.run_search())
    page.press_keys(Keys.ESCAPE)
    page.click_element(".gap")
    assert page.get_value("pattern") == "x/"
    page.press_keys("jf")
    assert all(check(words, "/x")["fits"] for words in page.run_search())
    page.click_element("#make-gap")
    page.wait_until(lambda: page.lyrics == "I follow the </x> home")
    page.select_line(0)
    assert len(page.get_value("pattern")) == int(page.get_texts(".count")[0]) == 7


def test_rhythm_tapped_before_selection_is_retained_and_validated(page):
    page.paste_lyrics(SONG)
    page.click_element("#tab-write")
    page.press_keys("fj")
    page.wait_for_texts("#cells button", ["x", "/"])
    page.find_word("river").click()
    page.wait_for_status("pattern", 'in "river" is stressed, in a weak place')
    page.click_element("#same-beat")
    page.wait_for_texts("#cells button", ["1", "1"])
    page.click_element("#cells button:nth-child(2)")
    assert page.get_value("pattern") == "10"


def test_tap_quantization_is_tempo_invariant(page):
    script = """for (const value of arguments[0]) document.querySelector("#tap").dispatchEvent(
        Object.defineProperty(new PointerEvent("pointerdown"), "timeStamp", { value }))"""
    for times in ([0, 190, 610, 820, 1430], [9000, 9380, 10220, 10640, 11860]):
        page.run_script(script, times)
        assert page.get_value("pattern") == "110110010"


def test_rhythm_playback_schedules_clicks(page):
    def record_tones(selector, count):
        page.run_script("tones.length = 0")
        page.click_element(selector)
        page.wait_until(lambda: page.run_script("return tones.length") == count)
        return zip(*page.run_script("return tones"), strict=True)

    page.paste_lyrics(SONG)
    for pattern in ("dam-da-da", "CVCCVCV"):
        page.type_text("pattern", pattern)
        times, _ = record_tones("#play-rhythm", 3)
        assert [round(4 * (time - times[0])) for time in times] == [0, 2, 3]
    _, pitches = record_tones(".play", 9)
    assert "".join("x/"[pitch > min(pitches)] for pitch in pitches) == "".join(page.get_texts(".line i")[:9])


def test_rhymes_use_pronunciation_overrides(page):
    page.paste_lyrics("I walk against the wind\nAnd I have sinned")
    page.find_word("sinned").click()
    assert is_each_a_rhyme(page.run_search(), "pinned")
    page.find_word("wind").click()
    page.click_element('#variants button[aria-pressed="false"]')
    page.find_word("sinned").click()
    page.type_text("rhyme", "wind")
    assert is_each_a_rhyme(page.run_search(), "find")


def test_more_uses_current_field_values(page):
    page.paste_lyrics(SONG)
    page.find_word("lantern").click()
    first = page.run_search()
    assert len(page.run_search("#more")) > len(first)
    page.click_element("#candidates button")
    page.type_text("ban", first[0])
    assert not set(first[0].split()) & set(" ".join(page.run_search("#more")).split())
    page.type_text("pattern", "x/x")
    assert all(check(words, "x/x")["fits"] for words in page.run_search("#more"))


def test_rhyme_labels_are_case_insensitive(page):
    page.paste_lyrics(f"{VERSE}\nAnd then I walked away")
    page.find_word("away").click()
    for letter, word in (("A", "tune"), ("b", "rain")):
        page.type_text("rhyme", letter)
        assert is_each_a_rhyme(page.run_search(), word)
    page.type_text("rhyme", "Q" + Keys.ENTER)
    page.wait_for_status("write", "No other line has the letter Q")


def test_new_verse_matches_one_stanza_and_varies_per_request(page):
    page.paste_lyrics("# Night\n\n[Verse 1]\nThe night is long\n\nI sing a song\n[Chorus]\nCarry me over the water")
    first = page.run_search("#verse")
    assert all(len(verse.splitlines()) == 2 for verse in first)
    assert set(page.run_search("#verse")) - set(first)
    page.click_element("#candidates button")
    assert "water\n\n[Verse]\n" in page.lyrics


def test_applied_candidate_renders_with_requested_stress(page):
    page.paste_lyrics("And now the night is gone")
    page.select_line(0)
    page.type_text("pattern", "/x//x/")
    for position, _ in enumerate(page.run_search()[:4], 1):
        page.click_element(f"#candidates button:nth-child({position})")
        page.wait_until_idle()
        assert "".join(page.get_texts(".line i")) == "/x//x/"


def test_chords_and_overlong_words_render_verbatim(page):
    long_word = "A" + "h" * 300
    page.paste_lyrics(f"Na na na, hey hey, to[G]night\n{long_word} we sing")
    assert page.get_texts('[data-word="tonight"] .syllable > span') == ["to[G]", "night"]
    assert (page.get_texts("#sheet-status"), "".join(page.get_texts(f'[data-word="{long_word}"] i + span'))) == (
        [""],
        long_word,
    )
    page.find_word("sing").click()
    page.run_search()
    page.click_element("#candidates button")
    assert long_word in page.lyrics


def test_text_edits_remap_changes_and_discard_stale_responses(page, fake_transform):
    page.paste_lyrics(SONG)
    page.run_transform()
    page.paste_lyrics(SONG.replace("[Verse]\n", "[Verse]\nA new line\n").replace("follow", "swim"))
    assert page.get_texts(".rewritten") == [
        "A new line",
        "🎵 I carry a rocket in the moon",
        "And swim the river to the train",
    ]
    fake_transform.unblocked.clear()
    page.click_element("#run-transform")
    page.wait_for_status("transform", "Rewriting")
    page.paste_lyrics("Only the river")
    fake_transform.unblocked.set()
    page.wait_for_status("transform", "changed meanwhile")
    assert page.get_texts(".change") == []


def test_slow_transform_reports_progress_yields_to_search_and_cancels(page, fake_transform):
    page.paste_lyrics(SONG)
    fake_transform.unblocked.clear()
    try:
        page.click_element("#tab-transform")
        page.type_text("new-theme", "space" + Keys.ENTER)
        page.find_element('#transform-progress progress[value="0.5"]')
        page.type_text("new-theme", "")
        page.click_element("#tab-write")
        page.find_word("river").click()
        assert page.run_search()
        page.click_element("#tab-transform")
        page.click_element("#transform-progress button")
        assert page.get_texts("#transform-status") == ["Cancelled"]
        page.wait_until(lambda: not fake_transform.is_running)
    finally:
        fake_transform.unblocked.set()
    assert page.get_texts(".change") == []


def test_errors_omit_cli_advice_and_preserve_lyrics(page):
    page.paste_lyrics(SONG)
    page.find_word("train").click()
    page.type_text("rhyme", "orange" + Keys.ENTER)
    page.wait_for_status("write", "cannot rhyme with 'orange'")
    page.type_text("pronunciation", "W X Y Z1")
    page.find_element("#pronunciation-status:not(:empty)")
    assert page.lyrics == SONG and page.find_word("train")
    page.paste_lyrics("A chuva cai na janela e eu não sei quando você vai voltar")
    page.click_element("#tab-transform")
    page.type_text("new-theme", "mar" + Keys.ENTER)
    page.wait_for_status("transform", "could not be downloaded")
    page.run_script("dropFile('notes.zip', 'PK\\x03\\x04')")
    page.wait_for_status("song", "not plain text")
    assert not any(fragment in line for line in page.get_texts(".status") for fragment in ("versebeat ", "--"))
    page.paste_lyrics("la " * 7000, wait=False)
    page.wait_for_status("sheet", "limit of 20,000 characters")


def test_lyrics_and_file_names_are_not_parsed_as_html(page, tune_file):
    markup = '<b>${1 + 1}</b> {{value}} &amp; <img src="none" onerror="document.title = 1">'
    page.paste_lyrics(f"{{title: <img src=none>}}\nthe river {markup}")
    page.find_word("river").click()
    page.run_search()
    assert page.get_texts("#candidates button")[0].endswith(markup)
    page.run_transform()
    assert page.get_texts(".rewritten") == [f"the planet {markup}"]
    page.run_script("dropFile('<img src=none>.abc', arguments[0])", tune_file.read_text())
    page.wait_for_texts("#tune-name", ["<img src=none>.abc"])
    page.click_element("#songs")
    page.click_element("#close-library")
    assert not page.find_elements("#versebeat :is(img, script)") and page.browser.title == "versebeat"


def test_pronunciations_are_entered_and_displayed_as_respellings(page):
    page.paste_lyrics("Siobhan and Niamh will record it")
    for name, respelling, stress in (("Siobhan", "shi-VAWN", ["x", "/"]), ("Niamh", "neev", ["/"])):
        page.find_word(name).click()
        page.type_text("pronunciation", respelling)
        page.wait_until_idle()
        assert page.get_texts(f'[data-word="{name}"] i') == stress
        assert page.find_word(name).get_attribute("title").lower() == respelling.lower()
    page.find_word("record").click()
    variants = page.get_texts("#variants button")
    assert len(variants) > 1 and not any(letter.isdigit() or letter == " " for letter in "".join(variants))


def test_rhymes_tab_tracks_selection_and_inserts_rhyme(page):
    page.paste_lyrics("I wait a[G]lone")
    page.click_element("#tab-rhymes")
    page.find_word("alone").click()
    page.click_element(".perfect button", "unknown")
    page.wait_until(lambda: page.lyrics == "I wait un[G]known")
    page.wait_until_idle()
    assert page.get_value("rhyme-query") == "alone" and "home" in page.get_texts(".near button")
    page.type_text("rhyme-query", "light")
    page.wait_until(lambda: "night" in page.get_texts(".perfect button"))


def test_mend_repairs_mismatched_line(page):
    page.paste_lyrics("I do not want to say goodbye")
    page.select_line(0)
    page.type_text("pattern", "/x/x/x/")
    page.wait_for_status("pattern", "extra")
    assert all(check(words, "/x/x/x/")["fits"] for words in page.run_search("#mend"))
    page.click_element("#candidates button")
    page.wait_for_status("pattern", "fit this rhythm")


def test_parody_replaces_whole_lines_and_respects_locks(page, tiny_embedder):
    page.paste_lyrics("I carry a lantern in the rain\nAnd follow the river to the train")
    page.click_element("#tab-transform")
    page.click_element(".pair .number", "1")
    page.find_element("#method").send_keys(Keys.DOWN)
    page.type_text("include", "kitten")
    page.run_transform("my cat")
    first, second = page.get_texts(".rewritten")
    assert first == page.lyrics.splitlines()[0] and "kitten" in second.lower()
    assert check(second, against=page.lyrics.splitlines()[1])["fits"]
    page.click_element(".change")
    page.click_element("#options button:last-child")
    page.wait_for_texts(".rewritten", page.lyrics.splitlines())


def test_dropped_tune_supports_editing_playback_and_download(page, tune_file):
    def count_notes_per_line():
        page.wait_until_idle()
        return [len(row.find_elements("css selector", ".note")) for row in page.find_elements(".stave")]

    page.run_script("dropFile('ferry.abc', arguments[0])", tune_file.read_text())
    page.wait_until(lambda: count_notes_per_line() == [8, 8])
    gaps = page.lyrics
    page.click_element(".stave .break:nth-child(8)")
    page.wait_until(lambda: count_notes_per_line() == [4, 4, 8])
    assert page.lyrics.count("<") == 3
    page.click_element(".join")
    page.wait_until(lambda: page.lyrics == gaps)
    page.click_element(".note")
    page.wait_until(lambda: page.lyrics == gaps.replace("<x", "</", 1))
    page.paste_lyrics("The kettle sings a quiet tune\nI left a letter for the moon")
    assert page.get_texts("#staves .note i")[0] == "/"
    page.paste_lyrics("The kettle sings a quiet tune\nI left a letter out for the moon")
    assert len(page.get_texts("#staves .problems")) == 1
    page.click_element("#download-tune")
    page.wait_for_status("tune", "line 2 has 9 syllables")
    page.click_element("#undo")
    page.wait_until_idle()
    page.run_script("tones.length = highlightedTexts.length = 0")
    page.click_element("#play-tune")
    page.wait_until(lambda: page.run_script("return highlightedTexts.length") == 16)
    assert page.run_script("return highlightedTexts") == page.get_texts(".note i + span")
    (start, first), (next_start, second) = page.run_script("return tones")[:2]
    assert (round(next_start - start, 3), round(first), round(second)) == (0.125, 392, 523)
    saved = page.download_file("#download-tune")
    assert [line["text"] for line in read_melody(saved)["lines"]] == page.lyrics.splitlines()
