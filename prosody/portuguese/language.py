"""The `Language` implementation for Portuguese."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate
from os import PathLike
from unicodedata import normalize

lazy from wordfreq import zipf_frequency

from versebeat.prosody.language import Language, PhoneticSignature
from versebeat.prosody.portuguese.lexicon import PortugueseLexicon
from versebeat.prosody.portuguese.metre import scan_line
from versebeat.prosody.portuguese.syllables import parse_syllables
from versebeat.prosody.portuguese.words import GENDERS, INVALID_LINE_ENDINGS, is_function_word, load_common_words
from versebeat.prosody.pronunciation import PoeticMetre, Pronunciation, Pronunciations
from versebeat.utils.errors import InputError

# In Zipf frequency. Both were set by hand on the transform's suggestions.
_VERB_ZIPF_MARGIN = 0.8
_NOUN_ZIPF_MARGIN = 1.6
_VOCABLE = re.compile(r"[aoôóêéuh]{2,}|[ôóê]|(?:l[aáeê]|n[aá]|r[aá]|i[eêé]|u[oô]|i[aá]){2,}|iê|lê|uô|ei|ai|ui|h?m+|hum")
_ENDINGS = """[aeo]?s [aeio] [aei](?:ndo|d[oa]s?|mos|m|sse[ms]?) [aei]r(?:[ae][ms]?|ei|ia[ms]?|ao|mos)? (?:av|i)a[ms]?
    ou ei [ei]u [aei]dor(?:es|as?)? z?inh[oa]s?"""
_PRESENT = re.compile(r"\+(?:PRS|SBJR)")
_EITHER_GENDER = re.compile(r"(?:ista|ante|ense)s?$")
_FEMININE = re.compile(r"(?:(?<![aeo]m)a|rente|(?<!cora)ç(?:ão|õe)|d(?:ão|õe)|ge[mn])s?$")


class Portuguese(Language):
    """Brazilian and European Portuguese, pronounced by spelling rules."""

    code = "pt"
    name = "Portuguese"
    has_cross_line_constraints = False
    lead_ins = frozenset("e mas oh ô ó ah ai então pois".split())
    inflection = re.compile(f"(?<=...)(?:(?<=g)u)?(?:{'|'.join(_ENDINGS.split())})$")
    lexicon: PortugueseLexicon

    def __init__(self, overrides: Mapping[str, str], phonemizer: str | PathLike[str] | None) -> None:
        if phonemizer:
            raise InputError("a phonemizer is for English only: Portuguese is read by its spelling")
        self.lexicon = PortugueseLexicon(overrides)

    @property
    def common_words(self) -> frozenset[str]:
        """The common words of both varieties."""
        return load_common_words()

    def scan_poetic_metre(self, line: Sequence[Pronunciations]) -> PoeticMetre:
        """Merge adjacent vowels, and count up to the last stress."""
        return scan_line([variants[0] for variants in line])

    def find_syllable_offsets(self, word: str, syllable_count: int) -> list[tuple[int, int]]:
        """Use the dictionary syllabification, ignoring `syllable_count`."""
        syllables = parse_syllables(normalize("NFC", word).lower())
        starts = accumulate((len("".join(syllable)) for syllable in syllables), initial=0)
        offsets = [(start, start + len(syllable.onset)) for start, syllable in zip(starts, syllables, strict=False)]
        return offsets or [(0, 0)]

    def is_content_word(self, normalized_word: str) -> bool:
        """Return whether the word is not a listed function word."""
        return not is_function_word(normalized_word)

    def is_invalid_line_ending(self, normalized_word: str) -> bool:
        """Return whether the word is in `INVALID_LINE_ENDINGS`."""
        return normalized_word in INVALID_LINE_ENDINGS

    def is_vocable(self, normalized_word: str) -> bool:
        """Match interjections and repeated open syllables by spelling."""
        return bool(_VOCABLE.fullmatch(normalized_word)) and normalized_word not in ("ao", "ou", "eu")

    def get_signature(self, pronunciation: Pronunciation) -> PhoneticSignature:
        """Detect elision at each boundary of the word by scanning it between probe words."""
        weak, strong = self.lexicon.reading("a"), self.lexicon.reading("luz")
        base_stress = scan_line([pronunciation, strong]).stress
        starts_with_vowel = len(scan_line([weak, pronunciation, strong]).stress) == len(base_stress)
        ends_with_vowel = len(scan_line([pronunciation, weak, strong]).stress) == len(base_stress)
        return PhoneticSignature(f"{pronunciation.stress} {base_stress[:-1]}", starts_with_vowel, ends_with_vowel)

    def get_boundary_constraints(
        self, previous_word: str, previous: PhoneticSignature, current: PhoneticSignature, is_previous_replaceable: bool
    ) -> tuple[bool | None, ...]:
        """Preserve whether vowels meet at the boundary."""
        ends_with_vowel = previous.ends_with_vowel if current.starts_with_vowel else None
        starts_with_vowel = current.starts_with_vowel if previous.ends_with_vowel or is_previous_replaceable else None
        return ends_with_vowel, starts_with_vowel

    def get_analyses(self, normalized_word: str, tag: str = "", previous_word: str = "") -> frozenset[str]:
        """Also filter by the gender of `previous_word`, if it is an article or a possessive."""
        analyses = super().get_analyses(normalized_word, tag)
        gender = GENDERS.get(previous_word, "")
        return frozenset(analysis for analysis in analyses if gender in analysis) or analyses

    def get_common_analyses(self, normalized_word: str) -> frozenset[str]:
        """Drop an analysis whose other forms are much rarer than the word: `bola` as a verb, or `mora` as a noun."""
        analyses = _filter_by_gender(normalized_word, self.get_analyses(normalized_word))
        verbs = self.get_analyses(normalized_word, "VERB")
        if verbs == analyses or not any(map(_PRESENT.search, verbs)):
            return analyses
        frequency = zipf_frequency(normalized_word, self.code)
        infinitives = [re.sub("[aeo]s?$", ending, normalized_word) for ending in ("ar", "er", "ir")]
        if frequency - max(zipf_frequency(form, self.code) for form in infinitives) > _VERB_ZIPF_MARGIN:
            return analyses - verbs
        plural_margin = frequency - zipf_frequency(normalized_word + "s", self.code)
        lacks_plural = normalized_word[-1] in "aeo" and plural_margin > _NOUN_ZIPF_MARGIN
        return verbs if lacks_plural else analyses


def _filter_by_gender(normalized_word: str, analyses: frozenset[str]) -> frozenset[str]:
    """Select a noun's gender by its suffix if it is listed in both, which often reflects one rare sense."""
    masculine, feminine = ({label for label in analyses if label.startswith(f"NOUN+{gender}+")} for gender in "MF")
    if not masculine or not feminine or _EITHER_GENDER.search(normalized_word):
        return analyses
    return analyses - (masculine if _FEMININE.search(normalized_word) else feminine)
