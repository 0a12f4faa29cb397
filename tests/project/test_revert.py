"""Reverting one change after later ones, and what an import does to existing records."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import workbench as wb
from tests.project.helpers import (
    get_entity_ids,
    make_bridged_records,
    make_people,
    snapshot_project,
    to_partition,
)

PEOPLE = make_people(160)


@pytest.fixture
def project(tmp_path):
    project = wb.Project(tmp_path / "project")
    project.add(PEOPLE[:120], source="crm", id="id")
    return project


def make_unrelated_change(project):
    project.pin(project.entity_of(("crm", PEOPLE.id[119])), "city", f"Pinned {project.version}")


def list_singletons(project):
    return project.labels.drop_duplicates(keep=False).index.tolist()


@pytest.mark.parametrize("replace", [False, True])
def test_reverted_import_restores_rows_ids_and_model_after_later_work(project, replace):
    make_unrelated_change(project)
    before, model = snapshot_project(project), project.model.to_dict()
    wrong = PEOPLE[40:].assign(last_name="Smith", phone="555-0100", extra="x")
    version = project.add(wrong, source="crm", replace=replace).version
    project.set_golden_rules({"city": "longest"})
    project = wb.Project(project.folder)
    project.revert(version)
    after = snapshot_project(project)
    assert after["entities"] == before["entities"] and after["pins"] == before["pins"]
    assert project.table.sort_index().fillna("").to_dict("split") == before["rows"]
    assert project.model.to_dict() == model and project.golden_rules
    assert project.imports.version.tolist() == [1]
    assert not set(project.forwarding.entity_id) & set(project.labels)


def test_reverted_import_restores_held_pairs(project):
    records = make_bridged_records()
    project.add(records[:2], source="crm")
    project.add(records[2:], source="crm")
    entity_ids, ambiguous = get_entity_ids(project), project.ambiguous
    version = project.add(records.assign(first_name="Zed", zip="00000"), source="crm").version
    make_unrelated_change(project)
    project.revert(version)
    assert get_entity_ids(project) == entity_ids
    assert len(ambiguous) and project.ambiguous.equals(ambiguous)


def test_reverted_import_keeps_what_a_later_import_confirmed(project):
    edited = PEOPLE[:10].assign(city="Ely")
    version = project.add(edited, source="crm").version
    project.add(pd.concat([edited[:5], PEOPLE[120:125]]), source="crm")
    revert_version = project.revert(version).version
    assert (project.table.city == "Ely").sum() == 5 and len(project) == 125
    make_unrelated_change(project)
    project.revert(revert_version)
    assert (project.table.city == "Ely").sum() == 10


def test_first_import_and_removal_can_be_reverted(project):
    project.add(PEOPLE[120:], source="web", id="id")
    entity_ids = get_entity_ids(project)
    version = project.remove("web").version
    make_unrelated_change(project)
    project.revert(version)
    assert get_entity_ids(project) == entity_ids
    project.revert(1)
    assert project.sources.source.tolist() == ["web"] and len(project.matches.table) == 40


def test_imports_of_format_1_can_be_reverted(tmp_path):
    stored = Path(__file__).with_name("stored_1") / "project"
    for version in wb.Project(shutil.copytree(stored, tmp_path / "list")).imports.version:
        project = wb.Project(shutil.copytree(stored, tmp_path / str(version)))
        table = project.table.sort_index()
        revert_version = project.revert(version).version
        if project.history.action.iloc[-1] == "revert":
            project.set_golden_rules(None)
            project.revert(revert_version)
            assert project.table.sort_index().equals(table)


def test_merge_is_reverted_with_its_ids_after_a_commit(project):
    entity_ids, (first, second, *_) = get_entity_ids(project), list_singletons(project)
    version = project.merge([entity_ids[first], entity_ids[second]]).version
    project.commit(threshold=0.50001)
    assert project.revert(version).split == 1
    assert get_entity_ids(project) == entity_ids and project.forwarding.empty
    assert project.threshold == 0.50001
    with pytest.raises(wb.WorkbenchError, match="not in force"):
        project.revert(version)


def test_review_undo_after_restart_restores_ids_and_earlier_verdict(project):
    entity_ids, (first, second, *_) = get_entity_ids(project), list_singletons(project)
    project.review().answer(first, second, "same")
    merged_ids = get_entity_ids(project)
    project.review().answer(first, second, "different")
    make_unrelated_change(project)
    wb.Project(project.folder).review().undo()
    assert project.decisions.verdict(first, second) == "same"
    assert get_entity_ids(project) == merged_ids
    wb.Project(project.folder).review().undo()
    assert not project.decisions.answers and get_entity_ids(project) == entity_ids
    assert not set(project.forwarding.entity_id) & set(project.labels)


def test_overridden_change_is_not_reverted(project):
    version = project.commit(threshold=0.9).version
    project.commit(threshold=0.8)
    with pytest.raises(wb.WorkbenchError, match="Later changes have replaced"):
        project.revert(version)


@pytest.mark.parametrize("split_count", [1, 2])
def test_overruled_split_keeps_the_rest_of_a_merge_together(project, split_count):
    records = sorted(list_singletons(project)[:5])
    project.merge([project.entity_of(record) for record in records])
    project.split(records[:split_count], overrule=True)
    expected = {frozenset(records[:split_count]), frozenset(records[split_count:])}
    assert to_partition(project.labels[records]) == expected


def test_file_with_fewer_columns_keeps_the_others(project):
    table = project.table
    fixes = [{"checks": "Town: city <> ''", "fixes": "Town: phone := 'none'"}]
    project.revise("crm", fixes=fixes)
    result = project.add(PEOPLE[:30][["id", "last_name"]].assign(phone="1"), source="crm")
    assert result.summary.updated > 20 and result.blanked.empty
    assert project.table.drop(columns="phone").sort_index().equals(table.drop(columns="phone"))
    assert (project.table.phone == "none").sum() == table.city.isna().sum()


def test_preview_lists_every_changed_id_and_blanked_value(project):
    before, table = project.labels, PEOPLE[:100].copy()
    table.loc[:30, ["first_name", "last_name", "birth_date", "email"]] = table.loc[
        40:70, ["first_name", "last_name", "birth_date", "email"]
    ].to_numpy()
    table.loc[:9, "city"] = None
    preview = project.preview(table, source="crm", replace=True)
    result = project.add(table, source="crm", replace=True)
    after = project.labels.reindex(before.index)
    changes = preview.id_changes.set_index(["source", "source_id"])
    is_ended = ~before.isin(before[after.notna()])
    assert set(changes.index) == set(before.index[(after.notna() & (after != before)) | is_ended])
    assert {"split", "retired"} <= set(changes.change)
    assert changes.after[changes.change == "split"].isna().all()
    blanked = preview.blanked.query("column == 'city'")
    assert blanked.value.tolist() == PEOPLE.city[:10].dropna().tolist()
    assert {"entity_ids_changed", "values_blanked"} <= {note.code for note in result.diagnostics}


@pytest.mark.parametrize(
    "settings",
    [
        {"scorer": wb.Points(columns=["first_name", "last_name", "email"]), "threshold": 2},
        {"scorer": "similarity"},
        {"clusterer": "transitive", "threshold": 0.01},
        {"ignore": ["Smith"], "exclude": ["phone"], "comparisons": {"zip": "jaro_winkler"}},
    ],
)
def test_project_matches_under_every_setting_of_dedupe(tmp_path, settings):
    wb.write(PEOPLE[:120], first := tmp_path / "first.csv")
    wb.write(PEOPLE[120:], second := tmp_path / "second.csv")
    project = wb.Project(tmp_path / "project")
    project.add(first, id="id")
    project.commit(**settings)
    assert to_partition(project.labels) == to_partition(wb.dedupe(project.table, **settings).labels)
    project = wb.Project(project.folder)
    project.add(second, id="id")
    assert to_partition(project.labels) == to_partition(project.matches.labels)
    project.recipe.save(tmp_path / "recipe.toml")
    replayed = wb.Recipe.load(tmp_path / "recipe.toml").run()
    assert to_partition(replayed.labels) == to_partition(project.labels)
