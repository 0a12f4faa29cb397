"""Scorers of candidate pairs, and the training of the Fellegi-Sunter model."""
