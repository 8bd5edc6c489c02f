"""Whole-word queries to a masked language model with any tokenizer."""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np
import torch
from wordfreq import top_n_list

from versebeat.modeling.backends.quantization import quantize_model
from versebeat.prosody.language import LANGUAGES
from versebeat.utils.errors import InputError

type MaskedQuery = tuple[str, Sequence[tuple[int, int]]]
"""A text, and the spans of the words to mask in it, in order."""

DEFAULT_MASKED_MODELS = {"pt": "neuralmind/bert-base-portuguese-cased", "en": "answerdotai/ModernBERT-base"}

_BATCH_TOKENS = 1024
_MAX_WINDOW = 512
_MIN_FULL_VOCABULARY_SIZE = 10_000
_COVERAGE_WORD_COUNT = 300
_MIN_COVERAGE = 0.6  # Set manually, between the coverage of Portuguese by BERT and by XLM-RoBERTa.


class MaskedModel:
    """A masked language model with a WordPiece, BPE or SentencePiece tokenizer."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        # Any other checkpoint of an encoder loads too, with a random output layer.
        is_trained = re.search("MaskedLM|PreTraining|LMHead|^$", " ".join(model.config.architectures or ()))
        if not is_trained or tokenizer is None or tokenizer.mask_token_id is None or not model.get_output_embeddings():
            raise InputError(f"{model.name_or_path} is not a masked language model, such as BERT or RoBERTa")
        self.model, self.tokenizer = model, tokenizer
        positions = getattr(model.config, "max_position_embeddings", _MAX_WINDOW) - 2
        self.window = min(tokenizer.model_max_length, positions, _MAX_WINDOW)
        self._special = frozenset(tokenizer.all_special_ids)
        self._token_words: dict[int, str] = {}

    def create_quantized_copy(self) -> MaskedModel:
        """Return a quantized copy for inference. This model can still be trained, moved and saved."""
        shared = {id(weight): weight for weight in self.model.parameters()}
        copy = deepcopy(self.model, shared)
        quantize_model(copy.base_model)
        return MaskedModel(copy, self.tokenizer)

    def tokenize_words(self, words: Sequence[str]) -> list[list[int]]:
        """Return each word's tokens as they occur in running text."""
        if not words:
            return []
        options = {"add_special_tokens": False, "return_attention_mask": False, "return_token_type_ids": False}
        return list(self.tokenizer([" " + word for word in words], **options)["input_ids"])

    def get_whole_word_tokens(self, words: Sequence[str], pieces: Sequence[list[int]] | None = None) -> np.ndarray:
        """Return each word's token, or -1 if it has several or the tokenizer drops some of its letters."""
        rows = self.tokenize_words(words) if pieces is None else pieces
        pairs = zip(words, rows, strict=True)
        tokens = [row[0] if len(row) == 1 and self._decode_token(row[0]) == word else -1 for word, row in pairs]
        return np.array(tokens, np.int64)

    def decode_whole_words(self, tokens: Sequence[int]) -> list[str]:
        """Decode those `tokens` that are whole words, omitting punctuation and continuation subwords."""
        new = [token for token in tokens if token not in self._token_words]
        spellings = [self._decode_token(token) for token in new]
        for token, word, word_token in zip(new, spellings, self.get_whole_word_tokens(spellings), strict=True):
            self._token_words[token] = word if word_token == token and word.isalpha() else ""
        return [word for token in tokens if (word := self._token_words[token])]

    @cached_property
    def coverage(self) -> dict[str, float]:
        """The fraction of each language's most frequent words that are single tokens."""
        return {
            code: float(np.mean(self.get_whole_word_tokens(top_n_list(code, _COVERAGE_WORD_COUNT, "small")) >= 0))
            for code in LANGUAGES
        }

    def supports_language(self, language: str) -> bool:
        """Return whether the tokenizer covers `language`. A toy vocabulary needs half of its best coverage."""
        share = self.coverage[language]
        is_toy = len(self.tokenizer) < _MIN_FULL_VOCABULARY_SIZE
        return share > _MIN_COVERAGE or (is_toy and share >= max(self.coverage.values()) / 2)

    def create_output_head(self, tokens: np.ndarray) -> torch.nn.Linear:
        """Return the output layer restricted to `tokens`. A full multilingual one is larger than the encoder."""
        full = self.model.get_output_embeddings()
        rows = torch.as_tensor(tokens, device=full.weight.device)
        restricted = torch.nn.Linear(1, 1, bias=full.bias is not None, device="meta")
        restricted.weight = torch.nn.Parameter(full.weight.detach()[rows], requires_grad=False)
        if full.bias is not None:
            restricted.bias = torch.nn.Parameter(full.bias.detach()[rows], requires_grad=False)
        return restricted

    @torch.inference_mode()
    def compute_logits(self, queries: Sequence[MaskedQuery], head: torch.nn.Module | None = None) -> np.ndarray:
        """Return a row of logits for each masked word, over the tokens of `head`, or all of them for `None`."""
        rows = [row for text, spans in queries for row in self._mask_spans(text, spans)]
        return np.asarray(self._compute_row_logits(rows, head or self.model.get_output_embeddings()).cpu().numpy())

    @torch.inference_mode()
    def score_masked_words(
        self, queries: Sequence[MaskedQuery], head: torch.nn.Module, columns: Mapping[int, int]
    ) -> list[list[float]]:
        """Mask every token of each query's words, and return each word's log probability.

        `columns` maps a token to its index in `head`. Other tokens contribute 0.
        """
        rows, masked_tokens = [], []
        for query_index, (text, spans) in enumerate(queries):
            ids = []
            for token, (first, last) in self._tokenize_with_spans(text):
                word = next((word for word, (start, end) in enumerate(spans) if first < end and last > start), None)
                ids.append(token if word is None else self.tokenizer.mask_token_id)
                if word is not None:
                    masked_tokens.append((query_index, word, token))
            rows += self._split_windows(ids)
        totals = [[0.0] * len(spans) for _, spans in queries]
        if not masked_tokens:
            return totals
        logprobs = self._compute_row_logits(rows, head).log_softmax(-1).cpu()
        for (query_index, word, token), row in zip(masked_tokens, logprobs, strict=True):
            if token in columns:
                totals[query_index][word] += float(row[columns[token]])
        return totals

    @torch.inference_mode()
    def compute_cls_vectors(self, texts: Sequence[str]) -> np.ndarray:
        """Return the last layer's unit vector for the first token of each text."""
        rows = self.tokenizer(list(texts), truncation=True, max_length=self.window)["input_ids"]
        order = np.argsort([len(row) for row in rows], kind="stable")
        size = max(1, _BATCH_TOKENS // max(map(len, rows)))
        vectors = [
            self.model.base_model(**self._pad_rows([rows[row] for row in order[start : start + size]]))[0][:, 0].float()
            for start in range(0, len(rows), size)
        ]
        return np.asarray(torch.nn.functional.normalize(torch.cat(vectors), dim=-1).cpu().numpy()[np.argsort(order)])

    def _decode_token(self, token: int) -> str:
        text = self.tokenizer.decode([token], clean_up_tokenization_spaces=False)
        return "" if token in self._special else str(text).strip()

    def _tokenize_with_spans(self, text: str) -> list[tuple[int, tuple[int, int]]]:
        """Return a text's tokens with their spans."""
        # With the space, a byte-level tokenizer treats the first word like the others.
        encoding = self.tokenizer(" " + text, return_offsets_mapping=True, add_special_tokens=False, verbose=False)
        spans = [(first - 1, last - 1) for first, last in encoding["offset_mapping"]]
        return list(zip(encoding["input_ids"], spans, strict=True))

    def _mask_spans(self, text: str, spans: Sequence[tuple[int, int]]) -> list[list[int]]:
        """Replace each span's tokens with one mask, so that its neighbors are tokenized as in running text."""
        tokens = self._tokenize_with_spans(text)
        ids, previous_end = [], -1
        for start, end in [*spans, (len(text), len(text))]:
            ids += [token for token, (first, last) in tokens if first >= previous_end and last <= start]
            ids, previous_end = [*ids, self.tokenizer.mask_token_id], end
        return self._split_windows(ids[:-1])

    def _split_windows(self, ids: list[int]) -> list[list[int]]:
        """Split `ids` into rows of at most `window` tokens, including the special tokens."""
        prefix, suffix = self.boundary_tokens
        size = self.window - len(prefix) - len(suffix)
        return [prefix + ids[start : start + size] + suffix for start in range(0, len(ids), size)]

    def _compute_row_logits(self, rows: list[list[int]], head: torch.nn.Module) -> torch.Tensor:
        size = max(1, _BATCH_TOKENS // max(map(len, rows)))
        states = torch.cat([self.compute_mask_states(batch) for batch in batched(rows, size, strict=False)])
        logits: torch.Tensor = head(states)
        return logits.float()

    @cached_property
    def boundary_tokens(self) -> tuple[list[int], list[int]]:
        """The special tokens before and after a text."""
        ids = self.tokenizer(self.tokenizer.mask_token)["input_ids"]
        middle = ids.index(self.tokenizer.mask_token_id)
        return [token for token in ids[:middle] if token in self._special], ids[middle + 1 :]

    def _pad_rows(self, rows: Sequence[list[int]]) -> dict[str, torch.Tensor]:
        width, pad_id = max(map(len, rows)), self.tokenizer.pad_token_id or 0
        ids = torch.tensor([row + [pad_id] * (width - len(row)) for row in rows])
        attention_mask = torch.arange(width) < torch.tensor([len(row) for row in rows])[:, None]
        return {"input_ids": ids.to(self.model.device), "attention_mask": attention_mask.long().to(self.model.device)}

    def compute_mask_states(self, rows: Sequence[list[int]]) -> torch.Tensor:
        """Return the output layer's input at each mask, without computing the logits."""
        states: list[torch.Tensor] = []

        def capture_input(_: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor]:
            states.append(inputs[0])
            return (inputs[0][:, :0],)

        batch = self._pad_rows(rows)
        with self.model.get_output_embeddings().register_forward_pre_hook(capture_input):
            self.model(**batch)
        if not states:
            raise InputError(f"the output layer of {self.model.name_or_path} is of an unsupported type")
        return states[0][batch["input_ids"] == self.tokenizer.mask_token_id]
