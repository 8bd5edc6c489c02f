"""Scanning, checking, rhymes and tunes. The package does not export them, because pipelines may not import `melody`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path

from versebeat.lyrics.checking import check
from versebeat.lyrics.scansion import JsonObject, scan
from versebeat.melody.checking import check_melody, get_draft_patterns
from versebeat.melody.reading import describe_tune, open_tune
from versebeat.melody.setting import write_melody
from versebeat.melody.tune import Tune
from versebeat.modeling.decoding.vocabulary.rhyme_dictionary import rhymes
from versebeat.prosody.language import get_language
from versebeat.service.requests import FitRequest, Strings
from versebeat.service.results import Candidate
from versebeat.service.tasks import Progress, Service
from versebeat.utils.errors import InputError
from versebeat.utils.validation import check_number


@dataclass(frozen=True, kw_only=True)
class LyricsRequest:
    """Lyrics, and how their words are pronounced."""

    text: str = field(default="", doc="The lyrics.")
    pronunciations: Mapping[str, str | int] | None = field(
        default=None, doc='Overrides by word: ARPAbet, or a word that sounds the same, as in {"gr8": "great"}.'
    )
    phonemizer: str | None = field(default=None, doc="A DeepPhonemizer checkpoint to replace the shipped one.")


@dataclass(frozen=True, kw_only=True)
class MelodyRequest:
    """Read a tune as a sheet of gaps."""

    melody: str | None = field(
        default=None,
        doc="The path of a MIDI, karaoke, MusicXML, ABC or UltraStar file; ABC text; or a hymn metre such as 8.6.8.6.",
    )
    track: int | None = field(default=None, doc="The tune's sung part, from 1. The default finds it.")
    verse: int | None = field(default=None, doc="The tune's verse to follow or replace, from 1.")
    tune: int | None = field(default=None, doc="The X: number of a tune in an ABC collection.")

    def load_tune(self, *, new_verse: bool = False) -> Tune | None:
        """Open `melody`, if there is one. `new_verse` lets `verse` be one more than the file has."""
        if self.melody is None:
            if (self.track, self.verse, self.tune) != (None, None, None):
                raise InputError("track, verse and tune need melody")
            return None
        source = self.melody.encode() if "\n" in self.melody else str(Path(self.melody).expanduser())
        return open_tune(source, self.track, 1 if self.verse is None else self.verse, self.tune, new_verse=new_verse)

    def require_tune(self, *, new_verse: bool = False) -> Tune:
        """Return `load_tune`, or raise `InputError` if there is no `melody`."""
        if not (tune := self.load_tune(new_verse=new_verse)):
            raise InputError("melody is required")
        return tune


@dataclass(frozen=True, kw_only=True)
class ScanRequest(LyricsRequest):
    """Find the syllables and stress of each line."""

    language: str = field(default="en", doc="`en` or `pt`.")


@dataclass(frozen=True, kw_only=True)
class RhymeRequest(ScanRequest):
    """Find the rhymes of a word or a phrase."""

    text: str = field(default="", doc="A word, or a phrase whose end is to be rhymed.")
    near: bool = field(default=False, doc="Whether to add near rhymes.")
    syllables: int | None = field(default=None, doc="Keep only the rhymes with this many syllables.")
    pattern: str | None = field(default=None, doc="Keep only the rhymes with this rhythm, such as x/.")
    theme: str | None = field(default=None, doc="Rank the rhymes that relate to this text higher. It loads a model.")
    limit: int = field(default=30, doc="The maximum number of rhymes of each kind.")

    def __post_init__(self) -> None:
        check_number("limit", self.limit, Integral, 1)


@dataclass(frozen=True, kw_only=True)
class CheckRequest(LyricsRequest, MelodyRequest):
    """Check lyrics against one of `template`, `pattern`, `against` and `melody`."""

    template: str | None = field(default=None, doc="Lyrics with gaps, with one line for each sung line of `text`.")
    pattern: Strings = field(default=None, doc="A rhythm such as x/x/. Several are used cyclically, one per line.")
    against: str | None = field(default=None, doc="Lyrics whose stress is expected, line by line.")

    def __post_init__(self) -> None:
        _require_one_field(self, "template", "pattern", "against", "melody")
        if any(option in str(self.pattern) for option in ("rhyme=", "near=", "with=")):
            raise InputError("pattern is only a rhythm: put rhyme=, near= or with= in a gap of template")


@dataclass(frozen=True, kw_only=True)
class SongFitRequest(FitRequest, MelodyRequest):
    """Fit a draft to one of `pattern`, `against` and `melody`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_one_field(self, "pattern", "against", "melody")


@dataclass(frozen=True, kw_only=True)
class WriteMelodyRequest(LyricsRequest, MelodyRequest):
    """Save a tune with lyrics under its notes."""

    out: str = field(default="", doc="The output path, with the tune's own suffix, or .musicxml for a lead sheet.")
    force: bool = field(default=False, doc="Whether to replace a file that is not an earlier output for this tune.")


class SongService(Service):
    """A `Service` that also scans, checks, finds rhymes, and reads and writes tunes.

    >>> SongService().check_lyrics(CheckRequest(text="The rain is on the road", pattern="x/x/x/"))["fits"]
    True
    """

    def scan_lyrics(self, request: ScanRequest) -> JsonObject:
        """Return the result of `versebeat.scan`."""
        return scan(request.text, request.language, request.pronunciations, request.phonemizer)

    def check_lyrics(self, request: CheckRequest) -> JsonObject:
        """Return the result of `versebeat.check`, or of `check_melody` with the tune's `notices`."""
        speech: JsonObject = {"pronunciations": request.pronunciations, "phonemizer": request.phonemizer}
        if tune := request.load_tune(new_verse=True):
            return check_melody(request.text, tune, **speech) | {"notices": tune.notices}
        return check(request.text, request.pattern, against=request.against, template=request.template, **speech)

    def find_rhymes(self, request: RhymeRequest) -> JsonObject:
        """Return the scanned last `word`, and `groups`: the `kind`, total `count` and first `texts` of each kind."""
        options = {name: getattr(request, name) for name in ("near", "syllables", "pattern", "theme", "pronunciations")}
        texts_by_kind: dict[str, list[str]] = {}
        for rhyme in rhymes(request.text, request.language, **options):
            texts_by_kind.setdefault(rhyme["kind"], []).append(rhyme["text"])
        groups = [
            {"kind": kind, "count": len(texts), "texts": texts[: request.limit]}
            for kind, texts in texts_by_kind.items()
        ]
        words = []
        with suppress(InputError):  # `scan` rejects a word that looks foreign, and `rhymes` does not.
            words = [word for line in self.scan_lyrics(request)["lines"] for word in line["words"]]
        return {"groups": groups, "word": words[-1] if words else None}

    def fit_song(self, request: SongFitRequest, progress: Progress = None) -> list[Candidate]:
        """Return `fit_lyrics`, with the patterns of `request.melody` if there is one."""
        if tune := request.load_tune(new_verse=True):
            language = get_language("en", request.pronunciations, request.phonemizer)
            patterns = list(map(str, get_draft_patterns(request.text, tune, language)))
            request = replace(request, pattern=patterns, melody=None)
        return self.fit_lyrics(request, progress)

    def read_melody(self, request: MelodyRequest) -> JsonObject:
        """Return the result of `versebeat.read_melody`."""
        return describe_tune(request.require_tune())

    def write_melody(self, request: WriteMelodyRequest) -> JsonObject:
        """Save the song, and return its absolute `path`, the tune's `notices`, and the `lines` of `check_melody`."""
        tune, path = request.require_tune(new_verse=True), Path(request.out).expanduser().absolute()
        speech = request.pronunciations, request.phonemizer
        write_melody(request.text, tune, path, *speech, force=request.force)
        lines = []
        with suppress(InputError):  # A line with a gap, or a very long one, cannot be checked.
            lines = check_melody(request.text, tune, *speech)["lines"]
        return {"path": str(path), "notices": tune.notices, "lines": lines}


def _require_one_field(request: object, *names: str) -> None:
    if sum(getattr(request, name) is not None for name in names) != 1:
        raise InputError(f"give exactly one of {', '.join(names[:-1])} and {names[-1]}")
