"""Filtering candidates by rhythm, rhyme and regional variety, with no repeated word or stem."""

from collections.abc import Collection, Iterator
from functools import cache, reduce

import numpy as np

from versebeat.modeling.decoding.vocabulary import IdArray
from versebeat.modeling.tasks.substitution.rhymes import RhymeGroup, find_rhyme_groups
from versebeat.modeling.tasks.substitution.song import Phrase, TaggedSong, Word
from versebeat.modeling.tasks.substitution.vocabulary import SubstitutionVocabulary
from versebeat.prosody.tokenization import split_normalized_words
from versebeat.prosody.varieties import find_foreign_varieties, get_variety


class CandidateFilter:
    """The constraints on the replacements in `song`, updated as replacements are applied.

    Attributes:
        groups: The rhyme group of each word that has one.
        must_change: The words that no longer rhyme with a replacement that the user chose.

    """

    def __init__(self, song: TaggedSong, theme: str, vocabulary: SubstitutionVocabulary) -> None:
        self._language, self._vocabulary, self._words = song.language, vocabulary, vocabulary.words
        self._get_stem = cache(song.language.get_stem)
        words = [word for phrase in song.phrases for word in phrase.words]
        self._used_words = {word.original for word in words} | {word.current for word in words}
        known_words = [*self._used_words, *split_normalized_words(theme)]
        self._foreign_varieties = find_foreign_varieties(known_words, song.language.code)
        groups = find_rhyme_groups(song)
        self.groups = {word: group for group in groups for word in group}
        self.must_change: set[Word] = set()
        self._used_rhymes = {ending for group in groups for endings in group.values() for ending in endings}
        for group in groups:
            self._follow_chosen_word(group)

    def keeps_rhyme(self, word: Word, entry_ids: IdArray) -> np.ndarray:
        """Return a mask of the `entry_ids` that have every rhyme ending required of `word`."""
        if word not in self.groups:
            return np.ones(len(entry_ids), bool)
        rhyming = [self._words.find_rhymes_by_ending([ending])[0] for ending in self.groups[word][word]]
        return np.isin(entry_ids, reduce(np.intersect1d, rhyming) if rhyming else [])

    def is_new_rhyme(self, entry_id: int) -> bool:
        """Return whether `entry_id` has rhyme keys, none of which any group has used."""
        endings = self._get_rhyme_keys(entry_id)
        return bool(endings) and self._used_rhymes.isdisjoint(endings)

    def filter_entries(
        self, word: Word, phrase: Phrase, entry_ids: IdArray, nearby_words: Collection[str]
    ) -> Iterator[int]:
        """Yield the indices of the `entry_ids` that satisfy every constraint on `word` except rhyme."""
        stems, seen = {self._get_stem(normalized_word) for normalized_word in nearby_words}, set()
        for index, entry_id in enumerate(map(int, entry_ids)):
            normalized_word = self._words.normalized_words[entry_id]
            is_duplicate = normalized_word in self._used_words or normalized_word in seen
            if is_duplicate or not word.can_accept_sound(self._vocabulary.get_sound(entry_id)):
                continue
            if (
                self._get_stem(normalized_word) not in stems
                and get_variety(normalized_word, self._language.code) not in self._foreign_varieties
                and self._keeps_senses(phrase, word, entry_id)
            ):
                seen.add(normalized_word)
                yield index

    def apply_replacements(self, entry_ids: dict[Word, int]) -> None:
        """Replace each word by its entry. Several words form a rhyme group, which adopts their shared ending."""
        for word, entry_id in entry_ids.items():
            word.replacement = self._words.normalized_words[entry_id]
            self._used_words.add(word.replacement)
        if len(entry_ids) > 1:
            shared = frozenset.intersection(*map(self._get_rhyme_keys, entry_ids.values()))
            self._set_group_rhyme(self.groups[next(iter(entry_ids))], min(shared))

    def _get_rhyme_keys(self, entry_id: int) -> frozenset[str]:
        return self._language.rhymer.get_rhyme_keys(self._words.get_pronunciation(entry_id))

    def _set_group_rhyme(self, group: RhymeGroup, ending: str) -> None:
        self._used_rhymes.add(ending)
        for word in group:
            group[word] = {ending}

    def _follow_chosen_word(self, group: RhymeGroup) -> None:
        """Adopt the ending of a user's replacement that breaks the rhyme of `group`, unless a member is locked."""
        for word in (word for word in group if word.replacement):
            endings = self._get_word_rhyme_keys(word)
            if endings and not group[word] <= endings and all(other.replacement or other.analyses for other in group):
                self._set_group_rhyme(group, min(endings))
                self.must_change |= {other for other in group if min(endings) not in self._get_word_rhyme_keys(other)}
                return

    def _get_word_rhyme_keys(self, word: Word) -> frozenset[str]:
        return self._language.rhymer.get_rhyme_keys(self._language.get_variants(word.current)[0])

    def _keeps_senses(self, phrase: Phrase, word: Word, entry_id: int) -> bool:
        """Return whether `entry_id` gets its own sense in `phrase`, and every other heteronym keeps its sense."""
        before = phrase.get_normalized_words({})
        after = phrase.get_normalized_words({word: self._words.normalized_words[entry_id]})
        if not any(variant.sense for text in after for variant in self._language.get_known_variants(text)):
            return True
        lines = self._language.pronounce_lines([before, after])
        old_senses, new_senses = ([variants[0].sense for variants in line] for line in lines)
        entry_sense, pairs = self._words.sense[entry_id], zip(phrase.words, old_senses, strict=True)
        return new_senses == [entry_sense if other is word else sense for other, sense in pairs]
