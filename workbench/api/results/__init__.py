"""The result classes of the public functions."""
