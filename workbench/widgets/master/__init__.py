"""The widgets of the Master step."""
