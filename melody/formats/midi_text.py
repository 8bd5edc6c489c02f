"""The text of MIDI lyrics: RP-017 syllables, RP-026 tags, karaoke marks and singing synthesizers' marks."""

import re
from collections import defaultdict
from collections.abc import Sequence

from versebeat.melody.formats import smf
from versebeat.melody.formats.smf import Event
from versebeat.melody.joining import join_words
from versebeat.melody.score import Lyric
from versebeat.prosody.hyphenation import hyphenate_word
from versebeat.prosody.language import get_language
from versebeat.utils.errors import InputError

_TAG = re.compile(r"\{[@#][^{}]*\}?")
_CHARSETS = {b"{@latin}": "cp1252", b"{@jp}": "cp932"}
_BYTE_ORDER_MARKS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_ESCAPES = {"r": "\r", "n": "\n", "t": " "}
_LINE_BREAKS = "\r\n"
_PLAIN_PUNCTUATION = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "—": "--", "–": "--", "…": "..."})


def find_charset(events: Sequence[Event]) -> str:
    """Return the encoding that an RP-026 tag or a byte order mark in `events` declares, or an empty string."""
    for event in events:
        if event.kind == smf.LYRIC:
            tags = [name for tag, name in _CHARSETS.items() if tag in event.data.lower()]
            if charset := _BYTE_ORDER_MARKS.get(event.data[:2]) or next(iter(tags), ""):
                return charset
    return ""


def decode_text(data: bytes, charset: str = "") -> str:
    """Decode an event's text. Where no `charset` is declared, files have UTF-8 or Windows-1252."""
    if charset and not data.startswith(b"{@"):
        return data.decode(charset, "replace").replace("\0", "").lstrip("\ufeff")
    try:
        return data.decode("utf-8-sig").replace("\0", "")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace").replace("\0", "")


def find_tags(event: Event) -> bytes:
    """Return the RP-026 tags in a lyric event, which are kept when its syllable is replaced."""
    return b"".join(re.findall(_TAG.pattern.encode(), event.data))


def parse_syllables(events: Sequence[Event], charset: str) -> tuple[dict[int, Lyric], bool]:
    """Return the syllables of `events` by tick, and whether word boundaries had to be inferred."""
    texts = _group_texts(events, charset)
    has_synth_marks = _expand_synth_marks(texts)
    cores = [text for text in texts.values() if text.strip("-_ \t\r\n")]
    if len(cores) > 1 and all(text.rstrip(_LINE_BREAKS).endswith("-") for text in cores[:-1]):
        # Every syllable is hyphenated, so only spaces can end words.
        texts = {tick: re.sub(r"-(?=[\r\n]*$)", "", text) for tick, text in texts.items()}
        cores = [text for text in texts.values() if text.strip("-_ \t\r\n")]
    is_spaced = any(text.strip(_LINE_BREAKS) != text.strip() for text in cores)
    entries: list[tuple[int, str, str]] = []  # The tick, the separator before the syllable, and the syllable.
    separator = ""
    for tick, text in texts.items():
        core = text.strip(_LINE_BREAKS + " \t_")
        if core.strip("-"):
            prefix, _, suffix = text.partition(core)
            entries.append((tick, separator + prefix, core))
            separator = suffix
        else:
            separator += text.strip(" ")
    lyrics, has_hyphens = {}, False
    for (tick, before, core), (_, after, following) in zip(entries, [*entries[1:], (0, " ", "")], strict=False):
        is_hyphenated = bool(re.search(r"[^-]-$", core) or re.match(r"-\w", following))
        joins = is_hyphenated or (is_spaced and not after.strip("_-"))
        has_hyphens |= is_hyphenated
        text = (core.strip("-") if joins else core.lstrip("-")).strip()
        lyrics[tick] = Lyric(text, joins, starts_line=any(mark in before for mark in _LINE_BREAKS))
    if is_spaced or has_hyphens or has_synth_marks or not lyrics:
        return lyrics, False
    return dict(zip(lyrics, join_words(list(lyrics.values())), strict=True)), True


def _group_texts(events: Sequence[Event], charset: str) -> dict[int, str]:
    """Return the text at each tick, without tags and duplicates, and with a carriage return for each line break."""
    pieces: dict[int, list[str]] = defaultdict(list)
    for event in events:
        text = _TAG.sub("", decode_text(event.data, charset))
        if charset:  # RP-026 has ruby annotations in brackets, and backslash escapes.
            text = re.sub(r"\\(.)|\[[^]]*]", lambda match: _ESCAPES.get(match[1], match[1] or ""), text)
        elif event.kind == smf.LYRIC:
            text = re.sub(r"\\[rn]$|(?<=\w) ?\[[^]]*]$", lambda match: "\r" * (match[0][0] == "\\"), text)
        if not text.strip() or text.strip() not in map(str.strip, pieces[event.tick]):
            pieces[event.tick].append(text)
    has_line_breaks = any(mark in text for texts in pieces.values() for text in texts for mark in _LINE_BREAKS)
    slashes = r"^[/\\]+" if events[0].kind == smf.TEXT else r"^[/\\]$" if has_line_breaks else r"^[/\\<]+|[/\\]$"
    return {tick: "".join(re.sub(slashes, "\r", text) for text in texts) for tick, texts in pieces.items()}


def _expand_synth_marks(texts: dict[int, str]) -> bool:
    """Hyphenate each word over the notes marked `+` after it, and blank `+~` and `+*`. Return whether any was found."""
    words: list[list[int]] = []
    has_marks = False
    for tick, text in texts.items():
        if words and re.fullmatch(r"\+[~*0-9]?", text.strip()):
            words[-1] += [tick] * (text.strip()[-1] not in "~*")
            texts[tick], has_marks = "", True
        elif text.strip("-_ \t\r\n"):
            words.append([tick])
    for ticks in (ticks for ticks in words if len(ticks) > 1):
        pieces = list(filter(None, hyphenate_word(texts[ticks[0]].strip(), len(ticks), get_language())))
        suffix = texts[ticks[0]].removeprefix(texts[ticks[0]].rstrip())
        prefix = texts[ticks[0]].removesuffix(texts[ticks[0]].lstrip())
        pieces[0] = prefix + pieces[0]
        texts.update(zip(ticks, [*(f"{piece}-" for piece in pieces[:-1]), pieces[-1] + suffix], strict=False))
    return has_marks


def format_syllables(lyrics: list[tuple[int, Lyric]], kind: int, charset: str) -> list[Event]:
    """Encode lyrics after their ticks. Karaoke text puts a space or slash before a word, and RP-017 one after it."""
    events = []
    for index, (tick, lyric) in enumerate(lyrics):
        text = re.sub(r"[\\\[\]{}]", r"\\\g<0>", lyric.text) if charset else lyric.text.translate(_PLAIN_PUNCTUATION)
        if kind == smf.TEXT:
            text = (
                "\\" if not index else "/" if lyric.starts_line else "" if lyrics[index - 1][1].joins else " "
            ) + text
        elif not lyric.joins:
            text += "\r" if index + 1 == len(lyrics) or lyrics[index + 1][1].starts_line else " "
        try:
            mark = "\ufeff" * (charset.startswith("utf-16") and not index)
            events.append(Event(tick, smf.META, kind, (mark + text).encode(charset or "utf-8")))
        except UnicodeEncodeError as error:
            raise InputError(
                f"the tune's lyrics are in {charset}, which has no {error.object[error.start]!r}"
            ) from None
    return events
