"""The token tree nodes that a search passes to a model."""

ROOT = -1
type Node = tuple[int, int]
"""The index of a node's parent, or `ROOT`, and the node's token id."""
