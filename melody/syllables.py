"""Which notes start a syllable: those with the file's own lyrics, or else those that no tie, slur or beam binds."""

import re
from itertools import groupby, pairwise
from statistics import median

from versebeat.melody.parts import find_choir_parts, get_onsets, quantize_onset
from versebeat.melody.score import Lyric, Note, Part, Score
from versebeat.melody.tune import TuneSyllable
from versebeat.melody.verses import VerseTable, split_label

_DIRECTION = re.compile(r"(?i)[(\[](?:instrumental|intro|solo|chorus|refrain|verse|bridge|spoken|repeat)\b.*[)\]]")

# Set by hand on the development songs.
MIN_UNFINISHED_NOTES = 8  # So many consecutive unbound notes with no lyrics are gaps, and fewer a melisma.
_MIN_UNFINISHED_RATIO = 0.2  # Of a performance's notes, at its end. Shorter passages are instrumental.
_MIN_PHRASE_SLUR_NOTES = 4  # So many further notes under a slur, beamed ones aside, make it a phrase mark.
_MAX_PHRASE_SLUR_RATIO = 0.4
_MIN_FLAGGED_RATIO = 0.1
_MAX_CHOIR_BEAM_RATIO = 0.3
_MIN_REST = 0.24  # In quarter notes.
_MIN_PERFORMED_REST = 0.45
_MIN_PERFORMED_REST_SPAN = 1.4  # Times the median: detached playing leaves silences too, but delays nothing.


def find_syllables(notes: list[Note], verse: int, score: Score, part_index: int) -> list[TuneSyllable]:
    """Group `notes`, those of the part at `part_index`, into the syllables of `verse`, counted from 0."""
    lyrics = clean_lyrics([lyric for lyric, _ in VerseTable(notes).resolve(verse)])
    choir = find_choir_parts(score.parts[part_index], score.parts)
    is_free = [not is_bound for is_bound in _find_melisma_notes(notes, choir, score)]
    starts = _find_syllable_starts(notes, lyrics, is_free, score.is_performance) if any(lyrics) else is_free
    syllables: list[TuneSyllable] = []
    for index, (note, lyric) in enumerate(zip(notes, lyrics, strict=True)):
        if starts[index]:
            syllables.append(TuneSyllable([note], lyric if lyric and lyric.text else None))
        elif syllables and syllables[-1].notes[-1] is notes[index - 1]:
            is_adjacent = note.start - notes[index - 1].end < _MIN_PERFORMED_REST
            if is_adjacent or syllables[-1].joins or not is_free[index]:
                syllables[-1].notes.append(note)
    _set_spans(syllables, score.is_performance)
    return syllables


def clean_lyrics(lyrics: list[Lyric | None]) -> list[Lyric | None]:
    """Keep syllables and blanks. Labels are removed, and lone punctuation is moved to the nearest syllable."""
    cleaned: list[Lyric | None] = [None] * len(lyrics)
    last, prefix = -1, ""
    for index, lyric in enumerate(lyrics):
        text = split_label(lyric.text)[1] if lyric else ""
        text *= not _DIRECTION.fullmatch(text)
        if lyric and (lyric.is_blank or any(char.isalnum() or char in "&@+" for char in text)):
            cleaned[index], last, prefix = lyric._replace(text=prefix + text), index, ""
        elif text in ("(", "“", "‘"):
            prefix += text
        elif last >= 0 and (previous := cleaned[last]) and previous.text and not previous.joins:
            cleaned[last] = previous._replace(text=previous.text + text.strip("-–_*"))
    return cleaned


def _find_melisma_notes(notes: list[Note], choir: list[Part], score: Score) -> list[bool]:
    """Return which notes continue the previous syllable, by the notation alone."""
    voices = [get_onsets(part.notes) for part in choir]
    beams = _has_melisma_beams(notes, voices, score.is_engraved)
    slurs = _find_slurred_notes(notes, beams)
    bound = [False]
    for index, (before, note) in enumerate(pairwise(notes), 1):
        is_solo = score.is_performance and 2 * sum(quantize_onset(note) in voice for voice in voices) < len(voices)
        is_passing = (
            is_solo
            and note.pitch != before.pitch
            and _is_beamable_pair(before, note)
            and note.length > before.length / 2
        )
        is_adjacent = note.start - before.end < _MIN_REST
        bound.append(is_adjacent and (note.tied or index in slurs or (beams and note.beamed) or is_passing))
    return bound


def _find_slurred_notes(notes: list[Note], beams_bind: bool) -> set[int]:
    """Return the notes that slurs bind. Where many slurs only mark phrases, all are taken to."""
    slurs = [
        list(group) for slurred, group in groupby(range(1, len(notes)), lambda index: notes[index].slurred) if slurred
    ]
    melismas = [slur for slur in slurs if not _is_phrase_mark(notes[slur[0] - 1 : slur[-1] + 1], beams_bind)]
    if len(slurs) - len(melismas) > max(_MAX_PHRASE_SLUR_RATIO * len(slurs), 2):
        return set()
    return {index for slur in melismas for index in slur}


def _is_phrase_mark(slur: list[Note], beams_bind: bool) -> bool:
    """Return whether `slur` spans several syllables: it is long, repeats a pitch, or covers flagged notes."""
    articulated = [(before, note) for before, note in pairwise(slur) if not note.tied and not note.beamed]
    is_divided = any(
        before.pitch == note.pitch or (beams_bind and _is_beamable_pair(before, note)) for before, note in articulated
    )
    return is_divided or len(articulated) >= _MIN_PHRASE_SLUR_NOTES


def _has_melisma_beams(notes: list[Note], voices: list[set[int]], is_engraved: bool) -> bool:
    """Return whether beams mark melismas, as in hymnals and older songs, which give each short syllable a flag.

    In a choir they do only if one of the other `voices` has no onset at some beamed note.
    """
    pairs = [note for before, note in pairwise(notes) if _is_beamable_pair(before, note) and not note.tied]
    flagged = sum(not note.beamed for note in pairs)
    has_solo_onset = any(quantize_onset(note) not in voice for note in pairs if note.beamed for voice in voices)
    if has_solo_onset and len(pairs) - flagged <= _MAX_CHOIR_BEAM_RATIO * len(notes):
        return True
    return is_engraved and flagged >= max(2, _MIN_FLAGGED_RATIO * len(pairs))


def _is_beamable_pair(before: Note, note: Note) -> bool:
    """Return whether two short notes are adjacent within a beat, where instrumental notation would beam them."""
    beat = note.metre.beat_length if note.metre and note.metre.is_compound else 1.0
    within = note.offset % beat > 0.01 and note.offset % beat >= note.start - before.start - 0.01
    return within and max(before.length, note.length) < 0.9 and note.start - before.end < _MIN_REST


def _find_syllable_starts(
    notes: list[Note], lyrics: list[Lyric | None], is_free: list[bool], is_performance: bool
) -> list[bool]:
    """Return which notes start a syllable: those with `lyrics`, and the unbound ones of long passages with none."""
    starts = [lyric is not None for lyric in lyrics]
    for has_lyrics, group in groupby(range(len(lyrics)), key=starts.copy().__getitem__):
        passage = list(group)
        previous, is_final = lyrics[passage[0] - 1] if passage[0] else None, passage[-1] + 1 == len(notes)
        if has_lyrics or (previous and previous.joins):
            continue
        if is_performance and not (is_final and len(passage) >= _MIN_UNFINISHED_RATIO * len(notes)):
            continue
        has_rest = any(notes[index].start - notes[index - 1].end >= _MIN_REST for index in passage)
        is_melisma = previous and previous.extends and not (is_final or has_rest)
        if not is_melisma and sum(is_free[index] for index in passage) >= MIN_UNFINISHED_NOTES:
            for index in passage:
                starts[index] = is_free[index]
    return starts


def _set_spans(syllables: list[TuneSyllable], is_performance: bool) -> None:
    if not syllables:
        return
    starts = [syllable.first_note.start for syllable in syllables[1:]] + [syllables[-1].notes[-1].end]
    for syllable, following in zip(syllables, starts, strict=True):
        syllable.span = max(following - syllable.first_note.start, 0.01)
        syllable.silence = max(following - syllable.notes[-1].end, 0.0)
    median_span = median(syllable.span for syllable in syllables)
    for syllable in syllables:
        played = syllable.silence >= _MIN_PERFORMED_REST and syllable.span >= _MIN_PERFORMED_REST_SPAN * median_span
        syllable.rest = not syllable.joins and (played if is_performance else syllable.silence >= _MIN_REST)
