"""The widgets of the Match step."""
