"""The widgets of the Review step."""
