import pytest
import torch

from versebeat import InputError, Lexicon
from versebeat.eval.pronunciation import split_lexicon
from versebeat.prosody.english.lexicon import DATA_DIRECTORY
from versebeat.prosody.english.phonemizer import load_phonemizer


def test_prediction_is_independent_of_batch():
    words = ["zorblat", "flimmer", "snib", "quandrelling"]
    assert Lexicon().predict_pronunciations(words) == [Lexicon().predict_pronunciations([word])[0] for word in words]


def test_pt_checkpoint_predicts_the_same_phonemes(tmp_path):
    phonemizer = load_phonemizer(DATA_DIRECTORY / "phonemizer")
    checkpoint = {
        "config": phonemizer.config,
        "model": phonemizer.model.state_dict(),
        "preprocessor": phonemizer.preprocessor,
    }
    torch.save(checkpoint, tmp_path / "model.pt")
    assert Lexicon(phonemizer=tmp_path / "model.pt").reading("zorblat") == Lexicon().reading("zorblat")


def test_checkpoint_with_executable_pickle_is_rejected(tmp_path):
    class ExecutablePayload:
        def __reduce__(self):
            return (tmp_path / "touched").touch, ()

    torch.save({"config": ExecutablePayload()}, tmp_path / "model.pt")
    with pytest.raises(InputError, match="loaded safely"):
        Lexicon(phonemizer=tmp_path / "model.pt").reading("zorblat")
    assert not (tmp_path / "touched").exists()


def test_the_numpy_model_agrees_with_the_torch_model():
    words = [*split_lexicon()[1][:200], "zorblat", "o'erflim", "naïvz", "x" * 60]
    numpy_results, torch_results = (
        Lexicon().predict_pronunciations(words),
        Lexicon(phonemizer=DATA_DIRECTORY / "phonemizer").predict_pronunciations(words),
    )
    assert (
        sum(actual != expected for actual, expected in zip(numpy_results, torch_results, strict=True)) <= 1
    )  # Rounding may break a tie.


def test_prediction_does_not_import_torch(list_imports):
    assert "torch" not in list_imports("scan", "the zorblat is calling")


def test_held_out_words_are_not_trained_on():
    train, test = split_lexicon()
    assert len(test) == 5000
    assert not set(train) & set(test)


def test_prediction_is_cached(monkeypatch):
    lexicon, predicted_words = Lexicon(), []
    predict = lexicon.predict_pronunciations
    monkeypatch.setattr(
        lexicon, "predict_pronunciations", lambda words: predicted_words.extend(words) or predict(words)
    )
    assert lexicon.look_up_words(["zorblat", "rain"]) == lexicon.look_up_words(["zorblat", "rain"])
    assert predicted_words == ["zorblat"]
