"""The accuracy of heteronym disambiguation in context."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from versebeat.eval.proportions import Proportions, compute_proportion, read_rows
from versebeat.prosody.english.arpabet import convert_to_arpabet
from versebeat.prosody.english.heteronyms import load_senses
from versebeat.prosody.english.phonology import Phonemes, get_stress_levels
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import normalize_word, split_words
from versebeat.utils.errors import InputError

NO_SENSE = -1
"""The index of a sense that our lexicon lacks, which always counts as an error."""
_IPA_SPELLINGS = str.maketrans({"'": "ˈ", "ʤ": "dʒ", "ʧ": "tʃ"})


class HeteronymCase(NamedTuple):
    """A tokenized line, the index of its heteronym, and the index of the expected sense."""

    words: list[str]
    word_index: int
    sense: int

    @property
    def heteronym(self) -> str:
        """The normalized heteronym, without any clitic."""
        return normalize_word(self.words[self.word_index]).partition("'")[0]


def read_homographs(path: Path) -> list[HeteronymCase]:
    """Read a file of WikipediaHomographData, with its `wordids.tsv` beside it."""
    ids = read_rows(path.with_name("wordids.tsv"), "wordid", "homograph", "pronunciation", quoted=True)
    senses = _match_senses([(name, word, convert_to_arpabet(ipa.translate(_IPA_SPELLINGS))) for name, word, ipa in ids])
    cases = []
    for name, sentence, start, end in read_rows(path, "wordid", "sentence", "start", "end", quoted=True):
        encoded = sentence.encode()
        parts = encoded[: int(start)], encoded[int(start) : int(end)], encoded[int(end) :]
        before, word, after = (part.decode(errors="ignore") for part in parts)
        left, right = split_words(before), split_words(after)
        cases.append(HeteronymCase([*left, word, *right], len(left), senses[name]))
    return cases


def read_lyric_lines(path: Path) -> list[HeteronymCase]:
    """Read a table with the columns `line`, `word` and `right reading`, which is in ARPAbet."""
    cases = []
    for line, word, transcription in read_rows(path, "line", "word", "right reading"):
        words = split_words(line)
        normalized_words = list(map(normalize_word, words))
        if word not in normalized_words:
            raise InputError(f"{path}: {word!r} is not in the line {line!r}")
        _, sense = _find_nearest_sense(word, tuple(transcription.split()))
        cases.append(HeteronymCase(words, normalized_words.index(word), sense))
    return cases


def score_senses(name: str, cases: Sequence[HeteronymCase]) -> Proportions:
    """Return the accuracy on `cases`, and that of the most-frequent-sense baseline, labelled with `name`."""
    lines = get_language().pronounce_lines([case.words for case in cases])
    matches = (line[case.word_index][0].sense == case.sense for case, line in zip(cases, lines, strict=True))
    return {
        f"{name} read rightly": compute_proportion(matches),
        f"{name} in the usual sense": compute_proportion(case.sense == 0 for case in cases),
    }


def _match_senses(entries: list[tuple[str, str, Phonemes]]) -> dict[str, int]:
    """Map each (name, word, phonemes) entry to a sense index. If two collide, the more distant gets `NO_SENSE`."""
    sense_indices: dict[str, int] = {}
    assigned = set()
    matches = sorted((_find_nearest_sense(word, phonemes), name, word) for name, word, phonemes in entries)
    for (_, sense), name, heteronym in matches:
        sense_indices[name] = NO_SENSE if (heteronym, sense) in assigned else sense
        assigned.add((heteronym, sense))
    return sense_indices


def _find_nearest_sense(heteronym: str, phonemes: Phonemes) -> tuple[tuple[bool, int], int]:
    """Return the distance and index of the sense nearest to `phonemes`, comparing primary stress first."""

    def measure_distance(candidate: Phonemes) -> tuple[bool, int]:
        stress_differs = get_stress_levels(candidate).find("1") != get_stress_levels(phonemes).find("1")
        return stress_differs, Levenshtein.distance(" ".join(candidate), " ".join(phonemes))

    if not (senses := load_senses().get(heteronym)):
        raise InputError(f"{heteronym!r} is not a heteronym in versebeat's lexicon")
    return min((measure_distance(sense.transcriptions[0]), index) for index, sense in enumerate(senses))
