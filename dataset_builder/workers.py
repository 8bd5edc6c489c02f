"""An ordered, bounded parallel map over a stream of chunks."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import chain, islice
from types import ModuleType

from versebeat.utils.errors import InputError


def map_in_order[Chunk, Result](
    function: Callable[[Chunk], Result], chunks: Iterator[Chunk], worker_count: int
) -> Generator[Result]:
    """Yield `function(chunk)` for each chunk, prefetching about `worker_count`. A single chunk starts no process."""
    first_chunks = list(islice(chunks, 2))
    if worker_count == 1 or len(first_chunks) < 2:
        yield from map(function, chain(first_chunks, chunks))
        return
    futures: deque[Future[Result]] = deque()
    try:
        with ProcessPoolExecutor(worker_count, initializer=_initialize_worker) as pool:
            for chunk in chain(first_chunks, chunks):
                with _hide_main_module():
                    futures.append(pool.submit(function, chunk))
                if len(futures) > worker_count:
                    yield futures.popleft().result()
            while futures:
                yield futures.popleft().result()
    except BrokenProcessPool as error:
        raise InputError("a worker process was killed, possibly out of memory: try --workers 1") from error


@contextmanager
def _hide_main_module() -> Iterator[None]:
    """Hide `__main__`, which a spawned process would execute again. The workers need nothing from it."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _initialize_worker() -> None:
    """Ignore SIGINT, which the parent handles, and exit when the parent does, even after SIGKILL."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
