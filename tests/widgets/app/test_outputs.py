"""The screen, the copied code and the names of rows, in the app."""

import pytest

import workbench as wb
from tests.widgets.app.helpers import create_workbench, go_to_step, split_cluster
from tests.widgets.helpers import run_copied_code
from workbench.workspace import jobs

PEOPLE = wb.datasets.people(260).drop(columns="entity")


@pytest.fixture
def app(tmp_path):
    table = PEOPLE[:200].drop(columns="id").assign(source=["web", "shop"] * 100)
    (tmp_path / "may.csv").write_text("Customers\n\n" + table.to_csv(index=False))
    return create_workbench(tmp_path / "may.csv", folder=tmp_path)


def run_durable_code(panel):
    assert "pickle" not in panel.code
    return run_copied_code(panel)


def test_copied_code_of_each_step_gives_its_result(app):
    assert run_durable_code(go_to_step(app, "Load"))["table"].equals(app.panel.table)
    editor = go_to_step(app, "Fix")
    editor.add("Up: city = Upper(city)", "Up: city := Upper(city)")
    editor.apply_fixes()
    assert run_durable_code(editor)["fixed"].equals(editor.table)
    dashboard = go_to_step(app, "Profile")
    assert run_durable_code(dashboard)["figures"].equals(dashboard.profile.table)

    match_step = go_to_step(app, "Match")
    split_cluster(app)
    match_step.tuner.slider.value = 0.99
    assert run_durable_code(match_step)["matches"].labels.equals(match_step.matches.labels)
    search = go_to_step(app, "Search")
    search.query = {"last_name": PEOPLE.last_name[0]}
    namespace = run_durable_code(search)
    assert namespace["hits"].equals(search.hits)
    assert namespace["matches"].labels.equals(app.matches.labels)
    assert run_durable_code(go_to_step(app, "Master"))["masters"].equals(app.project.masters)

    builder = go_to_step(app, "Directive")
    builder.text.value = "last_name%1;zip;source_2"
    copied_matches = run_durable_code(builder)["matches"]
    builder.actions.children[-1].click()
    assert copied_matches.labels.equals(app.matches.labels)

    match_step = go_to_step(app, "Match")
    match_step.scoring.value = True
    jobs.wait()
    match_step.tuner.fields.points["last_name"].value = 0.5
    assert run_durable_code(match_step)["matches"].labels.equals(match_step.matches.labels)


def test_records_without_ids_are_named_by_file_and_row(app, tmp_path):
    def search_row_name(row):
        search = go_to_step(app, "Search")
        search.query = PEOPLE.loc[row, ["first_name", "last_name", "updated"]].to_dict()
        jobs.wait()
        return search.results.page["labels"][0]

    assert search_row_name(7) == "11"
    wb.write(PEOPLE[200:].drop(columns="id"), tmp_path / "june.csv")
    app.project.add(tmp_path / "june.csv", source="may")
    go_to_step(app, "Match")
    assert (search_row_name(7), search_row_name(203)) == ("may.csv · Row 11", "june.csv · Row 5")
    editor = go_to_step(app, "Fix")
    editor.checks = "None: FALSE"
    jobs.wait()
    assert editor.preview_view.failures.table.page["labels"][0] == "1"


def test_uncertain_match_leads_to_review(tmp_path):
    app = create_workbench(wb.datasets.people(1200)[["last_name", "city"]], folder=tmp_path)
    app.panel.run_banner_action("Go to Review")
    jobs.wait()
    assert app.step_bar.value == "Review"
