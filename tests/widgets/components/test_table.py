import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.widgets.components import cells
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import MAX_DISPLAY_COLUMNS, PagedTable


def create_table(frame, **options):
    table = PagedTable(Panel(), "Rows", **options)
    table.show(frame)
    return table


def get_first_column(table):
    return [row[0] for row in table.page["rows"]]


def test_browser_receives_one_page_of_large_frame():
    frame = pd.DataFrame(np.zeros((10_000, 150), int))
    table = create_table(frame, page_size=10)
    assert np.shape(table.page["rows"]) == (10, MAX_DISPLAY_COLUMNS)
    assert table.page["hidden_columns"] == 50
    table.handle_message({"event": "turn", "by": 10**9})
    assert table.page["labels"][-1] == "9999"


def test_values_of_any_type_are_formatted_as_text():
    values = [None, pd.NaT, 2.0, np.inf, 41000000000000001, {"parts": 1}, [1], "x" * 999]
    table = create_table(pd.DataFrame({"a": pd.Series(values, dtype=object)}))
    expected = [None, None, "2", "inf", "41000000000000001", "{'parts': 1}", "[1]", "x" * 400 + "…"]
    assert get_first_column(table) == expected
    json.dumps(table.page, allow_nan=False)


@pytest.mark.parametrize(
    ("values", "ascending"),
    [(["10", None, "9"], ["9", "10", None]), (["b", "C", "a"], ["a", "b", "C"])],
)
def test_sort_cycles_ascending_descending_unsorted(values, ascending):
    table, orders = create_table(pd.DataFrame({"a": values})), []
    for _ in range(3):
        table.handle_message({"event": "sort", "column": 0})
        orders.append(get_first_column(table))
    descending = [value for value in reversed(ascending) if value] + [None] * (None in values)
    assert orders == [ascending, descending, values]


def test_selected_labels_are_independent_of_sort_order():
    table = create_table(
        pd.DataFrame({"a": [3, 1, 2]}, index=list("xyz")), select="one", page_size=2
    )
    table.handle_message({"event": "sort", "column": 0})
    table.handle_message({"event": "turn", "by": 1, "land": 0})
    assert table.selected_labels == ["x"]


def test_event_with_stale_version_is_ignored():
    table = create_table(pd.DataFrame({"a": [1, 2]}), select="one")
    click = {"event": "select", "rows": [1], "version": table.page["version"]}
    table.show(pd.DataFrame({"a": [3, 4]}))
    table.handle_message(click)
    assert table.selected_labels == []


@pytest.mark.parametrize(
    ("value", "other", "expected"),
    [
        ("Bakerv", "Bakery", {"parts": [["Baker", False], ["v", True]]}),
        ("İvy 𠮷a", "İvy 𠮷", {"parts": [["İvy 𠮷", False], ["a", True]]}),
        ("Quince", "Alder", {"parts": [["Quince", True]]}),
        ("El Rio Preschool", "El Rio El Sol", {"parts": [["El Rio ", False], ["Preschool", True]]}),
        ("Oak Ave", "Oak Avenue", {"parts": [["Oak Ave", False], ["", True]]}),
        ("Oak\n Ave", "oak ave", "Oak Ave"),
        (" ALDER ", "Alder", "ALDER"),
        ("Alder", None, "Alder"),
        (None, "Alder", None),
    ],
)
def test_diff_ignores_case_and_whitespace(value, other, expected):
    assert cells.render_diff(value, other) == expected


@given(st.text("aB1 -.é", max_size=14), st.text("aB1 -.é", max_size=14))
def test_diff_preserves_all_characters(value, other):
    cell = cells.render_diff(value, other)
    rendered_text = (
        "".join(text for text, _ in cell["parts"]) if isinstance(cell, dict) else cell or ""
    )
    assert rendered_text == " ".join(value.split())
