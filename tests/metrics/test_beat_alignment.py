import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from versebeat import check
from versebeat.utils.errors import InputError

BEATS = {"woods": "100", "spirit": "0110", "the": "1", "nice": "100", "day": "10", "river": "11"}


@pytest.fixture(scope="module")
def metric(load_metric):
    return load_metric("beat_alignment")


def test_words_on_the_beat_score_one(metric):
    assert metric.compute(predictions=["heaven"], references=["110"]) == {"exact": 1.0, "levenshtein": 1.0}


def test_per_item_scores_cover_both_kinds_of_pattern_and_an_empty_answer(metric):
    result = metric.compute(predictions=["Heaven!", "woods", ""], references=["110", "CVCVC", "1"], per_item=True)
    assert result["exact_per_item"] == [1, 0, 0] and result["levenshtein_per_item"] == [1, 0.8, 0]
    assert (result["exact"], result["levenshtein"]) == pytest.approx((1 / 3, 0.6))


def test_any_sung_reading_and_the_dictionarys_first_are_accepted(metric):
    items = {
        "predictions": ["every", "every", "wind", "wind", "every"],
        "references": ["110", "101", "100", "1000", "11"],
    }
    assert metric.compute(**items, per_item=True)["exact_per_item"] == [1, 1, 1, 1, 0]


def test_stress_references_mix_with_other_kinds(metric):
    cases = [
        ("the guitar", "xx/", 1),
        ("heaven", "110", 1),
        ("guitar", "da-DUM", 1),
        ("river", "??", 1),
        ("river", "/x/", 2 / 3),
        ("woods", "CVCVC", 0.8),
        ("the river", "/x", 2 / 3),
        ("", "/x", 0),
        ("record", "x/", 1),
        ("record", "/x", 1),
    ]
    predictions, references, expected = zip(*cases, strict=True)
    result = metric.compute(predictions=predictions, references=references, per_item=True)
    assert result["levenshtein_per_item"] == pytest.approx(expected)
    assert result["exact_per_item"] == [similarity == 1 for similarity in expected]


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["the", "river", "guitar", "day"]), min_size=1, max_size=2),
    st.text("x/?", min_size=1, max_size=4),
)
def test_a_stress_reference_is_exact_when_check_accepts_it(metric, words, pattern):
    text = " ".join(words)
    assert metric.compute(predictions=[text], references=[pattern])["exact"] == check(text, pattern)["fits"]


def test_added_batches_accumulate(metric):
    metric.add_batch(predictions=["woods"], references=["100"])
    metric.add(prediction="woods", reference="110")
    assert metric.compute()["exact"] == 0.5


def test_own_pronunciations_change_the_score(metric):
    item = {"predictions": ["blessed"], "references": ["0110"]}
    assert metric.compute(**item, pronunciations={"blessed": "B L EH1 S IH0 D"})["exact"] == 1
    assert metric.compute(**item, pronunciations={"blessed": "B L EH1 S T"})["exact"] == 0


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [([], [], "no predictions"), (["day"], ["day"], "neither a beat"), (["day", None], ["10", "1"], "is None")],
)
def test_bad_input_is_refused(load_metric, predictions, references, message):
    with pytest.raises(InputError, match=message):
        load_metric("beat_alignment").compute(predictions=predictions, references=references)


@settings(max_examples=20)
@given(st.lists(st.sampled_from(sorted(BEATS)), min_size=1, max_size=6))
def test_one_extra_rest_costs_one_edit(metric, words):
    beat = "".join(BEATS[word] for word in words)
    result = metric.compute(predictions=[" ".join(words)] * 2, references=[beat, beat + "0"], per_item=True)
    assert result["exact_per_item"] == [1, 0]
    assert result["levenshtein_per_item"] == pytest.approx([1, len(beat) / (len(beat) + 1)])
