"""Parts of speech and inflection, for English and Portuguese."""
