"""One reader per file format, and the steps that they share."""
