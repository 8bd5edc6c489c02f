"""The base of both pipelines: batching over any collection of texts, registration, loading and saving."""

import logging
import os
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from dataclasses import replace
from itertools import batched, chain
from numbers import Integral
from typing import Any, ClassVar

from transformers import AutoTokenizer, Pipeline, pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from versebeat.modeling.backends.chat import ChatError, resolve_chat_model
from versebeat.modeling.backends.hub import HubAccess
from versebeat.modeling.backends.loading import translate_load_errors
from versebeat.modeling.backends.pretrained import check_tokenizer
from versebeat.pipelines.loading import ACCESS_KEYS, REMOTE_CODE_KEYS, Loader
from versebeat.service.checkpoints import get_checkpoint_source, load_checkpoint
from versebeat.service.results import Candidate, TransformResult, describe_errors
from versebeat.utils.errors import InputError
from versebeat.utils.validation import check_number


class TextPipeline(Pipeline):
    """A pipeline that passes batches of texts to `run_batch`, with the options of `pipeline(...)` and the call.

    `pipeline(...)` also takes `chat_model` and `chat_url`, as `resolve_chat_model` does.
    """

    task_name: ClassVar[str]
    auto_class: ClassVar[type]
    loader: ClassVar[type[Loader]]
    default_batch_size: ClassVar[int] = 32
    option_names: ClassVar[frozenset[str]]

    tokenizer: Any
    forward: Callable[..., list[Any]]

    _load_tokenizer: Any = True
    _load_processor: Any = False
    _load_image_processor = _load_video_processor = _load_feature_extractor = _load_processor

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        local_files_only = kwargs.pop("local_files_only", False)
        self._chat_model = resolve_chat_model(kwargs.pop("chat_model", None), kwargs.pop("chat_url", None))
        self._default_size = self.default_batch_size if kwargs.get("batch_size") is None else kwargs["batch_size"]
        self._options: dict[str, Any] = {}
        super().__init__(*args, **kwargs)
        self.model.eval()
        source = get_checkpoint_source(self.model)
        self.access = replace(source.access, local_files_only=True) if local_files_only else source.access
        if source.redirected_from and getattr(self.tokenizer, "name_or_path", None) == source.redirected_from:
            self.tokenizer = AutoTokenizer.from_pretrained(replace(source, access=self.access).fetch_directory())
            self.tokenizer.name_or_path = source.name
        if self.tokenizer is not None:
            check_tokenizer(self.tokenizer)
        self._lock = threading.RLock()

    @classmethod
    def register_task(cls, default_model: str) -> None:
        """Make `pipeline(cls.task_name)` build this class."""
        default = {"model": (default_model, None)}
        cls.loader = type("Loader", (Loader, cls.auto_class), {"auto_class": cls.auto_class})
        PIPELINE_REGISTRY.register_pipeline(cls.task_name, pipeline_class=cls, pt_model=cls.loader, default=default)
        # With this attribute, saving writes a directory that refuses to load without `trust_remote_code`.
        with suppress(AttributeError):  # The name is private to transformers.
            delattr(cls, "_registered_impl")

    @abstractmethod
    def run_batch(self, texts: list[str], *args: Any, **options: Any) -> list[Any]:
        """Return one result for each text."""

    def __call__(  # type: ignore[override]
        self, inputs: Any, *, batch_size: int | None = None, num_workers: int | None = None, **options: Any
    ) -> Any:
        """Return one result for a text, a list for a list or column, and a lazy iterator for a generator."""
        options = self._options | self._parse_options(options)
        size = self._default_size if batch_size is None else batch_size
        check_number("batch_size", size, Integral, 1)
        if isinstance(inputs, str | bytes | Mapping) or not (isinstance(inputs, Iterable | Sized)):
            return self.forward([self.preprocess(inputs)], **options)[0]
        results = self._stream_results(iter(inputs), size, options)  # type: ignore[arg-type]
        return list(results) if isinstance(inputs, Sized) else results

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Save a directory that loads again after `import versebeat.pipelines`, with no remote code."""
        for key in REMOTE_CODE_KEYS:
            vars(self.model.config).pop(key, None)
        super().save_pretrained(save_directory, **kwargs)

    def preprocess(self, input_: Any, **_: Any) -> Any:
        """Return the text of one input: a string, or a dataset row with a `text` column."""
        text = input_.get("text") if isinstance(input_, Mapping) else input_
        if not isinstance(text, str):
            raise InputError(f"each input must be a string or a row with a 'text' string, not {type(input_).__name__}")
        return text

    def postprocess(self, model_outputs: Any, **_: Any) -> Any:
        """Return the results, which `run_batch` has finished."""
        return model_outputs

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        """Store the options that were passed to `pipeline(...)`."""
        self._options = self._parse_options(options)
        return {}, self._options, {}

    def _parse_options(self, options: dict[str, Any]) -> dict[str, Any]:
        """Validate the names of `options`, and convert iterators to lists so that they last for every batch."""
        if unknown_names := sorted(name for name in options if name not in self.option_names or name == "text"):
            raise TypeError(f"{self.task_name} got an unexpected keyword argument {unknown_names[0]!r}")
        return {name: list(value) if isinstance(value, Iterator) else value for name, value in options.items()}

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        with self._lock:
            return self.run_batch(input_tensors, **options)

    def _log_errors(self, results: Iterable[Candidate | TransformResult]) -> None:
        for message in chain.from_iterable(map(describe_errors, results)):
            logging.getLogger("versebeat").warning(f"versebeat: {message}")

    def _stream_results(self, inputs: Iterator[Any], batch_size: int, options: dict[str, Any]) -> Iterator[Any]:
        for batch in batched(enumerate(inputs), batch_size, strict=False):
            try:
                yield from self.forward([self.preprocess(item) for _, item in batch], **options)
            except InputError as error:
                if not isinstance(error, ChatError):
                    self._raise_item_error(batch, options)
                raise

    def _raise_item_error(self, batch: Iterable[tuple[int, Any]], options: dict[str, Any]) -> None:
        """Raise the error of the first item of `batch` that fails alone, with its index. An invalid option has none."""
        self.forward([], **options)
        for index, item in batch:
            try:
                self.forward([self.preprocess(item)], **options)
            except InputError as error:
                error.add_context(f"item {index}")
                raise


def load_pipeline(task: str, model: str | None = None, **kwargs: Any) -> Any:
    """Build a pipeline with no Hub request if `model` is cached, and a one-line error if it cannot be loaded.

    `model` is a directory, `REPO[@REVISION]`, or `None` for the default of `task`. `token`, `cache_dir` and
    `local_files_only` apply to every model that the pipeline loads. Other `kwargs` go to `pipeline`.
    """
    kwargs.setdefault("chat_model", "")  # An evaluation must not depend on the environment's chat model.
    entry = PIPELINE_REGISTRY.supported_tasks[task]
    name = str(model or entry["default"]["model"][0])
    access = HubAccess(**{key: kwargs.pop(key) for key in ACCESS_KEYS if key in kwargs})
    with translate_load_errors("model", name):
        network, tokenizer = load_checkpoint(entry["impl"].auto_class, name, access, dtype=kwargs.pop("dtype", "auto"))
        return pipeline(task, model=network, tokenizer=tokenizer, **kwargs)  # type: ignore[call-overload]
