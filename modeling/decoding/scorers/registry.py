"""The models available for a language, each loaded on first use."""

from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM

from versebeat.modeling.backends.embedding import SentenceEmbedder
from versebeat.modeling.backends.hub import DEFAULT_ACCESS, HubAccess
from versebeat.modeling.backends.loading import OptionalLoader
from versebeat.modeling.backends.masked import DEFAULT_MASKED_MODELS
from versebeat.modeling.backends.ngram import Trigram
from versebeat.modeling.backends.pretrained import load_causal_model, load_masked_model, load_pretrained
from versebeat.modeling.decoding.scorer import Scorer
from versebeat.modeling.decoding.scorers.causal import CausalLMScorer
from versebeat.modeling.decoding.scorers.ensemble import ScorerEnsemble
from versebeat.modeling.decoding.scorers.masked import MaskedScorer
from versebeat.modeling.decoding.scorers.prior import PriorScorer
from versebeat.modeling.decoding.scorers.ranking import read_ranking
from versebeat.modeling.decoding.scorers.seq2seq import ByteScorer, Seq2SeqScorer, create_checkpoint_scorer
from versebeat.modeling.shipped import SHIPPED_LANGUAGE, SHIPPED_MODEL, SHIPPED_PRIOR, load_shipped_settings
from versebeat.modeling.theme import load_embedder
from versebeat.prosody.language import check_language
from versebeat.utils.errors import InputError
from versebeat.utils.validation import coerce_to_list


class ScorerRegistry:
    """A lazy loader of scorers and embedders. With no arguments it has the default English models.

    Args:
        language: Selects the default models. The shipped ByT5, prior and adapter are English only.
        checkpoint: A loaded model and its tokenizer. A ByT5 replaces the shipped one, and its configuration names the
            other models. A plain T5 is added to the defaults.
        prior: The verse prior's file. `None` is the shipped one.
        masked_model: Overrides the configured masked model, and makes it required.
        writer_model: Overrides the configured causal model, and makes it required.
        device: `None` is the device of `checkpoint`, or else the CPU.
        access: The token and the cache for every download.

    Attributes:
        checkpoint_name: The scorer name of the checkpoint: `byt5` or `t5`.
        names: The scorers of the default ensemble.
        ranking: Their weights.

    """

    def __init__(
        self,
        language: str = SHIPPED_LANGUAGE,
        *,
        checkpoint: tuple[Any, Any] | None = None,
        prior: Path | None = None,
        masked_model: str | None = None,
        writer_model: str | None = None,
        device: torch.device | str | None = None,
        access: HubAccess = DEFAULT_ACCESS,
    ) -> None:
        check_language(language)
        self.language, self.access, self.checkpoint_name = language, access, "byt5"
        self.device = torch.device(device or (checkpoint[0].device if checkpoint else "cpu"))
        self._dtype = checkpoint[0].dtype if checkpoint else torch.float32
        self._scorers: dict[str, Scorer] = {"prior": PriorScorer(Trigram.load_file(prior))} if prior else {}
        is_shipped = language == SHIPPED_LANGUAGE
        settings = load_shipped_settings() if is_shipped else {"masked_model": DEFAULT_MASKED_MODELS[language]}
        if checkpoint:
            scorer = create_checkpoint_scorer(*checkpoint)
            self.checkpoint_name = "byt5" if isinstance(scorer, ByteScorer) else "t5"
            self._scorers[self.checkpoint_name] = scorer
            defaults = settings if self.checkpoint_name == "t5" else {}
            settings = {**defaults, **getattr(scorer.model.config, "versebeat", {})}
        self.ranking = read_ranking(settings)
        overrides = {"masked": masked_model, "writer": writer_model}
        self._required = {name for name, model in overrides.items() if model}
        models = {name: model or settings.get(f"{name}_model") for name, model in overrides.items()}
        self._models = {name: str(model) for name, model in models.items() if model}
        self.names = sorted({*self._scorers, *self._models, *(["byt5", "prior"] if is_shipped else [])})
        self._optional_loader = OptionalLoader("Falling back to the other scorers, which give poorer words.")

    @property
    def checkpoint_scorer(self) -> Seq2SeqScorer:
        """The checkpoint as a scorer."""
        scorer = self.get_ensemble(self.checkpoint_name).select_scorers("beat")[self.checkpoint_name]
        assert isinstance(scorer, Seq2SeqScorer)
        return scorer

    def get_ensemble(self, scorers: Iterable[str] | str | None = None) -> ScorerEnsemble:
        """Return an ensemble of `scorers`, all required. `None` is the default, which skips unavailable models."""
        if scorers is None:
            load = cache(self._try_load_scorer)  # So that a failed download is not retried within one request.
            return ScorerEnsemble(self.names, load, self.ranking, set(self.names) - self._required)
        names = coerce_to_list(scorers)
        if not names or not all(name in self.names for name in names):
            raise InputError(f"this model's scorers are {', '.join(self.names)}, not {scorers!r}")
        return ScorerEnsemble(names, self._load_scorer, self.ranking)

    def load_embedder(self, model: str | None = None) -> SentenceEmbedder:
        """Return the sentence embedder `model`. `None` is the default for the language."""
        return load_embedder(model, self.language, self.device, self.access)

    def _load_scorer(self, name: str) -> Scorer | None:
        if name in self.names and name not in self._scorers:
            self._scorers[name] = self._create_scorer(name)
        return self._scorers.get(name)

    def _try_load_scorer(self, name: str) -> Scorer | None:
        if name in self._scorers or name in self._required:
            return self._load_scorer(name)
        return self._optional_loader.try_load(name, partial(self._load_scorer, name))

    def _create_scorer(self, name: str) -> Scorer:
        match name:
            case "masked":
                return MaskedScorer(load_masked_model(self._models[name], self.device, self.access))
            case "writer":
                return CausalLMScorer(load_causal_model(self._models[name], self.device, self.access))
            case "prior":
                return PriorScorer(Trigram.load_file(SHIPPED_PRIOR))
        model, _ = load_pretrained(AutoModelForSeq2SeqLM, "model", SHIPPED_MODEL, dtype=self._dtype)
        return ByteScorer(model.to(self.device))
