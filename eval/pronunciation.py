"""The accuracy of English pronunciation and stress on external data."""

import gzip
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from statistics import fmean

from versebeat.prosody.english.arpabet import convert_to_arpabet
from versebeat.prosody.english.lexicon import Lexicon, load_common_words, load_lexicon_entries
from versebeat.prosody.english.phonology import count_syllables, is_function_word
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import normalize_word
from versebeat.utils.errors import InputError
from versebeat.utils.text_files import decode_text

_SYLLABIC = "\u0329"
HELD_OUT_COUNT = 5000


def split_lexicon() -> tuple[list[str], list[str]]:
    """Split the lexicon's alphabetic words by hash into a training list and `HELD_OUT_COUNT` test words."""
    words = [word for word in load_lexicon_entries() if re.fullmatch(r"[a-z']+", word)]
    words.sort(key=lambda word: hashlib.sha256(word.encode()).digest())
    return words[HELD_OUT_COUNT:], words[:HELD_OUT_COUNT]


def score_held_out(lexicon: Lexicon) -> dict[str, float]:
    """Compare the G2P model with the lexicon's first pronunciation of each held-out word."""
    words = split_lexicon()[1]
    pairs = list(zip(lexicon.predict_pronunciations(words), map(lexicon.reading, words), strict=True))
    return {
        "held-out beat": fmean(a.beat == b.beat for a, b in pairs),
        "held-out syllables": fmean(a.syllable_count == b.syllable_count for a, b in pairs),
        "held-out stress": fmean(a.stress == b.stress for a, b in pairs),
        "held-out phonemes": fmean(a.phonemes == b.phonemes for a, b in pairs),
    }


def score_wikipron(path: Path, lexicon: Lexicon) -> dict[str, float]:
    """Return how often an out-of-vocabulary word gets the syllable count of one of its WikiPron transcriptions."""
    counts = defaultdict(set)
    for word, transcription, *_ in filter(None, _read_cells(path, 2)):
        if word.isascii() and word.isalpha() and word.lower() not in load_lexicon_entries():
            counts[word.lower()].add(count_syllables(convert_to_arpabet(transcription.replace(_SYLLABIC, "ə").split())))
    if not counts:
        raise InputError(f"{path} has no out-of-vocabulary word")
    pronunciations = {
        "model": lexicon.predict_pronunciations(counts),
        "rules, then model": [row[0] for row in lexicon.look_up_words(counts).values()],
    }
    scores: dict[str, float] = {"WikiPron words": len(counts)}
    for name, predictions in pronunciations.items():
        pairs = zip(predictions, counts.values(), strict=True)
        scores[f"WikiPron syllables: {name}"] = fmean(actual.syllable_count in expected for actual, expected in pairs)
    return scores


def read_scanned_lines(path: Path, lexicon: Lexicon) -> list[list[tuple[str, str]]]:
    """Read verse scanned by people, one syllable per row, as lines of (word, stress) pairs.

    The columns are an index, the syllable, `+` or `-`, two unused ones, and its position in its word (0 if alone).
    """
    lines = [list(rows) for is_nonblank, rows in groupby(_read_cells(path, 6), bool) if is_nonblank]
    if not lines:
        raise InputError(f"{path} has no syllables")
    return [_join_syllables(rows, lexicon) for rows in lines]


def _join_syllables(rows: list[list[str]], lexicon: Lexicon) -> list[tuple[str, str]]:
    """Segment `rows` into words by spelling. The position column is noisy, so it only adds a cost."""
    best: list[tuple[float, list[tuple[str, str]]]] = [(0.0, [])]
    for end in range(1, len(rows) + 1):
        candidates = []
        for start in range(max(0, end - 6), end):
            word = "".join(row[1] for row in rows[start:end])
            is_continuation = [row[5] not in "01" for row in rows[start:end]]
            normalized, mismatch_count = normalize_word(word), is_continuation[0] + is_continuation[1:].count(False)
            is_common = len(normalized) > 1 and (normalized in load_common_words() or is_function_word(normalized))
            word_cost = 0.0
            if not is_common and normalized not in "aio":
                word_cost = 1.5 if lexicon.get_known_pronunciations(word) else 1.5 + end - start
            annotated = "".join("x/"[row[2] == "+"] for row in rows[start:end])
            candidates.append((best[start][0] + 0.6 + word_cost + mismatch_count, [*best[start][1], (word, annotated)]))
        best.append(min(candidates, key=lambda candidate: candidate[0]))
    return best[-1][1]


def score_stress(path: Path, lexicon: Lexicon) -> dict[str, float]:
    """Return the fraction of syllables whose default stress equals the annotated one.

    Each word is pronounced with its annotated syllable count. If it cannot be, all its syllables count as errors.
    """
    lines, english = read_scanned_lines(path, lexicon), get_language()
    match_count = 0
    for line in lines:
        stress_classes = expected = ""
        for (_, annotated), variants in zip(line, english.pronounce_line([word for word, _ in line]), strict=True):
            if matches := [variant for variant in variants if variant.syllable_count == len(annotated)]:
                stress_classes, expected = stress_classes + matches[0].stress_classes, expected + annotated
        match_count += sum(map(str.__eq__, english.predict_line_stresses([stress_classes])[0], expected, strict=True))
    total = sum(len(annotated) for line in lines for _, annotated in line)
    return {"syllables": total, "stress agreement": match_count / total}


def _read_cells(path: Path, column_count: int) -> Iterator[list[str]]:
    """Yield the cells of each tab-separated line, or an empty list for a blank line."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    for line_number, line in enumerate(decode_text(data, str(path)).splitlines(), 1):
        cells = line.split("\t") if line.strip() else []
        if 0 < len(cells) < column_count:
            raise InputError(f"{path}, line {line_number}: expected {column_count} tab-separated columns")
        yield cells
