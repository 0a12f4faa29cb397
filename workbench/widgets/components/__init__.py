"""Widgets and helpers that several steps share."""
