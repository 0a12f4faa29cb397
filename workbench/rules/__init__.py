"""The language of checks and fixes."""
