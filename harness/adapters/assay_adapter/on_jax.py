"""JAX has no strided or mutable arrays, so views and writes become operations that `jit` fuses."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from assay_adapter.jax_extensions import JaxExtensions
from assay_adapter.library import Array, Library, Operands, describe
from assay_adapter.protocol import Channel, Message, Placement, UnsupportedError

NEEDS_VALUES = (
    jax.errors.ConcretizationTypeError,
    jax.errors.NonConcreteBooleanIndexError,
    jax.errors.TracerArrayConversionError,
    jax.errors.TracerIntegerConversionError,
)
ALIGNMENT = 16


def _is_plain(place: Placement) -> bool:
    dense = tuple(math.prod(place.shape[axis + 1 :]) for axis in range(len(place.shape)))
    is_aligned = place.offset * place.itemsize % ALIGNMENT == 0
    return math.prod(place.shape) == 0 or (place.strides == dense and is_aligned)


class Jax(Library):
    title = "JAX"
    mutable = False

    def __init__(self, device: str, channel: Channel) -> None:
        super().__init__(device, channel)
        jax.config.update("jax_enable_x64", True)
        if self.gpu is None and not os.environ.get("JAX_PLATFORMS"):
            jax.config.update("jax_platforms", "cpu")
        self.device = jax.devices("cpu" if self.gpu is None else "cuda")[self.gpu or 0]
        jax.config.update("jax_default_device", self.device)
        self.xp = jnp
        self.extras = (jnp, jax.lax)
        self.extensions = JaxExtensions()

    @staticmethod
    def survey() -> tuple[list[Message], list[str]]:
        library = Jax.title, jax.__version__
        cpu = describe("jax:cpu", library, f32_subnormals=False, f64_subnormals=False, fuses=True)
        try:
            count = len(jax.devices("cuda"))
        except RuntimeError:
            return [cpu], ["JAX finds no GPU; `pip install 'jax[cuda13]'` adds its CUDA backend"]
        gpus = [describe(f"jax:cuda:{n}", library, n, fuses=True) for n in range(count)]
        return [cpu, *gpus], []

    def _on_host(self, block: memoryview, place: Placement) -> Any:
        elements = np.frombuffer(block, np.uint8)
        elements = (
            elements != 0 if place.dtype == "bool" else elements.view(self.dtype(place.dtype))
        )
        if _is_plain(place):
            return elements[place.offset :][: math.prod(place.shape)].reshape(place.shape)
        return elements

    def upload(self, block: memoryview, place: Placement) -> Array:
        return jax.device_put(self._on_host(block, place).copy(), self.device)

    def is_unchanged(self, storage: Array, block: memoryview, place: Placement) -> bool:
        return bool(self.download(storage).tobytes() == self._on_host(block, place).tobytes())

    def view(self, storage: Array, place: Placement) -> Array:
        """Builds the view by slicing and reshaping, one axis at a time, largest stride first."""
        if _is_plain(place):
            return storage
        axes = list(zip(place.shape, place.strides))
        first = place.offset + sum((extent - 1) * min(stride, 0) for extent, stride in axes)
        order = sorted(
            (a for a in range(len(axes)) if axes[a][0] > 1), key=lambda a: -abs(axes[a][1])
        )
        array = storage[first:]
        for axis in order:
            extent, step = axes[axis][0], abs(axes[axis][1])
            array = array[..., : extent * step].reshape(*array.shape[:-1], extent, step)
        array = array[..., 0].transpose(np.argsort(order).tolist()).reshape(place.shape)
        return jnp.flip(array, [axis for axis, (_, stride) in enumerate(axes) if stride < 0])

    def download(self, array: Array) -> Any:
        return np.asarray(array)

    def shares_memory(self, array: Array, storage: Array) -> bool:
        return array is storage

    def is_dense(self, array: Array) -> bool:
        return True

    def copy(self, array: Array) -> Array:
        return jnp.copy(array)

    def assign(self, array: Array, key: Any, value: Any, *, in_place: bool) -> Array:
        return array.at[key].set(value)

    def prepare(
        self,
        compute: Callable[[Operands], Array],
        storage: Operands,
        places: dict[str, Placement],
        written: str | None,
    ) -> Callable[[], Array]:
        def whole(donated: Operands, kept: Operands) -> Array:
            given = donated | kept
            return compute({letter: self.view(given[letter], places[letter]) for letter in places})

        # JAX can update an array without a copy only if the array is donated.
        donated = {k: a for k, a in storage.items() if k == written and _is_plain(places[k])}
        kept = {letter: array for letter, array in storage.items() if letter not in donated}
        try:
            with self.channel.compiling():
                compiled = jax.jit(whole, donate_argnums=0).lower(donated, kept).compile()
        except NEEDS_VALUES:
            self.via = "eager, since jit needs shapes that do not depend on values"
            return lambda: whole(donated, kept)

        def call() -> Array:
            result = compiled(donated, kept)
            for letter in donated:
                donated[letter] = result
            return result

        self.via = "jit"
        return call

    def drawer(
        self, shape: tuple[int, ...], dtype: Any, seed: int, *, normal: bool
    ) -> Callable[[], Array]:
        draw = jax.random.normal if normal else jax.random.uniform
        # The key is an argument, or the compiler could work the draws out in advance.
        key = jax.random.key(seed)
        with self.channel.compiling():
            compiled = jax.jit(lambda key: draw(key, shape, dtype)).lower(key).compile()
        self.via = "jit"
        return lambda: compiled(key)

    def sweeper(self, size: int) -> Callable[[], Array]:
        filler = jnp.arange(size // 4, dtype=jnp.int32)
        compiled = jax.jit(jnp.max).lower(filler).compile()
        return lambda: compiled(filler)

    def wait(self, array: Array) -> None:
        jax.block_until_ready(array)

    def stream(self) -> int:
        """XLA reveals its stream only to a callback."""
        try:
            from jax.experimental.buffer_callback import buffer_callback
        except ImportError:
            raise UnsupportedError("timing on a GPU needs JAX 0.6.1 or later") from None
        streams = []

        def note_stream(context: Any, output: Any) -> None:
            streams.append(int(context.stream))

        shape = jax.ShapeDtypeStruct((1,), jnp.int32)
        self.wait(jax.jit(buffer_callback(note_stream, shape, has_side_effect=True))())
        return streams[0]


LIBRARY = Jax
