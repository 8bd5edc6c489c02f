"""Rejecting text formats whose markup would be parsed as lyrics."""

import re

from versebeat.utils.errors import InputError

_PREFIX_LENGTH = 20_000  # In characters: enough to skip the leading comments of a tune file.
_MELODY_ADVICE = "versebeat melody reads its tune and words"
_PLAIN_TEXT_ADVICE = "save or paste the lyrics as plain text"
_FORMATS = [
    ("MusicXML", r"<(?s:.*)<score-(?:partwise|timewise)", _MELODY_ADVICE),
    ("an HTML page", r"<(?i:(?:\?xml[^>]*>\s*<)?(?:!doctype html|html[\s>]))", _PLAIN_TEXT_ADVICE),
    ("XML", r"<(?:\?xml|!DOCTYPE|\w+\s+xmlns|song>\s*<)", _PLAIN_TEXT_ADVICE),
    ("RTF", r"\{\\rtf", _PLAIN_TEXT_ADVICE),
    ("a PDF", r"%PDF-", _PLAIN_TEXT_ADVICE),
    ("JSON", r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:', _PLAIN_TEXT_ADVICE),
    ("a MIDI file", r"MThd\0", _MELODY_ADVICE),
    ("an UltraStar file", r"#[A-Za-z\d]+:(?s:.*)^[:*FRG] +-?\d+ +\d+ +-?\d+ ", _MELODY_ADVICE),
    ("an ABC tune", r"(?:(?!\{start_of_abc).*+\n)*?X: ?\d+\s*^(?:[A-Za-z]:|%)", _MELODY_ADVICE),
    ("LilyPond", r'(?:%.*\s+)*+\\(?:version "|header|relative|score)', _PLAIN_TEXT_ADVICE),
    ("a SubStation subtitle file", r"\[Script Info\]", "save it as SRT or WebVTT"),
]
"""Each format's name, signature regex, and advice for the error message."""
_SIGNATURES = re.compile("|".join(f"{signature}()" for _, signature, _ in _FORMATS), re.MULTILINE)


def reject_unsupported_format(text: str) -> None:
    """Raise an `InputError` that names the format if `text` starts with the signature of an unsupported one."""
    prefix = text[:_PREFIX_LENGTH].lstrip("\ufeff \t\r\n").replace("\r", "\n")
    if match := _SIGNATURES.match(prefix):
        name, _, advice = _FORMATS[match.groups().index("")]
        cause = f"the text is {name}, not a lyric sheet"
        raise InputError(cause, f": {advice}") if advice == _MELODY_ADVICE else InputError(f"{cause}: {advice}")
