"""Errors, validation, file access and other domain-independent utilities."""
