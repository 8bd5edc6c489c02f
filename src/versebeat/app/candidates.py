"""Serializing a candidate for the page, as the whole song with its edits applied."""

from collections.abc import Mapping, Sequence

from versebeat.app.constraints import format_gap
from versebeat.app.segments import map_edits_to_output, split_segments
from versebeat.app.song import Song, Word
from versebeat.lyrics.alignment import align_syllables
from versebeat.lyrics.gaps import Gap, parse_rhyme_target
from versebeat.lyrics.scansion import JsonObject
from versebeat.lyrics.sheet import Edit, Span
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.tokenization import split_words

type SungWord = tuple[str, str] | None
"""The phonemes and stress that a word was generated with, if they are known."""


def build_candidate(song: Song, gaps: Sequence[Gap], word_edits: list[Edit]) -> JsonObject:
    """Return the new `text`, its changed `lines`, the `selection` of the first edit, and how those lines are `sung`."""
    edits = song.expand_edits([*word_edits, *_propagate_rhymes(song, gaps, word_edits)])
    text, output_edits = song.sheet.render(edits), map_edits_to_output(edits)[: len(word_edits)]
    gap_patterns = {(line_index, span.start): gap.pattern for gap in gaps for line_index, span in gap.occurrences}
    pairs = zip(word_edits, output_edits, strict=True)
    patterns = {output: gap_patterns.get((edit.line, edit.start)) for edit, output in pairs}
    edited_song, lines, sung = song.replace_text(text), [], {}
    for index in sorted({edit.line for edit in output_edits}):
        line_text = edited_song.sheet.lines[index].text
        spans = [{"start": edit.start, "end": edit.end} for edit in output_edits if edit.line == index]
        lines.append(split_segments(line_text, spans))
        kept = [word for word in song.words[index] if not any(_is_inside(index, word.span, one) for one in word_edits)]
        sung[line_text] = _pronounce_edited_line(edited_song, index, patterns, kept)
    selection = {key: getattr(output_edits[0], key) for key in ("line", "start", "end")}
    return {"text": text, "lines": lines, "selection": selection, "sung": sung}


def _propagate_rhymes(song: Song, gaps: Sequence[Gap], word_edits: list[Edit]) -> list[Edit]:
    """Return edits that make each open gap rhyme with the fill of a gap that had the same label."""
    texts = {(edit.line, edit.start): edit.text for edit in word_edits}
    label_fills = {gap.rhyme_label: texts.get((gap.line, gap.span.start), "") for gap in gaps if gap.rhyme_label}
    edits = []
    for gap in song.gaps.values():
        is_open = not any(_is_inside(gap.line, gap.span, edit) for edit in word_edits)
        if is_open and (words := split_words(label_fills.get(gap.rhyme_label, ""))):
            gap_text = format_gap(gap._replace(rhyme_label="", rhyme_target=parse_rhyme_target(words[-1])))
            edits.append(Edit(gap.line, gap.span.start, gap.span.end, gap_text))
    return edits


def _is_inside(line_index: int, span: Span, edit: Edit) -> bool:
    return edit.line == line_index and edit.start <= span.start < edit.end


def _pronounce_edited_line(
    song: Song, line_index: int, patterns: Mapping[Edit, Pattern | None], kept_words: list[Word]
) -> list[SungWord]:
    """Pronounce the new words of a line to their `patterns`, and `kept_words` as before."""
    spans = song.form.words.get(line_index, [])
    words, sung = [span.text for span in spans], dict[int, SungWord]()
    variants = song.language.pronounce_line(words)
    for edit, pattern in patterns.items():
        indices = [index for index, span in enumerate(spans) if _is_inside(line_index, span, edit)]
        sung |= dict.fromkeys(indices)
        if not (indices and pattern):
            continue
        start, end = indices[0], indices[-1] + 1
        slots = align_syllables(words[start:end], variants[start:end], pattern, song.language)
        for syllable, symbol, *_ in slots if all(slot.verdict == "ok" for slot in slots) else ():
            if syllable:
                index, position = start + syllable.word_index, syllable.syllable_index
                stress = previous[1] if (previous := sung[index]) else syllable.pronunciation.stress
                stress = stress[:position] + symbol + stress[position + 1 :] if symbol in ("x", "/") else stress
                sung[index] = " ".join(syllable.pronunciation.phonemes), stress
    pairs = zip([index for index in range(len(spans)) if index not in sung], kept_words, strict=False)
    sung |= {index: (" ".join(word.pronunciation.phonemes), word.stress) for index, word in pairs}
    return [sung.get(index) for index in range(len(spans))]
