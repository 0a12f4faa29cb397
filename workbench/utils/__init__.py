"""Errors, diagnostics, progress reporting and array helpers that every layer uses."""
