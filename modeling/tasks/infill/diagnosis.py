"""Explaining why a gap cannot be filled, and what would work."""

import numpy as np

from versebeat.lyrics.gaps import Gap, RhymeTarget
from versebeat.modeling.decoding.lattice import Lattice
from versebeat.modeling.decoding.nearest_patterns import find_nearest_patterns
from versebeat.modeling.tasks.infill.requests import EntryFills, RequestBuilder
from versebeat.modeling.tasks.infill.vocabulary_bias import VocabularyBias
from versebeat.prosody.tokenization import normalize_word
from versebeat.utils.errors import UnfillableError

_MAX_EXAMPLES = 3


def explain_failure(builder: RequestBuilder, gap_index: int, previous: EntryFills) -> UnfillableError:
    """Name the first constraint that fails, for a gap and the later gaps that must rhyme with it."""
    gap, partners = builder.template.gaps[gap_index], builder.list_partners(gap_index)
    for one in (gap, *partners):
        if cause := _explain_rhythm_failure(one, builder.bias):
            return UnfillableError(cause)

    def can_rhyme(variant: Gap) -> bool:
        final_bias = builder.rhyme_bias.compute_bias(variant, builder.list_targets(gap_index, previous), partners)
        return bool(Lattice(builder.vocabulary, gap.pattern, builder.bias.compute_bias(gap.pattern), final_bias))

    if can_rhyme(gap):
        if word := " ".join(gap.required_words):
            return UnfillableError(f"{gap} cannot contain {word!r} in that line and keep any required rhyme")
        return UnfillableError(f"the words that fit {gap} would be pronounced in another sense in that line")
    can_nearly_rhyme = can_rhyme(gap._replace(allows_near_rhyme=True))
    advice = f"; near={gap.rhyme_target or gap.rhyme_label} would work" if can_nearly_rhyme else ""
    if target := gap.rhyme_target:
        examples = _describe_rhymes(gap, target, builder.bias)
        return UnfillableError(f"{gap} cannot rhyme with {str(target)!r}: {examples}{advice}")
    return UnfillableError(
        f"{gap} cannot rhyme with the other gaps labelled {gap.rhyme_label}: too few words share a rhyme and fit them"
        f" all; end their patterns alike, or give the label to fewer{advice}"
    )


def _explain_rhythm_failure(gap: Gap, vocabulary_bias: VocabularyBias) -> str:
    """Return why `gap` cannot be filled even with no rhyme, or an empty string if it can."""
    vocabulary, bias = vocabulary_bias.vocabulary, vocabulary_bias.compute_bias(gap.pattern)
    if not Lattice(vocabulary, gap.pattern, np.zeros(len(vocabulary))):
        nearest = ", ".join(f"<{symbols}>" for symbols in find_nearest_patterns(vocabulary, gap.pattern))
        return f"no words fit the rhythm of {gap}; the nearest that can be filled: {nearest}"
    if not Lattice(vocabulary, gap.pattern, bias):
        return f"only banned words fit the rhythm of {gap}: remove a ban"
    for word in gap.required_words:
        entry_ids = vocabulary.get_entry_ids(normalize_word(word))
        if not np.isfinite(bias[entry_ids]).any():
            return f"{gap} cannot contain {word!r}, which is banned or blocklisted"
        if not Lattice(vocabulary, gap.pattern, bias, None, [entry_ids]):
            shape = getattr(vocabulary.get_pronunciation(entry_ids[0]), gap.pattern.kind)
            return f"{gap} has no position for {word!r}, which needs <{shape}> somewhere in the pattern"
    return ""


def _describe_rhymes(gap: Gap, target: RhymeTarget, vocabulary_bias: VocabularyBias) -> str:
    """List the most frequent rhyme for `target` in each rhythm, so that the user can end the pattern with one."""
    vocabulary, bias = vocabulary_bias.vocabulary, vocabulary_bias.compute_bias(gap.pattern)
    entry_ids, _ = vocabulary.find_rhymes(target.pronunciations, near=gap.allows_near_rhyme)
    examples: dict[str, str] = {}
    for entry_id in entry_ids[np.argsort(vocabulary.cost[entry_ids] - vocabulary.frequency[entry_ids], kind="stable")]:
        if vocabulary.normalized_words[entry_id] != target.words[-1] and np.isfinite(bias[entry_id]):
            shape = getattr(vocabulary.get_pronunciation(entry_id), gap.pattern.kind)
            examples.setdefault(shape, vocabulary.words[entry_id])
    if not examples:
        return "no allowed word does"
    listed = ", ".join(f"<{shape}> ({word})" for shape, word in list(examples.items())[:_MAX_EXAMPLES])
    return f"its rhymes need a pattern that ends in {listed}"
