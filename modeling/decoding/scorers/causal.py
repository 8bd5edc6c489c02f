"""A causal language model as a scorer. It conditions on the theme and the song so far, and scores the right context."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import batched, takewhile
from typing import NamedTuple

import numpy as np

from versebeat.lyrics.sheet import GAP
from versebeat.modeling.backends.causal import CausalModel, TreeDecodingSession
from versebeat.modeling.backends.subwords import format_lyrics
from versebeat.modeling.decoding.beam import BeamSearch
from versebeat.modeling.decoding.context import Context, ContextLine, ContextWord
from versebeat.modeling.decoding.lattice import Fill, Lattice
from versebeat.modeling.decoding.scorer import GapBatch, GapRequest
from versebeat.modeling.decoding.token_constraint import TokenConstraint
from versebeat.modeling.decoding.trie import tokenize_fill
from versebeat.utils.diversity import deduplicate_by_key

# Context and search sizes. Each was set manually on the tuning requests, to the smallest value with no quality loss.
_SONG_TOKENS = 96
_FOLLOWING_TOKENS = {"beat": 5, "word": 5, "phrase": 7, "line": 12}
_ENDING_WORDS = 5
_MAX_BEAM_WIDTH = 64
_LOOKAHEAD_WEIGHT = 0.3
_MAX_FILLS_PER_PASS = 24
"""Bounds memory, since each node has scores for the whole vocabulary."""
# For long gaps, from 2,178 model-rated fills of 119 tuning gaps. Scoring more than the beam's best ten or so found no
# more usable fills, nor did more than three last words. The following words' weight is a linear fit to the ratings.
_LONG_GAP_PATHS, _LONG_GAP_PROPOSALS = 5, 2
"""Multiples of a request's `beam_width`."""
_LAST_WORDS, _LAST_WORD_WIDTH, _FILLS_PER_LAST_WORD = 3, 4, 2
_LONG_GAP_FOLLOWING_WEIGHT = 1.4


class CausalLMScorer:
    """Proposes and scores fills with a causal model."""

    def __init__(self, model: CausalModel) -> None:
        self.model, self.prompt = model, model.prompt

    def encode_requests(self, requests: Sequence[GapRequest]) -> GapBatch:
        """Tokenize the song before each gap."""
        return GapBatch([GapDecoder(self, request) for request in requests])


class _Search(NamedTuple):
    """A beam search, the tree node at the end of each hypothesis, and its preselected last word, if any."""

    beam: BeamSearch
    nodes: list[int]
    last_word: Fill = ()


class GapDecoder:
    """The decoding of one gap. The song so far is evaluated once, and every hypothesis branches from it.

    Attributes:
        request: The gap.
        following: The tokens after the gap, which are scored with each fill.
        beam_width: How many hypotheses the search keeps.

    """

    def __init__(self, scorer: CausalLMScorer, request: GapRequest) -> None:
        self._has_control_prefix, self._prompt, self.request = scorer.model.has_control_prefix, scorer.prompt, request
        context, self._vocabulary = request.context, request.lattice.vocabulary
        left = tuple(word for word in context.left if word.word != GAP)
        self._tries = self._prompt.get_tries(self._vocabulary, starts_line=not left)
        token_limit = min(_SONG_TOKENS, scorer.model.window // 4)
        self._left = self._prompt.encode_line_start([format_lyrics(left)])[0][-token_limit:]
        self.following = self._encode_right_context(context)[: _FOLLOWING_TOKENS[request.kind]]
        self.beam_width = min(request.beam_width * (_LONG_GAP_PATHS if request.is_long else 1), _MAX_BEAM_WIDTH)
        song = self._prompt.encode_title(context.theme)[:token_limit] + self._encode_song(context, token_limit)
        self._session = TreeDecodingSession(scorer.model, song[:-1])
        self._song_node = self._session.add_tokens(song)
        self._gap_node = self._session.add_tokens(self._left, self._song_node)
        self._prompt_size = len(self._session.tree)

    def propose_fills(self) -> list[Fill]:
        """Return the best fills. A long rhymed gap is also searched toward preselected last words."""
        request = self.request
        beam = BeamSearch(self.create_constraint(request.lattice), self.following[:1], self.beam_width)
        last_word_searches = self._start_last_word_searches() if request.is_rhymed and request.is_long else []
        self._run_searches([*last_word_searches, _Search(beam, [self._add_search_prompt(self._get_known_ending())])])
        self._session.truncate_tree(self._prompt_size)
        fills = self._deduplicate_fills(beam)[: request.beam_width * _LONG_GAP_PROPOSALS]
        for search in last_word_searches:
            fills += [fill + search.last_word for fill in self._deduplicate_fills(search.beam)[:_FILLS_PER_LAST_WORD]]
        return list(dict.fromkeys(fills))

    def score_fills(self, fills: Sequence[Fill]) -> list[float]:
        """Return the log probability of each fill and its following tokens, without a control prefix."""
        weight = _LONG_GAP_FOLLOWING_WEIGHT if self.request.is_long else 1.0
        rows = [row for batch in batched(fills, _MAX_FILLS_PER_PASS, strict=False) for row in self._score_batch(batch)]
        parts = (np.split(row, [len(row) - len(self.following)]) for row in rows)
        return [float(fill_logprobs.sum() + weight * following.sum()) for fill_logprobs, following in parts]

    def _score_batch(self, fills: Sequence[Fill]) -> list[np.ndarray]:
        """Return the log probability of each token of each fill, and of those that follow it."""
        sequences = [tokenize_fill(fill, self._vocabulary, self._tries) + self.following for fill in fills]
        continuations = [self._session.add_continuation(tokens, self._gap_node) for tokens in sequences]
        values = self._session.score_continuations(continuations)
        self._session.truncate_tree(self._prompt_size)
        return values

    def build_search_prompt(self) -> list[int]:
        """Return the prompt tokens of the search that has no preselected last word."""
        tree = self._session.tree
        tokens = [tree.tokens[node] for node in tree.get_path(self._add_search_prompt(self._get_known_ending()))]
        self._session.truncate_tree(self._prompt_size)
        return tokens

    def _deduplicate_fills(self, beam: BeamSearch) -> list[Fill]:
        """Return the fills of `beam`, best first, omitting paraphrases of a better one."""
        return deduplicate_by_key(beam.get_best_fills(), self._vocabulary.get_content_phonemes)

    def _start_last_word_searches(self) -> list[_Search]:
        """Start a search toward each of the most probable last words."""
        lattice, searches = self.request.lattice, []
        get_constraint = lru_cache(None)(lambda state: self.create_constraint(lattice.build_prefix_lattice(state)))
        for state, word in self._select_last_words():
            ending = (ContextWord(self._vocabulary.words[word]),)
            first_token = self._tries[1].get_tokens(self._vocabulary.spelling_ids[word])[:1]
            beam = BeamSearch(get_constraint(state), first_token, _LAST_WORD_WIDTH)
            searches.append(_Search(beam, [self._add_search_prompt(ending)], (word,)))
        return searches

    def _select_last_words(self) -> list[tuple[int, int]]:
        """Return the most probable last words with distinct stems, each with the lattice state before it."""
        states, ids, rule_scores = self.request.lattice.get_final_transitions()
        vocabulary = self._vocabulary
        frequencies = vocabulary.frequency if self._has_control_prefix else vocabulary.line_end_frequency
        estimated_scores = rule_scores + frequencies[ids]
        if self._has_control_prefix:
            prefix_node = self._session.add_tokens(self._encode_control_prefix(), self._song_node)
            scores = self._session.get_next_token_logprobs([self._gap_node, prefix_node])[1]
            first_tokens = self._tries[1].tokens[vocabulary.spelling_ids, 0]
            # Words with the same first token share its probability by frequency.
            totals = np.bincount(first_tokens + 1, np.exp(frequencies))
            estimated_scores += scores[first_tokens[ids]] - np.log(totals[first_tokens[ids] + 1])
        selected: dict[int, tuple[int, int]] = {}
        for index in np.argsort(-estimated_scores, kind="stable"):
            if len(selected) == min(self.request.beam_width, _LAST_WORDS):
                break
            if states[index]:
                selected.setdefault(vocabulary.stem_ids[ids[index]], (int(states[index]), int(ids[index])))
        return list(selected.values())

    def _run_searches(self, searches: list[_Search]) -> None:
        """Advance all beams together until they are done."""
        while active := [search for search in searches if search.nodes]:
            leaves = [node for search in active for node in search.nodes]
            scores = iter(self._session.get_next_token_logprobs([self._gap_node, *leaves])[1:])
            for beam, nodes, _ in active:
                steps = beam.advance_beam([next(scores) for _ in nodes])
                nodes[:] = [self._session.tree.add_node(nodes[parent], token) for parent, token in steps]
            self._session.drop_scores(self._prompt_size)

    def create_constraint(self, lattice: Lattice) -> TokenConstraint:
        """Return the token constraint of `lattice` for this model's tokenizer."""
        return TokenConstraint(lattice, self._tries, _LOOKAHEAD_WEIGHT)

    def _add_search_prompt(self, ending: ContextLine) -> int:
        """Return a search's start node: the line up to the gap, after a control prefix if the gap is long."""
        if not self._has_control_prefix or not self.request.is_long:
            return self._gap_node
        prefix = self._encode_control_prefix() + self._prompt.encode_ending(ending) + self._prompt.control_prefix_end
        return self._session.add_tokens(prefix + self._left, self._song_node)

    def _encode_control_prefix(self) -> list[int]:
        context = self.request.context
        next_line = () if _has_gap(context.after) else context.after[: _FOLLOWING_TOKENS["line"]]
        return self._prompt.encode_control_prefix(next_line, self.request.line_syllable_count)

    def _get_known_ending(self) -> ContextLine:
        """Return the words that are known to end the line."""
        return _take_until_gap(self.request.context.right[::-1])[:_ENDING_WORDS][::-1]

    def _encode_song(self, context: Context, token_limit: int) -> list[int]:
        """Return the complete lines above the gap that fit in `token_limit`, omitting those with unfilled gaps."""
        tokens: list[int] = []
        for line in reversed([line for line in context.song if not _has_gap(line)]):
            above = self._prompt.encode_lines([line])
            if len(above) + len(tokens) > token_limit:
                break
            tokens = above + tokens
        return tokens

    def _encode_right_context(self, context: Context) -> list[int]:
        """Return the tokens after the gap, up to the next unfilled gap."""
        right, after = _take_until_gap(context.right), _take_until_gap(context.after)
        rest = context.pause.replace("—", ",") + " " + format_lyrics(right, starts_line=False)
        tokens = self._prompt.encode_mid_line([rest.rstrip()])[0]
        if right != context.right:
            return tokens
        tokens += self._prompt.line_break + self._prompt.encode_line_start([format_lyrics(after)])[0]
        return tokens + self._prompt.line_break if after and after == context.after else tokens


def _take_until_gap(line: ContextLine) -> ContextLine:
    return tuple(takewhile(lambda word: word.word != GAP, line))


def _has_gap(line: ContextLine) -> bool:
    return any(word.word == GAP for word in line)
