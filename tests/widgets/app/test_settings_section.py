"""Comparisons and standing rules in the Match step are changes of the project."""

import workbench as wb
from tests.widgets.app.helpers import create_workbench, go_to_step
from tests.widgets.test_match_settings import set_comparison
from workbench.workspace import jobs

PEOPLE = wb.datasets.people(200).drop(columns="entity")


def test_settings_are_stored_and_follow_the_roles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wb.write(PEOPLE, tmp_path / "list.csv")
    app = create_workbench(tmp_path / "list.csv")
    set_comparison(app.panel.settings.comparisons, "birth_date", "Dates, within a time", "3")
    jobs.wait()
    set_comparison(app.panel.settings.comparisons, "email", "Not at all")
    jobs.wait()
    for name in ("last_name", "phone"):
        app.panel.settings.rules.checkboxes[name].value = True
    jobs.wait()
    app.panel.settings.rules.add_button.click()
    jobs.wait()

    app = create_workbench()
    matches = app.panel.matches
    assert "within 3 days" in set(matches.model.weights.agreement) and "email" not in matches.roles
    assert matches.decisions.always == (("last_name", "phone"),)
    assert app.panel.settings.toggle_button.description.endswith("(3)")
    go_to_step(app, "Load").role_table.assign_role(list(PEOPLE).index("birth_date"), "")
    assert {"birth_date", "email"}.isdisjoint(go_to_step(app, "Match").matches.roles)
