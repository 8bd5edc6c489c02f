"""Constraint satisfaction and theme steering of the fill, on the lines of a dataset."""

import random
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from versebeat.lyrics.checking import check_words
from versebeat.modeling.backends.embedding import SentenceEmbedder
from versebeat.modeling.corpus import read_split
from versebeat.prosody.language import get_language
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.tokenization import normalize_word, split_words
from versebeat.utils.errors import UnfillableError

THEME_JUDGE = "sentence-transformers/all-mpnet-base-v2"
THEMES = ("the sea", "war", "food and cooking", "money", "winter")


class PoemLine(NamedTuple):
    """A line's text, its words, and their stress patterns."""

    text: str
    words: list[str]
    stress: list[str]


class GapConstraint(NamedTuple):
    """A gap's stress pattern, and its rhyme target or rhyme label."""

    stress: str
    rhyme_target: str = ""
    rhyme_label: str = ""


def read_triples(dataset_directory: Path, split: str) -> list[list[PoemLine]]:
    """Return runs of three consecutive lines of 6 to 12 syllables each, shuffled with a fixed seed."""
    rows = read_split(dataset_directory, split, ["text", "words", "word_stress", "poem_id"]).to_pylist()
    runs = [rows[start : start + 3] for start in range(0, len(rows) - 2, 3)]
    triples = [
        [PoemLine(row["text"], row["words"], row["word_stress"]) for row in run]
        for run in runs
        if run[0]["poem_id"] == run[2]["poem_id"]
        and all(6 <= len("".join(row["word_stress"])) <= 12 and all(row["word_stress"]) for row in run)
    ]
    return random.Random(0).sample(triples, len(triples))


def score_constraints(fill: Any, triples: Sequence[Sequence[PoemLine]]) -> dict[str, float]:
    """Mask two or three spans of each couplet, and verify the stress and rhyme of every candidate in its line."""
    rng, valid, filled = random.Random(0), [], []
    for first, second, _ in tqdm(triples, unit="request", disable=None):
        text, constraints = _build_request(first, second, rng)
        try:
            valid += [_satisfies_constraints(text, candidate["fills"], constraints) for candidate in fill(text)]
            filled.append(True)
        except UnfillableError as error:
            tqdm.write(f"{first.words[-1]} / {second.words[-1]}: {error}")
            filled.append(False)
    return {"requests": len(filled), "filled": fmean(filled), "candidates": len(valid), "conditions kept": fmean(valid)}


def score_themes(fill: Any, lines: Sequence[PoemLine]) -> dict[str, float]:
    """Refill two content words of each line, and return how often another embedder picks the theme among `THEMES`."""
    rng, texts, is_content_word = random.Random(0), [], get_language().is_content_word
    for line in lines:
        content_indices = [index for index, word in enumerate(line.words) if is_content_word(normalize_word(word))]
        if len(content_indices) > 1:
            gaps = {index: f"<{line.stress[index]}>" for index in rng.sample(content_indices, 2)}
            texts.append(" ".join(gaps.get(index, word) for index, word in enumerate(line.words)))
    judge = SentenceEmbedder(THEME_JUDGE)
    targets = judge.embed_texts(THEMES)

    def predict_themes(theme: str | None) -> Any:
        sequences = [row[0]["sequence"] for row in fill(texts, theme=theme, top_k=1)]
        return (judge.embed_texts(sequences) @ targets.T).argmax(1)

    unsteered, theme_indices = predict_themes(None), np.arange(len(THEMES))[:, None]
    steered = np.array([predict_themes(theme) for theme in THEMES])
    return {
        "lines": len(texts),
        "named without a theme": (unsteered == theme_indices).mean(),
        "named": (steered == theme_indices).mean(),
    }


def generate_lines(fill: Any, triples: Sequence[Sequence[PoemLine]]) -> list[str]:
    """Regenerate the middle line of each triple to its stress pattern, for manual rating."""
    texts = [f"{before.text}\n<{''.join(line.stress)}>\n{after.text}" for before, line, after in triples]
    return [row[0]["fills"][0]["text"] for row in fill(texts, top_k=1)]


def _build_request(first: PoemLine, second: PoemLine, rng: random.Random) -> tuple[str, list[GapConstraint]]:
    endings = normalize_word(first.words[-1]), normalize_word(second.words[-1])
    rhymes = _is_perfect_rhyme(first.words, second.words)
    by_label = rhymes and rng.random() < 0.5
    lines, constraints = [], []
    for line, rhyme_target in ((first, ""), (second, endings[0] * (rhymes and not by_label))):
        word_count = min(rng.randint(1, 3), len(line.words))
        spans = {len(line.words) - word_count: (word_count, rhyme_target, "A" * by_label)}
        if len(line.words) > word_count + 1 and line is first and rng.random() < 0.5:
            spans[rng.randrange(len(line.words) - word_count - 1)] = (1, "", "")
        tokens = list(line.words)
        for start, (length, word, label) in sorted(spans.items()):
            stress = "".join(line.stress[start : start + length])
            stress = "".join(symbol if rng.random() > 0.15 else "?" for symbol in stress)
            constraints.append(GapConstraint(stress, word, label))
            rhyme = f" rhyme={word or label}" * bool(word or label)
            tokens[start : start + length] = [f"<{stress}{rhyme}>", *[""] * (length - 1)]
        lines.append(" ".join(tokens).strip())
    return "\n".join(lines), constraints


def _satisfies_constraints(text: str, fills: list[dict[str, Any]], constraints: list[GapConstraint]) -> bool:
    """Return whether every fill has its stress and rhyme when pronounced in the completed line."""
    language, lines, final_constraints = get_language(), [], []
    for line_index, template in enumerate(text.splitlines()):
        words: list[str] = []
        spans, char_offset = [], 0
        for fill, constraint in zip(fills, constraints, strict=True):
            if fill["line"] == line_index:
                words += split_words(template[char_offset : fill["start"]])
                spans.append((slice(len(words), len(words) + len(split_words(fill["text"]))), constraint))
                words += split_words(fill["text"])
                char_offset = fill["end"]
        words += split_words(template[char_offset:])
        pronunciations = language.pronounce_line(words)
        for span, constraint in spans:
            pattern = Pattern("stress", constraint.stress)
            if not check_words(words[span], pronunciations[span], pattern, language)["fits"]:
                return False
        lines.append(words)
        final_constraints.append(spans[-1][1])
    _, target, label = final_constraints[1]
    return not (target or label) or _is_perfect_rhyme([target] if target else lines[0], lines[1])


def _is_perfect_rhyme(first: list[str], second: list[str]) -> bool:
    language = get_language()
    kind = language.rhymer.classify_rhyme(language.pronounce_line(first)[-1:], language.pronounce_line(second)[-1:])
    return kind == "perfect" and normalize_word(first[-1]) != normalize_word(second[-1])
