"""DeepPhonemizer in torch, for training the G2P model and for running users' checkpoints."""

import json
import pickle
import warnings
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from dp.model.model import ModelType, create_model
from dp.preprocessing.text import LanguageTokenizer, Preprocessor, SequenceTokenizer
from safetensors.torch import load_file, save_file

from versebeat.prosody.english.arpabet import convert_to_arpabet
from versebeat.prosody.english.numpy_g2p import predict_in_batches
from versebeat.prosody.english.phonology import Phonemes
from versebeat.utils.errors import InputError

LANGUAGE = "en_us"
_POSITIONAL_ENCODING = "pos_encoder.pe"  # Constant, and so not saved.


class Phonemizer:
    """A DeepPhonemizer model with its configuration, untrained until weights are loaded."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self.preprocessor = Preprocessor.from_config(config)
        languages = config["preprocessing"]["languages"]
        self.language = LANGUAGE if LANGUAGE in languages else languages[0]
        self.model_type = ModelType(config["model"]["type"])
        with warnings.catch_warnings(action="ignore"), torch.random.fork_rng(devices=[]):
            self.model = create_model(self.model_type, config).eval()

    def __call__(self, words: Iterable[str]) -> dict[str, Phonemes]:
        """Pronounce lower-case words."""
        return predict_in_batches(words, self._predict_batch)

    def encode_words(self, words: Sequence[str]) -> torch.Tensor:
        """Return the padded input ids of `words`."""
        rows = [torch.tensor(self.preprocessor.text_tokenizer(word, self.language)) for word in words]
        return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)

    def save_checkpoint(self, directory: Path) -> None:
        """Write `config.json` and a float16 `model.safetensors` to `directory`."""
        directory.mkdir(parents=True, exist_ok=True)
        state = self.model.state_dict()
        weights = {name: value.half().cpu() for name, value in state.items() if name != _POSITIONAL_ENCODING}
        save_file(weights, directory / "model.safetensors")
        (directory / "config.json").write_text(json.dumps(self.config, indent=1) + "\n", encoding="utf-8")

    @torch.inference_mode()
    def _predict_batch(self, words: Sequence[str]) -> list[Phonemes]:
        text = self.encode_words(words).to(next(self.model.parameters()).device)
        tokenizer = self.preprocessor.phoneme_tokenizer
        if self.model_type.is_autoregressive():
            start_ids = torch.full((len(words),), tokenizer.token_to_idx[f"<{self.language}>"])
            rows = self.model.generate({"text": text, "start_index": start_ids})[0].tolist()
        else:  # DeepPhonemizer's own decoding merges a repeated phoneme across a blank.
            token_ids = self.model({"text": text}).argmax(-1).masked_fill(text == 0, 0).tolist()
            rows = [[token for token, _ in groupby(row)] for row in token_ids]
        truncated = [row[: row.index(tokenizer.end_index)] if tokenizer.end_index in row else row for row in rows]
        return [convert_to_arpabet(tokenizer.decode(row, remove_special_tokens=True)) for row in truncated]


@cache
def load_phonemizer(path: Path) -> Phonemizer:
    """Load a directory from `Phonemizer.save_checkpoint`, or a DeepPhonemizer `.pt` file without executing its code."""
    try:
        if path.is_dir():
            config = json.loads((path / "config.json").read_text(encoding="utf-8"))
            weights = load_file(path / "model.safetensors")
        else:
            with torch.serialization.safe_globals([Preprocessor, LanguageTokenizer, SequenceTokenizer, set]):
                checkpoint = torch.load(path, map_location="cpu", weights_only=True)
            config, weights = checkpoint["config"], checkpoint["model"]
        phonemizer = Phonemizer(config)
        encoding = phonemizer.model.state_dict()[_POSITIONAL_ENCODING]
        phonemizer.model.load_state_dict({_POSITIONAL_ENCODING: encoding} | weights)
    except (pickle.UnpicklingError, OSError, EOFError, LookupError, RuntimeError, TypeError, ValueError) as error:
        cause = type(error).__name__
        raise InputError(f"{path} is not a DeepPhonemizer checkpoint that can be loaded safely ({cause})") from error
    return phonemizer
