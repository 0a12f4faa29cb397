"""Databases in commands, recipes and projects, and the secrecy of passwords."""

import traceback
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

import workbench as wb
from tests.browser import find_free_port
from workbench.io.databases.connection import list_tables
from workbench.io.databases.location import get_connection_url

SECRET = "hunter2"


@pytest.fixture
def people(database, monkeypatch):
    """The `database` with a table of people. The password is also in the environment."""
    if password := urlsplit(database).password:
        monkeypatch.setenv("PGPASSWORD", unquote(password))
    wb.write(wb.datasets.people(80).drop(columns="entity", errors="ignore"), f"{database}#people")
    return database


def assert_password_is_absent(database, directory):
    if password := urlsplit(database).password:
        files = [path for path in directory.rglob("*") if path.is_file()]
        assert files and not [path for path in files if password.encode() in path.read_bytes()]


def test_recipe_replays_a_query_and_exports_tables(people, tmp_path):
    placeholder = "$1" if people.startswith("postgresql") else "?"
    query = f"SELECT * FROM people LIMIT {placeholder}"
    matches = wb.dedupe(wb.Database(people, query=query, parameters=[50]))
    recipe = wb.Recipe.load(matches.recipe.save(tmp_path / "recipes/run.toml"))
    replayed = recipe.run()
    assert replayed.labelled.equals(matches.labelled)
    assert [len(recipe.run(table).table) for table in (people, f"{people}#people")] == [50, 80]
    recipe.export(replayed, f"{people}#out")
    assert len(wb.read(people, table="out_masters")) == matches.labelled["cluster_id"].nunique()
    with pytest.raises(wb.WorkbenchError, match="is an input"):
        replayed.export(wb.Database(people, "people", replace=True))
    wb.write(matches.labelled, tmp_path / "rows.parquet")
    assert_password_is_absent(people, tmp_path)


def test_tables_of_one_database_are_separate_sources(people, tmp_path):
    wb.write(wb.read(people).head(20), f"{people}#leads")
    matches = wb.dedupe([f"{people}#people", f"{people}#leads"])
    replayed = wb.Recipe.load(matches.recipe.save(tmp_path / "run.toml")).run()
    assert replayed.labels.index.unique(0).tolist() == ["people", "leads"]
    with pytest.raises(wb.WorkbenchError, match="is an input"):
        replayed.export(wb.Database(people, "leads", replace=True))
    assert_password_is_absent(people, tmp_path)


def test_project_imports_a_table_and_exports_beside_it(people, tmp_path):
    wb.Project(tmp_path / "project").add(f"{people}#people")
    project = wb.Project(tmp_path / "project")
    assert set(project.crosswalk["source"]) == {"people"}
    project.export(f"{people}#master")
    assert len(wb.read(people, table="master_crosswalk")) == 80
    with pytest.raises(wb.WorkbenchError, match="is an input"):
        project.export(wb.Database(people, "people", replace=True))
    with pytest.raises(wb.WorkbenchError, match="log of a project"):
        project.export(tmp_path / "project/project.sqlite")
    assert len(wb.Recipe.load(project.recipe.save(tmp_path / "run.toml")).run().table) == 80
    assert_password_is_absent(people, tmp_path)


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_commands_read_and_write_tables(people, cli):
    arguments = "dedupe", f"{people}#people", "-o", f"{people}#rows", "--golden", f"{people}#golden"
    results = [cli(*arguments), cli(*arguments), cli("--replace-tables", *arguments)]
    assert [result.returncode for result in results] == [0, 2, 0]
    assert "--replace-tables" in results[1].stderr and not results[1].stdout
    assert list_tables(wb.Database(people)) == ["golden", "people", "rows"]
    password = urlsplit(people).password or SECRET
    assert not any(password in result.stdout + result.stderr for result in results)


def test_command_passes_a_query_unchanged(cli, tmp_path):
    wb.write(wb.datasets.people(3), tmp_path / "shop.db")
    query = "SELECT 'http://a/./b' AS site FROM shop"
    assert cli("values", f"shop.db#{query}", "site", "-o", "shop.db#sites").returncode == 0
    assert set(wb.read(tmp_path / "shop.db#sites")["site"]) == {"http://a/./b"}


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://ann:{secret}@{host}/db#t",
        "postgresql+psycopg://ann:a@{secret}%zz@{host}/db#t",
        "postgresql://{host}/db?user=ann&password={secret}&sslpassword={secret}#t",
        "postgresql://ann:a/{secret}@{host}/db",
        "postgresql://ann:{secret}#a@{host}/db",
        "postgresql://127.0.0.1:{port}#{secret}@{host}/db",
        "postgresql://127.0.0.1:{port}?{secret}@{host}/db",
        "postgresql://ann:{secret}@{host}/db?nonsense=1#t",
        "mysql://ann:{secret}@{host}/db",
        "host=127.0.0.1 password={secret} dbname=db",
    ],
)
def test_errors_never_show_a_password(template, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    port = find_free_port()
    url = template.format(secret=SECRET, host=f"127.0.0.1:{port}", port=port)
    table = wb.datasets.people(3)
    for location in url, Path(url):
        for action in wb.read, wb.Project, lambda path: wb.write(table, path):
            with pytest.raises(wb.WorkbenchError) as error:
                action(location)
            assert SECRET not in "".join(traceback.format_exception(error.value))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("load", [wb.Recipe.load, wb.load_index])
def test_url_in_place_of_a_stored_file_is_redacted(load):
    with pytest.raises(wb.WorkbenchError) as error:
        load(f"postgresql://ann:{SECRET}@127.0.0.1/db")
    assert SECRET not in str(error.value)


def test_command_never_shows_the_password_of_an_invalid_url(cli):
    result = cli("profile", f"postgresql://ann:a/{SECRET}@127.0.0.1/db")
    assert result.returncode == 2 and "%2F" in result.stderr and SECRET not in result.stderr


def test_only_the_driver_receives_the_password():
    database = wb.Database("postgres://ann:p@ss%2F w@db.example:5433/shop?sslmode=require", "t")
    assert repr(database) == "Database('postgresql://ann@db.example:5433/shop?sslmode=require#t')"
    assert get_connection_url(database).endswith("?sslmode=require&password=p%40ss/%20w")


def test_wrong_or_missing_password_is_explained(postgresql_url, monkeypatch, tmp_path):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "none"))
    with pytest.raises(wb.WorkbenchError, match="PGPASSWORD"):
        wb.read(wb.Database(postgresql_url).address)
    with pytest.raises(wb.WorkbenchError, match="authentication failed") as error:
        wb.read(postgresql_url.replace(urlsplit(postgresql_url).password, SECRET))
    assert SECRET not in str(error.value)


def test_recipe_with_a_password_is_refused(tmp_path):
    text = f'format = 1\n[[input]]\npath = "postgresql://ann:{SECRET}@127.0.0.1/db#t"\n'
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(wb.WorkbenchError, match="PGPASSWORD") as error:
        wb.Recipe.load(tmp_path / "run.toml")
    assert SECRET not in str(error.value)
