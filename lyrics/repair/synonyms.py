"""Synonyms and other tenses, in the form that a line needs."""

from collections.abc import Iterator, Sequence

lazy import lemminflect

from versebeat.lyrics.repair.phrasings import get_equivalents, get_phrases, load_synonyms

# In nats, set by hand on the tuning drafts. WordNet's synonyms cost this and their own distance.
_LISTED_COST, _WORDNET_COST = 2.0, 2.5
_SECTIONS = {"NOUN": "nouns", "VERB": "verbs", "ADJ": "adjectives"}
_SIMPLE_FORM = {"am": "VBP", "are": "VBP", "is": "VBZ", "was": "VBD", "were": "VBD"}
_CONTRACTED = {"'m": "am", "'re": "are", "'s": "is"}
_AUXILIARIES = {"VBD": ("was", "were", "kept"), "VBZ": ("is", "keeps"), "VBP": ("am", "are", "keep")}


def find_synonyms(words: Sequence[str], tags: Sequence[str]) -> dict[str, float]:
    """Return the synonyms of a normalized word or short phrase, in its inflection, with the cost of each.

    >>> "strolled" in find_synonyms(["walked"], ["VERB"]), "quit" in find_synonyms(["gave", "up"], ["VERB", "ADP"])
    (True, True)
    """
    found: dict[str, float] = {}
    for part in ("NOUN", "VERB", "ADJ", "ADV"):
        head = 0 if part == "VERB" else len(words) - 1
        for lemma, form in _find_lemmas(words[head], part):
            phrase = " ".join([*words[:head], lemma, *words[head + 1 :]])
            if part == "VERB" and phrase in get_phrases("light"):
                continue
            wordnet = load_synonyms()[part].get(phrase, {}) if tags[head] == part else {}
            costs = {other: _WORDNET_COST + distance for other, distance in wordnet.items()}
            if part in _SECTIONS:  # The tagger is unreliable on lyrics, so the curated list is used for every tag.
                costs |= dict.fromkeys(get_equivalents(_SECTIONS[part]).get(phrase, ()), _LISTED_COST)
            for other, cost in costs.items():
                if text := _inflect_phrase(other, form):
                    found[text] = min(cost, found.get(text, cost))
    return found


def generate_tense_changes(words: Sequence[str], tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and words of each change between `is falling` and `falls`.

    >>> list(generate_tense_changes(["it's", "falling"], ["PRON", "VERB"]))
    [(0, 2, 'it falls')]
    """
    for index in (index for index, tag in enumerate(tags) if tag == "VERB" and index):
        subject, mark, clipped = words[index - 1].partition("'")
        auxiliary = _CONTRACTED.get(mark + clipped, words[index - 1])
        for lemma, form in _find_lemmas(words[index], "VERB"):
            if form == "VBG" and auxiliary in _SIMPLE_FORM:
                verb = _inflect_phrase(lemma, _SIMPLE_FORM[auxiliary])
                yield index - 1, index + 1, f"{subject} {verb}" if mark else verb
            for word in _AUXILIARIES.get(form, ()):
                yield index, index + 1, f"{word} {_inflect_phrase(lemma, 'VBG')}"


def _find_lemmas(word: str, part: str) -> list[tuple[str, str]]:
    """Return each lemma and Penn Treebank tag that a word has as one part of speech."""
    if part in ("ADJ", "ADV"):
        return [(word, "")]
    return [
        (lemma, form)
        for lemma in lemminflect.getAllLemmas(word, part).get(part, ())
        for form, spellings in lemminflect.getAllInflections(lemma, part).items()
        if word in spellings[:1]
    ]


def _inflect_phrase(phrase: str, form: str) -> str:
    """Inflect a verb's first word or a noun's last. The result is empty if the dictionary lacks that form."""
    if form in ("", "NN", "VB", "VBP"):
        return phrase
    words = phrase.split()
    head = 0 if form.startswith("V") else len(words) - 1
    spellings = lemminflect.getInflection(words[head], form, inflect_oov=False)
    return " ".join([*words[:head], spellings[0], *words[head + 1 :]]) if spellings else ""
