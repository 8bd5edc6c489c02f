"""Infill test items, read from a table or sampled from a dataset with the first paper's masking."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from versebeat.lyrics.gaps import find_gaps
from versebeat.lyrics.sheet import Sheet
from versebeat.modeling.corpus import DatasetSource
from versebeat.modeling.decoding.context import join_tokens
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import split_words
from versebeat.utils.errors import InputError
from versebeat.utils.text_files import read_table
lazy from versebeat.modeling.training.masking import Masker, mark_vowel
lazy from versebeat.modeling.training.recipe import Recipe


class InfillItem(NamedTuple):
    """A line with one gap, the original words (`answer`), and the table's `prediction`, if any."""

    left: str
    pattern: str
    right: str
    answer: str
    prediction: str | None = None

    @property
    def text(self) -> str:
        """The line in the pipeline's input syntax."""
        return f"{self.left} <{self.pattern}> {self.right}".strip()


def read_items(path: Path) -> list[InfillItem]:
    """Read a table with `input_text` (a line with one beat or CV gap), `label_text` and optionally `prediction`."""
    items = []
    for line_number, row in read_table(path, "input_text").items():
        try:
            items.append(_parse_item(row))
        except InputError as error:
            raise InputError(f"{path}, line {line_number}: {error}") from None
    if not items:
        raise InputError(f"{path} has no rows")
    return items


def sample_items(data: DatasetSource, split: str, count: int, seed: int = 0) -> list[InfillItem]:
    """Mask one span in each of `count` lines of `split`, without punctuation. `seed` selects the lines and spans."""
    examples = Masker(data, split, Recipe(patterns={"beat": 1.0})).sample_examples(count, seed + 1)
    return [
        InfillItem(join_tokens(context.left, pauses=False), pattern, join_tokens(context.right, pauses=False), answer)
        for context, pattern, answer in examples
    ]


def derive_patterns(items: Sequence[InfillItem], kind: str) -> list[InfillItem]:
    """Replace each item's pattern by the `kind` (`beat` or `cv`) of its answer, in the first paper's notation."""
    changed = []
    for item in items:
        words = [variants[0] for variants in get_language().pronounce_line(split_words(item.answer))]
        parts = [mark_vowel(word.cv, word.phonemes) if kind == "cv" else word.beat for word in words]
        changed.append(item._replace(pattern="".join(parts)))
    return changed


def _parse_item(row: dict[str, str]) -> InfillItem:
    text = " ".join(row.get("input_text", "").replace("<E2>", "").replace("<extra_id_2>", "").split())
    gap, *others = find_gaps(Sheet(text))
    if others or gap.pattern.kind == "stress" or not row.get("label_text"):
        raise InputError("a row needs one gap, with a beat or CV pattern, and the original words as label_text")
    left, right = text[: gap.span.start].strip(), text[gap.span.end :].strip()
    return InfillItem(left, str(gap.pattern), right, row["label_text"], row.get("prediction"))
