"""The model-written songs that ship in the package."""

from pathlib import Path

SOURCE = "versebeat's model-written songs"
"""Their value in the `source` column."""
LICENCE = "CC0-1.0"

_SONG_DIRECTORY = Path(__file__).parent / "data" / "songs"


def list_song_files() -> list[Path]:
    """Return the songs' JSON Lines files, whose rows have `genre`, `theme` and `text`."""
    return sorted(_SONG_DIRECTORY.glob("*.jsonl"))
