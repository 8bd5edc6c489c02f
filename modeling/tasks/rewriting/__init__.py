"""Rewriting whole lines: a draft into another rhythm, and a song into a parody."""
