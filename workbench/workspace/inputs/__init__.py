"""The files and databases that a workspace reads, and the origin of their rows."""
