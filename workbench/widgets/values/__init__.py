"""The widget that groups the spellings of a column."""
