"""The growth sweep: `python -m benchmarks.sweep`."""
