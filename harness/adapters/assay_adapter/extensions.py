"""The functions outside the array API: three solvers, convolution and sparse matrices.

A method has the name of its row in the table of operations, with `_` for the dot. The defaults suit
SciPy and the libraries that copy it.
"""

from __future__ import annotations

import importlib
from typing import Any

from assay_adapter.protocol import UnsupportedError

Array = Any
Shape = tuple[int, int]


class Extensions:
    def __init__(self, xp: Any, scipy: str) -> None:
        self.xp = xp
        self.scipy = scipy

    def _module(self, name: str) -> Any:
        try:
            return importlib.import_module(f"{self.scipy}.{name}")
        except ImportError as error:
            raise UnsupportedError(f"this needs {self.scipy}.{name}: {error}") from None

    def linalg_lu(self, x: Array) -> tuple[Array, ...]:
        permutation, lower, upper = self._module("linalg").lu(x)
        return permutation.real, lower, upper

    def linalg_solve_triangular(self, a: Array, b: Array, **triangle: bool) -> Array:
        return self._module("linalg").solve_triangular(a, b, **triangle)

    def linalg_lstsq(self, a: Array, b: Array, rcond: float | None = None) -> tuple[Array, ...]:
        """A member that the library leaves out for these inputs is None."""
        solution, residuals, rank, values = self.xp.linalg.lstsq(a, b, rcond=rcond)
        rank = self.xp.asarray(rank, dtype=self.xp.int64)
        return solution, residuals if residuals.size else None, rank, values

    def convolve(self, a: Array, v: Array, mode: str = "full", method: str = "direct") -> Array:
        if a.ndim == v.ndim == 1 and v.size > a.size:
            a, v = v, a  # NumPy's "same" keeps the longer length, and SciPy's the first
        v = v[(None,) * (a.ndim - v.ndim)]
        return self._module("signal").convolve(a, v, mode=mode, method=method)

    def _matrix(self, layout: str, source: Any, **options: Any) -> Any:
        module = self._module("sparse")
        kind = getattr(module, f"{layout}_array", None) or getattr(module, f"{layout}_matrix")
        # SciPy sorts a matrix's indices in place, so it gets copies.
        return kind(source, copy=True, **options)

    def sparse_csr_array(self, data: Array, indices: Array, indptr: Array, shape: Shape) -> Any:
        return self._checked(self._matrix("csr", (data, indices, indptr), shape=shape))

    def sparse_csc_array(self, data: Array, indices: Array, indptr: Array, shape: Shape) -> Any:
        return self._checked(self._matrix("csc", (data, indices, indptr), shape=shape))

    def sparse_coo_array(self, data: Array, row: Array, col: Array, shape: Shape) -> Any:
        return self._matrix("coo", (data, (row, col)), shape=shape)

    def _checked(self, s: Any) -> Any:
        """Neither SciPy nor CuPy checks indices by default, and a bad one corrupts memory."""
        check_indices(s.indices, s.indptr, s.shape[s.format == "csr"])
        return s

    def _from_dense(self, layout: str, x: Array) -> Any:
        if x.ndim != 2:
            raise UnsupportedError(f"{self.scipy} has no batches of sparse matrices")
        return self._matrix(layout, x)

    def sparse_csr(self, x: Array) -> Any:
        return self._from_dense("csr", x)

    def sparse_csc(self, x: Array) -> Any:
        return self._from_dense("csc", x)

    def sparse_coo(self, x: Array) -> Any:
        return self._from_dense("coo", x)

    def sparse_tocsr(self, s: Any) -> Any:
        return s.tocsr()

    def sparse_tocsc(self, s: Any) -> Any:
        return s.tocsc()

    def sparse_tocoo(self, s: Any) -> Any:
        return s.tocoo()

    def sparse_todense(self, s: Any) -> Array:
        return s.toarray()

    def sparse_transpose(self, s: Any) -> Any:
        return s.T

    def sparse_conj(self, s: Any) -> Any:
        return s.conj()

    def sparse_add(self, s: Any, t: Any) -> Any:
        return s + t

    def sparse_subtract(self, s: Any, t: Any) -> Any:
        return s - t

    def sparse_matmul(self, s: Any, t: Any) -> Any:
        return s @ t

    def sparse_times_dense(self, s: Any, x: Array) -> Array:
        return s @ x

    def sparse_dense_times(self, x: Array, s: Any) -> Array:
        return x @ s

    def sparse_solve_triangular(
        self, a: Any, b: Array, *, lower: bool = False, unit_diagonal: bool = False
    ) -> Array:
        # SciPy requires a matrix that is triangular already.
        part = self._module("sparse").tril if lower else self._module("sparse").triu
        solve = self._module("sparse.linalg").spsolve_triangular
        return solve(part(a, format="csr"), b, lower=lower, unit_diagonal=unit_diagonal)


def check_indices(indices: Array, indptr: Array, width: int) -> None:
    if bool((indptr[1:] < indptr[:-1]).any() | (indices < 0).any() | (indices >= width).any()):
        raise ValueError("the indices do not describe a sparse matrix of that shape")
