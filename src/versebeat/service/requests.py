"""The requests: dataclasses of JSON values, which raise `InputError` on construction if an option is invalid."""

import logging
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from versebeat.lyrics.fit_template import build_fit_template
from versebeat.lyrics.form import Form
from versebeat.lyrics.gaps import MAX_TOP_K, describe_annotations, find_gaps
from versebeat.lyrics.parody_template import ParodyConstraints, build_parody_template
from versebeat.lyrics.sheet import Sheet
from versebeat.lyrics.template import Template, build_template
from versebeat.lyrics.verse_template import build_verse_gaps
from versebeat.modeling.tasks.config import MAX_ALTERNATIVES, REGISTERS, InfillConfig
from versebeat.prosody.language import Language, check_language, get_language
from versebeat.prosody.language_detection import require_language
from versebeat.prosody.tokenization import extract_normalized_words, split_words
from versebeat.utils.errors import InputError
from versebeat.utils.validation import check_choice, check_number, check_theme, coerce_to_list

METHODS = ("default", "parody", "zorro")
_MAX_TEMPERATURE, _MAX_FILL_STRENGTH, _MAX_TRANSFORM_STRENGTH = 10, 10, 100
_MAX_BRIEF_LENGTH = 4000
_ZORRO_CONSTRAINTS = ("morphology", "metre")
_ZORRO_CANDIDATE_COUNT = 500  # The smaller of the two counts that the paper evaluates.

type Strings = str | Sequence[str] | None


@dataclass(frozen=True, kw_only=True)
class _Request:
    text: str = field(default="", doc="The lyrics.")
    banned_words: Strings = field(default=None, doc="Words never to introduce, in any case. A string may hold several.")
    pronunciations: Mapping[str, str] | str | None = field(default=None, doc="Overrides by word, or a file of them.")
    scorers: Strings = field(default=None, doc="Any of byt5, t5, prior, masked and writer. None suits each gap.")
    theme_model: str | None = field(default=None, doc="The sentence embedder. None is a MiniLM for the language.")
    brief: str | None = field(default=None, doc="Facts, story, voice and style for a chat model, to 4,000 characters.")

    def _build_config(self, top_k: int, **options: Any) -> InfillConfig:
        scorers = None if self.scorers is None else coerce_to_list(self.scorers)
        if not isinstance(brief := self.brief or "", str) or len(brief) > _MAX_BRIEF_LENGTH:
            raise InputError(f"the brief must be a string of at most {_MAX_BRIEF_LENGTH:,} characters")
        return InfillConfig(top_k, scorers=scorers, theme_model=self.theme_model, brief=brief, **options)


@dataclass(frozen=True, kw_only=True)
class InfillRequest(_Request):
    """The fields that filling and fitting share."""

    top_k: int = field(default=5, doc="The number of candidates, up to 100. There are fewer if few words fit.")
    near_rhyme: bool = field(default=False, doc="Whether to read every `rhyme=` as `near=`.")
    register: str = field(default="auto", doc="modern avoids archaisms, classic allows them, auto follows the text.")
    phonemizer: str | None = field(default=None, doc="A DeepPhonemizer checkpoint to replace the shipped one.")

    def __post_init__(self) -> None:
        check_number("top_k", self.top_k, Integral, 1, MAX_TOP_K)
        check_choice("the register", self.register, REGISTERS)


@dataclass(frozen=True, kw_only=True)
class FillRequest(InfillRequest):
    """Fill the gaps in lyrics, such as `<x/ rhyme=light>`, with words that fit."""

    theme: str | None = field(default=None, doc="A word or a phrase to bias the fills toward.")
    strength: float = field(default=1.0, doc="The weight of the theme: 0.5 is a hint, and 2 is all theme.")
    new_verse: bool = field(default=False, doc="Write another verse to the stress and rhyme scheme of `text`.")
    temperature: float = field(default=0.0, doc="Above 0, candidates are samples.")
    seed: int | None = field(default=None, doc="Makes samples repeatable. None draws one from `random`.")
    constrained: bool = field(default=True, doc="False is the first paper's decoding, which may miss the rhythm.")
    top_p: float = field(default=1.0, doc="The probability mass that unconstrained decoding samples from.")
    generate_kwargs: Mapping[str, Any] | None = field(default=None, doc="For `generate`, if not `constrained`.")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("strength", self.strength, Real, 0, _MAX_FILL_STRENGTH)
        check_number("top_p", self.top_p, Real, 0, 1)
        check_number("temperature", self.temperature, Real, 0, _MAX_TEMPERATURE)
        if self.seed is not None:
            check_number("seed", self.seed, Integral, 0, 2**64)
        if self.theme is not None:
            check_theme(self.theme)
        if self.brief and not self.constrained:
            raise InputError("unconstrained decoding cannot follow a brief")
        if self.generate_kwargs and self.constrained:
            raise InputError(f"generation arguments need constrained=False: {', '.join(self.generate_kwargs)}")

    def build_config(self) -> InfillConfig:
        """Return the decoding options. Sampling without a `seed` draws a new one."""
        return self._build_config(
            self.top_k,
            theme=check_theme(self.theme) if self.theme else "",
            seed=random.getrandbits(32) if self.seed is None and self.temperature else int(self.seed or 0),
            generation_kwargs=self.generate_kwargs,
            **{name: getattr(self, name) for name in ("strength", "register", "temperature", "top_p")},
        )

    def build_templates(self, texts: Iterable[str]) -> list[Template]:
        """Return the template of each of `texts`."""
        language = get_language("en", self.pronunciations, self.phonemizer)
        banned_words = extract_normalized_words(self.banned_words)
        return [self._build_template(Sheet(text), language, banned_words) for text in texts]

    def _build_template(self, sheet: Sheet, language: Language, banned_words: set[str]) -> Template:
        require_language((word for line in sheet.lines for word in split_words(line.plain)), language, "filled", ["en"])
        gaps = (build_verse_gaps if self.new_verse else find_gaps)(sheet, language, near_rhyme=self.near_rhyme)
        if not self.new_verse and (annotations := describe_annotations(sheet)):
            logging.getLogger("versebeat").warning(f"versebeat: not a rhythm, so kept as written: {annotations}")
        verse = [line.plain for line in sheet.lines if line.is_sung] if self.new_verse else []
        return build_template(sheet, gaps, language, banned_words=banned_words, preceding_lines=verse)


@dataclass(frozen=True, kw_only=True)
class FitRequest(InfillRequest):
    """Fit a draft to a rhythm, changing as little as possible."""

    pattern: Strings = field(default=None, doc="A rhythm, as in a gap. Several are used cyclically, one per line.")
    against: str | None = field(default=None, doc="Instead of `pattern`, lyrics whose stress is expected.")

    def build_config(self) -> InfillConfig:
        """Return the decoding options."""
        return self._build_config(self.top_k, register=self.register)

    def build_templates(self, texts: Iterable[str]) -> list[Template]:
        """Return the template of each of `texts`."""
        rhythm = self.pattern, self.against, get_language("en", self.pronunciations, self.phonemizer)
        banned = extract_normalized_words(self.banned_words)
        return [build_fit_template(text, *rhythm, near_rhyme=self.near_rhyme, banned_words=banned) for text in texts]


@dataclass(frozen=True, kw_only=True)
class TransformRequest(_Request):
    """Rewrite lyrics toward a theme, keeping their syllables, stress and rhymes."""

    theme: str = field(default="", doc="A word or a phrase to move toward. It is required.")
    language: str | None = field(default=None, doc="`en` or `pt`. None detects it.")
    method: str = field(default="default", doc="default swaps words, parody writes lines, zorro is the paper's.")
    strength: float = field(default=1.0, doc="The weight of the theme: 0.5 is a hint, and 2 changes more.")
    locked_words: Strings = field(default=None, doc="Words to keep, in any case. A string may hold several.")
    locked_lines: int | Sequence[int] | None = field(default=None, doc="Lines to keep, with their repeats, from 0.")
    alternatives: int = field(default=5, doc="The number of other words to list for each replacement, up to 20.")
    chosen: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = field(
        default=None, doc="Replacements to lock: as a result lists them, or a mapping from old words to new ones."
    )
    sense_model: str | None = field(default=None, doc="The causal model for English, or 'none' for the masked model.")
    with_words: Strings = field(default=None, doc="Words that a parody must contain.")
    keep_rhymes: bool = field(default=True, doc="Whether a parody keeps the original's rhyme sounds.")
    keep_hook: bool = field(default=True, doc="Whether a parody's hook keeps its function words and its last sound.")
    constraints: Strings = field(default=None, doc="For Zorro, any of morphology and metre. None is both.")
    candidates: int | None = field(default=None, doc="For Zorro, the tokens to consider per word. None is 500.")

    def __post_init__(self) -> None:
        check_theme(self.theme)
        check_choice("the method", self.method, METHODS)
        check_number("strength", self.strength, Real, 0, _MAX_TRANSFORM_STRENGTH)
        check_number("alternatives", self.alternatives, Integral, 0, MAX_ALTERNATIVES)
        if self.language is not None:
            check_language(self.language)
        self.parse_zorro_options()
        self.parse_choices()
        if self.method != "parody" and (self.with_words or not self.keep_rhymes or not self.keep_hook):
            raise InputError("with_words, keep_rhymes and keep_hook belong to the method parody")
        if self.method != "parody" and (self.banned_words or self.scorers or self.brief):
            raise InputError("banned_words, scorers and brief belong to the method parody")

    def build_config(self) -> InfillConfig:
        """Return the decoding options, in which `top_k` is the number of alternatives."""
        return self._build_config(self.alternatives, theme=check_theme(self.theme), strength=self.strength)

    def build_parody_template(self, sheet: Sheet) -> Template:
        """Return the template of a parody of `sheet`."""
        locks = extract_normalized_words(self.locked_words), set(coerce_to_list(self.locked_lines))
        required_words = [word for entry in coerce_to_list(self.with_words) for word in split_words(str(entry))]
        banned_words = extract_normalized_words(self.banned_words)
        constraints = ParodyConstraints(
            *locks, required_words, self.keep_rhymes, self.keep_hook, banned_words, self.parse_choices()
        )
        return build_parody_template(Form(sheet, get_language("en", self.pronunciations)), constraints)

    def parse_choices(self) -> list[tuple[str, str, int | None]]:
        """Return the original word, the replacement and the optional line index of each entry of `chosen`."""
        chosen = self.chosen
        if isinstance(chosen, Mapping):
            is_entry = {"original", "replacement"} <= chosen.keys()
            chosen = [chosen] if is_entry else [{"original": old, "replacement": new} for old, new in chosen.items()]
        choices = []
        for entry in coerce_to_list(chosen):
            fields = entry if isinstance(entry, Mapping) else {}
            original, replacement, line_index = map(fields.get, ("original", "replacement", "line"))
            if not isinstance(original, str) or not isinstance(replacement, str):
                raise InputError(f"a chosen word needs an 'original' and a 'replacement', not {entry!r}")
            if line_index is not None:
                check_number("the line of a chosen word", line_index, Integral, 0)
            choices.append((original, replacement, line_index))
        return choices

    def parse_zorro_options(self) -> tuple[list[str], int]:
        """Return `constraints` and `candidates`, with their defaults applied."""
        if self.method != "zorro" and (self.constraints is not None or self.candidates is not None):
            raise InputError("constraints and candidates belong to the method zorro: the others always keep the form")
        constraints = _ZORRO_CONSTRAINTS if self.constraints is None else coerce_to_list(self.constraints)
        names = [str(name).replace("meter", "metre") for name in constraints]
        for name in names:
            check_choice("a constraint", name, _ZORRO_CONSTRAINTS)
        candidate_count = _ZORRO_CANDIDATE_COUNT if self.candidates is None else self.candidates
        check_number("candidates", candidate_count, Integral, 1)
        return names, candidate_count
