"""Build a verse prior file from one or more datasets."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from safetensors.numpy import save

from versebeat.modeling.backends.ngram import FORMAT_VERSION, RESERVED_ID_COUNT, START, STOP, UNKNOWN, Trigram
from versebeat.modeling.corpus import DatasetSource, read_split
from versebeat.modeling.decoding.vocabulary import IdArray, load_vocabulary
from versebeat.modeling.training.trigram import ID_LIMIT, estimate_trigram
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import normalize_word
from versebeat.utils.atomic_write import write_atomically
from versebeat.utils.errors import InputError
from versebeat.utils.validation import check_number

_BYTES_PER_WORD = 20
"""A word's spelling and its three array entries, rounded up."""
_MIN_WORD_COUNT = 3
"""Rarer words outside the decoding vocabulary map to `UNKNOWN`, so that it has counts. Chosen manually."""
_MAX_MEGABYTES = 2**20


class _TokenizedCorpus(NamedTuple):
    """A tokenized corpus: each distinct word's normalized form, each token's index into those, and the line lengths."""

    keys: list[str]
    words: IdArray
    lengths: IdArray


def build_prior(data: str | Path | Mapping[Path, float], output_path: Path, megabytes: float = 17.5) -> dict[str, int]:
    """Estimate a trigram model from the `train` split, write it, and return its word, n-gram and byte counts.

    Args:
        data: A dataset's directory or Hub name, or a mapping from several to mixture weights, independent of size.
        output_path: The file to write. An existing file is replaced only if it is a prior.
        megabytes: The approximate size limit, in MiB.

    """
    weights = data if isinstance(data, Mapping) else {Path(data): 1.0}
    check_number("megabytes", megabytes, Real, 0, _MAX_MEGABYTES)
    for dataset, weight in weights.items():
        check_number(f"the weight of {dataset}", weight, Real, 0)
    normalized_weights = {dataset: weight / sum(weights.values()) for dataset, weight in weights.items() if weight}
    if not any(normalized_weights.values()):
        raise InputError("give a dataset a weight above 0")
    _check_replaceable(output_path)

    corpora = [_read_lines(dataset) for dataset in normalized_weights]
    vocabulary = _choose_vocabulary(corpora)
    ids = {key: word_id for word_id, key in enumerate(vocabulary, RESERVED_ID_COUNT)}
    vocabulary_size = len(vocabulary) + RESERVED_ID_COUNT
    byte_budget = max(0.0, megabytes * 2**20 - _BYTES_PER_WORD * vocabulary_size)
    streams = [_build_token_stream(lines, ids) for lines in corpora]
    arrays = estimate_trigram(streams, list(normalized_weights.values()), vocabulary_size, byte_budget)
    arrays["vocabulary"] = np.frombuffer(json.dumps(vocabulary, separators=(",", ":")).encode(), dtype=np.uint8)
    content = save(arrays, {"versebeat_prior": str(FORMAT_VERSION)})
    try:
        write_atomically(output_path, content)
    except OSError as error:
        raise InputError(f"cannot write {output_path}: {error.strerror or error}") from error
    counts = {"words": len(vocabulary), "bigrams": len(arrays["bigram"]), "trigrams": len(arrays["trigram"])}
    return counts | {"bytes": len(content)}


def _check_replaceable(output_path: Path) -> None:
    if os.path.lexists(output_path):
        try:
            Trigram.load_file(output_path)
        except InputError as error:
            raise InputError(f"{output_path} exists and is not a verse prior: choose another --out") from error


def _read_lines(dataset: DatasetSource) -> _TokenizedCorpus:
    lines = read_split(dataset, "train", ["words"])["words"].chunk(0)
    encoded = pc.dictionary_encode(lines.flatten())
    keys = [normalize_word(word) for word in encoded.dictionary.to_pylist()]
    return _TokenizedCorpus(keys, encoded.indices.to_numpy(), lines.value_lengths().to_numpy().astype(np.int64))


def _choose_vocabulary(corpora: Sequence[_TokenizedCorpus]) -> list[str]:
    """Return the words in the decoding vocabulary, then the most frequent others, up to `ID_LIMIT`."""
    counts: Counter[str] = Counter()
    for lines in corpora:
        for key, count in zip(lines.keys, np.bincount(lines.words).tolist(), strict=True):
            counts[key] += count
    decodable = set(load_vocabulary(get_language()).normalized_words)
    selected = [key for key, count in counts.items() if key in decodable or count >= _MIN_WORD_COUNT]
    selected.sort(key=lambda key: (key not in decodable, -counts[key], key))
    return sorted(selected[: ID_LIMIT - RESERVED_ID_COUNT - 1])


def _build_token_stream(lines: _TokenizedCorpus, ids: Mapping[str, int]) -> IdArray:
    """Return the token ids of all lines, with `START` and `STOP` around each line."""
    ends = np.cumsum(lines.lengths + 2)
    stream = np.zeros(ends[-1], dtype=np.int64)
    stream[ends - lines.lengths - 2], stream[ends - 1] = START, STOP
    stream[stream == 0] = np.array([ids.get(key, UNKNOWN) for key in lines.keys])[lines.words]
    return stream
