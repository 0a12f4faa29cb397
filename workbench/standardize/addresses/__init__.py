"""Parsing and standardisation of street addresses."""
