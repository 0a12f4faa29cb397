"""Kernels that generate candidate pairs."""
