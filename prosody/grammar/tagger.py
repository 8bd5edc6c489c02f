"""A greedy left-to-right part-of-speech tagger: logistic regression with morphological features."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

from versebeat.prosody.grammar.gzip_json import DATA_DIRECTORY, read_gzip_json
from versebeat.prosody.grammar.morphology import analyze_word
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import normalize_word

type FeatureWeights = Mapping[str, Mapping[str, float]]


def tag_sentence(words: Sequence[str], language: str) -> list[str]:
    """Return the universal part-of-speech tag of each word and punctuation mark in `words`.

    >>> tag_sentence("the leaves fall as she leaves".split(), "en")
    ['DET', 'NOUN', 'VERB', 'SCONJ', 'PRON', 'VERB']
    """
    weights, tags = _load_weights(language), ["", ""]
    for features in extract_word_features(words, language):
        tags.append(_predict_tag(weights, features + extract_history_features(features, tags)))
    return tags[2:]


def _predict_tag(weights: FeatureWeights, features: Sequence[str]) -> str:
    scores: dict[str, float] = {}
    for feature in features:
        if row := weights.get(feature):
            for name, weight in row.items():
                scores[name] = scores.get(name, 0) + weight
    return max(scores, key=scores.__getitem__)


def extract_word_features(words: Sequence[str], language: str) -> list[list[str]]:
    """Return the features of each of `words`. `extract_history_features` pairs the first four with the previous tag."""
    padding = [("", "", "", "")] * 2
    descriptions = padding + [_describe_word(word, language) for word in words] + padding
    capital_level = round(3 * sum(word[0].isupper() for word in words[1:]) / max(len(words) - 1, 1))
    rows = []
    for index in range(2, len(descriptions) - 2):
        far_left, left, (form, classes, inflections, shape), right, far_right = descriptions[index - 2 : index + 3]
        rows.append(
            [
                f"w {form}",
                f"c {classes}",
                "bias",
                f"a {inflections}",
                *(f"s{length} {form[-length:]}" for length in (1, 2, 3, 4)),
                f"p {form[:3]}",
                f"h {shape} {index == 2}",
                f"hc {shape} {classes} {index == 2}",
                f"hs {shape} {classes[-1:]} {capital_level} {words[0][0].isupper()}",
                f"hw {shape} {form}",
                f"lcc {left[1]} {classes} {right[1]}",
                f"aa {inflections} {right[1]}",
                f"hh {left[3]} {shape} {right[3]}",
                f"l {left[0]}",
                f"r {right[0]}",
                f"ll {far_left[0]}",
                f"rr {far_right[0]}",
                f"ls {left[0][-3:]}",
                f"rs {right[0][-3:]}",
                f"lw {left[0]} {form}",
                f"wr {form} {right[0]}",
                f"lc {left[0]} {classes}",
                f"cr {classes} {right[0]}",
                f"cc {classes} {right[1]}",
                f"ra {right[2]}",
                f"rrc {right[1]} {far_right[1]}",
            ]
        )
    return rows


def extract_history_features(features: Sequence[str], tags: Sequence[str]) -> list[str]:
    """Return the features that depend on the last two `tags`."""
    pair = f"{tags[-2]} {tags[-1]}"
    return [f"tt {pair}", f"tt {pair} {features[1]}", *(f"t {tags[-1]} {feature}" for feature in features[:4])]


@lru_cache(maxsize=100_000)
def _describe_word(word: str, language: str) -> tuple[str, str, str, str]:
    """Return the normalized form, possible parts of speech, possible inflections and shape of `word`."""
    form = normalize_word(word)
    word_analyses = analyze_word(form, language) if form.isalpha() else frozenset()
    classes = "".join(sorted({analysis[0] for analysis in word_analyses}))
    inflections = ",".join(sorted({analysis[0] + analysis.split("+")[1] for analysis in word_analyses}))
    classes += "+" * (form in get_language(language).common_words)
    shape = "9" if word[0].isdigit() else "a" if word[0].islower() else "." if not word[0].isalpha() else "A"
    return form, classes, inflections, shape + "A" * (word.isupper() and len(word) > 1) + "-" * ("-" in word)


@cache
def _load_weights(language: str) -> FeatureWeights:
    return dict(read_gzip_json(DATA_DIRECTORY / f"tagger-{language}.json.gz"))
