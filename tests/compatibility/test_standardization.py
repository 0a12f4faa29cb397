"""A project that 0.1.0 wrote survives changes of standardisation. Never regenerate it."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import workbench as wb
from tests.project.helpers import get_entity_ids, make_people
from workbench.project import incremental, transaction
from workbench.records import values

STORED_DIRECTORY = Path(__file__).with_name("standardization_1")


@pytest.fixture
def project(tmp_path):
    return wb.Project(shutil.copytree(STORED_DIRECTORY / "project", tmp_path / "project"))


def assert_ids_and_weights_are_kept(project):
    crosswalk = project.crosswalk.query("source == 'crm'")
    for name, actual in ("crosswalk", crosswalk), ("weights", project.model.weights):
        expected = pd.read_parquet(STORED_DIRECTORY / f"{name}.parquet")
        pd.testing.assert_frame_equal(actual, expected, check_dtype=False)


def test_unrelated_import_keeps_ids_and_weights(project):
    assert_ids_and_weights_are_kept(project)
    project.add(pd.DataFrame({"name": ["Zebulon Quackenbush"]}), source="web")
    assert_ids_and_weights_are_kept(wb.Project(project.folder))
    project.undo()
    assert_ids_and_weights_are_kept(project)


def test_later_imports_find_stored_records(project):
    for start in 0, 60:
        copies = project.table.loc["crm"][start : start + 25].reset_index()
        expected = [project.entity_of(("crm", source_id)) for source_id in copies["source_id"]]
        added = wb.Project(project.folder).add(copies, source=f"web{start}", id="source_id")
        assert added.rows["entity_id"].tolist() == expected
    assert_ids_and_weights_are_kept(project)


def test_keys_and_frequencies_of_other_version_are_rebuilt(tmp_path, monkeypatch):
    table, hash_values = make_people(600), values.hash_strings
    with monkeypatch.context() as patch:
        patch.setattr(values, "hash_strings", lambda texts: hash_values(texts) * 3)
        for module in transaction, incremental:
            patch.setattr(module, "KEY_VERSION", "0.0.1")
        wb.Project(tmp_path).add(table, source="crm", id="id")
    project = wb.Project(tmp_path)
    expected_entities, old_model = get_entity_ids(project), project.model
    copies = table.dropna()[:20]
    added = project.add(copies, source="web", id="id")
    assert added.rows["entity_id"].tolist() == [
        expected_entities["crm", source_id] for source_id in copies["id"]
    ]
    assert expected_entities.items() <= get_entity_ids(project).items()
    assert project.model.weights.equals(old_model.weights)
    old_hashes, new_hashes = (
        {value for field in model.frequencies for value in field.values.frequent_entries[0]}
        for model in (old_model, project.model)
    )
    assert new_hashes and new_hashes != old_hashes
