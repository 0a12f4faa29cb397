"""The widgets of the Search step."""
