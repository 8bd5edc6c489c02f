"""The prompt format of a ByT5 checkpoint, which is stored in its `config.json`."""

from dataclasses import asdict, dataclass
from typing import Any

from versebeat.lyrics.sheet import GAP
from versebeat.modeling.decoding.context import Context, join_tokens
from versebeat.utils.errors import InputError

FORMAT_VERSION = 2
"""Version 1 lacks `hides_closer` and `marks_vowels`, and is read as having neither."""
# ByT5's ids: padding, EOS, unknown, the 256 bytes, then the sentinels from <extra_id_0>.
PAD_ID, EOS_ID, BYTE_OFFSET = 0, 1, 3
PATTERN_START_ID, PATTERN_END_ID, ANSWER_START_ID, OTHER_GAP_ID = 259, 260, 261, 262
# Context limits for each side of a gap and each adjacent line. Chosen manually, to fit nearly any line of verse.
_SIDE_BYTES = 96
_NEIGHBOUR_BYTES = 64
_GAP_BYTE = "\x1a"
_BYTE_IDS = [OTHER_GAP_ID if byte == ord(_GAP_BYTE) else byte + BYTE_OFFSET for byte in range(256)]


def encode_text(text: str) -> list[int]:
    """Return ByT5's ids for `text`. `GAP` is the only substring that maps to a special token."""
    return [_BYTE_IDS[byte] for byte in text.replace(GAP, _GAP_BYTE).replace("—", "-").encode("utf-8", "replace")]


def decode_ids(ids: list[int]) -> str:
    """Return the text of `ids`, without special tokens."""
    encoded = bytes(token - BYTE_OFFSET for token in ids if BYTE_OFFSET <= token < PATTERN_START_ID)
    return encoded.decode("utf-8", "ignore")


@dataclass(frozen=True)
class PromptFormat:
    """The prompt format that a ByT5 checkpoint was trained on. The defaults are the first paper's ByT5-B.

    Attributes:
        patterns: The pattern kinds: any of `beat`, `cv` and `stress`.
        rich: Whether prompts are lower-cased and include punctuation, adjacent lines and other gaps.
        blind: Whether the attention mask hides the pattern, as in the paper's baselines.
        hides_closer: Whether it also hides the `<extra_id_1>` after the pattern, as in those baselines.
        marks_vowels: Whether a CV pattern has `S`, not `C`, before a word-initial vowel, as in the paper.

    """

    patterns: tuple[str, ...] = ("beat",)
    rich: bool = False
    blind: bool = False
    hides_closer: bool = False
    marks_vowels: bool = False

    @classmethod
    def from_config(cls, config: Any) -> PromptFormat:
        """Read the format from `config`. A checkpoint that records none has the paper's."""
        settings = getattr(config, "versebeat", {})
        if settings.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise InputError("this checkpoint was saved by a newer versebeat: upgrade to load it")
        prompt = settings.get("prompt", {})
        return cls(**{**prompt, "patterns": tuple(prompt.get("patterns", cls.patterns))})

    def to_config(self, config: Any) -> None:
        """Write the format to `config.versebeat`."""
        config.versebeat = getattr(config, "versebeat", {}) | {"format_version": FORMAT_VERSION, "prompt": asdict(self)}

    def encode_gap(self, context: Context, pattern: str) -> tuple[list[int], list[int]]:
        """Return the ids and attention mask of `left <extra_id_0>pattern<extra_id_1> right<extra_id_2>`."""
        left, right = (join_tokens(side, pauses=self.rich) for side in (context.left, context.right))
        left, right = left[-_SIDE_BYTES:] + " " * bool(left), " " * bool(right) + right[:_SIDE_BYTES]
        if self.rich:
            before = join_tokens(context.before)[-_NEIGHBOUR_BYTES:]
            after = join_tokens(context.after)[-_NEIGHBOUR_BYTES:]
            left = (before + "\n" * bool(before) + left).lower()
            right = (context.pause + right + "\n" * bool(after) + after).lower()
        else:
            left, right = left.replace(GAP + " ", ""), right.replace(" " + GAP, "")
        parts = [
            ([*encode_text(left), PATTERN_START_ID], True),
            (encode_text(pattern if self.marks_vowels else pattern.replace("S", "C")), not self.blind),
            ([PATTERN_END_ID], not self.hides_closer),
            ([*encode_text(right), ANSWER_START_ID], True),
        ]
        return [token for ids, _ in parts for token in ids], [int(is_visible) for ids, is_visible in parts for _ in ids]
