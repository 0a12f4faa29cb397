"""Compositions of the stages: deduplication, linkage, masterize and canonical matching."""
