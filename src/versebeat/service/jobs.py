"""Progress, cancellation and mutual exclusion for the concurrent requests of a server."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from versebeat.lyrics.scansion import JsonObject
from versebeat.utils.errors import CancelledError
from versebeat.utils.progress import ProgressCallback

POLL_INTERVAL_SECONDS = 0.1
"""How often a waiting job checks for cancellation."""
_CLIENT_TIMEOUT_SECONDS = 150  # A hidden browser tab polls once a minute.


@dataclass(eq=False)
class Job:
    """A running request. It counts as cancelled once its client stops polling."""

    progress: JsonObject = field(default_factory=dict)
    is_cancelled: bool = False
    polled_at: float = field(default_factory=time.monotonic)

    def poll_progress(self, *, cancel: bool = False) -> JsonObject:
        """Return `progress` to the client. `cancel` ends the job at its next report."""
        self.polled_at, self.is_cancelled = time.monotonic(), self.is_cancelled or cancel
        return self.progress

    def report_progress(self, message: str, fraction: float | None = None) -> None:
        """Set `progress`, or raise `CancelledError` if the job is cancelled."""
        if self.is_cancelled or time.monotonic() - self.polled_at > _CLIENT_TIMEOUT_SECONDS:
            raise CancelledError("cancelled")
        self.progress = {"message": message, "fraction": fraction}


class FifoLock:
    """A lock that jobs acquire in order of arrival."""

    def __init__(self) -> None:
        self._queue: deque[Job] = deque()
        self._condition = threading.Condition()

    @contextmanager
    def hold_lock(self, job: Job, message: str) -> Iterator[ProgressCallback]:
        """Acquire the lock for `job`, and yield a progress callback that lets the waiting jobs run first."""

        def report_steps(completed_count: int, total: int) -> None:
            if completed_count < total:
                self._release_lock(job)
                self._acquire_lock(job)
            job.report_progress(message, completed_count / total)

        try:
            self._acquire_lock(job)
            job.report_progress(message)
            yield report_steps
        finally:
            self._release_lock(job)

    def _acquire_lock(self, job: Job) -> None:
        with self._condition:
            self._queue.append(job)
            while self._queue[0] is not job:
                job.report_progress("Waiting for another search", job.progress.get("fraction"))
                self._condition.wait(POLL_INTERVAL_SECONDS)

    def _release_lock(self, job: Job) -> None:
        with self._condition:
            self._queue.remove(job)
            self._condition.notify_all()
