"""The bias on a gap's last word, which enforces its rhymes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from versebeat.lyrics.gaps import Gap, RhymeTarget
from versebeat.lyrics.template import Fills, Template
from versebeat.lyrics.verifier import list_rhyming_lines, pronounce_line_ending
from versebeat.modeling.decoding.lattice import Lattice
from versebeat.modeling.decoding.vocabulary import FloatArray
from versebeat.modeling.tasks.infill.vocabulary_bias import VocabularyBias
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.tokenization import normalize_word

# Costs are in nats, and were set by hand.
_WEAK_ENDING_COST, _IDENTICAL_SOUND_COST, _MAX_NEAR_RHYME_COST = 4.0, 4.0, 4.0
_LOOKAHEAD_WEIGHT = 0.6
_SUFFICIENT_RHYME_LOG_SHARE = -7.0
"""A word whose rhymes have this log frequency in total gets no lookahead penalty."""
_LINE_END_RARITY_WEIGHT = 0.5  # For a word that is rarer at the end of a line than elsewhere.
_RHYME_WINDOW_LINES = 4


class RhymeBias:
    """Computes a bias that is minus infinity unless a word rhymes, and leaves a rhyme for later gaps of its label."""

    def __init__(self, bias: VocabularyBias) -> None:
        self._bias, self._vocabulary = bias, bias.vocabulary
        self._final_words: dict[Pattern, NDArray[np.bool_]] = {}

    def compute_bias(self, gap: Gap, targets: Sequence[RhymeTarget], partners: Sequence[Gap] = ()) -> FloatArray:
        """Return the bias for a gap that must rhyme with `targets`, and with the later gaps `partners`."""
        vocabulary, bias = self._vocabulary, np.zeros(len(self._vocabulary))
        if not targets and not partners:
            return bias
        bias[~vocabulary.is_content] = -_WEAK_ENDING_COST
        if gap.pattern.symbols.endswith("x"):  # A rhyme on a final stress is lost in a weak position.
            for stress_classes, entry_ids in vocabulary.group_by_pattern("stress").items():
                if stress_classes[-1] in "sm":
                    bias[entry_ids] = -_WEAK_ENDING_COST
        for target in targets:
            entry_ids, closeness = vocabulary.find_rhymes(target.pronunciations, near=gap.allows_near_rhyme)
            target_bias = np.full(len(vocabulary), -np.inf)
            is_identical = vocabulary.detect_identical_rhymes(entry_ids, target.pronunciations[-1][0])
            target_bias[entry_ids] = _MAX_NEAR_RHYME_COST * (closeness - 1) - _IDENTICAL_SOUND_COST * is_identical
            bias += target_bias
            bias[vocabulary.get_entry_ids(target.words[-1])] = 0.0 if target.allows_same_word else -np.inf
        return bias + self._compute_lookahead(gap, np.isfinite(bias), partners) if partners else bias

    def compute_scheme_bias(self, template: Template, fills: Fills, gap: Gap, *, has_target: bool) -> FloatArray:
        """Return the bias that keeps the original's rhyme scheme: no new rhyme, and no partner's last word again."""
        vocabulary, bias = self._vocabulary, np.zeros(len(self._vocabulary))
        original, scheme = template.form, template.form.scheme
        partners = list_rhyming_lines(template, original, fills, gap.line)
        if has_target:
            bias += _LINE_END_RARITY_WEIGHT * np.minimum(vocabulary.line_end_frequency - vocabulary.frequency, 0)
        elif any(span.end == original.get_lead_words(line)[-1].end for line, span in gap.occurrences):
            for line in [line for line in original.words if line < gap.line][-_RHYME_WINDOW_LINES:]:
                if not (line in scheme and gap.line in scheme and scheme[line].label == scheme[gap.line].label):
                    ending = pronounce_line_ending(template, original, fills, line)
                    bias[vocabulary.find_rhymes(ending.variants)[0]] = -np.inf
        for line in partners if gap.rhyme_target or gap.rhyme_label else ():
            word = normalize_word(pronounce_line_ending(template, original, fills, line).words[-1])
            if not gap.rhyme_target or word != gap.rhyme_target.words[-1]:
                bias[vocabulary.get_entry_ids(word)] = -np.inf
        return bias

    def _compute_lookahead(self, gap: Gap, is_available: NDArray[np.bool_], partners: Sequence[Gap]) -> FloatArray:
        """Favour words with many frequent rhymes, and exclude those with too few for all `partners`."""
        vocabulary = self._vocabulary
        classes = vocabulary.get_rhyme_classes(near=gap.allows_near_rhyme)
        shares = np.exp(vocabulary.frequency + self._bias.compute_bias(gap.pattern)) * vocabulary.is_content
        _, word_ids = np.unique(classes * len(vocabulary.spellings) + vocabulary.spelling_ids, return_inverse=True)

        def sum_over_rhymes(values: NDArray[np.generic]) -> FloatArray:
            """Sum `values` over each entry's rhymes. A word's variants count once, and not as its own rhymes."""
            word_values = np.zeros(word_ids.max() + 1)
            np.maximum.at(word_values, word_ids, values.astype(float))
            word_classes = np.zeros(len(word_values), dtype=int)
            word_classes[word_ids] = classes
            return np.asarray(np.bincount(word_classes, word_values)[classes] - word_values[word_ids])

        scores, fits_any = np.zeros(len(classes)), np.zeros(len(classes), dtype=bool)
        for pattern, count in Counter(partner.pattern for partner in partners).items():
            fits = self._get_final_words(pattern) & is_available
            log_shares = np.log(np.maximum(sum_over_rhymes(shares * fits), 1e-9))
            penalties = _LOOKAHEAD_WEIGHT * np.minimum(log_shares - _SUFFICIENT_RHYME_LOG_SHARE, 0.0)
            scores = np.minimum(scores, np.where(sum_over_rhymes(fits) >= count, penalties, -np.inf))
            fits_any |= fits
        return np.where(sum_over_rhymes(fits_any) >= len(partners), scores, -np.inf)

    def _get_final_words(self, pattern: Pattern) -> NDArray[np.bool_]:
        if pattern not in self._final_words:
            lattice = Lattice(self._vocabulary, pattern, self._bias.compute_bias(pattern))
            is_final = np.isin(np.arange(len(self._vocabulary)), lattice.get_final_transitions()[1])
            self._final_words[pattern] = is_final & ~self._vocabulary.is_invalid_line_ending
        return self._final_words[pattern]
