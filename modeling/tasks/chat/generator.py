"""The chat generator: one stanza at a time, with the verifier's findings sent back, and local models for the rest."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import batched, groupby
from typing import NamedTuple

from versebeat.lyrics.repair.repairer import LineRepairer
from versebeat.lyrics.template import Fills, Template, TemplateLine
from versebeat.lyrics.text_matching import verify_lines
from versebeat.lyrics.verifier import Violation, is_valid_fill
from versebeat.modeling.backends.chat import ChatModel
from versebeat.modeling.tasks.chat.prompts import (
    SEPARATOR,
    SYSTEM_PROMPT,
    build_feedback_prompt,
    build_request_prompt,
    build_revision_prompt,
)
from versebeat.modeling.tasks.chat.replies import parse_candidates
from versebeat.modeling.tasks.config import InfillConfig
from versebeat.modeling.tasks.loop import Draft, Proposal, ProposalGroup, repair_proposal
from versebeat.prosody.tokenization import normalize_word, split_words
from versebeat.utils.errors import InputError, UnfillableError

MAX_STANZAS, MAX_ROUNDS = 50, 3
MAX_LINES_PER_REQUEST = 12
MAX_POOLED_SYLLABLES = 3
_MIN_REQUESTED, _MAX_REQUESTED, _SUFFICIENT_COUNT = 3, 10, 3
"""How many candidates a request asks for, and how many valid ones end the rounds."""
_BASE_TOKENS, _TOKENS_PER_LINE, _MAX_TOKENS = 256, 32, 16_384
_TRUNCATION_TOKEN_FACTOR = 6  # A reasoning model spends its first thousands of tokens before any answer.
_MAX_PARSED_CANDIDATES = 20
_REVISION_COUNT = 3


class _Attempt(NamedTuple):
    """A candidate's lines, its violations, and the fills that could be extracted from it."""

    lines: Sequence[str]
    violations: Sequence[Violation]
    fills: Fills


class ChatGenerator(NamedTuple):
    """Generates fills with `model`.

    Attributes:
        complete_locally: Finishes a template with local models. It is called for short gaps, for beat patterns, and for
            the gaps that `model` leaves open.

    """

    model: ChatModel
    config: InfillConfig
    complete_locally: Callable[[Template], Draft]

    def generate_proposals(self, drafts: Sequence[Draft], add_steps: Callable[[int], None]) -> Iterator[ProposalGroup]:
        """Yield the gaps of each stanza as a group."""
        stanzas = [(draft, _group_by_stanza(draft.template)) for draft in drafts]
        for draft, groups in stanzas:
            for gap_indices in groups:
                proposals = self._write_stanza(draft, gap_indices, partial(add_steps, 0))[: self.config.top_k]
                # A chat model gives no probabilities, so a score only reflects the rank.
                log_total = math.log(sum(1 / rank for rank in range(1, len(proposals) + 1)) or 1)
                ranked = [Proposal(fills, -math.log(rank) - log_total) for rank, fills in enumerate(proposals, 1)]
                yield ProposalGroup(draft, gap_indices, ranked)
                add_steps(len(gap_indices))

    def _write_stanza(self, draft: Draft, gap_indices: Sequence[int], poll: Callable[[], object]) -> list[Fills]:
        gaps = [draft.template.gaps[index] for index in gap_indices]
        if any(gap.pattern.kind != "stress" for gap in gaps):  # A chat model cannot count consonants.
            return self._fill_locally(draft, {}, gap_indices)
        is_short = all(gap.pattern.syllable_count <= MAX_POOLED_SYLLABLES and not gap.original for gap in gaps)
        valid, failures = self._run_rounds(draft, gap_indices, 1 if is_short else MAX_ROUNDS, poll)
        if len(valid) < self.config.top_k:
            valid = _deduplicate_fills([*valid, *_repair_failures(draft, gap_indices, failures)])
        if valid:
            draft.scorers.add("chat")
        if valid and is_short:
            with suppress(UnfillableError):
                return _fuse_rankings(valid, self._fill_locally(draft, {}, gap_indices))
        if valid:
            return valid
        kept = max((_select_valid_fills(draft, failure) for failure in failures), key=len, default={})
        open_indices = [index for index in gap_indices if index not in kept]
        numbers = ", ".join(dict.fromkeys(str(draft.template.gaps[index].line + 1) for index in open_indices))
        logging.getLogger("versebeat").warning(
            f"versebeat: the chat model {self.model.name} wrote nothing that fits line {numbers}; using local models."
        )
        draft.scorers.update(["chat"] if kept else [])
        return self._fill_locally(draft, kept, open_indices)

    def _run_rounds(
        self, draft: Draft, gap_indices: Sequence[int], max_rounds: int, poll: Callable[[], object]
    ) -> tuple[list[Fills], list[_Attempt]]:
        """Return the valid fills, in the model's order, and the failures of up to `max_rounds` and a revision."""
        count = min(max(self.config.top_k, _MIN_REQUESTED), _MAX_REQUESTED)
        conversation = _Conversation(self, draft, gap_indices, count, poll)
        valid: list[Fills] = []
        failures: list[_Attempt] = []
        for _ in range(max_rounds):
            attempts = conversation.request_attempts()
            valid = _deduplicate_fills([*valid, *(attempt.fills for attempt in attempts if not attempt.violations)])
            failures += (rejected := [attempt for attempt in attempts if attempt.violations])
            if len(valid) >= min(self.config.top_k, _SUFFICIENT_COUNT):
                break
            feedback = build_feedback_prompt([attempt[:2] for attempt in rejected[:count]], conversation.lines, count)
            conversation.set_follow_up([attempt.lines for attempt in attempts[:count]], feedback)
        else:
            return valid, failures
        # One forced line spoils a stanza, and a rewording drifts in meaning, so the model edits those once.
        if len(conversation.lines) > 1 or draft.template.gaps[gap_indices[0]].original:
            candidates = [[line.apply_fills(fills).text for line in conversation.lines] for fills in valid[:count]]
            conversation.set_follow_up(candidates, build_revision_prompt(len(conversation.lines), _REVISION_COUNT))
            revised = [attempt.fills for attempt in conversation.request_attempts() if not attempt.violations]
            valid = _deduplicate_fills([*revised, *valid])
        return valid, failures

    def _fill_locally(self, draft: Draft, kept: Fills, open_indices: Sequence[int]) -> list[Fills]:
        """Return `kept` joined with each local candidate for `open_indices`. A gap with none keeps its original."""
        local_draft = self.complete_locally(draft.template.select_gaps(open_indices, {**draft.fills, **kept}))
        draft.scorers |= local_draft.scorers
        draft.errors |= {open_indices[index]: error for index, error in local_draft.errors.items()}
        return [
            {**kept, **{open_indices[index]: text for one in proposals for index, text in one.fills.items()}}
            for proposals in local_draft.join_groups() or [[]] * bool(kept)
        ]


class _Conversation:
    """The requests for one stanza. Only the first prompt and the latest follow-up are sent, to bound their size."""

    def __init__(
        self, generator: ChatGenerator, draft: Draft, gap_indices: Sequence[int], count: int, poll: Callable[[], object]
    ) -> None:
        self._model, self._draft, self._poll = generator.model, draft, poll
        template, config = draft.template, generator.config
        self.lines = list(map(template.get_line, dict.fromkeys(template.gaps[index].line for index in gap_indices)))
        prompt = build_request_prompt(template, draft.fills, self.lines, config, count)
        self._messages = [{"role": "system", "content": SYSTEM_PROMPT}, {"role": "user", "content": prompt}]
        self._sampling = {"temperature": config.temperature, "seed": config.seed % 2**31} if config.temperature else {}
        self._max_tokens = _BASE_TOKENS + _TOKENS_PER_LINE * count * len(self.lines)
        self._is_unfinished = False

    def request_attempts(self) -> list[_Attempt]:
        """Send the messages, and verify each candidate of the reply."""
        reply = self._model.request_reply(self._messages, self._max_tokens, self._poll, **self._sampling)
        candidates = parse_candidates(reply, len(self.lines))[:_MAX_PARSED_CANDIDATES]
        self._is_unfinished = (
            reply.is_truncated and not candidates and (not reply.text.strip() or "<think" in reply.text)
        )
        if self._is_unfinished:
            self._max_tokens = min(self._max_tokens * _TRUNCATION_TOKEN_FACTOR, _MAX_TOKENS)
        return [_verify_candidate(self._draft, self.lines, candidate) for candidate in candidates]

    def set_follow_up(self, candidates: Sequence[Sequence[str]], prompt: str) -> None:
        """Answer `candidates` with `prompt`, unless the last reply ended while the model was still reasoning."""
        if not self._is_unfinished:
            answer = f"\n{SEPARATOR}\n".join(map("\n".join, candidates)) or "(no candidates)"
            self._messages[2:] = [{"role": "assistant", "content": answer}, {"role": "user", "content": prompt}]


def _group_by_stanza(template: Template) -> list[list[int]]:
    """Partition the gap indices by stanza, in runs of at most `MAX_LINES_PER_REQUEST` lines."""
    by_line = [
        list(indices) for _, indices in groupby(range(len(template.gaps)), lambda index: template.gaps[index].line)
    ]
    stanzas = groupby(by_line, lambda indices: template.get_line(template.gaps[indices[0]].line).stanza_index)
    runs = [run for _, lines in stanzas for run in batched(lines, MAX_LINES_PER_REQUEST, strict=False)]
    if len(runs) > MAX_STANZAS:
        raise InputError(f"a chat model writes at most {MAX_STANZAS} stanzas at once, not {len(runs)}")
    return [[index for indices in run for index in indices] for run in runs]


def _normalize_text(text: str) -> tuple[str, ...]:
    return tuple(map(normalize_word, split_words(text)))


def _verify_candidate(draft: Draft, lines: Sequence[TemplateLine], texts: Sequence[str]) -> _Attempt:
    if len(texts) != len(lines):
        message = f"the candidate has {len(texts)} lines, not {len(lines)}"
        return _Attempt(texts, [Violation("fixed_text", lines[0].line_index, message)], {})
    pairs = list(zip(lines, texts, strict=True))
    fills, violations = verify_lines(draft.template, pairs, draft.fills)
    return _Attempt(texts, [*violations, *_find_unusable_fills(draft, fills)], fills)


def _find_unusable_fills(draft: Draft, fills: Fills) -> Iterator[Violation]:
    """Yield what the form allows but a generator may not write: a blocklisted word, or a copy of another line."""
    template, all_fills = draft.template, {**draft.fills, **fills}
    counts = Counter(_normalize_text(line.apply_fills(all_fills).text) for line in template.lines)
    for gap_index, text in fills.items():
        gap = template.gaps[gap_index]
        for word in set(_normalize_text(text)) - set(_normalize_text(gap.original)):
            if template.language.is_blocklisted(word):
                yield Violation("banned_word", gap.line, "it has an offensive word")
        line = _normalize_text(template.get_line(gap.line).apply_fills(all_fills).text)
        # The user's own words may make two lines alike, as in a refrain with the same gap twice.
        is_whole_line = line == _normalize_text(text)
        if (
            is_whole_line
            and counts[line] > len({index for index, _ in gap.occurrences})
            and not _is_fitted_repeat(template, gap_index)
        ):
            yield Violation("repeat", gap.line, "it copies another line of the song")
        elif is_whole_line and gap.original and line == _normalize_text(gap.original):
            yield Violation("repeat", gap.line, "it is the original line")


def _is_fitted_repeat(template: Template, gap_index: int) -> bool:
    """Return whether a gap rewords a line that the user repeated."""
    gap = template.gaps[gap_index]
    return bool(gap.original) and not template.original and len(template.form.get_copies(gap.line)) > 1


def _repair_failures(draft: Draft, gap_indices: Sequence[int], failures: Sequence[_Attempt]) -> list[Fills]:
    """Return the conservative repairs of the failures whose only violations are of rhythm, the smallest first."""
    repairs = [
        repair
        for _, violations, fills in failures
        if len(fills) == len(gap_indices) and all(fills.values()) and all(one.kind == "rhythm" for one in violations)
        for repair in repair_proposal(draft, Proposal(fills), LineRepairer(1))
        if not any(_find_unusable_fills(draft, repair.fills))
    ]
    return [repair.fills for repair in sorted(repairs, key=lambda repair: -repair.score)]


def _select_valid_fills(draft: Draft, failure: _Attempt) -> Fills:
    """Return the fills of a failed candidate that are valid together."""
    kept: dict[int, str] = {}
    invalid_lines = {violation.line for violation in failure.violations}
    for index, text in sorted(failure.fills.items()):
        fills = {**draft.fills, **kept, index: text}
        if draft.template.gaps[index].line not in invalid_lines and is_valid_fill(draft.template, fills, index):
            kept[index] = text
    return kept


def _get_key(fills: Fills) -> tuple[tuple[str, ...], ...]:
    return tuple(_normalize_text(text) for _, text in sorted(fills.items()))


def _deduplicate_fills(candidates: Sequence[Fills]) -> list[Fills]:
    distinct: dict[object, Fills] = {}
    for fills in candidates:
        distinct.setdefault(_get_key(fills), fills)
    return list(distinct.values())


def _fuse_rankings(*rankings: Sequence[Fills]) -> list[Fills]:
    """Merge `rankings` by reciprocal rank, so that agreement wins. The first ranking breaks ties."""
    scores: dict[object, float] = defaultdict(float)
    for ranking in rankings:
        for rank, fills in enumerate(ranking, 1):
            scores[_get_key(fills)] += 1 / rank
    merged = _deduplicate_fills([fills for ranking in rankings for fills in ranking])
    return sorted(merged, key=lambda fills: -scores[_get_key(fills)])
