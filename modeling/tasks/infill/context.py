"""The context of a template's gap, as the scorers read it."""

from versebeat.lyrics.sheet import GAP
from versebeat.lyrics.template import Fills, Template
from versebeat.modeling.decoding.context import Context, ContextLine, tokenize_line

# No scorer reads further than this.
_MAX_SIDE_WORDS, _MAX_PRECEDING_LINES = 40, 12


def build_context(template: Template, fills: Fills, gap_index: int, theme: str = "") -> Context:
    """Return the words around a gap, with `fills` applied."""
    lines, position = template.lines, template.line_positions[template.gaps[gap_index].line]

    def get_words(index: int) -> ContextLine:
        return tokenize_line(lines[index].apply_fills(fills).text)

    def continues_stanza(index: int) -> bool:
        return index + 1 < len(lines) and lines[index + 1].stanza_index == lines[index].stanza_index

    song: list[ContextLine] = []
    for above in range(max(0, position - _MAX_PRECEDING_LINES), position):
        song.append(get_words(above)[-_MAX_SIDE_WORDS:])
        if not continues_stanza(above):
            song.append(())
    before = next((words for words in reversed(song) if words), ())
    after = get_words(position + 1)[:_MAX_SIDE_WORDS] if continues_stanza(position) else ()
    line = lines[position].apply_fills(fills)
    words = tokenize_line(line.text)
    index = [index for index, (word, _) in enumerate(words) if word == GAP][line.gap_indices.index(gap_index)]
    left, right = words[:index][-_MAX_SIDE_WORDS:], words[index + 1 :][:_MAX_SIDE_WORDS]
    return Context(left, words[index].pause, right, before, after, tuple(song), theme)
