"""The graph of all edit sequences that align a draft to a pattern, pruned of states that cannot reach the end."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import inf
from typing import NamedTuple

from versebeat.lyrics.repair.edits import CONTRACTION_COST, EditOperation, EditSpace
from versebeat.lyrics.rhythm import Match, match_prefixes
from versebeat.prosody.language import Language
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.pronunciation import Pronunciations
from versebeat.prosody.tokenization import split_words

type EndingCost = Callable[[Sequence[Pronunciations]], float]
"""Returns the cost of ending the line in words with these pronunciations."""

_NEEDLESS_EDIT_COST = 3.0  # Set by hand, in nats: for an edit where the draft's own word fits as well.


class Transition(NamedTuple):
    """An operation and the deletions after it, with its punctuated `text`, the next state and its cost."""

    operation: EditOperation
    text: str
    token_index: int
    position: int
    cost: float


class EditLattice:
    """An edit space over a pattern. A state is the next token index and the next position in the pattern.

    Attributes:
        remaining_costs: The minimum cost from each state to the end of both.

    """

    def __init__(
        self, space: EditSpace, pattern: Pattern, language: Language, ending_cost: EndingCost | None = None
    ) -> None:
        self.space, self._pattern, self._language, self._ending_cost = space, pattern, language, ending_cost
        self._token_count, self.length = len(space.tokens), len(pattern.symbols)
        self._operations: dict[int, list[EditOperation]] = defaultdict(list)
        for operation in space.operations:
            self._operations[operation.start].append(operation)
        self._own_variants = {token.text: token.variants for token in space.tokens}
        self._get_variants, self._get_matches = cache(self._pronounce_text), cache(self._match_text)
        self._get_deletions, self._get_operations = cache(self._list_deletions), cache(self._list_operations)
        self._get_deletion_cost = cache(space.deletions.compute_span_cost)
        self.remaining_costs = {(self._token_count, self.length): 0.0}
        for position in reversed(range(self.length)):
            for index in range(self._token_count + 1):
                options = self._get_operations(index, position)
                if costs := [cost + self._get_deletions(edit.end, end)[0][0] for edit, end, cost in options]:
                    self.remaining_costs[index, position] = min(costs)

    @property
    def min_cost(self) -> float:
        """The cost of the cheapest path, which is infinite if there is none."""
        return min((cost + self.remaining_costs[index, 0] for index, cost in self.list_starts()), default=inf)

    def list_starts(self) -> list[tuple[int, float]]:
        """Return each token index that a path can start from, with the cost of deleting the tokens before it."""
        return [(index, self.space.cost + cost) for _, index, cost in self._get_deletions(0, 0)]

    def generate_transitions(self, token_index: int, position: int, max_cost: float) -> Iterator[Transition]:
        """Yield the transitions from a state after which the line can be finished within `max_cost`."""
        for operation, end, operation_cost in self._get_operations(token_index, position):
            for total, next_index, deletion_cost in self._get_deletions(operation.end, end):
                if operation_cost + total > max_cost:
                    break
                consumed = self.space.tokens[max(operation.start, operation.end - 1) : next_index]
                marks = [token.punctuation for token in consumed if token.punctuation]
                text = operation.text + (marks[0] if marks and next_index < self._token_count else "")
                yield Transition(operation, text, next_index, end, operation_cost + deletion_cost)

    def _list_operations(self, token_index: int, position: int) -> list[tuple[EditOperation, int, float]]:
        """Return each operation that fits in a state and can reach the end, with its end position and its cost."""
        matches = [
            (operation, end, cost + self._compute_ending_cost(operation, end))
            for operation in self._operations[token_index]
            if not (operation.is_line_initial and position)
            for end, (cost, _) in self._get_matches(operation.text, position).items()
            if end > position and self._get_deletions(operation.end, end)
        ]
        unedited_costs = {(operation.end, end): cost for operation, end, cost in matches if not operation.cost}
        options = []
        for operation, end, cost in matches:
            is_needless = operation.cost > CONTRACTION_COST and unedited_costs.get((operation.end, end), inf) <= cost
            if cost < inf:
                options.append((operation, end, operation.cost + cost + _NEEDLESS_EDIT_COST * is_needless))
        return options

    def _compute_ending_cost(self, operation: EditOperation, end: int) -> float:
        ends_line = end == self.length
        return self._ending_cost(self._get_variants(operation.text)) if self._ending_cost and ends_line else 0.0

    def _list_deletions(self, token_index: int, position: int) -> list[tuple[float, int, float]]:
        """Return the total cost, next token index and own cost of each viable deletion, the cheapest first."""
        deletions = []
        for next_index in range(token_index, self._token_count + 1):
            cost = self._get_deletion_cost(token_index, next_index)
            if (next_index, position) in self.remaining_costs and cost < inf:
                deletions.append((cost + self.remaining_costs[next_index, position], next_index, cost))
        return sorted(deletions)

    def _pronounce_text(self, text: str) -> Sequence[Pronunciations]:
        """Return each word's variants. A new word that the lexicon lacks has none."""
        if text in self._own_variants:
            return self._own_variants[text]
        word_variants = map(self._language.get_known_variants, split_words(text))
        return [tuple(variant for variant in variants if not variant.sense) for variants in word_variants]

    def _match_text(self, text: str, position: int) -> dict[int, Match]:
        return match_prefixes(self._get_variants(text), self._pattern, position)
