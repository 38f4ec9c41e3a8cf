from __future__ import annotations

import importlib.util
from collections.abc import Callable
from typing import Any

import array_api_compat.cupy
import cupy
import numpy as np

from assay_adapter.extensions import Extensions
from assay_adapter.library import Array, Library, describe
from assay_adapter.protocol import Channel, Message, Placement, UnsupportedError

FIRST_WITH_BF16 = 14


class CuPy(Library):
    title = "CuPy"

    def __init__(self, device: str, channel: Channel) -> None:
        super().__init__(device, channel)
        cupy.cuda.Device(self.gpu).use()
        # Create the context now, so that a card that refuses one fails before the first case.
        cupy.cuda.Device(self.gpu).synchronize()
        self.xp = array_api_compat.cupy
        self.extensions = Extensions(cupy, "cupyx.scipy")
        self.extras = (
            cupy,
            importlib.import_module("cupyx"),
            importlib.import_module("cupyx.scipy.special"),
        )

    @staticmethod
    def survey() -> tuple[list[Message], list[str]]:
        try:
            count = cupy.cuda.runtime.getDeviceCount()
        except RuntimeError as error:
            return [], [f"CuPy finds no GPU: {error}"]
        library = CuPy.title, cupy.__version__
        return [describe(f"cupy:{n}", library, n, f32_subnormals=False) for n in range(count)], []

    def dtype(self, name: str) -> Any:
        if name != "bf16":
            return super().dtype(name)
        if int(cupy.__version__.split(".")[0]) < FIRST_WITH_BF16 or not importlib.util.find_spec(
            "ml_dtypes"
        ):
            raise UnsupportedError(f"bf16 needs CuPy {FIRST_WITH_BF16} and ml_dtypes")
        return importlib.import_module("ml_dtypes").bfloat16

    def upload(self, block: memoryview, place: Placement) -> Array:
        return cupy.asarray(np.frombuffer(block, np.uint8))

    def view(self, storage: Array, place: Placement) -> Array:
        strides = tuple(stride * place.itemsize for stride in place.strides)
        start = storage.data + place.offset * place.itemsize
        return cupy.ndarray(place.shape, self.dtype(place.dtype), start, strides)

    def download(self, array: Array) -> Any:
        return cupy.asnumpy(array)

    def shares_memory(self, array: Array, storage: Array) -> bool:
        return isinstance(array, cupy.ndarray) and array.data.mem is storage.data.mem

    def drawer(
        self, shape: tuple[int, ...], dtype: Any, seed: int, *, normal: bool
    ) -> Callable[[], Array]:
        state = cupy.random.RandomState(seed)
        draw = state.standard_normal if normal else state.random_sample
        return self.fastest(
            {
                "default_rng": super().drawer(shape, dtype, seed, normal=normal),
                "RandomState": lambda: draw(shape, dtype=dtype),
            }
        )

    def stream(self) -> int:
        return int(cupy.cuda.get_current_stream().ptr)


LIBRARY = CuPy
