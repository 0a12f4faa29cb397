import pandas as pd
import pytest

import workbench as wb
from workbench.utils.errors import WorkbenchWarning


def find_failing_rows(table, rule):
    return wb.validate(pd.DataFrame(table), f"Check: {rule}").failures().index.tolist()


@pytest.mark.parametrize(
    ("days", "function"),
    [
        (["25/04/2021", "03/04/2023"], "IsoDate"),
        (["25 Apr 2021", "3 Apr 2023"], "IsoDate"),
        (["44311", "45019"], "SpreadsheetDate"),
    ],
)
def test_localized_dates_are_not_ordered_as_text(days, function):
    with pytest.raises(wb.WorkbenchError, match=function):
        find_failing_rows({"day": days}, "day > '2022-01-01'")
    assert find_failing_rows({"day": days}, f"{function}(day) > '2022-01-01'") == [0]


def test_localized_date_columns_are_ordered_as_text_only_with_cast():
    table = {"start": ["25/04/2021"], "stop": ["13/05/2021"]}
    with pytest.raises(wb.WorkbenchError, match="IsoDate"):
        find_failing_rows(table, "start <= stop")
    assert find_failing_rows(table, "(STRING)start <= (STRING)stop") == [0]
    assert (
        find_failing_rows({"start": ["2021/04/25"], "stop": ["2021/05/13"]}, "start <= stop") == []
    )


def test_localized_numbers_in_undecided_rows_warn():
    table = {"price": ["1.919,25", "12,5"]}
    with pytest.warns(WorkbenchWarning, match="'1.919,25'.*LocalNumber"):
        assert find_failing_rows(table, "price > 100") == [0, 1]
    assert find_failing_rows(table, "LocalNumber(price) > 100") == [1]


def test_null_text_is_empty_even_if_its_buffer_range_has_bytes():
    table = pd.DataFrame({"a": ["x", "stale", "y "]})
    table.loc[1, "a"] = None
    assert find_failing_rows(table, "a IN ['', 'y']") == [0]
