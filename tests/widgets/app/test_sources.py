"""The Sources and History steps, and the other steps on a project of several imports."""

import re

import pandas as pd
import pytest

import workbench as wb
from tests.project.helpers import get_entity_ids, make_people, snapshot_project, to_partition
from tests.widgets.app.helpers import create_workbench, go_to_step, split_cluster
from tests.workspace.helpers import write_file
from workbench.clustering.decisions import Answer
from workbench.workspace import jobs

pytestmark = pytest.mark.slow

PEOPLE = make_people(200)


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return create_workbench(write_file(PEOPLE[:150], tmp_path / "crm.csv"))


def click(button):
    button.click()
    jobs.wait()


def select_row(table, label):
    table.handle_message({"event": "select", "rows": [table.frame.index.get_loc(label)]})


def preview_table(app, table, name):
    write_file(table, app.root_directory.root / name)
    view = go_to_step(app, "Sources").add_file_view
    view.load_step.picker.select_path(name)
    jobs.wait()
    return view


def test_import_is_taken_back_after_later_work_and_restart(app):
    entity_ids = get_entity_ids(app.project)
    view = preview_table(app, PEOPLE[100:].assign(city=None), "next month.csv")
    assert (view.source_dropdown.value, view.id_dropdown.value) == ("crm", "id")
    assert len(view.blanked_table.frame) == PEOPLE.city[100:150].count()
    click(view.add_button)
    assert "Blank cells replace" in app.panel.header.banner["text"]
    app.project.pin(entity_ids["crm", PEOPLE.id[0]], "city", "Ely")

    app = create_workbench()
    select_row(app.panel.imports, 2)
    click(app.panel.revert_button)
    assert "Took back change 2" in app.header.banner["text"]
    assert get_entity_ids(app.project) == entity_ids and len(app.project.pins) == 1
    click(go_to_step(app, "History").undo_button)
    assert len(app.project) == 200
    click(app.panel.redo_button)
    assert get_entity_ids(app.project) == entity_ids
    assert app.panel.changes.frame.status.tolist() == [
        "in force",
        "in force",
        "taken back",
        "in force",
    ]


def test_every_step_opens_on_several_sources_and_on_none(app):
    click(
        preview_table(
            app, PEOPLE[150:].rename(columns={"last_name": "Surname"}), "web.csv"
        ).add_button
    )
    for step in app.steps:
        go_to_step(app, step)
    assert len(go_to_step(app, "Profile").profile._profiled_table.table) == 200
    go_to_step(app, "Fix")
    app.source_menu.value = "web"
    jobs.wait()
    app.panel.add("Upper: Surname = Upper(Surname)", "Upper: Surname := Upper(Surname)")
    jobs.wait()
    click(app.panel.apply_button)
    assert app.project.table.last_name["web"].dropna().str.isupper().all()

    for source in "crm", "web":
        select_row(go_to_step(app, "Sources").sources, source)
        click(app.panel.remove_button)
    app.step_bar.value = "Match"
    jobs.wait()
    app.run_banner_action("Go to Sources")
    jobs.wait()
    select_row(app.panel.sources, "crm")
    click(app.panel.purge_button)
    app.panel.run_banner_action("Erase for good")
    jobs.wait()
    assert app.panel.sources.frame.index.tolist() == ["web"]
    click(
        preview_table(
            app, wb.datasets.organizations(50).drop(columns="entity"), "firms.csv"
        ).add_button
    )
    assert "organization" in go_to_step(app, "Match").matches.roles.values()


@pytest.mark.parametrize("step", ["Review", "Master", "Search"])
def test_tuned_points_feed_later_steps(app, step):
    app.panel.scoring.value = True
    jobs.wait()
    app.panel.tuner.fields.points["last_name"].value = 4
    go_to_step(app, step)  # The points are still being applied.
    displayed = app.steps["Match"].panel.matches
    assert displayed.run.scorer.points_rule.points["last_name"] == 4
    assert to_partition(app.project.labels) == to_partition(displayed.labels)
    assert app.project.threshold == displayed.threshold and "follows" in app.header.banner["text"]


def test_correction_is_undone_after_keeping_a_threshold(app):
    entity_ids = get_entity_ids(app.project)
    split_cluster(app)
    jobs.wait()
    app.panel.tuner.slider.value = 0.50001
    click(app.panel.keep_button)
    click(app.panel.explorer.undo_button)
    assert not app.panel.explorer.error and get_entity_ids(app.project) == entity_ids


def test_bad_ids_offer_a_button_and_stale_preview_is_repeated(app):
    view = preview_table(app, pd.concat([PEOPLE[100:], PEOPLE[-1:]]), "crm 2.csv")
    assert "repeated" in app.panel.error and "=" not in app.panel.error
    app.panel.run_banner_action("Set those rows aside")
    jobs.wait()
    wb.Project(app.project.folder).commit(threshold=0.9)
    before = snapshot_project(app.project)
    click(view.add_button)
    assert snapshot_project(app.project) == before
    click(view.add_button)
    assert (len(app.project), len(app.project.rejected)) == (199, 2)


def test_match_reports_rejected_lines_and_forgets_the_previous_file(app, tmp_path):
    app.panel.explorer.search.value = "smith"
    lines = (tmp_path / "crm.csv").read_text().splitlines()
    lines[5] += ",surplus,cells"
    (path := tmp_path / "broken.csv").write_text("\n".join(lines))
    app.open_source(path)
    jobs.wait()
    assert "broken.csv" in app.panel.read_notice.text and not app.panel.explorer.search.value
    click(app.panel.read_notice.buttons["See how it was read"])
    assert len(app.panel.lines.frame) == 1


def test_match_names_unread_sheets(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as writer:
        PEOPLE[:30].to_excel(writer, sheet_name="North", index=False)
        PEOPLE[30:60].to_excel(writer, sheet_name="South", index=False)
    assert "South" in create_workbench(path, folder=tmp_path).panel.read_notice.text


def test_link_answers_of_two_tabs_survive_restart(app, tmp_path):
    write_file(PEOPLE[100:], tmp_path / "other.csv")
    tabs = [app, create_workbench()]
    for tab in tabs:
        go_to_step(tab, "Link")
    for row, tab in enumerate(tabs):
        tab.panel.load_steps[1].picker.select_path("other.csv")
        jobs.wait()
        tab.panel.link([Answer(row, row, "different")])
        jobs.wait()
    version = app.project.version
    assert create_workbench().panel.answers == [(0, 0, "different"), (1, 1, "different")]
    go_to_step(app, "History")
    assert len(go_to_step(app, "Link").answers) == 2
    assert app.project.version == version


def test_golden_rule_menus_offer_later_sources_and_only_real_dates(app):
    click(preview_table(app, PEOPLE[150:175].rename(columns=str.upper), "web.csv").add_button)
    go_to_step(app, "Master").menus.select_option(1, "rule:ranked_sources")
    click(preview_table(app, PEOPLE[175:].rename(columns=str.title), "shop.csv").add_button)
    menus = go_to_step(app, "Master").menus
    assert menus.sources.frame.Source.tolist() == ["crm", "web", "shop"]

    undated = wb.widgets.GoldenRecords(PEOPLE.drop(columns="updated"))
    jobs.wait()
    with pytest.raises(wb.WorkbenchError, match="no row is the most recent"):
        undated.menus.select_option(1, "rule:most_recent")


def test_rows_without_ids_are_named_by_their_row_numbers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = PEOPLE.drop(columns="id").assign(amount=["see note"] + ["5"] * 199)
    app = create_workbench(write_file(table[:150], tmp_path / "crm.csv"))
    go_to_step(app, "Master")
    app.project.together(*app.project.table.index[:2])
    assert re.search(r"Row \d+", str(go_to_step(app, "History").changes.page))
    click(app.panel.undo_button)
    assert re.search(r"Row \d+ and Row \d+", app.header.banner["text"])

    totals = go_to_step(app, "Master").summaries.totals
    totals.column_dropdown.value = "amount"
    click(totals.add_button)
    assert "Row 2" in str(totals.skipped.page)

    view = preview_table(app, table[150:], "next.csv")
    assert view.id_dropdown.label == "None: go by content"
    rows_table = view.rows_table
    assert rows_table.page["rows"][0][0] == str(rows_table.frame.index[0] + 2)
