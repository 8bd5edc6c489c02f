"""Word segmentation for files that do not mark word boundaries between syllables."""

from functools import lru_cache
from itertools import pairwise
from math import inf, log10

from versebeat.melody.score import Lyric
from versebeat.prosody.english.lexicon import load_common_words, load_lexicon_entries
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import APOSTROPHES, MAX_WORD_LENGTH, normalize_word, split_words

# A word costs minus the decimal logarithm of its frequency. These are set by hand on the development songs.
_RARE_WORD_COST = 7.0
_FRAGMENT_COST = 9.0
_MAX_SYLLABLES = 6
_MAX_DERIVED_SYLLABLES = 3


def join_words(lyrics: list[Lyric]) -> list[Lyric]:
    """Set `joins` on `lyrics` so that they form the most probable sequence of lexicon words.

    >>> [lyric.joins for lyric in join_words([Lyric("Good"), Lyric("peo"), Lyric("ple,"), Lyric("come")])]
    [False, True, False, False]
    """
    texts = [lyric.text for lyric in lyrics]
    can_join = [False, *(_can_join(before, lyric) for before, lyric in pairwise(lyrics))]
    costs, starts = [0.0], [0]
    for end in range(1, len(lyrics) + 1):
        candidates = []
        for start in range(end - 1, max(end - _MAX_SYLLABLES, 0) - 1, -1):
            candidates.append((costs[start] + _compute_word_cost(texts[start:end]), start))
            if not can_join[start]:
                break
        cost, start = min(candidates)
        costs.append(cost)
        starts.append(start)
    ends = [len(lyrics)]
    while ends[-1]:
        ends.append(starts[ends[-1]])
    word_ends = set(ends)
    return [lyric._replace(joins=end not in word_ends) for end, lyric in enumerate(lyrics, 1)]


def _can_join(before: Lyric, lyric: Lyric) -> bool:
    """Return whether no punctuation, line break or capital separates two syllables."""
    touch = all(letter.isalpha() or letter in APOSTROPHES for letter in before.text[-1:] + lyric.text[:1])
    is_capital = lyric.text[:1].isupper() and not (before.text + lyric.text).isupper()
    return touch and not is_capital and not lyric.starts_line


@lru_cache(maxsize=4096)
def _normalize_single_word(text: str) -> str:
    """Return the normalized word in `text`, or an empty string unless it has exactly one."""
    words = split_words(text)
    if words and text[0] in "'’" and text[1:2].islower() and not text.startswith(words[0]):  # The end of `ev’ry`.
        return ""
    word = normalize_word(words[0]) if len(words) == 1 else ""
    return word if len(word) <= MAX_WORD_LENGTH else ""


def _compute_word_cost(pieces: list[str]) -> float:
    """Return the cost of reading `pieces` as one word."""
    from wordfreq import get_frequency_dict

    word = _normalize_single_word("".join(pieces))
    may_be_word = word in load_lexicon_entries() or (word and _can_be_derived(pieces))
    if not may_be_word or not any(
        reading.syllable_count == len(pieces) for reading in get_language().get_known_variants(word)
    ):
        return _FRAGMENT_COST if len(pieces) == 1 else inf
    if word not in load_lexicon_entries() and any(
        _is_word_pair(pieces[:cut], pieces[cut:]) for cut in range(1, len(pieces))
    ):
        return inf
    frequency = get_frequency_dict("en", "small").get(word)
    return -log10(frequency) if frequency else _RARE_WORD_COST


def _can_be_derived(pieces: list[str]) -> bool:
    """Return whether to run the slow derivation rules: not for long runs, or runs of common words."""
    return len(pieces) == 1 or (
        len(pieces) <= _MAX_DERIVED_SYLLABLES
        and any(_normalize_single_word(piece) not in load_common_words() for piece in pieces)
    )


def _is_word_pair(head: list[str], tail: list[str]) -> bool:
    """Return whether `head` and `tail` are two words, rather than a stem and a suffix such as `eth`."""
    first, second = _normalize_single_word("".join(head)), _normalize_single_word("".join(tail))
    is_ending = second in load_lexicon_entries() and second not in load_common_words()
    return not is_ending and all(word and get_language().get_known_variants(word) for word in (first, second))
