"""Comparison of record pairs: agreement levels, term frequencies and string metrics."""
