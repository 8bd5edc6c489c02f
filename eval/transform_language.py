"""The accuracy of Portuguese prosody, the taggers and the morphology on external data."""

from itertools import combinations, groupby
from os import PathLike

from versebeat.eval.proportions import Proportions, compute_proportion, read_rows
from versebeat.lyrics.scansion import scan
from versebeat.prosody.grammar.morphology import CONTENT_TAGS, analyze_word
from versebeat.prosody.grammar.tagger import tag_sentence
from versebeat.prosody.grammar.treebank import read_treebank
from versebeat.prosody.portuguese.syllables import get_stress_from_end, split_syllables
from versebeat.prosody.tokenization import normalize_word


def score_syllables(path: str | PathLike[str]) -> Proportions:
    """Score a table with the columns `word`, `n_syllables` and `stress_from_end`."""
    rows = read_rows(path, "word", "n_syllables", "stress_from_end")
    words = [normalize_word(word) for word, _, _ in rows]
    predictions = [(str(len(split_syllables(word))), str(get_stress_from_end(word))) for word in words]
    matches = (predicted == row[1:] for predicted, row in zip(predictions, rows, strict=True))
    return {"syllable count and stress": compute_proportion(matches)}


def score_verse(path: str | PathLike[str]) -> Proportions:
    """Score a table of lines with the columns `stanza`, `rhyme` (a letter), `poetic_syllables` and `text`."""
    rows = read_rows(path, "stanza", "rhyme", "poetic_syllables", "text")
    lines = scan("".join(row[3] + "\n" for row in rows), "pt")["lines"]
    scanned = [(row, line) for row, line in zip(rows, lines, strict=True) if line["words"]]
    pairs = [
        (row[1] == other_row[1], line["words"][-1]["rhyme"] == other["words"][-1]["rhyme"])
        for _, stanza in groupby(scanned, lambda item: item[0][0])
        for (row, line), (other_row, other) in combinations(stanza, 2)
    ]
    outcomes = {
        "rhymes found": [is_detected for is_rhyme, is_detected in pairs if is_rhyme],
        "other pairs taken for rhymes": [is_detected for is_rhyme, is_detected in pairs if not is_rhyme],
        "metre is an allowed reading": [row[2] in map(str, line["possible_syllables"]) for row, line in scanned],
        "metre is the default reading": [row[2] == str(line["syllables"]) for row, line in scanned],
        "lines with over three allowed counts": [len(line["possible_syllables"]) > 3 for _, line in scanned],
    }
    return {name: compute_proportion(values) for name, values in outcomes.items()}


def score_grammar(path: str | PathLike[str], language: str) -> Proportions:
    """Score the tagger and the morphology on the nouns, verbs and adjectives of a treebank."""
    tagged = [
        (token, predicted)
        for sentence in read_treebank(path)
        for token, predicted in zip(sentence, tag_sentence([token.text for token in sentence], language), strict=True)
    ]
    content = [(token, predicted) for token, predicted in tagged if token.tag in CONTENT_TAGS]
    analyses = [(token.features, analyze_word(normalize_word(token.text), language)) for token, _ in content]
    outcomes = {
        "content words tagged rightly": [token.tag == tag for token, tag in content],
        "words rightly taken for content words": [token.tag == tag for token, tag in tagged if tag in CONTENT_TAGS],
        "all tokens tagged rightly": [token.tag == tag for token, tag in tagged],
        "gold features among the analyses": [
            any(expected <= set(analysis.split("+")) for analysis in candidates) for expected, candidates in analyses
        ],
    }
    return {name: compute_proportion(values) for name, values in outcomes.items()}
