"""The models that propose and score fills, and their ensemble."""
