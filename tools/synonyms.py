"""Build the table of synonyms that `fit` uses, from WordNet 3.0.

    python -m tools.synonyms /usr/share/wordnet

The argument is WordNet's `dict` directory, as Debian's wordnet-base installs it. A synonym's cost is the negative log
probability that both words have a shared sense, by WordNet's counts of tagged senses.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from versebeat.lyrics.repair.phrasings import SYNONYMS_PATH
from versebeat.modeling.decoding.vocabulary import Vocabulary, load_vocabulary
from versebeat.prosody.grammar.gzip_json import write_gzip_json
from versebeat.prosody.language import get_language

PARTS = {"NOUN": ("noun", "1"), "VERB": ("verb", "2"), "ADJ": ("adj", "35"), "ADV": ("adv", "4")}
"""Each part of speech, with the suffix of its files and its digits in a sense key."""
# All were set by hand, by inspecting the synonyms of common words.
_POINTER_WEIGHTS = {"@": 0.25, "&": 0.35}  # The weights of a hypernym and a similar adjective, relative to a synonym.
_MIN_LOG_FREQUENCY, _MAX_COST, _MAX_SYNONYMS = -12.0, 3.0, 8


def read_sense_probabilities(directory: Path, part: str) -> dict[str, dict[str, float]]:
    """Return the probability of each synset given its lemma."""
    suffix, digits = PARTS[part]
    counts = {}
    for key, number, count in map(str.split, (directory / "cntlist.rev").read_text().splitlines()):
        lemma, _, sense = key.partition("%")
        if sense[0] in digits:
            counts[lemma, int(number)] = int(count)
    sense_probabilities = {}
    for lemma, _, size, *rest in _read_records(directory / f"index.{suffix}"):
        synsets = rest[-int(size) :]
        weights = [counts.get((lemma, number), 0) + 1 / number for number in range(1, len(synsets) + 1)]
        sense_probabilities[lemma] = {
            synset: weight / sum(weights) for synset, weight in zip(synsets, weights, strict=True)
        }
    return sense_probabilities


def build_synonym_table(directory: Path, part: str, words: Vocabulary) -> dict[str, dict[str, float]]:
    """Return the synonyms of each lemma in `words`, with their costs."""
    sense_probabilities = read_sense_probabilities(directory, part)
    members = defaultdict(list)
    for lemma, senses in sense_probabilities.items():
        for synset in senses if _is_candidate(lemma, part, words) else ():
            members[synset].append(lemma)
    links = {
        record[0]: [
            (target, _POINTER_WEIGHTS[pointer]) for pointer, target in pairwise(record) if pointer in _POINTER_WEIGHTS
        ]
        for record in _read_records(directory / f"data.{PARTS[part][0]}")
    }
    table = {}
    for lemma in filter(lambda lemma: len(words.get_entry_ids(lemma)), sense_probabilities):
        scores: dict[str, float] = defaultdict(float)
        for synset, probability in sense_probabilities[lemma].items():
            for linked, weight in [(synset, 1.0), *links[synset]]:
                for other in members[linked]:
                    scores[other] += probability * weight * math.sqrt(sense_probabilities[other][linked])
        costs = sorted((round(abs(math.log(score)), 1), other) for other, score in scores.items() if other != lemma)
        if kept := {other.replace("_", " "): cost for cost, other in costs[:_MAX_SYNONYMS] if cost <= _MAX_COST}:
            table[lemma] = kept
    return table


def _is_candidate(lemma: str, part: str, words: Vocabulary) -> bool:
    """Return whether `lemma` is a common word, or a common verb with a particle."""
    first, *others = lemma.split("_")
    rows = words.get_entry_ids(first)
    if not len(rows) or words.frequency[rows[0]] < _MIN_LOG_FREQUENCY or words.is_name[rows[0]]:
        return False
    return not others or (part == "VERB" and len(others) == 1 and not words.language.is_content_word(others[0]))


def _read_records(path: Path) -> Iterator[list[str]]:
    """Yield the fields of each line without its gloss, skipping the licence header."""
    return (line.partition("|")[0].split() for line in path.read_text().splitlines() if not line.startswith(" "))


def main() -> None:
    """Write the table into the checkout."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wordnet", type=Path)
    directory, words = parser.parse_args().wordnet, load_vocabulary(get_language())
    write_gzip_json(SYNONYMS_PATH, {part: build_synonym_table(directory, part, words) for part in PARTS})


if __name__ == "__main__":
    main()
