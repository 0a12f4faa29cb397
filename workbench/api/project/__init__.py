"""`wb.Project`, `wb.Recipe` and their results."""
