"""The benchmark's inputs: verse from a dataset's test split, and generated tunes."""

import json
import random
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, cycle, islice
from pathlib import Path
from typing import NamedTuple

from versebeat.utils.errors import InputError
lazy from versebeat.modeling.corpus import read_split

_SONG_LINE_SYLLABLES = 8
"""The length of a typical song line. Most lines of the dataset have ten syllables."""
_PHRASE_SYLLABLES = 4
_POEM_LINES = 40
_WORDS_PER_GAP = 3
_TUNE_LINES = ("z N | N N N N | N2 z2 |", "z N | N3/2 N/2 N N | N2 z2 |", "z2 | N N N N | N N z2 |")
"""Rhythms of six notes in ABC, with `N` for any pitch."""


class Line(NamedTuple):
    """Some columns of a dataset's row."""

    text: str
    words: list[str]
    word_stress: list[str]
    word_beat: list[str]
    poem_id: str

    @property
    def syllable_count(self) -> int:
        """The number of syllables in the line."""
        return sum(map(len, self.word_stress))

    def mask_span(self, start: int, end: int) -> str:
        """Return the line with `words[start:end]` replaced by a gap of the same stress."""
        return " ".join([*self.words[:start], f"<{''.join(self.word_stress[start:end])}>", *self.words[end:]])


class InputGenerator:
    """Generates deterministic inputs of any size. Each call continues from the last, so that no input is cached."""

    def __init__(self, dataset_directory: Path) -> None:
        self._rows = [Line(**row) for row in read_split(dataset_directory, "test", list(Line._fields)).to_pylist()]
        self._random = random.Random(0)
        self._lines = islice(cycle(self._rows), len(self._rows) // 2, None)  # A book may open with notes.
        self._song_lines = cycle(line for line in self._rows if line.syllable_count == _SONG_LINE_SYLLABLES)
        triples = zip(self._rows[::3], self._rows[1::3], self._rows[2::3], strict=False)
        passages = [triple for triple in triples if triple[0].poem_id == triple[2].poem_id]
        self._passages = iter(self._random.sample(passages, len(passages)))

    def take_lines(self, count: int) -> str:
        """Return `count` consecutive lines."""
        return "\n".join(line.text for line in _take_items(self._lines, count))

    def take_song_lines(self, count: int) -> str:
        """Return `count` lines of eight syllables."""
        return "\n".join(line.text for line in _take_items(self._song_lines, count))

    def take_stanzas(self, count: int) -> str:
        """Return `count` stanzas of four lines."""
        return "\n\n".join(self.take_lines(4) for _ in range(count))

    def take_words(self, count: int) -> str:
        """Return `count` consecutive words that end a line."""
        return " ".join(_flatten_words(_take_items(self._lines, count))[-count:])

    def make_word_gaps(self, count: int) -> str:
        """Return `count` three-line passages, each with a stressed monosyllable of the middle line masked."""
        return self._make_gap_passages(self._mask_word, count)

    def make_phrase_gaps(self, count: int) -> str:
        """Return `count` three-line passages, each with the last four syllables of the middle line masked."""
        return self._make_gap_passages(_mask_phrase, count)

    def make_line_gaps(self, count: int) -> str:
        """Return `count` three-line passages, each with a middle line of eight syllables masked."""
        return self._make_gap_passages(_mask_line, count)

    def make_multi_gap_line(self, count: int) -> str:
        """Return one line with `count` gaps, one for every third word."""
        lines = _take_items(self._lines, count * _WORDS_PER_GAP)
        words = _flatten_words(lines)[: count * _WORDS_PER_GAP]
        stresses = [stress for line in lines for stress in line.word_stress]
        for index in range(1, len(words), _WORDS_PER_GAP):
            words[index] = f"<{stresses[index]}>"
        return " ".join(words)

    def make_tune(self, line_count: int) -> str:
        """Return an ABC tune of `line_count` lines."""
        rhythms = "\n".join(self._random.choices(_TUNE_LINES, k=line_count))
        notes = "".join(self._random.choice("CDEFGAB") if symbol == "N" else symbol for symbol in rhythms)
        return f"X:1\nM:4/4\nL:1/4\nK:C\n{notes}]\n"

    def make_predictions(self, count: int) -> str:
        """Return a table of `count` lines with the last word masked, and another line's last word as the prediction."""
        rows = ["label_text\tinput_text\tprediction"]
        for line in _take_items(self._lines, count):
            *prefix, last = line.words
            predicted = self._random.choice(self._rows).words[-1]
            rows.append(f"{last}\t{' '.join(prefix)} <{line.word_beat[-1]}>\t{predicted}")
        return "\n".join(rows)

    def make_poems(self, line_count: int) -> str:
        """Return JSON Lines with `line_count` lines of verse, each spliced from two, so that few are duplicates."""
        texts = [self._splice_lines() for _ in range(line_count)]
        poems = ("\n".join(texts[start : start + _POEM_LINES]) for start in range(0, line_count, _POEM_LINES))
        return "\n".join(json.dumps({"text": poem}) for poem in poems)

    def make_training_settings(self, steps: int) -> str:
        """Return the settings of a run of `steps` steps, with a new seed to select its batches."""
        seed = self._random.getrandbits(16)
        return f"trainer.max_steps={steps} trainer.seed={seed} trainer.disable_tqdm=true validation_lines=1"

    def _make_gap_passages(self, mask_line: Callable[[Line], str | None], count: int) -> str:
        passages = (
            f"{above.text}\n{text}\n{below.text}"
            for above, middle, below in self._passages
            if (text := mask_line(middle))
        )
        return "\n\n".join(_take_items(passages, count))

    def _mask_word(self, line: Line) -> str | None:
        indices = [index for index, stress in enumerate(line.word_stress) if stress == "/"]
        if not indices:
            return None
        index = self._random.choice(indices)
        return line.mask_span(index, index + 1)

    def _splice_lines(self) -> str:
        first, second = (line.words for line in self._random.choices(self._rows, k=2))
        return " ".join(first[: len(first) // 2] + second[len(second) // 2 :])


def _mask_phrase(line: Line) -> str | None:
    for count, syllables in enumerate(accumulate(map(len, line.word_stress[:0:-1])), 1):
        if syllables == _PHRASE_SYLLABLES:
            return line.mask_span(len(line.words) - count, len(line.words))
    return None


def _mask_line(line: Line) -> str | None:
    return line.mask_span(0, len(line.words)) if line.syllable_count == _SONG_LINE_SYLLABLES else None


def _flatten_words(lines: Iterable[Line]) -> list[str]:
    return [word for line in lines for word in line.words]


def _take_items[Item](source: Iterator[Item], count: int) -> list[Item]:
    taken = list(islice(source, count))
    if len(taken) < count:
        raise InputError("the dataset's test split has too few lines for the benchmark")
    return taken
