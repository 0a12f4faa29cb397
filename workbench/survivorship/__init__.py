"""Survivorship: selection of the values of golden records."""
