"""English pronunciation."""
