"""Sentence embedders in the sentence-transformers layout."""

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from tqdm.auto import tqdm
from transformers import AutoModel

from versebeat.modeling.backends.array_cache import load_cached_array
from versebeat.modeling.backends.hub import DEFAULT_ACCESS, HubAccess
from versebeat.modeling.backends.loading import translate_load_errors
from versebeat.modeling.backends.pretrained import locate_model
from versebeat.modeling.backends.quantization import quantize_model

_LARGE_VOCABULARY = 1000
_BATCH_SIZE = 128
_MAX_TOKENS = 256
_MODULES_FILE = "modules.json"
_FINGERPRINT_TEXT = "The quick brown fox; coração."

# Each maps hidden states and a right-padded mask to the pooled vector times the token count, which normalization
# cancels. sentence-transformers concatenates several modes in this order.
_POOLING_MODES: dict[str, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
    "cls": lambda states, mask: states[:, 0] * mask.sum(1),
    "max": lambda states, mask: states.masked_fill(mask == 0, -torch.inf).amax(1) * mask.sum(1),
    "mean": lambda states, mask: (states * mask).sum(1),
    "mean_sqrt_len_tokens": lambda states, mask: (states * mask).sum(1) * mask.sum(1).sqrt(),
    "weightedmean": lambda states, mask: (states * mask * mask.cumsum(1)).sum(1) * 2 / (mask.sum(1) + 1),
    "lasttoken": lambda states, mask: states[range(len(states)), mask.sum((1, 2)) - 1] * mask.sum(1),
}


class SentenceEmbedder:
    """A sentence embedder.

    Args:
        name: A directory, `REPO` or `REPO@REVISION`.
        device: Where the model runs. `None` is the CPU.
        access: The token and the cache.
        pooling_modes: `None` reads the model's pooling configuration. A model without one is mean-pooled.

    """

    def __init__(
        self,
        name: str,
        device: torch.device | str | int | None = None,
        access: HubAccess = DEFAULT_ACCESS,
        pooling_modes: Sequence[str] | None = None,
    ) -> None:
        self.name = str(name)
        with translate_load_errors("theme model", name):
            files = locate_model(self.name, access, () if pooling_modes else (_MODULES_FILE, "1_Pooling/config.json"))
            self._pooling_modes = pooling_modes or _read_pooling_modes(files.directory)
            self._model, self._tokenizer = files.load_merged_model(AutoModel, dtype=torch.float32)
        if device is not None:
            self._model.to(device)
        self._fingerprint = self._compute_fingerprint()
        quantize_model(self._model)
        self._window = min(_MAX_TOKENS, getattr(self._model.config, "max_position_embeddings", _MAX_TOKENS) - 2)
        self._vocabulary: tuple[tuple[str, ...], np.ndarray] | None = None

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """Return one unit vector per text."""
        vectors = np.zeros((len(texts), self._model.config.hidden_size * len(self._pooling_modes)), np.float32)
        if not len(texts):
            return vectors
        ids = self._tokenizer(list(texts), truncation=True, max_length=self._window)["input_ids"]
        order = np.argsort([len(row) for row in ids], kind="stable")
        starts = range(0, len(texts), _BATCH_SIZE)
        for start in tqdm(starts, "Embedding the vocabulary (once)", disable=len(texts) < _LARGE_VOCABULARY or None):
            indices = order[start : start + _BATCH_SIZE]
            rows = {"input_ids": [ids[index] for index in indices]}
            batch = self._tokenizer.pad(rows, padding_side="right", return_tensors="pt").to(self._model.device)
            states, mask = self._model(**batch).last_hidden_state, batch["attention_mask"].unsqueeze(-1)
            pooled = torch.cat([_POOLING_MODES[mode](states, mask) for mode in self._pooling_modes], -1)
            vectors[indices] = torch.nn.functional.normalize(pooled, dim=-1).float().cpu().numpy()
        return vectors

    def embed_vocabulary(self, words: Sequence[str]) -> np.ndarray:
        """Return one unit vector per word. A large vocabulary is cached on disk, and the latest one in memory."""
        if len(words) < _LARGE_VOCABULARY:
            return self.embed_texts(words)
        key, cached = tuple(words), self._vocabulary
        if cached is None or cached[0] != key:
            inputs = [self._fingerprint, *key]
            stored = load_cached_array("words", inputs, lambda: self.embed_texts(key).astype(np.float16))
            cached = self._vocabulary = key, stored.astype(np.float32)
        return cached[1]

    def _compute_fingerprint(self) -> str:
        """Hash samples of the weights and the tokenizer, and the pooling, since a name's contents can change."""
        samples = [weight.flatten()[:256] for name, weight in self._model.named_parameters() if "pooler" not in name]
        settings = len(self._tokenizer), self._tokenizer(_FINGERPRINT_TEXT)["input_ids"], *self._pooling_modes
        return hashlib.sha256(torch.cat(samples).detach().cpu().numpy().tobytes() + repr(settings).encode()).hexdigest()


def _read_pooling_modes(directory: Path) -> list[str]:
    """Return the modes of the `Pooling` module, which are either named in `pooling_mode` or set as one flag each."""
    modules = json.loads(path.read_bytes()) if (path := directory / _MODULES_FILE).is_file() else []
    module_paths = [module["path"] for module in modules if module["type"].endswith(".Pooling")]
    if not module_paths:
        return ["mean"]
    config = json.loads((directory / module_paths[0] / "config.json").read_bytes())
    flags = {mode: [f"pooling_mode_{mode}{suffix}" for suffix in ("", "_token", "_tokens")] for mode in _POOLING_MODES}
    modes = config.get("pooling_mode") or [mode for mode, keys in flags.items() if any(map(config.get, keys))]
    modes = [modes] if isinstance(modes, str) else modes
    if not modes or not set(modes) <= _POOLING_MODES.keys():
        raise ValueError(f"its pooling mode must be among {', '.join(_POOLING_MODES)}, not {modes}")
    return list(modes)
