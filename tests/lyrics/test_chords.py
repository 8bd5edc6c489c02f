import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from versebeat.lyrics.chord_lines import find_chord_line, parse_chord_line
from versebeat.lyrics.chords import replace_words
from versebeat.lyrics.sheet import Edit, Sheet
from versebeat.lyrics.syllables import find_syllables, locate_syllable
from versebeat.prosody.language import get_language


def replace_text(text, old, new, code="en"):
    sheet = Sheet(text)
    line_index = len(sheet.lines) - 1
    start = sheet.lines[line_index].text.index(old)
    return sheet.render(replace_words(sheet, [Edit(line_index, start, start + len(old), new)], get_language(code)))


@pytest.mark.parametrize(
    ("old", "new", "code", "expected"),
    [
        ("lan[D]tern", "spaceship", "en", "space[D]ship"),
        ("lan[D]tern", "table", "en", "ta[D]ble"),
        ("LAN[D]TERN", "FLYING", "en", "FLY[D]ING"),
        ("be[C]au[D]ti[G]ful", "wonderful", "en", "wo[C]n[D]der[G]ful"),
        ("cora[Am]ção", "futebol", "pt", "fute[Am]bol"),
        ("Sau[E]da[A]de", "Rainha", "pt", "Ra[E]i[A]nha"),
        ("cafe\u0301 to[G]night", "a dog is here", "en", "a dog is [G]here"),
        ("carry the [C]lantern [D]home", "over the sea", "en", "over the [C][D]sea"),
        ("gar - [D]den", "table", "en", "ta - [D]ble"),
        ("gar - [D]den", "old wall", "en", "old [D]wall"),
        ("ho-me", "sea", "en", "sea"),
        ("paper <00:13.10>boats", "little birds", "en", "little <00:13.10>birds"),
        ("come <i>back</i> home", "hold me tight", "en", "hold <i>me</i> tight"),
        ("the [G]rain on [D]me", "<x/x/ rhyme=A>", "en", "<x[G]/x[D]/ rhyme=A>"),
        ("the [G]rain on [D]me", "<da-DUM-da-DUM>", "en", "<da-[G]DUM-da-[D]DUM>"),
        ("<[G]x/x/[D]x/ rhyme=A>", "Another day begins", "en", "[G]Another day [D]begins"),
        ("<1[G]10>", "today", "en", "to[G]day"),
    ],
)
def test_inline_chords_stay_on_their_syllables(old, new, code, expected):
    assert replace_text(f"so {old} so", old, new, code) == f"so {expected} so"


def test_gap_spec_excludes_inline_chords():
    (gap,) = Sheet("<[G]x/x/[D]x/x/ rhyme=A>").lines[0].gaps
    assert gap.text == "x/x/x/x/ rhyme=A"


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("I drove all night (oh oh)", "I drove all night (oh oh", "We sing", "We sing"),
        ('"Wait," she said.', 'Wait," she said', "We sing", "We sing."),
        ('She said, "wait for me!"', 'She said, "wait for me', "<x/x/>", "<x/x/>!"),
        ("(Oh) we row (oh)", "Oh) we row (oh", "We sing", "We sing"),
        ("“We row all night”", "We row all night", "I sing", "“I sing”"),
        ("all night (oh my love)", "night (oh", "day long", "all day (long my love)"),
        ('She said, "come', 'She said, "come', "We all sing", 'We all "sing'),
        ("driftin' to 'em all", "driftin' to 'em all", "we sing", "we sing"),
    ],
)
def test_brackets_and_quotes_stay_paired(text, old, new, expected):
    assert replace_text(text, old, new) == expected


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("G   C      D\nThe bright moon", "bright", "red", "G   C   D\nThe red moon"),
        ("       D    G\nthe lantern home", "lantern", "spaceship", "         D    G\nthe spaceship home"),
        ("G     D   \nwe go home", "go", "do", "G     D   \nwe do home"),
        ("Cmaj7   G\nthrough it all", "through", "in", "Cmaj7 G\nin    it all"),
        ("G       C    D\nwe sang on", "sang", "go", "G     C    D\nwe go on"),
        ("G\tC\nbrought it", "brought", "had", "G   C\nhad it"),
        ("G        Am\nThe rain came down", "The rain came down", "<x/x/>", " G Am\n<x/x/>"),
        ("Em7 Am\nThe rain came down", "The rain came down", "<x/x/>", " Em7 Am\n<x   /x/>"),
        (
            "G       C     D\n<x/x/x/ rhyme=A>",
            "<x/x/x/ rhyme=A>",
            "And stars come out at night",
            "G   C          D\nAnd stars come out at night",
        ),
        ("G     C     D\n<x/x/>", "<x/x/>", "The stars come out", "G   C     D\nThe stars come out"),
        ("    G     D\nthe gar - den", "gar - den", "table", "    G    D\nthe ta - ble"),
        ("G          D\n\nThe bright moon", "bright", "red", "G       D\n\nThe red moon"),
        ("Intro:\nG          D\n\nThe bright moon", "bright", "red", "Intro:\nG          D\n\nThe red moon"),
        (" Em7 Am\n<x   /x/>", "<x   /x/>", "We all go home", "Em7 Am\nWe  all go home"),
    ],
)
def test_chord_line_stays_aligned_with_syllables(text, old, new, expected):
    assert replace_text(text, old, new) == expected


ONE_SYLLABLE = st.sampled_from("I we go through strength sea light in brought".split())
CHORDS = st.sampled_from(["", "", "G", "Am7", "F#m7/C#"])
SONG_LINES = st.lists(st.tuples(ONE_SYLLABLE, CHORDS, st.none() | ONE_SYLLABLE), min_size=2, max_size=8)


def find_chords(sheet: Sheet, line_index, language):
    """Return the name and syllable index of each chord, whether inline or on a chord line."""
    line = sheet.lines[line_index]
    chords = [(line.text[start + 1 : end - 1], start) for start, end in line.markup_spans]
    if (chord_line_index := find_chord_line(sheet, line_index)) is not None:
        chords += [(name, offset) for name, offset, _ in parse_chord_line(sheet.lines[chord_line_index], line)]
    syllables = find_syllables(line, language)
    return [(name, locate_syllable(syllables, offset)[0]) for name, offset in chords]


def render_chord_sheet(line, inline):
    if inline:
        return " ".join(f"[{chord}]" * bool(chord) + word for word, chord, _ in line)
    widths = [max(len(word), len(chord)) for word, chord, _ in line]
    rows = [
        " ".join(item[field_index].ljust(width) for item, width in zip(line, widths, strict=True))
        for field_index in (1, 0)
    ]
    return "\n".join(rows)


@settings(derandomize=True, deadline=None)
@given(SONG_LINES, st.booleans())
def test_replace_words_preserves_chord_syllables_and_other_lines(line, inline):
    english = get_language()
    sheet = Sheet(f"[Verse]\r\n{render_chord_sheet(line, inline)}\n  “the end” \t")
    line_index = len(sheet.lines) - 2
    words = sheet.lines[line_index].words
    edits = [Edit(line_index, old.start, old.end, new) for old, (_, _, new) in zip(words, line, strict=True) if new]
    final_edits = replace_words(sheet, edits, english)
    after = Sheet(sheet.render(final_edits))
    assert [edit[:3] for edit in final_edits[: len(edits)]] == [edit[:3] for edit in edits]
    assert find_chords(after, line_index, english) == [
        (chord, index) for index, (_, chord, _) in enumerate(line) if chord
    ]
    assert [word.text for word in after.lines[line_index].words] == [new or old for old, _, new in line]
    assert after.render().startswith("[Verse]\r\n")
    assert after.render().endswith("\n  “the end” \t")


@settings(derandomize=True, deadline=None)
@given(SONG_LINES, st.booleans())
def test_chords_survive_a_round_trip_through_a_gap(line, inline):
    english = get_language()
    sheet = Sheet(render_chord_sheet(line, inline))
    line_index = len(sheet.lines) - 1
    chords = find_chords(sheet, line_index, english)
    for text in (f"<{'x' * len(line)} rhyme=A>", " ".join(new or old for old, _, new in line)):
        spans = sheet.lines[line_index].words or sheet.lines[line_index].gaps
        sheet = Sheet(
            sheet.render(replace_words(sheet, [Edit(line_index, spans[0].start, spans[-1].end, text)], english))
        )
        assert find_chords(sheet, line_index, english) == chords
