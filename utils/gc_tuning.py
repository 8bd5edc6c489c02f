"""Garbage collector tuning."""

import gc
from collections.abc import Generator
from contextlib import contextmanager

_GC_THRESHOLD = 100_000


def raise_gc_threshold() -> None:
    """Make collections rare for the whole process: importing torch allocates many objects and little garbage."""
    gc.set_threshold(_GC_THRESHOLD)


@contextmanager
def pause_gc() -> Generator[None]:
    """Disable the garbage collector, which would repeatedly traverse the many containers that a long text allocates."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
