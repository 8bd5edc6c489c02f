"""Dynamic span masking: a line gets a new span each time that it is sampled."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy import pyarrow.compute as pc

from versebeat.lyrics.sheet import GAP
from versebeat.modeling.corpus import DatasetSource, read_split
from versebeat.modeling.decoding.context import Context, ContextLine, ContextWord, tokenize_line
from versebeat.modeling.training.recipe import Recipe
from versebeat.prosody.english.phonology import is_function_word, is_vowel
from versebeat.prosody.pronunciation import convert_cv_to_beat

# The first paper's span length distribution.
_GEOMETRIC_P, _MAX_SPAN_FRACTION = 0.2, 0.25
# The probabilities below were chosen manually, and the shipped model was trained with them.
# That a rich prompt includes each optional part, so that the model also works without it.
_PUNCTUATION_RATE, _ADJACENT_LINE_RATE, _OTHER_GAP_RATE = 0.45, 0.8, 0.08
# That the second gap is on the left, and its possible lengths in words.
_LEFT_GAP_RATE, _OTHER_GAP_WORDS = 0.3, (1, 1, 2)
# That a function word's stress is flipped, that a pattern has `?` wildcards, and that a syllable is one.
_STRESS_FLIP_RATE, _WILDCARD_PATTERN_RATE, _WILDCARD_SYLLABLE_RATE = 0.1, 0.15, 0.3


class AnnotatedLine(NamedTuple):
    """A dataset row. `word_phonemes` is empty unless vowels are marked, as is the text of a missing adjacent line."""

    text: str
    word_cv: Sequence[str]
    word_stress: Sequence[str]
    word_phonemes: Sequence[str] = ()
    previous_text: str = ""
    next_text: str = ""


class Example(NamedTuple):
    """A masked span: its context, its pattern and the original words."""

    context: Context
    pattern: str
    answer: str


def sample_span_length(word_count: int, generator: random.Random) -> int:
    """Sample the first paper's span length: geometric with p = 0.2, from 1 to a quarter of `word_count`."""
    length = 1 + int(math.log(1 - generator.random()) / math.log(1 - _GEOMETRIC_P))
    return min(length, max(1, int(word_count * _MAX_SPAN_FRACTION)))


def mark_vowel(cv: str, phonemes: Sequence[str]) -> str:
    """Return one word's `cv` in the first paper's notation, with `S` as the onset of an initial vowel.

    >>> mark_vowel("CVC", ["IH1", "T"]), mark_vowel("CVC", ["S", "IH1", "T"])
    ('SVC', 'CVC')
    """
    return "S" + cv[1:] if phonemes and is_vowel(phonemes[0]) else cv


def mask_line(line: AnnotatedLine, recipe: Recipe, generator: random.Random) -> Example:
    """Mask one span of `line`, with the span lengths, pattern kinds and context that `recipe` specifies."""
    tokens = tokenize_line(line.text)
    draw, length = generator.random(), sample_span_length(len(tokens), generator)
    if draw < recipe.whole_lines + recipe.long_spans:
        length = len(tokens) if draw < recipe.whole_lines else generator.randint(1, len(tokens))
    start = generator.randint(0, len(tokens) - length)
    end = start + length
    span = tokens[start:end]
    context = Context(tokens[:start], span[-1].pause, tokens[end:])
    answer = " ".join([token.word for token in span])
    if recipe.rich:
        context, answer = _enrich_context(context, line, span, recipe.neighbours, generator), answer.lower()
    (kind,) = generator.choices(list(recipe.patterns), list(recipe.patterns.values()))
    if kind == "stress":
        return Example(context, _sample_stress_pattern(span, line.word_stress[start:end], generator), answer)
    word_cv = line.word_cv[start:end]
    if kind == "cv" and line.word_phonemes:
        word_cv = list(map(mark_vowel, word_cv, map(str.split, line.word_phonemes[start:end]), strict=True))
    return Example(context, convert_cv_to_beat("".join(word_cv)) if kind == "beat" else "".join(word_cv), answer)


class Masker:
    """Generates examples from the lines of `split`, as `recipe` specifies."""

    def __init__(self, data: DatasetSource, split: str, recipe: Recipe) -> None:
        self.recipe = recipe
        columns = ["text", "word_cv", "word_stress", "poem_id", "line"]
        table = read_split(data, split, [*columns, "word_phonemes"] if recipe.marks_vowels else columns)
        self._phonemes = table["word_phonemes"] if recipe.marks_vowels else None
        self._text = table["text"].chunk(0)
        self._cv, self._stress = (pc.binary_join(table[name].chunk(0), " ") for name in ("word_cv", "word_stress"))
        same_poem = pc.equal(table["poem_id"][1:], table["poem_id"][:-1]).to_numpy()
        is_consecutive = same_poem & (np.diff(table["line"].to_numpy()) == 1)
        self._follows_previous = np.concatenate([[False], is_consecutive, [False]])

    def __len__(self) -> int:
        return len(self._text)

    def __call__(self, row_index: int, generator: random.Random) -> Example:
        """Mask one span in the line at `row_index`."""
        line = AnnotatedLine(
            self._text[row_index].as_py(),
            self._cv[row_index].as_py().split(" "),
            self._stress[row_index].as_py().split(" "),
            () if self._phonemes is None else self._phonemes[row_index].as_py(),
            self._text[row_index - 1].as_py() if self._follows_previous[row_index] else "",
            self._text[row_index + 1].as_py() if self._follows_previous[row_index + 1] else "",
        )
        return mask_line(line, self.recipe, generator)

    def sample_examples(self, count: int, seed: int) -> list[Example]:
        """Mask one span in each of up to `count` distinct lines."""
        generator = random.Random(seed)
        return [self(row_index, generator) for row_index in generator.sample(range(len(self)), min(len(self), count))]


def _enrich_context(
    context: Context, line: AnnotatedLine, span: ContextLine, neighbor_rate: float, generator: random.Random
) -> Context:
    """Randomly add the adjacent lines, a second gap and punctuation to `context`, for a rich prompt."""
    left, pause, right, before, after, *_ = context
    if generator.random() < neighbor_rate or not (left or right):
        if line.previous_text and generator.random() < _ADJACENT_LINE_RATE:
            before = tokenize_line(line.previous_text)
        if line.next_text and generator.random() < _ADJACENT_LINE_RATE:
            after = tokenize_line(line.next_text)
    if generator.random() < _OTHER_GAP_RATE:
        if generator.random() < _LEFT_GAP_RATE:
            left = _insert_gap(left, generator)
        else:
            right = _insert_gap(right, generator)
    # A fill has no punctuation, so punctuation is removed whenever the span contains any.
    with_pauses = generator.random() < _PUNCTUATION_RATE and not any(token.pause for token in span[:-1])
    context = Context(left, pause, right, before, after)
    return context if with_pauses else context.remove_pauses()


def _insert_gap(tokens: ContextLine, generator: random.Random) -> ContextLine:
    if not tokens:
        return tokens
    start = generator.randrange(len(tokens))
    end = min(len(tokens), start + generator.choice(_OTHER_GAP_WORDS))
    return (*tokens[:start], ContextWord(GAP, tokens[end - 1].pause), *tokens[end:])


def _sample_stress_pattern(span: ContextLine, stresses: Sequence[str], generator: random.Random) -> str:
    """Return a stress pattern that `span` fits, with some function words flipped and some syllables set to `?`."""
    pattern = "".join(
        "/x"[stress == "/"]
        if is_function_word(word.lower()) and stress and generator.random() < _STRESS_FLIP_RATE
        else stress
        for (word, _), stress in zip(span, stresses, strict=True)
    )
    if generator.random() < _WILDCARD_PATTERN_RATE:
        return "".join("?" if generator.random() < _WILDCARD_SYLLABLE_RATE else slot for slot in pattern)
    return pattern
