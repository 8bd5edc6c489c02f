"""ByT5 and plain T5 checkpoints as scorers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from transformers import ByT5Tokenizer

from versebeat.lyrics.casing import capitalize_initial
from versebeat.lyrics.sheet import GAP
from versebeat.modeling.backends.t5.decoder import EncoderState, TreeDecoder, score_sequences
from versebeat.modeling.decoding.beam import BeamSearch
from versebeat.modeling.decoding.context import Context, join_tokens
from versebeat.modeling.decoding.lattice import Fill
from versebeat.modeling.decoding.nodes import ROOT
from versebeat.modeling.decoding.scorer import GapRequest
from versebeat.modeling.decoding.token_constraint import TokenConstraint
from versebeat.modeling.decoding.trie import TokenTrie, TokenTrieBuilder, tokenize_fill
from versebeat.modeling.prompts import EOS_ID, PromptFormat, decode_ids, encode_text
from versebeat.prosody.patterns import Pattern
from versebeat.prosody.pronunciation import convert_cv_to_beat
from versebeat.utils.errors import InputError

type Prompt = tuple[list[int], list[int]]
# Both were set manually, on validation gaps.
_SIDE_WORDS = 24
_LOOKAHEAD_WEIGHT = 0.3


class Seq2SeqScorer(ABC):
    """A checkpoint of the T5 family. Subclasses define its prompt and its tokenization."""

    prefix: list[int]
    """The tokens that start every output."""
    end: int
    """The token that ends an output."""

    def __init__(self, model: Any, start: TokenTrieBuilder, first: TokenTrieBuilder, later: TokenTrieBuilder) -> None:
        """Take the trie builders for a first word at a line start, a first word elsewhere, and later words."""
        self.model = model
        self._line_start_builder, self._first_word_builder, self._later_word_builder = start, first, later

    @abstractmethod
    def build_prompt(self, context: Context, pattern: Pattern) -> Prompt:
        """Return the input ids and attention mask for a gap."""

    @abstractmethod
    def is_conditioned_on(self, pattern: Pattern) -> bool:
        """Return whether the model is conditioned on `pattern`."""

    @abstractmethod
    def decode_tokens(self, tokens: list[int]) -> str:
        """Decode an output's `tokens`."""

    def get_tries(self, request: GapRequest) -> tuple[TokenTrie, TokenTrie]:
        """Return the tries of a fill's first word and of its later words."""
        first = self._first_word_builder if request.context.left else self._line_start_builder
        return first.get_trie(request.lattice.vocabulary), self._later_word_builder.get_trie(request.lattice.vocabulary)

    def encode_fill(self, fill: Fill, request: GapRequest, tries: tuple[TokenTrie, TokenTrie]) -> list[int]:
        """Return the full decoder sequence of `fill`."""
        return [*self.prefix, *tokenize_fill(fill, request.lattice.vocabulary, tries), self.end]

    def encode_requests(self, requests: Sequence[GapRequest]) -> Seq2SeqBatch:
        """Run the encoder."""
        return Seq2SeqBatch(self, requests)


class Seq2SeqBatch:
    """A batch of encoded requests, to search and to score."""

    def __init__(self, scorer: Seq2SeqScorer, requests: Sequence[GapRequest]) -> None:
        self._scorer, self._requests = scorer, requests
        prompts = [scorer.build_prompt(request.context, request.lattice.pattern) for request in requests]
        self._encoding = EncoderState(scorer.model, prompts)
        # Stored here, since a batch may have more vocabularies than a trie builder caches.
        self._tries = [scorer.get_tries(request) for request in requests]
        self._cached_scores: list[dict[Fill, float]] = [{} for _ in requests]

    def propose_fills(self) -> list[list[Fill]]:
        """Run a beam search for every request at once."""
        beams = list(map(self._create_beam, self._requests, self._tries, strict=True))
        decoder = TreeDecoder(self._encoding)
        nodes = [list(enumerate(self._scorer.prefix, ROOT)) for _ in beams]
        sizes = [0] * len(beams)
        paths = [1] * len(beams)  # A beam's paths end at the last nodes of its tree.
        while any(nodes):
            for row, scores in enumerate(decoder.extend_trees(nodes)):
                if nodes[row]:
                    sizes[row] += len(nodes[row])
                    steps = beams[row].advance_beam(list(scores[-paths[row] :]))
                    nodes[row] = [(sizes[row] - paths[row] + parent, token) for parent, token in steps]
                    paths[row] = len(steps)
        self._cached_scores = [beam.fills for beam in beams]
        return [list(beam.fills) for beam in beams]

    def _create_beam(self, request: GapRequest, tries: tuple[TokenTrie, TokenTrie]) -> BeamSearch:
        lookahead_weight = _LOOKAHEAD_WEIGHT if self._scorer.is_conditioned_on(request.lattice.pattern) else 1.0
        constraint = TokenConstraint(request.lattice, tries, lookahead_weight)
        return BeamSearch(constraint, [self._scorer.end], request.beam_width)

    def score_fills(self, fills: Sequence[Sequence[Fill]]) -> list[list[float]]:
        """Score the fills that the search did not find in one more pass."""
        pairs = list(zip(fills, self._cached_scores, strict=True))
        new = [[fill for fill in row if fill not in cached] for row, cached in pairs]
        tokens = [
            [self._scorer.encode_fill(fill, request, tries) for fill in row]
            for row, request, tries in zip(new, self._requests, self._tries, strict=True)
        ]
        scores = score_sequences(self._encoding, tokens, len(self._scorer.prefix))
        for cached, row, values in zip(self._cached_scores, new, scores, strict=True):
            cached.update(zip(row, values, strict=True))
        return [[cached[fill] for fill in row] for row, cached in pairs]


class ByteScorer(Seq2SeqScorer):
    """A ByT5 trained on patterns, in the prompt format that its configuration specifies."""

    def __init__(self, model: Any) -> None:
        self.format = PromptFormat.from_config(model.config)
        apply_case = str.lower if self.format.rich else str
        first = TokenTrieBuilder(lambda words: [encode_text(apply_case(word)) for word in words])
        later = TokenTrieBuilder(lambda words: [encode_text(" " + apply_case(word)) for word in words])
        capitalized = TokenTrieBuilder(lambda words: [encode_text(capitalize_initial(word)) for word in words])
        super().__init__(model, first if self.format.rich else capitalized, first, later)
        self.prefix, self.end = [model.config.decoder_start_token_id], EOS_ID

    def build_prompt(self, context: Context, pattern: Pattern) -> Prompt:
        """Encode the gap. A kind of pattern that the model was not trained on is converted to one that it was."""
        kind, symbols = pattern.kind, pattern.symbols
        if kind == "cv" and kind in self.format.patterns:
            symbols = str(pattern)
        elif kind not in self.format.patterns:
            cv = {"cv": symbols, "beat": symbols.replace("1", "CV").replace("0", "C")}.get(kind, "CVC" * len(symbols))
            symbols = convert_cv_to_beat(cv) if "beat" in self.format.patterns else cv
        return self.format.encode_gap(context, symbols)

    def is_conditioned_on(self, pattern: Pattern) -> bool:
        """Return whether the model was trained on this kind of pattern."""
        return pattern.kind in self.format.patterns and not self.format.blind

    def decode_tokens(self, tokens: list[int]) -> str:
        """Decode bytes."""
        return decode_ids(tokens)


class SpanScorer(Seq2SeqScorer):
    """A plain T5 that restores a masked span, as in its pretraining. It is not conditioned on the pattern."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        mid_line = TokenTrieBuilder(self._tokenize_words)
        capitalized = TokenTrieBuilder(lambda words: self._tokenize_words([capitalize_initial(word) for word in words]))
        super().__init__(model, capitalized, mid_line, mid_line)
        self._tokenizer = tokenizer
        sentinel, self.end = tokenizer.convert_tokens_to_ids(["<extra_id_0>", "<extra_id_1>"])
        if sentinel in (None, tokenizer.unk_token_id):
            raise InputError(f"{model.name_or_path} has no <extra_id_0> token: use a T5 or ByT5 checkpoint")
        self.prefix = [model.config.decoder_start_token_id, sentinel]

    def build_prompt(self, context: Context, pattern: Pattern) -> Prompt:
        """Mask the gap and the unfilled gaps after it. A comma marks a line end that has no punctuation."""
        left = join_tokens((context.before + context.left)[-_SIDE_WORDS:]).replace(GAP, "")
        right = (context.pause + " " + join_tokens(context.right)).rstrip()
        right += "," * (right[-1:] not in set(",.;:!?—")) + " " + join_tokens(context.after[:_SIDE_WORDS])
        for number in range(1, right.count(GAP) + 1):
            right = right.replace(GAP, f"<extra_id_{number}>", 1)
        ids = self._tokenizer(f"{left} <extra_id_0>{right}".replace("—", ",").strip())["input_ids"]
        return ids, [1] * len(ids)

    def is_conditioned_on(self, pattern: Pattern) -> bool:
        """Return `False`."""
        return False

    def decode_tokens(self, tokens: list[int]) -> str:
        """Decode subwords."""
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True))

    def _tokenize_words(self, words: Sequence[str]) -> list[list[int]]:
        return list(self._tokenizer(list(words), add_special_tokens=False, return_attention_mask=False)["input_ids"])


def create_checkpoint_scorer(model: Any, tokenizer: Any) -> Seq2SeqScorer:
    """Wrap `model` in the scorer class for its `tokenizer`."""
    if model.config.model_type != "t5":
        raise InputError(f"{model.name_or_path} is a {model.config.model_type} model: use a T5 or ByT5 checkpoint")
    return ByteScorer(model) if isinstance(tokenizer, ByT5Tokenizer) else SpanScorer(model, tokenizer)
