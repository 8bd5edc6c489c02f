"""The models that lexical substitution loads besides its masked model."""

from functools import cached_property, lru_cache, partial

import torch

from versebeat.modeling.backends.hub import DEFAULT_ACCESS, HubAccess
from versebeat.modeling.backends.loading import OptionalLoader
from versebeat.modeling.backends.masked import MaskedModel
from versebeat.modeling.backends.pretrained import load_causal_model
from versebeat.modeling.tasks.substitution.acceptability import ScoringModels
from versebeat.modeling.tasks.substitution.feature_extractors import CausalFeatureExtractor, MaskedFeatureExtractor
from versebeat.modeling.tasks.substitution.scoring import WordScorer
from versebeat.modeling.tasks.substitution.vocabulary import get_substitution_vocabulary
from versebeat.modeling.theme import load_embedder
from versebeat.prosody.language import Language, get_language

SENSE_MODELS = {"en": "HuggingFaceTB/SmolLM2-135M"}
"""The causal model that scores acceptability in each language. Other languages use the masked model."""
NO_MODEL = "none"


class SubstitutionModels:
    """The models of the default method, for any language that `model` supports."""

    def __init__(self, model: MaskedModel, access: HubAccess = DEFAULT_ACCESS) -> None:
        self.model, self._access = model, access
        self._scorers: dict[tuple[str, str | None], WordScorer] = {}
        self._optional_loader = OptionalLoader("The masked model judges sense instead, less accurately.")

    def load_models(
        self, language: Language, theme_model: str | None = None, sense_model: str | None = None
    ) -> ScoringModels:
        """Load the models for `language`. `None` selects its default embedder or causal model."""
        causal = self._load_causal_extractor(language, sense_model)
        scorer, vocabulary = self._get_word_scorer(language.code, theme_model), get_substitution_vocabulary(language)
        return ScoringModels(vocabulary, scorer, causal or MaskedFeatureExtractor(scorer, language))

    def _get_word_scorer(self, code: str, theme_model: str | None) -> WordScorer:
        """Return the word scorer for the language `code`, which does not depend on pronunciation overrides."""
        if (code, theme_model) not in self._scorers:
            embedder = load_embedder(theme_model, code, self.model.model.device, self._access)
            vocabulary = get_substitution_vocabulary(get_language(code))
            self._scorers[code, theme_model] = WordScorer(self._quantized_model, embedder, vocabulary)
        return self._scorers[code, theme_model]

    def _load_causal_extractor(self, language: Language, name: str | None) -> CausalFeatureExtractor | None:
        """Return the extractor for the model `name`, or else for the language's default if that is available."""
        default = SENSE_MODELS.get(language.code)
        if default is None or name == NO_MODEL:
            return None
        load = partial(_load_extractor, str(name or default), self.model.model.device, self._access)
        return load() if name else self._optional_loader.try_load(default, load)

    @cached_property
    def _quantized_model(self) -> MaskedModel:
        return self.model.create_quantized_copy()


@lru_cache(maxsize=2)
def _load_extractor(name: str, device: torch.device, access: HubAccess) -> CausalFeatureExtractor:
    return CausalFeatureExtractor(load_causal_model(name, device, access, "sense model"))
