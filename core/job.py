"""Progress, messages, cancellation and threads for one run."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from .errors import Cancelled

Item = TypeVar("Item")
Result = TypeVar("Result")

_LOG = logging.getLogger("spatialcv")
_SECONDS_BEFORE_ESTIMATE = 5.0
_worker = threading.local()


class _SerialBlas:
    """Holds BLAS at one thread while any run is active: the pool already fills the cores, and sums
    split among threads would make results depend on the thread count."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limits: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limits = threadpool_limits(1, user_api="blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limits.restore_original_limits()


serial_blas = _SerialBlas()


@dataclass(frozen=True)
class Job:
    """What a long computation needs from whoever started it.

    Attributes
    ----------
    threads
        Size of the thread pool; 0 means all cores.
    on_progress
        Receives the share of the whole run that is done, from 0 to 1.
    on_info, on_warning
        Receive sentences for the user. They go to the ``spatialcv`` logger by default.
    is_cancelled
        Polled from any thread; once it returns true the run raises `Cancelled`.
    warnings
        Every warning so far, for the report.
    """

    threads: int = 0
    on_progress: Callable[[float], None] = lambda share: None
    on_info: Callable[[str], None] = _LOG.info
    on_warning: Callable[[str], None] = _LOG.warning
    is_cancelled: Callable[[], bool] = lambda: False
    warnings: list[str] = field(default_factory=list)
    _span: tuple[float, float] = (0.0, 1.0)

    def check(self) -> None:
        """Raise `Cancelled` if the user has asked to stop."""
        if self.is_cancelled():
            raise Cancelled

    def info(self, message: str) -> None:
        self.on_info(message)

    def warn(self, message: str) -> None:
        """Tell the user once, in the log and in the report."""
        if message not in self.warnings:
            self.warnings.append(message)
            self.on_warning(message)

    def progress(self, share: float) -> None:
        """Report the share of this job that is done, and stop if cancelled."""
        self.check()
        if not getattr(_worker, "busy", False):
            start, end = self._span
            self.on_progress(start + share * (end - start))

    def split(self, *weights: float) -> list[Job]:
        """Return a job for each of several steps in a row; they share this job's progress by weight."""
        start, end = self._span
        step = (end - start) / (sum(weights) or 1)
        parts = []
        for weight in weights:
            parts.append(replace(self, _span=(start, start + weight * step)))
            start += weight * step
        return parts

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], label: str = ""
    ) -> Iterator[Result]:
        """Yield ``function(item)`` for each item in order, computed on the thread pool.

        Only a few results wait at a time, so memory stays flat. Called from inside the pool, it
        runs in place. With a `label`, a slow step logs how long it will take.
        """
        if getattr(_worker, "busy", False):
            for item in items:
                self.check()
                yield function(item)
            return
        with serial_blas():
            yield from self._track(self._run_pooled(function, items), len(items), label)

    def _run_pooled(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        def work(item: Item) -> Result:
            _worker.busy = True
            self.check()
            return function(item)

        threads = self.threads or os.cpu_count() or 1
        waiting: deque[Future[Result]] = deque()
        pool = ThreadPoolExecutor(threads, thread_name_prefix="spatialcv")
        try:
            for item in items:
                waiting.append(pool.submit(work, item))
                if len(waiting) > 2 * threads:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _track(self, results: Iterator[Result], count: int, label: str) -> Iterator[Result]:
        # The clock starts at the first result, which also paid for loading the kernels.
        started = 0.0
        for done, result in enumerate(results, start=1):
            self.progress(done / count)
            started = started or time.monotonic()
            elapsed = time.monotonic() - started
            if label and elapsed > _SECONDS_BEFORE_ESTIMATE and 4 <= done < count:
                self.info(f"{label}: about {_duration(elapsed * (count - done) / (done - 1))} to go.")
                label = ""
            yield result


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
