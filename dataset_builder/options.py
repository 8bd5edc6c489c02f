"""The build options and presets."""

from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from typing import Any

from versebeat.prosody.language import Overrides
from versebeat.utils.errors import InputError
from versebeat.utils.validation import check_choice, check_number

DEFAULT_DETECTOR = "papluca/xlm-roberta-base-language-detection"
LANGUAGE_FILTERS = ("doubtful", "every-line", "lexicon", "off")
SPLIT_RULES = ("auto", "author", "song", "random", "none")


@dataclass(frozen=True)
class Options:
    """The settings of `build_dataset`.

    Attributes:
        corpus: The source to download when none is given: the publishable `books`, or `haider`.
        mirror: The base URL of downloads: GitHub, or a server with the same paths.
        language_filter: Classify the lines that the lexicon flags as `doubtful`, or `every-line`; drop flagged lines
            using only the `lexicon`; or turn the filter `off`.
        detector: A text classifier with the label `en`, as a Hub name or a directory.
        guess_every_word: Pronounce every word with DeepPhonemizer, not only out-of-vocabulary ones.
        phonemizer: A DeepPhonemizer checkpoint. `None` selects the shipped one.
        pronunciations: Pronunciation overrides, or a file of them.
        split: By `author` (96/2/2), by `song` (90/5/5), by line at `random` (99.5/0.5), or `none` to put all in
            `train`. `auto` splits by author, but by song for songs without one and wherever a split would be empty.
        drop_short: Drop lines of ten characters or fewer, and those that end in a hyphen, as the paper does.
        exclude: Test files. Near-duplicates of their lines are dropped.
        author: The default author of a poem.
        licence: The default licence of a poem.
        workers: The number of filtering processes. `None` means one per core, up to four.
        progress: Whether to show a progress bar on standard error.
        printed: Whether JSON Lines rows come from scanned books, and so need cleaning that would corrupt a song.

    """

    corpus: str = "books"
    mirror: str = "https://github.com"
    language_filter: str = "doubtful"
    detector: str = DEFAULT_DETECTOR
    guess_every_word: bool = False
    phonemizer: str | PathLike[str] | None = None
    pronunciations: Overrides | None = None
    split: str = "auto"
    drop_short: bool = False
    exclude: tuple[str | PathLike[str], ...] = ()
    author: str = ""
    licence: str = "unknown"
    workers: int | None = None
    progress: bool = True
    printed: bool = False

    def __post_init__(self) -> None:
        choices = {"corpus": ("books", "haider"), "language_filter": LANGUAGE_FILTERS, "split": SPLIT_RULES}
        for name, allowed in choices.items():
            check_choice(name, getattr(self, name), allowed)
        if not self.mirror.startswith(("http://", "https://")):
            raise InputError(f"mirror must be an http:// or https:// URL, not {self.mirror!r}")
        if self.workers is not None:
            check_number("workers", self.workers, Integral, 1, 61)  # The limit of a process pool on Windows.

    def summarize_settings(self) -> dict[str, Any]:
        """Return the settings that affect the rows, without any local path."""
        return {
            "language_filter": self.language_filter,
            "detector": DEFAULT_DETECTOR if self.detector == DEFAULT_DETECTOR else "custom",
            "guess_every_word": self.guess_every_word,
            "phonemizer": "custom" if self.phonemizer else "shipped",
            "own_pronunciations": bool(self.pronunciations),
            "split": self.split,
            "drop_short": self.drop_short,
            "printed": self.printed,
        }


_PAPER = Options(corpus="haider", language_filter="every-line", guess_every_word=True, split="random", drop_short=True)
PRESETS = {"default": Options(), "paper": _PAPER}
