"""Agreement of our pronunciations with the beat patterns in the first paper's table."""

from itertools import compress
from pathlib import Path

from versebeat.eval.infill_items import read_items
from versebeat.eval.proportions import Proportions, compute_proportion
from versebeat.prosody.alignment import compute_beats, score_alignment
from versebeat.prosody.english.lexicon import load_lexicon_entries
from versebeat.prosody.tokenization import normalize_word, split_words


def score_beats(path: Path) -> Proportions:
    """Score the original words and any predictions in the table at `path` against its patterns."""
    items = read_items(path)
    answers, patterns = [item.answer for item in items], [item.pattern for item in items]
    exact = [bool(score) for score in score_alignment(answers, patterns)["exact"]]
    default_matches = [actual == expected for actual, expected in zip(compute_beats(answers), patterns, strict=True)]
    is_known = [all(normalize_word(word) in load_lexicon_entries() for word in split_words(text)) for text in answers]
    predicted = score_alignment([item.prediction or "" for item in items], patterns)["exact"]
    return {
        "poets' listed words that can be sung to the beat": compute_proportion(compress(exact, is_known)),
        "poets' listed words whose likeliest reading has it": compute_proportion(compress(default_matches, is_known)),
        "the metric, on all the poets' words": compute_proportion(exact),
        "the metric, on the table's predictions": compute_proportion(map(bool, predicted)),
    }
