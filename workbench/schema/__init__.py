"""Schema inference: column roles, column statistics and column mapping."""
