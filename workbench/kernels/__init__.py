"""Numba kernels over NumPy arrays."""
