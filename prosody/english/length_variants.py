"""Syllable-count variants of a normalized word: `fire` has one syllable or two, `memory` two or three."""

import re
from collections.abc import Iterator

from versebeat.prosody.english.phonology import Phonemes, count_syllables, get_stress_levels

# Costs in nats, set by hand: the variant is sung about one time in three, seven or twenty.
COMMON_COST, OCCASIONAL_COST, RARE_COST = 1.0, 2.0, 3.0

_VOWEL = "[AEIOU][A-Z]"
_WEAK_VOWEL = rf"{_VOWEL}0|IY2$|IH2"
_CONSONANT = r"\b[A-Z]+\b"
_STRESSED_SYLLABLE = rf"({_VOWEL}[12](?: {_CONSONANT})+)"
_SYNCOPE_RULES = [
    (re.compile(pattern), replacement, cost)
    for pattern, replacement, cost in [
        (r"((?:AY|AW)[12]) ER0", r"\1 R", COMMON_COST),  # fire, flower
        (r"((?:OY|OW|UW|IY|EY)[12]) ER0", r"\1 R", RARE_COST),  # lower
        (rf"{_STRESSED_SYLLABLE} ER0(?= {_WEAK_VOWEL})", r"\1 R", COMMON_COST),  # memory
        (rf"{_STRESSED_SYLLABLE} (?:Y )?(?:AH|IH)0(?= [LNR] (?:{_WEAK_VOWEL}))", r"\1", OCCASIONAL_COST),  # opening
        (rf"{_STRESSED_SYLLABLE} IY[02](?= (?:{_WEAK_VOWEL}))", r"\1 Y", COMMON_COST),  # glorious
        (rf"{_STRESSED_SYLLABLE}(?: Y)? (?:UW|OW)0(?: W)?(?= (?:{_WEAK_VOWEL}))", r"\1 W", OCCASIONAL_COST),  # virtuous
        (r"((?:EH|IH|IY)[12] V|R IH1 Z) (?:AH|IH)0(?= N\b)", r"\1", OCCASIONAL_COST),  # heaven, risen
        (rf"({_VOWEL}[12])(?: W)? AH0(?= L\b| {_CONSONANT} {_VOWEL})", r"\1", OCCASIONAL_COST),  # cruel, diamond
        (r"(IY1) IH0(?= NG)", r"\1", RARE_COST),  # being
    ]
]
# A syllable is added only where the spelling has two vowels, or ends like `fire`.
_EPENTHESIS_RULES = [
    (re.compile(spelling_pattern), re.compile(pattern), replacement, cost)
    for spelling_pattern, pattern, replacement, cost in [
        ("[iy]r|our", r"((?:AY|AW)[12]) R\b", r"\1 ER0", COMMON_COST),  # desire
        ("^(?:un|sur)?real|deal[a-z]|ideal|ial|uel", r"((?:IY|AY|UW)[12]) L\b", r"\1 AH0 L", OCCASIONAL_COST),  # real
        ("^(?:dia|via|vio|dio)", rf"(AY1) ([ML] {_VOWEL})", r"\1 AH0 \2", OCCASIONAL_COST),  # diamond
        (
            "[^aeiou][aeou]r[aeiouy]",
            rf"{_STRESSED_SYLLABLE} R(?= (?:AH|IH|IY)0)",
            r"\1 ER0",
            OCCASIONAL_COST,
        ),  # several
    ]
]
_USUALLY_SHORT = re.compile(
    r"every|differen|several|favou?rit|interest|camera|chocolate|average|separate|desperate|temperature|restaurant"
    r"|.*(?:[iy]re[sd]?|our(?:s|ed|ly|sel.*)?)$"
)


def generate_length_variants(word: str, entries: list[Phonemes]) -> list[tuple[Phonemes, float]]:
    """Return the variants of the lexicon `entries` for one sense of `word` with their costs, the most likely first.

    >>> [" ".join(variant) for variant, _ in generate_length_variants("every", [tuple("EH1 V ER0 IY0".split())])]
    ['EH1 V R IY0', 'EH1 V ER0 IY0']
    """
    first = entries[0]
    if len(entries) == 1 and not any(phoneme[-1] == "0" or phoneme in ("R", "L") for phoneme in first):
        return [(first, 0.0)]  # No rule applies.
    costs = dict.fromkeys(entries, COMMON_COST) | {first: 0.0}
    for variant, cost in _apply_variant_rules(word, " ".join(first)):
        costs.setdefault(tuple(variant.split()), cost)
    if len(costs) == 1:
        return [(first, 0.0)]
    shorter = [variant for variant in costs if count_syllables(variant) < count_syllables(first)]
    if shorter and _USUALLY_SHORT.match(word):
        costs[first], costs[shorter[0]] = COMMON_COST, 0.0
    distinct: dict[tuple[int, int, Phonemes], tuple[Phonemes, float]] = {}
    for phonemes, cost in sorted(costs.items(), key=lambda item: item[1]):
        distinct.setdefault(_get_deduplication_key(phonemes), (phonemes, cost))
    return list(distinct.values())


def _apply_variant_rules(word: str, transcription: str) -> Iterator[tuple[str, float]]:
    for pattern, replacement, cost in _SYNCOPE_RULES:
        if pattern.search(transcription):
            yield pattern.sub(replacement, transcription, 1), cost
    for spelling_pattern, pattern, replacement, cost in _EPENTHESIS_RULES:
        if spelling_pattern.search(word):
            yield pattern.sub(replacement, transcription, 1), cost


def _get_deduplication_key(phonemes: Phonemes) -> tuple[int, int, Phonemes]:
    """Return the syllable count, the primary stress index, and the phonemes from that stress on, less weak vowels."""
    levels = get_stress_levels(phonemes)
    start = next((index for index, phoneme in enumerate(phonemes) if phoneme.endswith("1")), 0)
    return len(levels), levels.find("1"), tuple(phoneme for phoneme in phonemes[start:] if not phoneme.endswith("0"))
