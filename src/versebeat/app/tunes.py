"""A song's tune: its notes under the words, its stresses and breaks, and its file with the words in it."""

import re
from base64 import b64encode
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import PurePath

from versebeat.app.constraints import format_gap
from versebeat.app.files import load_stored_tune
from versebeat.app.song import Song, SungNote
from versebeat.lyrics.gaps import Gap
from versebeat.lyrics.scansion import JsonObject
from versebeat.lyrics.sheet import Edit
from versebeat.melody.aligned_line import list_items
from versebeat.melody.checking import draw_line, suggest_split
from versebeat.melody.parts import UnclearPartError, list_parts
from versebeat.melody.reading import describe_syllable, describe_tune
from versebeat.melody.setting import render_song
from versebeat.melody.tune import Tune
from versebeat.prosody.patterns import parse_pattern
from versebeat.utils.errors import InputError

_LAST_SPACE = re.compile(r"\s+(?=(?:\[[^]]*]|[^\w\s])*$)")
"""The space before a word, and before any chords and quotes that open it."""
_FLAG_CLAUSE = re.compile(r"[:;] [^:;]*--[a-z].*", re.DOTALL)
"""The end of a tune's notice, from the clause that names a command-line flag."""
_VERSE_PAUSE_SECONDS = 1.0


def import_tune(song: Song, tune: JsonObject) -> JsonObject:
    """Return a tune's own `words`, if any, and its sheet of `gaps`; or else the `parts` to choose from."""
    try:
        description = describe_tune(load_stored_tune(tune))
    except UnclearPartError as error:
        return {"parts": error.parts}
    lines = [line["text"] for line in description["lines"]]
    return {"words": "\n".join(lines) + "\n" if all(lines) else "", "gaps": description["sheet"]}


def serialize_tune(song: Song) -> JsonObject | None:
    """Return the tune's `parts`, `track`, `notices` and `rows` of notes: one per sung line, then any left over."""
    if not (tune := song.tune):
        return None
    rows = []
    for line_index, line in song.aligned_lines.items():
        texts = []
        with suppress(InputError):  # A line with a control character is drawn without words.
            texts = draw_line(line, tune, song.language)
        row = _serialize_row(tune, line.start, line.end, texts, line_index)
        rows.append(row | {"can_split": bool(_build_split_edit(song, line_index))})
    sung_count = max((one.end for one in song.aligned_lines.values()), default=0)
    verse_start = sung_count - sung_count % len(tune.syllables)
    if sung_count > verse_start or not sung_count:
        boundaries = [sung_count, *(verse_start + end for end in tune.ends if verse_start + end > sung_count)]
        rows += [_serialize_row(tune, start, end, [], None) for start, end in pairwise(boundaries)]
    return {
        "parts": list_parts(tune.score.parts) if tune.score else [],
        "track": tune.part_index + 1,
        "notices": [_FLAG_CLAUSE.sub("", notice) for notice in tune.notices],
        "rows": rows,
    }


def set_stress(song: Song, at: int, stress: str) -> JsonObject:
    """Set the stress of the tune's syllable `at`. Return the `stresses`, and the `text`, whose gaps follow."""
    tune_length = len(_require_tune(song).syllables)
    edits = []
    for gap, notes in _list_stress_gaps(song):
        pairs = zip(notes, gap.pattern.symbols, strict=True)
        marks = [stress if note.position % tune_length == at % tune_length else symbol for note, symbol in pairs]
        if (symbols := "".join(marks)) != gap.pattern.symbols:
            edits.append(_build_gap_edit(gap, format_gap(gap._replace(pattern=gap.pattern._replace(symbols=symbols)))))
    stresses = song.document["tune"].get("stresses", {}) | {str(at % tune_length): stress}
    return {"text": song.sheet.render(song.expand_edits(edits)), "tune": {"stresses": stresses}}


def set_line_break(song: Song, at: int, breaks: bool) -> JsonObject:
    """Add or remove a line break before the tune's syllable `at`. Return the `ends`, and the `text`."""
    tune = _require_tune(song)
    position = at % len(tune.syllables)
    ends = {*tune.ends, position} if breaks else set(tune.ends) - {position}
    text = song.text
    for line_index, aligned in song.aligned_lines.items():
        if breaks and aligned.start < at < aligned.end:
            text = _split_line(song, line_index, at)
        if not breaks and aligned.start == at:
            text = _join_lines(song, line_index)
    return {"text": text, "tune": {"ends": sorted(ends)}}


def split_note(song: Song, line: int) -> JsonObject:
    """Return the `text` with a `^` that gives a note to the extra syllable of the line at index `line`."""
    if not (edit := _build_split_edit(song, line)):
        raise InputError(f"line {line + 1} has no extra syllable to split a note for")
    return {"text": song.sheet.render([edit])}


def export_underlay(song: Song, suffix: str = "") -> JsonObject:
    """Return the `name` and `data` of the tune with the words so far. An empty `suffix` is the tune's own format."""
    tune = _require_tune(song)
    content = render_song(song.pronounceable.render(), tune, song.overrides, suffix=suffix)
    name = PurePath(tune.name)
    return {"name": f"{name.stem} with words{suffix or name.suffix}", "data": b64encode(content).decode()}


def _require_tune(song: Song) -> Tune:
    if not song.tune:
        raise InputError("open a tune first")
    return song.tune


def _build_split_edit(song: Song, line_index: int) -> Edit | None:
    """Return `suggest_split` as an insertion, which preserves indentation and words that `pronounceable` truncates."""
    aligned = song.aligned_lines.get(line_index)
    with suppress(InputError):  # A line that cannot be checked has no suggestion.
        if aligned and (suggestion := suggest_split(aligned, _require_tune(song), song.language)):
            text = aligned.line.text.strip()
            prefix_length = next((index for index, char in enumerate(text) if char != suggestion[index]), len(text))
            offset = aligned.line.text.index(text) + prefix_length
            return Edit(line_index, offset, offset, suggestion[prefix_length:][: len(suggestion) - len(text)])
    return None


def _serialize_row(tune: Tune, start: int, end: int, texts: list[str], line_index: int | None) -> JsonObject:
    """Serialize the notes from `start` to `end`, with `texts` under the first of them."""
    last = describe_syllable(tune.syllables[-1])
    verse_length = last["start"] + last["length"] - tune.syllables[0].first_note.seconds + _VERSE_PAUSE_SECONDS
    notes = []
    for at, syllable in enumerate(tune.get_syllables(start, end), start):
        delay = at // len(tune.syllables) * verse_length
        description = describe_syllable(syllable)
        sounds = [[note["pitch"], note["start"] + delay, note["length"]] for note in description["notes"]]
        text = texts[at - start] if at - start < len(texts) else ""
        notes.append({"at": at, "text": text, "stress": syllable.stress, "where": syllable.position, "sounds": sounds})
    return {"line": line_index, "notes": notes, "ends_verse": not end % len(tune.syllables)}


def _list_stress_gaps(song: Song) -> list[tuple[Gap, list[SungNote]]]:
    """Return each gap that is written as stress, with its notes."""
    gaps = [gap for gap in song.gaps.values() if gap.pattern.kind == "stress"]
    return [(gap, notes) for gap in gaps if (notes := song.map_spans_to_notes(gap.line).get(gap.span))]


def _build_gap_edit(gap: Gap, text: str) -> Edit:
    return Edit(gap.line, gap.span.start, gap.span.end, text)


def _split_line(song: Song, line_index: int, at: int) -> str:
    """Return the lyrics with a line split before the note `at`."""
    for gap, notes in _list_stress_gaps(song):
        if notes[0].position < at <= notes[-1].position:
            first = Gap(gap.line, gap.span, gap.pattern.slice_symbols(0, at - notes[0].position))
            second = gap._replace(pattern=gap.pattern.slice_symbols(at - notes[0].position, len(notes)))
            edit, *others = song.expand_edits([_build_gap_edit(gap, f"{format_gap(first)} {format_gap(second)}")])
            return song.sheet.render([edit._replace(text=edit.text.replace("> ", ">\n", 1)), *others])
    line, notes = song.sheet.lines[line_index], song.get_line_notes(line_index)
    totals = accumulate(song.aligned_lines[line_index].counts)
    for after, count in zip(list_items(line)[1:], totals, strict=False):
        if count < len(notes) and notes[count].position == at:
            before = line.text[: after.start]
            space = _LAST_SPACE.search(before)
            start, end = space.span() if space else (after.start, after.start)
            return song.sheet.render([Edit(line_index, start, end, "\n")])
    raise InputError("a line cannot break inside a word")


def _join_lines(song: Song, line_index: int) -> str:
    """Return the lyrics with a line joined to the previous one. Two adjacent gaps are merged."""
    previous_line = song.sheet.lines[line_index - 1]
    if not previous_line.is_sung:
        raise InputError("there is other text between these two lines: join them in the lyrics")
    lines = [one.text + one.ending for one in song.sheet.lines]
    lines[line_index - 1] = previous_line.text.rstrip() + " "
    joined = song.replace_text("".join(lines))
    position = len(list_items(previous_line))
    adjacent_spans = list_items(joined.sheet.lines[line_index - 1])[position - 1 : position + 1]
    first, second = (joined.gaps.get((line_index - 1, span)) for span in adjacent_spans)
    if not (first and second and first.pattern.kind == second.pattern.kind == "stress") or first.required_words:
        return joined.text
    gap = second._replace(pattern=parse_pattern(f"{first.pattern}{second.pattern}"))
    edit = Edit(gap.line, first.span.start, second.span.end, format_gap(gap))
    return joined.sheet.render(joined.expand_edits([edit]))
