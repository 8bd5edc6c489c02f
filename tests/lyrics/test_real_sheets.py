"""Sheets in application export formats and as users type them. The verses are original."""

import pytest

from versebeat import InputError
from versebeat.lyrics.form import find_sections
from versebeat.lyrics.sheet import Line, Sheet
from versebeat.utils.text_files import decode_text

VERSE = "We row ashore\nAnd light the lamp"
SUNG = "We row ashore / And light the lamp"


def extract_sung_text(text):
    sheet = Sheet(text)
    assert sheet.render() == text
    return " / ".join(" ".join(word.text for word in line.words) for line in sheet.lines if line.is_sung)


@pytest.mark.parametrize(
    "chord_line",
    [
        "|: C   Am  |  F   |  G  :|",
        "C   Fma7   G",
        "C Fwhat7 Gm7",
        "G  e  C  D",
        "e   H7   a   Fis",
        "Dó   Sol7   Lám   Fá",
        "1   4   6m   5/7",
        ".G     C     D",
        "A7M   Bº   C#m7",
        "( Em  C  D )",
        "(Em C D) 2x",
        "Bm7/5-  E7(9-)  A7(4/9)  Gb7(11#) C7+ D6/9",
        "F#m7(b5,b9) Cadd9 Dsus G7sus4 Ebo7 B♭Δ7 /F#",
        "Am.        Dm.",
        "G    C    D    (let it ring out)",
        "Riff   G   C   D",
        "G      hold",
        "| G / / / | % | C . D . |",
        "Am-G-F -> C",
        "<b>F#</b>     <b>C#m7</b>",
        "[ch]G[/ch]   [ch]D[/ch]",
        "[G]   [D/F#]",
        "Cadd9 = x32030",
        "D (xx0232)",
        "G 3-2-0-0-0-3",
        "Am",
    ],
)
def test_chord_lines_are_classified_by_token_majority(chord_line):
    assert Line(chord_line).role == "chords"


@pytest.mark.parametrize(
    "note",
    [
        "G-----2--4--2-----",
        "E|---4h6---6--<12>--|  x2",
        "Bb |--3/5~--|(slowly)",
        "HH|x-x-x--x-|",
        "|--0--1--|",
        "Tag 2",
        "Quiet Chorus:",
        "INTRO (1X)",
        "Pre-Chorus 2x",
        "Verse 1 - softly",
        "(Repeat Chorus)",
        "Back to chorus",
        "Misc 1",
        "Capo on the second fret",
        "Repeat the last chorus twice",
        "Letra e música de Ana Lima",
        "Intro: G C D",
        "Intro G C D x2",
        "Riff 1: Em G",
        "Intro G C Am D G C",
        "Words and music by Ann Lee",
        "[Intro] F#  C#m7",
        "Parte 2 de 3",
        "Primeira Parte",
        "Repete refrão",
        "Final:",
        "Tom: F#m (forma dos acordes no tom de Em)",
        "Capotraste na 2ª casa",
        "Composição: Ana Lima / Rui Melo",
        "Key: [G]",
        "Original Key [D]",
        "Time: 6/8",
        "#remark",
        "{c: Play in %{key}}",
        "CCLI License # 1234567",
        "All rights reserved.",
        "Women:",
        "<Verse 1>",
        "<laughs>",
        "You might also like",
        "Embed",
    ],
)
def test_headings_credits_and_tablature_are_not_sung(note):
    assert extract_sung_text(f"We row ashore\n{note}\nAnd light the lamp") == SUNG


@pytest.mark.parametrize(
    "line",
    [
        "A B C, it's a song for me",
        "E a lua",
        "E a",
        "Em casa",
        "Ama",
        "Ano",
        "Emma",
        "Go",
        "Do Re Mi",
        "La   la   la",
        "Am I",
        "A  long  way  home",
        "Plan B",
        "Of D. E. B. T.",
        "1 2 3 4",
        "Ah------",
        "Hmm",
        "[G]A [C]B [D]C",
        "Across the bridge:",
        "London Bridge",
        "Break",
        "Part of me",
        "The end",
        "Time: it never waits",
        "She said:",
        "#1 with a rocket",
        "You might also like me",
        "End one, begin another",
    ],
)
def test_lyrics_that_look_like_markup_are_sung(line):
    assert Sheet(f"We row ashore\n{line}\nAnd light the lamp").lines[1].is_sung


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("I don&apos;t mind, you won&#39;t &amp; I &bogus;", "I don't mind you won't & I & bogus"),
        ("Meu cora&ccedil;&atilde;o no caf\\u00e9", "Meu coração no café"),
        ("[00:10.00]v1: <00:10.00>Row <00:10.50>ashore", "Row ashore"),
        ("[00:10.00]F: Row ashore", "Row ashore"),
        ("Tell me the [G]sto - [D]ry", "Tell me the story"),
        ("Paint the gar - den, climb the [Em]moun - [C]tain", "Paint the garden climb the mountain"),
        ("A - [G]mazing glo--[B7]--[Em]--ry", "Amazing glory"),
        ("Row a___shore, my beau-ti-ful", "Row ashore my beautiful"),
        ("Take me ho-me, my lo-o-ove", "Take me home my love"),
        ("Meu co - ra - [G]ção", "Meu coração"),
        ("all night - [G]we sing", "all night we sing"),
        ("you and me - at last, be--at ease", "you and me at last be at ease"),
        ("moss-green sun-light at the co-op, la-la", "moss green sun light at the co op la la"),
        ("dá-me o guarda-chuva, ver-se", "dá me o guarda chuva ver se"),
        ("B-I-N-G-O, L - O - V - E in my 4 x 4", "B I N G O L O V E in my 4 x 4"),
        ("the sto\xa0–\xa0[D]ry, be–at ease", "the story be at ease"),
        ("no-one, give-it-to-me, go-on, so - [G]on", "no one give it to me go on so on"),
        ("sun - [G]shine, Je - [C]sus, sta-ay", "sunshine Jesus stay"),
        ("O barco vai (bis)", "O barco vai"),
        ("We row (2 vezes) (Chorus) (row on)", "We row row on"),
        ("Find me at www.lantern.com or ann@example.org tonight", "Find me at or tonight"),
        ('Row <span color="red">a</span>shore<strut w="20"/>now', "Row ashore now"),
        ("<v.loud Ann Lee>Row <c.yellow>ashore</c> <lang en-GB><I>now</I></lang>", "Row ashore now"),
        ("{\\an8}<font color=#ffff00><ruby>Row<rt>ro</rt></ruby></font> ♪", "Row"),
        ("you <- me -> we, one < two and two > one", "you me we one two and two one"),
        ("**Chorus:** we row", "we row"),
    ],
)
def test_words_are_extracted_from_markup(line, words):
    assert extract_sung_text(line) == words


def test_word_span_covers_escapes_and_separators():
    line = Line("caf&eacute; [G]sto - [D]ry no-o-o!")
    assert [line.text[start:end] for _, start, end in line.words] == ["caf&eacute;", "sto - [D]ry", "no-o-o"]


@pytest.mark.parametrize(
    "text",
    [
        f"Title: Paper Boats\nKey: [E]\nOriginal Key: E\nBook: Camp\nNotes: slowly\nMood: calm\n\nVerse 1:\n{VERSE}",
        f"Paper boats\nAnn Lee\nKey: D\nNotes:\n\n{VERSE}",
        f"Key: [G]\nBook: Camp\n{VERSE}",
        f"Paper Boats\nNotes: slowly\nFlow: V1 C\n\n{VERSE}",
        f"{{start_of_grid}}\nCoda | A7 . | D . |\n{{end_of_grid}}\n{{sot}}\nplay <12> softly\n{{eot}}\n{VERSE}",
        f"{{start_of_abc}}\nX:1\nK:G\nGABc dedB|\n{{end_of_abc}}\n{{start_of_verse}}\n{VERSE}\n{{end_of_verse}}",
        f"{{start_of_tab}}\ne|--0--|\n{VERSE}",
        "[V1]\n;gently\n.G    C\n1We row a__shore\n2 And light the lamp",
        "1 We row ashore\n\n2 And light the lamp",
        "Verse:\nWe row ashore\n\nKids Echo:\nAnd light the lamp",
        f"{VERSE}\n\nCCLI Song # 1234567\nAnn Lee | Bo Day\n© 2020 Low Tide Music\nCCLI License # 1",
        f"{VERSE}\n\nAnn Lee\nCCLI Song # 1234567\nFor use solely with the SongSelect® Terms of Use.",
        f"3 ContributorsPaper Boats Lyrics\n{VERSE}4Embed",
        f"12 ContributorsTranslationsPaper Boats Lyrics[Verse 1]\n{VERSE}You might also likeEmbed",
        '1\n00:00:01,000 --> 00:00:03,000\n<font color="#ff0">We row ashore</font>\n\n'
        "2\n00:00:03,000 --> 00:00:05,000 X1:40\nAnd light the lamp",
        "WEBVTT - Paper Boats\nKind: captions\n\nSTYLE\n::cue(b) { color: red }\nmore\n\nNOTE checked\nby Ann\n\n"
        "first cue\n00:01.000 --> 00:03.000 align:start\n<v Ann>We row ashore\n\n"
        "00:03.000 --> 00:05.000\nAnd light the lamp",
    ],
)
@pytest.mark.parametrize("convert_text", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n")])
def test_each_format_gives_only_its_lyrics(text, convert_text):
    assert extract_sung_text(convert_text(text)) == SUNG


@pytest.mark.parametrize(
    ("header", "title"),
    [
        ("Low Tide\n\n[Verse 1]\n", "Low Tide"),
        ("Low Tide\n[Chorus]\n", "Low Tide"),
        ("Low tide\n\nVerse 1\n", "Low tide"),
        ("Lanterns\n\n[Intro]\nG C\n\n", "Lanterns"),
        ("\nThe Lamp on the Shore\n\n", "The Lamp on the Shore"),
        ("LANTERNS\n\n", "LANTERNS"),
        ("Ann Lee - Low Tide\n\nG    C\n", "Ann Lee - Low Tide"),
        ("Low Tide\nAnn Lee\n\n", "Low Tide"),
        ("Low tide\nby Ann Lee\n\n", "Low tide"),
        ("Low Tide\n\nby Ann Lee\n\n", "Low Tide"),
        ("Maré baixa\nAna Lima\nTom: Bb\nCapotraste: 3\nG D/F#\n", "Maré baixa"),
        ("Maré baixa\n\nAna Lima\n\nTom: Lá menor\n\n", "Maré baixa"),
        ("# checked by Ann\n{t: Low Tide}\n", "Low Tide"),
        ("low tide\nCapo 2\n\n", "low tide"),
        ("low tide\n========\n", "low tide"),
        ("# Low Tide\nby Ann Lee\n", "Low Tide"),
        ("{title: Low Tide}\n", "Low Tide"),
    ],
)
def test_a_title_above_the_first_verse_is_not_sung(header, title):
    assert extract_sung_text(header + VERSE) == SUNG
    assert Sheet(header + VERSE).title == title
    assert [len(section.stanzas) for section in find_sections(Sheet(header + VERSE))] == [1]


@pytest.mark.parametrize(
    "text",
    [
        "Low Tide",
        "Low Tide\n\n[Verse 1]",
        f"Low Tide\n{VERSE}",
        f"I walk alone\n\n{VERSE}",
        f"Hallelujah\n\n{VERSE}",
        f"Sweet Mary Jane,\n\n{VERSE}",
        f"Here is a song for the road\n\n[Verse 1]\n{VERSE}",
        f"Yeah, yeah\n\n[Verse 1]\n{VERSE}",
        f"Hold me close\n\n[Chorus]\n{VERSE}",
        f"[Intro]\nLow Tide\n\n{VERSE}",
        f"G    C\nLow Tide\n\n{VERSE}",
        f"[G]Low [C]Tide\n\n{VERSE}",
        f"{{title: Boats}}\nLow Tide\n\n{VERSE}",
        "Sweet Mary Jane\n\nWe row ashore\n\nAnd light the lamp",
        "LOW TIDE\n\nWE ROW ASHORE\nAND LIGHT THE LAMP",
        f"Ann: hold on\nBo: I will\n\n{VERSE}",
        f"Low <x/>\n\n[Verse 1]\n{VERSE}",
        f"Hold on to me\nAnd never let go\nCapo 2\n{VERSE}",
    ],
)
def test_a_real_first_line_is_never_dropped(text):
    assert next(line for line in Sheet(text).lines if Line(line.text).is_sung).is_sung


def test_subtitles_and_chordpro_have_their_stanzas():
    cues = "\n\n".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{VERSE}" for n in (1, 2))
    assert find_sections(Sheet(cues)) == [("", [[2, 3, 7, 8]])]
    song = f'{{c: Verse 1}}\n{VERSE}\n{{soc}}\n{VERSE}\n{{eoc}}\nrow\n{{start_of_verse: label="Last"}}\nrow\n[Ann]\nrow'
    assert [section.name for section in find_sections(Sheet(song))] == ["Verse 1", "Chorus", "", "Last", "Ann"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<?xml version="1.0"?>\n<!DOCTYPE score-partwise>\n<score-partwise>', "MusicXML.*versebeat melody"),
        ('\ufeff<?xml version="1.0"?>\n<song><lyrics>row</lyrics></song>', "is XML"),
        ('<song xmlns="http://openlyrics.info/namespace/2009/song">', "is XML"),
        ("<!DOCTYPE html>\n<html><p>row</p></html>", "HTML"),
        ("#TITLE:Low Tide\r\n#BPM:200\r\n: 0 4 5 We\r\n: 4 4 7  row\r\nE", "UltraStar.*versebeat melody"),
        ("%abc-2.1\n% a tune\nX:1\nT:Low Tide\nK:G\nGABc|\nw: we row a-shore", "ABC.*versebeat melody"),
        ("MThd\0\0\0\6", "MIDI.*versebeat melody"),
        ("{\\rtf1\\ansi We row\\par}", "RTF"),
        ('{"lyrics": "We row"}', "JSON"),
        ('% a tune\n\\version "2.24.0"', "LilyPond"),
        ("[Script Info]\nTitle: Low Tide", "SubStation"),
    ],
)
def test_unsupported_text_formats_are_rejected_by_name(text, message):
    with pytest.raises(InputError, match=message):
        Sheet(text)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (b"MThd\0\0\0\6", "MIDI.*versebeat melody"),
        (b"PK\3\4", "zipped"),
        (b"%PDF-1.7\n", "PDF"),
        (b"ID3\4", "recording"),
    ],
)
def test_binary_files_are_rejected_by_name(start, message):
    with pytest.raises(InputError, match=f"song is not plain text but .*{message}"):
        decode_text(start + b"We row", "song")
