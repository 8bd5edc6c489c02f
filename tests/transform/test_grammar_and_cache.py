import gzip
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tools import grammar as train
from versebeat import InputError
from versebeat.modeling.backends.array_cache import load_cached_array
from versebeat.prosody.grammar import tagger
from versebeat.prosody.grammar.morphology import analyze_word
from versebeat.prosody.grammar.treebank import Token, read_treebank


@pytest.mark.parametrize(
    ("word", "language", "analysis"),
    [
        ("mice", "en", "NOUN+NNS"),
        ("sung", "en", "VERB+VBN"),
        ("walked", "en", "VERB+VBN"),
        ("brighter", "en", "ADJ+JJR"),
        ("zorbing", "en", "VERB+VBG"),
        ("flores", "pt", "NOUN+F+PL"),
        ("problema", "pt", "NOUN+M+SG"),
        ("fizeram", "pt", "VERB+PRF+3+PL"),
    ],
)
def test_a_word_has_its_analysis(word, language, analysis):
    assert analysis in analyze_word(word, language)


@pytest.mark.parametrize(
    ("sentence", "language", "tags"),
    [
        ("I light the light", "en", "PRON VERB DET NOUN"),
        ("eu canto o canto triste", "pt", "PRON VERB DET NOUN ADJ"),
    ],
)
def test_context_decides_the_tag(sentence, language, tags):
    assert tagger.tag_sentence(sentence.split(), language) == tags.split()


def test_a_trained_tagger_learns_its_sentences(monkeypatch):
    sentence = [Token(*pair.split("/"), frozenset()) for pair in "we/PRON fish/VERB the/DET fish/NOUN".split()]
    weights = train.train_tagger([sentence] * 20, "en")
    monkeypatch.setattr(tagger, "_load_weights", lambda language: weights)
    assert tagger.tag_sentence([token.text for token in sentence], "en") == [token.tag for token in sentence]


def test_the_suffix_model_keeps_only_endings_that_decide(tmp_path):
    path = tmp_path / "nouns.dict.gz"
    path.write_bytes(gzip.compress(b"casa\tcasa+N+F+SG\r\nmesa\tmesa+N+F+SG\ndia\tdia+N+M+SG\n"))
    frequencies = dict.fromkeys(["casa", "mesa", "dia"], 1.0)
    model = train.train_suffixes(train.read_morphobr([str(path)], frequencies), frequencies)
    assert model == {"NOUN+F+SG": "a", "NOUN+M+SG": "ia"}


def test_a_contraction_is_one_word_of_a_treebank(tmp_path):
    rows = ["1-2 das _ _ _ _", "1 de _ ADP _ _", "2 as _ DET _ _", "3 flores _ NOUN _ Gender=Fem|Number=Plur"]
    path = tmp_path / "bank.conllu"
    path.write_text("".join("\t".join([*row.split(), *"____"]) + "\n" for row in rows))
    assert read_treebank(path) == [[Token("das", "ADP", {"ADP"}), Token("flores", "NOUN", {"NOUN", "F", "PL"})]]
    path.write_text("1 das")
    with pytest.raises(InputError, match="line 1"):
        read_treebank(path)


def test_array_cache_is_thread_safe_and_recovers_from_truncation(tmp_path, monkeypatch):
    monkeypatch.setenv("VERSEBEAT_CACHE", str(tmp_path))

    def load_array(fill_value):
        return load_cached_array("table", ["key"], lambda: np.full(100_000, fill_value))

    with ThreadPoolExecutor(4) as pool:
        assert all((array == 1).all() for array in pool.map(load_array, [1] * 8))
    (path,) = tmp_path.iterdir()
    assert load_array(2)[0] == 1
    path.write_bytes(path.read_bytes()[:500])
    assert load_array(3)[0] == load_array(4)[0] == 3


def test_a_cache_that_cannot_be_written_only_warns(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("VERSEBEAT_CACHE", str(tmp_path / "file"))
    with pytest.warns(UserWarning, match="set VERSEBEAT_CACHE"):
        assert load_cached_array("table", [], lambda: np.ones(1))[0] == 1
