"""Constrained decoding: the search spells only vocabulary words that tile a pattern."""
