"""Grouping the rhyming words of a song, with the rhyme endings that each replacement must keep."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from versebeat.modeling.tasks.substitution.song import TaggedSong, Word
from versebeat.prosody.rhyme import UNSTRESSED_PREFIX

type RhymeGroup = dict[Word, set[str]]
"""Rhyming words, each mapped to the endings that its replacement must have."""


def find_rhyme_groups(song: TaggedSong) -> list[RhymeGroup]:
    """Return the end rhymes of `song`, merged with the internal rhymes within a line or between adjacent lines."""
    groups: dict[Word, RhymeGroup] = {}
    for subgroup in [*_iter_end_rhymes(song), *_iter_internal_rhymes(song)]:
        merged = max((groups.get(word, {}) for word in subgroup), key=len)
        for word, endings in subgroup.items():
            if (other := groups.get(word, {})) is not merged:
                merged |= other
                groups |= dict.fromkeys([word, *other], merged)
            merged[word] = merged.get(word, set()) | endings
    return list({id(group): group for group in groups.values()}.values())


def _iter_end_rhymes(song: TaggedSong) -> Iterator[RhymeGroup]:
    """Yield a group per rhyme label. A word requires its shared endings, or in a near rhyme its own first one."""
    by_label: dict[str, list[Word]] = defaultdict(list)
    for line_index, rhyme in song.form.scheme.items():
        by_label[rhyme.label] += _get_rhyming_words(song, line_index, rhyme.partner)
    for words in by_label.values():
        words_by_ending = _index_by_ending(song, words)
        subgroup = {}
        for word in words:
            endings = _get_stressed_endings(song, word)
            shared = {ending for ending in endings if len(words_by_ending[ending]) > 1}
            subgroup[word] = _select_required_endings(shared, endings, words_by_ending) or set(endings[:1])
        yield subgroup


def _select_required_endings(
    shared: set[str], endings: Sequence[str], words_by_ending: dict[str, set[Word]]
) -> set[str]:
    """Return the `shared` endings that add a partner beyond those of a more likely ending (`fire` has two)."""
    required: set[str] = set()
    partners: set[Word] = set()
    for ending in endings:
        if ending in shared and not words_by_ending[ending] <= partners:
            required.add(ending)
            partners |= words_by_ending[ending]
    return required


def _get_rhyming_words(song: TaggedSong, line_index: int, partner_index: int) -> list[Word]:
    """Return a line's last word, or if it does not rhyme alone all words from the last stressed one (`know it`)."""
    own, other = (song.lines[line][: len(song.form.get_lead_words(line))] for line in (line_index, partner_index))
    endings = [own[-1].pronunciations], [other[-1].pronunciations]
    if own[-1].original != other[-1].original and song.language.rhymer.classify_rhyme(*endings):
        return own[-1:]
    words = []
    for word in reversed(own):
        words.append(word)
        if song.language.is_content_word(word.original) or "/" in word.sound.rhythm.partition(" ")[0]:
            break
    return words


def _iter_internal_rhymes(song: TaggedSong) -> Iterator[RhymeGroup]:
    salient_words = [
        [word for word in phrase.words if song.language.is_content_word(word.original) or word is phrase.words[-1]]
        for phrase in song.phrases
    ]
    for first, second in pairwise([*salient_words, []]):
        words_by_ending = _index_by_ending(song, first + second)
        for word in first + second:
            endings = _get_stressed_endings(song, word)
            shared = {ending for ending in endings if len({other.original for other in words_by_ending[ending]}) > 1}
            for ending in _select_required_endings(shared, endings, words_by_ending):
                yield {other: {ending} for other in first + second if other in words_by_ending[ending]}


def _index_by_ending(song: TaggedSong, words: Sequence[Word]) -> dict[str, set[Word]]:
    words_by_ending = defaultdict(set)
    for word in words:
        for ending in _get_stressed_endings(song, word):
            words_by_ending[ending].add(word)
    return words_by_ending


def _get_stressed_endings(song: TaggedSong, word: Word) -> list[str]:
    endings = song.language.rhymer.get_endings([word.pronunciations])
    return [ending for ending in endings if not ending.startswith(UNSTRESSED_PREFIX)]
