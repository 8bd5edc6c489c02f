"""Lexical substitution toward a theme: the default search, and Zorro as published."""
