"""The senses of heteronyms, such as `wind` and `record`."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from versebeat.prosody.english.derivation import attach_suffix
from versebeat.prosody.english.lexicon import DATA_DIRECTORY, load_lexicon_entries
from versebeat.prosody.english.phonology import Phonemes

SENSE_TAGS = "nNvVpa"
"""The parts of speech that distinguish senses. `senses.txt` defines them."""


class Sense(NamedTuple):
    """One sense of a spelling: its parts of speech from `SENSE_TAGS`, and its pronunciations."""

    tags: str
    transcriptions: list[Phonemes]


@cache
def load_senses() -> Mapping[str, list[Sense]]:
    """Return the senses of each word in `senses.txt` and of its -s form, the default sense first."""
    senses = {}
    for row in (DATA_DIRECTORY / "senses.txt").read_text(encoding="utf-8").splitlines():
        if not row.startswith("#"):
            word, _, entries = row.partition(" ")
            senses[word] = [_parse_sense(entry) for entry in entries.split(" / ")]
    plurals = {word + "s": _inflect_senses(senses[word]) for word in senses if word + "s" in load_lexicon_entries()}
    return {word: word_senses for word, word_senses in plurals.items() if len(word_senses) > 1} | senses


def _parse_sense(entry: str) -> Sense:
    tags, _, transcriptions = entry.partition(" ")
    return Sense(tags, [tuple(transcription.split()) for transcription in transcriptions.split(",")])


def _inflect_senses(senses: list[Sense]) -> list[Sense]:
    """Return the -s forms of the `senses` that are nouns or verbs."""
    return [
        Sense(inflected_tags, [attach_suffix(phonemes, "s") for phonemes in transcriptions])
        for tags, transcriptions in senses
        if (inflected_tags := "".join(tag.upper() for tag in tags if tag in "nv"))
    ]
