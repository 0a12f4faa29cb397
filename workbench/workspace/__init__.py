"""Application state behind the widgets. Imports no widget library."""
