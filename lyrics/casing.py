"""Matching the letter case and apostrophe style of inserted words to their context."""

import re
from collections.abc import Sequence

from versebeat.lyrics.line import GAP
from versebeat.prosody.tokenization import split_words

_SENTENCE_END = re.compile(r"(?:[!?]|(?<!\.)\.)[\s\"“”‘’'()]+$")


def is_all_caps(text: str) -> bool:
    """Return whether `text` is upper case and has at least two letters, which excludes `I` and `A`."""
    return text.isupper() and sum(map(str.isalpha, text)) > 1


def capitalize_initial(words: str) -> str:
    """Convert the first letter of `words` to upper case, even after an apostrophe.

    >>> capitalize_initial("'tis late")
    "'Tis late"
    """
    return re.sub(r"[^\W\d_]", lambda letter: letter[0].upper(), words, count=1)


def match_case(word: str, original: str) -> str:
    """Return the lower-case `word` in the letter case of `original`.

    >>> match_case("river", "HEAVEN"), match_case("river", "Heaven")
    ('RIVER', 'River')
    """
    if is_all_caps(original):
        return word.upper()
    return capitalize_initial(word) if capitalize_initial(original) == original != original.lower() else word


class CasingStyle:
    """The capitalization and apostrophe conventions inferred from the `lines` of one sheet."""

    def __init__(self, lines: Sequence[str]) -> None:
        sung_lines = [line for line in lines if split_words(line)]
        first_words = [words[0] for line in sung_lines if (words := split_words(line.partition(GAP)[0]))]
        capitalized_count = sum(word == capitalize_initial(word) for word in first_words)
        self._is_all_caps = is_all_caps(" ".join(sung_lines))
        self._capitalizes_lines = 2 * capitalized_count >= len(first_words)
        self._apostrophe = "’" if any("’" in line for line in sung_lines) else "'"

    def apply_casing(self, words: str, left: str, right: str) -> str:
        """Return `words` styled for insertion between the `left` and `right` context of their line."""
        words = words.replace("'", self._apostrophe)
        context_words = split_words(f"{left} {right}")
        if is_all_caps(" ".join(context_words)) or (self._is_all_caps and not context_words):
            return words.upper()
        if len(context_words) > 2 and all(word == capitalize_initial(word) != word.lower() for word in context_words):
            return " ".join(map(capitalize_initial, words.split()))
        starts_line = not split_words(left) and GAP not in left
        starts_sentence = starts_line or _SENTENCE_END.search(left)
        return capitalize_initial(words) if self._capitalizes_lines and starts_sentence else words
