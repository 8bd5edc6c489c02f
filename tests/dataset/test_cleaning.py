import pytest
from hypothesis import given
from hypothesis import strategies as st

from versebeat.dataset_builder.cleaning import clean_poem, extract_normalized_words
from versebeat.dataset_builder.decontamination import Decontaminator, read_test_lines
from versebeat.dataset_builder.language_filter import flag_doubtful_lines
from versebeat.dataset_builder.poem import Poem, split_stanzas
from versebeat.dataset_builder.splits import extract_surname, get_author_split
from versebeat.prosody.tokenization import split_words
from versebeat.utils.errors import InputError


def clean_line(line, **options):
    return next(clean_poem(Poem([[line]], **options)))


@pytest.mark.parametrize(
    ("line", "expected_reason"),
    [
        ("O'er the blessèd fields--and home!", None),
        ("Part of me is still at sea", None),
        ("I. too, have waited", None),
        ("In 1914 the ferry stopped", None),
        ("THE FERRY", "heading"),
        ("Canto IV.", "heading"),
        ("Book the Second", "heading"),
        ("XVII.", "heading"),
        ("[Chorus]", "heading"),
        ("(Exit, with the lamp.)", "heading"),
        ("The l1ght upon the st@ir", "garbled"),
        ("It wasnâ€™t the tide", "garbled"),
        ("The tide \ufffd came in", "garbled"),
        ("See Job 5: 6-8", "garbled"),
        ("a" * 120, "garbled"),
        ("and then the tide came in " * 12, "prose"),
    ],
)
def test_each_kind_of_line_gets_its_drop_reason(line, expected_reason):
    assert clean_line(line).drop_reason == expected_reason


@pytest.mark.parametrize(
    "printed", ["  The ferry[12] is _late_,*", "XII. The ferry is late,", "BOATMAN. The\u00a0ferry is late,"]
)
def test_editorial_marks_are_stripped(printed):
    assert clean_line(printed).text == "The ferry is late,"


def test_song_keeps_capitals_and_digits():
    assert [clean_line(line, is_song=True).drop_reason for line in ["HOLD ON TO ME", "Count with me: 1, 2, 3"]] == [
        None,
        None,
    ]


def test_a_paragraph_wrapped_at_a_margin_is_prose():
    paragraph = [
        "These verses were found among the papers of the harbour master, who",
        "seems to have written them in the long evenings of a winter in which",
        "no ships came.",
    ]
    assert {cleaned.drop_reason for cleaned in clean_poem(Poem([paragraph]))} == {"prose"}
    assert {cleaned.drop_reason for cleaned in clean_poem(Poem([[line.capitalize() for line in paragraph]]))} == {None}


@given(st.text(st.characters() | st.sampled_from("aB '\n\n"), max_size=300), st.booleans())
def test_any_text_yields_each_line_once_with_its_own_words(text, is_song):
    stanzas = split_stanzas(text)
    cleaned_lines = list(clean_poem(Poem(stanzas, is_song=is_song)))
    assert [cleaned.line for cleaned in cleaned_lines] == list(range(sum(map(len, stanzas))))
    assert all(cleaned.words == split_words(cleaned.text) != [] for cleaned in cleaned_lines if not cleaned.drop_reason)


@given(st.lists(st.text("abcé", min_size=1), min_size=1), st.sampled_from([", ", "--", " “", "! ", "’ "]))
def test_normalization_ignores_case_and_punctuation(words, mark):
    assert extract_normalized_words(mark.join(words).upper()) == extract_normalized_words(" ".join(words))


@pytest.mark.parametrize(
    "names",
    [
        ["Alfred, Lord Tennyson", "Tennyson, Alfred Tennyson, Baron, 1809-1892", "ALFRED TENNYSON"],
        ["Lord Byron", "Byron, George Gordon", "George Gordon, Lord Byron"],
        ["Charlotte Brontë", "Bronte, Charlotte", "Charlotte Bronte (1816-1855)"],
        ["Walter de la Mare", "De la Mare, Walter"],
        ["Oliver Wendell Holmes, Sr.", "Dr. O. W. Holmes Sr."],
    ],
)
def test_spellings_of_a_name_share_a_surname(names):
    assert len({extract_surname(name) for name in names} - {""}) == 1 and all(map(extract_surname, names))


def test_author_splits_are_stable_and_placeholders_map_to_train():
    names = ["Rudyard Kipling", "Lord Byron", "John Keats", "Various", "Anon.", ""]
    assert [get_author_split(name) for name in names] == ["validation", "test", *["train"] * 4]


def test_english_poem_flags_foreign_line_but_not_vocables(sample_lines):
    poem = [*sample_lines[:8], "Na na na, oooh", "Quando volto para casa"]
    assert flag_doubtful_lines([split_words(line) for line in poem]) == [False] * 9 + [True]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("THE LANTERNS DRIFT, ACROSS THE BAY!", True),
        ("The lantern drifted across the bay", True),
        ("And in the dark the lanterns drift across the bay and out to open sea", True),
        ("Adieu", True),
        ("The lanterns are all out", False),
        ("Across the bay", False),
    ],
)
def test_decontaminator_matches_variants_but_not_shared_phrases(line, expected):
    assert (
        Decontaminator(["The lanterns drift across the bay", "Adieu!"]).is_contaminated(extract_normalized_words(line))
        is expected
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("test.csv", '\ufefflabel_text,input_text\r\nferry,"The <E0>11<E1> is late, again<E2>"\r\n'),
        ("test.csv", "My test\n\nInput Text;Label Text\nThe <extra_id_0>11<extra_id_1> is late;ferry\n;\n"),
        ("test.tsv", "id\ttext\n1\tThe ferry is late\n"),
        ("test.txt", "\nThe ferry is late\n\n".encode("utf-16")),
    ],
)
def test_read_test_lines_reconstructs_masked_lines(write_file, name, content):
    assert [extract_normalized_words(line)[:4] for line in read_test_lines(write_file(name, content))] == [
        ["the", "ferry", "is", "late"]
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "needs a column named text"),
        ("text\n", "no lines"),
        ("input_text\nA <E0>1<E1>\n", "line 2: .* gap"),
    ],
)
def test_test_file_without_usable_lines_is_rejected(write_file, content, message):
    with pytest.raises(InputError, match=message):
        read_test_lines(write_file("test.csv", content))
