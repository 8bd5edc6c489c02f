"""The cost of deleting words from a line."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from versebeat.lyrics.repair.phrasings import get_phrases
from versebeat.prosody.language import Language

# Costs are in nats, and were set by hand on the tuning drafts.
OPTIONAL_WORD_COST, MINOR_WORD_COST, FUNCTION_WORD_COST = 0.7, 1.5, 2.5
_MODIFIER_COST, _CONTENT_WORD_COST = 4.5, 6.5
_SPAN_COST = 0.5  # Deleting one phrase reads better than deleting as many scattered words.
_LOST_HEAD_COST, _LOST_FINAL_HEAD_COST, _LOST_DEPENDENT_COST = 5.0, 10.0, 2.5
_NOUN_TAGS = ("NOUN", "PROPN", "PRON", "NUM")
_NOUN_DEPENDENT_TAGS = ("DET", "ADJ", "NUM", "ADP")
_VERB_DEPENDENT_TAGS = ("AUX", "PART", "SCONJ", "CCONJ")


class Dependency(NamedTuple):
    """The indices of a word such as `the` or `to`, and of the later word that it depends on."""

    dependent: int
    head: int


class DeletionCosts(NamedTuple):
    """The cost of deleting each word of a line, with their tags and dependencies where those are known."""

    word_costs: Sequence[float]
    tags: Sequence[str] = ()
    dependencies: Sequence[Dependency] = ()

    def compute_span_cost(self, start: int, end: int) -> float:
        """Return the cost of deleting the words from `start` to `end`, including the dependencies that this breaks.

        >>> costs = DeletionCosts([1.0] * 3, ["VERB", "ADP", "PRON"], [Dependency(1, 2)])  # waits for you
        >>> costs.compute_span_cost(1, 3) < costs.compute_span_cost(2, 3)
        True
        """
        if start == end:
            return 0.0
        cost, span = sum(self.word_costs[start:end]) + _SPAN_COST, range(start, end)
        if start > 0 and end < len(self.tags) and self.tags[start - 1] == self.tags[end - 1]:
            return cost  # The preceding word takes over the last one's role, as `in` does for `the back of`.
        loses_head = any(head in span and word not in span for word, head in self.dependencies)
        dependents = (word for word, head in self.dependencies if word in span and head not in span)
        loses_dependent = any(map(self._is_obligatory, dependents))
        head_cost = _LOST_HEAD_COST if end < len(self.word_costs) else _LOST_FINAL_HEAD_COST
        return cost + head_cost * loses_head + _LOST_DEPENDENT_COST * (loses_dependent and start > 0)

    def _is_obligatory(self, index: int) -> bool:
        return self.word_costs[index] > MINOR_WORD_COST and self.tags[index] not in ("ADJ", "NUM")


def compute_word_costs(words: Sequence[str], tags: Sequence[str], language: Language) -> Iterator[float]:
    """Yield the cost of deleting each normalized word. A negation is never deleted."""
    for word, tag, previous_tag in zip(words, tags, ["", *tags], strict=False):
        if word in get_phrases("negations") or word.endswith("n't"):
            yield inf
        elif language.is_content_word(word):
            yield _MODIFIER_COST if tag in ("ADJ", "ADV") else _CONTENT_WORD_COST
        else:
            yield _MODIFIER_COST if tag == "PRON" and previous_tag in ("VERB", "ADP") else FUNCTION_WORD_COST


def find_dependencies(words: Sequence[str], tags: Sequence[str], language: Language) -> Iterator[Dependency]:
    """Yield each normalized word that depends on a noun or a verb, with the next such word."""
    tags = [
        "DET" if tag == "PRON" and language.is_invalid_line_ending(word) and word.isalpha() else tag
        for word, tag in zip(words, tags, strict=True)
    ]
    for index, tag in enumerate(tags):
        following = range(index + 1, len(tags))
        if tag in _NOUN_DEPENDENT_TAGS:
            head = next((other for other in following if tags[other] not in ("DET", "ADJ", "ADV")), None)
            if head is not None and tags[head] in _NOUN_TAGS:
                yield Dependency(index, head)
        elif tag in _VERB_DEPENDENT_TAGS or words[index] in get_phrases("subjects"):
            heads = (other for other in following if language.is_content_word(words[other]) and tags[other] != "ADV")
            if (head := next(heads, None)) is not None:
                yield Dependency(index, head)
