"""The analysis of a song, which the page renders."""

from contextlib import suppress
from itertools import pairwise

from versebeat.app import transform, tunes
from versebeat.app.segments import split_segments
from versebeat.app.song import Song, Word, build_note_pattern
from versebeat.lyrics.checking import check_words
from versebeat.lyrics.scansion import JsonObject
from versebeat.lyrics.sheet import Line, Span
from versebeat.lyrics.syllables import Syllable, find_syllables
from versebeat.prosody.language import Language, get_language
from versebeat.prosody.tokenization import MAX_WORD_LENGTH, normalize_word
from versebeat.utils.errors import InputError

_TITLE_WORD_COUNT = 8


def analyze_song(song: Song) -> JsonObject:
    """Return the song's `title`, `language`, marked `lines`, new `version` and `tune`, with any `warnings`."""
    locked = song.locked_lines
    lines = [
        _serialize_line(song, line_index) | {"locked": line_index in locked}
        if line_index in song.words
        else {"text": line.text}
        for line_index, line in enumerate(song.sheet.lines)
    ]
    first_words = next((words for words in song.form.words.values() if words), [])
    return {
        "title": song.sheet.title or " ".join(word.text for word in first_words[:_TITLE_WORD_COUNT]),
        "language": song.language.code,
        "lines": lines,
        "version": transform.render_version(song),
        "tune": tunes.serialize_tune(song),
        "refused": song.override_errors,
        "warnings": song.warnings,
    }


def _serialize_line(song: Song, line_index: int) -> JsonObject:
    line, words = song.sheet.lines[line_index], song.words[line_index]
    syllable_count = sum(word.pronunciation.syllable_count for word in words)
    gaps = [_serialize_gap(song, line_index, span) for span in line.gaps]
    syllables = find_syllables(
        song.pronounceable.lines[line_index], song.language, target_count=syllable_count + _count_gap_syllables(gaps)
    )
    spans = [*gaps, *(_serialize_word(song, line, word, syllables) for word in words)]
    notes = {span.start: span_notes for span, span_notes in song.map_spans_to_notes(line_index).items()}
    for span in spans:
        if span_notes := notes.get(span["start"]):
            span["notes"] = str(build_note_pattern(span_notes)) + "," * span_notes[-1].syllable.rest
    metre = song.language.scan_poetic_metre([word.variants for word in words])
    return {
        "segments": split_segments(line.text, spans),
        "syllables": (len(metre.syllables) if metre else syllable_count) + _count_gap_syllables(gaps),
        "letter": song.rhyme_labels.get(line_index, ""),
        "copies": song.form.get_copies(line_index),
        "notes": str(build_note_pattern(song.get_line_notes(line_index))),
        "problems": _list_tune_problems(song, line_index),
        **_serialize_rhyme(song, line_index),
    }


def _count_gap_syllables(gaps: list[JsonObject]) -> int:
    return sum(len(gap["stress"]) for gap in gaps)


def _serialize_gap(song: Song, line_index: int, span: Span) -> JsonObject:
    """Serialize a gap. A beat pattern is shown as that many syllables of either stress."""
    entry = {"gap": True, "start": span.start, "end": span.end, "stress": "", "beat": "", "pattern": "", "rhyme": ""}
    if gap := song.gaps.get((line_index, span)):
        is_stress = gap.pattern.kind == "stress"
        entry["stress"] = gap.pattern.symbols if is_stress else "?" * gap.pattern.syllable_count
        entry["beat"] = gap.pattern.symbols if gap.pattern.kind == "beat" else ""
        entry |= {"pattern": str(gap.pattern), "rhyme": str(gap.rhyme_target or gap.rhyme_label)}
    return entry


def _serialize_word(song: Song, line: Line, word: Word, syllables: list[Syllable]) -> JsonObject:
    span, language = word.span, song.language
    starts = sorted({syllable.char_offsets[0] for syllable in syllables if syllable.span.start == span.start})[
        1 : len(word.stress)
    ]
    parts = [_split_syllable(line, start, end) for start, end in pairwise([span.start, *starts, span.end])]
    return {
        "key": normalize_word(span.text),
        "word": span.text,
        "start": span.start,
        "end": span.end,
        "stress": word.stress,
        "beat": word.pronunciation.beat,
        "syllables": parts + [[]] * (len(word.stress) - len(parts)),
        "guessed": word.pronunciation.source in ("guessed", "unknown"),
        "respelling": language.format_respelling(word.pronunciation),
        "readings": _list_pronunciations(word, language),
    }


def _list_pronunciations(word: Word, language: Language) -> list[JsonObject]:
    """List the pronunciations of `word` without the user's overrides."""
    base_language = get_language(language.code)
    variants = (
        base_language.get_known_variants(word.span.text)
        if len(normalize_word(word.span.text)) <= MAX_WORD_LENGTH
        else ()
    )
    sounds: dict[str, str] = {}
    for variant in variants:
        sounds.setdefault(base_language.format_respelling(variant), " ".join(variant.phonemes))
    return [{"respelling": respelling, "sound": sound} for respelling, sound in sounds.items()]


def _split_syllable(line: Line, start: int, end: int) -> list[JsonObject]:
    """Split a written syllable into letters and chords. Only a chord's segment has `start`."""
    chord_spans = [
        {"start": first - start, "end": last - start} for first, last in line.markup_spans if start <= first < end
    ]
    return split_segments(line.text[start:end], chord_spans)


def _serialize_rhyme(song: Song, line_index: int) -> JsonObject:
    """Return the `partner` that new words must rhyme with if they reach as far as `rhymes_at`."""
    rhyme, lead_words = song.form.scheme.get(line_index), song.form.get_lead_words(line_index)
    if not rhyme or song.get_rhyme_words(rhyme.partner) == song.get_rhyme_words(line_index):
        return {"partner": "", "rhymes_at": 0}
    return {"partner": song.get_rhyme_words(rhyme.partner), "rhymes_at": lead_words[-1].end}


def _list_tune_problems(song: Song, line_index: int) -> list[str]:
    """Return the mismatches between a line and its notes."""
    pattern, words = (
        build_note_pattern(song.get_line_notes(line_index)),
        [word.text for word in song.form.words[line_index]],
    )
    if not pattern.symbols or song.aligned_lines[line_index].own:
        return []
    if not song.sheet.lines[line_index].gaps:
        with suppress(InputError):  # A line too long to check is still counted.
            return list(check_words(words, song.form.pronunciations[line_index], pattern, song.language)["problems"])
    excess_count, notes = song.aligned_lines[line_index].excess_count, len(pattern.symbols)
    return [f"it has {notes + excess_count} syllables for {notes} notes"] if excess_count else []
