"""The public profiling functions."""
