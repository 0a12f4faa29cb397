"""Rule-based reduction of a table to master records."""
