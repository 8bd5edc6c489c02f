"""Training for the shipped models and the first paper's models."""
