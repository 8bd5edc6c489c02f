"""Training the pronunciation model, for `python -m tools.rebuild phonemizer`."""

import random
import string
from pathlib import Path
from typing import Any

import torch
from tqdm import trange

from versebeat.modeling.training.muon import MuonWithAdamW
from versebeat.prosody.english.lexicon import load_lexicon_entries
from versebeat.prosody.english.phonemizer import LANGUAGE, Phonemizer
from versebeat.prosody.english.phonology import PHONEMES
from versebeat.utils.atomic_write import atomic_path
from versebeat.utils.errors import InputError

# The sizes and rates here were set by hand, and the shipped model was trained with them.
CONFIG: dict[str, Any] = {
    "model": {"type": "transformer", "d_model": 192, "d_fft": 768, "layers": 6, "dropout": 0.12, "heads": 6},
    "preprocessing": {
        "languages": [LANGUAGE],
        "text_symbols": string.ascii_lowercase + "'",
        "phoneme_symbols": sorted(PHONEMES),
        "char_repeats": 2,
        "lowercase": True,
    },
}
_BATCH_SIZE = 1024
_LEARNING_RATE = 3e-3


def train_phonemizer(words: list[str], output_directory: Path, epochs: int, config: dict[str, Any] = CONFIG) -> None:
    """Train DeepPhonemizer's forward transformer on each word's first pronunciation. A rerun resumes."""
    checkpoint_path = output_directory / "progress.pt"
    if any(path != checkpoint_path for path in output_directory.glob("[!.]*")):
        raise InputError(f"{output_directory} already holds files: choose another --out")
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    phonemizer = Phonemizer(config)
    model = phonemizer.model.to(device).train()
    batches = _build_batches(phonemizer, words, device)
    optimizer = MuonWithAdamW(model, _LEARNING_RATE, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _LEARNING_RATE, epochs * len(batches), pct_start=0.04, anneal_strategy="linear", cycle_momentum=False
    )
    components: dict[str, Any] = {"model": model, "optimizer": optimizer, "schedule": schedule}
    if checkpoint_path.exists():
        for name, state in torch.load(checkpoint_path, map_location=device, weights_only=True).items():
            components[name].load_state_dict(state)
    for epoch in (progress_bar := trange(schedule.last_epoch // len(batches), epochs, unit="epoch")):
        for text, phonemes, text_lengths, phoneme_lengths in random.Random(epoch).sample(batches, len(batches)):
            with torch.autocast(device, torch.bfloat16):
                scores = model({"text": text}).float().log_softmax(-1).transpose(0, 1)
            loss = torch.nn.functional.ctc_loss(scores, phonemes, text_lengths, phoneme_lengths, zero_infinity=True)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        progress_bar.set_postfix(loss=loss.item())
        with atomic_path(checkpoint_path) as temporary_path:
            torch.save({name: component.state_dict() for name, component in components.items()}, temporary_path)
    phonemizer.save_checkpoint(output_directory)
    checkpoint_path.unlink()


def _build_batches(phonemizer: Phonemizer, words: list[str], device: str) -> list[tuple[torch.Tensor, ...]]:
    """Encode `words` once, in batches of similar length."""
    words = sorted(words, key=len)
    batches: list[tuple[torch.Tensor, ...]] = []
    for start in range(0, len(words), _BATCH_SIZE):
        text = phonemizer.encode_words(batch_words := words[start : start + _BATCH_SIZE])
        pronunciations = [load_lexicon_entries()[word].partition("|")[0].split() for word in batch_words]
        rows = [
            torch.tensor(phonemizer.preprocessor.phoneme_tokenizer(phonemes, LANGUAGE)) for phonemes in pronunciations
        ]
        phonemes = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        batches.append((text.to(device), phonemes.to(device), (text != 0).sum(1), (phonemes != 0).sum(1)))
    return batches
