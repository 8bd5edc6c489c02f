"""`check`: the verifier's findings for each line, with the syllable alignment and rule-based repairs."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from math import inf
from os import PathLike

from versebeat.lyrics.alignment import AlignedSyllable
from versebeat.lyrics.gaps import Gap, find_gaps
from versebeat.lyrics.pronounced_lines import (
    EMPTY_SPAN,
    PronouncedLine,
    build_reference_gaps,
    place_gap,
    pronounce_sung_lines,
    select_gap,
    strip_brackets,
    validate_syllable_count,
)
from versebeat.lyrics.repair.repairer import LineRepairer, copy_casing
from versebeat.lyrics.rhythm import (
    STRESS_NAMES,
    align_with_limit,
    compute_slot_cost,
    describe_problems,
    describe_syllable,
    match_pattern,
)
from versebeat.lyrics.scansion import JsonObject
from versebeat.lyrics.sheet import Sheet
from versebeat.lyrics.template import build_template
from versebeat.lyrics.text_matching import verify_lines
from versebeat.prosody.language import Language, Overrides, get_language
from versebeat.prosody.patterns import MAX_SYLLABLES, Pattern, parse_pattern
from versebeat.prosody.pronunciation import Pronunciations
from versebeat.prosody.stress import WARNING_COST
from versebeat.prosody.tokenization import normalize_word
from versebeat.utils.errors import InputError
from versebeat.utils.validation import coerce_to_list

_MAX_REPAIRS = 3


def check(
    text: str,
    pattern: str | Sequence[str | Pattern] | None = None,
    *,
    against: str | None = None,
    template: str | None = None,
    pronunciations: Overrides | None = None,
    phonemizer: str | PathLike[str] | None = None,
) -> JsonObject:
    """Check English lyrics against a rhythm, other lyrics or a sheet of gaps.

    Args:
        text: One line or many. Headings and chords are ignored.
        pattern: A rhythm in any form that a gap takes. Several are used cyclically, one for each line.
        against: Instead of `pattern`, lyrics whose spoken stress is expected, used cyclically line by line.
        template: Instead of `pattern`, lyrics with gaps. `text` must keep their words and satisfy every gap.
        pronunciations: Pronunciation overrides, as `scan` takes them.
        phonemizer: A DeepPhonemizer checkpoint for unknown words. `None` is the shipped one.

    Returns:
        `{"fits", "lines"}`. Each sung line has its index (`line`), `text`, `fits` and `problems`. With `template` it
        also has `violations`, each a `kind` and a `message`. Otherwise it has the keys of `check_words`, and `mends`:
        up to three rewordings that fit, using only contractions and small words.

    Example:
        >>> check("the rain came down", "da-DUM-da-DUM")["fits"]
        True
        >>> check("the guitar", against="the river")["lines"][0]["problems"]
        ['"gui" in "guitar" is weak, in a stressed place', '"tar" in "guitar" is stressed, in a weak place']
        >>> check("I saw the moon", template="I saw <x/ rhyme=light>")["lines"][0]["problems"]
        ['"moon" does not rhyme with "light"']

    """
    if bool(pattern) + (against is not None) + (template is not None) != 1:
        raise InputError("give either a pattern or a line to check against, or a template")
    language = get_language("en", pronunciations, phonemizer)
    if template is not None:
        lines = _check_template(pronounce_sung_lines(Sheet(text), language), Sheet(template), language)
    else:
        if against is None:
            specs = [pattern] if isinstance(pattern, Pattern) else coerce_to_list(pattern)
            patterns = [
                one if isinstance(one, Pattern) else parse_pattern(strip_brackets(one), language) for one in specs
            ]
            expected = [[Gap(0, EMPTY_SPAN, one)] for one in patterns]
        else:
            expected = build_reference_gaps(against, language, "the text to check against")
        lines = _check_rhythms(Sheet(text), expected, language)
    return {"fits": all(line["fits"] for line in lines), "lines": lines}


def check_words(
    words: Sequence[str], variants: Sequence[Pronunciations], pattern: Pattern, language: Language, limit: float = inf
) -> JsonObject:
    """Align `words`, with their pronunciation `variants`, to `pattern` at a stress cost of at most `limit`.

    Returns:
        `fits`; the pattern's `kind` and symbols (`pattern`); `problems` and `remarks`, as sentences; `readings`, each
        a `word` and the `phonemes` and `respelling` of another sense that would make the line fit; and `syllables`,
        each with its `text`, its word's index (`word`), what it `has`, what is `wanted`, whether it is `doubtful`,
        its `problem` if it has one, and a `verdict`: `ok`, `off`, `missing` or `extra`.

    """
    validate_syllable_count(variants, "a line to check")
    slots = align_with_limit(words, variants, pattern, language, limit)
    slot_problems = list(describe_problems(slots, words, pattern.kind))
    problems = [problem for problem in slot_problems if problem]
    stress_remarks = _list_stress_remarks(slots, words, language)
    return {
        "fits": not problems,
        "kind": pattern.kind,
        "pattern": pattern.symbols,
        "syllables": list(map(_serialize_slot, slots, slot_problems, map(bool, stress_remarks), strict=True)),
        "problems": problems,
        "remarks": list(_generate_remarks(slots, stress_remarks, words, language)),
        "readings": _find_fitting_senses(words, variants, pattern, language) if problems else [],
    }


def _check_rhythms(sheet: Sheet, expected: Sequence[Sequence[Gap]], language: Language) -> list[JsonObject]:
    results, failed_results, failed_gaps = [], [], []
    for line, alternatives in zip(pronounce_sung_lines(sheet, language), cycle(expected)):
        gap = select_gap(line, alternatives)
        result = check_words(line.words, line.variants, gap.pattern, language, gap.max_stress_cost)
        results.append({"line": line.line_index, "text": line.text, **result, "mends": []})
        if not result["fits"] and max(gap.pattern.syllable_count, len(line.words)) <= MAX_SYLLABLES:
            failed_results.append(results[-1])
            failed_gaps.append(place_gap(gap, sheet, line))
    if failed_gaps:
        template, repairer = build_template(sheet, failed_gaps, language), LineRepairer(_MAX_REPAIRS)
        for gap_index, (result, gap) in enumerate(zip(failed_results, failed_gaps, strict=True)):
            repairs = repairer.repair_fill(template, {gap_index: gap.original}, gap_index)
            result["mends"] = [copy_casing(repair.text, gap.original) for repair in repairs]
    return results


def _check_template(lines: Sequence[PronouncedLine], sheet: Sheet, language: Language) -> list[JsonObject]:
    template = build_template(sheet, find_gaps(sheet, language), language)
    if len(lines) != len(template.lines):
        raise InputError(f"the text has {len(lines)} sung lines, and the template has {len(template.lines)}")
    results: dict[int, JsonObject] = {
        expected.line_index: {
            "line": line.line_index,
            "text": line.text,
            "fits": True,
            "problems": [],
            "violations": [],
        }
        for line, expected in zip(lines, template.lines, strict=True)
    }
    pairs = zip(template.lines, [line.sung_text for line in lines], strict=True)
    for kind, line_index, message in verify_lines(template, pairs, {})[1]:
        results[line_index]["fits"] = False
        results[line_index]["problems"].append(message)
        results[line_index]["violations"].append({"kind": kind, "message": message})
    return list(results.values())


def _serialize_slot(slot: AlignedSyllable, problem: str, is_doubtful: bool) -> JsonObject:
    syllable = slot.syllable
    takes_expected_stress = slot.verdict == "ok" and slot.expected_symbol != "?" and not is_doubtful
    return {
        "text": syllable.text if syllable else "",
        "word": syllable.word_index if syllable else None,
        "has": slot.expected_symbol if takes_expected_stress else syllable.symbol if syllable else "",
        "wanted": slot.expected_symbol,
        "verdict": slot.verdict,
        "doubtful": is_doubtful,
        "problem": problem,
    }


def _list_stress_remarks(slots: Sequence[AlignedSyllable], words: Sequence[str], language: Language) -> list[str]:
    """Return each slot's remark or `""`: a costly mismatch, or a weak word that takes a neighbour's spoken stress."""
    sung = [(index, slot, slot.syllable) for index, slot in enumerate(slots) if slot.syllable]
    pronunciations = [syllable.pronunciation for _, _, syllable in sung if syllable.syllable_index == 0]
    may_invert = {"promoted weak word", "demoted monosyllable"} <= {slot.mismatch for slot in slots}
    spoken = language.predict_line_stress(pronunciations) if may_invert else ""  # The prediction imports numpy.
    # The monosyllables that fit a position opposite to their spoken stress, by slot index and mismatch.
    inverted = {
        (index, slot.mismatch): words[syllable.word_index]
        for (index, slot, syllable), stress in zip(sung, spoken, strict=False)
        if compute_slot_cost(slot) and syllable.pronunciation.syllable_count == 1 and stress != slot.expected_symbol
    }
    remarks = [""] * len(slots)
    for index, slot, syllable in sung:
        word = words[syllable.word_index]
        before, after = (inverted.get((index + offset, "demoted monosyllable")) for offset in (-1, 1))
        if compute_slot_cost(slot) >= WARNING_COST:
            usual, expected = STRESS_NAMES[syllable.symbol], STRESS_NAMES[slot.expected_symbol]
            remarks[index] = f"{describe_syllable(syllable, word)} is usually {usual}, in a {expected} place"
        elif slot.mismatch == "shifted compound" and syllable.syllable_index == 0 and _is_noun(syllable.text, language):
            remarks[index] = f"{describe_syllable(syllable, word)} is usually stressed, in a weak place"
        elif (index, "promoted weak word") in inverted and (before or after):
            phrase = f"{before} {word.upper()}" if before else f"{word.upper()} {after}"
            remarks[index] = f'"{word}" takes the stress from "{before or after}", so it is sung as "{phrase}"'
    return remarks


def _is_noun(word: str, language: Language) -> bool:
    """Return whether `word` is no adjective or function word, and so keeps the stress in a compound."""
    word = normalize_word(word)
    return language.is_content_word(word) and not any(
        one.startswith("ADJ") for one in language.get_common_analyses(word)
    )


def _generate_remarks(
    slots: Sequence[AlignedSyllable], stress_remarks: Sequence[str], words: Sequence[str], language: Language
) -> Iterator[str]:
    """Describe what fits but may sound unnatural: a weak word in a stressed position, or a rare word length."""
    for slot, stress_remark in zip(slots, stress_remarks, strict=True):
        if stress_remark:
            yield stress_remark
        if (syllable := slot.syllable) and syllable.syllable_index == 0 and syllable.pronunciation.cost >= WARNING_COST:
            respelling = language.format_respelling(syllable.pronunciation)
            yield f'"{words[syllable.word_index]}" has to be sung as {respelling}'


def _find_fitting_senses(
    words: Sequence[str], variants: Sequence[Pronunciations], pattern: Pattern, language: Language
) -> list[JsonObject]:
    """Find the heteronyms that would make the line fit `pattern` in another sense."""
    found: dict[str, JsonObject] = {}
    normalized_words = [normalize_word(word) for word in words]
    for key, (word, used) in dict(zip(normalized_words, zip(words, variants, strict=True), strict=True)).items():
        for other in (variant for variant in language.get_variants(word) if variant.sense != used[0].sense):
            swapped = [(other,) if one == key else own for one, own in zip(normalized_words, variants, strict=True)]
            if match_pattern(swapped, pattern):
                entry = {
                    "word": key,
                    "phonemes": " ".join(other.phonemes),
                    "respelling": language.format_respelling(other),
                }
                found.setdefault(key, entry)
    return list(found.values())
