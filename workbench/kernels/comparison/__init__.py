"""Kernels that compare record pairs and compute match weights."""
