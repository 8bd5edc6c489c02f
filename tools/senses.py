"""Train the heteronym disambiguator.

python -m tools.senses HOMOGRAPHS/train.tsv en_ewt-train.conllu.gz TEXT.jsonl.gz ...

Each TEXT has sentences or poems under `text`. The tagger labels a sample of their lines.
"""

import gzip
import json
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from tools.grammar import fit_weights
from versebeat.eval.heteronyms import NO_SENSE, HeteronymCase, read_homographs
from versebeat.prosody.english.disambiguation import MODEL_PATH, WEIGHT_SCALE, HeteronymDisambiguator
from versebeat.prosody.english.heteronyms import SENSE_TAGS
from versebeat.prosody.english.phonology import is_content_word
from versebeat.prosody.grammar.gzip_json import write_gzip_json
from versebeat.prosody.grammar.morphology import analyze_word
from versebeat.prosody.grammar.tagger import tag_sentence
from versebeat.prosody.grammar.treebank import read_treebank
from versebeat.prosody.tokenization import find_word_spans, normalize_word, split_words

LYRICS = Path(__file__).parent / "data" / "heteronym-lines.txt"

# All set by hand. They give 96.6% accuracy on a held-out fifth of the training sentences.
_LINES_PER_TEXT = 25_000
_SECOND_TAG_SHARE = 0.15
_MIN_COUNT = 4
_CONTEXT_EPOCHS = 3
_MIN_CONTEXT_WEIGHT = 0.2
_MIN_CUE_WEIGHT = 0.1
_LYRIC_WEIGHT = 3.0
_CUE_PENALTY = 0.5
_CUE_STEPS = 300

_VERB_PARTS = {"VERB+VB": "v", "VERB+VBP": "v", "VERB+VBZ": "V", "VERB+VBD": "p", "VERB+VBN": "p"}
type TaggedLine = list[tuple[str, str]]


def tag_corpus_sample(path: Path) -> Iterator[TaggedLine]:
    """Tag a sample of the lines in `path`, with their punctuation, and yield only the words."""
    with gzip.open(path, "rt", encoding="utf-8") as rows:
        lines = [line for row in rows for line in json.loads(row)["text"].splitlines() if line.strip()]
    for line in random.Random(0).sample(lines, min(len(lines), _LINES_PER_TEXT)):
        tokens, end = [], 0
        for start, next_end in find_word_spans(line):
            tokens += [*line[end:start].replace(" ", ""), line[start:next_end]]
            end = next_end
        tokens += line[end:].replace(" ", "")
        yield _drop_punctuation(zip(tokens, tag_sentence(tokens, "en"), strict=True))


def _drop_punctuation(tagged: Iterator[tuple[str, str]]) -> TaggedLine:
    return [(text, name) for text, name in tagged if split_words(text) == [text]]


def build_word_classes(lines: Sequence[TaggedLine]) -> dict[str, str]:
    """Return each frequent word's class: its most frequent tag, any other frequent tag, and its inflectional suffix."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, name in chain.from_iterable(lines):
        counts[normalize_word(text)]["NAM" if name == "PROPN" else name[:3]] += 1
    word_classes = {}
    for word, tags in counts.items():
        if tags.total() >= _MIN_COUNT:
            names = [name for name, count in tags.most_common(2) if count >= _SECOND_TAG_SHARE * tags.total()]
            suffixes = [suffix for suffix in ("'s", "s", "ed", "ing") if word.endswith(suffix) and len(word) > 3]
            word_classes[word] = "".join(names + suffixes[:1])
    return word_classes


def get_part_of_speech(word: str, name: str) -> str:
    """Return the member of `PARTS` for a tagged word, or "" if its form is ambiguous."""
    if name == "NOUN":
        return "N" if "NOUN+NNS" in analyze_word(word, "en") and word.endswith("s") else "n"
    if name == "VERB":
        parts = {_VERB_PARTS[analysis] for analysis in analyze_word(word, "en") if analysis in _VERB_PARTS}
        return parts.pop() if len(parts) == 1 else ""
    return "a" if name == "ADJ" or (name == "ADV" and "ADJ+JJ" in analyze_word(word, "en")) else ""


def train_context_weights(model: HeteronymDisambiguator, lines: Sequence[TaggedLine]) -> dict[str, list[int]]:
    """Learn to predict the part of speech from context, on every content word of `lines`."""
    rows, labels = [], []
    for line in lines:
        words = [text for text, _ in line]
        for index, (text, name) in enumerate(line):
            if is_content_word(word := normalize_word(text)) and (part := get_part_of_speech(word, name)):
                rows.append(model.extract_context_features(words, index))
                labels.append(SENSE_TAGS.index(part))
    names = ["", *(name for name, count in Counter(chain.from_iterable(rows)).items() if count >= _MIN_COUNT)]
    feature_ids = {name: feature_id for feature_id, name in enumerate(names)}
    active = np.array([[feature_ids.get(name, 0) for name in row] for row in rows])
    return _quantize_weights(
        names, fit_weights(active, np.array(labels), len(names), _CONTEXT_EPOCHS), _MIN_CONTEXT_WEIGHT
    )


def train_cues(
    model: HeteronymDisambiguator, cases: Sequence[HeteronymCase], weights: Sequence[float]
) -> dict[str, list[int]]:
    """Fit one heteronym's cue weights as a residual to its grammar scores, by gradient descent with an L2 penalty."""
    rows = [model.extract_cue_features(case.words, case.word_index) for case in cases]
    names = sorted(set(chain.from_iterable(rows)))
    features = np.array([[name in row for name in names] for row in map(set, rows)], np.float32)
    grammar = np.array([model.score_grammar(case.words, case.word_index, case.heteronym) for case in cases], np.float32)
    targets = np.eye(grammar.shape[1], dtype=np.float32)[[case.sense for case in cases]]
    sample_weights = np.array(weights, np.float32)[:, None]
    fitted = np.zeros((len(names), grammar.shape[1]), np.float32)
    squared_gradients = np.ones_like(fitted)
    for _ in range(_CUE_STEPS):
        odds = np.exp(grammar + features @ fitted)
        gradients = (
            features.T @ (sample_weights * (odds / odds.sum(1, keepdims=True) - targets)) + _CUE_PENALTY * fitted
        )
        squared_gradients += gradients**2
        fitted -= 0.5 * gradients / np.sqrt(squared_gradients)
    return _quantize_weights(names, fitted, _MIN_CUE_WEIGHT)


def _quantize_weights(names: Sequence[str], weights: np.ndarray, min_weight: float) -> dict[str, list[int]]:
    kept = abs(weights).max(1) >= min_weight
    rounded = np.rint(weights * WEIGHT_SCALE).astype(int).tolist()
    return {name: row for name, row, keep in zip(names, rounded, kept, strict=True) if keep}


def read_lyric_cases() -> Iterator[HeteronymCase]:
    """Yield the model-written training lines for the senses used in songs."""
    for row in LYRICS.read_text(encoding="utf-8").splitlines():
        if not row.startswith("#"):
            word, sense, lines = row.split(" ", 2)
            for words in map(split_words, lines.split("|")):
                yield HeteronymCase(words, list(map(normalize_word, words)).index(word), int(sense))


def train_all_cues(model: HeteronymDisambiguator, prose: Sequence[HeteronymCase]) -> dict[str, dict[str, list[int]]]:
    """Fit the cue weights of every heteronym that has examples."""
    examples = defaultdict(list)
    for case, weight in [*((case, 1.0) for case in prose), *((case, _LYRIC_WEIGHT) for case in read_lyric_cases())]:
        if case.sense != NO_SENSE:
            examples[case.heteronym].append((case, weight))
    return {word: train_cues(model, *zip(*pairs, strict=True)) for word, pairs in examples.items()}


def main(homographs: str, treebank: str, *texts: str) -> None:
    """Train both models and write them into the package."""
    lines = [_drop_punctuation((token.text, token.tag) for token in sentence) for sentence in read_treebank(treebank)]
    lines += [line for path in texts for line in tag_corpus_sample(Path(path))]
    model = HeteronymDisambiguator(build_word_classes(lines), {}, {})
    model.places = train_context_weights(model, lines)
    model.cues = train_all_cues(model, read_homographs(Path(homographs)))
    write_gzip_json(MODEL_PATH, vars(model))


if __name__ == "__main__":
    main(*sys.argv[1:])
