"""Lyric sheet parsing, song structure, templates, verification and edit-based repair. Imports no torch."""
