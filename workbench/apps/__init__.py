"""The composed screens and the launchers for Voilà and JupyterLab."""
