"""NumPy inference for the bundled grapheme-to-phoneme (G2P) model, so that prediction needs no torch.

It implements the forward pass of DeepPhonemizer's forward transformer. `phonemizer.py` runs other checkpoints.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from versebeat.prosody.english.arpabet import convert_to_arpabet
from versebeat.prosody.english.phonology import Phonemes

MODEL_DIRECTORY = Path(__file__).parent / "data" / "phonemizer"
_BATCH_SIZE = 64  # Small enough to stay in the CPU cache.
_START, _END, _FIRST_SYMBOL = 1, 2, 3  # DeepPhonemizer's ids for one language. 0 is the blank.

type FloatArray = NDArray[np.float32]


def predict_in_batches(words: Iterable[str], predict: Callable[[Sequence[str]], list[Phonemes]]) -> dict[str, Phonemes]:
    """Apply `predict` to batches of equal-length `words`, so that padding never affects a prediction."""
    predictions: dict[str, Phonemes] = {}
    for _, group in groupby(sorted(set(words), key=lambda word: (len(word), word)), len):
        same_length = list(group)
        for start in range(0, len(same_length), _BATCH_SIZE):
            batch = same_length[start : start + _BATCH_SIZE]
            predictions.update(zip(batch, predict(batch), strict=True))
    return predictions


class NumpyG2PModel:
    """A model loaded from a `directory` that `Phonemizer.save_checkpoint` wrote."""

    def __init__(self, directory: Path) -> None:
        config = json.loads((directory / "config.json").read_text(encoding="utf-8"))
        self._layer_count, self._head_count = config["model"]["layers"], config["model"]["heads"]
        symbols = config["preprocessing"]
        self._letter_ids = {letter: index for index, letter in enumerate(symbols["text_symbols"], _FIRST_SYMBOL)}
        self._char_repeats, self._phonemes = symbols["char_repeats"], symbols["phoneme_symbols"]
        weights = load_file(directory / "model.safetensors")
        self._weights = {name: weight.astype(np.float32) for name, weight in weights.items()}

    def __call__(self, words: Iterable[str]) -> dict[str, Phonemes]:
        """Pronounce lower-case `words`, skipping letters outside the model's alphabet."""
        spellings = {word: "".join(letter for letter in word if letter in self._letter_ids) for word in words}
        predictions = predict_in_batches(spellings.values(), self._predict_batch)
        return {word: predictions[spelling] for word, spelling in spellings.items()}

    def _predict_batch(self, words: Sequence[str]) -> list[Phonemes]:
        letter_ids = [
            [self._letter_ids[letter] for letter in word for _ in range(self._char_repeats)] for word in words
        ]
        ids = [[_START, *row, _END] for row in letter_ids]
        return [self._decode_ctc(token_ids) for token_ids in self._compute_logits(np.array(ids)).argmax(-1).tolist()]

    def _decode_ctc(self, token_ids: list[int]) -> Phonemes:
        """Merge repeated `token_ids`, drop blanks and convert to ARPAbet."""
        merged = [token for token, _ in groupby(token_ids)]
        truncated = merged[: merged.index(_END)] if _END in merged else merged
        symbols = [self._phonemes[token - _FIRST_SYMBOL] for token in truncated if token >= _FIRST_SYMBOL]
        return convert_to_arpabet(symbols)

    def _compute_logits(self, ids: NDArray[np.int64]) -> FloatArray:
        states = self._weights["embedding.weight"][ids]
        states = states + self._weights["pos_encoder.scale"] * _build_positional_encoding(*states.shape[1:])
        for index in range(self._layer_count):
            layer = f"encoder.layers.{index}."
            attended = self._apply_attention(states, layer + "self_attn.")
            states = self._apply_layer_norm(states + attended, layer + "norm1.")
            hidden = self._apply_linear(states, layer + "linear1.")
            np.maximum(hidden, 0, out=hidden)
            states = self._apply_layer_norm(states + self._apply_linear(hidden, layer + "linear2."), layer + "norm2.")
        return self._apply_linear(self._apply_layer_norm(states, "encoder.norm."), "fc_out.")

    def _apply_attention(self, states: FloatArray, prefix: str) -> FloatArray:
        batch_size, length, width = states.shape
        projected = self._apply_linear(states, prefix + "in_proj_").reshape(batch_size, length, 3, self._head_count, -1)
        queries, keys, values = projected.transpose(2, 0, 3, 1, 4)
        scores = queries @ keys.swapaxes(-1, -2) / (width // self._head_count) ** 0.5
        attention = np.exp(scores - scores.max(-1, keepdims=True))
        context = attention / attention.sum(-1, keepdims=True) @ values
        return self._apply_linear(context.swapaxes(1, 2).reshape(states.shape), prefix + "out_proj.")

    def _apply_linear(self, states: FloatArray, prefix: str) -> FloatArray:
        rows: FloatArray = states.reshape(-1, states.shape[-1]) @ self._weights[prefix + "weight"].T
        rows += self._weights[prefix + "bias"]
        return rows.reshape(*states.shape[:-1], -1)

    def _apply_layer_norm(self, states: FloatArray, prefix: str) -> FloatArray:
        result: FloatArray = states - states.mean(-1, keepdims=True)
        result /= np.sqrt((result**2).mean(-1, keepdims=True) + 1e-5)
        result *= self._weights[prefix + "weight"]
        result += self._weights[prefix + "bias"]
        return result


def _build_positional_encoding(length: int, width: int) -> FloatArray:
    """Return the sinusoidal positional encoding, of shape `(length, width)`."""
    angles = np.arange(length)[:, None] / 10_000 ** (np.arange(0, width, 2) / width)
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(length, width).astype(np.float32)


@cache
def load_g2p_model() -> NumpyG2PModel:
    """Load the bundled model."""
    return NumpyG2PModel(MODEL_DIRECTORY)
