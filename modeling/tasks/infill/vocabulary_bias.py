"""The additive bias on the vocabulary for one text: register, theme, names, bans and repetition."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from versebeat.lyrics.gaps import Gap
from versebeat.lyrics.sheet import GAP
from versebeat.lyrics.template import Template
from versebeat.modeling.backends.embedding import SentenceEmbedder
from versebeat.modeling.decoding.context import Context, collect_context_words
from versebeat.modeling.decoding.lattice import Fill
from versebeat.modeling.decoding.scorer import MAX_SHORT_GAP_SYLLABLES
from versebeat.modeling.decoding.scorers.registry import ScorerRegistry
from versebeat.modeling.decoding.vocabulary import ARCHAIC_SCORE, POETIC_SCORE, FloatArray, Vocabulary, load_vocabulary
from versebeat.modeling.tasks.config import REGISTERS, InfillConfig
from versebeat.modeling.theme import ThemeSimilarity
from versebeat.prosody.language import Language
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.tokenization import normalize_word, split_normalized_words, split_words

# Costs and bonuses are in nats. All were set by hand on the tuning requests.
# At three archaism scores: a word's cost in a modern text, and its weight as evidence that a text is archaic.
_ARCHAISM_SCORES, _ARCHAISM_COSTS, _ARCHAISM_WEIGHTS = (2.5, POETIC_SCORE, ARCHAIC_SCORE), (0, 2, 6), (0, 0.6, 1.5)
_ARCHAIC_EVIDENCE, _ARCHAIC_EVIDENCE_PER_WORD = 0.8, 0.06
# These are smaller than the scorers' penalty for an ungrammatical word.
_THEME_BONUS, _LONG_GAP_THEME_BONUS = 4.5, 3.0
_REPETITION_COST, _WRONG_ARTICLE_COST, _UNRELATED_NAME_COST = 2.5, 12.0, 3.0
_WORD_BONUS = 2.0
"""Offsets the preference of a language model for filling a long gap with a few long words."""
_MAX_SAMPLED_LINES, _MAX_NAMES = 200, 50


class VocabularyBias:
    """The vocabulary for `template`, extended by its names and required words, and the bias on each entry."""

    def __init__(self, template: Template, config: InfillConfig, registry: ScorerRegistry) -> None:
        self.language, lines = template.language, [line.text for line in template.lines]
        base = load_vocabulary(self.language)
        names = [name for name in _find_names(lines)[:_MAX_NAMES] if _can_fit_gap(name, template.gaps, self.language)]
        own_words = [*(word for gap in template.gaps for word in gap.required_words), *names]
        new_words = tuple(word for word in own_words if not len(base.get_entry_ids(normalize_word(word))))
        self.vocabulary = vocabulary = _extend_vocabulary(base, new_words)
        archaism = REGISTERS[config.register]
        self._archaism = _estimate_archaism(lines, vocabulary) if archaism is None else archaism
        self._banned_ids = self.find_entry_ids(list(template.banned_words))
        self._name_costs = _UNRELATED_NAME_COST * vocabulary.is_name
        self._name_costs[self.find_entry_ids(own_words)] = 0.0
        self._theme_scores: FloatArray | None = None
        if config.theme and config.strength:
            similarity = get_theme_similarity(registry.load_embedder(config.theme_model), base)
            similarities = np.zeros(len(vocabulary.spellings))
            similarities[: len(base.spellings)] = np.minimum(similarity.compute_similarities(config.theme), 1.0)
            self._theme_scores = config.strength * similarities[vocabulary.spelling_ids] * vocabulary.is_content

    def find_entry_ids(self, words: Sequence[str]) -> list[int]:
        """Return the ids of all entries for `words`."""
        return [entry_id for word in words for entry_id in self.vocabulary.get_entry_ids(normalize_word(word)).tolist()]

    def compute_bias(
        self, pattern: Pattern, context: Context | None = None, used_ids: Sequence[int] = ()
    ) -> FloatArray:
        """Return the bias for a gap, which penalizes the content words in `used_ids` and those around a long gap."""
        vocabulary, is_long = self.vocabulary, pattern.syllable_count > MAX_SHORT_GAP_SYLLABLES
        bias = _compute_archaism_costs(vocabulary) * (self._archaism - 1) - self._name_costs
        if is_long:
            bias += _WORD_BONUS
        nearby_ids = self.find_entry_ids(list(collect_context_words(context))) if context else []
        if self._theme_scores is not None:
            bonuses = self._theme_scores * _get_theme_weight(pattern)
            bonuses[[*used_ids, *nearby_ids]] = 0.0
            bias += bonuses
        repeated = np.array([*used_ids, *nearby_ids] if is_long else used_ids, dtype=int)
        repeated_stems = vocabulary.stem_ids[repeated[vocabulary.is_content[repeated]]]
        bias[np.isin(vocabulary.stem_ids, repeated_stems)] -= _REPETITION_COST
        bias[self._banned_ids] = -np.inf
        return np.asarray(bias)

    def compute_penalty(self, context: Context, pattern: Pattern, entry_ids: Fill) -> float:
        """Return the cost of a whole fill: a wrong `a` or `an`, and the theme bonus of all its words but one."""
        words = [self.vocabulary.normalized_words[entry_id] for entry_id in entry_ids]
        pronunciations = [self.vocabulary.get_pronunciation(entry_id) for entry_id in entry_ids]
        pairs = list(zip(words, pronunciations[1:], strict=False))
        if context.left and not context.left[-1].pause:
            pairs.append((normalize_word(context.left[-1].word), pronunciations[0]))
        if context.right and not context.pause and context.right[0].word != GAP:
            next_variants = self.language.get_known_variants(context.right[0].word)
            pairs += [(words[-1], following) for following in next_variants[:1]]
        cost = _WRONG_ARTICLE_COST * sum(not self.language.can_follow(*pair) for pair in pairs)
        if self._theme_scores is not None and len(entry_ids) > 1:
            bonuses = self._theme_scores[list(entry_ids)] * _get_theme_weight(pattern)
            cost += bonuses.sum() - bonuses.max()
        return float(cost)


@lru_cache(maxsize=2)
def get_theme_similarity(embedder: SentenceEmbedder, vocabulary: Vocabulary) -> ThemeSimilarity:
    """Return the theme similarity over `vocabulary`, which embeds all its words on first use."""
    return ThemeSimilarity(embedder, [spelling.lower() for spelling in vocabulary.spellings])


def _get_theme_weight(pattern: Pattern) -> float:
    return _LONG_GAP_THEME_BONUS if pattern.syllable_count > MAX_SHORT_GAP_SYLLABLES else _THEME_BONUS


def _estimate_archaism(lines: Sequence[str], vocabulary: Vocabulary) -> float:
    """Return the density of archaic words in `lines`, from 0.0 (modern) to 1.0 (archaic)."""
    sample = lines[:: len(lines) // _MAX_SAMPLED_LINES + 1]
    words = [word for line in sample for word in split_normalized_words(line)]
    scores = [vocabulary.archaism_scores[ids[0]] for ids in map(vocabulary.get_entry_ids, words) if len(ids)]
    evidence = np.interp(scores, _ARCHAISM_SCORES, _ARCHAISM_WEIGHTS).sum()
    return min(1.0, float(evidence) / (_ARCHAIC_EVIDENCE + _ARCHAIC_EVIDENCE_PER_WORD * len(words)))


@lru_cache(maxsize=8)
def _compute_archaism_costs(vocabulary: Vocabulary) -> FloatArray:
    return np.interp(vocabulary.archaism_scores, _ARCHAISM_SCORES, _ARCHAISM_COSTS)


def _find_names(lines: Sequence[str]) -> list[str]:
    """Return the words that are capitalized inside a line in which other words are not."""
    names: dict[str, None] = {}
    for line in lines:
        words = split_words(line)[1:]
        if any(word.islower() for word in words):
            names |= dict.fromkeys(word for word in words if word[0].isupper() and word[1:].islower())
    return list(names)


def _can_fit_gap(word: str, gaps: Sequence[Gap], language: Language) -> bool:
    """Return whether some gap could take `word`. Extending the vocabulary makes every scorer index it again."""
    patterns = [gap.pattern for gap in gaps]
    if any(pattern.kind == "stress" for pattern in patterns):
        return True
    variants = language.get_variants(word)
    return any(getattr(variant, pattern.kind) in pattern.symbols for variant in variants for pattern in patterns)


@lru_cache(maxsize=4)
def _extend_vocabulary(vocabulary: Vocabulary, words: tuple[str, ...]) -> Vocabulary:
    return vocabulary.copy_with_words(words) if words else vocabulary
