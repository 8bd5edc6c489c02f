"""Tests of a tune's notices, note splitting and downloads."""

from base64 import b64decode, b64encode

import pytest

from versebeat.app.dispatcher import create_request_handler
from versebeat.app.shared_service import SharedService
from versebeat.melody.reading import read_melody

FIRST_LINE = "The kettle sings a quiet tune"
LONG_LINE = "I left a letter out for the moon"


@pytest.fixture
def send_request(fake_transform, tune_file):
    handle_request = create_request_handler(SharedService(fake_transform, []))

    def send_request(action, text, **request):
        tune = {"name": tune_file.name, "data": b64encode(tune_file.read_bytes()).decode()}
        return handle_request({"action": action, "song": {"text": text, "tune": tune}, **request})

    return send_request


def test_notices_are_shown_without_flags_until_tune_is_removed(page, tune_file):
    abc = tune_file.read_text()
    page.run_script("dropFile('book.abc', arguments[0])", f"{abc}\n{abc.replace('X:1', 'X:2')}")
    page.wait_for_texts("#tune-notices p", ["Reading the first of 2 tunes"])
    page.paste_lyrics(f"{FIRST_LINE}\n{LONG_LINE}")
    page.save_screenshot("tune-notices")
    page.click_element("#remove-tune")
    page.wait_for_texts("#tune-notices p", [])


@pytest.mark.parametrize("suffix", ["", ".musicxml"])
@pytest.mark.parametrize("remainder", ["", "\n<x/x/x/x/>"])
def test_unfinished_song_is_exported(send_request, suffix, remainder):
    response = send_request("underlay", FIRST_LINE + remainder, suffix=suffix)
    assert response["name"] == f"ferry with words{suffix or '.abc'}"
    melody = read_melody(b64decode(response["data"]))
    assert melody["format"] == ("MusicXML" if suffix else "ABC")
    assert " ".join(line["text"] for line in melody["lines"]).strip() == FIRST_LINE


def test_split_inserts_only_the_mark(send_request):
    text = f"[Verse]\n{FIRST_LINE}\n  I [G]left a letter out for the moon \n"
    assert [row["can_split"] for row in send_request("read", text)["tune"]["rows"]] == [False, True]
    split_text = send_request("split", text, line=2)["text"]
    assert split_text.count("^") == 1 and split_text.replace(" ^", "").replace("^", "") == text
    assert [row["can_split"] for row in send_request("read", split_text)["tune"]["rows"]] == [False, False]
    assert "line 2 has no extra syllable" in send_request("split", text, line=1)["error"]


def test_split_button_makes_long_line_downloadable_and_is_undoable(page, tune_file):
    page.open_file(tune_file)
    page.find_element(".stave")
    page.paste_lyrics(text := f"{FIRST_LINE}\n{LONG_LINE}")
    page.click_element(".split")
    page.wait_until(lambda: "^" in page.lyrics)
    page.wait_for_texts("#staves .problems", [])
    melody = read_melody(page.download_file("#download-score"))
    assert (melody["format"], " ".join(line["text"] for line in melody["lines"])) == (
        "MusicXML",
        text.replace("\n", " "),
    )
    page.click_element("#undo")
    page.wait_until(lambda: page.lyrics == text)


def test_notice_without_flag_is_unchanged(send_request, tune_file):
    assert send_request("read", "")["tune"]["notices"] == []
    track = (
        b"".join(bytes([0, 0x90, pitch, 80, 96, 0x80, pitch, 0]) for pitch in [60, 62, 64, 65] * 4) + b"\0\xff\x2f\0"
    )
    tune_file.write_bytes(b"MThd\0\0\0\6\0\0\0\1\0\x60MTrk" + len(track).to_bytes(4) + track)
    (notice,) = send_request("read", "")["tune"]["notices"]
    assert notice.startswith("it states no metre") and notice.endswith(": check the stresses")
