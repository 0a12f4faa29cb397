import pandas as pd
import pytest

import workbench as wb
from workbench.widgets.master.golden_records import PINNED_FILTER, GoldenRecords
from workbench.workspace import jobs

ROWS = pd.DataFrame(
    [
        ("Bob Quill", "1 Elm St", "Ely", "web", "2020-01-01"),
        ("Bob Quill", "1 Elm St", "Ely", "web", "2021-01-01"),
        ("Robert Quill", "9 Oak Rd", "Wye", "crm", "2024-01-01"),
        ("Zoe Marsh", "4 Bay Ln", "Rye", "crm", "2022-01-01"),
    ],
    columns=["name", "address", "city", "source", "updated"],
    index=list("abcd"),
)


@pytest.fixture(scope="module")
def matches():
    decisions = wb.Decisions().merge(["a", "b", "c"])
    return wb.dedupe(ROWS, fields=["name", "address", "city"], decisions=decisions)


def wait_for_jobs(widget):
    jobs.wait()
    assert not widget.error
    return widget


def select_rule(widget, column, choice):
    row_index = list(widget.menus.table.frame["Column"]).index(column)
    widget.menus.table.handle_message({"event": "menu", "row": row_index, "value": choice})
    wait_for_jobs(widget)


def find_quill_cluster(widget):
    return widget.masters.frame.iloc[0]


def test_dropdowns_set_survivorship_rules(matches):
    widget = wait_for_jobs(GoldenRecords(matches))
    assert (find_quill_cluster(widget)["name"], find_quill_cluster(widget).city) == (
        "Bob Quill",
        "Ely",
    )
    select_rule(widget, "name", "rule:longest")
    select_rule(widget, "address", "rule:most_recent")
    select_rule(widget, "city", "with:1")
    assert list(find_quill_cluster(widget)[:3]) == ["Robert Quill", "9 Oak Rd", "Wye"]
    assert widget.rules[-1] == {
        "columns": ["address", "city"],
        "rule": "most_recent",
        "by": "updated",
    }
    select_rule(widget, "city", "")
    select_rule(widget, "address", "rule")
    assert widget.rules == [{"columns": ["name"], "rule": "longest"}]


def test_sources_are_ranked_by_clicking(matches):
    widget = wait_for_jobs(GoldenRecords(matches))
    select_rule(widget, "city", "rule:ranked_sources")
    before = find_quill_cluster(widget).city
    widget.menus.sources.handle_message({"event": "cell", "row": 1, "column": 0})
    assert {before, find_quill_cluster(wait_for_jobs(widget)).city} == {"Ely", "Wye"}


def test_cell_shows_its_origin_and_can_be_pinned(matches):
    widget = wait_for_jobs(GoldenRecords(matches))
    assert widget.record.cells.page["rows"][0][2]["text"] in ("Row a", "Row b")
    assert list(widget.record.values.frame.value) == ["Bob Quill", "Robert Quill"]
    widget.record.values.handle_message({"event": "cell", "row": 1, "column": 0})
    widget.record.cells.handle_message({"event": "select", "rows": [2]})
    widget.record.value_input.value = "Ely Town"
    widget.record.pin_button.click()
    assert {"Robert Quill", "Ely Town"} <= set(wait_for_jobs(widget).table.to_numpy().ravel())
    exec(widget.code, namespace := {})
    pd.testing.assert_frame_equal(namespace["masters"], widget.table)
    restored = wait_for_jobs(GoldenRecords(matches, rules=widget.rules, pins=widget.pins))
    restored.filter_dropdown.value = PINNED_FILTER
    assert len(wait_for_jobs(restored).masters.frame) == 1
    widget.record.unpin_button.click()
    assert list(wait_for_jobs(widget).pins.values()) == ["Robert Quill"]


def test_search_matches_non_surviving_values(matches):
    widget = wait_for_jobs(GoldenRecords(matches))
    widget.search.value = "robert"
    assert list(wait_for_jobs(widget).masters.frame["name"]) == ["Bob Quill"]
    widget.search.value = "nobody"
    assert wait_for_jobs(widget).masters.frame.empty


def test_export_applies_rules_and_pins(matches, tmp_path):
    widget = wait_for_jobs(
        GoldenRecords(matches, rules={"name": "longest"}, pins={("a", "city"): "Pinned"})
    )
    widget.export(tmp_path / "out.xlsx")
    assert {"Robert Quill", "Pinned"} <= set(
        wb.read(tmp_path / "out.xlsx", sheet="masters").to_numpy().ravel()
    )


def test_project_persists_changes_and_imports_previewed_file(tmp_path):
    people = wb.datasets.people(400).drop(columns="entity")
    people[300:].rename(columns={"last_name": "Surname"}).to_csv(tmp_path / "may.csv", index=False)
    project = wb.Project(tmp_path / "list")
    project.add(people[:300], source="crm", id="id")
    widget = wait_for_jobs(GoldenRecords(project.matches, project, tmp_path))
    select_rule(widget, "first_name", "rule:longest")
    widget.record.value_input.value = "Ada"
    widget.record.pin_button.click()
    restored = wait_for_jobs(GoldenRecords(wb.Project(tmp_path / "list")))
    assert restored.rules == [{"columns": ["first_name"], "rule": "longest"}]
    assert restored.pins == {(widget.record.cluster, "first_name"): "Ada"}

    widget.add_file_view.load_step.picker.select_path("may.csv")
    preview = wait_for_jobs(widget).add_file_view.preview
    assert preview.summary.matched > 0
    assert preview.mapping["Surname"] == "last_name"
    assert len(project) == 300
    widget.add_file_view.add_button.click()
    assert len(wait_for_jobs(widget).matches.table) == len(project) == 400
    assert ("may", "P0301") in project.table.index
    exec(widget.code, namespace := {})
    assert namespace["masters"].equals(widget.table) and "may" in set(project.sources.source)
    widget.add_file_view.undo_button.click()
    assert len(wait_for_jobs(widget).matches.table) == len(project) == 300
