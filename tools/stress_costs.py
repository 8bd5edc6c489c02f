"""Fit the verifier's stress costs and its limit, for `prosody/stress.py`.

    python -m tools.stress_costs SCANNED_TRAIN.tsv.gz --underlay DIRECTORY... --hymns OPEN_HYMNAL --shuffled-rate 0.4

The costs are the weights of a logistic regression that separates lines from shuffles of their own words, on the same
pattern. The limit is then the highest at which at most `--shuffled-rate` of shuffled hymn lines pass against their
first verse. It uses the costs in `prosody/stress.py`, so run the tool again after changing them. The songs that
`versebeat.eval.melody.list_songs` holds out are never read.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from pathlib import Path

import numpy as np

from versebeat.eval.hymns import list_verse_pairs, read_hymn
from versebeat.eval.melody import list_songs
from versebeat.eval.pronunciation import read_scanned_lines
from versebeat.lyrics.rhythm import list_spoken_patterns, match_pattern
from versebeat.melody.own_lyrics import join_lyrics
from versebeat.melody.reading import open_tune
from versebeat.prosody.english.lexicon import get_default_lexicon
from versebeat.prosody.language import get_language
from versebeat.prosody.stress import MISMATCH_COSTS, compute_mismatch_cost, get_max_stress_cost, iter_mismatches
from versebeat.prosody.tokenization import split_words
from versebeat.utils.errors import InputError

FEATURES = [name for name in MISMATCH_COSTS if name not in ("", "clash")]
_SHUFFLE_COUNT = 10
_L2_PENALTY = 1.0
_NEWTON_STEPS = 25
_COST_STEP = 0.25


def read_underlay(directory: Path) -> Iterator[tuple[str, str]]:
    """Yield the text and the tune's stress pattern of each line of the development songs in `directory`."""
    for path in list_songs(directory, "development"):
        try:
            tune = open_tune(path)
        except InputError as error:
            print(f"skipped {path.name}: {error}")
            continue
        for start, end in tune.lines:
            if all(syllable.lyric for syllable in tune.syllables[start:end]):
                yield join_lyrics(tune.syllables[start:end]), tune.get_pattern(start, end).symbols


def fit_costs(lines: Iterable[tuple[str, str]]) -> dict[str, float]:
    """Return the cost of each of `FEATURES`, from `lines` of text and stress symbols.

    A line or shuffle is skipped if its likeliest pronunciation has another length than its symbols, or a clash.
    """
    rng, rows, labels = random.Random(0), [], []
    for text, symbols in dict.fromkeys(lines):
        words = [variants[0] for variants in get_language().pronounce_line(split_words(text))]
        if sum(word.syllable_count for word in words) != len(symbols):
            continue
        for order in [words, *(rng.sample(words, len(words)) for _ in range(_SHUFFLE_COUNT))]:
            counts = Counter(iter_mismatches(order, symbols))
            if not counts["clash"]:
                # The last three features absorb the line's length, and are not costs.
                rows.append([*(counts[name] for name in FEATURES), 1, len(symbols), symbols.count("?")])
                labels.append(order is not words)
    features, weights = np.array(rows, float), np.zeros(len(FEATURES) + 3)
    for _ in range(_NEWTON_STEPS):
        probabilities = 1 / (1 + np.exp(-features @ weights))
        hessian = features.T * (probabilities * (1 - probabilities)) @ features + _L2_PENALTY * np.eye(len(weights))
        weights -= np.linalg.solve(hessian, features.T @ (probabilities - labels) + _L2_PENALTY * weights)
    steps = np.maximum(np.round(weights / _COST_STEP), 1)  # A mismatch is never free.
    return dict(zip(FEATURES, (steps * _COST_STEP).tolist(), strict=False))


def fit_limit(pairs: Sequence[tuple[str, str]], shuffled_rate: float) -> float:
    """Return the highest cost per ten syllables at which at most `shuffled_rate` of shuffles pass, for line `pairs`."""
    english, rng, thresholds = get_language(), random.Random(0), []
    for text, reference_text in pairs:
        variants, reference = (english.pronounce_line(split_words(line)) for line in (text, reference_text))
        patterns = list_spoken_patterns(reference, english)
        own_cost = compute_mismatch_cost([word[0] for word in reference], patterns[0].symbols)
        for _ in range(_SHUFFLE_COUNT):
            shuffled = rng.sample(variants, len(variants))
            matches = [(match_pattern(shuffled, pattern), pattern.symbols) for pattern in patterns]
            cost = min((compute_mismatch_cost(*match) for match in matches if match[0]), default=inf)
            thresholds.append(0.0 if cost <= own_cost else cost / get_max_stress_cost(len(patterns[0].symbols), 1.0))
    limits = np.arange(0, 20, _COST_STEP).tolist()
    return max((limit for limit in limits if np.mean(np.array(thresholds) <= limit) <= shuffled_rate), default=0.0)


def main() -> None:
    """Print the costs and the limit."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scanned", type=Path, help="the training split of scanned verse")
    parser.add_argument("--underlay", type=Path, nargs="+", required=True, help="directories of tunes with words")
    parser.add_argument("--hymns", type=Path, required=True, help="a directory of the Open Hymnal's ABC files")
    parser.add_argument("--shuffled-rate", type=float, required=True, help="the fraction of shuffles that may pass")
    arguments = parser.parse_args()
    scanned = [
        (" ".join(word for word, _ in line), "".join(stress for _, stress in line))
        for line in read_scanned_lines(arguments.scanned, get_default_lexicon())
    ]
    underlay = [line for directory in arguments.underlay for line in read_underlay(directory)]
    for name, cost in fit_costs(scanned + underlay).items():
        print(f"{name}: {cost}")
    pairs = list_verse_pairs([read_hymn(path) for path in list_songs(arguments.hymns, "development")])
    print(f"limit per ten syllables: {fit_limit(pairs, arguments.shuffled_rate)}")


if __name__ == "__main__":
    main()
