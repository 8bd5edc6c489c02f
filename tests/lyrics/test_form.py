import pytest

from versebeat.lyrics.form import Form
from versebeat.lyrics.sheet import Sheet
from versebeat.prosody.language import get_language


def parse_form(text, code="en"):
    return Form(Sheet(text), get_language(code))


def get_scheme_labels(text, code="en"):
    form = parse_form(text, code)
    return "".join(form.scheme[line_index].label if line_index in form.scheme else "-" for line_index in form.words)


@pytest.mark.parametrize(
    ("text", "stanzas"),
    [
        ("", []),
        ("we row\nwe sing\n\nwe sleep\nwe wake", [[0, 1], [3, 4]]),
        ("[Verse]\nwe row\nwe sing\n[Chorus]\nwe sleep\nwe wake", [[1, 2], [4, 5]]),
        ("we row\nwe sing\nChorus: we sleep\nwe wake", [[0, 1], [2, 3]]),
        ("G   C\nwe row\n[G] [D]\nwe sing\n(x2)\nwe wake", [[1, 3, 5]]),
        ("we row\n\nwe sing\n\nwe sleep\n\nwe wake\n", [[0, 2, 4, 6]]),
        ("we row\n\nwe sing\n\n\n\nwe sleep\n\nwe wake", [[0, 2], [6, 8]]),
        ("we row\n\nwe sing\n\n[Chorus]\n\nwe sleep\n\nwe wake", [[0, 2], [6, 8]]),
        ("we row\nwe sing\n\nwe rest\n\nwe sleep\nwe wake", [[0, 1], [3], [5, 6]]),
        ("we <x/>\n<x/x/>", [[0, 1]]),
    ],
)
def test_stanzas_split_at_tags_and_blank_lines_but_not_at_double_spacing(text, stanzas):
    assert parse_form(text).stanzas == stanzas


def test_sections_have_their_names():
    form = parse_form("we row\n[Verse 2]\nwe sing\nwe swim\n\nwe rest\n[Solo]\nChorus:\nwe wake")
    assert form.sections == [("", [[0]]), ("Verse 2", [[2, 3], [5]]), ("Chorus", [[8]])]


def test_stanzas_and_repeats_do_not_compute_pronunciations():
    form = parse_form("the zorblat sings\nThe zorblat sings!")
    assert (form.stanzas, form.repeats) == ([[0, 1]], {1: 0})
    assert "pronunciations" not in vars(form)
    assert form.pronunciations is vars(form)["pronunciations"]


@pytest.mark.parametrize(
    "copy",
    [
        "Carry the lantern, home",
        "CARRY THE LANTERN HOME!",
        "[G]Carry the lan[D]tern home",
        "Carry the lantern home (x2)",
        "So carry the lantern home",
        "And, oh, carry the lantern home (lantern home)",
        "Carry the lantern home, oh yeah",
    ],
)
def test_repeat_detection_ignores_formatting_and_maps_word_indices(copy):
    form = parse_form(f"Oh, carry the lantern home\nDown to the sea\n{copy}")
    assert form.repeats == {2: 0}
    assert form.get_copies(0) == form.get_copies(2) == [0, 2]
    pairs = [
        (form.words[0][first].text, form.words[2][second].text) for first, second in form.map_word_indices(0, 2).items()
    ]
    assert [(first, second.lower()) for first, second in pairs] == [
        (word, word) for word in "carry the lantern home".split()
    ]


@pytest.mark.parametrize(
    "text", ["I go home\nWe go home", "oh oh\noh oh oh", "go <x/>\ngo <x/>", "(we row)\n(we sing)"]
)
def test_distinct_lines_are_not_repeats(text):
    assert parse_form(text).repeats == {}


@pytest.mark.parametrize(
    ("text", "scheme"),
    [
        ("all night\nwe go\nthe light\nthe snow", "ABAB"),
        ("I drove all night (oh oh)\nTo see the light (oh yeah)", "AA"),
        ("I drove all night, oh yeah\nTo see the light", "AA"),
        ("(all night)\n(the light)", "AA"),
        ("all night\na cup\na dog\na fish\na moon\nthe light", "------"),
        ("all night\nthe light\n\nin sight\nso bright", "AABB"),
        ("a cup\nall night\n\na dog\nthe light", "-A-A"),
        ("all night\nthe light\n\nwe go\nthe snow\n\nSo all night\nthe light", "AABBAA"),
        ("all night\nthe light <x/>\n<x/> in sight", "A-A"),
    ],
)
def test_scheme_labels_rhyming_lines(text, scheme):
    assert get_scheme_labels(text) == scheme


def test_a_rhyme_has_its_kind_and_a_partner_with_another_word():
    scheme = parse_form("all night\nthat night\nthe light\n\nin time\nis mine").scheme
    assert scheme[0] == ("A", "perfect", 2)
    assert scheme[5] == ("B", "near", 4)


def test_portuguese_has_a_scheme_too():
    assert get_scheme_labels("o barco no mar\na luz da janela\neu quero cantar\na noite é bela", "pt") == "ABAB"


def test_labels_extend_past_z_and_skip_i():
    form = parse_form("\n\n".join(f"{index} night\n{index} light" for index in range(30)))
    labels = {rhyme.label for rhyme in form.scheme.values()}
    assert len(labels) == 30
    assert "I" not in labels
