"""The widgets of the Profile step."""
