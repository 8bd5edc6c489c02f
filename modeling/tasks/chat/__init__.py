"""The chat generator: prompts, reply parsing and rounds of feedback. Nothing here loads torch."""
