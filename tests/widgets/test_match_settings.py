"""The comparison and standing rule editors."""

import pytest

import workbench as wb


@pytest.fixture(scope="module")
def matches():
    return wb.dedupe(wb.datasets.people(300).drop(columns="entity"))


def set_comparison(editor, column, method, text=""):
    editor.column.value, editor.method.value = column, method
    editor.thresholds.value = text
    editor.apply_button.click()


def test_comparisons_are_set_replaced_and_removed(matches):
    widget = wb.widgets.MatchSettings(matches)
    set_comparison(widget.comparisons, "birth_date", "Dates, within a time", "1, 2 weeks")
    widget.wait_for_jobs()
    set_comparison(widget.comparisons, "email", "Not at all")
    expected = wb.dedupe(matches.table, comparisons={"birth_date": "1d, 14d"}, exclude="email")
    assert widget.matches.labels.equals(expected.labels) and "email" not in widget.matches.roles
    namespace = {}
    exec(widget.code, namespace)
    assert namespace["matches"].model.fields == expected.model.fields
    set_comparison(widget.comparisons, "email", "Text, by edits (Levenshtein)", "0.9")
    assert "email" in widget.matches.roles
    widget.comparisons.settings.remove_buttons["birth_date: within 1 day, 14 days"].click()
    assert list(widget.matches.settings.comparisons) == ["email"]


@pytest.mark.parametrize(
    ("column", "text", "message"),
    [
        ("birth_date", "5 km", "such as 3 days"),
        ("birth_date", "", "Expected"),
        ("city", "3", "none"),
    ],
)
def test_invalid_comparison_changes_nothing(matches, column, text, message):
    widget = wb.widgets.MatchSettings(matches)
    set_comparison(widget.comparisons, column, "Dates, within a time", text)
    assert widget.matches is matches and message in widget.error


def test_giant_rule_needs_its_own_button(matches):
    widget = wb.widgets.MatchSettings(matches)
    editor = widget.rules
    editor.checkboxes["state"].value = True
    widget.wait_for_jobs()
    editor.add_button.click()
    assert widget.matches is matches and "into one cluster" in editor.preview.value
    editor.checkboxes["phone"].value = True
    widget.wait_for_jobs()
    editor.force_button.click()
    assert widget.matches is matches
    editor.add_button.click()
    assert widget.matches.decisions.always == (("state", "phone"),)
    editor.settings.remove_buttons["Always match rows with the same state and phone"].click()
    assert widget.matches.labels.equals(matches.labels)


def test_link_step_applies_and_restores_comparisons(matches):
    tables = matches.table[:150], matches.table[150:]
    step = wb.widgets.LinkStep(*tables)
    step.wait_for_jobs()
    set_comparison(step.plan_view.comparisons, "last_name", "Text, words in common", "0.8")
    step.link()
    expected = wb.link(*tables, comparisons={"last_name": "token_set_ratio 0.8"})
    assert step.result.pairs.equals(expected.pairs) and "token_set_ratio 0.8" in step.code
    assert wb.widgets.LinkStep(*tables, choices=step.choices).result.pairs.equals(expected.pairs)
