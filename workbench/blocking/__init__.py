"""Blocking: generation of candidate pairs."""
