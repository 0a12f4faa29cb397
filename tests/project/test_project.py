import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.project.helpers import (
    get_entity_ids,
    make_bridged_records,
    make_people,
    read_files,
    snapshot_project,
    to_partition,
)
from workbench.clustering.decisions import ContradictionError


@pytest.fixture
def project(tmp_path):
    project = wb.Project(tmp_path / "project")
    project.add(make_people(), source="crm", id="id")
    return project


def get_largest_entity(project):
    entity = int(project.labels.value_counts().idxmax())
    return entity, sorted(project.members(entity).index)


def get_singletons(project):
    return project.labels.drop_duplicates(keep=False)


def test_first_import_equals_dedupe_and_does_not_mutate_input(tmp_path):
    table, project = make_people(), wb.Project(tmp_path)
    project.add(table, source="crm", id="id")
    assert table.equals(make_people())
    expected = wb.dedupe(table.set_index("id")).labels
    assert to_partition(project.labels.droplevel("source")) == to_partition(expected)
    assert list(project.masters) == ["entity_id", *table.columns.drop("id")]


def test_entity_ids_are_independent_of_row_order(project, tmp_path):
    shuffled_project = wb.Project(tmp_path / "other")
    shuffled_project.add(make_people().sample(frac=1, random_state=1), source="crm", id="id")
    assert get_entity_ids(shuffled_project) == get_entity_ids(project)


def test_preview_equals_add_and_writes_nothing(project):
    new_record = make_bridged_records()[2:]
    table, before = pd.concat([make_people()[:2], new_record]), read_files(project.folder)
    preview = project.preview(table, source="web", id="id")
    assert read_files(project.folder) == before
    assert preview.rows["status"].tolist() == ["matched", "matched", "new"]
    assert preview.rows["entity_id"].isna().tolist() == [False, False, True]
    added = project.add(table, source="web", id="id")
    assert added.rows["entity_id"].tolist() == project.labels["web"].tolist()
    assert project.imports["matched"].tolist() == [0, 2]


def test_changed_row_updates_record_and_replace_removes_absent_rows(project):
    table, before = make_people(), get_entity_ids(project)
    table.loc[0, "phone"] = "999-555-0101"
    assert project.add(table, source="crm").summary.updated == 1
    assert get_entity_ids(project) == before
    assert project.table.loc[("crm", table["id"][0]), "phone"] == "999-555-0101"
    assert project.add(table[:100], source="crm", replace=True).summary.removed == 20
    assert len(project) == 100


def test_rows_without_ids_get_content_ids(tmp_path):
    table, project = make_people().drop(columns="id").iloc[[*range(50), 0]], wb.Project(tmp_path)
    project.add(table, source="list")
    assert project.add(table[::-1], source="list").summary.unchanged == len(project) == 51


def test_bad_ids_raise_or_are_rejected(project):
    table = make_people()[:4].assign(id=["1", "1", None, "2"])
    with pytest.raises(wb.WorkbenchError, match=r"blank in 1 .* repeated"):
        project.add(table, source="web", id="id")
    project.add(table, source="web", id="id", skip_bad_ids=True)
    assert (len(project.rejected), project.labels["web"].index.tolist()) == (3, ["2"])


def test_source_keeps_inferred_mapping_and_fixes(project):
    table = make_people().rename(columns={"last_name": "Surname", "phone": "x", "city": "CITY"})
    fixes = [{"checks": "Up: CITY = Upper(CITY)", "fixes": "Up: CITY := Upper(CITY)"}]
    first = project.add(table[:30], source="web", id="id", columns={"x": "phone"}, fixes=fixes)
    assert {"Surname": "last_name", "x": "phone", "CITY": "city"}.items() <= first.mapping.items()
    second = project.add(table[30:40], source="web")
    assert second.mapping == first.mapping
    assert any("fixes" in note for note in second.notes)
    assert project.table.loc["web", "city"].dropna().str.isupper().all()


def test_different_file_with_same_name_is_rejected(project, tmp_path):
    for directory in "ab":
        wb.write(make_people()[:5], tmp_path / directory / "export.csv")
    assert project.add(tmp_path / "a" / "export.csv", id="id").summary.source == "export"
    with pytest.raises(wb.WorkbenchError, match="another file"):
        project.add(tmp_path / "b" / "export.csv", id="id")


def test_single_ambiguous_row_does_not_merge_entities(project):
    bridged, left, right = make_bridged_records(), ("crm", "one"), ("crm", "other")
    project.add(bridged[:2], source="crm")
    project.add(bridged[:2], source="copies", id="id")
    known_entities = project.entity_of(left), project.entity_of(right)
    report = project.add(bridged[2:], source="web", id="id")
    assert report.rows["status"].tolist() == ["ambiguous"]
    assert {report.rows["entity_id"][0], *report.rows["rivals"][0]} == set(known_entities)
    assert project.ambiguous["source_id"].tolist() == ["bridge"]
    project.commit(0.2)
    project.commit(retrain=True)
    assert (project.entity_of(left), project.entity_of(right)) == known_entities
    project.together(left, right)
    assert len(project.members(known_entities[0])) == 5
    assert project.ambiguous.empty


def test_merge_redirects_id_and_undo_restores_it(project):
    large_entity, singleton_entity = (
        get_largest_entity(project)[0],
        int(get_singletons(project).iloc[0]),
    )
    before, version = get_entity_ids(project), project.version
    assert project.merge([singleton_entity, large_entity]).merged == 1
    assert project.forwarding.to_numpy().tolist() == [[singleton_entity, large_entity]]
    assert project.compare(version).to_numpy().tolist() == [
        [singleton_entity, "merged", large_entity]
    ]
    project.undo()
    assert get_entity_ids(project) == before
    assert project.history["undone"].tolist() == [False, True, False]


def test_split_keeps_id_on_larger_part_and_never_reuses_ids(project):
    entity, records = get_largest_entity(project)
    project.split(records[1:])
    assert project.entity_of(records[1]) == entity
    first_split_id = project.entity_of(records[0])
    project.undo()
    project.split(records[1:2])
    assert project.entity_of(records[1]) > first_split_id > max(project.masters["entity_id"][:-1])


def test_move_reassigns_record(project):
    (entity, records), target = get_largest_entity(project), int(get_singletons(project).iloc[0])
    project.move(records[0], to=target)
    assert project.entity_of(records[0]) == target
    assert sorted(project.members(entity).index) == records[1:]


def test_contradiction_error_names_causes_and_changes_nothing(project):
    a, b, c = get_singletons(project).index[:3]
    project.decide([(a, b, "same"), (b, c, "same")])
    before = snapshot_project(project)
    with pytest.raises(ContradictionError) as error:
        project.apart(a, c)
    assert (len(error.value.contradicts), snapshot_project(project)) == (2, before)
    project.apart(a, c, overrule=True)
    assert project.entity_of(a) != project.entity_of(c)


def test_decisions_survive_source_removal(project):
    project.add(make_people()[:1], source="web", id="id")
    crm_record, web_record = (("crm", make_people()["id"][0]), ("web", make_people()["id"][0]))
    project.apart(crm_record, web_record)
    project.remove("web")
    project.add(make_people()[:1], source="web", id="id")
    assert project.entity_of(crm_record) != project.entity_of(web_record)


def test_standing_rules_apply_to_later_imports(project):
    project.set_rules(one_per="source", always="email")
    assert project.summary.largest == 1
    unique_emails = project.table["email"].dropna().drop_duplicates(keep=False).head(1)
    project.add(pd.DataFrame({"id": [7], "email": unique_emails.to_numpy()}), source="web", id="id")
    assert project.entity_of(("web", 7)) == project.entity_of(unique_emails.index[0])


def test_directive_applies_to_later_imports(tmp_path):
    table, project, rule = make_people(), wb.Project(tmp_path), {"directive": "&last_name;&zip"}
    project.add(table[:100], source="crm", id="id", fields=["first_name", "birth_date"], **rule)
    project.add(table[100:], source="crm")
    expected = wb.dedupe(table.set_index("id"), model=project.model, **rule).labels
    assert to_partition(project.labels["crm"]) == to_partition(expected)
    assert project.commit(directive="").merged > 0


def test_commit_accepts_model_and_can_be_undone(project, tmp_path):
    model = wb.dedupe(make_people(), fields=["last_name", "zip"]).model
    before = snapshot_project(project)
    project.commit(model=model)
    assert list(wb.Project(project.folder).roles) == ["last_name", "zip"]
    project.undo()
    assert snapshot_project(project) == before


def test_pins_and_golden_rules_persist_across_merge(project):
    large_entity, singleton_entity = (
        get_largest_entity(project)[0],
        int(get_singletons(project).iloc[0]),
    )
    project.pin(singleton_entity, "city", "Pinned")
    project.set_golden_rules({"first_name": "keep_all"})
    project.merge([large_entity, singleton_entity])
    master = wb.Project(project.folder).masters.set_index("entity_id").loc[large_entity]
    assert master["city"] == "Pinned"
    assert "; " in master["first_name"]
    project.unpin(large_entity, "city")
    assert not project.pins


@pytest.mark.parametrize("name", ["out.xlsx", "out.csv", "out.parquet"])
def test_export_writes_every_table(project, tmp_path, name):
    project.merge([1, 2])
    paths = project.export(tmp_path / name).paths
    sheets = ["masters", "crosswalk", "forwarding", "decisions", "rejected", "summary"]
    if name.endswith("xlsx"):
        tables = [wb.read(paths[0], sheet=sheet) for sheet in sheets]
    else:
        tables = list(map(wb.read, paths))
    expected_row_counts = [len(project.masters), 120, 1, len(project.decisions.answers), 0]
    assert list(map(len, tables[:5])) == expected_row_counts
    assert tables[1].astype(str).equals(project.crosswalk.astype(str))


def test_export_does_not_overwrite_inputs_or_store(project, tmp_path):
    wb.write(make_people()[:3], tmp_path / "web.csv")
    project.add(tmp_path / "web.csv", id="id")
    for path in tmp_path / "web.csv", project.folder / "tables" / "x.csv":
        with pytest.raises(wb.WorkbenchError, match="never overwritten"):
            project.export(path)


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv"])
def test_review_sheet_round_trip(project, tmp_path, name):
    project.add(make_people()[:3].assign(id=["007", "=1", "é"]), source="web", id="id")
    records, path = [("web", "007"), ("web", "=1"), ("web", "é")], tmp_path / name
    project.export_review(path, [records[:2], records[1:], records[::2]])
    sheet = pd.read_excel(path, engine="openpyxl") if name.endswith("xlsx") else pd.read_csv(path)
    wb.write(sheet.assign(**{sheet.columns[0]: [" Yes", "perhaps", None]}), path)
    with pytest.raises(wb.WorkbenchError, match="pair 2: 'perhaps'"):
        project.import_review(path)
    wb.write(sheet.assign(**{sheet.columns[0]: [" Yes", "different", None]})[::-1], path)
    project.import_review(path)
    assert [project.decisions.verdict(*records[index:][:2]) for index in (0, 1)] == [
        "same",
        "different",
    ]
    assert not project.import_review(path)


def test_default_review_sheet_starts_with_ambiguous_rows(project, tmp_path):
    for row_indices in np.split(np.arange(3), [2]):
        project.add(make_bridged_records().iloc[row_indices], source="crm")
    project.export_review(tmp_path / "sheet.csv")
    assert "bridge" in wb.read(tmp_path / "sheet.csv").iloc[0, -1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda project: project.add(make_people()), "needs a source name"),
        (lambda project: project.add(make_people(), source="x", id="idd"), "Did you mean 'id'"),
        (lambda project: project.add(make_people(), source="x", threshold=7), "from 0 to 1"),
        (lambda project: project.add(make_people(), source="x", fixes=["x"]), "no step"),
        (lambda project: project.together(("crn", 1), ("crn", 2)), "Did you mean 'crm'"),
        (lambda project: project.together(3, 4), "names no record"),
        (lambda project: project.merge([1, 10**6]), "no entity"),
        (lambda project: project.commit(), "nothing to commit"),
        (lambda project: project.set_rules(never="zipp"), "Did you mean 'zip'"),
        (
            lambda project: project.set_golden_rules({"zip": ("ranked_sources", ["crn"])}),
            "Did you mean 'crm'",
        ),
        (lambda project: project.redo(), "nothing to redo"),
    ],
)
def test_invalid_arguments_raise_and_change_nothing(project, call, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        call(project)
    assert project.version == 1


def test_golden_rule_survives_removal_of_ranked_source(project):
    project.add(make_people()[:3], source="web", id="id")
    project.set_golden_rules({"zip": ("ranked_sources", ["web"])})
    project.remove("web")
    assert len(project.masters) == project.summary.entities


@pytest.mark.parametrize("initial_row_count", [0, 1, 2])
def test_project_supports_tiny_and_empty_states(tmp_path, initial_row_count):
    project = wb.Project(tmp_path / "project")
    project.add(make_people()[:initial_row_count], source="crm", id="id")
    project.add(make_people(), source="crm")
    assert to_partition(project.labels["crm"]) == to_partition(
        wb.dedupe(make_people().set_index("id")).labels
    )
    project.remove("crm")
    assert project.export(tmp_path / "empty.xlsx").paths
    assert (len(project.masters), len(project.crosswalk)) == (0, 0)


def test_html_repr_escapes_user_text(tmp_path):
    project = wb.Project(tmp_path)
    report = project.add(
        make_people().assign(id=lambda table: "<i>" + table["id"]), source="<i>", id="id"
    )
    change = project.together(*project.table.index[:2])
    for result in project, report, change, project.recipe:
        assert "<i>" not in result._repr_html_()
