"""Running the steps of a cut side by side."""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Future, ThreadPoolExecutor, wait
from threading import Event
from typing import ParamSpec, Self

from mindframes_shared.runtime.progress import Progress

POLL_S = 0.2
_Arguments = ParamSpec("_Arguments")


class ParallelSteps:
    """Steps on threads, with one progress between them. When one fails or the caller leaves, all stop.

    Threads suffice, because the codecs run outside the interpreter's lock.
    """

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads)
        self._running: set[Future[object]] = set()
        self._stopped = Event()
        self._done: list[float] = []
        self._total = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped.set()
        self._pool.shutdown()

    def reporter(self, weight: float) -> Progress:
        """The progress of one more step, which counts for `weight`."""
        number = len(self._done)
        self._done.append(0.0)
        self._total += weight

        def report(fraction: float) -> None:
            if self._stopped.is_set():
                raise CancelledError
            self._done[number] = max(self._done[number], fraction * weight)

        return report

    def start(
        self, step: Callable[_Arguments, object], *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> None:
        self._running.add(self._pool.submit(step, *args, **kwargs))

    def finish(self, progress: Progress) -> None:
        """Wait for every step, calling `progress` from this thread."""
        while self._running:
            finished, self._running = wait(self._running, POLL_S, FIRST_EXCEPTION)
            for step in finished:
                step.result()
            progress(min(sum(self._done) / self._total, 1.0))
