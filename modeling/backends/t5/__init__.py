"""Running a T5 over trees of tokens, layer by layer."""
