"""Tokenizing fragments of running text with any tokenizer."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from versebeat.lyrics.casing import capitalize_initial, is_all_caps
from versebeat.modeling.decoding.context import ContextLine, join_tokens
from versebeat.modeling.decoding.trie import TokenTrie, TokenTrieBuilder
from versebeat.modeling.decoding.vocabulary import Vocabulary


def format_lyrics(words: ContextLine, *, starts_line: bool = True) -> str:
    """Join `words` in conventional lyric case: not all upper case, and capitalized at the start of a line."""
    text = join_tokens(words).replace("—", ",")
    text = text.lower() if is_all_caps(text) else text
    return capitalize_initial(text) if starts_line else text


class FragmentTokenizer:
    """Tokenizes fragments in context, since many tokenizers treat a lone fragment as the start of a text.

    Attributes:
        line_break: The tokens that end a line. They are a comma's if the tokenizer drops newlines.

    """

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        keeps_breaks = "\n" in tokenizer.decode(self._encode_texts(["a\nb"])[0], clean_up_tokenization_spaces=False)
        self._break = "\n" if keeps_breaks else ","
        self._line_start = "a\n" if keeps_breaks else "a, "
        self.line_break = self.encode_mid_line([self._break])[0]
        self._line_start_builder = TokenTrieBuilder(partial(self.encode_words, starts_line=True))
        self._mid_line_builder = TokenTrieBuilder(self.encode_words)

    def get_tries(self, vocabulary: Vocabulary, *, starts_line: bool) -> tuple[TokenTrie, TokenTrie]:
        """Return the tries of a fill's first word and of its later words."""
        mid_line_trie = self._mid_line_builder.get_trie(vocabulary)
        return self._line_start_builder.get_trie(vocabulary) if starts_line else mid_line_trie, mid_line_trie

    def encode_words(self, words: Sequence[str], starts_line: bool = False) -> list[list[int]]:
        """Return the tokens of each word: capitalized if it starts a line, and otherwise after a space."""
        if starts_line:
            return self.encode_line_start([capitalize_initial(word) for word in words])
        return self.encode_mid_line([" " + word for word in words])

    def encode_mid_line(self, fragments: Sequence[str]) -> list[list[int]]:
        """Return the tokens of each fragment when it directly follows a word."""
        return self._encode_after("a", fragments)

    def encode_line_start(self, fragments: Sequence[str]) -> list[list[int]]:
        """Return the tokens of each fragment when it starts a line."""
        return self._encode_after(self._line_start, fragments)

    def encode_lines(self, lines: Sequence[ContextLine]) -> list[int]:
        """Return the tokens of `lines`, each followed by `line_break`."""
        rows = self.encode_line_start([format_lyrics(line) for line in lines])
        return [token for row in rows for token in row + self.line_break]

    def _encode_after(self, text: str, fragments: Sequence[str]) -> list[list[int]]:
        context_ids, *rows = self._encode_texts([text.rstrip(" "), *(text + fragment for fragment in fragments)])
        return [row[len(context_ids) :] for row in rows]

    def _encode_texts(self, texts: list[str]) -> list[list[int]]:
        settings = {"add_special_tokens": False, "return_attention_mask": False, "split_special_tokens": True}
        return list(self.tokenizer(texts, **settings)["input_ids"])
