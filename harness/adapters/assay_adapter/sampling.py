"""Times a library's call. harness/protocol/sampling.c decides what to measure, and how often."""

from __future__ import annotations

import ctypes
import functools
import time
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, byref, c_bool, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

from assay_adapter import cuda
from assay_adapter.library import Array, Library
from assay_adapter.protocol import Message

MAX_SAMPLES = 100  # as in timing_request.h
PLAN_SECONDS = ("warm_up_seconds", "seconds", "precision")
PLAN_COUNTS = ("min_samples", "max_samples", "certain_samples")


# The structs of timing_request.h and sampling.h.
class TimingPlan(ctypes.Structure):
    _fields_ = (
        ("is_cold", c_bool),
        ("sweep_bytes", c_int64),
        *((name, c_double) for name in PLAN_SECONDS),
        *((name, c_int) for name in PLAN_COUNTS),
    )


class OneSample(ctypes.Structure):
    _fields_ = (("on_device", c_double), ("on_host", c_double), ("queueing", c_double))


TakeSample = CFUNCTYPE(c_int, c_void_p, c_int, c_double, POINTER(OneSample))
TimeCalls = CFUNCTYPE(c_int, c_void_p, c_bool, c_int, POINTER(c_double))


class SampledCall(ctypes.Structure):
    _fields_ = (
        ("context", c_void_p),
        ("has_queue", c_bool),
        ("take_sample", TakeSample),
        ("time_calls", TimeCalls),
    )


class Sampling(ctypes.Structure):
    _fields_ = (
        ("count", c_int),
        ("samples", c_double * MAX_SAMPLES),
        ("by_wall", c_bool),
        ("stopped", c_char_p),
        *((name, c_double) for name in ("wall_seconds", "call_seconds", "began", "ended")),
    )


@functools.cache
def _sampling_library() -> ctypes.CDLL:
    prefix = Path(__file__).resolve().parents[4]  # above share/assay/adapters/assay_adapter
    return ctypes.CDLL(str(prefix / "lib/assay/sampling.so"))


@functools.cache
def _timer(library: Library, gpu: int) -> cuda.EventTimer:
    return library.timer(gpu)


@functools.lru_cache(1)
def _sweeper(library: Library, size: int) -> Callable[[], Array]:
    return library.sweeper(size)


class Sampler:
    def __init__(self, library: Library, work: Callable[[], Array], plan: Message) -> None:
        self.library, self.work, self.plan = library, work, plan
        self.is_cold = plan["cache"] == "cold"
        self.set_cache = _sweeper(library, int(plan["sweep_bytes"])) if self.is_cold else work
        self.result: Array = None
        self.error: BaseException | None = None

    def _time_calls(self, sets_cache: bool, calls: int) -> float:
        work = self.work
        # Freed first, so that the library can use the same memory again.
        self.result = None
        if sets_cache:
            self.library.wait(self.set_cache())
        start = time.perf_counter()
        for _ in range(calls - 1):
            work()
        self.result = work()
        self.library.wait(self.result)
        return (time.perf_counter() - start) / calls

    def _take_sample(self, empty_launches: int, delay: float) -> OneSample:
        if self.library.gpu is None:
            seconds = self._time_calls(sets_cache=True, calls=1)
            return OneSample(on_device=seconds, on_host=seconds)
        timer = _timer(self.library, self.library.gpu)
        self.result = None
        for _ in range(empty_launches):
            timer.delay(0)
        timer.delay(delay)
        began = time.perf_counter()
        self.set_cache()
        timer.start()
        self.result = self.work()
        timer.stop()
        queueing = time.perf_counter() - began
        seconds = timer.seconds()
        self.library.wait(self.result)
        return OneSample(on_device=seconds, queueing=queueing)

    def _callback(self, method: Callable[[Any, Any], object]) -> Callable[..., int]:
        """An exception cannot pass through C, so it is kept until the sampling has returned."""

        def call(_context: None, first: Any, second: Any, answer: Any) -> int:
            try:
                answer[0] = method(first, second)
            except BaseException as error:
                self.error = error
                return 1
            return 0

        return call

    def measure(self) -> Message:
        """The members that a timed case adds to its reply."""
        plan = TimingPlan(
            is_cold=self.is_cold, **{name: self.plan[name] for name in PLAN_SECONDS + PLAN_COUNTS}
        )
        call = SampledCall(
            has_queue=self.library.gpu is not None,
            take_sample=TakeSample(self._callback(self._take_sample)),
            time_calls=TimeCalls(self._callback(self._time_calls)),
        )
        taken = Sampling()
        _sampling_library().sampling_run(byref(plan), byref(call), byref(taken))
        if self.error:
            raise self.error
        return {
            "samples_s": taken.samples[: taken.count],
            "stopped": taken.stopped.decode(),
            "wall_s": taken.wall_seconds,
            **({} if self.is_cold else {"call_s": taken.call_seconds}),
            "sampled_from_s": taken.began,
            "sampled_until_s": taken.ended,
        }
