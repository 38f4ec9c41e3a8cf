"""Runs assay's cases on NumPy, CuPy, PyTorch and JAX."""
