"""The neighbourhood index of a blocking directive."""
