"""Checking lyrics against a tune, and describing the lines whose syllable count is wrong."""

from collections.abc import Sequence
from math import inf
from os import PathLike

from versebeat.lyrics.alignment import AlignedSyllable, align_syllables
from versebeat.lyrics.checking import check
from versebeat.lyrics.scansion import JsonObject
from versebeat.melody.aligned_line import SPLIT, AlignedLine, tokenize_line
from versebeat.melody.lyrics_alignment import align_lyrics
from versebeat.melody.reading import TuneSource, resolve_tune
from versebeat.melody.tune import Tune, TuneSyllable, build_pattern
from versebeat.melody.underlay import build_lyrics
from versebeat.prosody.language import Language, Overrides, get_language
from versebeat.prosody.patterns import Pattern
from versebeat.utils.errors import InputError

type PhonemizerPath = str | PathLike[str] | None


def check_melody(
    text: str, melody: Tune | TuneSource, pronunciations: Overrides | None = None, phonemizer: PhonemizerPath = None
) -> JsonObject:
    r"""Check lyrics against a tune. The file's own words, on their own notes, always fit.

    Args:
        text: The lyrics of one verse or several. Their lines may break anywhere.
        melody: A tune, as `read_melody` takes it, or the result of `open_tune`.
        pronunciations: The user's own, as `scan` takes them.
        phonemizer: A DeepPhonemizer checkpoint for unknown words. `None` is the shipped one.

    Returns:
        What `check` returns, with the `bar` and `beat` of each syllable, and those before each problem.

    >>> check_melody("The rain is on the road\nA lantern by the gate", "6.6")["fits"]
    True

    """
    tune, language = resolve_tune(melody), get_language("en", pronunciations, phonemizer)
    lines = align_lyrics(text, tune, language)
    targets = [_get_target_syllables(line, tune, language) for line in lines]
    try:
        entries = check(text, list(map(build_pattern, targets)), pronunciations=pronunciations, phonemizer=phonemizer)[
            "lines"
        ]
    except InputError:
        if not all(line.own for line in lines):
            raise
        entries = [{"line": line.number, "text": line.line.text, "fits": False} for line in lines]
    for entry, line, syllables in zip(entries, lines, targets, strict=True):
        if line.own and not entry["fits"]:
            entry |= _describe_own_line(line, syllables, language)
        entry["problems"] = _locate_problems(entry["syllables"], syllables)
        if line.excess_count and not any(
            syllable["verdict"] in ("missing", "extra") for syllable in entry["syllables"]
        ):
            entry["problems"].append(_describe_counts(line, tune))
        if line.excess_count == 1:
            entry["remarks"].append(_describe_remedy(line, tune, language))
    entries[-1]["problems"] += filter(None, [describe_shortfall(lines, tune)])
    for entry in entries:
        entry["fits"] = not entry["problems"]
    return {"fits": all(entry["fits"] for entry in entries), "lines": entries}


def require_alignment(
    text: str, tune: Tune, language: Language, draft: list[AlignedLine] | None = None
) -> list[AlignedLine]:
    """Return `align_lyrics`, or raise `InputError` for the first line whose syllable count is wrong."""
    lines = align_lyrics(text, tune, language, draft)
    if line := next((line for line in lines if line.excess_count), None):
        cause = f"{_describe_counts(line, tune)}; {_describe_remedy(line, tune, language)}"
        raise InputError(f"the words do not match {tune.name}: {cause}")
    return lines


def describe_shortfall(lines: list[AlignedLine], tune: Tune) -> str:
    """Say how many of the tune's syllables are left after `lines`, or return an empty string if none is."""
    verse, index = divmod(lines[-1].end, len(tune.syllables))
    if not index or (lines[-1].own and lines[-1].own.ends_verse):
        return ""
    remainder = f"the tune has {_format_count(len(tune.syllables) - index)} more, from {tune.syllables[index].position}"
    return (
        f"the words end on line {lines[-1].number + 1}, but {remainder}"
        + f" of verse {tune.verse + verse + 1}" * bool(verse)
    )


def get_draft_patterns(text: str, tune: Tune, language: Language) -> list[Pattern]:
    """Return the patterns to fit a draft to: the tune's lines, unless `text` covers the tune in more lines or fewer."""
    lines = align_lyrics(text, tune, language) if text.strip() else []
    if lines and not describe_shortfall(lines, tune):
        has_marks = any(len(line.get_index_groups()) != line.end - line.start for line in lines)
        is_parallel = len(lines) == lines[-1].end // len(tune.syllables) * len(tune.lines)
        if has_marks or len(lines) % len(tune.lines) or not (is_parallel or any(line.excess_count for line in lines)):
            return [build_pattern(line.get_syllables(tune)) for line in lines]
    return [tune.get_pattern(start, end) for start, end in tune.lines]


def draw_line(line: AlignedLine, tune: Tune, language: Language) -> list[str]:
    """Return the text to draw under each of the tune's syllables from `line.start` up to `line.end`.

    The note that `check_melody` names as missing its syllable is empty, and an extra syllable shares the note that
    it names. A held note has `~`.
    """
    texts = [f"{lyric.text}{'-' * lyric.joins}" if lyric else "" for lyric in build_lyrics(line, language)]
    groups = line.get_index_groups()
    slots = [min(index, len(groups) - 1) for index in range(len(texts))]
    if aligned := _align_wrong_count(line, tune, language):
        sung = [
            (entry.syllable, slot)
            for entry, slot in zip(aligned, _list_slots([entry.verdict for entry in aligned]), strict=True)
            if entry.syllable
        ]
        slots = [min(slot, len(groups) - 1) for _, slot in sung]
        if len(sung) != len(texts):
            texts = [
                syllable.text + "-" * (syllable.syllable_index + 1 < syllable.pronunciation.syllable_count)
                for syllable, _ in sung
            ]
    elif line.own:
        onsets = [syllable.first_note.start for syllable in tune.get_syllables(line.start, line.end)]
        starts = [syllable.first_note.start for syllable in line.get_syllables(tune)]
        groups = [[line.start + max(sum(onset <= start for onset in onsets) - 1, 0)] for start in starts]
    drawn = [""] * (line.end - line.start)
    for text, slot in zip(texts, slots, strict=True):
        first, *held = (index - line.start for index in groups[slot])
        drawn[first] = f"{drawn[first]}{' ' * (not drawn[first].endswith('-'))}{text}".strip()
        for index in held:
            drawn[index] = "~"
    return drawn


def suggest_split(line: AlignedLine, tune: Tune, language: Language) -> str | None:
    """Return the text of a line that is one syllable too long, with a `^` that gives the extra syllable a note."""
    aligned = _align_wrong_count(line, tune, language) if line.excess_count == 1 else ()
    extra = next((entry.syllable for entry in aligned if entry.verdict == "extra"), None)
    if extra is None:
        return None
    word = line.line.words[extra.word_index]
    if extra.syllable_index > 1 or 0 < extra.syllable_index == extra.pronunciation.syllable_count - 1:
        offset, mark = word.end, SPLIT
    elif extra.syllable_index == 1 or (not extra.word_index and extra.pronunciation.syllable_count > 1):
        offset, mark = word.start, SPLIT
    else:
        offset, mark = line.line.words[max(extra.word_index - 1, 0)].end, f" {SPLIT}"
        offset += len(line.line.text[offset:].partition(" ")[0]) * (" " in line.line.text[offset:])
    return (line.line.text[:offset] + mark + line.line.text[offset:]).strip()


def _align_wrong_count(line: AlignedLine, tune: Tune, language: Language) -> Sequence[AlignedSyllable]:
    """Return `check`'s alignment of a line with a wrong count and no gap, and nothing for any other."""
    if not line.excess_count or line.line.gaps:
        return ()
    pattern = build_pattern(line.get_syllables(tune))
    return align_syllables(tokenize_line(line.line)[0], [item.variants for item in line.items], pattern, language)


def _list_slots(verdicts: list[str]) -> list[int]:
    """Return the pattern index of each aligned syllable. An extra one shares the previous syllable's."""
    slots, count = [], 0
    for verdict in verdicts:
        count += verdict != "extra"
        slots.append(max(count - 1, 0))
    return slots


def _locate_problems(entries: list[JsonObject], syllables: list[TuneSyllable]) -> list[str]:
    """Add `bar` and `beat` to each checked syllable in `entries`, and return their problems with those."""
    problems = []
    for entry, slot in zip(entries, _list_slots([entry["verdict"] for entry in entries]), strict=True):
        syllable = syllables[min(slot, len(syllables) - 1)]
        entry |= {"bar": syllable.first_note.bar, "beat": syllable.first_note.beat}
        if entry["problem"]:
            problems.append(f"{syllable.position}: {entry['problem']}")
    return problems


def _get_target_syllables(line: AlignedLine, tune: Tune, language: Language) -> list[TuneSyllable]:
    """Return a line's syllables. In an edited line, one of the file's own words that would not fit is unconstrained."""
    syllables = line.get_syllables(tune)
    if line.own or line.excess_count or not any(item.own for item in line.items):
        return syllables
    targets, index = [], 0
    for item in line.items:
        notes = syllables[index : index + item.syllable_count]
        symbols = "".join(syllable.stress for syllable in notes)
        fits = any(language.compute_stress_cost(variant.stress_classes, symbols) < inf for variant in item.variants)
        if item.own and (not fits or any(syllable.rest for syllable in notes[:-1])):
            counts = [variant.syllable_count for variant in item.variants]
            nearest = notes or [syllables[max(index - 1, 0)]]
            notes = [
                TuneSyllable(nearest[min(offset, len(nearest) - 1)].notes)
                for offset in range(item.syllable_count if item.syllable_count in counts else counts[0])
            ]
        targets += notes
        index += item.syllable_count
    return targets


def _describe_own_line(line: AlignedLine, syllables: list[TuneSyllable], language: Language) -> JsonObject:
    """Return `check`'s keys for a line that is sung as the file has it."""
    word_indices = [index for index, count in enumerate(line.counts) for _ in range(count)]
    entries = [
        {"text": lyric.text if lyric else "", "word": word_index, "has": syllable.stress, "wanted": syllable.stress}
        | {"verdict": "ok", "doubtful": False, "problem": ""}
        for lyric, word_index, syllable in zip(build_lyrics(line, language), word_indices, syllables, strict=True)
    ]
    pattern = build_pattern(syllables).symbols
    return {"kind": "stress", "pattern": pattern, "syllables": entries, "remarks": [], "readings": [], "mends": []}


def _describe_counts(line: AlignedLine, tune: Tune) -> str:
    syllables = line.get_syllables(tune)
    extent = f"from {syllables[0].position} to {syllables[-1].position}"
    count = _format_count(sum(line.counts))
    return f"line {line.number + 1} has {count}, but the tune has {len(syllables)} there, {extent}"


def _describe_remedy(line: AlignedLine, tune: Tune, language: Language) -> str:
    if line.excess_count < 0:
        return "put ~ after a word to hold it over one more note"
    if suggestion := suggest_split(line, tune, language):
        return f"{SPLIT} splits a note for the extra syllable: {suggestion}"
    return f"put {SPLIT} between two words to split a note between them"


def _format_count(count: int) -> str:
    return f"{count} syllable{'s' * (count != 1)}"
