"""Classifying text in angle brackets as a gap, an annotation such as `<laughs>`, or plain text."""

import re
from typing import Literal

from versebeat.lyrics.headings import DIRECTION, parse_section_tag
from versebeat.lyrics.hyphenation import is_word

ANGLE_BRACKETS = re.compile(
    r"<extra_id_0>(?P<paper>[^<>]*)<extra_id_1>|<E0>(?P<short>[^<>]*)<E1>|(?P<closer><extra_id_2>|<E2>)"
    r"|<(?P<spec>[^<>]*)>"
)
"""The infilling paper's two gap formats, their optional closing token, and any other text in angle brackets."""

_OPTION = r"\b(?:like|rhyme|near|with)\s*="
_CERTAIN_GAP = re.compile(rf"[\s|,_-]*[01CVX/?][01CVX/?\s|,_-]*|\s*|.*{_OPTION}.*", re.IGNORECASE)
_SCAT = re.compile(r"(?:st|sh|[bdlmnprt])?[aeiou]+h?[mn]?|[bdtw][aiou][pt]", re.IGNORECASE)
_PROSE = re.compile(r"(?!like |rhymes? )(?:\d+ )?[^\W\d_][\w\s.,:;!&'’()-]*")
_DIRECTION = re.compile(rf"{DIRECTION}|ad[- ]?libs?", re.IGNORECASE)
_STRESS = r"(?=[x/?_, ]*x)(?=[x/?_, ]*/)[x/?][x/?_, ]{1,96}"
_STRAY = re.compile(
    "|".join(
        [
            r"<(?:[01]{2,}+(?![\d:])|[CV]{2,}|x/|/x|extra_id|[a-z]+-[A-Z]{2}|[A-Z]{2,}-[a-z]|d[au]m?-)\S*",  # Unclosed.
            r"(?<!\S)(?:[01]{2,}|[CV]{2,}|[x/?_,]{2,}|[a-z]+-[A-Z]{2,}|da-d[au]m)>",  # Unopened.
            rf"[\[{{(]{_STRESS}[\]}})]|(?:[＜‹〈⟨]|&lt;)(?:{_STRESS}|[01]{{2,96}})(?:[＞›〉⟩]|&gt;)",  # Other brackets.
            rf"(?<![^\s<,;]){_OPTION}\S*",
        ]
    )
)
_STRAY_PREFILTER = re.compile(r"<|>|=|&|＜|‹|〈|⟨|\[[x/?]|\{[x/?]|\([x/?]")
"""Every match of `_STRAY` contains a match of this much faster regex."""
_TABLATURE = re.compile(r"-<\d+>")


def classify_brackets(spec: str) -> Literal["gap", "annotation", "text"]:
    """Classify `spec`, the text between `<` and `>`. A possibly mistyped gap is a `gap`, so that it is reported.

    >>> [classify_brackets(spec) for spec in (" da-DUM ", "1O1", "laughs", "Verse 1", "- me -")]
    ['gap', 'gap', 'annotation', 'annotation', 'text']
    """
    if _CERTAIN_GAP.fullmatch(spec):
        return "gap"
    stripped = spec.strip()
    if parse_section_tag(f"<{stripped}>") is not None or _DIRECTION.fullmatch(stripped):
        return "annotation"
    words = re.findall(r"[^\W\d_]+", stripped)
    non_scat = [word for word in words if not _SCAT.fullmatch(word)]
    if spec[0] in "-=–—" or spec[0].isspace():  # Arrows, or less than and greater than.
        return "gap" if (words and not non_scat and spec[0].isspace()) or re.search(r"x/|/x|[01]{3}", spec) else "text"
    shows_stress = any(word.isupper() and len(word) > 1 for word in words) and any(map(str.islower, words))
    if shows_stress or not _PROSE.fullmatch(stripped) or re.fullmatch(r"\w+(?:-\w+)+", stripped):
        return "gap"
    has_real_word = any(word.istitle() or (len(word) > 2 and is_word(word.lower())) for word in non_scat)
    return "annotation" if has_real_word else "gap"


def find_stray_gap(text: str) -> str:
    """Return the first unclosed or wrongly bracketed gap in `text`, a line without its valid gaps, or `""`.

    >>> find_stray_gap("the <x/ sea"), find_stray_gap("the [x/x/] sea"), find_stray_gap("you <- me")
    ('<x/', '[x/x/]', '')
    """
    stray = _STRAY_PREFILTER.search(text) and _STRAY.search(_TABLATURE.sub("", text))
    return stray[0] if stray else ""
