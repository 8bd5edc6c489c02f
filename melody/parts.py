"""Selection of a score's vocal part."""

import re
from numbers import Integral
from statistics import fmean
from typing import Any

from versebeat.melody.score import Note, Part
from versebeat.utils.errors import InputError
from versebeat.utils.validation import check_number

_VOCAL_NAME = re.compile(r"(?i)melod|vocal|^voice\b|\bvox\b|\bvoz\b|sopran|singer|canto|\btune\b|^lead$|^s$")
_MAX_LISTED_PARTS = 16
# Set by hand. A melody has few chord notes and a mean pitch above F3. A choir's voices share most onsets.
_MAX_CHORD_RATIO = 0.1
_MIN_MEAN_PITCH = 53
_MIN_SHARED_ONSETS = 0.7


class UnclearPartError(InputError):
    """No single part is the melody. `parts` is the result of `list_parts`."""

    code = "unclear_part"

    def __init__(self, message: str, advice: str, parts: list[dict[str, Any]]) -> None:
        super().__init__(message, advice)
        self.parts = parts


def list_parts(parts: list[Part]) -> list[dict[str, Any]]:
    """Return the `track` number, `name` and count of `notes` of each part that is not drums."""
    return [
        {"track": track, "name": "".join(filter(str.isprintable, part.name))[:40], "notes": len(part.notes)}
        for track, part in enumerate(parts, 1)
        if not part.is_drums
    ]


def choose_part(parts: list[Part], track: int | None) -> int:
    """Return the index of part number `track`, or of the vocal part if `track` is `None`."""
    if not parts:
        raise InputError("it has no notes")
    if all(part.is_drums for part in parts):
        raise InputError("it has only drums, and no melody")
    if track is None:
        sung = _find_vocal_part([part for part in parts if not part.is_drums])
        if sung is None:
            raise _build_unclear_part_error("it has no clear melody", parts)
        return next(index for index, part in enumerate(parts) if part is sung)
    check_number("the track", track, Integral, 1)
    if track > len(parts):
        raise _build_unclear_part_error(f"it has no track {track}", parts)
    if parts[track - 1].is_drums:
        raise _build_unclear_part_error(f"track {track} is drums", parts)
    return track - 1


def find_choir_parts(part: Part, parts: list[Part]) -> list[Part]:
    """Return the other `parts` if they are homorhythmic with `part`, as in a hymn, and else an empty list."""
    others = [other for other in parts if other is not part and not other.is_drums]
    starts = get_onsets(part.notes)
    overlaps = [
        len(starts & (other_starts := get_onsets(other.notes))) / len(starts | other_starts) for other in others
    ]
    return others if overlaps and fmean(overlaps) >= _MIN_SHARED_ONSETS else []


def get_onsets(notes: list[Note]) -> set[int]:
    """Return the `quantize_onset` of each note that is not tied to the previous one."""
    return {quantize_onset(note) for note in notes if not note.tied} or {0}


def quantize_onset(note: Note) -> int:
    """Return a note's start in twelfths of a quarter note, for comparison across parts."""
    return round(12 * note.start)


def _find_vocal_part(parts: list[Part]) -> Part | None:
    """Prefer a part with lyrics, then a vocal name, a choir's top voice, or the only monophonic non-bass part."""
    if max_count := max(part.syllable_count for part in parts):
        return next(part for part in parts if 2 * part.syllable_count >= max_count)
    if named := [part for part in parts if _VOCAL_NAME.search(part.name)]:
        longest = max(len(part.notes) for part in named)
        return next(part for part in named if 2 * len(part.notes) >= longest)
    top = max(parts, key=_compute_mean_pitch)
    if len(parts) == 1 or find_choir_parts(top, parts):
        return top
    lines = [part for part in parts if part.chord_note_count <= _MAX_CHORD_RATIO * len(part.notes)]
    lines = [part for part in lines if _compute_mean_pitch(part) >= _MIN_MEAN_PITCH]
    return lines[0] if len(lines) == 1 else None


def _compute_mean_pitch(part: Part) -> float:
    return fmean(note.pitch for note in part.notes)


def _build_unclear_part_error(cause: str, parts: list[Part]) -> UnclearPartError:
    listed = list_parts(parts)
    names = "; ".join(f"{part['track']} {part['name']} ({part['notes']} notes)" for part in listed[:_MAX_LISTED_PARTS])
    return UnclearPartError(
        cause, f": choose with --track from {names}{'; …' * (len(listed) > _MAX_LISTED_PARTS)}", listed
    )
