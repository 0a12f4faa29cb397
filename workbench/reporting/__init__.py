"""Charts and HTML, JSON and text reports."""
