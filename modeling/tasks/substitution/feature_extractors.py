"""Acceptability features of a substituted word, from a language model's scores for its line."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from typing import ClassVar, NamedTuple, Protocol

from versebeat.lyrics.casing import capitalize_initial
from versebeat.modeling.backends.causal import CausalModel, Continuation, TreeDecodingSession
from versebeat.modeling.backends.masked import MaskedQuery
from versebeat.modeling.decoding.context import tokenize_line
from versebeat.modeling.tasks.substitution.scoring import WordScorer
from versebeat.modeling.tasks.substitution.song import Phrase, Word, render_prose
from versebeat.prosody.language import Language

# The causal model's context around a word: about a stanza before it, and a long line after.
_TOKENS_BEFORE, _TOKENS_AFTER = 96, 24
_SMALL, _OTHER = "small neighbours", "other neighbours"


class Substitution(NamedTuple):
    """A `phrase` with `changes` applied, to be scored around the changed `word`."""

    phrase: Phrase
    word: Word
    changes: Mapping[Word, str]


type FeatureFunction = Callable[[Collection[int]], list[dict[str, float]]]
"""Returns every substitution's features: exact for the given indices, and an optimistic estimate for the others.

It uses the passage as it was when the function was created, and evaluates no text twice.
"""


class FeatureExtractor(Protocol):
    """A model that computes acceptability features. `name` selects the classifier's weights for them."""

    name: ClassVar[str]

    def prepare_features(
        self, substitutions: Sequence[Substitution], passage: Sequence[Phrase], topic: str
    ) -> FeatureFunction:
        """Return a lazy feature function for `substitutions`. The model does not run yet."""


class _WordContext(NamedTuple):
    """A word, the lines above it, and the text of its line on each side."""

    above: tuple[str, ...]
    left: str
    word: str
    right: str
    ends_line: bool


type _ScoredWord = tuple[Continuation, int]
"""A word with the rest of its line, and the word's token count."""


class CausalFeatureExtractor:
    """Features from a causal model, given the theme, the lines above and the whole line."""

    name: ClassVar[str] = "causal"

    def __init__(self, model: CausalModel) -> None:
        self._model, self._prompt = model, model.prompt

    def prepare_features(
        self, substitutions: Sequence[Substitution], passage: Sequence[Phrase], topic: str
    ) -> FeatureFunction:
        """Compute the log probability of the new and the old word, and its change for the rest of the line.

        The optimistic estimate counts only the new word's first token, and assumes no change for the rest of the line.
        """
        session = TreeDecodingSession(self._model)
        add_word = cache(partial(self._add_word, session, self._prompt.encode_title(topic)))
        unchanged = (substitution._replace(changes={}) for substitution in substitutions)
        originals = [add_word(_get_word_context(substitution, passage)) for substitution in unchanged]
        contexts = [_get_word_context(substitution, passage) for substitution in substitutions]
        # Each new word's first token, predicted by the same node as the original word.
        first_tokens = [
            Continuation(original.nodes[:1], self._encode_word(context.word)[:1])
            for (original, _), context in zip(originals, contexts, strict=True)
        ]

        def compute_features(indices: Collection[int]) -> list[dict[str, float]]:
            scores = _score_words(session, [*originals, *(add_word(contexts[index]) for index in indices)])
            new_scores = dict(zip(indices, scores[len(originals) :], strict=True))
            features = []
            for index, (first_logprob,) in enumerate(session.score_continuations(first_tokens)):
                old, old_rest = scores[index]
                new, new_rest = new_scores.get(index, (float(first_logprob), old_rest))
                features.append({"new word": new, "old word": old, "rest of the line": new_rest - old_rest})
            return features

        return compute_features

    def _add_word(self, session: TreeDecodingSession, title: list[int], context: _WordContext) -> _ScoredWord:
        prompt, word = self._prompt, self._encode_word(context.word)
        left = prompt.encode_lines([tokenize_line(line) for line in context.above])
        left += prompt.encode_line_start([capitalize_initial(context.left)])[0]
        right = prompt.encode_mid_line([context.right])[0] + prompt.line_break * context.ends_line
        start = session.add_tokens(title + left[-_TOKENS_BEFORE:])
        return session.add_continuation(word + right[:_TOKENS_AFTER], start), len(word)

    def _encode_word(self, word: str) -> list[int]:
        if word[0].isspace():
            return self._prompt.encode_mid_line([word])[0]
        return self._prompt.encode_words([word], starts_line=True)[0]


def _get_word_context(substitution: Substitution, passage: Sequence[Phrase]) -> _WordContext:
    phrase, word, changes = substitution
    preceding = passage[: passage.index(phrase)]
    above = tuple(previous.join_words(previous.get_normalized_words(changes))[0] for previous in preceding)
    text, spans = phrase.join_words(phrase.get_normalized_words(changes))
    start, end = spans[phrase.words.index(word)]
    left = text[:start].rstrip()
    return _WordContext(above, left, text[len(left) : end], text[end:], phrase.ends_line)


def _score_words(session: TreeDecodingSession, words: Sequence[_ScoredWord]) -> list[tuple[float, float]]:
    """Return the log probability of each word, and that of the rest of its line."""
    rows = session.score_continuations([continuation for continuation, _ in words])
    pairs = zip(rows, words, strict=True)
    return [(sum(row[:length].tolist()), sum(row[length:].tolist())) for row, (_, length) in pairs]


class MaskedFeatureExtractor:
    """Features from the masked model and the tagger, for a language that has no causal model."""

    name: ClassVar[str] = "masked"

    def __init__(self, scorer: WordScorer, language: Language) -> None:
        self._scorer, self._language = scorer, language

    def prepare_features(
        self, substitutions: Sequence[Substitution], passage: Sequence[Phrase], topic: str
    ) -> FeatureFunction:
        """Compute whether the line's tags change, and the change in log probability of the word's neighbors.

        The optimistic estimate assumes no change for the neighbors.
        """
        before = [_build_neighbor_query(phrase, word, {}) for phrase, word, _ in substitutions]
        after = [_build_neighbor_query(*substitution) for substitution in substitutions]
        tag_tokens, phrases = self._language.tag_tokens, {substitution.phrase for substitution in substitutions}
        tags = {phrase: tag_tokens(phrase.get_normalized_words({})) for phrase in phrases}
        new_tags = [tag_tokens(phrase.get_normalized_words(changes)) for phrase, _, changes in substitutions]
        has_same_tags = [tags[phrase] == new for (phrase, _, _), new in zip(substitutions, new_tags, strict=True)]
        logprobs: dict[MaskedQuery, list[float]] = {}

        def compute_features(indices: Collection[int]) -> list[dict[str, float]]:
            needed = dict.fromkeys(query for index in sorted(indices) for query in (before[index], after[index]))
            queries = [query for query in needed if query not in logprobs]
            logprobs.update(zip(queries, self._scorer.score_masked_words(queries), strict=True))
            features = [{"parses otherwise": float(not is_same), _SMALL: 0.0, _OTHER: 0.0} for is_same in has_same_tags]
            for index in indices:
                kinds = self._classify_neighbors(substitutions[index])
                for kind, old, new in zip(kinds, logprobs[before[index]], logprobs[after[index]], strict=True):
                    features[index][kind] += new - old
            return features

        return compute_features

    def _classify_neighbors(self, substitution: Substitution) -> list[str]:
        """Return the feature name that each of the word's neighbors contributes to."""
        phrase, word, _ = substitution
        neighbors = [phrase.words[index].original for index in _find_neighbors(phrase, word)]
        return [_OTHER if self._language.is_content_word(neighbor) else _SMALL for neighbor in neighbors]


def _find_neighbors(phrase: Phrase, word: Word) -> list[int]:
    """Return the indices of the neighbors of `word` in `phrase`."""
    index = phrase.words.index(word)
    return [other for other in (index - 1, index + 1) if 0 <= other < len(phrase.words)]


def _build_neighbor_query(phrase: Phrase, word: Word, changes: Mapping[Word, str]) -> MaskedQuery:
    text, (spans,) = render_prose([phrase], changes, "")
    return text, tuple(spans[index] for index in _find_neighbors(phrase, word))
