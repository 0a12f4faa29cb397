"""The stored formats of projects and recipes."""
