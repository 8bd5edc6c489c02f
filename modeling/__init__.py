"""Prompts, scorers, the constrained search, training and the shipped weights."""
