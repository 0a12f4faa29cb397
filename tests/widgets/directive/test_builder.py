import pandas as pd
import pytest

import workbench as wb
from tests.widgets.helpers import run_copied_code
from workbench.workspace import jobs
from workbench.workspace.view_models.directive_edits import describe_directive


@pytest.fixture
def table():
    columns = {
        "first": ["Ann", "Anne", "Bob", "Bob"],
        "last name": ["Lee", "Lee", "Ray", "Roy"],
        "zip": ["1", "1", "2", "3"],
    }
    return pd.DataFrame(columns, index=list("abcd"))


def create_builder(*arguments, **options):
    builder = wb.widgets.DirectiveBuilder(*arguments, **options)
    jobs.wait()
    assert not builder.error
    return builder


def test_edits_update_directive_text(table):
    builder = create_builder(table)
    steps = [
        ({"action": "add", "group": 0, "value": "first"}, "first"),
        ({"action": "add", "group": 1, "value": "zip"}, "first;zip"),
        ({"action": "add", "group": 2, "value": "last name"}, "first;zip;`last name`"),
        ({"action": "depth", "group": 0, "field": 0, "value": "1"}, "first%1;zip;`last name`"),
        ({"action": "require", "group": 1, "value": True}, "first%1;&zip;`last name`"),
        ({"action": "add", "group": 2, "value": "first"}, "&zip;`last name`,first%1"),
        ({"action": "add", "directive": 1, "value": "first"}, "&zip;`last name`,first%1\nfirst"),
        ({"action": "remove", "group": 1, "field": 0}, "&zip;first%1\nfirst"),
        ({"action": "drop"}, "first"),
        ({"action": "remove", "group": 0, "field": 0}, ""),
    ]
    for edit, text in steps:
        builder.apply_edit({"directive": 0, **edit})
        assert builder.text.value == "\n".join(builder.directives) == text
    jobs.wait()
    assert builder.estimate is None


def test_edit_with_stale_version_is_ignored(table):
    builder = create_builder(table, ["first", "zip"])
    for _ in range(2):
        builder.apply_edit({"action": "drop", "directive": 0, "of": ["first", "zip"]})
    jobs.wait()
    assert builder.directives == ["zip"]


def test_syntax_error_keeps_last_valid_directive(table):
    builder = create_builder(table, "zip")
    builder.text.value = "FIRST% ; &zip\n"
    assert builder.directives == ["first%1;&zip"]
    assert builder.text.value == "FIRST% ; &zip\n"
    assert builder.groups.drawing["directives"][0]["groups"][0]["fields"] == [["first", 1]]

    builder.text.value += "zap"
    jobs.wait()
    assert builder.text.remarks["line"] == 2 and "Did you mean 'zip'?" in builder.text.problem
    assert builder.directives == ["first%1;&zip"]


def test_estimate_updates_and_generated_code_reproduces_it(table):
    builder = create_builder(table, "first%1;`last name`;zip", max_edit_distance=0)
    assert builder.estimate.sample_pairs.to_numpy().tolist() == [["a", "b"]]
    builder.distance_selector.value = 2
    namespace = run_copied_code(builder)
    assert builder.estimate.pairs == namespace["estimate"].pairs == 2


def test_duplicate_labels_and_multiline_headers_are_supported():
    table = pd.DataFrame({"site\nname": ["x", "x"], 5: ["y", "y"]}, index=[1, 1])
    builder = create_builder(table)
    builder.text.value = "`site\nname`\n5"
    jobs.wait()
    assert builder.directives == ["`site\nname`", "5"]
    assert builder.cost_view.pairs.page["total"] == 1 and not builder.error


def test_suggestion_replaces_or_extends_directives():
    people = wb.datasets.people(300)
    truth = people.pop("entity")
    builder = create_builder(people, "email", fields=["last_name", "zip", "phone"], matches=truth)
    builder.suggest_button.click()
    jobs.wait()
    suggestions = builder.suggestions.table
    suggestion = suggestions.frame.iloc[suggestions.chosen[0]]
    builder.suggestions.add_button.click()
    assert builder.directives == ["email", suggestion["directive"]]
    builder.suggestions.use_button.click()
    jobs.wait()
    assert builder.directives == [suggestion["directive"]]
    assert builder.estimate.pairs == suggestion["pairs"]


@pytest.mark.parametrize(
    ("text", "distance", "sentence"),
    [
        ("a,b;c", 0, "on a + b and c."),
        ("a;b;c;&d", 1, "on d, and on all but 1 of a, b and c."),
        ("a;b", 5, "on any one of a and b."),
        ("a;&d", 1, "on d and a."),
    ],
)
def test_describe_directive_returns_sentence(text, distance, sentence):
    assert (
        describe_directive(wb.Directive.parse(text), distance)
        == f"Rows link when they agree {sentence}"
    )


def test_copied_code_keeps_roles_and_refuses_text_with_mistake(table):
    fields = {"first": "text", "zip": "postcode"}
    builder = create_builder(table, "zip", fields=fields)
    assert run_copied_code(builder)["matches"].roles == fields
    builder.text.value = "zap"
    with pytest.raises(wb.WorkbenchError, match=r"has a mistake.*zap"):
        builder.get_confirmed_directives()
