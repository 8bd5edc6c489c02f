"""One reader per file format. Each returns a `Score`, whose `write` changes only lyrics in the same bytes."""

import re

from versebeat.melody.score import MAX_TUNE_BYTES, Score, check_limit
from versebeat.utils.errors import InputError
lazy from versebeat.melody.formats.abc import read_abc
lazy from versebeat.melody.formats.midi import read_midi
lazy from versebeat.melody.formats.musicxml import read_musicxml
lazy from versebeat.melody.formats.text_file import read_text_file
lazy from versebeat.melody.formats.ultrastar import read_ultrastar

MAX_TEXT_BYTES = 2**20
_XML = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<\0?[?!a-w]")


def read_score(data: bytes, tune_number: int | None = None) -> Score:
    """Parse `data`, detecting its format from its content. `tune_number` selects a tune of an ABC collection."""
    if len(data) > MAX_TUNE_BYTES:
        raise InputError(f"it is over the limit of {MAX_TUNE_BYTES // 2**20} MiB")
    if not data.strip():
        raise InputError("it is empty")
    if data.startswith(b"MThd"):
        score = read_midi(data)
    elif data.startswith(b"PK") or _XML.match(data):
        score = read_musicxml(data)
    else:
        check_limit(len(data), MAX_TEXT_BYTES, "bytes for a file that is not MIDI or MusicXML")
        file = read_text_file(data)
        if re.search(r"(?:^|[\r\n])[ \t]*K:", file.text):
            return read_abc(file, tune_number)
        if not re.search(r"(?i)(?:^|[\r\n])#BPM:", file.text):
            raise InputError("it is not MIDI, MusicXML, UltraStar, or ABC with its K: line")
        score = read_ultrastar(file)
    if tune_number not in (None, 1):
        raise InputError(f"it has no tune {tune_number}: only an ABC file holds several")
    return score
