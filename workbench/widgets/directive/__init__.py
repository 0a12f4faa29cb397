"""The widgets of the Directive step."""
