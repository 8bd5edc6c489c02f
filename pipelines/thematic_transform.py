"""The `thematic-transform` pipeline."""

from dataclasses import fields, replace
from typing import Any

from transformers import AutoModelForMaskedLM

from versebeat.modeling.backends.masked import DEFAULT_MASKED_MODELS
from versebeat.pipelines.base import TextPipeline, load_pipeline
from versebeat.prosody.language import check_language
from versebeat.service import LocalModels, Service, TransformRequest
from versebeat.service.checkpoints import DEFAULT_TRANSFORM, PAPER_LANGUAGE
from versebeat.service.results import TransformResult
from versebeat.utils.errors import InputError


class ThematicTransformPipeline(TextPipeline):
    """Rewrite English or Portuguese lyrics toward a theme with any masked language model.

    The options are the fields of `TransformRequest`, and `progress`, a function of the completed and total step counts
    that may raise to cancel. `pipeline("thematic-transform")(text, theme="the sea")` returns a `TransformResult`.
    """

    task_name = "thematic-transform"
    auto_class = AutoModelForMaskedLM
    option_names = frozenset({*(field.name for field in fields(TransformRequest)), "progress"})

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        masked: dict[str, Any] = {"transform_model": (self.model, self.tokenizer), "transform_dtype": self.model.dtype}
        self.service = Service(LocalModels(**masked, device=self.device, access=self.access), self._chat_model)
        _ = self.service.models.transform_checkpoint  # Reject a model without a masked head now.

    def run_batch(self, texts: list[str], progress: Any = None, **options: Any) -> list[TransformResult]:
        """Return the result for each of `texts`."""
        request = TransformRequest(**options)
        if progress is not None and not callable(progress):
            raise InputError(f"progress must be a function, not {progress!r}")
        results = [self.service.transform_lyrics(replace(request, text=text), progress) for text in texts]
        self._log_errors(results)
        return results


def load_transform(language: str, model: str | None = None, **kwargs: Any) -> Any:
    """Build the pipeline with `load_pipeline`. `model=None` selects the default for `language`."""
    check_language(language)
    default = None if language == PAPER_LANGUAGE else DEFAULT_MASKED_MODELS[language]
    return load_pipeline("thematic-transform", model or default, **kwargs)


ThematicTransformPipeline.register_task(str(DEFAULT_TRANSFORM))
