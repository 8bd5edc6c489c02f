"""The candidate words of each language, and the rhyming dictionary over them."""

from versebeat.modeling.decoding.vocabulary.entries import ARCHAIC_SCORE, POETIC_SCORE
from versebeat.modeling.decoding.vocabulary.index import BoolArray, FloatArray, IdArray, Vocabulary, load_vocabulary

__all__ = ["ARCHAIC_SCORE", "POETIC_SCORE", "BoolArray", "FloatArray", "IdArray", "Vocabulary", "load_vocabulary"]
