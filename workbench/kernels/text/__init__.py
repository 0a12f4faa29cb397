"""Kernels over UTF-8 string buffers."""
