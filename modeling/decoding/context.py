"""The text around a gap, in the normalized form that every scorer reads."""

import re
from typing import NamedTuple

from versebeat.lyrics.sheet import GAP
from versebeat.prosody.tokenization import find_word_spans, normalize_word

_PAUSE = re.compile(r"[,.;:!?]|[—–]|--|\s-|-\s")
_STRAIGHT_APOSTROPHES = str.maketrans("’‘ʼ`´", "'''''")


class ContextWord(NamedTuple):
    """A word, or `GAP` for an unfilled gap, and the punctuation mark after it, if any."""

    word: str
    pause: str = ""


type ContextLine = tuple[ContextWord, ...]


class Context(NamedTuple):
    """The context of one gap.

    Attributes:
        left: The words before the gap in its line.
        pause: The punctuation mark after the gap.
        right: The words after the gap in its line.
        before: The previous line.
        after: The next line.
        song: All lines up to and including `before`. An empty line separates stanzas.
        theme: The theme that the user gave, or an empty string.

    """

    left: ContextLine = ()
    pause: str = ""
    right: ContextLine = ()
    before: ContextLine = ()
    after: ContextLine = ()
    song: tuple[ContextLine, ...] = ()
    theme: str = ""

    def remove_pauses(self) -> Context:
        """Return a copy with no punctuation in the gap's line or the adjacent lines."""
        sides = self.left, self.right, self.before, self.after
        left, right, before, after = (tuple([ContextWord(word) for word, _ in side]) for side in sides)
        return self._replace(left=left, pause="", right=right, before=before, after=after)


def tokenize_line(line: str) -> ContextLine:
    """Reduce `line` to its words, gaps and pauses. This drops anything that a tokenizer could read as a special token.

    >>> [tuple(token) for token in tokenize_line("“Wait,” she said -- don’t!")]
    [('Wait', ','), ('she', ''), ('said', '—'), ("don't", '!')]
    """
    spans = find_word_spans(line)
    if GAP in line:
        spans = sorted(spans + [match.span() for match in re.finditer(GAP, line)])
    line = line.translate(_STRAIGHT_APOSTROPHES)
    tokens = []
    for (start, end), (next_start, _) in zip(spans, [*spans[1:], (len(line), 0)], strict=False):
        tokens.append(ContextWord(line[start:end], _find_pause(line[end:next_start])))
    return tuple(tokens)


def _find_pause(separator: str) -> str:
    """Return the first punctuation mark in `separator`, with every dash normalized to an em dash."""
    match = _PAUSE.search(separator) if separator != " " else None
    if not match:
        return ""
    return match[0] if match[0] in ",.;:!?" else "—"


def collect_context_words(context: Context) -> set[str]:
    """Return the normalized words of the gap's line and the adjacent lines."""
    return {normalize_word(word) for word, _ in (*context.before, *context.left, *context.right, *context.after)}


def join_tokens(tokens: ContextLine, *, pauses: bool = True) -> str:
    """Join `tokens` into text, with their punctuation if `pauses` is true."""
    return " ".join([word + pause for word, pause in tokens] if pauses else [word for word, _ in tokens])
