import random

import numpy as np
import pytest

from versebeat.modeling.decoding.vocabulary import ARCHAIC_SCORE, load_vocabulary, table
from versebeat.modeling.decoding.vocabulary.entries import VocabularyEntry, write_entries
from versebeat.prosody.language import get_language


@pytest.fixture(scope="module")
def vocabulary():
    return load_vocabulary(get_language())


def test_vocabulary_lists_contemporary_words(vocabulary):
    expected = "hoodie selfie gonna text wifi vibe dancin' y'all ain't could've 'cause hey ooh yeah Tennessee I'm"
    assert set(expected.split()) <= set(vocabulary.spellings)
    assert (
        vocabulary.is_name[vocabulary.get_entry_ids("tennessee")].all()
        and not vocabulary.is_name[vocabulary.get_entry_ids("i'm")].any()
    )
    assert (
        vocabulary.archaism_scores[vocabulary.get_entry_ids("thy")[0]]
        == ARCHAIC_SCORE
        > vocabulary.archaism_scores[vocabulary.get_entry_ids("moon")[0]]
        > 0
    )
    assert (
        vocabulary.frequency[vocabulary.get_entry_ids("phone")[0]]
        > vocabulary.frequency[vocabulary.get_entry_ids("throne")[0]]
    )


@pytest.mark.parametrize(
    ("code", "words_text"), [("en", "piss fuckin' bitch's cock negro etc mrs"), ("pt", "merda puta")]
)
def test_obscenities_slurs_and_abbreviations_are_excluded(code, words_text):
    assert not set(words_text.split()) & set(load_vocabulary(get_language(code)).normalized_words)


def test_blocklist_does_not_match_substrings(vocabulary):
    assert set("class assume grape cocktail title therapist raccoon".split()) <= set(vocabulary.normalized_words)


def test_word_has_one_entry_per_sense_and_syllable_count(vocabulary):
    assert set(vocabulary.sense[vocabulary.get_entry_ids("wind")]) == {0, 1}
    assert set(vocabulary.syllable_counts[vocabulary.get_entry_ids("fire")]) == {1, 2}
    assert (
        vocabulary.cost[vocabulary.get_entry_ids("wind")[0]]
        == 0
        < vocabulary.cost[vocabulary.get_entry_ids("wind")[-1]]
    )


@pytest.mark.parametrize("code", ["en", "pt"])
def test_entries_are_indexed_by_their_pronunciation(code):
    vocabulary = load_vocabulary(get_language(code))
    for entry_id in random.Random(0).sample(range(len(vocabulary)), 300):
        pronunciation = vocabulary.get_pronunciation(entry_id)
        assert (
            entry_id in vocabulary.group_by_pattern("beat")[pronunciation.beat]
            and entry_id in vocabulary.group_by_pattern("cv")[pronunciation.cv]
        )
        assert entry_id in vocabulary.group_by_pattern("stress")[pronunciation.stress_classes or pronunciation.slots]
        assert (
            entry_id in vocabulary.get_entry_ids(vocabulary.normalized_words[entry_id])
            and vocabulary.spellings[vocabulary.spelling_ids[entry_id]] == vocabulary.words[entry_id]
        )


def test_overrides_replace_entries_of_word(vocabulary):
    overridden = load_vocabulary(get_language("en", {"river": "R AY1 V ER0"}))
    assert [overridden.get_pronunciation(entry_id).phonemes for entry_id in overridden.get_entry_ids("river")] == [
        ("R", "AY1", "V", "ER0")
    ]
    assert (
        overridden.get_entry_ids("river")[0]
        in overridden.find_rhymes(overridden.language.pronounce_line(["driver"]))[0]
    )
    assert overridden.spellings == vocabulary.spellings


def test_added_words_preserve_ids_and_respect_blocklist(vocabulary):
    extended = vocabulary.copy_with_words(["Jolene", "Rose", "rose", "paris", "Shit", "Jolene"])
    assert extended.spellings == [*vocabulary.spellings, "Jolene", "Rose"]
    assert (
        np.array_equal(extended.stem_ids[: len(vocabulary)], vocabulary.stem_ids)
        and extended.is_name[len(vocabulary) :].all()
    )
    assert extended.get_entry_ids("jolene")[0] in extended.find_rhymes(vocabulary.language.pronounce_line(["green"]))[0]
    assert not len(vocabulary.get_entry_ids("jolene")) and vocabulary.copy_with_words(["rose"]) is vocabulary


def test_table_cache_key_tracks_dependencies(tmp_path, monkeypatch):
    entries, rules = tmp_path / "words.tsv.gz", tmp_path / "rules.py"
    monkeypatch.setenv("VERSEBEAT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(table, "get_entries_path", lambda kind, code: entries)
    monkeypatch.setattr(table, "_list_dependencies", lambda language: [rules])
    for word, rule in [("moon", "a"), ("moon", "a"), ("moon", "b"), ("star", "b")]:
        write_entries(entries, [VocabularyEntry(word, -5.0), VocabularyEntry("piss", -5.0)])
        rules.write_text(rule)
        assert table.load_table.__wrapped__("words", "en")["word"] == word + "\n"
    assert len(list((tmp_path / "cache").iterdir())) == 3
