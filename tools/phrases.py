"""Mining the short phrases that often end a line or sentence, for the rhyming dictionary."""

import math
from collections import defaultdict
from collections.abc import Sequence

from tools.word_counts import Corpus
from versebeat.modeling.decoding.vocabulary.entries import VocabularyEntry
from versebeat.prosody.language import Language
from versebeat.prosody.tokenization import normalize_word

type Phrase = tuple[str, ...]

# These were set by hand, by inspecting the phrases that they admit.
_LENGTHS = (2, 3)
_CORPUS_WEIGHTS = (0.15, 0.5, 2.0)
"""The weight of one occurrence in verse, in prose and in songs."""
_MIN_COUNT = 6.0
_MAX_WORD_AGE = 3.0
_MIN_PMI = 3.0
"""The minimum pointwise mutual information of a phrase's first word and its remainder."""
_MAX_SUFFIX_RATIO = 0.5
_IDIOM_PSEUDOCOUNT = 12.0


def choose_phrases(
    corpora: Sequence[Corpus], words: Sequence[VocabularyEntry], idioms: Sequence[str], language: Language
) -> list[VocabularyEntry]:
    """Return `idioms`, and the frequent collocations that are not mostly the suffix of a longer phrase.

    A phrase must occur in the last non-empty corpus and in at least one other.
    """
    entries = {
        normalize_word(entry.word): entry
        for entry in words
        if entry.archaism_score <= _MAX_WORD_AGE and not entry.is_name
    }
    corpus_counts = [
        _count_final_ngrams(corpus, weight)
        for corpus, weight in zip(corpora, _CORPUS_WEIGHTS, strict=True)
        if corpus.counts
    ]
    total_counts: dict[Phrase, float] = defaultdict(float)
    for counts in corpus_counts:
        for phrase, count in counts.items():
            total_counts[phrase] += count
    max_extension_counts: dict[Phrase, float] = defaultdict(float)
    for phrase, count in total_counts.items():
        max_extension_counts[phrase[1:]] = max(max_extension_counts[phrase[1:]], count)
    selected = {
        idiom: total_counts.get(tuple(normalize_word(idiom).split()), 0.0) + _IDIOM_PSEUDOCOUNT for idiom in idioms
    }
    for phrase in corpus_counts[-1]:
        count = total_counts[phrase]
        is_common = count >= _MIN_COUNT and count > corpus_counts[-1][phrase]
        if (
            is_common
            and _is_complete_phrase(phrase, entries, language)
            and max_extension_counts[phrase] <= _MAX_SUFFIX_RATIO * count
        ):
            pmi = math.log(count / total_counts[phrase[1:]]) - entries[phrase[0]].frequency
            if pmi >= _MIN_PMI or (len(phrase) == 2 and _is_unstressed(phrase[1], language)):
                selected.setdefault(" ".join(entries[word].word for word in phrase), count)
    total = sum(count for phrase, count in total_counts.items() if len(phrase) == 1)
    log_frequencies = {text: math.log(count / total) for text, count in sorted(selected.items())}
    return [
        VocabularyEntry(text, log_frequency, line_end_frequency=log_frequency)
        for text, log_frequency in log_frequencies.items()
    ]


def _count_final_ngrams(corpus: Corpus, weight: float) -> dict[Phrase, float]:
    """Count the n-grams that end a clause, up to one word longer than the longest phrase."""
    counts: dict[Phrase, float] = defaultdict(float)
    for words in corpus.clauses:
        for length in range(1, min(len(words), max(_LENGTHS) + 1) + 1):
            counts[tuple(words[-length:])] += weight
    return counts


def _is_complete_phrase(phrase: Phrase, entries: dict[str, VocabularyEntry], language: Language) -> bool:
    """Reject a phrase that needs another word, or that adds little to its last word, such as `his hand`."""
    if (
        len(phrase) not in _LENGTHS
        or not all(word in entries for word in phrase)
        or language.is_invalid_line_ending(phrase[-1])
    ):
        return False
    is_trivial = len(phrase) == 2 and (
        _is_unstressed(phrase[0], language) or language.is_invalid_line_ending(phrase[0])
    )
    return any(map(language.is_content_word, phrase)) and not is_trivial


def _is_unstressed(word: str, language: Language) -> bool:
    return language.get_variants(word)[0].stress == "x"
