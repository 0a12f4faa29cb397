"""Clustering of the spellings of one column's values."""
