"""Write words to a rhythm. Import `versebeat.pipelines` to register the transformers tasks."""

from versebeat.lyrics.checking import check
from versebeat.lyrics.scansion import scan
from versebeat.melody.checking import check_melody
from versebeat.melody.reading import read_melody
from versebeat.melody.setting import write_melody
from versebeat.modeling.decoding.vocabulary.rhyme_dictionary import rhyme_kind, rhymes
from versebeat.prosody.english.lexicon import Lexicon
from versebeat.utils.errors import InputError
from versebeat.version import __version__
lazy from versebeat.modeling.training.collator import DataCollatorForBeatInfill

__all__ = [
    "DataCollatorForBeatInfill",
    "InputError",
    "Lexicon",
    "__version__",
    "check",
    "check_melody",
    "read_melody",
    "rhyme_kind",
    "rhymes",
    "scan",
    "write_melody",
]
