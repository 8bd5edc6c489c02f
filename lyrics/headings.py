"""Recognizing metadata lines: section headings, titles, credits and performance directions."""

import re
from functools import lru_cache

from versebeat.lyrics.notation import CHORD, REPEAT

TIMESTAMP = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,:]\d{1,3})?"

_SECTION_TYPE = (
    "(?:verse|chorus|bridge|intro|outro|hook|refrain|interlude|instrumental(?: break)?|solo|coda|breakdown"
    "|middle (?:8|eight)|stanza|refr[ãa]o|estrofe|estribilho|verso|ponte|coro|introdução|interlúdio|dedilhado)"
)
_AMBIGUOUS_TYPE = "(?:tag|ending|end|break|vamp|turnaround|riff|drop|rap|link|misc|part|section|parte|final|passagem)"
"""Section types that are also common lyrics, and so are headings only with a number, a qualifier or a colon."""
_QUALIFIER = (
    "(?:pre|pré|post|pós|first|second|third|fourth|last|final|1st|2nd|3rd|4th|half|double|quiet|soft|alt|alternate"
    "|instrumental|guitar|piano|bass|drum|sax|repeat|repeat the|back to|primeira|segunda|terceira|quarta|última"
    "|[1-4][ªº]|repete|repetir|volta ao)"
)
_NUMBER = r"(?:\d{1,2}[a-c]?(?: (?:of|de|&|and) \d{1,2})?|(?-i:[IVX]{1,4}|[A-D])\b|one|two|three|four|five|final)"
SECTION = (
    rf"(?:(?:{_QUALIFIER}[- ]?){{0,2}}{_SECTION_TYPE}(?: ?{_NUMBER})?(?: ?/ ?{_SECTION_TYPE})?"
    rf"|{_AMBIGUOUS_TYPE} ?(?=\d|(?-i:[IVX]{{2}}|[B-D]\b)){_NUMBER}"
    r"|(?:primeira|segunda|terceira|quarta|última|[1-4][ªº]) parte|(?:guitar|bass|piano) (?:riff|break)"
    rf"|{_AMBIGUOUS_TYPE}(?: {_NUMBER})?(?= ?[:\]>]))"
)
"""Regex for a section name."""
DIRECTION = (
    rf"(?:{REPEAT}|bis|\d vezes|\d times|twice|(?:repeat|repete)(?: {REPEAT}| twice| \d times| (?:and|to|till?) fade)?"
    r"|fade out|spoken|falado|a ?capp?ella|key change|let ring)"
)
"""Regex for a performance direction, as written in parentheses."""

_DECORATION = r"[\s*_#=~.()-]*+"
_HEADING = re.compile(
    rf"{_DECORATION}(?P<name>{SECTION}|tag|ending|vamp|turnaround|v\d|(?-i:[IVX]{{1,5}}\.|[IVX]{{2,5}})|\d{{1,3}}\."
    rf"|(?-i:[A-Z]\w+ ){{1,2}}{_SECTION_TYPE}(?: {_NUMBER}(?=:?$)|(?= ?:$)))"  # Quiet Chorus:
    rf"(?: ?\([^()]*\)| [-–] \w+(?: \w+)?$)?{_DECORATION}(?:(?:{REPEAT}|twice){_DECORATION})?(?::{_DECORATION})?",
    re.IGNORECASE,
)
_KEY = rf"(?:(?-i:\[?{CHORD}\]?)|(?<=: )(?:dó|ré|mi|fá|sol|lá|si)(?:[#b]| bemol| sustenido)?)"
_FIELD_NAME = (
    "(?:artist|album|author|composer|lyricist|arranger|subtitle|tempo|time signature|tuning|capo|bpm|strumming"
    "(?: pattern)?|(?:original|transposed) ?key|keywords|copyright|artista|álbum|autor|compositor(?:es)?|composição"
    "|afinação|capotraste|(?:(?:words|lyrics|music)(?: (?:and|&) music)?|written|composed)(?: by)?"
    "|letra(?: e música)?|chords(?: used)?)"
)
_CREDIT_PREFIX = (
    "(?:(?:words|lyrics)(?: (?:and|&) (?:music|lyrics))?|music(?: (?:and|&) (?:words|lyrics))?"
    "|written|composed|arranged|produced|performed|transcribed|tabbed) by|composição de|letra e música de"
)
_FIELD = re.compile(
    rf"{_FIELD_NAME} ?:.*|(?:original )?(?:key|tom)(?: ?:| of)? ?{_KEY}(?: major| minor| maior| menor| ?\(.*)?"
    r"|time ?: ?\d+/\d+"
    rf"|(?:{_CREDIT_PREFIX})(?-i:(?: [A-ZÀ-Ý][\w.]+){{2}}).*|\d+ ?bpm|(?:standard|drop [a-g]) tuning"
    rf"|{_DECORATION}(?:(?:no|sem) capo\w*{_DECORATION}|capo(?:traste)? (?:(?:on|at|na) |fret |\d|(?-i:[IVX]+\b)).*)",
    re.IGNORECASE,
)
_NOTE = re.compile(
    rf"{_DECORATION}(?:{REPEAT}|repeat(?: {REPEAT}| (?:and|to|till?) fade)?|bis){_DECORATION}"
    r"|(?:rap|spoken|all|both|men|women|leader|choir|todos|homens|mulheres) ?:"
    r"|(?:©|℗|\(c\) \d{4}|copyright (?:©|\(c\)|\d{4})|ccli\b|for use solely with the songselect).*"
    r"|(?:public domain|all rights reserved|used by permission)\.?|see .* liveget tickets .*"
    rf"|{TIMESTAMP}(?: ?--> ?|,){TIMESTAMP}.*|webvtt|(?:#(?!\d)|// ).*"
    r"|\(?(?:verse|chorus|bridge|intro|outro)\b[^():]*:[^()]*\)",
    re.IGNORECASE,
)
_TITLE = re.compile(r"(?:\{(?:t|title)[:\s]|\[ti:|(?:title|t[ií]tulo) ?:|# )(?P<title>.*)", re.IGNORECASE)
_TAG = re.compile(
    rf"[\[<(*\s]*(?P<part>{SECTION})(?!\w)"
    rf"|\{{(?:c|ci|cb|comment\w*|highlight)[:\s]\s*(?P<comment>{SECTION})(?!\w)"
    r"|\{(?:start_of_(?P<block>[a-z_]+)|so(?P<short>[vcb])\b|(?P<recall>chorus)\b)[-!\w]*[:\s]*"
    r"(?:label=)?[\"']?(?P<label>[^\"'}]*)"
    r"|\{(?:end_of_|eo[vcb]\b|new_song\b|ns\b)",
    re.IGNORECASE,
)
_SHORT_NAMES = {"v": "Verse", "c": "Chorus", "b": "Bridge"}


def parse_heading(text: str) -> str | None:
    """Return the section name if all of `text` is a heading, and otherwise `None`.

    >>> parse_heading("**Verse 2** (x2)"), parse_heading("Quiet Chorus:"), parse_heading("Chorus of the birds")
    ('Verse 2', 'Quiet Chorus', None)
    """
    heading = _HEADING.fullmatch(text)
    return heading["name"].rstrip(".") if heading else None


@lru_cache(maxsize=10_000)
def parse_section_tag(markup: str) -> str | None:
    """Return the name of the section that a tag, label or ChordPro directive starts: `""` for an end directive.

    >>> [parse_section_tag(markup) for markup in ("[Verse 1: Ann]", "{soc}", "{end_of_chorus}", "[G]")]
    ['Verse 1', 'Chorus', '', None]
    """
    tag = _TAG.match(markup)
    if not tag:
        return None
    default_name = (tag["block"] or tag["recall"] or "").capitalize() or _SHORT_NAMES.get((tag["short"] or "").lower())
    return tag["part"] or tag["comment"] or (tag["label"] or "").strip() or default_name or ""


def parse_explicit_title(text: str) -> str | None:
    """Return the title if `text` is a title directive, field or Markdown heading, and otherwise `None`.

    >>> parse_explicit_title("{title: Low Tide}"), parse_explicit_title("# Low Tide"), parse_explicit_title("Low Tide")
    ('Low Tide', 'Low Tide', None)
    """
    title = _TITLE.match(text)
    return title["title"].rstrip(" }]").strip() if title else None


def is_field(text: str) -> bool:
    """Return whether `text` is a credit or a header field, such as `Words by Ann Lee` or `Key: G`."""
    return bool(_FIELD.fullmatch(text))


def is_note(text: str) -> bool:
    """Return whether `text` is a direction, a comment, a copyright notice or a subtitle's timing."""
    return bool(_NOTE.fullmatch(text))
