"""The OpenCL bindings needed to time CLBlast."""

from __future__ import annotations

import ctypes
import functools
import uuid
from collections.abc import Callable
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

import numpy as np
from assay_adapter import cuda
from assay_adapter.library import Array

ALL_DEVICES, DEVICE_NAME, DEVICE_UUID = 0xFFFFFFFF, 0x102B, 0x106A
PROFILING, COPY_HOST_MEMORY = 2, 1 << 5
COMMAND_END = 0x1283
MAX_LISTED, TEXT_BYTES = 64, 256
# The filler has no negative word, so nothing is written, but the compiler cannot know that.
SWEEP = b"""kernel void run(global const int4 *filler, global int *sink) {
    if (any(filler[get_global_id(0)] < 0)) *sink = 1;
}"""
SWEEP_ITEM_BYTES, SWEEP_GROUP = 16, 256
# OpenCL C has no clock, so a delay counts steps, as in harness/worker/preamble.c.
DELAY = b"""kernel void run(global uint *state, int steps) {
    uint x = *state;
    for (int i = 0; i < steps; i++) x = (x ^ x >> 7) * 0x9e3779b1u + 1u;
    *state = x;
}"""
CALIBRATIONS, CALIBRATION_STEPS, MIN_STEP_SECONDS = 3, 1 << 14, 1e-9


class OpenClError(Exception):
    pass


@functools.cache
def _loader() -> ctypes.CDLL:
    return ctypes.CDLL("libOpenCL.so.1")


def check(name: str, code: int) -> None:
    if code:
        raise OpenClError(f"{name} failed with {code}")


def _call(name: str, *arguments: Any) -> None:
    check(name, getattr(_loader(), name)(*arguments))


def _create(name: str, *arguments: Any) -> c_void_p:
    function, code = getattr(_loader(), name), c_int()
    function.restype = c_void_p
    made = function(*arguments, byref(code))
    check(name, code.value)
    return c_void_p(made)


def _listed(name: str, *arguments: Any) -> list[c_void_p]:
    """Calls a function that lists handles. An error, such as having no devices, gives []."""
    handles, count = (c_void_p * MAX_LISTED)(), c_uint()
    code = getattr(_loader(), name)(*arguments, MAX_LISTED, handles, byref(count))
    return [] if code else [c_void_p(handle) for handle in handles[: count.value]]


def _fact(device: c_void_p, key: int, size: int) -> bytes:
    value = ctypes.create_string_buffer(size)
    _loader().clGetDeviceInfo(device, key, c_size_t(size), value, None)
    return value.raw


def find_device(name: str, identity: str | None) -> c_void_p:
    """Finds a device by its UUID if it has one, and otherwise by name."""
    for platform in _listed("clGetPlatformIDs"):
        for device in _listed("clGetDeviceIDs", platform, c_uint64(ALL_DEVICES)):
            own_name = _fact(device, DEVICE_NAME, TEXT_BYTES).rstrip(b"\0").decode().strip()
            own_identity = str(uuid.UUID(bytes=_fact(device, DEVICE_UUID, 16)))
            if own_identity == identity if identity else own_name == name:
                return device
    raise OpenClError(f"no OpenCL device is {name}")


class Queue:
    def __init__(self, device: c_void_p) -> None:
        self._context = _create("clCreateContext", None, 1, byref(device), None, None)
        self.handle = _create("clCreateCommandQueue", self._context, device, c_uint64(PROFILING))

    def upload(self, array: Array) -> c_void_p:
        size, start = c_size_t(array.nbytes), c_void_p(array.ctypes.data)
        return _create("clCreateBuffer", self._context, c_uint64(COPY_HOST_MEMORY), size, start)

    def download(self, buffer: c_void_p, array: Array) -> None:
        span = c_size_t(0), c_size_t(array.nbytes), c_void_p(array.ctypes.data)
        _call("clEnqueueReadBuffer", self.handle, buffer, 1, *span, 0, None, None)

    def release(self, buffer: c_void_p) -> None:
        _call("clReleaseMemObject", buffer)

    def finish(self) -> None:
        _call("clFinish", self.handle)

    def launcher(self, source: bytes, items: int, *arguments: Any) -> Callable[[], None]:
        """Builds the kernel `run`. Each launch passes what the arguments hold at that time."""
        text = ctypes.c_char_p(source)
        program = _create("clCreateProgramWithSource", self._context, 1, byref(text), None)
        _call("clBuildProgram", program, 0, None, None, None, None)
        kernel = _create("clCreateKernel", program, b"run")
        grid = 1, None, byref(c_size_t(items)), None

        def launch() -> None:
            for number, each in enumerate(arguments):
                _call("clSetKernelArg", kernel, number, c_size_t(ctypes.sizeof(each)), byref(each))
            _call("clEnqueueNDRangeKernel", self.handle, kernel, *grid, 0, None, None)

        return launch

    def sweeper(self, filler: Array) -> Callable[[], None]:
        items = filler.nbytes // SWEEP_ITEM_BYTES // SWEEP_GROUP * SWEEP_GROUP
        return self.launcher(SWEEP, items, self.upload(filler), self.upload(filler[:1]))


class MarkerTimer(cuda.EventTimer):
    """Times from the end of one marker to the end of the next, like libassay's OpenCL backend."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._start, self._stop = c_void_p(), c_void_p()
        self._steps = c_int(CALIBRATION_STEPS)
        self._spin = queue.launcher(DELAY, 1, queue.upload(np.ones(1, np.uint32)), self._steps)
        least = min(self._time_spin() for _ in range(CALIBRATIONS))
        self._step_seconds = max(least / CALIBRATION_STEPS, MIN_STEP_SECONDS)

    def _time_spin(self) -> float:
        self._spin()
        self.start()
        self._spin()
        self.stop()
        return self.seconds()

    def delay(self, seconds: float) -> None:
        self._steps.value = int(seconds / self._step_seconds)
        self._spin()

    def _mark(self, event: c_void_p) -> None:
        if event:
            _call("clReleaseEvent", event)
        _call("clEnqueueMarkerWithWaitList", self._queue.handle, 0, None, byref(event))

    def start(self) -> None:
        self._mark(self._start)

    def stop(self) -> None:
        self._mark(self._stop)

    def seconds(self) -> float:
        self._queue.finish()
        start, stop = c_uint64(), c_uint64()
        for event, end in ((self._start, start), (self._stop, stop)):
            _call("clGetEventProfilingInfo", event, COMMAND_END, c_size_t(8), byref(end), None)
        return (stop.value - start.value) / 1e9
