"""A lyric sheet: one song, with any tags, chords and timestamps."""

from versebeat.dataset_builder.poem import Poem
from versebeat.lyrics.form import find_sections
from versebeat.lyrics.sheet import Sheet


def parse_song(text: str) -> Poem:
    """Return the sung lines of `text`. Chord and tag lines get no index, so the lyrics around them are adjacent."""
    sheet = Sheet(text)
    stanzas = [stanza for section in find_sections(sheet) for stanza in section.stanzas]
    poem = Poem([[sheet.lines[index].plain for index in stanza] for stanza in stanzas], is_song=True)
    poem.title = sheet.title or ""
    sung = {index for stanza in stanzas for index in stanza}
    poem.headings = [line.text for index, line in enumerate(sheet.lines) if index not in sung and line.text.strip()]
    return poem
