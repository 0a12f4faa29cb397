from tests.browser import chromium, open_command, open_widget
from tests.databases import postgresql_test_database, postgresql_url

__all__ = ["chromium", "open_command", "open_widget", "postgresql_test_database", "postgresql_url"]
