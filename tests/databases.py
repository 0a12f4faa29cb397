"""Fixtures for an empty database of each engine.

WORKBENCH_TEST_POSTGRESQL_URL names a server with password authentication, on which the tests may
create databases. `.ci/start-postgresql` provides one.
"""

import os
import sqlite3
import uuid
from contextlib import closing

import duckdb
import pytest
from adbc_driver_postgresql import dbapi as postgresql


def execute_statements(location, *statements):
    """Run `statements` without the workbench."""
    if location.startswith("postgresql:"):
        connection = postgresql.connect(location, autocommit=True)
    elif location.endswith(".duckdb"):
        connection = duckdb.connect(location)
    else:
        connection = sqlite3.connect(location, autocommit=True)
    with closing(connection), closing(connection.cursor()) as cursor:
        for statement in statements:
            cursor.execute(statement)


@pytest.fixture(scope="session")
def postgresql_test_database():
    if not (server_url := os.environ.get("WORKBENCH_TEST_POSTGRESQL_URL")):
        message = "WORKBENCH_TEST_POSTGRESQL_URL is not set."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    name = f"workbench_{uuid.uuid4().hex}"
    execute_statements(server_url, f"CREATE DATABASE {name}")
    yield f"{server_url.rpartition('/')[0]}/{name}"
    execute_statements(server_url, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgresql_url(postgresql_test_database):
    statements = "DROP SCHEMA IF EXISTS public, staging CASCADE", "CREATE SCHEMA public"
    execute_statements(postgresql_test_database, *statements)
    return postgresql_test_database


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request, tmp_path):
    """The location of an empty database."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgresql_url")
    return str(tmp_path / f"my shop%20.{request.param}")
