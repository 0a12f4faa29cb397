"""Names, addresses, phones, dates and placeholders."""
