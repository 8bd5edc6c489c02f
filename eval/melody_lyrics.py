"""Evaluation of lyrics under notes: locating a wrong syllable count, writing a file's lyrics back, and hyphenation."""

import io
import random
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from versebeat.eval.melody import DIRECTORIES, Figure, format_ratio, list_songs
from versebeat.melody import lines as line_rules
from versebeat.melody.checking import check_melody
from versebeat.melody.lines import find_line_ends
from versebeat.melody.lyrics_alignment import align_lyrics
from versebeat.melody.own_lyrics import join_lyrics
from versebeat.melody.reading import format_own_lyrics, open_tune, read_tune
from versebeat.melody.setting import render_song
from versebeat.melody.stress import NOTATED_RULE, mark_stress
from versebeat.melody.tune import Tune
from versebeat.prosody.hyphenation import hyphenate_word
from versebeat.prosody.language import get_language
from versebeat.utils.errors import InputError

_INSERTED_WORDS = ("and", "now", "so", "the", "all", "great", "still", "my")

type _Lyrics = dict[tuple[int, int], str]


def score_lyrics(root: Path, split: str) -> Iterator[Figure]:
    """Yield each measure's name and figure. For these, half of the songs are held out."""
    paths = {kind: list_songs(root / DIRECTORIES[kind], split, 2) for kind in ("hymns", "art songs", "lead sheets")}
    hymns = [open_tune(path) for path in paths["hymns"]]
    yield from _score_edits(hymns)
    yield from _score_lead_sheets(paths["lead sheets"])
    for kind in ("hymns", "art songs"):
        words = [pieces for path in paths[kind] for pieces in list_hyphenated_words(path)]
        agreeing = sum(hyphenate_word("".join(pieces), len(pieces), get_language()) == pieces for pieces in words)
        divided_count = sum(len(pieces) > 1 for pieces in words)
        yield f"Hyphens, {kind}: all words", format_ratio(agreeing, len(words))
        yield f"Hyphens, {kind}: divided words", format_ratio(agreeing - len(words) + divided_count, divided_count)


def list_hyphenated_words(path: Path) -> list[list[str]]:
    """Return the syllables of each word in every verse of a file, without punctuation."""
    words, pieces = [], []
    for verse in range(open_tune(path).verse_count):
        for syllable in open_tune(path, verse=verse + 1).syllables:
            pieces += [syllable.lyric.text] if syllable.lyric else []
            if pieces and not syllable.joins:
                word = re.sub(r"^\W+|[^\w'’]+$", "", "=".join(pieces))
                words += [word.split("=")] if re.fullmatch(r"[A-Za-z'’]+(?:=[A-Za-z'’]+)*", word) else []
                pieces = []
    return words


def list_edits(tune: Tune) -> Iterator[tuple[int, str]]:
    """Yield a line's index and the verse with a one-syllable word deleted from that line, or inserted into it."""
    rng, texts = random.Random(Path(tune.name).stem), format_own_lyrics(tune).splitlines()
    for index, (start, end) in enumerate(tune.lines):
        words, syllables = texts[index].split(), tune.syllables[start:end]
        whole = {
            join_lyrics([one])
            for one, previous in zip(syllables, [None, *syllables], strict=False)
            if not (one.joins or (previous and previous.joins))
        }
        position, edits = rng.randrange(len(words) + 1), []
        edits.append([*words[:position], rng.choice(_INSERTED_WORDS), *words[position:]])
        if positions := [position for position, word in enumerate(words) if word in whole and len(words) > 1]:
            position = rng.choice(positions)
            edits.append(words[:position] + words[position + 1 :])
        for edit in edits:
            yield index, "\n".join([*texts[:index], " ".join(edit), *texts[index + 1 :]])


def remove_lyrics(tune: Tune) -> Tune:
    """Return `tune` with the same syllables, and with lines and stress found from the notes alone."""
    syllables = [replace(syllable, lyric=None) for syllable in tune.syllables]
    ends = find_line_ends(syllables, line_rules.NOTATED_RULE)
    mark_stress(syllables, ends, NOTATED_RULE)
    return replace(tune, syllables=syllables, ends=ends, verse_count=0)


def _score_edits(tunes: list[Tune]) -> Iterator[Figure]:
    counts: Counter[str] = Counter()
    for tune in tunes:
        verses = [format_own_lyrics(open_tune(tune.name, verse=verse + 1)) for verse in range(tune.verse_count)]
        counts["own"] += all(check_melody(text, tune)["fits"] for text in [*verses, "\n\n".join(verses)])
        wordless = remove_lyrics(tune)
        counts["accepted"] += not any(line.excess_count for line in align_lyrics(verses[0], wordless, get_language()))
        for index, text in list_edits(tune):
            counts["edits"] += 1
            counts["flagged"] += [line["line"] for line in check_melody(text, tune)["lines"] if not line["fits"]] == [
                index
            ]
            lines = align_lyrics(text, wordless, get_language())
            counts["counted"] += [line.number for line in lines if line.excess_count] == [index]
    yield "Hymns whose own verses all pass the check", format_ratio(counts["own"], len(tunes))
    yield "One syllable more or fewer: that line alone is flagged", format_ratio(counts["flagged"], counts["edits"])
    yield "The same with a wordless tune: it alone has a wrong count", format_ratio(counts["counted"], counts["edits"])
    yield "Unedited verses with no wrong count, wordless tune", format_ratio(counts["accepted"], len(tunes))


def _score_lead_sheets(paths: list[Path]) -> Iterator[Figure]:
    counts: Counter[str] = Counter()
    for path in paths:
        with suppress(InputError):
            tune = open_tune(path)
            counts["read"] += 1
            if original := _read_lyrics(path.read_bytes()):
                counts["worded"] += 1
                counts["same"] += _read_lyrics(_rewrite_verses(tune, upper_case=False)) == original
                rewritten = _read_lyrics(_rewrite_verses(tune, upper_case=True))
                counts["rewritten"] += rewritten == {key: text.upper() for key, text in original.items()}
    yield "Lead sheets read", format_ratio(counts["read"], len(paths))
    yield "Lead sheets that take their own words back", format_ratio(counts["same"], counts["worded"])
    yield (
        "The same in capitals, so that every syllable is rewritten",
        format_ratio(counts["rewritten"], counts["worded"]),
    )


def _rewrite_verses(tune: Tune, *, upper_case: bool) -> bytes:
    """Write all of a file's verses into it, in one request."""
    data = Path(tune.name).read_bytes()
    text = "\n\n".join(
        format_own_lyrics(read_tune(data, tune.name, verse=verse + 1)) for verse in range(tune.verse_count)
    )
    return render_song(
        re.sub(r"<[^>]*>|([^<]+)", lambda match: match[0].upper() if match[1] and upper_case else match[0], text), tune
    )


def _read_lyrics(data: bytes) -> _Lyrics:
    """Return the letters of an `.mxl` file's lyrics by note and number, read with ElementTree alone."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        root = ElementTree.fromstring(archive.read(next(name for name in archive.namelist() if "META-INF" not in name)))
    texts = {
        (index, int(lyric.get("number", 1))): "".join(
            filter(str.isalpha, "".join(text.text or "" for text in lyric.iter("text")))
        )
        for index, note in enumerate(root.iter("note"))
        for lyric in note.iter("lyric")
    }
    return {key: text for key, text in texts.items() if text}
