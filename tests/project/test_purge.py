"""`Project.purge` erases a removed source from disk and changes nothing else."""

import pandas as pd
import pyarrow.parquet as pq
import pytest

import workbench as wb
from tests.project.helpers import get_entity_ids, make_people, read_files, snapshot_project
from workbench.project.storage.table_directory import TableDirectory

SECRET = "Xyzzy"


@pytest.fixture
def project(tmp_path):
    project, table = wb.Project(tmp_path), make_people()
    project.add(table[:80], source="crm", id="id")
    web = table[80:100].assign(id=lambda rows: SECRET + rows["id"], city=SECRET)
    first_id, second_id = web["id"][:2]
    project.add(pd.concat([web, web[:1].assign(id=None)]), source="web", id="id", skip_bad_ids=True)
    project.add(web.assign(city=SECRET * 2), source="web")
    project.undo()
    project.add(table[100:], source="shop", id="id")
    project.pin(project.entity_of(("web", first_id)), "city", SECRET)
    project.unpin(project.entity_of(("web", first_id)), "city")
    project.together(("web", second_id), ("crm", table["id"][0]))
    project.undo()
    project.redo()
    project.merge([2, 3])
    project.pin(2, "city", "Ely")
    project.commit(retrain=True)
    project.remove("web")
    return project


def find_files_with_secret(directory):
    return [
        path.name
        for path, content in read_files(directory).items()
        if SECRET.encode() in content
        or (path.suffix == ".parquet" and SECRET in str(pq.read_table(path).to_pydict()))
    ]


def test_purge_erases_source_and_keeps_everything_else(project):
    expected, other_session = snapshot_project(project), wb.Project(project.folder)
    expected_answers = [
        answer for answer in expected.pop("decisions").answers if SECRET not in str(answer)
    ]
    expected_changes = project.compare(2)
    assert find_files_with_secret(project.folder)
    project.purge("web")
    assert not find_files_with_secret(project.folder)
    for session in project, other_session, wb.Project(project.folder):
        actual = snapshot_project(session)
        assert list(actual.pop("decisions").answers) == expected_answers
        assert actual == expected
        assert session.compare(2).equals(expected_changes)
        assert SECRET not in session.history.to_csv()
    for path in project.folder.glob("tables/*-keys-*"):
        assert not set(pq.read_table(path)["row"].to_pylist()) & set(range(80, 100))
    assert other_session.add(make_people().dropna()[:3], source="web", id="id").summary.matched == 3
    assert expected["entities"].items() <= get_entity_ids(project).items()


def test_purge_cannot_be_undone(project):
    project.purge("web")
    with pytest.raises(wb.WorkbenchError, match="is a purge"):
        project.undo()


@pytest.mark.parametrize(("source", "message"), [("crm", "in use"), ("wbe", "never had")])
def test_purge_refuses_source_that_was_not_removed(project, source, message):
    expected = read_files(project.folder)
    with pytest.raises(wb.WorkbenchError, match=message):
        project.purge(source)
    assert read_files(project.folder) == expected


def test_second_purge_completes_interrupted_one(project, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    expected = get_entity_ids(project)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TableDirectory, "record_commit", raise_interrupt)
        project.purge("web")
    wb.Project(project.folder).purge("web")
    assert not find_files_with_secret(project.folder)
    assert get_entity_ids(project) == expected


def test_command_purges_source_only_after_confirmation(cli, tmp_path):
    project = wb.Project(tmp_path / "list")
    project.add(make_people(30), source="web", id="id")
    assert cli("purge", "list", "web", input="n\n").returncode and len(project) == 30
    assert "Purged" in cli("purge", "list", "web", "--yes").stdout and not len(project)
    assert "not a project" in cli("purge", "lost", "web").stderr
