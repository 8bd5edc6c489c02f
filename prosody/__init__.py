"""Pronunciation, stress, rhyme and inflection."""
