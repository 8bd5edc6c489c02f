"""Evaluation of the syllables, stresses, lines and rhymes found in tunes, against their own lyrics."""

import hashlib
import random
import re
import shutil
import struct
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, combinations
from pathlib import Path

from versebeat.melody.formats import smf
from versebeat.melody.formats.smf import Event
from versebeat.melody.joining import join_words
from versebeat.melody.lines import find_line_ends
from versebeat.melody.reading import analyse_score, describe_tune, get_line_rule, open_tune, read_tune
from versebeat.melody.score import Metre
from versebeat.melody.stress import NOTATED_RULE, VOICE_TIMED_RULE, mark_stress
from versebeat.melody.tune import Tune, TuneSyllable
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import split_words

DIRECTORIES = {
    "art songs": "openscore-lieder",
    "hymns": "open-hymnal",
    "MIDI": "open-hymnal-midi",
    "pop": "ultrastar",
    "lead sheets": "lead-sheets",
}
_TIMING_ERROR = 0.025  # Seconds, as a standard deviation.
_TICKS = 960  # In a second, at 480 to the quarter note and MIDI's default tempo.

Figure = tuple[str, str]


def list_songs(directory: Path, split: str, fold_count: int = 3) -> list[Path]:
    """Return the songs of `split` in `directory`. One in `fold_count` is held out, by the hash of its name."""
    paths = sorted(path for path in directory.glob("*.*") if path.is_file())
    held_out = {path for path in paths if int(hashlib.sha256(path.stem.encode()).hexdigest(), 16) % fold_count == 0}
    return [path for path in paths if split == "all" or (path in held_out) == (split == "held-out")]


def format_ratio(numerator: int, denominator: int) -> str:
    """Format a ratio as a percentage with its counts."""
    return f"{numerator / max(denominator, 1):.1%} ({numerator:,} of {denominator:,})"


def score_rules(root: Path, split: str) -> Iterator[Figure]:
    """Yield each measure's name and figure."""
    tunes = {
        kind: [open_tune(path) for path in list_songs(root / name, split)]
        for kind, name in DIRECTORIES.items()
        if kind != "lead sheets"
    }
    metrical = [(tune, ends) for tune in tunes["hymns"] if (ends := _read_metre_ends(tune))]
    right = [(tune, ends) for tune, ends in metrical if ends[-1] == len(tune.syllables)]
    yield "Syllables, hymns with their words: songs that match their metre", format_ratio(len(right), len(metrical))
    for kind in ("hymns", "art songs", "MIDI"):
        yield from _score_syllable_counts(kind, tunes[kind])
    for kind, group in tunes.items():
        yield f"Stress, {kind}", _score_stress((tune.syllables, _mark_stress_without_lyrics(tune)) for tune in group)
    for name, click in (("to a click", True), ("freely", False)):
        played = [(tune.syllables, _simulate_performance(tune, click).syllables) for tune in tunes["hymns"]]
        yield f"Stress, hymns played {name} (simulated)", _score_stress(played)
    if shutil.which("abc2midi"):
        yield from _score_converted_hymns(tunes["hymns"])
    pop = [(tune, _get_stored_ends(tune)) for tune in tunes["pop"]]
    yield (
        "Line ends, hymns, from the notes",
        _format_f1((_find_ends_without_lyrics(tune), ends) for tune, ends in right),
    )
    yield "Line ends, hymns, with their words", _format_f1((tune.ends, ends) for tune, ends in right)
    yield "Line ends, pop, from the notes", _format_f1((_find_ends_without_lyrics(tune), ends) for tune, ends in pop)
    yield from _score_rhymes(tunes["hymns"])
    for kind in ("hymns", "art songs"):
        yield f"Joins within words, {kind} without their hyphens", _format_f1(map(_list_joins, tunes[kind]))


def convert_abc_to_midi(path: Path) -> bytes:
    """Convert the ABC file at `path` with abc2midi."""
    with tempfile.TemporaryDirectory() as directory:
        played = Path(directory, "played.mid")
        subprocess.run(["abc2midi", path, "-o", played], check=False, capture_output=True, timeout=60)
        return played.read_bytes()


def _score_converted_hymns(hymns: list[Tune]) -> Iterator[Figure]:
    """Score every hymn as MIDI, whose beats can be compared with the score's if it has as many syllables."""
    tunes = [read_tune(convert_abc_to_midi(Path(hymn.name)), hymn.name) for hymn in hymns]
    yield (
        "Stress, every hymn through abc2midi",
        _score_stress((tune.syllables, _mark_stress_without_lyrics(tune)) for tune in tunes),
    )
    right = sum(
        expected.first_note.beat == predicted.first_note.beat
        for hymn, tune in zip(hymns, tunes, strict=True)
        if len(hymn.syllables) == len(tune.syllables)
        for expected, predicted in zip(hymn.syllables, tune.syllables, strict=True)
    )
    yield "Beats, every hymn through abc2midi", format_ratio(right, sum(len(hymn.syllables) for hymn in hymns))


def _read_metre_ends(tune: Tune) -> list[int]:
    """Return the line ends that the Open Hymnal states, unless it leaves out a refrain's."""
    predicted = re.search(rb"%OHMETRICAL(.*)", Path(tune.name).read_bytes())
    return (
        list(accumulate(map(int, re.findall(rb"\d+", predicted[1]))))
        if predicted and b"with" not in predicted[1]
        else []
    )


def _get_stored_ends(tune: Tune) -> list[int]:
    starts = [
        index
        for index, syllable in enumerate(tune.syllables)
        if index and syllable.lyric and syllable.lyric.starts_line
    ]
    return [*starts, len(tune.syllables)]


def _list_joins(tune: Tune) -> tuple[list[int], list[int]]:
    """Return the indices of word-internal syllables by the lexicon and by the file, each followed by the count."""
    expected = [syllable.lyric for syllable in tune.syllables if syllable.lyric]
    predicted = join_words([lyric._replace(joins=False) for lyric in expected])
    guessed, marked = ([index for index, lyric in enumerate(lyrics) if lyric.joins] for lyrics in (predicted, expected))
    return [*guessed, len(expected)], [*marked, len(expected)]


def _remove_lyrics(tune: Tune) -> list[TuneSyllable]:
    return [replace(syllable, lyric=None) for syllable in tune.syllables]


def _find_ends_without_lyrics(tune: Tune) -> list[int]:
    return find_line_ends(_remove_lyrics(tune), get_line_rule(tune.score)) if tune.score else tune.ends


def _mark_stress_without_lyrics(tune: Tune) -> list[TuneSyllable]:
    """Find lines and stress again, given which notes start a syllable but not the lyrics."""
    syllables = _remove_lyrics(tune)
    mark_stress(
        syllables,
        _find_ends_without_lyrics(tune),
        VOICE_TIMED_RULE if tune.score and tune.score.is_voice_timed else NOTATED_RULE,
    )
    return syllables


def _score_syllable_counts(kind: str, tunes: list[Tune]) -> Iterator[Figure]:
    """Analyse each tune with its lyrics removed, and compare the syllable count of each line."""
    lines: list[list[bool]] = []
    for tune in tunes:
        if not tune.score:
            continue
        parts = [replace(part, notes=[replace(note, lyrics={}) for note in part.notes]) for part in tune.score.parts]
        bare = analyse_score(tune.score._replace(parts=parts), tune.part_index, tune.name).syllables
        starts = [0.0, *(tune.syllables[end].first_note.seconds for end in tune.ends[:-1])]
        counts = Counter(sum(start <= syllable.first_note.seconds for start in starts) - 1 for syllable in bare)
        lines.append([counts[index] == end - start for index, (start, end) in enumerate(tune.lines)])
    yield f"Syllables, {kind} without their words: songs", format_ratio(sum(map(all, lines)), len(lines))
    yield f"Syllables, {kind} without their words: lines", format_ratio(sum(map(sum, lines)), sum(map(len, lines)))


def _get_lexical_stress(syllables: list[TuneSyllable]) -> str:
    """Return the dictionary's stress in words of several syllables. Other syllables, and secondary stress, are `?`."""
    lexicon, stress, pieces = get_language().lexicon, "", []
    for syllable in syllables:
        pieces.append(syllable.lyric.text if syllable.lyric else "")
        if not syllable.joins:
            words = split_words("".join(pieces))
            readings = lexicon.get_known_pronunciations(words[0]) if len(words) == 1 and len(pieces) > 1 else ()
            leanings = readings[0].stress_classes.replace("y", "x") if readings else ""
            stress += re.sub("[^x/]", "?", leanings) if len(leanings) == len(pieces) else "?" * len(pieces)
            pieces = []
    return stress + "?" * len(pieces)


def _score_stress(songs: Iterable[tuple[list[TuneSyllable], list[TuneSyllable]]]) -> str:
    """Score predicted stress against the lyrics. A song with the wrong syllable count is wholly undecided."""
    pairs: list[tuple[str, str]] = []
    for worded, predicted in songs:
        marks = [syllable.stress for syllable in predicted] if len(predicted) == len(worded) else ["?"] * len(worded)
        pairs += zip(_get_lexical_stress(worded), marks, strict=True)
    known = [(expected, mark) for expected, mark in pairs if expected != "?"]
    decided = [expected == mark for expected, mark in known if mark != "?"]
    overall = sum(mark != "?" for _, mark in pairs) / max(len(pairs), 1)
    coverage = f"{len(decided) / max(len(known), 1):.1%} of those decided, and {overall:.1%} of all syllables"
    return f"{format_ratio(sum(decided), len(decided))}; {coverage}"


def _simulate_performance(tune: Tune, click: bool) -> Tune:
    """Render a note per syllable as MIDI, with timing noise. Without `click`, the tempo is random and drifts."""
    rng = random.Random(Path(tune.name).stem)
    first, metre = tune.syllables[0].first_note, tune.syllables[0].first_note.metre or Metre()
    pace, now = (0.5, 0.5 * (metre.bar_length + first.offset)) if click else (rng.uniform(0.45, 0.75), 1.0)
    events = [
        Event(0, smf.META, smf.METRE, bytes([metre.numerator, metre.denominator.bit_length() - 1, 24, 8]))
    ] * click
    for syllable in tune.syllables:
        start = now + rng.gauss(0, _TIMING_ERROR)
        end = start + (syllable.span - syllable.silence) * pace * rng.uniform(0.75, 1)
        events += [
            Event(round(time * _TICKS), 0x90, -1, bytes([syllable.first_note.pitch, velocity]))
            for time, velocity in ((start, 80), (end, 0))
        ]
        now += syllable.span * pace
        pace *= 1 if click else rng.gauss(1, 0.005)
    header = struct.pack(">4sIHHH", b"MThd", 6, 0, 1, _TICKS // 2)
    return read_tune(header + smf.write_track(sorted(events)), tune.name)


def _format_f1(songs: Iterable[tuple[list[int], list[int]]]) -> str:
    """Score predicted indices against expected ones, over all songs. A song's last index is given, and ignored."""
    pairs = [(set(predicted[:-1]), set(expected[:-1])) for predicted, expected in songs]
    hits = sum(len(predicted & expected) for predicted, expected in pairs)
    predicted, expected = (max(sum(len(pair[side]) for pair in pairs), 1) for side in (0, 1))
    details = f"precision {hits / predicted:.3f}, recall {hits / expected:.3f}, of {expected:,}"
    return f"F1 {2 * hits / (predicted + expected):.3f} ({details})"


def _score_rhymes(tunes: list[Tune]) -> Iterator[Figure]:
    language = get_language()
    rhymes: dict[bool, list[bool]] = {True: [], False: []}
    for tune in tunes:
        last_words = [split_words(line["text"])[-1:] for line in describe_tune(tune)["lines"]]
        endings = [[language.get_known_variants(word) for word in words] for words in last_words]
        for first, second in combinations(range(len(endings)), 2):
            if second - first <= 3 and all(endings[index] and endings[index][0] for index in (first, second)):
                suggested = bool(tune.rhymes[first]) and tune.rhymes[first] == tune.rhymes[second]
                rhymes[suggested].append(language.rhymer.classify_rhyme(endings[first], endings[second]) is not None)
    yield "Rhyme, hymns: suggested pairs that do rhyme", format_ratio(sum(rhymes[True]), len(rhymes[True]))
    yield "Rhyme, hymns: other pairs as close that do", format_ratio(sum(rhymes[False]), len(rhymes[False]))
