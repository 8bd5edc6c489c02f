"""Expansion of written bars into playback order: repeats, endings and jumps."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from versebeat.melody.score import DEFAULT_TEMPO, MAX_NOTES, MAX_VERSES, Bar, Directions, Note, check_limit

_LENGTH_TOLERANCE = 1e-3  # In quarter notes: the rounding error of tuplets.
_JUMP_TEXT = re.compile(
    r"(?:(?P<dacapo>dc|dacapo)|(?P<dalsegno>ds|dalsegno))(?:al(?:fine|coda))?"
    r"|(?P<tocoda>(?:to|da|al)coda)|(?P<fine>fine)"
)


def parse_jump(text: str) -> str | None:
    """Return the `Directions` mark that `text` names, if any.

    >>> parse_jump("D.S. al Coda"), parse_jump("To Coda"), parse_jump("finely")
    ('dalsegno', 'tocoda', None)
    """
    match = _JUMP_TEXT.fullmatch(re.sub("[^a-z]", "", text.lower()))
    return match.lastgroup if match else None


def expand_repeats(bars: Sequence[Bar], sections: Sequence[range] = ()) -> list[Note]:
    """Return the notes of `bars` in playback order. `sections` are ranges of bar indices to play in turn."""
    order = list_playback_order(bars, sections or [range(len(bars))])
    visit_counts, visits = Counter(order), Counter[int]()
    positions = number_bars(bars)
    notes: list[Note] = []
    start, seconds, tempo, pass_index, pass_count = 0.0, 0.0, DEFAULT_TEMPO, 0, 1
    for index in order:
        bar, (number, lead) = bars[index], positions[index]
        check_limit(len(notes), MAX_NOTES, "notes, with its repeats")
        if not bar.directions.endings:  # An ending belongs to the pass that leads to it.
            pass_index, pass_count = visits[index], visit_counts[index]
        visits[index] += 1
        tempo = bar.directions.tempo or tempo
        notes += [
            Note(  # Several times faster than `dataclasses.replace`.
                pitch=note.pitch,
                start=start + note.start,
                length=note.length,
                location=note.location,
                seconds=seconds + note.start * 60 / tempo,
                duration=note.length * 60 / tempo,
                bar=number,
                offset=lead + note.start,
                metre=bar.metre,
                letter=note.letter,
                tied=note.tied,
                slurred=note.slurred,
                beamed=note.beamed,
                has_pause=note.has_pause,
                pass_index=max(pass_index, visits[index] - 1),
                pass_count=max(pass_count, visit_counts[index]),
                in_ending=bool(bar.directions.endings),
                lyrics=note.lyrics,
            )
            for note in bar.notes
        ]
        start += bar.length
        seconds += bar.length * 60 / tempo
    return notes


def number_bars(bars: Sequence[Bar]) -> list[tuple[int, float]]:
    """Return each bar's number, and its start's offset from a downbeat.

    A short bar is a pickup, which ends on the bar line, if it is the first or follows another short bar.
    """
    positions: list[tuple[int, float]] = []
    number, can_be_pickup = 0, True
    for bar in bars:
        missing = bar.metre.bar_length - bar.length if bar.metre else 0.0
        is_pickup = missing > _LENGTH_TOLERANCE and can_be_pickup
        number = bar.number if bar.number is not None else number + (not is_pickup)
        positions.append((number, missing if is_pickup else 0.0))
        can_be_pickup = missing > _LENGTH_TOLERANCE and not is_pickup
    return positions


def repair_endings(directions: Sequence[Directions]) -> None:
    """Extend an ending that closes before its repeat sign, and supply a missing sign or a skipped number."""
    groups = groupby(range(len(directions)), lambda index: directions[index].endings)
    for endings, indices in [(endings, list(group)) for endings, group in groups if endings]:
        if any(directions[index].repeat_count for index in indices):
            following = directions[indices[-1] + 1].endings if indices[-1] + 1 < len(directions) else endings
            for index in indices if endings == {1} and 2 not in following else []:
                directions[index].endings = frozenset(range(1, min(following - {1}, default=2)))
            continue
        stop = indices[-1] + 1
        while stop < len(directions) and not (directions[stop].endings or directions[stop].starts_repeat):
            stop += 1
            if directions[stop - 1].repeat_count:
                break
        is_continued = stop < len(directions) and min(endings) + 1 in directions[stop].endings
        if is_continued or (1 in endings and directions[stop - 1].repeat_count):
            for index in range(indices[-1], stop):
                directions[index].endings = endings
            directions[stop - 1].repeat_count = directions[stop - 1].repeat_count or 2


def list_playback_order(bars: Sequence[Bar], sections: Sequence[range]) -> list[int]:
    """Return the index of each bar that is played, for the ranges in `sections`."""
    order: list[int] = []
    visits = Counter[range]()
    for section in sections:
        directions = [bars[index].directions for index in section]
        # Without repeat signs, numbered endings count the times that the section itself is played.
        first_pass = 0 if any(bar.repeat_count for bar in directions) else visits[section]
        visits[section] += 1
        check_limit(visits[section], MAX_VERSES, "times through a repeat")
        for index, pass_index in _iterate_repeats(directions, first_pass):
            order.append(section[index])
            jumps = directions[index].marks & {"dacapo", "dalsegno"}
            if jumps and directions[index].repeat_count <= pass_index + 1:
                target = _find_mark(directions, "segno") if "dalsegno" in jumps else 0
                order += [section[later] for later in _iterate_after_jump(directions, target or 0, index)]
                break
        check_limit(len(order), MAX_NOTES, "bars, with its repeats")
    return order


def _iterate_repeats(directions: Sequence[Directions], pass_index: int) -> Iterator[tuple[int, int]]:
    """Yield the index of each bar that is played, with its pass."""
    index = repeat_start = step_count = 0
    while index < len(directions):
        current = directions[index]
        step_count += 1
        check_limit(step_count, MAX_NOTES, "bars, with its repeats")
        check_limit(pass_index + 1, MAX_VERSES, "times through a repeat")
        leaves_endings = index > repeat_start and directions[index - 1].endings and not current.endings
        if (current.starts_repeat and index != repeat_start) or leaves_endings:
            repeat_start, pass_index = index, 0
        if current.endings and pass_index + 1 not in current.endings:
            index += 1
            continue
        yield index, pass_index
        repeats = current.repeat_count and (current.endings or pass_index + 1 < current.repeat_count)
        if repeats and not _is_last_ending(directions, index, pass_index):
            index, pass_index = repeat_start, pass_index + 1
            continue
        index += 1
        if current.repeat_count:
            repeat_start, pass_index = index, 0


def _is_last_ending(directions: Sequence[Directions], index: int, pass_index: int) -> bool:
    """Return whether an ending with a repeat sign is on its last pass. A first pass never is."""
    endings = directions[index].endings
    is_followed = index + 1 < len(directions) and directions[index + 1].endings
    return bool(endings) and pass_index > 0 and not is_followed and pass_index + 1 >= max(endings)


def _iterate_after_jump(directions: Sequence[Directions], index: int, jump_index: int) -> Iterator[int]:
    """Yield the bars after a da capo or dal segno: without repeats, by the last endings, to the fine or the coda."""
    coda = _find_mark(directions, "coda", jump_index + 1)
    skipped = {bar.endings for bar in directions if bar.endings and bar.repeat_count}
    while index < len(directions):
        current = directions[index]
        if coda and index <= jump_index and "coda" in current.marks:  # The first of two coda signs.
            index = coda
            continue
        if current.endings not in skipped:
            yield index
            if "fine" in current.marks:
                return
        index = coda if coda and index <= jump_index and "tocoda" in current.marks else index + 1


def _find_mark(directions: Sequence[Directions], mark: str, start: int = 0) -> int | None:
    return next((index for index in range(start, len(directions)) if mark in directions[index].marks), None)
