"""Verifying a song's replacements and alternatives against its original form."""

from collections import ChainMap
from itertools import islice

from versebeat.lyrics.form import Form
from versebeat.lyrics.template import build_template
from versebeat.lyrics.verifier import is_valid_fill
from versebeat.lyrics.verse_template import build_gap_over_words
from versebeat.modeling.tasks.substitution.song import TaggedSong


def remove_invalid_replacements(song: TaggedSong, original: Form, alternative_count: int) -> None:
    """Undo each generated replacement that breaks the form of `original`, and keep only valid alternatives."""
    gaps, replaced_words = [], []
    for line_index, words in song.lines.items():
        for word in dict.fromkeys(words) if line_index not in original.repeats else ():
            if word.replacement and word.analyses:
                core_indices = original.get_core_indices(line_index)
                ranges = [range(index, index + 1) for index in core_indices if words[index] is word]
                is_rhyme = line_index in original.scheme and ranges[-1].stop == core_indices.stop
                label = original.scheme[line_index].label if is_rhyme else ""
                gap = build_gap_over_words(original, line_index, ranges)
                gaps.append(gap._replace(rhyme_label=label, original=word.original))
                replaced_words.append(word)
    template = build_template(original.sheet, gaps, song.language, original=original)
    fills = {index: word.current for index, word in enumerate(replaced_words)}
    pending = dict(enumerate(replaced_words))
    while invalid := [index for index in pending if not is_valid_fill(template, fills, index)]:
        fills[invalid[0]], pending.pop(invalid[0]).replacement = gaps[invalid[0]].original, None
    for index, word in enumerate(replaced_words):
        valid = (text for text in word.alternatives if is_valid_fill(template, ChainMap({index: text}, fills), index))
        word.alternatives = list(islice(valid, alternative_count))
