"""Suggestions for a pattern that no words can fill."""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from versebeat.modeling.decoding.vocabulary import Vocabulary
from versebeat.prosody.patterns import Pattern
from versebeat.utils.diversity import deduplicate_by_key

_SUGGESTION_COUNT = 3
# These only bound the search time.
_COMMON_PATTERN_COUNT, _MAX_SEGMENT_LENGTH, _BEAM_WIDTH = 40, 8, 24


class _Tiling(NamedTuple):
    """Concatenated word patterns, their edit distance from the requested prefix, and their negative log frequency."""

    edit_count: int
    rarity: float
    symbols: str


def find_nearest_patterns(vocabulary: Vocabulary, pattern: Pattern) -> list[str]:
    """Return the fillable beat or CV patterns closest to `pattern`, ordered by edit distance, then word frequency."""
    groups = vocabulary.group_by_pattern(pattern.kind)
    rarity = {symbols: -float(np.logaddexp.reduce(vocabulary.frequency[ids])) for symbols, ids in groups.items()}
    common = sorted(rarity, key=rarity.__getitem__)[:_COMMON_PATTERN_COUNT]
    beams = [[_Tiling(0, 0.0, "")]]  # Indexed by prefix length.
    for end in range(1, len(pattern.symbols) + 1):
        candidates = [tiling._replace(edit_count=tiling.edit_count + 1) for tiling in beams[-1]]
        for start in range(max(0, end - _MAX_SEGMENT_LENGTH), end):
            segment = pattern.symbols[start:end]
            for symbols in [*common, segment] if segment in rarity else common:
                distance = Levenshtein.distance(segment, symbols)
                candidates += [
                    _Tiling(prefix.edit_count + distance, prefix.rarity + rarity[symbols], prefix.symbols + symbols)
                    for prefix in beams[start]
                ]
        beams.append(deduplicate_by_key(sorted(candidates)[:_BEAM_WIDTH], lambda tiling: tiling.symbols))
    return [tiling.symbols for tiling in beams[-1] if tiling.symbols not in ("", pattern.symbols)][:_SUGGESTION_COUNT]
