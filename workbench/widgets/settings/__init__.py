"""Custom comparisons and standing rules."""
