"""A tune's own lyrics as words, each with the syllables that the file gives it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from versebeat.lyrics.sheet import Line
from versebeat.melody.syllables import find_syllables
from versebeat.melody.tune import Tune, TuneSyllable
from versebeat.prosody.tokenization import APOSTROPHES, normalize_word

_MIN_KEPT_RATIO = 0.65  # Set by hand: the share of a line's words that a light edit keeps.
_NO_MARKUP = str.maketrans({"[": "", "]": "", "{": "", "}": "", "<": "‹", ">": "›", "^": "", "~": " "})
"""What a sheet would read as markup."""


class OwnWord(NamedTuple):
    """A word of the file's lyrics.

    Attributes:
        key: The result of `get_key`.
        piece_lengths: The number of its characters in each of its syllables, without a leading apostrophe.
        syllables: The syllables that start in it.
        is_elided: Whether its first piece shares the previous word's last note, and so is not in `syllables`.

    """

    key: str
    piece_lengths: list[int]
    syllables: list[TuneSyllable]
    is_elided: bool


class OwnLine(NamedTuple):
    """Consecutive `words` of verse `verse`, which cover the tune's syllables from `start` up to `end`.

    The file has no other word from `earliest_start` to `start`, nor after `end` if it `ends_verse`.
    """

    verse: int
    words: list[OwnWord]
    earliest_start: int
    start: int
    end: int
    ends_verse: bool


def get_key(word: str) -> str:
    """Return the normalized `word` without outer apostrophes, which may be quotation marks in another context."""
    return normalize_word(word).strip(APOSTROPHES)


def join_lyrics(syllables: list[TuneSyllable]) -> str:
    """Return the file's lyrics under `syllables`."""
    return "".join(map(_format_syllable, syllables)).strip()


class OwnLyrics:
    """The words of every verse of a tune, located by the syllable indices of the tune's current verse."""

    def __init__(self, tune: Tune) -> None:
        self._onsets = [syllable.first_note.start for syllable in tune.syllables]
        self._verses = [_list_words(_find_verse_syllables(tune, verse)) for verse in range(tune.verse_count)]
        self._occurrences: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._by_start: dict[int, dict[str, OwnWord]] = defaultdict(dict)
        for verse, words in enumerate(self._verses):
            end = 0
            for index, word in enumerate(words):
                self._occurrences[word.key].append((verse, index))
                start, end = self._locate(word.syllables) if word.syllables else (end, end)
                if end - start == len(word.syllables) and verse == tune.verse:
                    self._by_start[start][word.key] = word

    def has_word(self, word: str) -> bool:
        """Return whether any verse has `word`."""
        return get_key(word) in self._occurrences

    def get_word(self, start: int, key: str) -> OwnWord | None:
        """Return the current verse's word at syllable index `start`, if its normalized text is `key`."""
        return self._by_start.get(start % len(self._onsets), {}).get(key)

    def find_edited_counts(self, keys: list[str], start: int, length: int) -> dict[str, set[int]]:
        """Return the file's syllable counts for the words `keys`, if they are a light edit of its words at `start`.

        `length` is about how many syllables `keys` have.
        """
        counts: dict[str, set[int]] = defaultdict(set)
        for index in range(start, start + length + 1):
            for key, word in self._by_start.get(index % len(self._onsets), {}).items():
                counts[key].add(len(word.piece_lengths))
        return dict(counts) if sum(key in counts for key in keys) >= _MIN_KEPT_RATIO * len(keys) else {}

    def find_lines(self, keys: list[str]) -> Iterator[OwnLine]:
        """Yield each occurrence of the normalized words `keys`, in any verse."""
        for verse, first in self._occurrences.get(keys[0], []):
            words, last = self._verses[verse], first + len(keys)
            is_whole = not any(word.is_elided for word in words[first : first + 1] + words[last : last + 1])
            if is_whole and [word.key for word in words[first:last]] == keys:
                start, end = self._locate([syllable for word in words[first:last] for syllable in word.syllables])
                before = next(
                    (words[index].syllables for index in range(first - 1, -1, -1) if words[index].syllables), None
                )
                earliest_start = self._locate(before)[1] if before else 0
                yield OwnLine(verse, words[first:last], min(earliest_start, start), start, end, last == len(words))

    def _locate(self, syllables: list[TuneSyllable]) -> tuple[int, int]:
        start = bisect_left(self._onsets, syllables[0].first_note.start)
        return start, bisect_right(self._onsets, syllables[-1].notes[-1].start)


def _find_verse_syllables(tune: Tune, verse: int) -> list[TuneSyllable]:
    """Return the syllables of `verse`, with the stress of those of the current verse that start on the same note."""
    if verse == tune.verse or not tune.score:
        return tune.syllables
    syllables = find_syllables(tune.notes, verse, tune.score, tune.part_index)
    current = {id(syllable.first_note): syllable for syllable in tune.syllables}
    for syllable in syllables:
        if other := current.get(id(syllable.first_note)):
            syllable.stress, syllable.held = other.stress, other.held
    return syllables


def _list_words(syllables: list[TuneSyllable]) -> list[OwnWord]:
    """Tokenize the lyrics under `syllables` as a sheet's line would be."""
    texts = list(map(_format_syllable, syllables))
    line, edges = Line("".join(texts), is_lyric=True), list(accumulate(map(len, texts)))
    offsets, words, last_index = line.get_char_offsets(), [], -1
    for word in line.words:
        first = bisect_left(offsets, word.start)
        indices = [bisect_right(edges, offset) for offset in offsets[first : first + len(word.text)]]
        starts = [position for position, index in enumerate(indices) if not position or index != indices[position - 1]]
        lengths = [end - start for start, end in pairwise([*starts, len(indices)])]
        own = [syllables[index] for index in dict.fromkeys(indices) if index != last_index]
        lengths[0] -= len(word.text) - len(word.text.lstrip(APOSTROPHES))
        words.append(OwnWord(get_key(word.text), lengths, own, indices[0] == last_index))
        last_index = indices[-1]
    return words


def _format_syllable(syllable: TuneSyllable) -> str:
    text = syllable.lyric.text + " " * (not syllable.joins) if syllable.lyric else ""
    return "".join(filter(str.isprintable, text)).translate(_NO_MARKUP)
