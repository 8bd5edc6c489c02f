"""The possible parts of speech and inflections of a normalized word, out of context.

An analysis is `NOUN`, `VERB` or `ADJ`, then its features: a Penn Treebank tag in English (`VERB+VBD`), and MorphoBr's
features in Portuguese (`NOUN+F+PL`, `VERB+PRS+3+SG`).
"""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

lazy import lemminflect

from versebeat.prosody.grammar.gzip_json import DATA_DIRECTORY, read_gzip_json

CONTENT_TAGS = ("NOUN", "VERB", "ADJ")
MAX_SUFFIX_LENGTH = 8
_ENGLISH_ENDINGS = [
    ("..ing$", "VERB+VBG"),
    ("..ed$", "VERB+VBD VERB+VBN ADJ+JJ"),
    ("..(?:[ai]ble|ous|ful|less|ive|ish|ic|al)$", "ADJ+JJ"),
    ("..(?:an|i|ese)$", "ADJ+JJ NOUN+NN"),
    (".[^su]s$", "NOUN+NNS"),
    ("", "NOUN+NN"),
]


@lru_cache(maxsize=200_000)
def analyze_word(word: str, language: str) -> frozenset[str]:
    """Return every analysis of `word` as a noun, verb or adjective.

    >>> sorted(analyze_word("leaves", "en")), sorted(analyze_word("cantavam", "pt"))
    (['NOUN+NNS', 'VERB+VBZ'], ['VERB+IMPF+3+PL'])
    """
    return {"en": _analyze_english, "pt": _analyze_portuguese}[language](word)


def is_out_of_vocabulary(word: str) -> bool:
    """Return whether the English `word` is missing from lemminflect, and so is analysed by its suffix."""
    return not lemminflect.getAllLemmas(word)


def list_suffixes(word: str) -> list[str]:
    """Return the suffixes of `word` that the Portuguese model looks up, longest first. `^` marks the word's start."""
    marked = "^" + word
    return [marked[-length:] for length in range(min(len(marked), MAX_SUFFIX_LENGTH), 0, -1)]


@cache
def _load_suffix_model() -> Mapping[str, frozenset[str]]:
    table = read_gzip_json(DATA_DIRECTORY / "suffixes-pt.json.gz")
    classes = {frozenset(label.split()): endings for label, endings in table.items()}
    return {ending: word_analyses for word_analyses, endings in classes.items() for ending in endings.split()}


def _analyze_portuguese(word: str) -> frozenset[str]:
    model = _load_suffix_model()
    return next((model[ending] for ending in list_suffixes(word) if ending in model), frozenset())


def _analyze_english(word: str) -> frozenset[str]:
    if is_out_of_vocabulary(word):
        return frozenset(next(labels for suffix, labels in _ENGLISH_ENDINGS if re.search(suffix, word)).split())
    word_analyses = set()
    for tag, lemmas in lemminflect.getAllLemmas(word).items():
        for lemma in lemmas if tag in CONTENT_TAGS else ():
            forms = lemminflect.getAllInflections(lemma, tag)
            if "VBD" in forms:
                forms.setdefault("VBN", forms["VBD"])
            if "NNS" in forms:  # Further plurals are mostly the singular, listed for its use as a mass noun.
                forms["NNS"] = forms["NNS"][:1]
            word_analyses |= {f"{tag}+{feature}" for feature, spellings in forms.items() if word in spellings}
    return frozenset(word_analyses)
