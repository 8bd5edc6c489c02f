"""The edit operations that a line allows, and their costs."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from versebeat.lyrics.casing import capitalize_initial, is_all_caps
from versebeat.lyrics.repair.deletion_costs import (
    MINOR_WORD_COST,
    OPTIONAL_WORD_COST,
    DeletionCosts,
    compute_word_costs,
    find_dependencies,
)
from versebeat.lyrics.repair.phrasings import get_equivalents, get_phrases
from versebeat.lyrics.repair.synonyms import find_synonyms, generate_tense_changes
from versebeat.prosody.language import Language
from versebeat.prosody.pronunciation import Pronunciations
from versebeat.prosody.tokenization import find_word_spans, normalize_word

# Costs are in nats, and were set by hand on the tuning drafts.
CONTRACTION_COST = 0.5
_PARAPHRASE_COST, _TENSE_COST, _FRONTING_COST = 1.5, 2.5, 3.0
_INSERTION_COSTS = {"openers": 2.0, "leads": 3.5, "fillers": 2.5, "links": 4.0, "closers": 3.0}
_EXTRA_SYLLABLE_COST = 0.7  # For each inserted syllable after the first.
_MAX_PHRASE_TOKENS, _MAX_FRONTED_PHRASES = 4, 2
_PUNCTUATION = re.compile(r"[,.;:!?…]+| ?(?:[—–]|--)| -(?= )")
_HYPHENS = ("-", "‐", "‑")


class Token(NamedTuple):
    """A word or hyphenated compound of the draft, as written inside a line, with a language model's `surprisal`."""

    text: str
    punctuation: str
    variants: tuple[Pronunciations, ...]
    surprisal: float = 0.0


class EditOperation(NamedTuple):
    """`text` in place of the tokens from `start` to `end`, which are equal for an insertion."""

    start: int
    end: int
    text: str
    cost: float
    is_line_initial: bool = False


class EditSpace(NamedTuple):
    """A draft's tokens in one order, the edits and deletions that they allow, and the `cost` of that order."""

    tokens: Sequence[Token]
    operations: list[EditOperation]
    deletions: DeletionCosts
    cost: float = 0.0


def tokenize_line(line: str, language: Language) -> list[Token]:
    """Split a sung line into tokens.

    >>> from versebeat.prosody.language import get_language
    >>> [token.text + token.punctuation for token in tokenize_line("Well, my (worn-out) shoes!", get_language())]
    ['well,', 'my', 'worn-out', 'shoes']
    """
    spans = find_word_spans(line)
    words = [line[start:end] for start, end in spans]
    separators = [line[end:start] for (_, end), (start, _) in pairwise(spans)]
    tokens: list[Token] = []
    for index, (word, variants) in enumerate(zip(words, language.pronounce_line(words), strict=True)):
        if is_all_caps(line) or not (index or _is_name(word, language)):
            word = capitalize_pronoun(word.lower())
        punctuation = found[0] if index < len(separators) and (found := _PUNCTUATION.search(separators[index])) else ""
        if index and separators[index - 1] in _HYPHENS:
            previous = tokens.pop()
            compound = previous.text + separators[index - 1] + word
            tokens.append(Token(compound, punctuation, (*previous.variants, variants)))
        else:
            tokens.append(Token(word, punctuation, (variants,)))
    return tokens


def capitalize_pronoun(phrase: str) -> str:
    """Write `i` as `I`."""
    return re.sub(r"\bi\b", "I", phrase)


def build_conservative_space(tokens: Sequence[Token], language: Language) -> EditSpace:
    """Return the edits that need no model to validate them: contractions, and optional words."""
    words = [normalize_word(token.text) for token in tokens]
    operations = [EditOperation(index, index + 1, token.text, 0.0) for index, token in enumerate(tokens)]
    contractions = list(_generate_paraphrases(tokens, "same", CONTRACTION_COST))
    longest_ends = {operation.start: operation.end for operation in contractions}
    operations += [operation for operation in contractions if operation.end == longest_ends[operation.start]]
    if words[0] not in get_phrases("openers"):
        operations += _list_insertions("openers", [0], language, is_line_initial=True)
    costs = [OPTIONAL_WORD_COST if word in get_phrases("optional") else inf for word in words]
    return EditSpace(tokens, operations, DeletionCosts(costs))


def build_full_spaces(tokens: Sequence[Token], language: Language) -> list[EditSpace]:
    """Return every edit that a model can validate, in the draft's order and then with a final phrase fronted."""
    tags = language.tag_tokens([token.text for token in tokens])
    spaces = [_build_full_space(tokens, tags, language)]
    starts = [
        index
        for index in range(2, len(tokens))
        if tokens[index].text in get_phrases("fronted") or tokens[index - 1].punctuation == ","
    ]
    for start in starts[-_MAX_FRONTED_PHRASES:]:
        moved = [*tokens[start:-1], tokens[-1]._replace(punctuation=tokens[start - 1].punctuation), *tokens[:start]]
        spaces.append(_build_full_space(moved, tags[start:] + tags[:start], language)._replace(cost=_FRONTING_COST))
    return spaces


def _build_full_space(tokens: Sequence[Token], tags: Sequence[str], language: Language) -> EditSpace:
    words = [normalize_word(token.text) for token in tokens]
    operations = build_conservative_space(tokens, language).operations
    operations += _generate_paraphrases(tokens, "same", CONTRACTION_COST)
    operations += _generate_paraphrases(tokens, "close", _PARAPHRASE_COST)
    word_costs = list(compute_word_costs(words, tags, language))
    for start, end, phrase in _generate_phrases(tokens):
        if all(token.text.islower() for token in tokens[start:end]):
            synonyms = find_synonyms(words[start:end], tags[start:end])
            operations += [EditOperation(start, end, text, cost) for text, cost in synonyms.items()]
        for section, cost in (("slight", MINOR_WORD_COST), ("optional", OPTIONAL_WORD_COST)):
            if phrase in get_phrases(section):
                word_costs[start:end] = [cost] * (end - start)
    for start, end, text in generate_tense_changes(words, tags):
        operations.append(EditOperation(start, end, capitalize_pronoun(text), _TENSE_COST))
    operations += _list_insertions("leads", [0], language, is_line_initial=True)
    operations += _list_insertions("fillers", range(len(tokens)), language)
    operations += _list_insertions("links", range(len(tokens)), language)
    operations += _list_insertions("closers", [len(tokens)], language)
    deletions = DeletionCosts(word_costs, tags, list(find_dependencies(words, tags, language)))
    return EditSpace(tokens, list(dict.fromkeys(operations)), deletions)


def _generate_paraphrases(tokens: Sequence[Token], section: str, cost: float) -> Iterator[EditOperation]:
    for start, end, phrase in _generate_phrases(tokens):
        for other in get_equivalents(section).get(phrase, ()):
            yield EditOperation(start, end, capitalize_pronoun(other), cost)


def _list_insertions(
    section: str, indices: Sequence[int], language: Language, *, is_line_initial: bool = False
) -> list[EditOperation]:
    costs = {}
    for text in get_phrases(section):
        syllable_count = sum(language.get_variants(word)[0].syllable_count for word in text.split())
        costs[capitalize_pronoun(text)] = _INSERTION_COSTS[section] + _EXTRA_SYLLABLE_COST * (syllable_count - 1)
    return [EditOperation(index, index, *item, is_line_initial) for index in indices for item in costs.items()]


def _generate_phrases(tokens: Sequence[Token]) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and normalized text of each short run of tokens with no punctuation inside it."""
    for start in range(len(tokens)):
        for end in range(start + 1, min(start + _MAX_PHRASE_TOKENS, len(tokens)) + 1):
            yield start, end, " ".join(normalize_word(token.text) for token in tokens[start:end])
            if tokens[end - 1].punctuation:
                break


def _is_name(first_word: str, language: Language) -> bool:
    word = normalize_word(first_word)
    is_common_word = word in language.common_words or not language.is_content_word(word) or not word.isalpha()
    return not is_common_word or first_word != capitalize_initial(first_word.lower())
