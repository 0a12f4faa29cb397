import datetime
import sqlite3
import sys
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import workbench as wb
from tests.databases import execute_statements
from workbench.io.databases.connection import list_tables
from workbench.io.write import write_tables
from workbench.standardize.text_conversion import to_text_array

PEOPLE = pd.DataFrame({"id": [1, 2, 3], "name": ["Zoë", "O'Neil", None], "zip": ["02134", "", "7"]})


def get_texts(frame):
    return {name: to_text_array(column).to_pylist() for name, column in frame.items()}


def get_table_names(database):
    return list_tables(wb.Database(database))


def test_values_of_every_dtype_survive_a_round_trip(database):
    frame = pd.DataFrame(
        {
            "text": ["=1+1", "'); DROP TABLE t; --\n\\N\t𠮷"],
            "integer": pd.array([2**63 - 1, None], "Int64"),
            "unsigned": pd.array([2**64 - 1, 0], "UInt64"),
            "float": [0.1 + 0.2, None],
            "float32": pd.array([1.1, 2], "float32"),
            "decimal": [Decimal("12345678901234567890.12"), Decimal("-0.05")],
            "date": [datetime.date(1, 1, 5), None],
            "timestamp": pd.to_datetime(["2020-01-02 03:04:05.123456", None]),
            "nanoseconds": pd.to_datetime(["2020-01-02 03:04:05.123456789", None]),
            "time": [datetime.time(1, 2, 3), None],
            "duration": pd.to_timedelta(["1 day", None]),
            "category": pd.Categorical(["a", None]),
            "mixed": [1, "007"],
            "list": [["a", "b"], None],
            "bytes": [b"\0\xff", None],
            "empty": None,
        }
    )
    report = wb.write(frame, f"{database}#t")
    assert report.rows == 2 and report.paths[0].endswith("#t")
    assert get_texts(wb.read(database)) == get_texts(frame)


def test_time_zone_and_empty_table_are_written(database):
    instant = pd.Timestamp("2020-06-01 12:00", tz="Europe/Paris")
    wb.write(pd.DataFrame({"at": [instant]}), f"{database}#zoned")
    assert pd.Timestamp(wb.read(f"{database}#zoned")["at"][0]) == instant
    wb.write(PEOPLE.head(0), f"{database}#empty")
    assert wb.read(f"{database}#empty").to_dict("list") == {"id": [], "name": [], "zip": []}


@pytest.mark.parametrize("name", ['x"; DROP TABLE people; --', "Select", "a 'b' $1 ? %s #é"])
def test_names_are_never_executed(database, name):
    wb.write(PEOPLE, f"{database}#people")
    frame = pd.DataFrame({name: [name]})
    for replace in False, True:
        wb.write(frame, wb.Database(database, name, replace=replace))
    assert get_texts(wb.read(database, table=name)) == get_texts(frame)
    assert sorted(get_table_names(database)) == sorted([name, "people"])
    with pytest.raises(wb.WorkbenchError, match="there is no table"):
        wb.read(database, table="people WHERE id = 1")


def test_query_binds_its_parameters(database):
    wb.write(PEOPLE, f"{database}#people")
    placeholder = "$1" if database.startswith("postgresql") else "?"
    query = f"SELECT id, zip, zip FROM people WHERE name = {placeholder}; -- One row."
    assert wb.read(database, query=query, parameters=["O'Neil"]).to_numpy().tolist() == [
        [2, "", ""]
    ]
    assert wb.read(database, query=query, parameters=["' OR 1=1 --"]).shape == (0, 3)
    ordered = wb.read(f"{database}#select id, 'a@b//c' as x from people order by id desc")
    assert ordered.to_numpy().tolist() == [[index, "a@b//c"] for index in (3, 2, 1)]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM people",
        "DELETE FROM people RETURNING id",
        "SELECT 1; COMMIT; DROP TABLE people",
        "SELECT 1) AS a; COMMIT; DROP TABLE people; SELECT * FROM (SELECT 1",
        "VACUUM INTO '{path}'",
        "SELECT 1) AS a; COPY people TO '{path}'; SELECT * FROM (SELECT 1",
    ],
)
def test_query_changes_nothing(database, query, tmp_path):
    wb.write(PEOPLE, f"{database}#people")
    with pytest.raises(wb.WorkbenchError, match="Cannot read"):
        wb.read(database, query=query.format(path=tmp_path / "copy"))
    assert len(wb.read(database)) == 3 and not (tmp_path / "copy").exists()


def test_existing_table_is_replaced_only_on_request(database):
    wb.write(PEOPLE, f"{database}#people")
    with pytest.raises(wb.WorkbenchError, match=r"'people' exists.*replace=True"):
        wb.write(PEOPLE.head(1), f"{database}#people")
    assert len(wb.read(database)) == 3
    wb.write(PEOPLE.head(1), wb.Database(database, "people", replace=True))
    assert len(wb.read(database)) == 1


@pytest.mark.parametrize("selection", ["PEOPLE", "SELECT id FROM people"])
def test_input_table_is_never_replaced(database, selection):
    wb.write(PEOPLE, f"{database}#people")
    frame = wb.read(f"{database}#{selection}").head(1)
    with pytest.raises(wb.WorkbenchError, match="is an input"):
        wb.write(frame, wb.Database(database, "people", replace=True))
    for _ in range(2):
        wb.write(frame, wb.Database(database, "people_copy", replace=True))


def test_failure_of_a_later_table_rolls_back_the_replacement_of_an_earlier_one(database):
    wb.write(PEOPLE, f"{database}#out")
    execute_statements(database, "CREATE VIEW out_masters AS SELECT 1 AS x")
    tables = {"rows": PEOPLE.head(1), "summary": PEOPLE, "masters": PEOPLE}
    with pytest.raises(wb.WorkbenchError, match="Cannot write"):
        write_tables(tables, wb.Database(database, "out", replace=True))
    assert get_table_names(database) == ["out", "out_masters"]
    assert len(wb.read(database, table="out")) == 3


def test_errors_list_the_tables(database):
    write_tables({"people": PEOPLE, "firms": PEOPLE}, database)
    with pytest.raises(wb.WorkbenchError, match="has the tables firms, people"):
        wb.read(database)
    with pytest.raises(wb.WorkbenchError, match="Did you mean 'people'"):
        wb.read(database, table="peple")


def test_schemas_are_resolved(database):
    if database.endswith(".sqlite"):
        wb.write(PEOPLE, f"{database}#staging.people")
    else:
        execute_statements(database, "CREATE SCHEMA staging")
        with pytest.raises(wb.WorkbenchError, match="Did you mean 'staging'"):
            wb.write(PEOPLE, f"{database}#stagin.people")
        wb.write(PEOPLE, f"{database}#staging.people")
    wb.write(PEOPLE.head(1), f"{database}#people")
    wb.write(PEOPLE.head(2), wb.Database(database, "staging.people", replace=True))
    assert [len(wb.read(database, table=name)) for name in ("people", "staging.people")] == [1, 2]


def test_names_that_the_database_would_change_are_refused(database):
    columns = ["x" * 64, "y"] if database.startswith("postgresql") else ["Name", "name"]
    with pytest.raises(wb.WorkbenchError, match=r"63 bytes|ignores case"):
        wb.write(pd.DataFrame([[1, 2]], columns=columns), f"{database}#t")
    assert not Path(database).exists()


def test_sqlite_columns_of_several_storage_classes_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("workbench.io.databases.reader._ROWS_PER_BATCH", 2)
    rows = "(1, 1, NULL, 9007199254740993), (0.123456789012, 2, NULL, 1), ('007', 2.5, 'x', 0.5)"
    path = str(tmp_path / "no_suffix")
    execute_statements(path, "CREATE TABLE t (a, b, c, d)", f"INSERT INTO t VALUES {rows}")
    frame = wb.read(path)
    assert frame["b"].tolist() == [1, 2, 2.5]
    assert get_texts(frame[["a", "c", "d"]]) == {
        "a": ["1", "0.123456789012", "007"],
        "c": [None, None, "x"],
        "d": ["9007199254740993", "1", "0.5"],
    }


def test_postgresql_types_without_a_dtype_are_text(postgresql_url):
    values = {
        "numeric": "1.50",
        "uuid": "f3287612-5822-4450-b559-a9a143bc0d00",
        "jsonb": '{"a": 1}',
        "inet": "10.0.0.0/8",
        "money": "$5.25",
        "interval": "1 day",
        "mood": "sad",
        "timetz": "01:02:03+00",
        "date": "infinity",
        "timestamptz": "-infinity",
        "timestamp": "2020-01-02T03:04:05",
        "_int4": "{{1},{2}}",
    }
    columns = ", ".join(f"'{text}'::{name} AS \"{name}\"" for name, text in values.items())
    statements = "CREATE TYPE mood AS ENUM ('sad')", f"CREATE VIEW t AS SELECT {columns}"
    execute_statements(postgresql_url, *statements)
    assert get_texts(wb.read(postgresql_url)) == {name: [text] for name, text in values.items()}


def test_postgresql_materialized_and_partitioned_tables_are_read(postgresql_url):
    execute_statements(
        postgresql_url,
        "CREATE MATERIALIZED VIEW m AS SELECT 1 AS x",
        "CREATE TABLE p (x int) PARTITION BY RANGE (x)",
        "CREATE SEQUENCE s",
    )
    assert [len(wb.read(postgresql_url, table=name)) for name in "mp"] == [1, 0]
    with pytest.raises(wb.WorkbenchError, match="read-only"):
        wb.read(postgresql_url, query="SELECT nextval('s')")


def test_postgresql_keeps_a_table_that_a_view_depends_on(postgresql_url):
    wb.write(PEOPLE, f"{postgresql_url}#people")
    execute_statements(postgresql_url, "CREATE VIEW v AS SELECT * FROM people")
    with pytest.raises(wb.WorkbenchError, match="depend"):
        wb.write(PEOPLE.head(1), wb.Database(postgresql_url, "people", replace=True))
    assert len(wb.read(postgresql_url, table="v")) == 3


def test_other_files_are_neither_created_nor_overwritten(tmp_path):
    with pytest.raises(wb.WorkbenchError, match="no such file"):
        wb.read(f"{tmp_path}/missing.duckdb#t")
    (tmp_path / "notes.db").write_text("a,b\n1,2\n")
    with pytest.raises(wb.WorkbenchError, match="not a readable SQLite or DuckDB"):
        wb.write(PEOPLE, tmp_path / "notes.db")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.db"]
    assert wb.read(tmp_path / "notes.db").shape == (1, 2)


@pytest.mark.parametrize("name", ["shop.duckdb", "shop.sqlite"])
def test_file_that_this_process_has_open_is_not_written(tmp_path, name):
    path, is_duckdb = str(tmp_path / name), name.endswith("duckdb")
    with closing((duckdb if is_duckdb else sqlite3).connect(path)) as connection:
        connection.execute("SELECT 1" if is_duckdb else "PRAGMA journal_mode = WAL")
        connection.execute("CREATE TABLE t AS SELECT 1 AS x")
        assert len(wb.read(path)) == 1
        with pytest.raises(wb.WorkbenchError, match="has it open"):
            wb.write(PEOPLE, f"{path}#people")
    wb.write(PEOPLE, f"{path}#people")
    assert get_table_names(path) == ["people", "t"]


def test_file_url_and_default_table_name(tmp_path):
    wb.write(PEOPLE, f"duckdb:///{tmp_path}/new/shop.db")
    assert wb.read(tmp_path / "new/shop.db").attrs["reading"].format == "duckdb"
    assert len(wb.read(tmp_path / "new/shop.db#shop")) == 3


def test_missing_driver_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "adbc_driver_sqlite.dbapi", None)
    with pytest.raises(wb.WorkbenchError, match=r"\[databases\]"):
        wb.write(PEOPLE, tmp_path / "shop.db")
