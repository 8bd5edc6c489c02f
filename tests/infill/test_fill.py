import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from datasets import Dataset
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import pipeline

from versebeat import InputError, check, scan
from versebeat.prosody.alignment import score_alignment

LINE = "The <110> is calling me home"
TEXTS = [LINE, "a <x/x> <10> came down", "we were <CVVC>\nand <1> sea", "<da-DUM> the light"]


def get_sequences(candidates):
    return [candidate["sequence"] for candidate in candidates]


def get_fill_texts(candidates, gap_index=0):
    return [candidate["fills"][gap_index]["text"] for candidate in candidates]


def test_candidates_are_distinct_ranked_and_on_the_beat(fill):
    candidates = fill(LINE)
    scores = [candidate["score"] for candidate in candidates]
    assert len(set(get_fill_texts(candidates))) == 5
    assert scores == sorted(scores, reverse=True)
    assert 0 < sum(scores) <= 1 + 1e-6
    assert get_sequences(candidates) == [LINE.replace("<110>", text) for text in get_fill_texts(candidates)]
    assert all(check(text, "110")["fits"] for text in get_fill_texts(candidates))


def test_most_common_phrases_are_completed(fill):
    phrases = {
        "From the bottom of my </>": "heart",
        "Once upon a </>": "time",
        "In the middle of the </>": "night",
        "The sun goes </> behind the hill": "down",
        "With tears in her </>": "eyes",
        "As white as </>": "snow",
        "Open the </> and let me in": "door",
        "For ever and </x>": "ever",
    }
    hits = [word in get_fill_texts(row) for word, row in zip(phrases.values(), fill(list(phrases)), strict=True)]
    assert sum(hits) >= 5


@settings(max_examples=20)
@given(
    st.lists(st.sampled_from("a river of stars believe in strange unbroken light".split()), min_size=1, max_size=4),
    st.sampled_from(["beat", "cv"]),
)
def test_every_fill_scans_to_its_pattern(fill, words, kind):
    pattern = scan(" ".join(words))["lines"][0][kind]
    for candidate in fill(f"we sang <{pattern}> again", top_k=3):
        (result,) = candidate["fills"]
        assert result[kind] == pattern
        assert score_alignment([result["text"]], [pattern])["exact"] == [1]


@pytest.mark.parametrize(
    "text",
    [
        "“Wait,” she said... (don't <10>!)",
        "[Chorus]\r\nAm   F\r\n[00:12.40][G]Paper <00:13.10>boats <10> \u00a0away\r\n\r\n",
        "I <3 you </s> [MASK] <pad> and <10>",
        "a plain line\n" * 300 + "and leaves the <10> behind",
    ],
)
def test_every_character_outside_a_gap_is_preserved(fill, text):
    candidates = fill(text)
    assert get_sequences(candidates) == [text.replace("<10>", words) for words in get_fill_texts(candidates)]


def test_fills_take_the_case_of_their_line(fill):
    assert all(text.isupper() for text in get_fill_texts(fill("HOLD US IN THE <100>")))
    assert all(text[0].isupper() for text in get_fill_texts(fill("<110> is calling me home")))
    assert not any(text[0].isupper() for text in get_fill_texts(fill("one more night\n</x> is calling me home")))


def test_every_candidate_fills_every_gap_near_and_far(fill):
    for candidate in fill("the <101> moon above the <101> sea\none\ntwo\nand <x/>"):
        assert [result["beat"] for result in candidate["fills"][:2]] == ["101", "101"]
        assert candidate["fills"][2]["stress"] == "x/"
        assert "<" not in candidate["sequence"]


def test_the_papers_prompt_is_a_gap(fill):
    assert get_sequences(fill("The <extra_id_0>110<extra_id_1> is calling me home<extra_id_2>")) == get_sequences(
        fill(LINE)
    )


def test_an_article_agrees_with_the_fill(fill):
    assert all(re.match("[aeiouh]", text) for text in get_fill_texts(fill("she held an </x> in her hand")))


def test_an_override_changes_what_fits(fill):
    line = "From the bottom of my <1000>"
    assert "heart" not in get_fill_texts(fill(line, pronunciations={"heart": "HH AA1 R T AH0"}))


def test_a_batch_a_generator_a_column_and_threads_agree_with_single_calls(fill):
    single_results = [get_sequences(fill(text)) for text in TEXTS]
    rows = Dataset.from_dict({"text": TEXTS})
    for inputs in (TEXTS, tuple(TEXTS), iter(TEXTS), (text for text in TEXTS), rows["text"], rows):
        assert [get_sequences(result) for result in fill(inputs, batch_size=3)] == single_results
    with ThreadPoolExecutor(4) as pool:
        assert [get_sequences(result) for result in pool.map(fill, TEXTS)] == single_results
    assert fill([]) == []


@pytest.mark.parametrize("constrained", [True, False])
def test_samples_follow_the_seed_and_not_the_batch(fill, constrained):
    options = {"temperature": 1.0, "constrained": constrained}
    first = get_sequences(fill(LINE, seed=1, **options))
    assert get_sequences(fill([TEXTS[1], LINE], seed=1, **options)[1]) == first
    assert get_sequences(fill(LINE, seed=2, **options)) != first


def test_the_shipped_model_keeps_the_beat_unconstrained(fill):
    beats = ["1", "10", "11", "100", "110", "0100", "1000", "101"]
    result = fill([f"a song of <{beat}> tonight" for beat in beats], constrained=False, top_k=1)
    assert sum(row[0]["fills"][0]["beat"] == beat for row, beat in zip(result, beats, strict=True)) >= 6


@pytest.mark.parametrize("fixture_name", ["paper_model_directory", "t5_directory"])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_other_checkpoints_fill_on_the_beat(request, fixture_name, dtype):
    other = pipeline("beat-infill", model=request.getfixturevalue(fixture_name), dtype=dtype, device="cpu")
    for scorers in (None, "t5" if fixture_name == "t5_directory" else "byt5"):
        for candidate in other("The <11010> is <x/> me", scorers=scorers):
            assert (candidate["fills"][0]["beat"], candidate["fills"][1]["stress"]) == ("11010", "x/")
    assert len(other(LINE, constrained=False, top_k=2)) == 2


def test_a_saved_pipeline_loads_and_gives_the_same_result(fill, tmp_path):
    fill.save_pretrained(tmp_path)
    assert (tmp_path / "prior.safetensors").exists()
    assert fill(LINE) == pipeline("beat-infill", model=str(tmp_path))(LINE)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"top_k": 0}, "top_k must be"),
        ({"top_k": 101}, "from 1 to 100"),
        ({"temperature": -1}, "temperature must be"),
        ({"scorers": "t5"}, "scorers are byt5, masked, prior, writer"),
        ({"register": "old"}, "register must be"),
        ({"register": ["modern"]}, "register must be"),
        ({"pronunciations": ["wind"]}, "pronunciations must"),
        ({"theme": " "}, "theme is empty"),
        ({"constrained": False, "banned_words": "rain"}, "does not support"),
    ],
)
def test_a_bad_option_is_named(fill, options, cause):
    with pytest.raises(InputError, match=cause):
        fill(LINE, **options)


def test_a_generator_of_banned_words_applies_to_every_batch(fill):
    default_texts = get_fill_texts(fill(LINE))
    for result in fill([LINE] * 3, batch_size=1, banned_words=(word for word in default_texts)):
        assert not set(default_texts) & set(get_fill_texts(result))


def test_an_error_in_a_batch_names_its_item_and_a_bad_option_names_none(fill):
    with pytest.raises(InputError, match=r"^item 3: the text has no gap"):
        fill([LINE, LINE, LINE, "no gap here"], batch_size=2)
    with pytest.raises(InputError, match=r"^top_k must"):
        fill([LINE, LINE], top_k=0)


def test_portuguese_is_refused_by_name(fill):
    with pytest.raises(InputError, match="looks Portuguese: only English can be filled"):
        fill("O vento leva a minha <x/>\nE a saudade ficou comigo")


def test_an_annotation_is_kept_and_logged(fill, caplog):
    assert all("<laughs>" in text for text in get_sequences(fill("I told you so <laughs> and <x/>")))
    assert "<laughs> on line 1" in caplog.text


def test_the_command_prints_candidates_or_the_pipelines_result(cli, fill):
    assert cli("fill", LINE, "--top-k", 2)[:2] == (
        0,
        "".join(line + "\n" for line in get_sequences(fill(LINE, top_k=2))),
    )
    assert json.loads(cli("fill", LINE, "--json")[1]) == fill(LINE)


def test_the_command_keeps_a_files_line_endings(cli, tmp_path):
    (tmp_path / "song.txt").write_bytes("café lights\r\nand <10>\r\n".encode("utf-16"))
    assert re.fullmatch(
        r"(café lights\r\nand [\w' ]+\r\n(---\r\n)?){2}", cli("fill", "-f", tmp_path / "song.txt", "-k", 2)[1]
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a <000>"], "no words fit the rhythm of the gap <000> on line 1; the nearest"),
        ([LINE, "--model", "nobody/nothing"], "cannot load the model nobody/nothing"),
        ([LINE, "--prior", "missing.safetensors"], "cannot read the verse prior"),
    ],
)
def test_the_command_refuses_in_one_line(run_failing_command, arguments, cause):
    assert cause in run_failing_command("fill", *arguments)
