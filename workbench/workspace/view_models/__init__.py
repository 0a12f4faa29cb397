"""The state and logic of single screens."""
