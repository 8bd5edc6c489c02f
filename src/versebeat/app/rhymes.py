"""The Rhymes tab."""

import warnings
from itertools import islice

from versebeat.app.song import Selection, Song
from versebeat.lyrics.scansion import JsonObject
from versebeat.modeling.decoding.vocabulary.rhyme_dictionary import rhymes
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import normalize_word, split_words

_GROUP_SIZE = 40  # For each kind and syllable count.


def find_rhymes(song: Song, selection: Selection | None, words: str) -> JsonObject:
    """Return `groups` of rhymes, and how the last word is `said`. A selected heteronym keeps its line's sense."""
    language, overrides = song.language, song.overrides
    normalized_words = [normalize_word(word) for word in split_words(words)]
    for word in song.get_selected_words(selection)[-1:] if selection else []:
        if normalized_words[-1:] == [normalize_word(word.span.text)] and word.pronunciation.sense:
            overrides = {normalized_words[-1]: " ".join(word.pronunciation.phonemes)} | overrides
    with warnings.catch_warnings(action="ignore"):  # The respelling already shows a guessed pronunciation.
        results = rhymes(words, language.code, near=True, pronunciations=overrides)
    group_keys = sorted({(rhyme["kind"] != "perfect", rhyme["syllables"], rhyme["kind"]) for rhyme in results})
    groups = []
    for _, syllables, kind in group_keys:
        members = (rhyme["text"] for rhyme in results if (rhyme["kind"], rhyme["syllables"]) == (kind, syllables))
        groups.append({"kind": kind, "syllables": syllables, "words": list(islice(members, _GROUP_SIZE))})
    pronunciation = get_language(language.code, overrides).pronounce_line(split_words(words))[-1][0]
    return {"groups": groups, "said": language.format_respelling(pronunciation)}
