"""The widgets of the Link step."""
