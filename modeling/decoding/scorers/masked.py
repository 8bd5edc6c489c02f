"""A masked language model as a scorer of short gaps, using the context on both sides."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from versebeat.lyrics.sheet import GAP
from versebeat.modeling.backends.masked import MaskedModel
from versebeat.modeling.backends.subwords import FragmentTokenizer, format_lyrics
from versebeat.modeling.decoding.beam import LogProbs
from versebeat.modeling.decoding.context import ContextLine
from versebeat.modeling.decoding.lattice import Fill
from versebeat.modeling.decoding.scorer import GapBatch, GapRequest
from versebeat.modeling.decoding.trie import PADDING, tokenize_fill

# The context on each side of a gap. Set manually, for speed.
_LINES_ABOVE, _SIDE_TOKENS = 4, 64


class MaskedScorer:
    """Proposes single-token words from one mask, and scores any fill token by token."""

    def __init__(self, model: MaskedModel) -> None:
        self.model, self.tokenizer = model, FragmentTokenizer(model.tokenizer)

    def encode_requests(self, requests: Sequence[GapRequest]) -> GapBatch:
        """Tokenize the context of each gap."""
        return GapBatch([_MaskedGap(self, request) for request in requests])


class _TokenQuery(NamedTuple):
    """A query for the token after `prefix`, in a fill of `length` tokens."""

    prefix: tuple[int, ...]
    length: int


class _MaskedGap:
    """One gap. A fill's first token is scored in the stanza, and the rest only in their line, which is cheaper."""

    def __init__(self, scorer: MaskedScorer, request: GapRequest) -> None:
        self._model, self._tokenizer, self._request = scorer.model, scorer.tokenizer, request
        context, self._vocabulary = request.context, request.lattice.vocabulary
        self._tries = scorer.tokenizer.get_tries(self._vocabulary, starts_line=not context.left)
        token_limit, line_break = min(_SIDE_TOKENS, self._model.window // 4), self._tokenizer.line_break
        left = self._encode_text(format_lyrics(context.left))
        rest = context.pause.replace("—", ",") + " " + format_lyrics(context.right, starts_line=False)
        right = self._encode_text(rest.rstrip(), starts_line=False) + line_break
        above = [token for line in context.song[-_LINES_ABOVE:] for token in self._encode_line(line)]
        below = self._encode_line(context.after) if context.after else []
        self._line_sides = left[-token_limit:], right[:token_limit]
        self._stanza_sides = (above + left)[-token_limit:], (right + below)[:token_limit]
        self._logprobs: dict[_TokenQuery, LogProbs] = {}

    def propose_fills(self) -> list[Fill]:
        lattice = self._request.lattice
        ids, ends, rule_scores = lattice.transitions[0]
        tokens = self._tries[0].tokens[self._vocabulary.spelling_ids[ids]]
        is_single_token = (ends == lattice.final_state) & (tokens[:, 0] != PADDING) & (tokens[:, 1] == PADDING)
        if not is_single_token.any():
            return []
        self._run_queries([query := _TokenQuery((), 1)])
        totals = self._logprobs[query][tokens[is_single_token, 0]] + rule_scores[is_single_token]
        return [(word,) for word in ids[is_single_token][np.argsort(-totals)[: 2 * self._request.beam_width]].tolist()]

    def score_fills(self, fills: Sequence[Fill]) -> list[float]:
        token_limit = self._model.window // 4
        sequences = [tuple(tokenize_fill(fill, self._vocabulary, self._tries))[:token_limit] for fill in fills]
        fill_queries = [[_TokenQuery(ids[:index], len(ids)) for index in range(len(ids))] for ids in sequences]
        self._run_queries(query for row in fill_queries for query in row if not query.prefix)
        self._run_queries(query for row in fill_queries for query in row)
        return [
            float(sum(self._logprobs[query][token] for query, token in zip(row, tokens, strict=True)))
            for row, tokens in zip(fill_queries, sequences, strict=True)
        ]

    def _run_queries(self, queries: Iterable[_TokenQuery]) -> None:
        new = [query for query in dict.fromkeys(queries) if query not in self._logprobs]
        if not new:
            return
        (start_tokens, end_tokens), mask = self._model.boundary_tokens, self._model.tokenizer.mask_token_id
        rows, mask_indices, mask_count = [], [], 0
        for prefix, length in new:
            left, right = self._line_sides if prefix else self._stanza_sides
            rows.append([*start_tokens, *left, *prefix, *[mask] * (length - len(prefix)), *right, *end_tokens])
            mask_indices.append(mask_count + left.count(mask))
            mask_count += rows[-1].count(mask)
        with torch.inference_mode():
            logits = self._model.model.get_output_embeddings()(self._model.compute_mask_states(rows)[mask_indices])
        self._logprobs.update(zip(new, logits.float().log_softmax(-1).cpu().numpy(), strict=True))

    def _encode_line(self, line: ContextLine) -> list[int]:
        return self._encode_text(format_lyrics(line)) + self._tokenizer.line_break

    def _encode_text(self, text: str, *, starts_line: bool = True) -> list[int]:
        """Tokenize `text`, with a mask for each unfilled gap."""
        first, *others = (fragment.rstrip() for fragment in text.split(GAP))
        tokens = (self._tokenizer.encode_line_start if starts_line else self._tokenizer.encode_mid_line)([first])[0]
        for row in self._tokenizer.encode_mid_line(others):
            tokens += [self._model.tokenizer.mask_token_id, *row]
        return tokens
