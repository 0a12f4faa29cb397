"""Clusterers, the dendrogram, and must-link and cannot-link constraints."""
