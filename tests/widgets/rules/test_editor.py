import json

import pandas as pd
import pytest

import workbench as wb
from tests.widgets.helpers import download_sheets, run_copied_code
from workbench.workspace import jobs
from workbench.workspace.snippets import format_python_string
from workbench.workspace.view_models.fix_templates import RowSelection, build_fix_texts

CHECKS = "// Ours\nZip5: REGEXFIND('^\\d{5}$', zip)\nNamed: name <> ''"
FIXES = "Zip5: zip := INTFORMAT((INTEGER)zip, 5, 1)\nNamed: SkipRecord()"


@pytest.fixture
def table():
    columns = {"name": ["Ann", "", "Cy", "n/a"], "zip": ["1234", "55511", "987", "12345"]}
    return pd.DataFrame(columns, index=list("abcd"))


def create_editor(*arguments, **options):
    editor = wb.widgets.RuleEditor(*arguments, **options)
    jobs.wait()
    assert not editor.error
    return editor


def get_badges(editor, name):
    jobs.wait()
    return {badge["line"]: badge["text"] for badge in editor.editors[name].remarks["counts"]}


def apply_fixes(editor):
    editor.apply_button.click()
    jobs.wait()


def test_line_badges_show_counts_and_open_rows(table):
    editor = create_editor(table, CHECKS, FIXES)
    assert get_badges(editor, "checks") == {2: "2 fail", 3: "1 fail"}
    assert get_badges(editor, "fixes") == {1: "2 changed", 2: "1 removed"}
    assert editor.table is table

    editor.editors["checks"].handle_press("Zip5")
    jobs.wait()
    assert editor.preview_view.failures.table.frame["zip"].to_dict() == {"a": "1234", "c": "987"}
    editor.editors["fixes"].handle_press(FIXES.splitlines()[0])
    assert editor.preview_view.changes.frame["After"].tolist() == ["01234", "00987"]


def test_syntax_error_shows_position_and_disables_apply(table):
    editor = create_editor(table, CHECKS, "// First\nZip5: zap := NULL")
    remarks = editor.editors["fixes"].remarks
    assert (remarks["line"], remarks["column"]) == (2, 7)
    assert "Did you mean 'zip'?" in remarks["problem"]
    assert editor.apply_button.disabled
    assert get_badges(editor, "checks") == {2: "2 fail", 3: "1 fail"}

    editor.editors["fixes"].value = "Zip5: zip := NULL"
    assert get_badges(editor, "fixes") == {1: "2 changed"}
    assert not editor.editors["fixes"].problem and not editor.apply_button.disabled


def test_apply_undo_code_and_replay_agree(table):
    original, changes = table.copy(), []
    editor = create_editor(table, CHECKS, FIXES)
    editor.observe(lambda change: changes.append((len(change.new), len(editor.steps))), "table")
    apply_fixes(editor)
    assert editor.table["zip"].tolist() == ["01234", "00987", "12345"]
    assert get_badges(editor, "checks") == {2: "all pass", 3: "all pass"}
    editor.definitions = "Loud(s) := Upper(s)"
    editor.add("Capitals: name = Loud(name)", "Capitals: name := Loud(name)")
    jobs.wait()
    apply_fixes(editor)
    assert editor.table["name"].tolist() == ["ANN", "CY", "N/A"]

    assert run_copied_code(editor)["fixed"].equals(editor.table)
    replayed = create_editor(table, steps=json.loads(json.dumps(editor.steps)))
    assert replayed.table.equals(editor.table) and replayed.steps == editor.steps

    editor.undo_button.click()
    editor.undo_button.click()
    jobs.wait()
    assert editor.table is table and table.equals(original)
    assert editor.fixes.splitlines() == [
        f"// {line}" for line in [*FIXES.splitlines(), "Capitals: name := Loud(name)"]
    ]
    assert changes == [(3, 1), (3, 2), (3, 1), (4, 0)]


def test_apply_uses_current_text_instead_of_stale_preview(table):
    editor = create_editor(table, CHECKS, FIXES)
    editor.fixes = "Zip5: zip := NULL"
    apply_fixes(editor)
    assert editor.table["zip"].isna().sum() == 2 and len(editor.table) == 4


def test_double_click_applies_once(table):
    editor = create_editor(table, "Never: FALSE", "Never: Swap(name, zip)")
    editor.apply_button.click()
    apply_fixes(editor)
    apply_fixes(editor)
    assert len(editor.steps) == 1 and editor.table["name"].equals(table["zip"])
    assert not editor.error


def test_toggling_suggestion_adds_and_removes_rule_text(table):
    editor = create_editor(table, "Mine: TRUE")
    suggestions = editor.suggestions.table
    suggestions.handle_message(
        {"event": "select", "rows": [suggestions.frame["Column"].tolist().index("name")]}
    )
    assert get_badges(editor, "checks") == {1: "all pass", 2: "1 fail"}
    assert get_badges(editor, "fixes") == {1: "1 changed"}
    suggestions.handle_message({"event": "select", "rows": []})
    jobs.wait()
    assert (editor.checks, editor.fixes) == ("Mine: TRUE", "")
    editor.suggestions.select_all_button.click()
    jobs.wait()
    apply_fixes(editor)
    assert editor.table["name"].isna().tolist() == [False, False, False, True]


@pytest.mark.parametrize("text", ["a\\", 'x """ y', 'ends"', "tab\there\r\nnext", "'\\d'\né"])
def test_format_python_string_round_trips(text):
    assert eval(format_python_string(text)).strip("\n") == text


def test_undo_preserves_later_edits_and_multiline_entries(table):
    multiline_check = "Odd: name NOT IN ['a\n', 'b\n', 'b\n']"
    editor = create_editor(table, f"{multiline_check}\nLong: LENGTH(zip) > 3", "Long: zip := NULL")
    apply_fixes(editor)
    editor.checks = f"Other: name NOT IN ['c\n', 'b\n']\n{multiline_check}\nLong: LENGTH(zip) > 30"
    editor.undo()
    jobs.wait()
    later_checks = "Other: name NOT IN ['c\n', 'b\n']\nLong: LENGTH(zip) > 30"
    assert editor.checks == f"{multiline_check}\nLong: LENGTH(zip) > 3\n{later_checks}"


def test_whitespace_only_change_is_highlighted():
    editor = create_editor(pd.DataFrame({"a": ["x  "]}), "Any: FALSE", "Any: a := TRIM(a)")
    assert editor.preview_view.changes.page["rows"][0][2]["parts"] == [
        ["x", False],
        ["  ", True],
        ["", False],
    ]


def test_undone_fix_is_unticked_and_not_applied_with_the_next(table):
    editor = create_editor(table)
    suggestions = editor.suggestions.table
    position = suggestions.frame["Column"].tolist().index("name")
    suggestions.handle_message({"event": "select", "rows": [position]})
    jobs.wait()
    apply_fixes(editor)
    editor.undo_button.click()
    jobs.wait()
    assert suggestions.chosen == [] and editor.apply_button.disabled
    editor.run_banner_action("Edit them again")
    assert suggestions.chosen == [position]
    jobs.wait()
    apply_fixes(editor)
    editor.undo()
    editor.add("Short: LENGTH(zip) = 5", "Short: zip := NULL")
    editor.apply_fixes()
    assert editor.table["name"].equals(table["name"]) and editor.table["zip"].isna().sum() == 2


@pytest.mark.parametrize(
    ("rows", "action", "argument", "expected"),
    [
        (("value", "it's"), "clear", "", ["12", " a  B ", None, None]),
        (("empty",), "replace", "\\ '", ["12", " a  B ", "\\ '", "it's"]),
        (("empty",), "copy", "`other`", ["12", " a  B ", "y", "it's"]),
        (("pattern", "99"), "swap", "`other`", ["w", " a  B ", None, "it's"]),
        (("other_pattern", "99"), "remove", "", ["12", None]),
        (("all",), "trim", "", ["12", "a B", None, "it's"]),
        (("letters",), "upper", "", ["12", " A  B ", None, "IT'S"]),
        (("all",), "lower", "", ["12", " a  b ", None, "it's"]),
        (("digits",), "digits", "", ["12", " a  B ", None, "it's"]),
        (("all",), "dmy", "", ["12", " a  B ", None, "it's"]),
        (("all",), "pad", "5", ["00012", " a  B ", None, "it's"]),
    ],
)
def test_menu_fix_changes_only_selected_cells(rows, action, argument, expected):
    table = pd.DataFrame({"a: b": ["12", " a  B ", None, "it's"], "`other`": list("wxyz")})
    check, fix = build_fix_texts(RowSelection("a: b", *rows), action, argument)
    fixed = wb.fix(wb.validate(table, check), fix).table["a: b"]
    assert fixed.equals(pd.Series(expected, fixed.index, "str"))


def test_menus_swap_columns_of_file_whose_rows_keep_their_numbers(tmp_path):
    (tmp_path / "list.csv").write_text("Title\n\ncity,zip\nEly,12345\n54321,Rye\n")
    editor = create_editor(tmp_path / "list.csv")
    menu = editor.fix_menu
    menu.rows.value, menu.action.value = "digits", "swap"
    menu.button.click()
    assert "needs a column" in editor.error
    menu.other_column.value = "zip"
    menu.button.click()
    jobs.wait()
    assert editor.preview_view.failures.table.page["labels"] == ["5"]
    assert editor.preview_view.changes.page["rows"][0][0]["text"] == "5"
    editor.apply_button.click()
    stem, sheets = download_sheets(editor, editor.download_controls)
    assert (stem, sheets["table"].city.tolist()) == ("list_fixed", ["Ely", "Rye"])
    assert "pickle" not in editor.code and run_copied_code(editor)["fixed"].equals(editor.table)
