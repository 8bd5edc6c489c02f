"""The prompt of a causal model, shared by training and decoding.

    Song lyrics about my cat:

    She knocks my glasses off the shelf
    [I pay the rent here by myself|6 fall]And watches as they fall

The part in brackets is the control prefix: the next line, the syllable count, and the line's last words. Only a model
that was trained on it gets one.
"""

from typing import Any

from versebeat.modeling.backends.subwords import FragmentTokenizer, format_lyrics
from versebeat.modeling.decoding.context import ContextLine, tokenize_line

TITLE = "Song lyrics"
_THEME_WORDS = 16


class CausalPrompt(FragmentTokenizer):
    """The parts of the prompt, as tokens.

    Attributes:
        control_prefix_end: The tokens that close a control prefix.

    """

    def __init__(self, tokenizer: Any) -> None:
        super().__init__(tokenizer)
        self.control_prefix_end = self.encode_mid_line(["]"])[0]

    def encode_title(self, theme: str) -> list[int]:
        """Return the tokens of the title above the song."""
        about = format_lyrics(tokenize_line(theme)[:_THEME_WORDS], starts_line=False)
        title = f"{TITLE} about {about}:" if about else f"{TITLE}:"
        start = [self.tokenizer.bos_token_id] if self.tokenizer.bos_token_id is not None else []
        return start + self.encode_line_start([title])[0] + 2 * self.line_break

    def encode_control_prefix(self, next_line: ContextLine, syllables: int) -> list[int]:
        """Return the tokens of a control prefix, up to the line's last words."""
        return self.encode_line_start([f"[{format_lyrics(next_line)}|{syllables}"])[0]

    def encode_ending(self, words: ContextLine) -> list[int]:
        """Return the tokens of the last `words` in a control prefix."""
        text = format_lyrics(words, starts_line=False).rstrip(",.;:!?")
        return self.encode_mid_line([" " + text])[0] if text else []
