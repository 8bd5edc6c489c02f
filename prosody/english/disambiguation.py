"""Heteronym disambiguation with two linear models, which `tools/senses.py` trains.

The first predicts the part of speech from the neighbouring words alone. It is distilled from the tagger, and is many
times faster. The second weighs each heteronym's lexical cues, such as `fish` for `bass`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from versebeat.prosody.english.heteronyms import SENSE_TAGS, load_senses
from versebeat.prosody.english.lexicon import DATA_DIRECTORY
from versebeat.prosody.grammar.gzip_json import read_gzip_json
from versebeat.prosody.tokenization import normalize_word

MODEL_PATH = DATA_DIRECTORY / "senses.json.gz"
WEIGHT_SCALE = 10
"""Weights are stored as integer tenths of a nat."""
DEFAULT_SENSE_BIAS = 1.0
"""The bias toward the sense most common in songs, in nats. Set by hand; the cue weights are fitted with it."""

_ENDS_IN_TO = frozenset("wanna gonna gotta tryna finna oughta imma i'ma".split())
_CUE_WINDOW = 12
_CUE_PREFIX_LENGTH = 5
_MAX_LYRIC_WORDS = 10  # Songs and encyclopedias favour different senses, and line length separates them.

type WeightTable = Mapping[str, Sequence[float]]
_normalize_word = lru_cache(maxsize=100_000)(normalize_word)


@dataclass
class HeteronymDisambiguator:
    """The weights of both models. The field names are the keys of the stored file.

    Attributes:
       kinds: The most frequent tags of each common word, used as its word class.
       places: For each context feature, a weight per tag in `SENSE_TAGS`.
       cues: For each heteronym and cue feature, a weight per sense.

    """

    kinds: Mapping[str, str]
    places: WeightTable
    cues: Mapping[str, WeightTable]

    def score_senses(self, words: Sequence[str], index: int, heteronym: str) -> list[float]:
        """Return the score in nats of each sense of `heteronym` at `words[index]`."""
        scores = self.score_grammar(words, index, heteronym)
        cues = self.cues.get(heteronym, {})
        for weights in filter(None, map(cues.get, self.extract_cue_features(words, index))):
            scores = [score + weight / WEIGHT_SCALE for score, weight in zip(scores, weights, strict=True)]
        return scores

    def score_grammar(self, words: Sequence[str], index: int, heteronym: str) -> list[float]:
        """Return the scores from the part-of-speech model and `DEFAULT_SENSE_BIAS` alone."""
        rows = filter(None, map(self.places.get, self.extract_context_features(words, index)))
        tag_scores = dict(zip(SENSE_TAGS, map(sum, zip(*rows, strict=True)), strict=True))
        scores = [max(tag_scores[tag] for tag in sense.tags) / WEIGHT_SCALE for sense in load_senses()[heteronym]]
        scores[0] += DEFAULT_SENSE_BIAS
        return scores

    def extract_context_features(self, words: Sequence[str], index: int) -> list[str]:
        """Return features of the three words before `index` and the two after it, and of their word classes."""
        (_, left_3), (far_left, left_2), (left, left_1), (right, right_1), (far_right, right_2) = (
            self._describe_word(words, index + offset) for offset in (-3, -2, -1, 1, 2)
        )
        return [
            "bias",
            f"l {left}",
            f"r {right}",
            f"ll {far_left}",
            f"rr {far_right}",
            f"L {left_1}",
            f"R {right_1}",
            f"LL {left_2} {left_1}",
            f"LLL {left_3[:3]} {left_2[:3]} {left_1[:3]}",
            f"RR {right_1} {right_2}",
            f"LR {left_1} {right_1}",
            f"lR {left} {right_1}",
            f"Lr {left_1} {right}",
            f"Ll {left_2} {left}",
            f"lL {far_left} {left_1}",
        ]

    def extract_cue_features(self, words: Sequence[str], index: int) -> list[str]:
        """Return the lexical cues for `words[index]`: its capitalization, its neighbours, and nearby word prefixes."""
        left, left_class = self._describe_word(words, index - 1)
        right, right_class = self._describe_word(words, index + 1)
        nearby = [*words[max(index - _CUE_WINDOW, 0) : index], *words[index + 1 : index + 1 + _CUE_WINDOW]]
        return [
            "bias",
            f"lyric {len(words) <= _MAX_LYRIC_WORDS}",
            f"name {_is_name(words, index)}",
            f"l {left}",
            f"r {right}",
            f"L {left_class[:3]}",
            f"R {right_class[:3]}",
            *dict.fromkeys(_normalize_word(word)[:_CUE_PREFIX_LENGTH] for word in nearby),
        ]

    def _describe_word(self, words: Sequence[str], index: int) -> tuple[str, str]:
        """Return the normalized word at `index` and its class, which for an unknown word is its shape or suffix."""
        if not 0 <= index < len(words):
            return "", ""
        word = _normalize_word(words[index])
        word = word[:-1] + "g" if word.endswith("in'") else word
        word = "to" if word in _ENDS_IN_TO else word
        if word_class := self.kinds.get(word):
            return word, word_class
        return word, "NUM" if word[0].isdigit() else "NAM" if words[index][0].isupper() else f"-{word[-2:]}"


def _is_name(words: Sequence[str], index: int) -> bool:
    """Return whether `words[index]` is capitalized, other than at the start of a line or in an all-capitals line."""
    return index > 0 and words[index].istitle() and any(map(str.islower, words))


@cache
def load_disambiguator() -> HeteronymDisambiguator:
    """Load the bundled model."""
    return HeteronymDisambiguator(**read_gzip_json(MODEL_PATH))
