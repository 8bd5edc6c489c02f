import json

import pytest
from transformers import pipeline

from versebeat.eval.transform import check_metre_preserved, check_rhymes_preserved
from versebeat.eval.transform_runs import Rewrite, sample_stanzas
from versebeat.modeling.backends.loading import LoadError, UnavailableError
from versebeat.modeling.backends.masked import DEFAULT_MASKED_MODELS
from versebeat.modeling.tasks.substitution import models
from versebeat.pipelines import thematic_transform
from versebeat.service import checkpoints

LUA = "A lua acorda a cidade"
VERSE = "The café takes the morning light\r\nI keep a lantern through the night\r\n"


@pytest.fixture
def tiny_options(model_paths, transform, monkeypatch):
    """CLI options for the tiny models. The command reuses the pipeline whose vocabulary is already embedded."""
    monkeypatch.setattr("versebeat.commands.evaluate.transform.load_transform", lambda *_, **__: transform)
    substitution_models = transform.service.models.transform_checkpoint
    monkeypatch.setattr(checkpoints, "load_checkpoint", lambda *_, **__: (transform.model, transform.tokenizer))
    monkeypatch.setattr("versebeat.service.models.SubstitutionModels", lambda *_: substitution_models)
    monkeypatch.setitem(models.SENSE_MODELS, "en", model_paths["causal"])
    return ["--theme-model", model_paths["wordpiece"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_file_gives_the_pipelines_result_with_its_line_ends(
    cli, tiny_options, eager_transform, tmp_path, encoding
):
    (tmp_path / "song.txt").write_bytes(VERSE.encode(encoding))
    expected = eager_transform(VERSE)["text"]  # First, so that loading the models is not in the command's stderr.
    status, stdout, stderr = cli("transform", "-f", tmp_path / "song.txt", "--theme", "the ocean", *tiny_options)
    assert (status, stdout, stderr) == (0, expected, "")
    assert stdout != VERSE and stdout.count("\r\n") == 2


@pytest.mark.usefixtures("eager_transform")
def test_locked_lines_count_from_one(cli, tiny_options):
    result = json.loads(cli("transform", VERSE, "--theme", "sea", "--lock-line", 1, "--json", *tiny_options)[1])
    assert {change["line"] for change in result["replacements"]} == {1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--theme", ""], "the theme is empty"),
        (["--theme", "sea", "--lock-line", 3], "lines 1 to 2"),
        (["--theme", "sea", "--choose", "lantern"], "as in lantern=rocket"),
        (["--theme", "sea", "--lang", "pt"], "looks English"),
        (["--theme", "sea", "--model", "/no/such/model"], "cannot load the model"),
    ],
)
def test_bad_options_are_rejected(run_failing_command, options, message):
    assert message in run_failing_command("transform", VERSE, *options)


@pytest.fixture
def default_models(model_paths, monkeypatch, eager_transform):
    """Replace the default models with tiny ones. BERTimbau is unavailable, since tests run offline."""

    monkeypatch.setattr(checkpoints, "MULTILINGUAL_MODEL", model_paths["sentencepiece"])
    monkeypatch.setitem(DEFAULT_MASKED_MODELS, "en", model_paths["bpe"])


@pytest.mark.usefixtures("default_models")
def test_default_models_cover_each_language_and_the_fallback_is_logged_once(default_options, load_pipeline, caplog):
    transform = pipeline("thematic-transform", **default_options)
    assert transform(VERSE) == load_pipeline("bpe")(VERSE)
    assert "BERTimbau" not in caplog.text
    assert transform([LUA, LUA]) == [load_pipeline("sentencepiece")(LUA)] * 2
    assert caplog.text.count("falling back to") == 1


@pytest.mark.usefixtures("default_models")
def test_command_falls_back_without_bertimbau(cli, model_paths):
    status, stdout, _ = cli("transform", LUA, "--theme", "mar", "--theme-model", model_paths["wordpiece"])
    assert status == 0 and stdout.strip() not in ("", LUA)


@pytest.mark.usefixtures("default_models")
def test_invalid_device_is_not_reported_as_a_download_failure():
    with pytest.raises(LoadError, match="nonsense") as caught:
        thematic_transform.load_transform("pt", device="nonsense")
    assert not isinstance(caught.value, UnavailableError)


def test_missing_causal_model_warns_once_and_falls_back_to_the_masked_model(eager_transform, caplog):
    results = [eager_transform(VERSE, sense_model=name) for name in (None, None, "none")]
    assert results[0]["replacements"] and results[0] == results[1] == results[2] != eager_transform(VERSE)
    assert caplog.text.count("The masked model judges sense") == 1


def test_a_chosen_word_is_given_as_old_and_new(cli, tiny_options):
    assert (
        "a rocket through" in cli("transform", VERSE, "--theme", "sea", "--choose", "lantern=rocket", *tiny_options)[1]
    )


def test_a_parody_is_written_by_the_fills_scorers_with_no_masked_model(cli, transform, model_paths, monkeypatch):
    steps, line = [], "I keep a lantern"
    result = transform(
        line, method="parody", with_words="tuna", keep_rhymes=False, progress=lambda *step: steps.append(step)
    )
    assert "tuna" in result["text"] and steps == [(1, 1)]
    options = ["--method", "parody", "--with", "tuna", "--new-rhymes", "--theme-model", model_paths["wordpiece"]]
    stdout = cli("transform", line, "--theme", "the ocean", "--model", "/no/such/model", *options)[1]
    assert stdout.strip() == result["text"]


def test_form_metrics_detect_broken_metre_and_rhyme():
    rewrite = Rewrite("", "the light\nthe night", "", {"text": "the lantern\nthe day"}, 0)
    assert (check_metre_preserved(rewrite, "en"), check_rhymes_preserved(rewrite, "en")) == ([False, True], [False])


@pytest.fixture
def poems_path(tmp_path):
    nouns = "river garden window basket pillow candle mountain letter".split()
    texts = [f"The {noun}\nAt night\nIs here\nIn light\n\nNo rhyme\nAt all" for noun in nouns]
    path = tmp_path / "poems.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def test_tuning_and_evaluation_stanzas_are_disjoint(poems_path):
    assert not set(sample_stanzas(poems_path, "en", 2)) & set(sample_stanzas(poems_path, "en", 2, tuning=True))


def test_evaluation_resumes_from_a_truncated_log(cli, tiny_options, model_paths, poems_path, tmp_path):
    log = tmp_path / "log.jsonl"
    judges = ["--theme-judge", model_paths["sentencepiece"], "--fluency-judge", model_paths["causal"]]
    command = ["evaluate", "transform", poems_path, "--lang", "en", "--log", log, "--stanzas", 1]
    command += [*tiny_options, *judges]
    status, stdout, stderr = cli(*command)
    assert status == 0, stderr
    rows = [row.split(" | ") for row in stdout.splitlines()]
    assert [row[0] for row in rows[2:4]] == ["| Originals", "| Zorro MM-500"]
    assert (rows[-1][0], rows[-1][-3:-1]) == ("| Default", ["100.0%", "100.0%"])
    full_log = log.read_bytes()
    log.write_bytes(full_log[:-20])
    assert [row.split(" | ")[:-1] for row in cli(*command)[1].splitlines()] == [row[:-1] for row in rows]
    assert log.read_bytes().count(b"\n") == full_log.count(b"\n") + 1


def test_grammar_is_scored_on_a_treebank(cli, tmp_path):
    rows = ["1 the _ DET DT", "2 rivers _ NOUN NNS", "3 the _ VERB VBD"]
    (tmp_path / "bank.conllu").write_text("".join("\t".join([*row.split(), *"_____"]) + "\n" for row in rows))
    stdout = cli("evaluate", "grammar", tmp_path / "bank.conllu", "--lang", "en")[1]
    assert "| content words tagged rightly | 50.00% | 2 |" in stdout
    assert "| gold features among the analyses | 50.00% | 2 |" in stdout
