import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from versebeat.utils.errors import InputError
from versebeat.utils.text_files import decode_text

TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"))
LINES = st.lists(st.sampled_from(["I don’t know", "coração", "€5", "plain", ""]), max_size=5)
LINE_ENDINGS = st.sampled_from(["\n", "\r\n", "\r"])


@pytest.mark.parametrize(
    ("byte_order_mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
@given(TEXTS)
@example("€5")
@example("É…\r\nnão\r")
@example("")
def test_unicode_text_round_trips(byte_order_mark, encoding, text):
    assert decode_text((byte_order_mark + text).encode(encoding), "song") == text


@given(LINES, LINES, LINE_ENDINGS, st.sampled_from(["utf-8", "utf-8-sig"]))
@example(["I don’t know why you’re gone"], [], "\n", "utf-8")
def test_a_windows_1252_byte_is_refused_with_its_line_number(lines_before, lines_after, line_ending, encoding):
    prefix = "".join(line + line_ending for line in lines_before).encode(encoding)
    data = prefix + ("café" + line_ending).encode("cp1252") + line_ending.join(lines_after).encode()
    with pytest.raises(InputError, match=f"^song .* 0xE9 on line {len(lines_before) + 1} is not valid UTF-8"):
        decode_text(data, "song")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("We row".encode("utf-16-le"), "NUL"),
        ("We row".encode("utf-32"), "NUL"),
        ("We\nrow".encode("utf-16")[:-1], "line 2 is not valid UTF-16"),
    ],
)
def test_unmarked_or_truncated_wide_text_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        decode_text(data, "song")


@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]), st.binary())
def test_any_bytes_are_decoded_without_loss_or_refused_in_one_line(byte_order_mark, content):
    data = byte_order_mark + content
    try:
        text = decode_text(data, "song")
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert data in [text.encode(), *(f"\ufeff{text}".encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be"))]
