"""Model loading errors, and the retry policy for optional models."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from safetensors import SafetensorError

from versebeat.utils.errors import InputError

_RETRY_DELAYS_SECONDS = (0, 30, 300)
"""How long an optional model is skipped after its first, second and later failures."""


class LoadError(InputError):
    """A model cannot be loaded."""

    code = "model_load_failed"


class UnavailableError(LoadError):
    """A model's files cannot be fetched, as opposed to being invalid or unsupported on the device."""

    code = "model_unavailable"


@contextmanager
def translate_load_errors(role: str, name: object) -> Iterator[None]:
    """Convert a failure to load `name` into a one-line `LoadError` that names its `role`, such as `theme model`."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, TypeError, KeyError, RuntimeError, AssertionError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        error_class = UnavailableError if isinstance(error, OSError) else LoadError
        raise error_class(f"cannot load the {role} {name}: {cause}") from error


class OptionalLoader:
    """Loads models that have a fallback. Only the first failure is logged, followed by `fallback_notice`."""

    def __init__(self, fallback_notice: str) -> None:
        self._fallback_notice = fallback_notice
        self._failures: dict[str, tuple[int, float]] = {}

    def try_load[Model](self, key: str, load: Callable[[], Model]) -> Model | None:
        """Return `load()`, or `None` if it raises `UnavailableError` or the retry delay for `key` has not elapsed."""
        failure_count, retry_time = self._failures.get(key, (0, 0.0))
        if time.monotonic() < retry_time:
            return None
        try:
            return load()
        except UnavailableError as error:
            if not self._failures:
                logging.getLogger("versebeat").warning(f"versebeat: {str(error).rstrip('.')}. {self._fallback_notice}")
            delay = _RETRY_DELAYS_SECONDS[min(failure_count, len(_RETRY_DELAYS_SECONDS) - 1)]
            self._failures[key] = failure_count + 1, time.monotonic() + delay
            return None
