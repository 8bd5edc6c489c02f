"""The line repairer. With models it serves `fit`, and without them `check`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from math import inf
from typing import NamedTuple, Protocol

from versebeat.lyrics.casing import CasingStyle
from versebeat.lyrics.gaps import Gap
from versebeat.lyrics.repair.edit_lattice import EditLattice, EndingCost
from versebeat.lyrics.repair.edits import (
    EditOperation,
    EditSpace,
    Token,
    build_conservative_space,
    build_full_spaces,
    tokenize_line,
)
from versebeat.lyrics.repair.search import IncrementalScorer, RepairCandidate, search_repairs
from versebeat.lyrics.rhythm import match_pattern
from versebeat.lyrics.sheet import GAP
from versebeat.lyrics.template import Fills, Template
from versebeat.lyrics.verifier import has_rhyme, is_valid_fill
from versebeat.prosody.language import Language
from versebeat.prosody.patterns import MAX_SYLLABLES, Pattern
from versebeat.prosody.pronunciation import Pronunciations
from versebeat.prosody.tokenization import normalize_word, split_normalized_words, split_words
from versebeat.utils.diversity import rerank_for_diversity
from versebeat.utils.errors import UnfillableError

# Costs are in nats. All were set by hand on the tuning drafts.
_BASE_EDIT_BUDGET = 8.0  # A few small edits, and a word or two against its natural stress.
_DELETION_BUDGET_SHARE = 0.32  # With models, a line may also lose about a third of its content.
_RULE_BEAM_WIDTH, _MODEL_BEAM_WIDTH, _LENGTH_BEAM_WIDTH = 8, 14, 4
_SEMANTIC_DISTANCE_WEIGHT = 25.0  # For each unit of cosine distance from the draft.
_LOST_RHYME_COST, _STRESS_ON_FINAL_WEAK_POSITION_COST = 6.0, 2.5
_SHARED_EDIT_PENALTY = 1.5  # For an edit that a better candidate also makes.
_NEW_ENDING_COST, _REPLACED_TOKEN_COST = 4.0, 2.0
_MAX_REPLACED_TOKENS, _MAX_ENDING_LENGTH, _MIN_MISSING_LENGTH = 2, 6, 3
_CONTEXT_LINES, _SUGGESTED_LENGTHS = 2, 3
_LENGTH_COST_MARGIN = 2.0  # Reserved when suggesting a length, since its stress pattern may add a cost.


class Repair(NamedTuple):
    """A rewording that satisfies its gap, and its distance from the draft and from fluent English, in nats."""

    text: str
    cost: float


class RepairModels(Protocol):
    """The models that validate edits beyond contractions and optional words."""

    def create_scorer(self, preceding_lines: Sequence[str]) -> IncrementalScorer:
        """Return a scorer for the line after `preceding_lines`."""

    def compute_distances(self, draft: str, texts: Sequence[str]) -> Sequence[float]:
        """Return the cosine distance in meaning of each of `texts` from `draft`."""

    def generate_endings(self, template: Template) -> Sequence[str]:
        """Return fills for the only gap of `template`, or none if it cannot be filled."""


class LineRepairer:
    """Finds up to `top_k` rewordings of a fill. Without `models`, it makes only conservative edits."""

    def __init__(self, top_k: int, models: RepairModels | None = None) -> None:
        self._top_k, self._models = top_k, models

    def repair_fill(self, template: Template, fills: Fills, gap_index: int) -> list[Repair]:
        """Return other wordings of `fills[gap_index]` that the verifier accepts, the best first.

        With models, finding none raises an `UnfillableError` that names what would work.
        """
        gap, draft, language = template.gaps[gap_index], fills[gap_index], template.language
        tokens = tokenize_line(draft, language)
        if self._models:
            above = template.lines[: template.line_positions[gap.line]][-_CONTEXT_LINES:]
            texts = [line.apply_fills(fills).text for line in above]
            scorer = self._models.create_scorer([text for text in texts if GAP not in text])
            spaces = build_full_spaces(_add_surprisals(tokens, scorer), language)
            spaces[0].operations.extend(_generate_new_endings(template, fills, gap_index, tokens, self._models))
            budget, width = _compute_edit_budget(spaces[0]), _MODEL_BEAM_WIDTH + self._top_k // 2
            ending_cost = _create_ending_cost(gap, tokens, gap.line in template.form.scheme, language)
        else:
            scorer, ending_cost, budget, width = None, None, _BASE_EDIT_BUDGET, _RULE_BEAM_WIDTH
            spaces = [build_conservative_space(tokens, language)]
        spaces = [_restrict_space(space, gap.required_words, template) for space in spaces]
        lattices = [EditLattice(space, gap.pattern, language, ending_cost) for space in spaces]
        candidates = (
            candidate
            for candidate in search_repairs(lattices, budget, scorer, width)
            if _is_well_formed(candidate.text, draft, language)
            and is_valid_fill(template, {**fills, gap_index: copy_casing(candidate.text, draft)}, gap_index)
        )
        if not self._models:
            return [Repair(candidate.text, candidate.cost) for candidate in islice(candidates, self._top_k)]
        if not (valid := list(candidates)):
            raise _explain_failure(gap, spaces[0], language)
        return list(islice(_rank_repairs(valid, draft, self._models), self._top_k))


def copy_casing(text: str, draft: str) -> str:
    """Write `text` with the capitals and apostrophes of the `draft` that it replaces."""
    return CasingStyle([draft]).apply_casing(text, "", "")


def _is_well_formed(text: str, draft: str, language: Language) -> bool:
    """Return whether `text` differs from `draft`, and adds no wrong article, doubled word or invalid line ending."""
    words, draft_words = split_normalized_words(text), split_normalized_words(draft)
    for first, second in set(pairwise(words)) - set(pairwise(draft_words)):
        if first == second or not language.can_follow(first, language.get_variants(second)[0]):
            return False
    return words != draft_words and (words[-1] == draft_words[-1] or not language.is_invalid_line_ending(words[-1]))


def _compute_edit_budget(space: EditSpace) -> float:
    """Return the maximum edit cost at which a rewording still has the draft's meaning."""
    return _BASE_EDIT_BUDGET + _DELETION_BUDGET_SHARE * sum(cost for cost in space.deletions.word_costs if cost < inf)


def _add_surprisals(tokens: Sequence[Token], scorer: IncrementalScorer) -> list[Token]:
    """Score the draft itself, so that a candidate is not charged for the user's own rare words."""
    segments = tuple(token.text + token.punctuation for token in tokens)
    surprisals = scorer.compute_surprisals([segments[:end] for end in range(1, len(segments) + 1)])
    return [token._replace(surprisal=surprisal) for token, surprisal in zip(tokens, surprisals, strict=True)]


def _create_ending_cost(gap: Gap, tokens: Sequence[Token], is_rhymed: bool, language: Language) -> EndingCost:
    """Require the gap's rhyme target. Without one, prefer the rhyme that the line has if `is_rhymed`."""
    draft_variants, target = [variants for token in tokens for variants in token.variants], gap.rhyme_target

    def compute_cost(variants: Sequence[Pronunciations]) -> float:
        if target:  # A phrase rhyme may span several operations, so the verifier decides on a final weak word.
            is_undecided = variants[-1][0].stress == "x" and len(target.words) > 1
            return 0.0 if is_undecided or has_rhyme(variants, target, gap, language) else inf
        keeps_word = variants[-1] == draft_variants[-1]
        keeps_rhyme = keeps_word or language.rhymer.classify_rhyme(variants, draft_variants) == "perfect"
        is_demoted = gap.pattern.symbols.endswith("x") and variants[-1][0].stress == "/"
        return _LOST_RHYME_COST * (is_rhymed and not keeps_rhyme) + _STRESS_ON_FINAL_WEAK_POSITION_COST * is_demoted

    return compute_cost


def _generate_new_endings(
    template: Template, fills: Fills, gap_index: int, tokens: Sequence[Token], models: RepairModels
) -> Iterator[EditOperation]:
    """Generate endings for a line that lacks its rhyme, or that is too short to pad with function words."""
    gap, count = template.gaps[gap_index], len(tokens)
    length, target = len(gap.pattern.symbols), gap.rhyme_target and gap.rhyme_target._replace(allows_same_word=False)
    lacks_rhyme = not has_rhyme([one for token in tokens for one in token.variants], target, gap, template.language)
    for kept in range(count, max(count - _MAX_REPLACED_TOKENS - 1, 0), -1) if lacks_rhyme else [count]:
        shapes = [getattr(variants[0], gap.pattern.kind) for token in tokens[:kept] for variants in token.variants]
        missing = length - sum(map(len, shapes))
        if lacks_rhyme or missing >= _MIN_MISSING_LENGTH:
            start = max(length - min(max(missing, count - kept + 1), _MAX_ENDING_LENGTH), 0)
            pattern = gap.pattern.slice_symbols(start, length)
            ending = Gap(gap.line, gap.span, pattern, target, allows_near_rhyme=gap.allows_near_rhyme)
            prefix = " ".join(token.text + token.punctuation for token in tokens[:kept])
            narrowed = template.select_gaps([gap_index], {**fills, gap_index: f"{prefix} {GAP}"})
            for text in models.generate_endings(replace(narrowed, gaps=[ending])):
                yield EditOperation(kept, count, text, _NEW_ENDING_COST + _REPLACED_TOKEN_COST * (count - kept))


def _restrict_space(space: EditSpace, required_words: Sequence[str], template: Template) -> EditSpace:
    """Remove the edits that would lose one of `required_words`, or introduce a banned or blocklisted word."""
    token_words = [set(split_normalized_words(token.text)) for token in space.tokens]
    draft_words = set().union(*token_words)
    required = [words.intersection(map(normalize_word, required_words)) for words in token_words]

    def is_allowed(operation: EditOperation) -> bool:
        words = set(split_normalized_words(operation.text))
        new_words = words - draft_words
        is_banned = any(word in template.banned_words or template.language.is_blocklisted(word) for word in new_words)
        return not is_banned and words.issuperset(set().union(*required[operation.start : operation.end]))

    costs = [inf if flag else cost for flag, cost in zip(required, space.deletions.word_costs, strict=True)]
    operations = list(filter(is_allowed, space.operations))
    return space._replace(operations=operations, deletions=space.deletions._replace(word_costs=costs))


def _rank_repairs(candidates: Sequence[RepairCandidate], draft: str, models: RepairModels) -> Iterator[Repair]:
    """Rank by cost and semantic distance, preferring candidates whose edits differ from those of better ones."""
    texts, draft_words = [candidate.text for candidate in candidates], set(split_normalized_words(draft))
    edits = {text: draft_words ^ set(split_normalized_words(text)) for text in texts}
    pairs = zip(candidates, models.compute_distances(draft, texts), strict=True)
    scores = {candidate.text: -candidate.cost - _SEMANTIC_DISTANCE_WEIGHT * distance for candidate, distance in pairs}

    def compute_penalty(text: str, better: str) -> float:
        return _SHARED_EDIT_PENALTY * len(edits[text] & edits[better]) / max(len(edits[text]), 1)

    return (Repair(text, -score) for text, score in rerank_for_diversity(scores, compute_penalty))


def _explain_failure(gap: Gap, space: EditSpace, language: Language) -> UnfillableError:
    problem, budget = f"line {gap.line + 1} cannot be fitted to {gap.pattern}", _compute_edit_budget(space)
    if gap.rhyme_target and EditLattice(space, gap.pattern, language).min_cost <= budget:
        return UnfillableError(f"{problem} and rhyme with '{gap.rhyme_target}': try a near rhyme, another one or none")
    lengths = sorted(range(1, MAX_SYLLABLES + 1), key=lambda length: abs(length - gap.pattern.syllable_count))
    found = (_find_stress_pattern(space, length, budget - _LENGTH_COST_MARGIN, language) for length in lengths)
    nearest = sorted(islice((one for one in found if one not in ("", str(gap.pattern))), _SUGGESTED_LENGTHS), key=len)
    listed = ", ".join(f"{len(stress)} ({stress})" for stress in nearest)
    advice = f"the nearest lengths that can, in syllables: {listed}" if nearest else "split it into shorter lines"
    return UnfillableError(f"{problem} and keep its meaning; {advice}")


def _find_stress_pattern(space: EditSpace, length: int, budget: float, language: Language) -> str:
    """Return the spoken stress of the draft's cheapest rewording in `length` syllables, or `""` if it has none."""
    pattern, draft = Pattern("stress", "?" * length), " ".join(token.text for token in space.tokens)
    for candidate in search_repairs([EditLattice(space, pattern, language)], budget, None, _LENGTH_BEAM_WIDTH):
        if candidate.edit_cost == 0 or _is_well_formed(candidate.text, draft, language):
            variants = language.pronounce_line(split_words(candidate.text))
            if pronunciations := match_pattern(variants, pattern):
                return language.predict_line_stress(pronunciations)
    return ""
