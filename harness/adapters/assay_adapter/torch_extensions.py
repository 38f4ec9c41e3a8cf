"""PyTorch's own names for the functions outside the array API."""

from __future__ import annotations

from typing import Any

import torch

from assay_adapter.extensions import Array, Extensions, Shape, check_indices
from assay_adapter.protocol import UnsupportedError


def _lines(indptr: Array) -> Array:
    return torch.repeat_interleave(torch.diff(indptr))


class TorchExtensions(Extensions):
    def __init__(self) -> None:
        super().__init__(torch, "torch")

    def linalg_lu(self, x: Array) -> tuple[Array, ...]:
        permutation, lower, upper = torch.linalg.lu(x)
        return permutation.real, lower, upper

    def linalg_solve_triangular(self, a: Array, b: Array, **triangle: bool) -> Array:
        x = torch.linalg.solve_triangular(
            a,
            b[:, None] if b.ndim == 1 else b,
            upper=not triangle.get("lower", False),
            unitriangular=triangle.get("unit_diagonal", False),
        )
        return x[..., 0] if b.ndim == 1 else x

    def linalg_lstsq(self, a: Array, b: Array, rcond: float | None = None) -> tuple[Array, ...]:
        if a.is_cuda and rcond is not None:
            raise UnsupportedError("on a GPU, PyTorch's lstsq assumes full rank")
        solution, *others = torch.linalg.lstsq(
            a, b[:, None] if b.ndim == 1 else b, rcond, driver="gels" if a.is_cuda else "gelsd"
        )
        solution = solution[..., 0] if b.ndim == 1 else solution
        return solution, *(member if member.numel() else None for member in others)

    def convolve(self, a: Array, v: Array, mode: str = "full", method: str = "direct") -> Array:
        raise UnsupportedError("PyTorch has no convolve")

    def sparse_coo_array(self, data: Array, row: Array, col: Array, shape: Shape) -> Any:
        places = torch.stack((row, col))
        return torch.sparse_coo_tensor(places, data.clone(), shape, check_invariants=True)

    def sparse_csr_array(self, data: Array, indices: Array, indptr: Array, shape: Shape) -> Any:
        """PyTorch requires each row to be in order, which coalescing sees to."""
        check_indices(indices, indptr, shape[1])
        s = self.sparse_coo_array(data, _lines(indptr), indices, shape).coalesce().to_sparse_csr()
        return torch.sparse_csr_tensor(
            s.crow_indices().to(indices.dtype), s.col_indices().to(indices.dtype), s.values(), shape
        )

    def sparse_csc_array(self, data: Array, indices: Array, indptr: Array, shape: Shape) -> Any:
        return self.sparse_csr_array(data, indices, indptr, (shape[1], shape[0])).mT

    def _from_dense(self, layout: str, x: Array) -> Any:
        return x.to_sparse(layout=getattr(torch, f"sparse_{layout}"))

    def sparse_tocsr(self, s: Any) -> Any:
        return s.to_sparse_csr()

    def sparse_tocsc(self, s: Any) -> Any:
        return s.to_sparse_csc()

    def sparse_tocoo(self, s: Any) -> Any:
        return s.to_sparse_coo()

    def sparse_todense(self, s: Any) -> Array:
        return s.to_dense()

    def sparse_transpose(self, s: Any) -> Any:
        return s.mT

    def sparse_conj(self, s: Any) -> Any:
        return torch.conj_physical(s)

    def sparse_times_dense(self, s: Any, x: Array) -> Array:
        if s.dtype != x.dtype:
            raise UnsupportedError("PyTorch's sparse products take one dtype")
        return s @ x

    def sparse_solve_triangular(
        self, a: Any, b: Array, *, lower: bool = False, unit_diagonal: bool = False
    ) -> Array:
        if a.ndim != 2:
            raise UnsupportedError("PyTorch solves with one sparse matrix, and not a batch")
        right = b[:, None] if b.ndim == 1 else b
        x = torch.triangular_solve(
            right, a.to_sparse_csr(), upper=not lower, unitriangular=unit_diagonal
        ).solution
        return x[..., 0] if b.ndim == 1 else x
