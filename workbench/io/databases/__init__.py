"""Tables in SQLite, DuckDB and PostgreSQL, through Arrow Database Connectivity (ADBC)."""
