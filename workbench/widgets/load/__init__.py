"""The widgets of the Load step."""
