"""The widgets of the Fix step."""
