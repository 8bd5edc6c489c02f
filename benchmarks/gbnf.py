"""Converting a lattice to a grammar in llama.cpp's GBNF, and parsing generated text back into fills."""

import json
from collections import defaultdict
from collections.abc import Iterator
from os.path import commonprefix

from versebeat.lyrics.casing import capitalize_initial
from versebeat.modeling.decoding.lattice import Fill, Lattice

type _Suffix = tuple[str, int]
"""The remaining characters of a word, and its next lattice state."""


class Grammar:
    """Accepts the fills of `lattice` as the causal model spells them, each followed by `terminator`.

    Each state has a rule whose words form a character trie, so that llama.cpp tracks few alternatives at a time.
    Equal subtrees share a rule, which reduces parsing time.
    """

    def __init__(self, lattice: Lattice, terminator: str, *, is_line_start: bool) -> None:
        self._lattice, self._terminator, self._is_line_start = lattice, terminator, is_line_start

    def format_gbnf(self) -> str:
        """Return the rules in GBNF."""
        rule_names: dict[str, str] = {}
        rules = ["root ::= s0", f"s{self._lattice.final_state} ::= {_quote_literal(self._terminator)}"]
        for state in self._lattice.transitions:
            suffixes = sorted({(text, end) for text, _, end in self._iterate_transitions(state)})
            rules.append(f"s{state} ::= {_build_trie_rule(suffixes, rule_names)}")
        rules += [f"{name} ::= {body}" for body, name in rule_names.items()]
        return "\n".join(rules) + "\n"

    def parse_fills(self, text: str, state: int = 0) -> list[Fill]:
        """Return every parse of `text` as a fill, or an empty list if the grammar rejects it."""
        if state == self._lattice.final_state:
            return [()] if text == self._terminator else []
        transitions = [
            (text[len(word) :], entry_id, end)
            for word, entry_id, end in self._iterate_transitions(state)
            if text.startswith(word)
        ]
        return [(entry_id, *fill) for rest, entry_id, end in transitions for fill in self.parse_fills(rest, end)]

    def _iterate_transitions(self, state: int) -> Iterator[tuple[str, int, int]]:
        """Yield the text, entry id and next state of each word allowed in `state`."""
        entry_ids, ends, _ = self._lattice.transitions[state]
        for entry_id, end in zip(entry_ids.tolist(), ends.tolist(), strict=True):
            word = self._lattice.vocabulary.words[entry_id]
            yield capitalize_initial(word) if self._is_line_start and not state else f" {word}", entry_id, end


def _build_trie_rule(suffixes: list[_Suffix], rule_names: dict[str, str]) -> str:
    """Return the name of a rule that accepts `suffixes`, adding new rules to `rule_names`, which is keyed by body."""
    if len(suffixes) == 1 and not suffixes[0][0]:
        return f"s{suffixes[0][1]}"
    alternatives = [f"s{end}" for text, end in suffixes if not text]
    by_letter = defaultdict(list)
    for text, end in suffixes:
        if text:
            by_letter[text[0]].append((text, end))
    for group in by_letter.values():
        prefix = commonprefix([text for text, _ in group])  # noqa: RUF071
        rest = _build_trie_rule([(text[len(prefix) :], end) for text, end in group], rule_names)
        alternatives.append(f"{_quote_literal(prefix)} {rest}")
    return rule_names.setdefault(" | ".join(alternatives), f"n{len(rule_names)}")


def _quote_literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
