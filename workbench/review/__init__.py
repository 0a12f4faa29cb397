"""Clerical review: question selection, accuracy estimation and refitting."""
