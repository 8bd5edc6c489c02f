"""The underlay of aligned lines: their words as hyphenated syllables, each on its notes."""

import re
from bisect import bisect_right
from itertools import accumulate, compress, groupby, pairwise
from unicodedata import category

from versebeat.lyrics.sheet import GAP
from versebeat.melody.aligned_line import HOLD, SPLIT, AlignedItem, AlignedLine, tokenize_line
from versebeat.melody.own_lyrics import join_lyrics
from versebeat.melody.score import Lyric, Underlay
from versebeat.melody.syllables import MIN_UNFINISHED_NOTES, clean_lyrics
from versebeat.melody.tune import Tune
from versebeat.melody.verses import VerseTable
from versebeat.prosody.hyphenation import hyphenate_word
from versebeat.prosody.language import Language
from versebeat.prosody.tokenization import APOSTROPHES
from versebeat.utils.errors import InputError


def build_underlay(lines: list[AlignedLine], tune: Tune, language: Language) -> Underlay:
    """Return the changes that put `lines` into the verses from `tune.verse` on. Gaps and other notes get no text."""
    table, indices = VerseTable(tune.notes), {id(note): index for index, note in enumerate(tune.notes)}
    verses: dict[int, list[Lyric | None]] = {}
    originals: dict[int, tuple[list[Lyric | None], list[int]]] = {}
    for line in lines:
        syllables, lyrics = line.get_syllables(tune), build_lyrics(line, language)
        if line.own and _is_unchanged(line, join_lyrics(syllables)):
            verse = tune.verse + line.start // len(tune.syllables)
            if line.own.verse == verse:
                if verse not in originals:
                    original = [lyric for lyric, _ in table.resolve(verse)]
                    originals[verse] = original, [index for index, lyric in enumerate(clean_lyrics(original)) if lyric]
                # The line keeps everything up to the next syllable, such as a label or a lone punctuation mark.
                (original, starts), first = originals[verse], indices[id(syllables[0].first_note)]
                following = bisect_right(starts, indices[id(syllables[-1].first_note)])
                start, end = first * (first != starts[0]), [*starts, len(original)][following]
                verses.setdefault(verse, [None] * len(indices))[start:end] = original[start:end]
                continue
        previous = None
        for group, syllable, lyric in zip(line.get_index_groups(), syllables, lyrics, strict=True):
            row = verses.setdefault(tune.verse + group[0] // len(tune.syllables), [None] * len(indices))
            first, *melisma = (indices[id(note)] for note in syllable.notes)
            if lyric is None:
                continue
            lyric = lyric._replace(extends=bool(melisma) or lyric.extends)
            if previous == (id(row), first) and (first_half := row[first]):
                row[first] = (
                    first_half._replace(second_half=lyric._replace(joined=first_half.joins))
                    if lyric.text
                    else first_half
                )
            else:
                row[first] = lyric
            for index in melisma:
                row[index] = Lyric("", lyric.joins)
            previous = id(row), first
    for index in _list_blank_indices(lines, tune):
        verse, syllable = tune.verse + index // len(tune.syllables), tune.syllables[index % len(tune.syllables)]
        row, first = verses[verse], indices[id(syllable.first_note)]
        row[first] = row[first] or Lyric("", is_blank=True)
    return table.build_underlay(verses)


def _list_blank_indices(lines: list[AlignedLine], tune: Tune) -> list[int]:
    """Return the indices of the syllables left empty that would be read back as a melisma, or as another verse's."""
    indices = []
    for line in (line for line in lines if line.line.gaps):
        is_gap = [not item.variants for item in line.items for _ in range(item.syllable_count)]
        indices += [group[0] for group in compress(line.get_index_groups(), is_gap)]
    if not (lines[-1].own and lines[-1].own.ends_verse):
        indices += range(lines[-1].end, lines[-1].end + -lines[-1].end % len(tune.syllables))
    blanks = []
    for _, group in groupby(enumerate(sorted(set(indices))), lambda pair: pair[1] - pair[0]):
        run = [index for _, index in group]
        has_lyrics = any(syllable.first_note.lyrics for syllable in tune.get_syllables(run[0], run[-1] + 1))
        blanks += run * (len(run) < MIN_UNFINISHED_NOTES or (has_lyrics and tune.verse_count > 1))
    return blanks


def _is_unchanged(line: AlignedLine, own_text: str) -> bool:
    return "".join(own_text.split()) in ("".join(line.line.plain.split()), "".join(line.line.text.split()))


def build_lyrics(line: AlignedLine, language: Language) -> list[Lyric | None]:
    """Return the lyric of each of a line's syllables, with its punctuation. Those of a gap are `None`."""
    if control := next((char for char in line.line.plain if _is_control(char)), None):
        raise InputError(f"line {line.number + 1} has the control character U+{ord(control):04X}: remove it")
    words, separators = tokenize_line(line.line)
    separators = [HOLD.sub("", separator).replace(SPLIT, "") for separator in separators]
    separators[-1] += " "
    lyrics: list[Lyric | None] = []
    prefix, last = "".join(separators[0].split()), -1  # `last` is the index of the latest lyric with text.
    is_glued = False
    for word, item, separator in zip(words, line.items, separators[1:], strict=True):
        suffix, next_prefix = _split_punctuation(separator)
        if word == GAP:
            lyrics += [None] * item.syllable_count
            prefix, last, is_glued = next_prefix, -1, False
            continue
        if not item.syllable_count and not item.own:  # A word with no vowel, such as "shh", goes with the next.
            prefix += word + separator
            continue
        pieces = _split_word(word, item, language)
        texts = list(filter(None, pieces))
        texts[0] = prefix + texts[0]
        texts[-1] += suffix * (separator != "-")
        added = [Lyric(text, index + 1 < len(texts) or separator in ("-", "/")) for index, text in enumerate(texts)]
        is_elided = bool(item.own and item.own.is_elided)
        if (previous := lyrics[last] if last >= 0 else None) and (is_elided or is_glued):
            lyrics[last] = previous._replace(joins=previous.joins or is_glued).append(added.pop(0))
        elif is_elided:
            added[:2] = [added[0].append(added[1])] if len(added) > 1 else []
        last = len(lyrics) + len(added) - 1 if added else last
        lyrics += added + [Lyric("")] * (item.syllable_count - len(added))
        if last >= 0 and last < len(lyrics) - 1 and (held := lyrics[last]):  # A number stands under its first note.
            lyrics[last] = held._replace(extends=True)
        prefix, is_glued = next_prefix, word[-1].isdigit() and separator in ("/", ":", ".", "-", "")
        if is_glued and separator == "-" and (held := lyrics[last]):
            lyrics[last] = held._replace(text=held.text + "-")
    if prefix.strip() and last >= 0 and (held := lyrics[last]):
        lyrics[last] = held._replace(text=f"{held.text} {prefix.strip()}")
    if lyrics and (first := lyrics[0]):
        lyrics[0] = first._replace(starts_line=True)
    return lyrics


def _is_control(char: str) -> bool:
    return (category(char) in ("Cc", "Cs") and char != "\t") or char in "\ufffe\uffff"


def _split_word(word: str, item: AlignedItem, language: Language) -> list[str]:
    """Hyphenate `word` as the file does if it is the file's own, and else as a dictionary does."""
    if not item.own:
        return hyphenate_word(word, item.syllable_count, language)
    offset = len(word) - len(word.lstrip(APOSTROPHES))
    cuts = [0, *(offset + cut for cut in accumulate(item.own.piece_lengths[:-1])), len(word)]
    return [word[start:end] for start, end in pairwise(cuts)]


def _split_punctuation(separator: str) -> tuple[str, str]:
    """Divide the text between two words: what touches the second goes with it, and the rest with the first."""
    suffix, space, prefix = re.sub(r"\s", " ", separator).rpartition(" ")
    return ("".join(suffix.split()), prefix) if space else (separator, "")
