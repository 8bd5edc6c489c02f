"""The mapping between a part's rows of lyrics and its verses, for reading one verse and for replacing one."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from versebeat.melody.score import MAX_VERSES, Lyric, Note, Underlay, check_limit

_LABEL = re.compile(
    r"(?:[0-9]{1,2}[.):](?![0-9]\b(?![.)]))[ ,&-]*)+|[0-9]{1,2} (?=[A-Z])|\([\w .]{1,12}\) (?=\S)"
    r"|\(?(?i:v|vs|verse|c|ch|cho|chorus|r|ref|refrain|br|bridge|coda)(?:\.? ?[0-9]{1,2}[.):]|\.?[):]) ?"
)
_MIN_SHARED_SYLLABLES = 3  # Set by hand. So many syllables that a verse lacks are a refrain, and fewer a melisma.
_MAX_ROUNDS = 8  # Only a guard: two or three rounds reach the fixed point.


def split_label(text: str) -> tuple[str, str]:
    """Separate a verse or singer label from the syllable that it is written in.

    >>> split_label("2. Sun"), split_label("ch) Car"), split_label("1.5")
    (('2. ', 'Sun'), ('ch) ', 'Car'), ('', '1.5'))
    """
    label = match[0] if (match := _LABEL.match(text)) else ""
    return label, text.removeprefix(label)


class VerseTable:
    """The lyrics of `notes`, which are in playback order. Each pass through a repeat takes the next row.

    Where a verse's own row is empty, as in a refrain that is written once, the verse shares another row.
    """

    def __init__(self, notes: Sequence[Note]) -> None:
        self._notes = notes
        self._rows = {note.location: dict(note.lyrics) for note in notes}
        # Rows per verse: the most passes of any section, unless that would skip a row of a shorter section.
        max_passes = max(note.pass_count for note in notes)
        dense = {note.pass_count for note in notes if any(row % max_passes >= note.pass_count for row in note.lyrics)}
        self._strides = [note.pass_count if note.pass_count in dense else max_passes for note in notes]

    def count_verses(self) -> int:
        """Return the number of verses, up to the last that has any lyric of its own."""
        seen: set[tuple[int, int]] = set()
        verse_count, last_row = 0, max((row for rows in self._rows.values() for row in rows), default=-1)
        for verse in range(last_row // min(self._strides) + 1):
            size = len(seen)
            resolved = zip(self._notes, self.resolve(verse), strict=True)
            seen |= {
                (note.location, row) for note, (lyric, row) in resolved if lyric and (lyric.text or lyric.is_blank)
            }
            verse_count = verse + 1 if len(seen) > size else verse_count
        return verse_count

    def resolve(self, verse: int) -> list[tuple[Lyric | None, int]]:
        """Return each note's lyric in `verse`, counted from 0, and the row that it comes from."""
        own_rows = [self._get_row(index, verse) for index in range(len(self._notes))]
        resolved = [(self._rows[note.location].get(row), row) for note, row in zip(self._notes, own_rows, strict=True)]
        used_rows = {row for rows in self._rows.values() for row in rows}
        for run in _find_empty_runs(resolved, range(len(resolved))):
            previous = resolved[run[0] - 1][0] if run[0] else None
            is_shared = max(self._count_syllables(run).values(), default=0) >= _MIN_SHARED_SYLLABLES
            is_shared &= not (previous and previous.joins)
            for (_, _, in_ending), group in groupby(run, self._get_section):
                section = list(group)
                if is_shared or in_ending or own_rows[section[0]] not in used_rows:
                    self._share_row(section, resolved)
        return resolved

    def build_underlay(self, verses: Mapping[int, Sequence[Lyric | None]]) -> Underlay:
        """Return the changes that give each of `verses` its lyrics, one per note, and keep every other verse.

        A shared passage that one verse changes is copied to the next verse that shared it. This modifies the table.
        """
        verse_count = self.count_verses()
        expected = {verse: [lyric for lyric, _ in self.resolve(verse)] for verse in range(verse_count)} | dict(verses)
        original = {location: dict(rows) for location, rows in self._rows.items()}
        for round_index in range(_MAX_ROUNDS):
            changes = [
                self._write_verse(verse, lyrics, verse_count, is_new=verse >= verse_count and not round_index)
                for verse, lyrics in sorted(expected.items())
            ]
            if not any(changes):
                break
        underlay: dict[int, dict[int, Lyric | None]] = defaultdict(dict)
        for location, rows in self._rows.items():
            for row in rows.keys() | original[location].keys():
                old, new = original[location].get(row), rows.get(row)
                if (old and old._replace(joined=False)) != (new and new._replace(joined=False)):
                    check_limit(row + 1, MAX_VERSES, "rows of lyrics")
                    label = (
                        split_label(old.text)[0] if old and new and new.text and not split_label(new.text)[0] else ""
                    )
                    underlay[location][row] = new and new._replace(text=label + new.text)
        return dict(underlay)

    def _get_row(self, index: int, verse: int) -> int:
        return verse * self._strides[index] + self._notes[index].pass_index

    def _get_section(self, index: int) -> tuple[int, int, bool]:
        note = self._notes[index]
        return note.pass_index, note.pass_count, note.in_ending

    def _count_syllables(self, indices: Sequence[int]) -> Counter[int]:
        rows = (self._rows[self._notes[index].location] for index in indices)
        return Counter(row for lyrics in rows for row, lyric in lyrics.items() if lyric.text)

    def _share_row(self, indices: list[int], resolved: list[tuple[Lyric | None, int]]) -> None:
        """Fill `resolved` at `indices` from the nearest earlier row that covers them, preferring the same pass."""
        if not (counts := self._count_syllables(indices)):
            return
        own_row, stride = resolved[indices[0]][1], self._strides[indices[0]]
        rows = [row for row, count in counts.items() if 2 * count >= max(counts.values())]
        row = max(rows, key=lambda row: (row < own_row, (own_row - row) % stride == 0, -abs(own_row - row)))
        previous = self._rows[self._notes[indices[0] - 1].location].get(row) if indices[0] else None
        # The end of a word that began in another verse is not shared.
        is_in_word = bool(previous and previous.joins and resolved[indices[0] - 1][0] not in (None, previous))
        is_in_word &= not self._notes[indices[0]].in_ending
        for index in indices:
            lyric = self._rows[self._notes[index].location].get(row)
            resolved[index] = None if is_in_word else lyric, row
            is_in_word &= not (lyric and lyric.text and not lyric.joins)
        for run in _find_empty_runs(resolved, indices):
            if len(run) < len(indices) and max(self._count_syllables(run).values(), default=0) >= _MIN_SHARED_SYLLABLES:
                resolved[run[0]] = None, own_row
                self._share_row(run, resolved)

    def _write_verse(self, verse: int, lyrics: Sequence[Lyric | None], verse_count: int, *, is_new: bool) -> bool:
        """Store `lyrics` wherever `verse` now resolves to something else. Return whether any row changed."""
        resolved, lyrics, has_changed = self.resolve(verse), _mark_joined(lyrics), False
        owned = {
            (note.location, self._get_row(index, other))
            for index, note in enumerate(self._notes)
            for other in range(verse_count * (not verse))
        }
        sources = [
            (row, self._get_row(index, verse), self._notes[index].in_ending) for index, (_, row) in enumerate(resolved)
        ]
        for (source_row, row, _), group in groupby(range(len(lyrics)), sources.__getitem__):
            indices, is_shared = list(group), source_row != row
            if is_shared:
                resolved = self.resolve(verse) if has_changed else resolved
                if not is_new and all(_get_sung(lyrics[index]) == _get_sung(resolved[index][0]) for index in indices):
                    continue
                # Lyrics in a row that no pass owns, as a second ending's often are, are replaced in that row.
                if owned and owned.isdisjoint((self._notes[index].location, source_row) for index in indices):
                    row, is_shared = source_row, False
            for index in indices:
                rows, lyric, (current, _) = self._rows[self._notes[index].location], lyrics[index], resolved[index]
                if lyric is None and not (current and current.text):
                    continue
                lyric = Lyric("", is_blank=True) if lyric is None and is_shared else lyric
                has_changed |= rows.get(row) != lyric
                rows.pop(row, None)
                rows.update({row: lyric} if lyric else {})
        return has_changed


def _find_empty_runs(resolved: list[tuple[Lyric | None, int]], indices: Sequence[int]) -> list[list[int]]:
    return [list(run) for is_empty, run in groupby(indices, lambda index: resolved[index][0] is None) if is_empty]


def _get_sung(lyric: Lyric | None) -> tuple[str, bool, object] | None:
    return (lyric.text, lyric.joins, lyric.second_half) if lyric and lyric.text else None


def _mark_joined(lyrics: Sequence[Lyric | None]) -> list[Lyric | None]:
    """Set `joined` on each syllable that follows one with `joins`."""
    marked, joins = [], False
    for lyric in lyrics:
        marked.append(lyric._replace(joined=joins) if lyric and lyric.text else lyric)
        joins = (lyric.second_half or lyric).joins if lyric and lyric.text else joins
    return marked
