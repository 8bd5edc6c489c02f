"""Ranking the proposals for one gap of a parody by fluency, theme and novelty."""

from collections.abc import Sequence
from itertools import chain, pairwise, takewhile

import numpy as np

from versebeat.lyrics.gaps import Gap
from versebeat.lyrics.repair.search import END_OF_LINE, Segments
from versebeat.lyrics.rhythm import compute_line_stress_cost
from versebeat.lyrics.verifier import count_preceding_words, pronounce_line_ending
from versebeat.modeling.backends.embedding import SentenceEmbedder
from versebeat.modeling.decoding.context import Context, join_tokens
from versebeat.modeling.decoding.vocabulary import FloatArray, Vocabulary
from versebeat.modeling.tasks.config import InfillConfig
from versebeat.modeling.tasks.infill.context import build_context
from versebeat.modeling.tasks.loop import Proposal, ProposalGroup
from versebeat.modeling.tasks.rewriting.line_scorers import LineScorers
from versebeat.prosody.tokenization import normalize_word

# Costs and bonuses are in nats. All were set by hand on the tuning stanzas.
# The bonus for each unit of cosine with the theme, before and after the preceding lines establish it.
_INITIAL_THEME_WEIGHT, _ESTABLISHED_THEME_WEIGHT = 16.0, 7.0
_MAX_THEME_COSINE = 0.4  # That of a line that is plainly on the theme.
_ESTABLISHED_THEME_TOTAL = 0.55  # For the two closest preceding lines.
_ENDING_WEIGHT = 0.8  # A forced rhyme shows in the last word and the line break, so they count again.
_RARITY_DISCOUNT = 0.3  # Without this, the dullest line wins.
_KEPT_WORD_COST, _REPEATED_BIGRAM_COST, _REPEATED_STEM_COST, _CONJUNCTION_COST = 1.0, 3.0, 8.0, 1.5
_CONTEXT_LINES = 3
_RESCORED_COUNT, _PSEUDO_NLL_WEIGHT = 8, 0.7


class ParodyReranker:
    """Scores each proposal in its line, where the original stands in for the gaps that are not yet filled."""

    def __init__(
        self, scorers: LineScorers, embedder: SentenceEmbedder, vocabulary: Vocabulary, config: InfillConfig
    ) -> None:
        self._scorers, self._embedder, self._vocabulary, self._config = scorers, embedder, vocabulary, config
        self._theme_vector = embedder.embed_texts([config.theme])[0]

    def rank_proposals(self, group: ProposalGroup) -> list[Proposal]:
        """Return the proposals of `group`, the best first. The masked model rescores the endings of the best few."""
        draft, (gap_index,), proposals = group
        template, gap = draft.template, draft.template.gaps[gap_index]
        context = build_context(template, draft.fills, gap_index)
        fills = [proposal.fills[gap_index].split() for proposal in proposals]
        lines = [
            tuple(pronounce_line_ending(template, template.form, {**draft.fills, **one.fills}, gap.line).words)
            for one in proposals
        ]
        penalties = [self._compute_penalty(words, gap, context) for words in fills]
        surprisals = np.array(self._compute_surprisals(lines, context))
        costs = surprisals + penalties - self._compute_theme_bonuses(lines, context)
        best, rest = np.split(np.argsort(costs, kind="stable"), [_RESCORED_COUNT])
        start = count_preceding_words(template, draft.fills, gap_index)
        endings = [(lines[index], start + len(fills[index])) for index in best]
        costs[best] += _PSEUDO_NLL_WEIGHT * np.array(self._scorers.compute_pseudo_nll(endings))
        return [proposals[index] for index in [*sorted(best, key=costs.__getitem__), *rest]]

    def _compute_theme_bonuses(self, lines: Sequence[Segments], context: Context) -> FloatArray:
        stanza = [join_tokens(line) for line in takewhile(bool, reversed(context.song[-_CONTEXT_LINES:]))]
        cosines = self._embedder.embed_texts([*stanza, *map(" ".join, lines)]) @ self._theme_vector
        preceding, own = np.split(np.minimum(cosines, _MAX_THEME_COSINE), [len(stanza)])
        is_established = np.sort(preceding)[-2:].sum() >= _ESTABLISHED_THEME_TOTAL
        weight = _ESTABLISHED_THEME_WEIGHT if is_established else _INITIAL_THEME_WEIGHT
        return np.asarray(weight * self._config.strength * own)

    def _compute_surprisals(self, lines: Sequence[Segments], context: Context) -> list[float]:
        above = [join_tokens(line) for line in context.song if line]
        scorer = self._scorers.create_incremental_scorer(above, self._config.theme)
        prefixes = [[line[:end] for end in range(1, len(line) + 1)] for line in lines]
        distinct = list(dict.fromkeys(chain.from_iterable(prefixes)))
        costs = dict(zip(distinct, scorer.compute_surprisals(distinct), strict=True))
        return [
            sum(costs[prefix] for prefix in shorter)
            + (1 + _ENDING_WEIGHT) * (costs[line] + scorer.estimate_surprisal((*line, END_OF_LINE)))
            for *shorter, line in prefixes
        ]

    def _compute_penalty(self, fill: Sequence[str], gap: Gap, context: Context) -> float:
        language, words = self._vocabulary.language, list(map(normalize_word, fill))
        kept_words = set(words[:-1]) & set(map(normalize_word, gap.original.split()))
        stems = [language.get_stem(word) for word in words if language.is_content_word(word)]
        above = context.song[-_CONTEXT_LINES:]
        bigrams = {pair for line in above for pair in pairwise(normalize_word(word) for word, _ in line)}
        return (
            _KEPT_WORD_COST * sum(map(language.is_content_word, kept_words))
            + _REPEATED_BIGRAM_COST * (len(words) - 1 - len(set(pairwise(words)) - bigrams))
            + _REPEATED_STEM_COST * (len(stems) - len(set(stems)))
            + _CONJUNCTION_COST * words[1:].count("and")
            + compute_line_stress_cost([variants[0] for variants in language.pronounce_line(fill)], gap.pattern.symbols)
            + _RARITY_DISCOUNT * sum(map(self._get_log_frequency, words))
        )

    def _get_log_frequency(self, word: str) -> float:
        entry_ids, frequencies = self._vocabulary.get_entry_ids(word), self._vocabulary.frequency
        return float(frequencies[entry_ids[0]] if len(entry_ids) else frequencies.min())
