"""Token sequences with shared prefixes, packed so that a causal model runs them as one sequence."""

from collections.abc import Sequence

import numpy as np
import torch

from versebeat.modeling.decoding.nodes import ROOT, Node


class TokenTree:
    """A growing tree of tokens. Nodes are numbered in insertion order.

    >>> tree = TokenTree()
    >>> tree.add_path([7, 8]), tree.add_path([7, 9]), tree.depths
    ([0, 1], [0, 2], [0, 1, 1])
    """

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.parents: list[int] = []
        self.depths: list[int] = []
        self._indices: dict[Node, int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add_node(self, parent: int, token: int) -> int:
        """Return the index of the child of `parent` that has `token`, adding it if necessary."""
        if (parent, token) not in self._indices:
            self._indices[parent, token] = len(self)
            self.tokens.append(token)
            self.parents.append(parent)
            self.depths.append(0 if parent == ROOT else self.depths[parent] + 1)
        return self._indices[parent, token]

    def add_path(self, tokens: Sequence[int], start: int = ROOT) -> list[int]:
        """Add `tokens` after the node `start`, and return the node of each."""
        nodes = []
        for token in tokens:
            start = self.add_node(start, token)
            nodes.append(start)
        return nodes

    def truncate_nodes(self, size: int) -> None:
        """Remove all but the first `size` nodes."""
        del self.tokens[size:], self.parents[size:], self.depths[size:]
        self._indices = {node: index for node, index in self._indices.items() if index < size}

    def get_path(self, node: int) -> list[int]:
        """Return the nodes from the root to `node`."""
        nodes = []
        while node != ROOT:
            nodes.append(node)
            node = self.parents[node]
        return nodes[::-1]

    def build_inputs(self, start: int, end: int, dtype: torch.dtype) -> dict[str, torch.Tensor]:
        """Return model inputs for the nodes from `start` to `end`, each attending only to itself and its ancestors."""
        is_masked = np.ones((end - start, end), dtype=bool)
        for row, node in zip(is_masked, range(start, end), strict=True):
            row[self.get_path(node)] = False
        mask = torch.zeros(is_masked.shape, dtype=dtype)
        mask.masked_fill_(torch.from_numpy(is_masked), torch.finfo(dtype).min)
        return {
            "input_ids": torch.tensor([self.tokens[start:end]]),
            "position_ids": torch.tensor([self.depths[start:end]]),
            "attention_mask": mask[None, None],
        }
