"""Column statistics, patterns, best types and alerts."""
