"""Writing lyrics under a tune's notes: into its own file, or into a new MusicXML lead sheet."""

from bisect import bisect_left
from os import PathLike
from pathlib import Path

from versebeat.melody.checking import PhonemizerPath, require_alignment
from versebeat.melody.formats import read_score
from versebeat.melody.lyrics_alignment import align_lyrics
from versebeat.melody.reading import TuneSource, read_tune_bytes, resolve_tune
from versebeat.melody.score import Lyric, Note, Score, Underlay
from versebeat.melody.tune import Tune
from versebeat.melody.underlay import build_underlay
from versebeat.prosody.language import Overrides, get_language
from versebeat.utils.atomic_write import write_atomically
from versebeat.utils.errors import InputError
lazy from versebeat.melody.formats.xml_file import convert_container
lazy from versebeat.melody.lead_sheet import is_lead_sheet_of, render_lead_sheet

MUSICXML_SUFFIXES = (".musicxml", ".xml", ".mxl")


def write_melody(
    text: str,
    melody: Tune | TuneSource,
    out: str | PathLike[str],
    pronunciations: Overrides | None = None,
    phonemizer: PhonemizerPath = None,
    *,
    force: bool = False,
) -> None:
    r"""Save a tune with lyrics under its notes. The file's other verses are kept.

    Args:
        text: The lyrics of one verse or several. Notes under a gap, or after the last line, get no words.
        melody: A tune, as `read_melody` takes it, or the result of `open_tune`.
        out: The output path. Its suffix selects the tune's own format, or a MusicXML lead sheet.
        pronunciations: The user's own, as `scan` takes them.
        phonemizer: A DeepPhonemizer checkpoint for unknown words. `None` is the shipped one.
        force: Whether to replace a file that is not an earlier output for this tune.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     write_melody("Silver moon", b"K:C\nC D E2|", f"{directory}/song.abc")
    ...     print(Path(directory, "song.abc").read_text().splitlines()[-1])
    w: Sil-ver moon

    """
    tune, path = resolve_tune(melody), Path(out)
    validate_output_path(tune, path, force=force)
    write_atomically(path, render_song(text, tune, pronunciations, phonemizer, suffix=path.suffix))


def render_song(
    text: str,
    tune: Tune,
    pronunciations: Overrides | None = None,
    phonemizer: PhonemizerPath = None,
    draft: str = "",
    suffix: str = "",
) -> bytes:
    """Return the file that `write_melody` would save under `suffix`. An empty `suffix` is the tune's own format.

    `draft` is the sheet that `text` was filled from, whose line breaks it keeps.
    """
    suffix, language = _validate_suffix(tune, suffix), get_language("en", pronunciations, phonemizer)
    lines = require_alignment(text, tune, language, align_lyrics(draft, tune, language) if draft else None)
    underlay = build_underlay(lines, tune, language)
    if tune.score and suffix in tune.score.suffixes:
        data = tune.score.write(tune.part_index, underlay)
    else:
        data = render_lead_sheet(tune, underlay)
    return convert_container(data, suffix) if suffix in MUSICXML_SUFFIXES else data


def validate_output_path(tune: Tune, path: Path, *, force: bool = False) -> None:
    """Reject a `path` that is the tune, has an unsupported suffix, or without `force`, is an unrelated file."""
    if path.is_dir():
        raise InputError(f"{path} is a directory: name a file")
    if path.exists() and Path(tune.name).exists() and path.samefile(tune.name):
        raise InputError(f"{path} is the tune itself, which is never overwritten: choose another name")
    _validate_suffix(tune, path.suffix or ".", str(path))
    if path.exists() and not force and not _is_earlier_output(path, tune):
        raise InputError(f"{path} exists and is not an earlier output for this tune", ": use another name, or --force")


def _validate_suffix(tune: Tune, suffix: str, name: str = "the file name") -> str:
    own_suffixes = tune.score.suffixes if tune.score else ()
    suffix = suffix.lower() or (*own_suffixes, *MUSICXML_SUFFIXES)[0]
    if suffix in own_suffixes + MUSICXML_SUFFIXES:
        return suffix
    if not tune.score:
        raise InputError(
            f"the metre {tune.name} has no notes to put words under: give a tune's file, or end {name} in .musicxml"
        )
    choices = " or ".join(own_suffixes) + ", or for a lead sheet in .musicxml" * (tune.score.format != "MusicXML")
    raise InputError(f"the song is saved as {tune.score.format}, like its tune: end {name} in {choices}")


def _is_earlier_output(path: Path, tune: Tune) -> bool:
    """Return whether the file at `path` is an unedited lead sheet of `tune`, or its file with only other lyrics."""
    try:
        if not path.is_file():
            return False
        data = read_tune_bytes(path)
        if not tune.score or path.suffix.lower() not in tune.score.suffixes:
            return is_lead_sheet_of(data, tune)
        existing = read_score(data, tune.score.tune_number)
        if existing.strip_lyrics() == tune.score.strip_lyrics():
            return True
        rewritten = tune.score.write(tune.part_index, _recover_splits(existing, tune.score, tune.part_index))
        return existing.strip_lyrics() == read_score(rewritten, tune.score.tune_number).strip_lyrics()
    except InputError:
        return False


def _recover_splits(output: Score, source: Score, part_index: int) -> Underlay:
    """Return an underlay that splits the notes of `source` that are split in `output`."""
    notes = output.parts[part_index].notes if part_index < len(output.parts) else []
    onsets = [note.start for note in notes]
    underlay: dict[int, dict[int, Lyric]] = {}
    for note in source.parts[part_index].notes:
        halves: list[Note] = notes[bisect_left(onsets, note.start - 1e-6) : bisect_left(onsets, note.end - 1e-6)]
        if len(halves) == 2:
            first, second = (half.lyrics for half in halves)
            underlay[note.location] = {
                row: lyric._replace(second_half=second[row] if row in second and second[row].text else None)
                for row, lyric in first.items()
            }
    return underlay
