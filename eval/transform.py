"""Metrics for rewrites: novelty, theme, fluency and form. The evaluator models take no part in generation."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from statistics import fmean

import torch
from rapidfuzz.distance import LCSseq
from transformers import AutoModelForCausalLM

from versebeat.eval.transform_runs import THEMES, Rewrite
from versebeat.lyrics.form import Form
from versebeat.lyrics.sheet import Sheet
from versebeat.modeling.backends.embedding import SentenceEmbedder
from versebeat.modeling.backends.pretrained import load_pretrained
from versebeat.prosody.language import get_language
from versebeat.prosody.tokenization import split_words

THEME_JUDGES = {
    "en": "sentence-transformers/all-mpnet-base-v2",
    "pt": "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
}
FLUENCY_JUDGE = "openai-community/gpt2"
_COLUMN_FORMATS = {"Rewrites": "d", "Named": ".0%", "Loss": ".2f", "Metre": ".1%", "Rhyme": ".1%", "Seconds": ".2f"}


def compute_rouge(new: Sequence[str], original: Sequence[str], order: int | None) -> float:
    """Return the ROUGE-N F-score for N = `order`, or ROUGE-L if `order` is `None`. Lower is more novel.

    >>> [compute_rouge("a b c d".split(), "a b x d".split(), order) for order in (2, None)]
    [0.3333333333333333, 0.75]
    """
    if order is None:
        shared, total = LCSseq.similarity(new, original), len(new) + len(original)
    else:
        first, second = (Counter(zip(*(words[i:] for i in range(order)), strict=False)) for words in (new, original))
        shared, total = (first & second).total(), first.total() + second.total()
    return 2 * shared / total if total else 0.0


def check_metre_preserved(rewrite: Rewrite, language: str) -> list[bool]:
    """Return, for each changed word, whether it can take the original's syllable count and stress in its line."""
    before, after = (
        [pronunciations for line in form.pronunciations.values() for pronunciations in line]
        for form in _parse_forms(rewrite, language)
    )
    pairs = zip(before, after, strict=True)
    return [old[0].stress in {pronunciation.stress for pronunciation in new} for old, new in pairs if old != new]


def check_rhymes_preserved(rewrite: Rewrite, language: str) -> list[bool]:
    """Return, for each pair of lines that rhymed perfectly, whether it still does."""
    before, after = _parse_forms(rewrite, language)

    def is_perfect_rhyme(form: Form, first: int, second: int) -> bool:
        endings = form.get_line_ending(first), form.get_line_ending(second)
        return form.language.rhymer.classify_rhyme(*endings) == "perfect"

    return [is_perfect_rhyme(after, *pair) for pair in combinations(before.words, 2) if is_perfect_rhyme(before, *pair)]


class RewriteEvaluator:
    """A sentence embedder for theme and a causal language model for fluency. `None` selects the default model."""

    def __init__(self, language: str, theme_judge: str | None = None, fluency_judge: str | None = None) -> None:
        self._language = language
        self._embedder = SentenceEmbedder(theme_judge or THEME_JUDGES[language])
        name = fluency_judge or FLUENCY_JUDGE
        self._model, self._tokenizer = load_pretrained(AutoModelForCausalLM, "fluency judge", name, dtype=torch.float32)
        self._get_cached_loss = cache(self._compute_loss)

    @torch.inference_mode()
    def _compute_loss(self, text: str) -> float:
        """Return the negative log-likelihood of `text` per word."""
        tokens = self._tokenizer(text, add_special_tokens=False)["input_ids"]
        ids = torch.tensor([[self._tokenizer.eos_token_id, *tokens]])
        return float(self._model(ids, labels=ids).loss) * len(tokens) / len(_tokenize_text(text))

    def score_rewrites(self, rewrites: Sequence[Rewrite]) -> dict[str, float]:
        """Return one table row. `Named` is how often a rewrite is nearest to its own theme among `THEMES`."""
        themes = THEMES[self._language]
        texts, stanzas = [rewrite.result["text"] for rewrite in rewrites], [rewrite.stanza for rewrite in rewrites]
        targets = self._embedder.embed_texts(themes).T
        theme_indices = [themes.index(rewrite.theme) for rewrite in rewrites]
        after, before = self._embedder.embed_texts(texts) @ targets, self._embedder.embed_texts(stanzas) @ targets
        rows = range(len(texts))
        pairs = [(_tokenize_text(text), _tokenize_text(stanza)) for text, stanza in zip(texts, stanzas, strict=True)]
        metre_checks = [kept for rewrite in rewrites for kept in check_metre_preserved(rewrite, self._language)]
        rhyme_checks = [kept for rewrite in rewrites for kept in check_rhymes_preserved(rewrite, self._language)]
        return {
            "Rewrites": len(rewrites),
            **{f"R-{order or 'L'}": fmean(compute_rouge(*pair, order) for pair in pairs) for order in (1, 2, 3, None)},
            "Theme": float(after[rows, theme_indices].mean()),
            "Lift": float((after - before)[rows, theme_indices].mean()),
            "Named": float((after.argmax(1) == theme_indices).mean()),
            "Loss": fmean(map(self._get_cached_loss, texts)),
            "Metre": fmean(metre_checks or [1]),
            "Rhyme": fmean(rhyme_checks or [1]),
            "Seconds": fmean(rewrite.seconds for rewrite in rewrites),
        }


def format_table(rewrites: Sequence[Rewrite], evaluator: RewriteEvaluator) -> str:
    """Return a Markdown table with a row for the original stanzas, then one per setting."""
    cases = dict.fromkeys((rewrite.stanza, rewrite.theme) for rewrite in rewrites)
    groups = {"Originals": [Rewrite("Originals", text, theme, {"text": text}, 0) for text, theme in cases]}
    for rewrite in rewrites:
        groups.setdefault(rewrite.setting, []).append(rewrite)
    rows = {setting: evaluator.score_rewrites(group) for setting, group in groups.items()}
    header = ["Method", *rows["Originals"]]
    cells = [
        [setting, *(format(value, _COLUMN_FORMATS.get(name, ".3f")) for name, value in row.items())]
        for setting, row in rows.items()
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *cells])


def _parse_forms(rewrite: Rewrite, language: str) -> list[Form]:
    return [Form(Sheet(text), get_language(language)) for text in (rewrite.stanza, rewrite.result["text"])]


def _tokenize_text(text: str) -> list[str]:
    return [word for line in text.lower().splitlines() for word in split_words(line)]
