"""Persistent projects: sources, configuration, decisions and stable entity ids."""
