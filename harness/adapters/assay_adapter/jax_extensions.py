"""JAX's sparse matrices. It has no CSC, and most of its functions take only COO."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
from jax.experimental import sparse

from assay_adapter.extensions import Array, Extensions, Shape
from assay_adapter.protocol import UnsupportedError


class JaxExtensions(Extensions):
    def __init__(self) -> None:
        super().__init__(jnp, "jax.scipy")

    def linalg_lu(self, x: Array) -> tuple[Array, ...]:
        one = super().linalg_lu
        factors: tuple[Array, ...] = jnp.vectorize(one, signature="(m,n)->(m,m),(m,k),(k,n)")(x)
        return factors

    def convolve(self, a: Array, v: Array, mode: str = "full", method: str = "direct") -> Array:
        if not jnp.issubdtype(jnp.result_type(a, v), jnp.inexact):
            raise UnsupportedError("JAX convolves integers as f32")
        return super().convolve(a, v, mode, method)

    def sparse_csr_array(self, data: Array, indices: Array, indptr: Array, shape: Shape) -> Any:
        return sparse.BCSR((data, indices, indptr), shape=shape)

    def sparse_csc_array(self, data: Array, indices: Array, indptr: Array, shape: Shape) -> Any:
        raise UnsupportedError("JAX has no CSC")

    def sparse_coo_array(self, data: Array, row: Array, col: Array, shape: Shape) -> Any:
        return sparse.BCOO((data, jnp.stack((row, col), axis=1)), shape=shape)

    def _from_dense(self, layout: str, x: Array) -> Any:
        if layout == "csc":
            raise UnsupportedError("JAX has no CSC")
        return (sparse.BCSR if layout == "csr" else sparse.BCOO).fromdense(x, n_batch=x.ndim - 2)

    def sparse_tocsr(self, s: Any) -> Any:
        return sparse.BCSR.from_bcoo(self.sparse_tocoo(s))

    def sparse_tocsc(self, s: Any) -> Any:
        raise UnsupportedError("JAX has no CSC")

    def sparse_tocoo(self, s: Any) -> Any:
        return s.to_bcoo() if isinstance(s, sparse.BCSR) else s

    def sparse_todense(self, s: Any) -> Array:
        return s.todense()

    def sparse_transpose(self, s: Any) -> Any:
        return self.sparse_tocoo(s).transpose((*range(s.ndim - 2), s.ndim - 1, s.ndim - 2))

    def sparse_conj(self, s: Any) -> Any:
        s = self.sparse_tocoo(s)
        return sparse.BCOO((s.data.conj(), s.indices), shape=s.shape)

    def sparse_add(self, s: Any, t: Any) -> Any:
        return self.sparse_tocoo(s) + self.sparse_tocoo(t)

    def sparse_subtract(self, s: Any, t: Any) -> Any:
        return self.sparse_tocoo(s) - self.sparse_tocoo(t)

    def sparse_matmul(self, s: Any, t: Any) -> Any:
        return self.sparse_tocoo(s) @ self.sparse_tocoo(t)

    def sparse_dense_times(self, x: Array, s: Any) -> Array:
        return x @ self.sparse_tocoo(s)

    def sparse_solve_triangular(
        self, a: Any, b: Array, *, lower: bool = False, unit_diagonal: bool = False
    ) -> Array:
        raise UnsupportedError("JAX has no sparse triangular solve")
