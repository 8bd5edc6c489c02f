"""The lyric sheet parser: splits text into lines, classifies them in context, and renders edits losslessly."""

from collections.abc import Iterable

from versebeat.lyrics.formats import reject_unsupported_format
from versebeat.lyrics.headings import parse_explicit_title
from versebeat.lyrics.layout import classify_in_context
from versebeat.lyrics.line import GAP, Edit, Line, Span
from versebeat.utils.errors import InputError

__all__ = ["GAP", "Edit", "Line", "Sheet", "Span"]

MAX_TEXT_LENGTH = 50_000_000
MAX_LINES = 2_000_000
MAX_LINE_LENGTH = 10_000


class Sheet:
    r"""Lyrics parsed into `lines`, from which `render` reproduces the input exactly.

    Args:
        text: Plain lyrics, or a chord sheet or subtitle file.

    Raises:
        InputError: If `text` is not a string, exceeds a size limit, or is in an unsupported format.

    >>> sheet = Sheet("[Chorus]\n[G]Carry the lan[D]tern <10>")
    >>> [word.text for word in sheet.lines[1].words], sheet.lines[1].gaps[0].text
    (['Carry', 'the', 'lantern'], '10')

    """

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise InputError(f"lyrics must be a string, not {type(text).__name__}")
        if len(text) > MAX_TEXT_LENGTH:
            raise InputError(f"the text is over the limit of {MAX_TEXT_LENGTH:,} characters")
        if len(text) > MAX_LINES and max(text.count("\n"), text.count("\r")) > MAX_LINES:
            raise InputError(f"the text is over the limit of {MAX_LINES:,} lines")
        reject_unsupported_format(text)
        texts = text.splitlines()
        if len(text) > MAX_LINE_LENGTH and len(longest := max(texts, key=len)) > MAX_LINE_LENGTH:
            raise InputError(f"line {texts.index(longest) + 1} is over the limit of {MAX_LINE_LENGTH:,} characters")
        raw_lines = text.splitlines(keepends=True)
        self.lines = [Line(content, raw[len(content) :]) for content, raw in zip(texts, raw_lines, strict=True)]
        classify_in_context(self.lines, text)

    @property
    def title(self) -> str:
        """The song's title, or an empty string if the sheet has none."""
        titles = [line.text.strip("\ufeff \t") for line in self.lines if line.role == "title"]
        title_line = min(titles, key=lambda title: title.startswith("#"), default="")  # A ChordPro comment ranks last.
        explicit_title = parse_explicit_title(title_line)
        return title_line.strip("*_") if explicit_title is None else explicit_title

    def render(self, edits: Iterable[Edit] = ()) -> str:
        """Apply `edits` to the sheet's text.

        Args:
            edits: Non-overlapping replacements.

        Returns:
            The edited text. Every character outside `edits` is unchanged.

        >>> Sheet("[G]Carry me home").render([Edit(0, 9, 11, "us")])
        '[G]Carry us home'

        """
        texts = [line.text + line.ending for line in self.lines]
        for line, start, end, text in sorted(edits, reverse=True):
            texts[line] = texts[line][:start] + text + texts[line][end:]
        return "".join(texts)
