"""Converting a selection and the panel's constraints to gaps."""

import re
from collections import Counter
from typing import TypedDict

from versebeat.app.song import Selection, Song
from versebeat.lyrics.checking import check_words
from versebeat.lyrics.gaps import Gap, find_gaps, parse_rhyme_target
from versebeat.lyrics.scansion import JsonObject
from versebeat.lyrics.sheet import Span
from versebeat.prosody.patterns import Pattern, parse_pattern
from versebeat.prosody.tokenization import split_words
from versebeat.utils.errors import InputError

_RHYME_LABEL = re.compile(r"[a-hj-z]\d*", re.IGNORECASE)


class Constraints(TypedDict):
    """The panel's rhythm and rhyme, as typed."""

    pattern: str
    rhyme: str


def check_pattern(song: Song, selection: Selection | None, pattern: str) -> JsonObject:
    """Return a pattern's `marks`, and for selected words whether it `fits` them and any `problems`."""
    expected = _parse_pattern(song, pattern)
    marks = re.findall(r"._?,?", str(expected))
    words = song.get_selected_words(selection) if selection and not _get_selected_gaps(song, selection) else []
    if not words:
        return {"marks": marks}
    texts, variants = [word.span.text for word in words], [word.variants for word in words]
    checked = check_words(texts, variants, expected, song.language)
    return {"marks": marks, "fits": checked["fits"], "problems": checked["problems"]}


def build_selection_gap(song: Song, selection: Selection, constraints: Constraints) -> Gap:
    """Return a gap over a selection. It inherits `with=` and `near=` from any gap that it covers."""
    line_index, start, end = selection["line"], selection["start"], selection["end"]
    span, covered = Span(song.sheet.lines[line_index].text[start:end], start, end), _get_selected_gaps(song, selection)
    required_words = next((gap.required_words for gap in covered if gap.required_words), ())
    is_near = bool(song.document.get("near")) or any(gap.allows_near_rhyme for gap in covered)
    gap = Gap(line_index, span, _parse_pattern(song, constraints["pattern"]), None, "", is_near, required_words)
    rhyme = constraints["rhyme"].strip()
    if _RHYME_LABEL.fullmatch(rhyme):
        return _resolve_rhyme_label(song, gap._replace(rhyme_label=rhyme.upper()))
    if rhyme and not split_words(rhyme):
        raise InputError(f"cannot rhyme with {rhyme!r}: give a word, or a line’s letter such as A")
    return gap._replace(rhyme_target=parse_rhyme_target(rhyme))


def list_open_gaps(song: Song, constraints: Constraints) -> list[Gap]:
    """Return all the song's gaps. A pattern in `constraints` requires that there is only one."""
    if not any(line.gaps for line in song.sheet.lines):
        raise InputError("select the words to replace, or type a gap such as <da-DUM> into the lyrics")
    gaps = find_gaps(song.pronounceable, song.language, near_rhyme=bool(song.document.get("near")))
    if constraints["pattern"].strip():
        if len(gaps) > 1:
            raise InputError("select the gap that this rhythm is for, or clear the rhythm to fill all the gaps")
        gaps = [gaps[0]._replace(pattern=_parse_pattern(song, constraints["pattern"]))]
    label_counts = Counter(gap.rhyme_label for gap in gaps)
    return [
        _resolve_rhyme_label(song, gap) if gap.rhyme_label and label_counts[gap.rhyme_label] == 1 else gap
        for gap in gaps
    ]


def check_rhyme_label(song: Song, gap: Gap) -> None:
    """Raise `InputError` if no gap of `song` has the rhyme label of `gap`."""
    is_shared = any(other.rhyme_label == gap.rhyme_label for other in song.gaps.values())
    if gap.rhyme_label and not is_shared:
        raise InputError(f"no other line has the letter {gap.rhyme_label}: give a word to rhyme with")


def format_gap(gap: Gap) -> str:
    """Return `gap` in the syntax of a lyric sheet."""
    rhyme_option = "near" if gap.allows_near_rhyme else "rhyme"
    options = {"with": " ".join(gap.required_words), rhyme_option: gap.rhyme_target or gap.rhyme_label}
    return f"<{gap.pattern}{''.join(f' {name}={value}' for name, value in options.items() if value)}>"


def _parse_pattern(song: Song, spec: str) -> Pattern:
    return parse_pattern(spec.strip().removeprefix("<").removesuffix(">"), song.language)


def _get_selected_gaps(song: Song, selection: Selection) -> list[Gap]:
    line_gaps = [gap for gap in song.gaps.values() if gap.line == selection["line"]]
    return [gap for gap in line_gaps if selection["start"] <= gap.span.start < selection["end"]]


def _resolve_rhyme_label(song: Song, gap: Gap) -> Gap:
    """Replace the label of `gap` with the rhyme of the nearest other finished line that has it."""
    own_lines = song.form.get_copies(gap.line)
    lines = [
        line_index
        for line_index, label in song.rhyme_labels.items()
        if label == gap.rhyme_label and line_index not in own_lines
    ]
    for line_index in sorted(lines, key=lambda line_index: abs(line_index - gap.line)):
        if words := song.get_rhyme_words(line_index):
            return gap._replace(rhyme_label="", rhyme_target=parse_rhyme_target(words))
    return gap
