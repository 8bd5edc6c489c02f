"""The service that all of the page's clients share, with its models loaded in the background."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

lazy from huggingface_hub import constants

from versebeat.lyrics.scansion import JsonObject
from versebeat.modeling.decoding.vocabulary import load_vocabulary
from versebeat.prosody.language import LANGUAGES, get_language
from versebeat.service import FillRequest, FitRequest, Service, TransformRequest
from versebeat.service.jobs import POLL_INTERVAL_SECONDS, FifoLock, Job
from versebeat.service.results import Candidate, TransformResult
from versebeat.utils.errors import InputError, UnsupportedLanguageError
from versebeat.utils.progress import ProgressCallback
lazy from versebeat.modeling.tasks.infill.vocabulary_bias import get_theme_similarity

_DOWNLOADED_SCORERS = ("masked", "writer")


class SharedService:
    """Loads each model of `service` once, and retries after a failure. Cancelling a job does not stop a download.

    A job must hold `lock` while it runs a local model. `build_app` documents the arguments.
    """

    def __init__(self, service: Service, scorers: Sequence[str] | None = None, brief: str | None = None) -> None:
        self.service, self.lock, self._scorers, self._brief = service, FifoLock(), scorers, brief
        self._futures: dict[str, Future[Any]] = {}
        self._futures_lock = threading.Lock()
        self._load_lock = threading.Lock()  # Loading with transformers is not thread-safe.

    @contextmanager
    def start_request[Request: (FillRequest, FitRequest, TransformRequest)](
        self, request: Request, job: Job, quick: bool = False
    ) -> Iterator[tuple[Service, Request, ProgressCallback, JsonObject]]:
        """Yield the service, request and progress callback to run `request` with, and a response's status.

        `quick` waits for no download. The status has a `notice`, and is `final` unless better scorers are pending.
        With a chat model, local models are loaded, and `lock` acquired, only if the request comes to use them.
        """
        if not (chat_model := self.service.chat_model):
            request, status = self._load_models(replace(request, brief=None), job, quick)
            with self.lock.hold_lock(job, "Finding words") as progress:
                yield self.service, request, progress, status
            return
        job.report_progress(message := f"Waiting for {chat_model.name}")
        status = {"final": True, "notice": ""}
        callbacks: list[ProgressCallback] = [lambda count, total: job.report_progress(message, count / total or None)]
        with ExitStack() as stack:

            @cache
            def load_registry() -> Any:
                status.update(self._load_models(request, job, quick=False)[1])
                callbacks.append(stack.enter_context(self.lock.hold_lock(job, "Finding words")))
                return self.service.models.registry

            service = replace(self.service, load_registry=load_registry)
            request = replace(request, scorers=self._scorers, brief=request.brief or self._brief)
            yield service, request, lambda *step: callbacks[-1](*step), status

    def prepare_substitution(self, code: str, job: Job) -> str:
        """Load the word substitution models for the language `code`, and return any notice about a fallback."""
        with suppress(InputError):  # This comes first, so that no search waits behind a download.
            self._wait_for_load("the built-in model", self._load_quick_scorers, job)
        self._wait_for_load(f"the {LANGUAGES[code]} transform", partial(self._load_substitution_models, code), job)
        return self.service.models.notices.get(code, "")

    def describe_fallback(self, results: Sequence[Candidate | TransformResult]) -> str:
        """Return a notice if there is a chat model, and local models wrote any of `results`."""
        scorers = {name for result in results for name in result.get("scorers", [])}
        if not (chat_model := self.service.chat_model) or scorers <= {"chat"}:
            return ""
        return f"local models wrote {'some of ' * ('chat' in scorers)}these words, instead of {chat_model.name}"

    def _load_models[Request: (FillRequest, FitRequest, TransformRequest)](
        self, request: Request, job: Job, quick: bool
    ) -> tuple[Request, JsonObject]:
        """Load the local models for `request`, and return it with the available scorers, and the status."""
        all_scorers, scorers = self._wait_for_load("the built-in model", self._load_quick_scorers, job)
        changes: JsonObject = {}
        notice, has_theme = "", bool(getattr(request, "theme", None))
        if not quick:
            if has_theme:
                self._wait_for_load("the theme model", self._load_theme_similarity, job)
            available = list(all_scorers)
            for name in (name for name in all_scorers if name in _DOWNLOADED_SCORERS):
                try:
                    self._wait_for_load(f"the {name} model", partial(self._load_scorers, [name]), job)
                except InputError as error:
                    available.remove(name)
                    notice = f"{error.message}. These words were found without it"
            scorers = available or scorers
            if isinstance(request, FitRequest) and "writer" in scorers:  # Repairs are then ranked by meaning too.
                self._wait_for_load("the sentence embedder", self.service.models.registry.load_embedder, job)
        elif has_theme and (
            not (future := self._futures.get("the theme model", Future())).done() or future.exception()
        ):
            changes["theme"], notice = None, "they do not follow the theme"
        # The default ensemble, `None`, is faster on plain gaps than the list of all its scorers.
        changes["scorers"] = None if not self._scorers and scorers == all_scorers else scorers
        is_final = not quick or (scorers == all_scorers and not notice)
        return replace(request, **changes), {"final": is_final, "notice": notice}

    def _load_quick_scorers(self) -> tuple[list[str], list[str]]:
        """Return the names of all scorers, and of those that need no download."""
        all_scorers = list(self._scorers or self.service.models.registry.names)
        self._load_scorers(names := [name for name in all_scorers if name not in _DOWNLOADED_SCORERS] or ["prior"])
        load_vocabulary(get_language())  # Its first call is too slow to make while holding `lock`.
        return all_scorers, names

    def _load_scorers(self, names: list[str]) -> None:
        self.service.models.registry.get_ensemble(names).list_available_scorers()

    def _load_theme_similarity(self) -> None:
        get_theme_similarity(self.service.models.registry.load_embedder(), load_vocabulary(get_language()))

    def _load_substitution_models(self, code: str) -> None:
        with suppress(UnsupportedLanguageError):  # Each request reports it.
            self.service.models.load_substitution_models(code).load_models(get_language(code))

    def _wait_for_load(self, name: str, load: Callable[[], Any], job: Job) -> Any:
        with self._futures_lock:
            future = self._futures.get(name)
            if future is None or (future.done() and future.exception()):
                future = self._futures[name] = Future()
                threading.Thread(target=self._run_load, args=(name, load, future), daemon=True).start()
        while not wait([future], POLL_INTERVAL_SECONDS).done:
            size = _count_downloaded_bytes() / 1e6
            job.report_progress(f"Downloading a model, once: {size:,.0f} MB so far" if size else f"Loading {name}")
        return future.result()

    def _run_load(self, name: str, load: Callable[[], Any], future: Future[Any]) -> None:
        try:
            with self._load_lock:
                future.set_result(load())
        except Exception as error:  # A broken download raises many types, and every waiting job must be notified.
            logging.getLogger("versebeat").warning(f"versebeat: {error}")
            advice = "check the server’s connection, and try again"
            future.set_exception(InputError(f"{name} could not be downloaded or loaded: {advice}"))


def _count_downloaded_bytes() -> int:
    """Return the total size of the Hub cache's incomplete files that were written in the last minute."""
    byte_count = 0
    for path in Path(constants.HF_HUB_CACHE).glob("*/blobs/*.incomplete"):
        with suppress(OSError):  # The download has just finished.
            byte_count += path.stat().st_size * (time.time() - path.stat().st_mtime < 60)
    return byte_count
