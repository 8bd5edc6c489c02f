"""Uploaded lyrics and tunes. They arrive as base64, and are never written to disk."""

from base64 import b64decode
from contextlib import suppress
from pathlib import PurePath

from versebeat.lyrics.scansion import JsonObject
from versebeat.lyrics.sheet import Sheet
from versebeat.melody.parts import UnclearPartError
from versebeat.melody.reading import read_tune
from versebeat.melody.tune import Tune
from versebeat.utils.errors import InputError
from versebeat.utils.text_files import decode_text

MAX_FILE_BYTES = 2 * 2**20
"""A tune is sent with every request about its song. `data/script/files.js` has the same limit."""
_TUNE_SUFFIXES = (".mid", ".midi", ".kar", ".musicxml", ".mxl", ".abc")


def open_file(name: str, data: str) -> JsonObject:
    """Return the `text` of a file of lyrics, or else that it `is_tune`."""
    content = _decode_upload(name, data)
    if PurePath(name).suffix.lower() in _TUNE_SUFFIXES:
        return {"is_tune": True}
    try:
        return {"text": Sheet(decode_text(content, name)).render()}
    except InputError as text_error:
        try:
            with suppress(UnclearPartError):
                read_tune(content, name)
        except InputError:
            raise text_error from None
        return {"is_tune": True}


def load_stored_tune(stored: JsonObject) -> Tune:
    """Read a song's tune, and apply the user's stress and line break overrides."""
    tune = read_tune(_decode_upload(stored["name"], stored["data"]), stored["name"], stored.get("track"))
    for index, syllable in enumerate(tune.syllables):
        syllable.stress = stored.get("stresses", {}).get(str(index), syllable.stress)
    if ends := stored.get("ends"):
        labels = dict(zip(tune.ends, tune.rhymes, strict=True))
        tune.ends = sorted({end for end in ends if 0 < end < len(tune.syllables)} | {len(tune.syllables)})
        tune.rhymes = [labels.get(end, "") for end in tune.ends]
    return tune


def _decode_upload(name: str, data: str) -> bytes:
    if len(content := b64decode(data)) > MAX_FILE_BYTES:
        raise InputError(f"{name} is over the page’s limit of {MAX_FILE_BYTES // 2**20} MiB")
    return content
