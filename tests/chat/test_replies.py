import pytest
from hypothesis import given
from hypothesis import strategies as st

from versebeat.modeling.backends.chat import ChatReply
from versebeat.modeling.tasks.chat.replies import parse_candidates

COUPLETS = [["Rain fell", "We left"], ["Sun rose", "I ran"]]


@pytest.mark.parametrize(
    "text",
    [
        "Rain fell\nWe left\n---\nSun rose\nI ran",
        "---\r\nRain fell\r\nWe left\r\n\r\n-----\r\n\r\nSun rose\r\nI ran\r\n---\r\n",
        "Rain fell\nWe left\n\nSun rose\nI ran",
        "Rain fell\nWe left\nSun rose\nI ran",
        "Rain fell\n\nWe left\n---\nSun rose\n\nI ran",
        "<think>Try this\n---\nor that</think>\nRain fell\nWe left\n---\nSun rose\nI ran",
        "Sure! Here they are.\n```text\nRain fell\nWe left\n---\nSun rose\nI ran\n```\nEnjoy",
        "Sure thing.\n\nRain fell\nWe left\n---\nSun rose\nI ran\n\nHope that helps!",
        "**Candidate 1**\n1. Rain fell\n2. We left\n\n### Option 2:\n- Sun rose\n- I ran",
        "[Line 1] Rain fell (4 syllables)\nLine 2: We *left*\n---\nSun rose\nI ran",
        "- Line 1: Rain fell\n- Line 2: We left\n---\n- Line 1: Sun rose\n- Line 2: I ran",
        "Rain fell\nWe left\n- Line 2: Shortened.\n---\nSun rose\n- Line 1: New verb.\nI ran",
    ],
)
def test_any_common_format_gives_the_same_candidates(text):
    assert parse_candidates(ChatReply(text, False), 2) == COUPLETS


def test_a_cut_off_line_and_unfinished_reasoning_are_dropped():
    assert parse_candidates(ChatReply("Rain fell\n---\nThe sun ca", True), 1) == [["Rain fell"]]
    assert parse_candidates(ChatReply("<think>Rain fell\nThe sun\n", True), 1) == []


def test_comments_in_the_feedback_format_do_not_replace_the_lyrics():
    text = 'Rain fell\n- Line 1: "Rain" is stressed.\n- Line 1: It rhymes.\n\nSun rose\n- Lines 1, 2: Removed "some".'
    assert parse_candidates(ChatReply(text, False), 1) == [["Rain fell"], ["Sun rose"]]


def test_lyrics_that_resemble_formatting_are_kept():
    text = "17 candles on the cake\n---\nCarry me home (oh oh)"
    assert parse_candidates(ChatReply(text, False), 1) == [["17 candles on the cake"], ["Carry me home (oh oh)"]]


@given(
    st.lists(st.sampled_from(["a line", "---", "", "1. two", "```", "<think>", "</think>", "# a", "*"])),
    st.integers(1, 4),
    st.booleans(),
)
def test_every_reply_parses_into_single_lines(lines, line_count, is_truncated):
    for candidate in parse_candidates(ChatReply("\n".join(lines), is_truncated), line_count):
        assert candidate and not any("\n" in line or line == "---" for line in candidate)
