"""Train the shipped grammar models.

python -m tools.grammar suffixes MORPHOBR.dict.gz ...
python -m tools.grammar en TRAIN.conllu.gz
python -m tools.grammar pt TRAIN.conllu.gz

The Portuguese tagger reads the suffix model, so train that first.
"""

import gzip
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from versebeat.prosody.grammar.gzip_json import DATA_DIRECTORY, write_gzip_json
from versebeat.prosody.grammar.morphology import CONTENT_TAGS, list_suffixes
from versebeat.prosody.grammar.tagger import extract_history_features, extract_word_features
from versebeat.prosody.grammar.treebank import Token, read_treebank

_TAGS = {"N": "NOUN", "A": "ADJ", "V": "VERB"}
_DEGREES = {"DIM", "AUG", "SUPER"}
# The training constants were set by hand.
_DROPOUT = 0.3
_LEARNING_RATE = 0.25
_BATCH_SIZE = 256
_MIN_WEIGHT = 0.04
# A missed content word is never rewritten, while lists of names and function words catch most false ones.
_CONTENT_TAG_BIAS = 0.75


def read_morphobr(paths: Iterable[str], vocabulary: Mapping[str, float]) -> dict[str, set[str]]:
    """Return the analyses of the words in `vocabulary`. A form with no gender or number gets both values."""
    analyses: defaultdict[str, set[str]] = defaultdict(set)
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for line in lines:
                form, _, analysis = line.strip().partition("\t")
                if form in vocabulary:
                    analyses[form] |= _expand_analysis(
                        [part for part in analysis.split("+")[1:] if part not in _DEGREES]
                    )
    return analyses


def _expand_analysis(parts: list[str]) -> set[str]:
    if not parts or parts[0] not in _TAGS:
        return set()
    if parts[0] == "V":
        return {
            "VERB+INF"
            if parts[1] == "INF" and "PL" not in parts and "2" not in parts
            else "VERB+" + "+".join(parts[1:])
        }
    genders = [gender for gender in ("M", "F") if gender in parts] or ["M", "F"]
    grammatical_numbers = [number for number in ("SG", "PL") if number in parts] or ["SG", "PL"]
    return {f"{_TAGS[parts[0]]}+{gender}+{number}" for gender in genders for number in grammatical_numbers}


def train_suffixes(lexicon: Mapping[str, set[str]], frequencies: Mapping[str, float]) -> dict[str, str]:
    """Learn a decision list of each suffix's most probable analyses, omitting those that a shorter suffix implies."""
    votes: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for word, analyses in sorted(lexicon.items()):
        for suffix in list_suffixes(word):
            votes[suffix][" ".join(sorted(analyses))] += frequencies[word] ** 0.5
    best = {suffix: max(labels, key=labels.__getitem__) for suffix, labels in votes.items()}
    classes = defaultdict(list)
    for suffix in sorted(best, key=lambda suffix: suffix[::-1]):
        if best[suffix] != best.get(suffix[1:]):
            classes[best[suffix]].append(suffix)
    return {label: " ".join(suffix_list) for label, suffix_list in classes.items()}


def train_tagger(sentences: Sequence[Sequence[Token]], language: str, epochs: int = 8) -> dict[str, dict[str, int]]:
    """Return the weights of a logistic regression in hundredths, pruning those up to `_MIN_WEIGHT`."""
    rows = []
    for sentence in sentences:
        tags = ["", ""]
        for features, token in zip(
            extract_word_features([token.text for token in sentence], language), sentence, strict=True
        ):
            rows.append(features + extract_history_features(features, tags))
            tags.append(token.tag)
    names = ["", *(name for name, count in Counter(chain.from_iterable(rows)).items() if count > 1)]
    feature_ids = {name: index for index, name in enumerate(names)}
    classes, labels = np.unique([token.tag for sentence in sentences for token in sentence], return_inverse=True)
    weights = fit_weights(
        np.array([[feature_ids.get(name, 0) for name in row] for row in rows]), labels, len(names), epochs
    )
    weights[feature_ids["bias"], np.isin(classes, CONTENT_TAGS)] += _CONTENT_TAG_BIAS
    table: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for name, tag in zip(*np.nonzero(abs(weights) > _MIN_WEIGHT), strict=True):
        table[names[name]][str(classes[tag])] = round(100 * float(weights[name, tag]))
    return table


def fit_weights(rows: np.ndarray, labels: np.ndarray, feature_count: int, epochs: int) -> np.ndarray:
    """Fit a softmax regression with Adagrad. Feature id 0 is padding; dropout makes rare words rely on suffixes."""
    weights, squared_gradients = np.zeros((feature_count, labels.max() + 1), np.float32), np.full(feature_count, 0.01)
    rng = np.random.default_rng(0)
    for _ in range(epochs):
        for batch in np.array_split(rng.permutation(len(rows)), len(rows) // _BATCH_SIZE + 1):
            active = rows[batch] * (rng.random(rows[batch].shape) > _DROPOUT)
            scores = weights[active].sum(1)
            errors = np.exp(scores - scores.max(1, keepdims=True))
            errors /= errors.sum(1, keepdims=True)
            errors[np.arange(len(batch)), labels[batch]] -= 1
            active_ids, inverse = np.unique(active.ravel(), return_inverse=True)
            gradients = np.stack([np.bincount(inverse, column.repeat(active.shape[1])) for column in errors.T], 1)
            squared_gradients[active_ids] += (gradients**2).sum(1)
            weights[active_ids] -= _LEARNING_RATE * gradients / np.sqrt(squared_gradients[active_ids, None])
            weights[0] = 0
    return weights * (1 - _DROPOUT)


def main(model: str, *paths: str) -> None:
    """Train one model and write it into the package."""
    if model == "suffixes":
        from wordfreq import get_frequency_dict

        frequencies = get_frequency_dict("pt")
        write_gzip_json(
            DATA_DIRECTORY / "suffixes-pt.json.gz", train_suffixes(read_morphobr(paths, frequencies), frequencies)
        )
    else:
        sentences = [sentence for path in paths for sentence in read_treebank(path)]
        write_gzip_json(DATA_DIRECTORY / f"tagger-{model}.json.gz", train_tagger(sentences, model))


if __name__ == "__main__":
    main(*sys.argv[1:])
