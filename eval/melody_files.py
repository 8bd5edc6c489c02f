"""Evaluation of reading and writing tune files, against independent readers: music21, mido and abc2midi."""

import gc
import io
import re
import shutil
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from versebeat.eval.melody import DIRECTORIES, Figure, convert_abc_to_midi, format_ratio, list_songs
from versebeat.melody.reading import describe_tune, open_tune, read_melody
from versebeat.melody.setting import render_song, write_melody
from versebeat.melody.tune import Tune
from versebeat.utils.errors import InputError

_VERSE_NUMBER = re.compile(r"^[0-9]+[.)] *")  # It is kept when a verse is replaced.
_PIECES = ("win", "dow", "la")


def score_files(root: Path, split: str) -> Iterator[Figure]:
    """Read every file, write new words into it, and have another program read that."""
    paths = [
        path for directory in sorted(root.iterdir()) if directory.is_dir() for path in list_songs(directory, split)
    ]
    tunes, results = [], defaultdict(list)
    for path in paths:
        try:
            tunes.append(open_tune(path))
        except InputError as error:
            yield f"Refused: {path.name}", str(error).rpartition(f"{path.name}: ")[2]
    yield "Files read", format_ratio(len(tunes), len(paths))
    yield from _score_own_lyrics(tunes)
    with tempfile.TemporaryDirectory() as directory:
        for tune in tunes:
            kind = tune.score.format if tune.score else ""
            if kind != "ABC" or shutil.which("abc2midi"):
                results[kind].append(is_written_correctly(tune, Path(directory)))
                if not results[kind][-1]:
                    yield f"Written wrongly: {Path(tune.name).name}", kind
    for kind, passed in results.items():
        yield f"Written {kind}: the same notes, and a syllable on each sung one", format_ratio(sum(passed), len(passed))


def compare_speed(root: Path, split: str) -> Iterator[Figure]:
    """Time `read_melody` and music21's parser on the same files, in CPU time, and compare their counts of syllables."""
    groups = {"MusicXML": [DIRECTORIES["art songs"]], "MIDI": [DIRECTORIES["MIDI"], "carols-midi", "midi-found"]}
    for kind, directories in groups.items():
        paths = [path for directory in directories for path in list_songs(root / directory, split)]
        ours, theirs, counted = [], [], []
        warm_ups = [path for directory in directories for path in list_songs(root / directory, "development")[:1]]
        for path in warm_ups:  # Both load their modules and tables once.
            read_melody(path)
            _parse_with_music21(path)
        for path in paths:
            gc.collect()  # Or music21's garbage would be collected in the other's time.
            start = time.process_time()
            read_melody(path)
            ours.append(time.process_time() - start)
            parsed = _parse_with_music21(path)
            theirs.append(time.process_time() - start - ours[-1])
            counted.append(kind == "MusicXML" and _has_same_count(path, parsed))
        ratios = [slow / quick for quick, slow in zip(ours, theirs, strict=True)]
        if ratios:
            times = f"{median(ours) * 1000:.0f} ms a file against {median(theirs) * 1000:.0f}"
            yield f"Speed, {kind}", f"{median(ratios):.1f} times music21's, and {min(ratios):.1f} at least ({times})"
        if kind == "MusicXML":
            yield (
                "Syllables, art songs with their words: songs that match music21",
                format_ratio(sum(counted), len(paths)),
            )


def is_written_correctly(tune: Tune, directory: Path) -> bool:
    """Write `window la` repeatedly, and return whether another reader finds just those syllables."""
    source = Path(tune.name)
    out = directory / f"song{source.suffix}"
    lines = [" ".join(["window la"] * (count // 3) + ["la"] * (count % 3)) for count in _get_line_lengths(tune)]
    write_melody("\n".join(lines), tune, out, force=True)
    expected = " ".join(lines).replace("window", "win dow").split()
    kind = tune.score.format if tune.score else ""
    if kind == "MusicXML":
        return _is_musicxml_correct(tune, source, out, expected)
    if kind == "UltraStar":  # No independent reader is available.
        again = open_tune(out).syllables
        found = [(syllable.first_note.seconds, syllable.lyric and syllable.lyric.text) for syllable in again]
        return found == [
            (syllable.first_note.seconds, text) for syllable, text in zip(tune.syllables, expected, strict=True)
        ]
    (old_notes, _), (new_notes, words) = _read_midi_content(source), _read_midi_content(out)
    onsets = {tick for tick, message in new_notes if message.startswith("note_on")}
    tracks = [[(tick, text) for tick, text in texts if text in _PIECES] for texts in words]
    return old_notes == new_notes and any(
        [text for _, text in track] == expected and all(tick in onsets for tick, _ in track) for track in tracks
    )


def _score_own_lyrics(tunes: list[Tune]) -> Iterator[Figure]:
    """Write each file's own lyrics back under its notes."""
    texts = [(tune, "\n".join(line["text"] for line in describe_tune(tune)["lines"])) for tune in tunes]
    worded = [(tune, text) for tune, text in texts if text.strip()]
    refused = 0
    for tune, text in worded:
        try:
            render_song(text, tune)
        except InputError as error:
            refused += 1
            yield (
                f"Own words refused: {Path(tune.name).name}",
                str(error).removeprefix(f"the words do not match {tune.name}: "),
            )
    yield "Files that take their own words back", format_ratio(len(worded) - refused, len(worded))


def _get_line_lengths(tune: Tune) -> list[int]:
    return [end - start for start, end in tune.lines]


def _parse_with_music21(path: Path) -> Any:
    from music21 import converter

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        kind = "midi" if path.suffix in (".mid", ".kar") else "musicxml"
        return converter.parse(path, format=kind, forceSource=True, storePickle=False)


def _has_same_count(path: Path, parsed: Any) -> bool:
    """Compare how many written notes take a syllable in some verse."""
    verses = [open_tune(path, verse=verse + 1) for verse in range(max(open_tune(path).verse_count, 1))]
    ours = {syllable.first_note.location for tune in verses for syllable in tune.syllables}
    return len(ours) in [sum(bool(note.lyric) for note in part.recurse().notes) for part in parsed.parts]


def _is_musicxml_correct(tune: Tune, source: Path, out: Path, expected: list[str]) -> bool:
    scores = [_parse_with_music21(path) for path in (source, out)]
    old, new = (list(score.flatten().notes) for score in scores)
    notes = [[(note.offset, note.quarterLength, note.pitches) for note in score] for score in (old, new)]
    old_lyrics, new_lyrics = (
        {
            (_VERSE_NUMBER.sub("", lyric.text or ""), note.measureNumber, pitch.midi)
            for note in score
            for pitch in note.pitches
            for lyric in note.lyrics
        }
        for score in (old, new)
    )
    pairs = zip(expected, tune.syllables, strict=True)
    sung = {(text, syllable.first_note.bar, syllable.first_note.pitch) for text, syllable in pairs}
    added = {entry[:2] for entry in new_lyrics - old_lyrics if entry[0] in _PIECES}
    is_placed = sung <= new_lyrics and added <= {entry[:2] for entry in sung}
    # music21 does not match rows to the passes of a repeat, so the order is checked by reading the file back.
    reread = [syllable.lyric.text for syllable in open_tune(out, tune.part_index + 1).syllables if syllable.lyric]
    return notes[0] == notes[1] and is_placed and reread == expected


def _read_midi_content(path: Path) -> tuple[list[tuple[int, str]], list[list[tuple[int, str]]]]:
    """Return the events other than texts, and each track's texts, with their ticks. ABC is converted first."""
    import mido

    data = convert_abc_to_midi(path) if path.suffix == ".abc" else path.read_bytes()
    others, texts = [], list[list[tuple[int, str]]]()
    for track in mido.MidiFile(file=io.BytesIO(data)).tracks:
        tick = 0
        texts.append([])
        for message in track:
            tick += message.time
            if message.type in ("lyrics", "text"):
                texts[-1].append((tick, _VERSE_NUMBER.sub("", message.text.strip("/\\ \r\n-"))))
            elif message.type.startswith("note") or (path.suffix != ".abc" and message.type != "end_of_track"):
                others.append((tick, str(message.copy(time=0))))
    return sorted(others), texts
