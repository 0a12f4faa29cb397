"""A project matches a full name or address in one source with its parts in another."""

import pandas as pd
import pytest

import workbench as wb


@pytest.fixture(scope="module")
def tables():
    people = wb.datasets.people(300).drop_duplicates("entity")
    parts = people[["first_name", "last_name", "city", "address"]].dropna()
    parts = parts.drop_duplicates(["first_name", "last_name"])
    whole = pd.DataFrame({"name": parts.first_name + " " + parts.last_name}).join(parts.iloc[:, 2:])
    return {"parts": parts, "whole": whole}


@pytest.fixture(params=[("whole", "parts"), ("parts", "whole")], ids="-".join)
def sources(request):
    return request.param


def get_shared_count(project):
    return project.overlap.loc["whole", "parts"]


def test_parts_fill_the_whole_in_either_order(tables, sources, tmp_path):
    project = wb.Project(tmp_path / "project")
    for name in sources:
        wb.write(tables[name], tmp_path / f"{name}.csv")
        report = project.add(tmp_path / f"{name}.csv")
    assert "Joined 'first_name' + 'last_name' to fill 'name'." in report.notes
    project = wb.Project(project.folder)
    assert get_shared_count(project) >= 0.95 * len(tables["whole"])
    assert project.table.loc["parts", "name"].tolist() == tables["whole"].name.tolist()
    assert project.recipe.run().labels.nunique() == project.labels.nunique()
    assert project.add(tmp_path / "parts.csv").summary["unchanged"] == len(tables["parts"])


def test_small_imports_are_joined_and_can_be_undone(tables, sources, tmp_path):
    first, second = sources
    project = wb.Project(tmp_path)
    project.add(tables[first], source=first)
    labels, roles = project.labels, project.roles
    project.add(tables[second][:20], source=second)
    assert get_shared_count(project) == 20
    project.add(tables[second][20:23], source=second)
    assert get_shared_count(project) == 23
    project.undo()
    project.undo()
    assert project.labels.equals(labels) and project.roles == roles


def test_project_still_matches_after_the_second_source_is_removed(tables, sources, tmp_path):
    project = wb.Project(tmp_path)
    for name in sources:
        project.add(tables[name], source=name)
    project.remove(sources[1])
    assert list(project.table) == list(tables[sources[0]])
    assert project.add(tables[sources[0]][:5], source="later").summary["matched"] == 5
    project.commit(retrain=True)
    assert project.overlap.loc["later", sources[0]] == 5


def test_joined_column_that_fields_omit_is_reported(tables, tmp_path):
    project = wb.Project(tmp_path)
    project.add(tables["parts"], source="parts", fields=["first_name", "last_name", "city"])
    notes = project.add(tables["whole"], source="whole").notes
    assert any("the model does not compare it" in note for note in notes)


def test_source_is_joined_again_after_its_import_was_reverted(tables, sources, tmp_path):
    first, second = sources
    project = wb.Project(tmp_path)
    project.add(tables[first], source=first)
    labels = project.labels
    project.revert(project.add(tables[second][:20], source=second).version)
    assert project.labels.equals(labels)
    notes = project.add(tables[second][:20], source=second).notes
    assert get_shared_count(project) == 20 and any("Joined" in note for note in notes)
