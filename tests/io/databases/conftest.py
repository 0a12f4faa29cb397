from tests.databases import database, postgresql_test_database, postgresql_url

__all__ = ["database", "postgresql_test_database", "postgresql_url"]
