"""Progress reporting, to a terminal and to a callback."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

lazy from tqdm.auto import tqdm

type ProgressCallback = Callable[[int, int], object]
"""Receives the completed and total step counts. It may raise to cancel the work."""

_PROGRESS_DELAY_SECONDS = 3


@contextmanager
def report_progress(total: int, description: str, callback: ProgressCallback | None) -> Iterator[Callable[[int], None]]:
    """Yield a function that adds to the completed step count. A terminal gets a bar if the work is slow."""
    completed_count = 0
    with tqdm(total=total, desc=description, delay=_PROGRESS_DELAY_SECONDS, disable=None, leave=False) as bar:

        def add_steps(step_count: int) -> None:
            nonlocal completed_count
            completed_count += step_count
            bar.update(step_count)
            if callback:
                callback(completed_count, total)

        yield add_steps


def track_progress[Item](items: Sequence[Item], description: str, callback: ProgressCallback | None) -> Iterator[Item]:
    """Yield `items`, reporting one step after each."""
    with report_progress(len(items), description, callback) as add_steps:
        for item in items:
            yield item
            add_steps(1)
