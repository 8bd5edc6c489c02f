"""New words for a selection, for the gaps, for another verse, and for a line that does not fit."""

import re
from typing import Any

from versebeat.app.candidates import build_candidate
from versebeat.app.constraints import Constraints, build_selection_gap, check_rhyme_label, format_gap, list_open_gaps
from versebeat.app.shared_service import SharedService
from versebeat.app.song import Selection, Song, build_note_pattern
from versebeat.lyrics.casing import match_case
from versebeat.lyrics.chord_lines import find_chord_line
from versebeat.lyrics.fit_template import allow_same_rhyme_word
from versebeat.lyrics.gaps import Gap
from versebeat.lyrics.scansion import JsonObject
from versebeat.lyrics.sheet import Edit, Sheet
from versebeat.lyrics.template import build_template
from versebeat.lyrics.verse_template import build_verse_gaps
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.tokenization import extract_normalized_words
from versebeat.service import FillRequest, FitRequest
from versebeat.service.jobs import Job
from versebeat.utils.errors import InputError

MAX_GAPS, MAX_CANDIDATES = 40, 48
"""The limits of one request, since clients share the models."""


def insert_gap(song: Song, selection: Selection, constraints: Constraints) -> JsonObject:
    """Return the candidate that replaces `selection` with a gap."""
    gap = build_selection_gap(song, selection, constraints)
    return build_candidate(song, [], [Edit(**selection, text=format_gap(gap))])


def insert_words(song: Song, selection: Selection, words: str) -> JsonObject:
    """Return the candidate that replaces `selection` with `words`."""
    selected = song.get_selected_words(selection)
    text = match_case(words, selected[0].span.text) if selected and selected[0].span.text != "I" else words
    return build_candidate(song, [], [Edit(**selection, text=text)])


def fill_selection(song: Song, selection: Selection | None, constraints: Constraints, **options: Any) -> JsonObject:
    """Return `candidates` for `selection`, or else for all gaps together. `options` go to `_run_search`."""
    song.require_default_language("finding words")
    gaps = [build_selection_gap(song, selection, constraints)] if selection else list_open_gaps(song, constraints)
    if selection:
        check_rhyme_label(song, gaps[0])
    return _run_search(song, gaps, **options)


def append_verse(song: Song, selection: Selection | None, **options: Any) -> JsonObject:
    """Return `candidates` that end the song with a new verse, in the form of the selected stanza or else the first."""
    song.require_default_language("a new verse")
    stanzas = [stanza for stanza in song.form.stanzas if not selection or selection["line"] in stanza]
    if not stanzas:
        raise InputError("write or paste a verse first: the new one follows its stress and rhymes")
    first = stanzas[0][0] if (chord_index := find_chord_line(song.sheet, stanzas[0][0])) is None else chord_index
    stanza_text = "\n".join(line.text for line in song.pronounceable.lines[first : stanzas[0][-1] + 1])
    prefix = song.text + "\n" * (2 - len(song.text) + len(song.text.rstrip("\n"))) + _get_heading(song, first)
    gaps = build_verse_gaps(Sheet(stanza_text), song.language, near_rhyme=bool(song.document.get("near")))
    gaps = [_shift_gap(_apply_displayed_rhythm(song, gap, first), len(prefix.splitlines())) for gap in gaps]
    return _run_search(song.replace_text(prefix + stanza_text), gaps, keep_unchanged=True, **options)


def repair_selection(song: Song, selection: Selection, constraints: Constraints, **options: Any) -> JsonObject:
    """Return `candidates` that keep the meaning of the selected words and satisfy `constraints`."""
    song.require_default_language("mending")
    gap = build_selection_gap(song, selection, constraints)
    check_rhyme_label(song, gap)
    original = " ".join(word.span.text for word in song.get_selected_words(selection))
    gap = allow_same_rhyme_word(gap._replace(required_words=(), original=original))
    return _run_search(song, [gap], is_repair=True, **options)


def _run_search(
    song: Song,
    gaps: list[Gap],
    shared: SharedService,
    job: Job,
    count: int,
    quick: bool,
    seed: int = 0,
    is_repair: bool = False,
    keep_unchanged: bool = False,
) -> JsonObject:
    """Return up to `count` `candidates` for `gaps`, and whether there may be `more`. A nonzero `seed` samples."""
    if len(gaps) > MAX_GAPS:
        raise InputError(f"the page fills up to {MAX_GAPS} gaps or lines at once, not {len(gaps)}: select fewer")
    banned_words, top_k = extract_normalized_words(song.document.get("ban")), max(1, min(count, MAX_CANDIDATES))
    template = build_template(song.pronounceable, gaps, song.language, banned_words=banned_words)
    options: JsonObject = {"top_k": top_k, "brief": song.document.get("brief")}
    if is_repair:
        with shared.start_request(FitRequest(**options), job, quick) as (service, fit_request, progress, status):
            results = service.fit_template(template, fit_request, progress)
    else:
        theme = song.document.get("theme", "").strip() or None
        request = FillRequest(**options, theme=theme, temperature=float(bool(seed)), seed=seed)
        with shared.start_request(request, job, quick) as (service, request, progress, status):
            (results,) = service.fill_templates([template], request, progress)
    status["notice"] = "; ".join(filter(None, [shared.describe_fallback(results), status["notice"]]))
    edit_lists = [[Edit(*(fill[key] for key in Edit._fields)) for fill in result["fills"]] for result in results]
    candidates = [build_candidate(song, gaps, edits) for edits in edit_lists]
    if not (candidates := [candidate for candidate in candidates if keep_unchanged or candidate["text"] != song.text]):
        raise InputError("only the words that are there fit: change the rhythm or the rhyme")
    return {"candidates": candidates, "more": len(results) == top_k < MAX_CANDIDATES, **status}


def _get_heading(song: Song, line_index: int) -> str:
    """Return the heading above `line_index` without its number, so that a new verse does not join a chorus."""
    heading = next((line for line in reversed(song.sheet.lines[:line_index]) if line.section is not None), None)
    if not heading or heading.is_sung or "{" in heading.text:  # A ChordPro block would also need its closing directive.
        return ""
    return re.sub(r"\s*\d+", "", heading.text) + "\n"


def _shift_gap(gap: Gap, offset: int) -> Gap:
    return gap._replace(line=gap.line + offset, copies=tuple((index + offset, span) for index, span in gap.copies))


def _apply_displayed_rhythm(song: Song, gap: Gap, line_offset: int) -> Gap:
    """Give `gap` the rhythm of the notes of the words that it covers in `song`, or else their displayed stress."""
    words = song.get_selected_words(Selection(line=gap.line + line_offset, start=gap.span.start, end=gap.span.end))
    span_notes = song.map_spans_to_notes(gap.line + line_offset)
    if notes := [note for word in words for note in span_notes.get(word.span, [])]:
        return gap._replace(pattern=build_note_pattern(notes))
    return gap._replace(pattern=Pattern("stress", "".join(word.stress for word in words) or gap.pattern.symbols))
