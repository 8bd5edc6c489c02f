"""Assigning lines to the train, validation and test splits."""

import re
from collections.abc import Mapping

from versebeat.dataset_builder.poem import Poem, compute_fingerprint
from versebeat.prosody.tokenization import strip_accents

SPLITS = ("train", "validation", "test")

_SALT = "965"  # Chosen so that the publishable books, whose authors differ greatly in size, come out near 96/2/2.
_HELD_OUT_RATIO = 0.05  # Per held-out split. Set by hand: some hundreds of lines of the shipped songs.
_HONORIFICS = frozenset("sir lord lady baron baroness mr mrs miss ms dr rev jr sr junior ii iii esq".split())
_PLACEHOLDERS = frozenset("various anonymous anon unknown traditional trad authors artists author artist none".split())


def extract_surname(author: str) -> str:
    """Return the normalized surname of `author`, or "" for a placeholder such as `Anonymous`.

    >>> [extract_surname(name) for name in ["Alfred, Lord Tennyson", "Tennyson, Alfred, 1809-1892", "Various"]]
    ['tennyson', 'tennyson', '']
    """
    name = re.sub(r"\([^()]*\)|['’]", "", strip_accents(author.casefold()))
    name = re.sub(r",\s*(?=lord \w)", " ", name).split(",")[0]
    words = [word for word in re.findall(r"[^\W\d_]+", name) if word not in _HONORIFICS]
    return words[-1] if words and not _PLACEHOLDERS.issuperset(words) else ""


def get_author_split(author: str) -> str:
    """Return the split of `author`, by a hash of the surname. Placeholder and empty names map to `train`."""
    name = extract_surname(author)
    bucket = compute_fingerprint(f"{_SALT}:{name}") % 100
    return "train" if not name or bucket < 96 else "validation" if bucket < 98 else "test"


def get_random_split(line_fingerprint: int) -> str:
    """Return `validation` for one line in 200, as the paper does, and otherwise `train`."""
    return "train" if line_fingerprint % 200 else "validation"


def get_song_split(poem_id: str) -> str:
    """Return a song's split, which depends only on `poem_id`."""
    bucket = int(poem_id, 16) / 2**64
    return "test" if bucket < _HELD_OUT_RATIO else "validation" if bucket >= 1 - _HELD_OUT_RATIO else "train"


def get_poem_split(poem: Poem, rule: str) -> str:
    """Return the split of `poem` under `rule`, one of `SPLIT_RULES`."""
    if rule == "song" or (rule == "auto" and poem.is_song and not extract_surname(poem.author)):
        return get_song_split(poem.id)
    return get_author_split(poem.author) if rule in ("auto", "author") else "train"


def fill_empty_splits(authors: Mapping[str, str]) -> dict[str, str]:
    """Assign splits when too few poems exist for hashing to fill every split. `authors` is keyed by poem id.

    A held-out author stays held out, unless such authors wrote most of the poems. The other poems fill the empty
    splits, provided that one remains for training.

    >>> list(fill_empty_splits({f"{number}00000000000000f": "" for number in (4, 5, 6, 7)}).values())
    ['test', 'train', 'train', 'validation']
    """
    held_out = {poem_id: split for poem_id, author in authors.items() if (split := get_author_split(author)) != "train"}
    held_out = held_out if 2 * len(held_out) <= len(authors) else {}
    empty = {"validation", "test"} - set(held_out.values())
    unassigned = sorted(authors.keys() - held_out.keys())
    if len(unassigned) <= len(empty):
        return held_out | dict.fromkeys(unassigned, "train")
    # By hash order, the lowest id is nearest to `test` and the highest to `validation`.
    extremes = {unassigned.pop(index): split for split, index in (("test", 0), ("validation", -1)) if split in empty}
    remaining = {poem_id: split if (split := get_song_split(poem_id)) in empty else "train" for poem_id in unassigned}
    if "train" not in remaining.values():
        remaining[unassigned[0]] = "train"
    return dict(sorted((held_out | extremes | remaining).items()))
