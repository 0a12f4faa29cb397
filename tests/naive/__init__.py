"""Slow reference implementations used as test oracles. They import nothing from workbench."""
