from tests.browser import chromium, open_command, open_widget

__all__ = ["chromium", "open_command", "open_widget"]
