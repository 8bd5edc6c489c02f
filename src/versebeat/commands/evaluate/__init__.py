"""Measure quality or speed."""
