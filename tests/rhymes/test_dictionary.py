import json
import subprocess
import sys

import numpy as np
import pytest

from versebeat.cli import main
from versebeat.modeling.decoding.vocabulary.rhyme_dictionary import rhyme_kind, rhymes
from versebeat.utils.errors import InputError


def find_texts(*args, **options):
    return [rhyme["text"] for rhyme in rhymes(*args, **options)]


def test_frequent_line_endings_rank_first():
    results = find_texts("alone")
    assert results.index("phone") < results.index("moan") < results.index("testosterone")
    assert results.index("bone") < results.index("loan")
    assert {"text": "on my own", "syllables": 3, "kind": "perfect"} in rhymes("alone")
    assert len(results) == len(set(results)) and not {"alone", "all alone", "goin'"} & set(results)


def test_near_rhymes_follow_perfect_rhymes_by_similarity():
    results = find_texts("time", near=True)
    assert results[: len(find_texts("time"))] == find_texts("time")
    assert results.index("mine") < results.index("rise") and "times" not in results


@pytest.mark.parametrize(("word", "code"), [("fire", "en"), ("me", "en"), ("know it", "en"), ("coração", "pt")])
def test_result_kind_agrees_with_rhyme_kind(word, code):
    results = [rhyme for rhyme in rhymes(word, code, near=True) if " " not in rhyme["text"]]
    assert len(results) > 20
    for rhyme in results[:: len(results) // 20]:
        assert rhyme_kind(word, rhyme["text"], code) in (rhyme["kind"], "perfect")


def test_multiword_rhymes_rank_first_for_phrase():
    results = find_texts("know it")
    assert {"poet", "show it"} <= set(results[:4]) and "know it" not in results
    assert "told me" in find_texts("hold me") and "told me" not in find_texts("sea")


def test_results_are_filtered_by_syllables_and_pattern():
    assert {rhyme["syllables"] for rhyme in rhymes("night", syllables=2)} == {2}
    iambs = find_texts("night", pattern="x/")
    assert "delight" in iambs and not {"light", "midnight"} & set(iambs)


def test_heteronym_has_default_sense_unless_overridden():
    assert "grinned" in find_texts("wind") and "find" not in find_texts("wind")
    assert "find" in find_texts("wind", pronunciations={"wind": "W AY1 N D"})


def test_blocklisted_words_are_excluded():
    assert "miss" in find_texts("kiss") and "piss" not in find_texts("kiss", near=True)


def test_mutating_result_does_not_affect_cache():
    rhymes("alone")[0]["text"] = "changed"
    assert "changed" not in find_texts("alone")


def test_theme_ranks_related_words_higher(monkeypatch):
    class Embedder:
        def embed_texts(self, texts):
            return np.array([[1.0, 0.0] if text in ("music", "trombone") else [0.0, 1.0] for text in texts])

    monkeypatch.setattr(f"{rhymes.__module__}.load_embedder", lambda *args: Embedder())
    assert find_texts("alone", theme="music")[0] == "trombone"
    assert sorted(find_texts("alone", theme="music")) == sorted(find_texts("alone"))


def test_unknown_word_is_distinguished_from_word_without_rhymes():
    assert rhymes("orange") == []
    with pytest.warns(UserWarning, match="'zlorping' is not in the lexicon"):
        assert rhymes("zlorping", near=True)
    with pytest.raises(InputError, match=r"not in the lexicon.*nothing rhymes"):
        rhymes("zlorping", syllables=30)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([""], {}, "no word"),
        ([None], {}, "give a word"),
        (["夜"], {}, "cannot be read as English"),
        (["la " * 200], {}, "over the limit"),
        (["night", "fr"], {}, "language must be"),
        (["night"], {"syllables": 0}, "syllables must be"),
        (["night"], {"pattern": "%"}, "expected a beat"),
        (["night"], {"theme": ["sea"]}, "theme must be text"),
    ],
)
def test_invalid_input_raises_input_error(arguments, options, message):
    with pytest.raises(InputError, match=message):
        rhymes(*arguments, **options)


def test_command_groups_results_by_syllable_count(capsys):
    assert main(["rhymes", "alone", "--near"]) == 0
    titles = [line for line in capsys.readouterr().out.splitlines() if not line.startswith(" ")]
    assert titles[:2] == ["1 syllable", "2 syllables"] and titles.index("phrases") < titles.index("near, 1 syllable")
    assert main(["rhymes", "amor", "--lang", "pt", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == rhymes("amor", "pt")


def test_command_suggests_alternatives(capsys):
    assert main(["rhymes", "orange"]) == main(["rhymes", "wind"]) == 0
    notices = capsys.readouterr().err
    assert "try --near" in notices and '--say "wind=W AY1 N D"' in notices


def test_lookup_does_not_import_torch():
    program = "import sys; from versebeat.cli import main; main(['rhymes', 'time']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120).returncode == 0
