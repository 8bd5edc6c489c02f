"""The `evaluate` metric for the alignment of words with a rhythm pattern."""
