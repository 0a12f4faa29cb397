"""Kernels for connected components and agglomerative clustering."""
