"""The Totals, Households and Overlap tabs, on a result and on a project."""

import pytest

import workbench as wb
from workbench.widgets.master.golden_records import GoldenRecords
from workbench.workspace import jobs


@pytest.fixture(params=["matches", "project"])
def widget(request, tmp_path):
    gifts = wb.datasets.donations(300).drop(columns="entity")
    sources = {"post": gifts[:200], "web": gifts[200:]}
    if request.param == "matches":
        return wait_for_jobs(GoldenRecords(wb.dedupe(sources)))
    project = wb.Project(tmp_path / "project")
    for name, table in sources.items():
        project.add(table, source=name, id="id")
    return wait_for_jobs(GoldenRecords(project))


def wait_for_jobs(widget):
    jobs.wait()
    assert not widget.error
    return widget


def add_total(widget, figure):
    widget.summaries.totals.figure_dropdown.value = figure
    widget.summaries.totals.add_button.click()
    wait_for_jobs(widget)


@pytest.mark.filterwarnings("ignore::workbench.utils.errors.WorkbenchWarning")
def test_totals_are_added_with_inferred_columns_and_removed(widget):
    view = widget.summaries.totals
    for figure in "Total", "Number of rows", "Last date":
        add_total(widget, figure)
    assert [(rule["rule"], rule.get("by")) for rule in widget.rules] == [
        ("sum", "amount"),
        ("count", None),
        ("largest", "gift_date"),
    ]
    assert view.results.frame.row_count.sum() == 300
    assert set(view.skipped.frame.value) == {"in kind"}
    view.name_input.value = "City"
    view.add_button.click()
    assert "no other column has" in widget.error
    widget.show_message()
    view.totals.handle_message({"event": "cell", "row": 0, "column": 2})
    assert list(wait_for_jobs(widget).table)[-3:] == ["amount", "row_count", "last_date"]


@pytest.mark.filterwarnings("ignore::workbench.utils.errors.WorkbenchWarning")
def test_households_follow_their_options_and_join_the_export(widget, tmp_path):
    view = widget.summaries.households
    add_total(widget, "Total")
    view.form_button.click()
    wait_for_jobs(widget)
    assert "total" in view.households.frame and len(view.members.frame) > 1
    view.date_dropdown.value = "city"
    assert "does not hold dates" in widget.error and view.date_dropdown.value == "auto"
    view.surnames_dropdown.value = 1
    wait_for_jobs(widget).export(tmp_path / "out.csv")
    assert len(wb.read(tmp_path / "out_households.csv")) == len(view.households.frame)
    namespace = {"matches": widget.matches}
    exec(widget.code, namespace)
    assert len(namespace["households"].table) == len(view.households.frame)
    view.drop_button.click()
    wait_for_jobs(widget).export(tmp_path / "plain.csv")
    assert not (tmp_path / "plain_households.csv").exists()


def test_source_is_declared_free_of_duplicates_and_released(widget):
    table = widget.summaries.overlap.sources
    duplicate_count = table.frame.duplicates["post"]
    for choice, expected in ("separate", 0), ("merge", duplicate_count):
        table.handle_message({"event": "menu", "row": 0, "value": choice})
        wait_for_jobs(widget)
        assert table.frame.duplicates["post"] == expected and duplicate_count


@pytest.mark.parametrize("name", ["ThresholdTuner", "ClusterExplorer", "ReviewQueue"])
def test_other_widgets_accept_a_result_of_several_sources(name, tmp_path):
    for source, table in wb.datasets.ledgers(300).items():
        wb.write(table.drop(columns="entity"), tmp_path / f"{source}.csv")
    matches = wb.dedupe(sorted(tmp_path.glob("*.csv")))
    namespace = {"matches": matches}
    exec(wait_for_jobs(getattr(wb.widgets, name)(matches)).code, namespace)
    assert namespace["matches"].labels.equals(matches.labels)
