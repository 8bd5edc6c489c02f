"""Metrics and quality tables."""
