"""Times a call as harness/measure/sampler.c does."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable

from assay_adapter import cuda
from assay_adapter.library import Array, Library
from assay_adapter.protocol import Message

MAX_SWEEPS = 16


@functools.cache
def _timer(library: Library, gpu: int) -> cuda.EventTimer:
    return library.timer(gpu)


@functools.lru_cache(1)
def _sweeper(library: Library, size: int) -> Callable[[], Array]:
    return library.sweeper(size)


class Sampler:
    def __init__(self, library: Library, work: Callable[[], Array], order: Message) -> None:
        self.library, self.work, self.order = library, work, order
        self.is_cold = order["cache"] == "cold"
        self.before = _sweeper(library, int(order["sweep_bytes"])) if self.is_cold else work
        self.sweeps = 1
        self.result: Array = None

    def _sample_on_host(self) -> float:
        self.library.wait(self.before())
        start = time.perf_counter()
        self.result = self.work()
        self.library.wait(self.result)
        return time.perf_counter() - start

    def _sample_on_gpu(self, timer: cuda.EventTimer) -> float:
        """Python takes longer to queue the work than C, so it gets as many sweeps as hide that."""
        for _ in range(self.sweeps):
            self.before()
        timer.start()
        self.result = self.work()
        was_late = timer.has_started()
        timer.stop()
        if was_late and self.is_cold:
            self.sweeps = min(2 * self.sweeps, MAX_SWEEPS)
        seconds = timer.seconds()
        self.library.wait(self.result)
        return seconds

    def _sample(self) -> float:
        # Freed first, so that the library can use the same memory again.
        self.result = None
        if self.library.gpu is None:
            return self._sample_on_host()
        return self._sample_on_gpu(_timer(self.library, self.library.gpu))

    def samples(self) -> list[float]:
        last = self._sample()
        start = time.monotonic()
        while time.monotonic() - start + last < self.order["warm_up_seconds"]:
            last = self._sample()
        samples: list[float] = []
        start = time.monotonic()
        while len(samples) < self.order["max_samples"] and (
            len(samples) < self.order["min_samples"]
            or time.monotonic() - start < self.order["seconds"]
        ):
            samples.append(self._sample())
        return samples
