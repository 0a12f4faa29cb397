from urllib.parse import urlsplit

import pytest

import workbench as wb
from tests.widgets.app.helpers import create_workbench, go_to_step
from tests.widgets.helpers import capture_download
from workbench.workspace import jobs
from workbench.workspace.inputs.databases import build_server_database

PEOPLE = wb.datasets.people(60).drop(columns="entity").assign(city=["Oslo"] * 58 + ["OSLO", "Ulm"])


def click_button(button):
    button.click()
    jobs.wait()


def test_replacements_are_saved_in_the_project_and_shared_with_the_fix_step(tmp_path):
    wb.write(PEOPLE, tmp_path / "list.csv")
    app = create_workbench(tmp_path / "list.csv", folder=tmp_path)
    cleaner = go_to_step(app, "Values")
    cleaner.column_selector.value = "city"
    jobs.wait()
    click_button(cleaner.accept_button)
    click_button(cleaner.apply_button)

    restored = create_workbench(folder=tmp_path)
    assert restored.panel.column_selector.value == "city"
    assert set(restored.matches.table["city"]) == {"Oslo", "Ulm"}
    assert set(restored.project.recipe.run().table["city"]) == {"Oslo", "Ulm"}
    click_button(go_to_step(restored, "Fix").undo_button)
    assert not go_to_step(restored, "Values").steps
    assert set(restored.matches.table["city"]) == {"Oslo", "OSLO", "Ulm"}


def test_table_of_a_database_file_is_chosen_and_exported_as_a_database(tmp_path):
    for name, row_count in ("firms", 5), ("people", 60):
        wb.write(PEOPLE.head(row_count), f"{tmp_path}/shop.db#{name}")
    app = create_workbench(tmp_path / "shop.db", folder=tmp_path)
    reader = app.panel.picker.database_reader
    assert reader.table_selector.options == ("firms", "people")
    reader.table_selector.value = "people"
    click_button(reader.read_button)
    assert app.workspace.sources == ["people"]
    master = go_to_step(app, "Master")
    master.download_controls.format.value = "duckdb"
    name, content = capture_download(master, master.download_controls.button.click)
    (tmp_path / name).write_bytes(content)
    assert len(wb.read(tmp_path / name, table="crosswalk")) == 60


def test_server_is_read_and_written_without_storing_the_password(postgresql_url, tmp_path):
    wb.write(PEOPLE, f"{postgresql_url}#people")
    password, address = urlsplit(postgresql_url).password, wb.Database(postgresql_url).address
    app = create_workbench(f"{postgresql_url}#SELECT * FROM people LIMIT 9", folder=tmp_path)
    assert len(app.project) == 9
    reader = go_to_step(app, "Load").picker.database_reader
    reader.server.address.value = postgresql_url
    click_button(reader.connect_button)
    assert reader.server.address.value == address
    click_button(reader.read_button)

    master = go_to_step(app, "Master")
    master.download_controls.format.value = "postgresql"
    click_button(master.download_controls.button)
    writer = master.download_controls.database_writer
    writer.server.address.value, writer.server.password.value = address, password
    writer.table_name.value = "people"
    click_button(writer.write_button)
    assert "is an input" in writer._error.value and not writer.server.password.value
    writer.table_name.value = "master"
    click_button(writer.write_button)
    assert len(wb.read(postgresql_url, table="master_crosswalk")) == 60
    click_button(master.download_controls.button)
    click_button(writer.write_button)
    assert "tick Replace" in writer._error.value
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in files if password.encode() in path.read_bytes()]


@pytest.mark.parametrize("selection", ["people", "SELECT * FROM people LIMIT 40"])
def test_no_export_replaces_the_table_of_a_snapshot(selection, tmp_path):
    wb.write(PEOPLE, f"{tmp_path}/shop.db#people")
    app = create_workbench(f"{tmp_path}/shop.db#{selection}", folder=tmp_path)
    target = wb.Database(tmp_path / "shop.db", "people", replace=True)
    for import_count in 1, 2:
        app = create_workbench(folder=tmp_path)
        assert len(app.project.imports) == import_count
        for step in "Master", "Fix", "Values":
            _, write = go_to_step(app, step).download_controls._get_export()
            with pytest.raises(wb.WorkbenchError, match="is an input"):
                write(target)
        app.project.add(PEOPLE.tail(3).assign(city="Ely"), source=app.workspace.sources[0])
    assert wb.read(target).equals(PEOPLE)


def test_page_cannot_use_the_password_of_the_server(postgresql_url, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", urlsplit(postgresql_url).password)
    database = build_server_database(wb.Database(postgresql_url).address, "")
    with pytest.raises(wb.WorkbenchError, match="authentication failed"):
        wb.read(database)


@pytest.mark.parametrize(
    "address",
    [
        "shop.db",
        "sqlite:///shop.db",
        "postgresql://ann@/db",
        "postgresql://ann@%2Ftmp/db",
        "postgresql://ann@127.0.0.1/db?host=/tmp",
        "postgresql://ann@127.0.0.1/db?passfile=secrets",
    ],
)
def test_page_accepts_only_a_network_address(address):
    with pytest.raises(wb.WorkbenchError, match=r"Write the address|cannot be used"):
        build_server_database(address, "password")
