from __future__ import annotations

from typing import Any

import array_api_compat.numpy
import numpy as np

from assay_adapter.extensions import Extensions
from assay_adapter.library import Array, Library, describe
from assay_adapter.protocol import Channel, Message, Placement


class NumPy(Library):
    title = "NumPy"

    def __init__(self, device: str, channel: Channel) -> None:
        super().__init__(device, channel)
        self.xp = array_api_compat.numpy
        self.extras = (np,)
        self.extensions = Extensions(np, "scipy")

    @staticmethod
    def survey() -> tuple[list[Message], list[str]]:
        return [describe("numpy", (NumPy.title, np.__version__))], []

    def upload(self, block: memoryview, place: Placement) -> Array:
        return np.frombuffer(block, np.uint8).copy()

    def view(self, storage: Array, place: Placement) -> Array:
        strides = [stride * place.itemsize for stride in place.strides]
        return np.ndarray(
            place.shape, self.dtype(place.dtype), storage, place.offset * place.itemsize, strides
        )

    def download(self, array: Array) -> Any:
        return np.asarray(array)

    def shares_memory(self, array: Array, storage: Array) -> bool:
        return bool(np.may_share_memory(array, storage))


LIBRARY = NumPy
