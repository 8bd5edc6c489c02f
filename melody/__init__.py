"""Tune parsing and analysis, alignment of lyrics to notes, and writing the underlay."""
