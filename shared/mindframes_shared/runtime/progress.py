"""How long steps report, and are stopped."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
# Called with the fraction done, at least once a second or so. If it raises, the step stops at once.
Progress = Callable[[float], None]


def ignore(_fraction: float) -> None:
    pass


def part(progress: Progress, low: float, high: float) -> Progress:
    """Report a step that takes the whole from `low` to `high`."""
    return lambda fraction: progress(low + (high - low) * fraction)


def share_of(progress: Progress, step: int, n_steps: int) -> Progress:
    """Report one of several equal steps."""
    return part(progress, step / n_steps, (step + 1) / n_steps)


def with_progress(items: Iterable[T], total: int, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        progress(done / total)
        yield item
