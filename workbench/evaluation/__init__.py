"""Ground truth and pairwise accuracy metrics."""
