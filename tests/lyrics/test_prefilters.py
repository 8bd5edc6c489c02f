"""Each prefilter must accept every line that its full parser would match."""

import gc

import pytest

from versebeat.lyrics.sheet import Line
from versebeat.prosody.tokenization import find_word_spans, split_words
from versebeat.utils.gc_tuning import pause_gc


@pytest.mark.parametrize(
    "mark",
    [
        *["x2", "X 12", "2x", "3 X ", "×2", "me@home.io", "http://a.io/b", "www.a.io", "a.com", "a.org", "a.net"],
        "12Embed",
    ],
)
def test_unbracketed_markup_is_found_alongside_bracketed_markup(mark):
    assert Line(f"[G]Carry me home {mark}").plain.strip() == "Carry me home"


@pytest.mark.parametrize("stray", ["<x/", "x/>", "[x/]", "{/x}", "(?x/)", "＜110＞", "‹x/›", "&lt;x/&gt;", "rhyme=day"])
def test_each_form_of_stray_gap_is_found(stray):
    assert Line(f"Carry {stray} home").stray_gap == stray


@pytest.mark.parametrize(
    "text", ["o’er the ne'er-do-well: go.", "'tis driftin' by", "say 'go' now", "U.S.A. men", "a''b", "at 3:15 \ufffc"]
)
def test_split_words_matches_word_spans(text):
    assert split_words(text) == [text[start:end] for start, end in find_word_spans(text)]


def test_gc_is_enabled_again_after_an_exception():
    with pytest.raises(ZeroDivisionError), pause_gc():
        assert not gc.isenabled()
        raise ZeroDivisionError
    assert gc.isenabled()
