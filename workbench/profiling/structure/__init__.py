"""Inference of the smallest lossless column types."""
