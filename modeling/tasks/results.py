"""Rendering a finished draft as the candidates that a user gets."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from versebeat.lyrics.casing import CasingStyle
from versebeat.lyrics.chords import replace_words
from versebeat.lyrics.gaps import Gap
from versebeat.lyrics.rhythm import compute_line_stress_cost, match_pattern
from versebeat.lyrics.sheet import Edit
from versebeat.lyrics.verifier import is_valid_fill, pronounce_fill
from versebeat.modeling.tasks.loop import Draft, Proposal
from versebeat.prosody.language import Language
from versebeat.prosody.pronunciation import Pronunciation
from versebeat.prosody.tokenization import find_word_spans, normalize_word, split_normalized_words, split_words

type Candidate = dict[str, Any]


def render_candidates(draft: Draft) -> list[Candidate]:
    """Return the candidates of `draft`. A score is the geometric mean of the probabilities of its groups."""
    template, sheet = draft.template, draft.template.sheet
    style = CasingStyle([line.plain for line in sheet.lines if line.is_sung])
    closers = [Edit(index, *span, "") for index, line in enumerate(sheet.lines) for span in line.closing_tokens]
    candidates = []
    for proposals in draft.join_groups():
        fills: list[dict[str, Any]] = []
        for proposal in proposals:
            for gap_index, text in proposal.fills.items():
                gap = template.gaps[gap_index]
                details: dict[str, Any] = _describe_rhythm(gap, _get_pronunciations(draft, proposal, gap_index))
                if gap.original:
                    details["dropped"] = _list_dropped_words(gap.original, text, template.language)
                for line_index, span in gap.occurrences:
                    left, right = template.get_line(line_index).split_at_gap(gap_index)
                    cased_text = style.apply_casing(_restore_names(text, gap), left, right)
                    location = {"line": line_index, "start": span.start, "end": span.end}
                    fills.append({"text": cased_text, **details, **location})
        fills.sort(key=lambda fill: (fill["line"], fill["start"]))
        edits = [Edit(fill["line"], fill["start"], fill["end"], fill["text"]) for fill in fills]
        sequence = sheet.render(replace_words(sheet, edits, template.language) + closers)
        score = math.exp(fmean(proposal.score for proposal in proposals))
        candidate = {"sequence": sequence, "score": score, "fills": fills, "scorers": sorted(draft.scorers)}
        candidates.append(candidate | _serialize_errors(draft))
    return candidates


def render_parody(draft: Draft, alternative_count: int) -> dict[str, Any]:
    """List each changed gap at each of its occurrences, with the alternatives that are valid in the finished text."""
    template, sheet, line_words = draft.template, draft.template.sheet, draft.template.form.words
    style = CasingStyle([sheet.lines[line].plain for line in line_words])
    replacements: list[dict[str, Any]] = []
    changes = [(gap, [text]) for gap, text in template.chosen_fills]
    for index, group in ((index, ranked) for ranked in draft.groups for index in ranked[0].fills):
        best, *others = dict.fromkeys(proposal.fills[index] for proposal in group)
        valid = [other for other in others if is_valid_fill(template, {**draft.fills, index: other}, index)]
        if draft.is_changed(index):
            changes.append((template.gaps[index], [best, *valid[:alternative_count]]))
    for gap, texts in changes:
        for line, span in gap.occurrences:
            left = " ".join(word.text for word in line_words[line] if word.end <= span.start)
            right = " ".join(word.text for word in line_words[line] if word.start >= span.end)
            text, *alternatives = (style.apply_casing(_restore_names(one, gap), left, right) for one in texts)
            original = " ".join(word.text for word in line_words[line] if span.start <= word.start < span.end)
            location = {"line": line, "start": span.start, "end": span.end}
            replacements.append(location | {"original": original, "replacement": text, "alternatives": alternatives})
    replacements.sort(key=lambda one: (one["line"], one["start"]))
    edits = [Edit(one["line"], one["start"], one["end"], one["replacement"]) for one in replacements]
    edits = replace_words(sheet, edits, template.language)
    for replacement, edit in zip(replacements, edits, strict=False):
        replacement["written"] = edit.text
    scorers = {"scorers": sorted(draft.scorers)} if draft.scorers else {}
    return {"text": sheet.render(edits), "replacements": replacements} | scorers | _serialize_errors(draft)


def _serialize_errors(draft: Draft) -> dict[str, Any]:
    """Return the `errors` key of a result, if any line of `draft` was left unchanged with a violation."""
    errors = [{"line": draft.template.gaps[index].line, "message": str(error)} for index, error in draft.errors.items()]
    return {"errors": errors} if errors else {}


def _restore_names(text: str, gap: Gap) -> str:
    """Write each capitalized required word of `gap` as the user wrote it."""
    names = {normalize_word(word): word for word in gap.required_words if not word.islower()}
    for start, end in reversed(find_word_spans(text) if names else []):
        text = text[:start] + names.get(normalize_word(text[start:end]), text[start:end]) + text[end:]
    return text


def _list_dropped_words(original: str, text: str, language: Language) -> list[str]:
    """Return the content words of `original` that `text` has in no inflection."""
    stems = set(map(language.get_stem, split_normalized_words(text)))
    words = {normalize_word(word): word for word in split_words(original)}
    return [words[key] for key in filter(language.is_content_word, words) if language.get_stem(key) not in stems]


def _get_pronunciations(draft: Draft, proposal: Proposal, gap_index: int) -> Sequence[Pronunciation]:
    if proposal.pronunciations:
        return proposal.pronunciations[gap_index]
    variants = pronounce_fill(draft.template, {**draft.fills, **proposal.fills}, gap_index).variants
    return match_pattern(variants, draft.template.gaps[gap_index].pattern)


def _describe_rhythm(gap: Gap, pronunciations: Sequence[Pronunciation]) -> dict[str, str]:
    """Return a fill's `beat`, `cv` and `stress`. A flexible syllable has the stress that the pattern gives it."""
    rhythm = {name: "".join(getattr(one, name) for one in pronunciations) for name in ("beat", "cv", "stress")}
    if gap.pattern.kind == "stress" and compute_line_stress_cost(pronunciations, gap.pattern.symbols) < math.inf:
        pairs = zip(rhythm["stress"], gap.pattern.symbols, strict=True)
        rhythm["stress"] = "".join(usual if expected == "?" else expected for usual, expected in pairs)
    return rhythm
