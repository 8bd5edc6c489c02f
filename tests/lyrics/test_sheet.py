import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from versebeat import InputError
from versebeat.lyrics.chords import replace_words
from versebeat.lyrics.gaps import find_gaps
from versebeat.lyrics.sheet import Edit, Line, Sheet
from versebeat.prosody.language import get_language

TOKENS = "<|>|110|x/|rhyme=|like=|A|[G]|[|]|{|}| |\n|\r\n|'|’|la|é"
TOKENS += "|<3|</s>|<extra_id_0>|<extra_id_1>|<00:01.00>|-|\ufffc|\u0301"
SHEETS = st.lists(st.sampled_from(TOKENS.split("|")) | st.text(max_size=2), max_size=25).map("".join)


@given(SHEETS)
def test_parsing_and_rendering_changes_nothing(text):
    assert Sheet(text).render() == text


@given(SHEETS)
def test_any_text_gives_gaps_in_their_brackets_or_an_input_error(text):
    sheet = Sheet(text + "\nla <10>")
    with contextlib.suppress(InputError):
        gap_texts = [sheet.lines[gap.line].text[gap.span.start : gap.span.end] for gap in find_gaps(sheet)]
        assert gap_texts[-1] == "<10>"
        assert all(gap_text[0] + gap_text[-1] == "<>" for gap_text in gap_texts)


@pytest.mark.parametrize(
    ("gap_text", "kind", "symbols"),
    [
        ("<110>", "beat", "110"),
        ("<da-dam>", "beat", "110"),
        ("<stam daam>", "beat", "010100"),
        ("<CVCVC>", "cv", "CVCVC"),
        ("<x/?>", "stress", "x/?"),
        ("<da-DUM>", "stress", "x/"),
        ("<like=river>", "beat", "11"),
        ("<extra_id_0>110<extra_id_1>", "beat", "110"),
    ],
)
def test_every_gap_syntax_is_parsed(gap_text, kind, symbols):
    (gap,) = find_gaps(Sheet(f"the {gap_text} sea"))
    assert (gap.pattern.kind, gap.pattern.symbols) == (kind, symbols)


def test_line_count_over_the_limit_is_rejected():
    with pytest.raises(InputError, match="2,000,000 lines"):
        Sheet("\n" * 2_000_001)


def test_rhymes_are_words_or_labels():
    gaps = find_gaps(Sheet("<x/ rhyme=Light> <x/ rhyme=A> </ near=time> </ rhyme=I>"))
    expected = [("light", "", False), ("", "A", False), ("time", "", True), ("i", "", False)]
    assert [(str(gap.rhyme_target or ""), gap.rhyme_label, gap.allows_near_rhyme) for gap in gaps] == expected


def test_stamps_hearts_and_special_tokens_are_not_gaps():
    assert len(find_gaps(Sheet("[00:12.40]I <3 <00:13.10>you </s> [MASK]--> <10>"))) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("no gap here", "no gap"),
        ("", "no gap"),
        ("the <102> sea", "<102> on line 1 is malformed"),
        ("the <> sea", "malformed"),
        ("the <110 sea", "not closed"),
        ("the <x/ rhyme=> sea", "needs a word"),
        ("moon<10>", "touches a word"),
        (f"<{'10' * 49}>", "limited to 96"),
        ("a <10>\n" * 1001, "limit of 1,000 gaps"),
    ],
)
def test_invalid_gap_error_names_the_cause(run_failing_command, text, cause):
    assert cause in run_failing_command("fill", text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[1;32mChorus\x1b[0m\nthe \x1b[31mred\x1b(B\x1b[m sun", "the red sun"),
        ("Low Tide\n========\nthe sun\n---\nthe rain\n---", "the sun the rain"),
        ("Words and music by Ann Lee\n© 2020 Ann Lee\nwww.example.com\nKey of F#m\nthe sun", "the sun"),
        ("IV.\n1. the sun\nTag:\n\u200eChorus\n2) the rain", "the sun the rain"),
        ("1\n00:00:01,000 --> 00:00:04,000\nthe sun\n\n17\n(0:45) the rain", "the sun 17 the rain"),
        ("G x32010\nD~ (let ring)\n(G)the (Am)sun<br>the rain", "the sun the rain"),
        ("Key: the one you kept\nWritten by the sea", "Key the one you kept Written by the sea"),
        ("Am-G-F  C-7\ne|--0--2h3--|\nA-Dad", "A Dad"),
        ("A" + "11" * 60 + "z", "A" + "11" * 60 + "z"),
        ("1. 2. 3. go", "1 2 3 go"),
    ],
)
def test_only_the_lyrics_of_a_pasted_sheet_are_sung(text, expected):
    sheet = Sheet(text)
    assert " ".join(word.text for line in sheet.lines for word in line.words) == expected
    assert sheet.render() == text


@pytest.mark.parametrize(
    "annotation",
    "<laughs>|<Verse 1>|<CHORUS>|<pre-chorus>|<guitar solo>|<sighs, softly>|<Ann>|<risos>|<x2>|<8 bars>|<- me ->".split(
        "|"
    ),
)
def test_annotations_and_arrows_are_not_gaps(annotation):
    (line,) = Sheet(f"The </> is here {annotation}").lines
    assert [gap.text for gap in line.gaps] == ["/"]
    assert not line.stray_gap


@pytest.mark.parametrize(
    "spec",
    [
        *" da-DUM | x/ |da DUM|la la la|dum|tap tap|dadum|ta-ra-ra|Da-dum|cv|v c v|-x/| 110".split("|"),
        *"x/_,x/|x/ with=the sea|x/ rhyme=know it|rhyme=light|x/ ryhme=light|x/ rhyme light|like river".split("|"),
        *'1O1|x\\x|xl|x/ rhyme="light"|x/.x/|da_dum|'.split("|"),
    ],
)
def test_a_real_or_mistyped_gap_is_a_gap(spec):
    assert [gap.text for gap in Line(f"The <{spec}> is here <laughs>").gaps] == [spec.strip()]


@pytest.mark.parametrize(
    "gap_text", ["<x/", "<da-DUM", "x/x/>", "[x/x/]", "(x/)", "＜110＞", "&lt;x/&gt;", "[the <x/>]", "x/ rhyme=light"]
)
def test_malformed_gap_is_reported_as_stray(gap_text):
    assert Line(f"The <10> and the {gap_text} sea").stray_gap


@pytest.mark.parametrize("text", ["<00:13.10>we <100:00.00>row", "www.a.com/?near=sea", "e|-<10>--|", "<pre-CHORUS>"])
def test_markup_is_not_reported_as_a_stray_gap(text):
    assert not Line(text).stray_gap


SHEET_TOKENS = [
    *"[G]|[Chorus]|Verse 1:|(x2)|{c: %{a}}|{sot}|{eot}|<i>|<laughs>|<x[D]/>|www.a.com".split("|"),
    *"&amp; &#39; e&#769; \\u00e9 ( ) “ ” \" ' sto ry ho me we ção é 1 - _ ,".split(),
    *"G   C|Low Tide| - | | |  |\t|\n|\n|\n\n|\r\n|\ufeff|\ufffc".split("|"),
]
REAL_SHEETS = st.lists(st.sampled_from(SHEET_TOKENS), max_size=30).map("".join)


@settings(derandomize=True, deadline=None, max_examples=500)
@given(REAL_SHEETS)
def test_render_preserves_every_character_outside_edits(text):
    sheet = Sheet(text)
    edits, expected = [], ""
    for line_index, line in enumerate(sheet.lines):
        cursor = 0
        for span in sorted(line.words + line.gaps, key=lambda span: span.start):
            assert cursor <= span.start < span.end <= len(line.text)
            edits.append(Edit(line_index, span.start, span.end, "*"))
            expected += line.text[cursor : span.start] + "*"
            cursor = span.end
        expected += line.text[cursor:] + line.ending
    assert sheet.render() == text
    assert sheet.render(edits) == expected


@settings(derandomize=True, deadline=None, max_examples=300)
@given(REAL_SHEETS, st.sampled_from(["sea", "over the water", "<x/x/>"]))
def test_replace_words_keeps_markup_and_edits_only_the_line_and_its_chords(text, new):
    sheet = Sheet(text)
    for line_index, line in enumerate(sheet.lines):
        if spans := sorted(line.words + line.gaps, key=lambda span: span.start):
            edits = replace_words(sheet, [Edit(line_index, spans[0].start, spans[-1].end, new)], get_language("pt"))
            edited_text = line.apply_edits(edit for edit in edits if edit.line == line_index)
            assert all(line.text[start:end] in edited_text for start, end in line.markup_spans)
            for edit in (edit for edit in edits if edit.line != line_index):
                chord_line = sheet.lines[edit.line]
                assert (chord_line.role, chord_line.apply_edits([edit]).split()) == ("chords", chord_line.text.split())
