"""Reading a tune, and describing it as a sheet of gaps."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from versebeat.lyrics.scansion import JsonObject
from versebeat.melody import lines, stress
from versebeat.melody.beat_tracking import find_bars, is_on_grid
from versebeat.melody.formats import read_score
from versebeat.melody.hymn import build_metre_tune, is_metre
from versebeat.melody.own_lyrics import join_lyrics
from versebeat.melody.parts import choose_part, list_parts
from versebeat.melody.scheme import suggest_rhymes
from versebeat.melody.score import MAX_SUNG_NOTES, MAX_TUNE_BYTES, Note, Score, check_limit
from versebeat.melody.syllables import find_syllables
from versebeat.melody.tune import Tune, TuneSyllable, build_pattern
from versebeat.melody.verses import VerseTable
from versebeat.utils.errors import InputError
from versebeat.utils.validation import check_number

type TuneSource = str | PathLike[str] | bytes


def read_melody(source: TuneSource, track: int | None = None, verse: int = 1, tune: int | None = None) -> JsonObject:
    """Read a tune as lines of syllables.

    Args:
        source: The path or bytes of a MIDI, karaoke, MusicXML, ABC or UltraStar file, or a hymn metre.
        track: The number of the sung part, from 1. `None` finds it.
        verse: Which verse of the file's own lyrics to follow, from 1.
        tune: Which tune of an ABC collection to read, by its `X:` number. `None` is the first.

    Returns:
        `format`, `suffix`, `title`, `track`, `parts`, `verses`, `notices`, the `sheet` of gaps, and `lines`. A line has
        its stress `pattern`, `gap`, `rhyme` label, `text` and `syllables`.

    >>> [line["pattern"] for line in read_melody("8.6.8.6")["lines"]]
    ['x/x/x/x/', 'x/x/x/', 'x/x/x/x/', 'x/x/x/']

    """
    return describe_tune(open_tune(source, track, verse, tune))


def open_tune(
    source: TuneSource, track: int | None = None, verse: int = 1, tune: int | None = None, *, new_verse: bool = False
) -> Tune:
    """Read a tune, to pass to `check_melody` or `write_melody`.

    Args:
        source: As for `read_melody`.
        track: As for `read_melody`.
        verse: The verse to follow, and the first that is replaced.
        tune: As for `read_melody`.
        new_verse: Whether `verse` may be one more than the file has, to add a verse.

    Returns:
        The analysed tune.

    >>> open_tune("CM").ends
    [8, 14, 22, 28]

    """
    if isinstance(source, bytes):
        return read_tune(source, "the tune", track, verse, tune, new_verse=new_verse)
    if not isinstance(source, str | PathLike):
        raise InputError(f"a tune must be a path, bytes or a hymn metre, not {type(source).__name__}")
    if isinstance(source, str) and is_metre(source) and not Path(source).is_file():
        if track not in (None, 1) or verse != 1 or tune not in (None, 1):
            raise InputError(f"the metre {source} has no tracks or verses to choose from")
        return build_metre_tune(source)
    return read_tune(read_tune_bytes(source), str(source), track, verse, tune, new_verse=new_verse)


def resolve_tune(melody: Tune | TuneSource) -> Tune:
    """Return `melody`, opened with the default options unless it is a `Tune` already."""
    return melody if isinstance(melody, Tune) else open_tune(melody)


def read_tune_bytes(path: str | PathLike[str]) -> bytes:
    """Read the file at `path`, up to one byte past `MAX_TUNE_BYTES`."""
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_TUNE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {str(path)[:200]}: {error.strerror}") from error


def read_tune(
    data: bytes,
    name: str,
    track: int | None = None,
    verse: int = 1,
    tune: int | None = None,
    *,
    new_verse: bool = False,
) -> Tune:
    """Return `open_tune` of a file's `data`. `name` is used in messages."""
    check_number("the verse", verse, Integral, 1)
    if tune is not None:
        check_number("the tune", tune, Integral, 0)
    with _prefix_errors(name):
        score = read_score(data, tune)
        result = analyse_score(score, choose_part(score.parts, track), name, verse - 1)
        if verse > max(result.verse_count + new_verse, 1):
            raise InputError(f"it has no verse {verse}, only {result.verse_count}")
        return result


def analyse_score(score: Score, part_index: int, name: str, verse: int = 0) -> Tune:
    """Find the syllables, stresses, lines and rhymes of one part and verse of `score`, both counted from 0."""
    notes, notices = score.parts[part_index].notes, list(score.notices)
    check_limit(len(notes), MAX_SUNG_NOTES, "notes in the sung part")
    if score.is_performance:
        notes, notice = find_bars(
            notes,
            has_beat=not score.is_voice_timed and is_on_grid([note.start for note in notes]),
            has_bars=score.has_bars,
        )
        notices += [notice] * bool(notice and not score.is_voice_timed)
    if not (syllables := find_syllables(notes, verse, score, part_index)):
        raise InputError("it has no notes")
    ends = lines.find_line_ends(syllables, get_line_rule(score))
    tune = Tune(name, score, part_index, notes, syllables, ends, [], verse, VerseTable(notes).count_verses(), notices)
    stress.mark_stress(syllables, ends, stress.VOICE_TIMED_RULE if score.is_voice_timed else stress.NOTATED_RULE)
    stress.mark_held(syllables, tune.lines)
    tune.rhymes = suggest_rhymes([syllables[start:end] for start, end in tune.lines])
    return tune


def get_line_rule(score: Score) -> lines.LineRule:
    """Return the rule by which a score's lines are found."""
    return lines.VOICE_TIMED_RULE if score.is_voice_timed else lines.NOTATED_RULE


def describe_tune(tune: Tune) -> JsonObject:
    """Return `tune` as the plain values that `read_melody` documents."""
    described: list[dict[str, Any]] = []
    for (start, end), label in zip(tune.lines, tune.rhymes, strict=True):
        pattern, syllables = tune.get_pattern(start, end), tune.syllables[start:end]
        described.append(
            {
                "pattern": pattern.symbols,
                "gap": f"<{pattern}{f' rhyme={label}' * bool(label)}>",
                "rhyme": label,
                "text": join_lyrics(syllables),
                "syllables": [describe_syllable(syllable) for syllable in syllables],
            }
        )
    return {
        "format": tune.score.format if tune.score else "hymn metre",
        "suffix": tune.score.suffixes[0] if tune.score else "",
        "title": tune.score.title if tune.score else "",
        "track": tune.part_index + 1,
        "parts": list_parts(tune.score.parts) if tune.score else [],
        "verses": tune.verse_count,
        "notices": tune.notices,
        "sheet": "".join(line["gap"] + "\n" for line in described),
        "lines": described,
    }


def format_own_lyrics(tune: Tune) -> str:
    """Return the file's own lyrics as a sheet, with a gap for each passage that has none."""
    texts = []
    for (start, end), line in zip(tune.lines, describe_tune(tune)["lines"], strict=True):
        runs = [list(run) for _, run in groupby(tune.syllables[start:end], lambda syllable: not syllable.lyric)]
        texts.append(
            " ".join(join_lyrics(run) or f"<{build_pattern(run)}>" for run in runs) if line["text"] else line["gap"]
        )
    return "\n".join(texts)


def describe_syllable(syllable: TuneSyllable) -> JsonObject:
    """Return a syllable's `text`, `stress`, `held`, `rest`, `notes`, `bar`, `beat`, `start` and `length` (seconds)."""
    first, last = syllable.first_note, syllable.notes[-1]
    return {
        "text": syllable.lyric.text if syllable.lyric else "",
        "stress": syllable.stress,
        "held": syllable.held,
        "rest": syllable.rest,
        **_describe_timing(first, last),
        "notes": [
            {"pitch": sound[0].pitch, **_describe_timing(sound[0], sound[-1])}
            for sound in _group_tied_notes(syllable.notes)
        ],
    }


def _group_tied_notes(notes: list[Note]) -> list[list[Note]]:
    """Group each note with those that are tied to it."""
    sounds = [notes[:1]]
    for note in notes[1:]:
        if note.tied:
            sounds[-1].append(note)
        else:
            sounds.append([note])
    return sounds


def _describe_timing(first: Note, last: Note) -> JsonObject:
    length = last.seconds + last.duration - first.seconds
    return {"bar": first.bar, "beat": first.beat, "start": round(first.seconds, 3), "length": round(length, 3)}


@contextmanager
def _prefix_errors(name: str) -> Iterator[None]:
    """Prefix the message of an `InputError` with the file's `name`."""
    try:
        yield
    except InputError as error:
        error.add_context(f"cannot read {name}")
        raise
