"""Incremental line scoring with the fill's scorers."""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np

from versebeat.lyrics.casing import capitalize_initial
from versebeat.lyrics.repair.search import END_OF_LINE, IncrementalScorer, Segments
from versebeat.modeling.backends.causal import CausalModel, TreeDecodingSession
from versebeat.modeling.backends.masked import MaskedQuery
from versebeat.modeling.backends.ngram import NO_CONTEXT, START, STOP, UNKNOWN, Trigram
from versebeat.modeling.decoding.beam import LogProbs
from versebeat.modeling.decoding.context import tokenize_line
from versebeat.modeling.decoding.scorers.causal import CausalLMScorer
from versebeat.modeling.decoding.scorers.masked import MaskedScorer
from versebeat.modeling.decoding.scorers.prior import PriorScorer
from versebeat.modeling.decoding.scorers.registry import ScorerRegistry
from versebeat.prosody.tokenization import find_word_spans, normalize_word, split_words

_LINES_ABOVE, _SONG_TOKENS = 2, 48
_MASKED_WORD_COUNT = 3  # On the tuning stanzas, this detected forced rhymes better than one word or the whole line.


class LineScorers:
    """The causal model as an incremental scorer, or the verse prior if `scorers` has no causal model.

    Attributes:
        name: `writer` or `prior`.
        scorer: That scorer.

    """

    def __init__(self, registry: ScorerRegistry, scorers: Sequence[str] | None) -> None:
        self._ensemble = registry.get_ensemble(scorers)
        line_scorers = self._ensemble.select_scorers("line")
        self.name = "writer" if "writer" in line_scorers else "prior"
        self.scorer = line_scorers.get("writer") or registry.get_ensemble("prior").select_scorers("line")["prior"]

    def create_incremental_scorer(self, above: Sequence[str], theme: str = "") -> IncrementalScorer:
        """Return a scorer of the line that follows the lines `above`."""
        if isinstance(self.scorer, CausalLMScorer):
            return CausalIncrementalScorer(self.scorer.model, above, theme)
        assert isinstance(self.scorer, PriorScorer)
        return PriorIncrementalScorer(self.scorer.trigram)

    def compute_pseudo_nll(self, lines: Sequence[tuple[Segments, int]]) -> list[float]:
        """Return the masked model's pseudo negative log-likelihood of the last words before each line's word index.

        Unlike the causal model, it sees the right context. The result is 0 if the ensemble has no masked model.
        """
        masked = self._ensemble.select_scorers("word").get("masked")
        if not isinstance(masked, MaskedScorer):
            return [0.0] * len(lines)
        rows = [_build_masked_queries(words, end) for words, end in lines]
        model = masked.model
        columns = {token: token for token in range(len(model.tokenizer))}
        queries = list(chain.from_iterable(rows))
        logprobs = iter(model.score_masked_words(queries, model.model.get_output_embeddings(), columns))
        return [-sum(next(logprobs)[0] for _ in row) for row in rows]


class CausalIncrementalScorer:
    """Scores lines with a causal model. A shared prefix is evaluated once, and gives the next token's scores."""

    def __init__(self, model: CausalModel, above: Sequence[str], theme: str) -> None:
        self._prompt, self._session = model.prompt, TreeDecodingSession(model)
        song = self._prompt.encode_lines([tokenize_line(line) for line in above[-_LINES_ABOVE:]])[-_SONG_TOKENS:]
        start = self._session.add_tokens(self._prompt.encode_title(theme) + song)
        self._nodes: dict[Segments, int] = {(): start}
        self._next_logprobs: dict[Segments, LogProbs] = {(): self._session.get_next_token_logprobs([start])[0]}
        self._encode_cached = cache(self._encode_segment)
        line_ends = [self._prompt.line_break, *self._prompt.encode_mid_line([",", "."])]
        self._line_end_tokens = [tokens[0] for tokens in line_ends]

    def compute_surprisals(self, lines: Sequence[Segments]) -> list[float]:
        """Return the surprisal of each line's last segment."""
        continuations = []
        for line in lines:
            tokens, start = self._encode_last_segment(line), self._nodes[line[:-1]]
            continuations.append(self._session.add_continuation(tokens, start, is_extensible=True))
            self._nodes[line] = continuations[-1].nodes[-1]
        rows = self._session.score_continuations(continuations)
        next_logprobs = self._session.get_next_token_logprobs([self._nodes[line] for line in lines])
        self._next_logprobs.update(zip(lines, next_logprobs, strict=True))
        return [-float(sum(row)) for row in rows]

    def estimate_surprisal(self, line: Segments) -> float:
        """Return the surprisal of the last segment's first token, a lower bound that needs no forward pass."""
        scores = self._next_logprobs[line[:-1]]
        if line[-1] == END_OF_LINE:
            return -float(np.logaddexp.reduce(scores[self._line_end_tokens]))
        return -float(scores[self._encode_last_segment(line)[0]])

    def _encode_last_segment(self, line: Segments) -> list[int]:
        return self._encode_cached(line[-1], len(line) == 1)

    def _encode_segment(self, segment: str, starts_line: bool) -> list[int]:
        return self._prompt.encode_words([segment.replace("’", "'")], starts_line)[0]


class PriorIncrementalScorer:
    """Scores lines with the word trigram."""

    def __init__(self, trigram: Trigram) -> None:
        self._trigram = trigram
        self._get_ids, self._get_surprisal = cache(self._look_up_ids), cache(self._compute_surprisal)

    def compute_surprisals(self, lines: Sequence[Segments]) -> list[float]:
        """Return the surprisal of each line's last segment."""
        return [self.estimate_surprisal(line) for line in lines]

    def estimate_surprisal(self, line: Segments) -> float:
        """Return the exact surprisal, which is as cheap as an estimate."""
        before = (NO_CONTEXT, START, *(word for segment in line[-3:-1] for word in self._get_ids(segment)))
        return self._get_surprisal(before[-2:] + self._get_ids(line[-1]))

    def _look_up_ids(self, segment: str) -> tuple[int, ...]:
        if segment == END_OF_LINE:
            return (STOP,)
        return tuple(self._trigram.ids.get(normalize_word(word), UNKNOWN) for word in split_words(segment))

    def _compute_surprisal(self, words: tuple[int, ...]) -> float:
        ids = np.array(words)
        return -float(self._trigram.compute_logprobs(ids[:-2], ids[1:-1], ids[2:]).sum())


def _build_masked_queries(words: Segments, end: int) -> list[MaskedQuery]:
    """Mask each of the last words before index `end`, then the period, which tests that the line is complete."""
    text = capitalize_initial(" ".join(words)) + "."
    spans = [*find_word_spans(text)[:end][-_MASKED_WORD_COUNT:], (len(text) - 1, len(text))]
    return [(text, [span]) for span in spans]
