"""Zorro, from Gonçalo Oliveira's "Exploring a Masked Language Model for Creative Text Transformation" (2021).

Each content word of a line is masked in turn, and the candidate that brings the line's [CLS] vector closest to the
theme's replaces it. Applying the constraints before embedding the candidates is faster, and selects the same words.
"""

from collections.abc import Collection

import numpy as np

from versebeat.lyrics.casing import match_case
from versebeat.modeling.backends.masked import MaskedModel
from versebeat.modeling.tasks.substitution.song import Phrase, TaggedSong, Word
from versebeat.prosody.language import Language
from versebeat.prosody.tokenization import normalize_word
from versebeat.utils.progress import ProgressCallback, track_progress


def substitute_words(
    song: TaggedSong,
    theme: str,
    model: MaskedModel,
    constraints: Collection[str],
    candidate_count: int,
    progress: ProgressCallback | None,
) -> None:
    """Replace the words of `song`, choosing among the top `candidate_count` tokens of `model` for each."""
    theme_vector = model.compute_cls_vectors([theme])[0]
    seen: set[Word] = set()
    for phrase in track_progress(song.phrases, "Rewriting", progress):
        for index, word in enumerate(phrase.words):
            if not word.analyses or word in seen:
                continue
            seen.add(word)
            predicted = _predict_candidates(phrase, index, model, candidate_count)
            options = [text for text in predicted if _satisfies_constraints(text, word, song.language, constraints)]
            if "metre" in constraints and phrase.ends_line and word is phrase.words[-1]:
                options = [text for text in options if _has_same_rhyme(text, word, song.language)] or options
            if options:
                vectors = model.compute_cls_vectors([_fill_phrase(phrase, index, text) for text in options])
                ranking = np.argsort(-(vectors @ theme_vector), kind="stable")
                word.replacement, *word.alternatives = [options[option_index] for option_index in ranking]


def _predict_candidates(phrase: Phrase, index: int, model: MaskedModel, count: int) -> list[str]:
    text, offsets = phrase.join_words(phrase.get_cased_words())
    logits = model.compute_logits([(text, [offsets[index]])])[0][: len(model.tokenizer)]
    top_ids = np.argpartition(-logits, min(count, len(logits)) - 1)[:count]
    words = model.decode_whole_words(top_ids[np.argsort(-logits[top_ids])].tolist())
    return list(dict.fromkeys(map(normalize_word, words)))


def _satisfies_constraints(candidate: str, word: Word, language: Language, constraints: Collection[str]) -> bool:
    if candidate == word.original or language.is_blocklisted(candidate):
        return False
    if "morphology" in constraints:
        is_common = candidate in language.common_words
        if not (is_common and word.analyses & language.get_analyses(candidate)):
            return False
    if "metre" not in constraints:
        return True
    variants = language.get_known_variants(candidate)
    return bool(variants) and variants[0].stress == word.pronunciations[0].stress


def _has_same_rhyme(candidate: str, word: Word, language: Language) -> bool:
    return language.get_known_variants(candidate)[0].rhyme == word.pronunciations[0].rhyme


def _fill_phrase(phrase: Phrase, index: int, candidate: str) -> str:
    texts = phrase.get_cased_words()
    texts[index] = match_case(candidate, phrase.spans[index].text)
    return phrase.join_words(texts)[0]
