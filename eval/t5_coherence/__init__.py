"""The `evaluate` metric for the coherence of words with their line."""
