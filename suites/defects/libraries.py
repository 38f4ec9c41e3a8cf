"""Shows each kind of finding in docs/libraries.md by a library's own calls, without assay and
without array-api-compat. Prints the value got and the standard's. Exits 1 if any differ.

    python3 libraries.py numpy|cupy|torch:cpu|torch:cuda|jax:cpu|jax:cuda
"""

from __future__ import annotations

import importlib
import os
import sys
import warnings
from collections.abc import Callable
from functools import partial
from math import inf, nan, pi
from typing import Any

import numpy as np

NUMPY, CUPY = "numpy", "cupy"
TORCH_CPU, TORCH_GPU, JAX_CPU, JAX_GPU = "torch:cpu", "torch:cuda", "jax:cpu", "jax:cuda"
TORCH, JAX = (TORCH_CPU, TORCH_GPU), (JAX_CPU, JAX_GPU)
THIRDS = (np.arange(1, 1001) / 3).astype(np.float32)
NEAR = np.linspace(-0.414, -0.39, 1000)
SIX = np.arange(6, dtype=np.float32).reshape(2, 3)

Proof = tuple[str, tuple[str, ...], Callable[..., Any], tuple[Any, ...], Any]


def f32(*values: float) -> Any:
    return np.array(values, np.float32)


def c64(real: float, imaginary: float) -> Any:
    """64 copies of the value, since some kernels handle the last few elements separately."""
    return np.full(64, complex(real, imaginary), np.complex64)


def unary(name: str, libraries: tuple[str, ...], x: Any, right: Any) -> Proof:
    return f"{name}({x[0]})", libraries, lambda xp, a: getattr(xp, name)(a), (x,), right


def rounded(exact: Any) -> Any:
    return exact.astype(np.float32)


def fp8(xp: Any, a: Any) -> Any:
    return a.to(xp.float8_e4m3fn) if xp.__name__ == "torch" else a.astype(xp.float8_e4m3fn)


# fmt: off
# The library raises an error for these, and the standard gives a result.
REFUSED: list[Proof] = [
    ("roll", TORCH, lambda xp, a: xp.roll(a, 1, (0, 1)), (f32(1)[None],), f32(1)[None]),
    ("a - (2**64 - 1)", JAX, lambda xp, a: a - (2**64 - 1), (np.uint64([0]),), np.uint64([1])),
    ("arange down", (CUPY,), lambda xp: xp.arange(9, 1, -7, dtype="u1"), (), np.uint8([9, 2])),
    ("fftshift", (NUMPY, TORCH_CPU), lambda xp, a: xp.fft.fftshift(a), (f32(1)[0],), f32(1)[0]),
    ("rfft of no rows", (TORCH_CPU,), lambda xp, a: xp.fft.rfft(a), (SIX[:0],),
     np.zeros((0, 2), "F")),
    ("isin of a transpose", (TORCH_CPU,), lambda xp, a: xp.isin(a, a.T), (SIX,), SIX >= 0),
    ("complex isin", (TORCH_CPU,), lambda xp, a: xp.isin(a, a), (c64(1, 1),), np.ones(64, bool)),
    ("take at i8", (TORCH_CPU,), lambda xp, a, i: xp.index_select(a, 0, i), (f32(7), np.int8([0])),
     f32(7)),
    ("take_along_axis at i32", (TORCH_CPU,), lambda xp, a, i: xp.take_along_dim(a, i, 0),
     (f32(7), np.int32([0])), f32(7)),
    ("negative axes", (JAX_CPU,), lambda xp, a: xp.permute_dims(a, (-1, -2)), (SIX,), SIX.T),
    ("rank of no rows", (JAX_CPU,), lambda xp, a: xp.linalg.matrix_rank(a), (SIX[:0],),
     np.int64(0)),
]

PROOFS: list[Proof] = [
    unary("sign", TORCH, f32(nan), f32(nan)),
    unary("sqrt", (TORCH_CPU, JAX_GPU), THIRDS, rounded(np.sqrt(np.float64(THIRDS)))),
    ("log1p within 64 ULP", (JAX_CPU,), lambda xp, a: abs(xp.log1p(a) - np.log1p(NEAR)) < 2.0**-48,
     (NEAR,), np.full(NEAR.shape, fill_value=True)),
    ("sign of cbrt", (JAX_CPU,), lambda xp, a: xp.cbrt(a) >= 0, (f32(*[1e-45] * 64),),
     np.full(64, fill_value=True)),
    ("fmod(3e38, 1e-38)", (TORCH_CPU,), lambda xp, a, b: xp.fmod(a, b),
     (f32(*[2.0**127] * 64), f32(*[2.0**-126] * 64)), f32(*[0] * 64)),
    unary("log1p", (TORCH_CPU,), c64(1.7e-44, -2.31793e-40), c64(1.7e-44, -2.31793e-40)),
    unary("reciprocal", (JAX_GPU,), THIRDS, rounded(1 / np.float64(THIRDS))),
    ("a / 3", (TORCH_GPU,), lambda xp, a: a / 3, (THIRDS,), rounded(np.float64(THIRDS) / 3)),
    ("a / b", (JAX_GPU,), lambda xp, a, b: a / b, (THIRDS, THIRDS[::-1].copy()),
     rounded(np.float64(THIRDS) / THIRDS[::-1])),
    ("-0.0 % 1", TORCH + JAX, lambda xp, a, b: a % b, (f32(-0.0), f32(1)), f32(0)),
    ("-1 % -1", (CUPY,), lambda xp, a, b: a % b, (f32(-1), f32(-1)), f32(-0.0)),
    ("-1 // -2", JAX, lambda xp, a, b: a // b, (f32(-1), f32(-2)), f32(0)),
    ("max with a NaN", (JAX_CPU,), lambda xp, a: xp.max(a), (f32(*[1] * 16636, nan),), f32(nan)[0]),
    ("var of 3, less 3", (NUMPY,), lambda xp, a: xp.var(a, ddof=3), (f32(1, 2, 4),),
     f32(nan)[0]),
    ("var of 3, less 3", TORCH, lambda xp, a: xp.var(a, correction=3), (f32(1, 2, 4),),
     f32(nan)[0]),
    ("sum of u8", TORCH, lambda xp, a: xp.sum(a), (np.uint8([1, 2]),), np.uint64(3)),
    ("searchsorted", JAX, lambda xp, a: xp.searchsorted(a, a), (f32(1),), np.int64([0])),
    ("0 + infj", TORCH, lambda xp, a, b: a + b, (c64(0, 0), c64(1, inf)), c64(1, inf)),
    unary("negative", (TORCH_CPU,), c64(0, 1), c64(-0.0, -1)),
    unary("abs", JAX, c64(nan, inf), np.full(64, inf, np.float32)),
    unary("sqrt", JAX, c64(-4, -0.0), c64(0, -2)),
    unary("sqrt", (TORCH_GPU,), c64(-0.0, -0.0), c64(0, -0.0)),
    unary("exp", JAX, c64(0, -0.0), c64(1, -0.0)),
    unary("expm1", (NUMPY, *TORCH), c64(nan, 0), c64(nan, 0)),
    unary("log", (CUPY, *JAX), c64(inf, nan), c64(inf, nan)),
    unary("log1p", (TORCH_CPU,), c64(1e-19, inf), c64(inf, pi / 2)),
    unary("cosh", (TORCH_GPU,), c64(-0.0, -0.0), c64(1, 0)),
    unary("tanh", (CUPY, TORCH_GPU), c64(0, nan), c64(0, nan)),
    unary("arccosh", (CUPY, TORCH_GPU), c64(0, nan), c64(nan, pi / 2)),
    unary("arccos", (TORCH_CPU,), np.zeros(64, complex), np.full(64, complex(pi / 2, -0.0))),
    unary("arctanh", JAX, c64(nan, 2), c64(nan, nan)),
    ("roll along no axis", (TORCH_CPU,), lambda xp, a: xp.roll(a, 1, ()), (SIX,), SIX),
    ("abs of e4m3 -0", (TORCH_CPU,), lambda xp, a: xp.abs(fp8(xp, a)).float(),
     (f32(*[-0.0] * 64),), f32(*[0] * 64)),
    ("ldexp(0, 65536)", (TORCH_CPU,), lambda xp, a, b: xp.ldexp(a, b),
     (np.int16([0]), np.int32([65536])), f32(0)),
    ("sparse and back", (TORCH_CPU,), lambda xp, a: a.to_sparse().to_dense(), (c64(inf, 1),),
     c64(inf, 1)),
    ("take at i8 -1", (JAX_CPU,), lambda xp, a, i: xp.take(a, i), (THIRDS, np.int8([-1])),
     THIRDS[-1:]),
    ("cumulative_prod of u8", (JAX_CPU,), lambda xp, a: xp.cumulative_prod(a),
     (np.uint8([100, 100]),), np.uint64([100, 10000])),
    ("a / b, for a 0-d b", (JAX_CPU,), lambda xp, a, b: a / b, (THIRDS, f32(3)[0]),
     rounded(np.float64(THIRDS) / 3)),
    ("fraction of -1", (JAX_CPU,), lambda xp, a: xp.modf(a)[0], (f32(-1),), f32(-0.0)),
    ("sum of 64 e4m3 ones", (JAX_CPU,), lambda xp, a: xp.sum(fp8(xp, a)).astype("f"),
     (f32(*[1] * 64),), f32(64)[0]),
    # These two are advisory.
    ("1e-40 * 1", (CUPY, JAX_CPU), lambda xp, a, b: a * b, (f32(1e-40), f32(1)), f32(1e-40)),
    unary("log", (TORCH_GPU,), c64(1, 1e-5), np.log(c64(1, 1e-5).astype(complex)).astype("F")),
]
# fmt: on


def on_library(device: str, call: Callable[..., Any], arrays: tuple[Any, ...]) -> Any:
    name, _, place = device.partition(":")
    library = importlib.import_module(name)
    if name == "torch":
        return call(library, *(library.tensor(a, device=place) for a in arrays)).cpu().numpy()
    if name == "jax":
        library.config.update("jax_enable_x64", True)
        with library.default_device(library.devices(place)[0]):
            return np.asarray(library.jit(partial(call, library.numpy))(*arrays))
    result = call(library, *map(library.asarray, arrays))
    return result.get() if name == "cupy" else result


def first_difference(got: Any, right: Any) -> str:
    if got.dtype != right.dtype:
        return f"got {got.dtype}, right {right.dtype}"
    pairs = zip(np.ravel(got), np.ravel(right))
    return next((f"got {a!s}, right {b!s}" for a, b in pairs if repr(a) != repr(b)), "")


def main(device: str) -> int:
    warnings.simplefilter("ignore")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    wrong = 0
    refusals = {label for label, *_ in REFUSED}
    for label, libraries, call, arrays, right in PROOFS + REFUSED:
        if device not in libraries:
            continue
        try:
            difference = first_difference(on_library(device, call, arrays), right)
        except (OverflowError, RuntimeError, TypeError, ValueError) as error:
            if label not in refusals:
                raise
            difference = f"got {type(error).__name__}: {str(error)[:80]}"
        print(f"{device}: {label}: {difference + ': WRONG' if difference else 'ok'}")
        wrong += bool(difference)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
