"""Measure rhyme and the rhyming dictionary: `python -m tools.rhyme_figures [--wikipron FILE] [--songs FILE]`."""

import argparse
import gzip
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

lazy import pronouncing

from tools.word_counts import Corpus
from versebeat.modeling.decoding.vocabulary import load_vocabulary
from versebeat.modeling.decoding.vocabulary.rhyme_dictionary import rhyme_kind, rhymes
from versebeat.prosody.language import get_language

type Pair = tuple[str, str]

_PAIRS = Path(__file__).parent / "data" / "rhyme-pairs.tsv"
_ONE_SYLLABLE = re.compile(r"[^aeiouæɑɒɔəɚɛɜɝɪʊʌ]*([aeiouæɑɒɔəɚɛɜɝɪʊʌ][ɪʊ]?[^aeiouæɑɒɔəɚɛɜɝɪʊʌ̩]*)")
_COMMON_WORD_COUNT = 5000
_LOOKUP_COUNT = 500
_RUN_COUNT = 3


def read_labelled_pairs(label: str) -> list[Pair]:
    """Return the project's word pairs that have `label`: `perfect` or `other`."""
    rows = [line.split("\t") for line in _PAIRS.read_text(encoding="utf-8").splitlines()]
    pairs = [pair.split("/") for row in rows if row[0] == label for pair in row[1].split(", ")]
    return [(first, second) for first, second in pairs]


def read_wikipron_pairs(path: Path, words: Sequence[str]) -> list[Pair]:
    """Pair each monosyllable in `words` with another whose first Wiktionary transcription has the same rime."""
    transcriptions: dict[str, str] = {}
    for line in gzip.decompress(path.read_bytes()).decode().splitlines():
        word, ipa = line.split("\t")[:2]
        transcriptions.setdefault(word, ipa.replace(" ", ""))
    groups = defaultdict(list)
    for word in words:
        if syllable := _ONE_SYLLABLE.fullmatch(transcriptions.get(word, "")):
            groups[syllable[1]].append(word)
    return [pair for group in groups.values() for pair in pairwise(group)]


def report_pairs(name: str, pairs: Sequence[Pair], *, perfect: bool) -> None:
    """Print how many `pairs` are classified as `perfect` expects, and the first errors."""
    wrong = ["/".join(pair) for pair in pairs if (rhyme_kind(*pair) == "perfect") != perfect]
    print(f"{name}: {len(pairs) - len(wrong)} of {len(pairs)} right; wrong: {', '.join(wrong[:30])}")


def report_speed(words: Sequence[str]) -> None:
    """Print CPU times beside those of `import torch` and `pronouncing.rhymes`."""
    command = ["-m", "versebeat", "rhymes", "alone"]
    with tempfile.TemporaryDirectory() as cache_directory:
        print(f"versebeat rhymes, with an empty cache: {_measure_process_time(command, cache_directory):.2f} s")
        for name, arguments in (("versebeat rhymes", command), ("import torch", ["-c", "import torch"])):
            print(f"{name}: {min(_measure_process_time(arguments, cache_directory) for _ in range(_RUN_COUNT)):.2f} s")
    implementations: dict[str, Callable[[str], object]] = {"versebeat": rhymes, "pronouncing": pronouncing.rhymes}
    for name, look_up in implementations.items():
        look_up("lantern")
        cold_seconds, warm_seconds = (_measure_lookup_time(look_up, words) for _ in range(2))
        print(f"{name}.rhymes: {cold_seconds * 1e6:.0f} µs for a new word, {warm_seconds * 1e6:.0f} µs repeated")


def _measure_process_time(arguments: list[str], cache_directory: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"VERSEBEAT_CACHE": cache_directory}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True, timeout=300)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _measure_lookup_time(look_up: Callable[[str], object], words: Sequence[str]) -> float:
    start = time.process_time()
    for word in words:
        look_up(word)
    return (time.process_time() - start) / len(words)


def main() -> None:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wikipron", type=Path, help="WikiPron's American English, as a gzipped TSV")
    parser.add_argument("--songs", type=Path, help="JSON Lines of songs, to measure the list's coverage on")
    parser.add_argument("--speed", action="store_true", help="also time look-ups; this needs pronouncing")
    arguments = parser.parse_args()
    words = load_vocabulary(get_language())
    common = list(dict.fromkeys(words.words[row] for row in (-words.frequency).argsort(kind="stable")))[
        :_COMMON_WORD_COUNT
    ]
    if arguments.speed:
        report_speed(random.Random(0).sample(common, _LOOKUP_COUNT))
    report_pairs("ordinary rhymes", read_labelled_pairs("perfect"), perfect=True)
    report_pairs("no perfect rhymes", read_labelled_pairs("other"), perfect=False)
    if arguments.wikipron:
        report_pairs("Wiktionary's rhymes", read_wikipron_pairs(arguments.wikipron, common), perfect=True)
    if arguments.songs:
        songs = Corpus([arguments.songs])
        coverage = sum(songs.get_frequency(word) for word in songs.counts if len(words.get_entry_ids(word)))
        print(f"coverage: {coverage:.2%} of words sung")


if __name__ == "__main__":
    main()
