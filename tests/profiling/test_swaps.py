import numpy as np
import pandas as pd
import pytest

import workbench as wb

SWAPPED_ROWS = list(range(3, 100, 10))


def get_swap_alerts(table):
    alerts = wb.profile(table).alerts
    return alerts[alerts.kind == "swapped"]


def build_contacts(count=100):
    numbers = range(count)
    return pd.DataFrame(
        {
            "city": [["Ely", "St. Ives", "San José"][n % 3] for n in numbers],
            "zip": [f"{60000 + n}" for n in numbers],
            "state": [["IL", "OH"][n % 2] for n in numbers],
            "phone": [f"(312) 555-{n:04}" for n in numbers],
            "email": [None if n % 10 == 0 else f"user{n}@example.org" for n in numbers],
            "born": [f"19{n % 90 + 10}-02-11" for n in numbers],
            "street": [f"{n + 1} Elm St" for n in numbers],
            "postcode": [f"N{n % 9 + 1} 4GU" for n in numbers],
        }
    )


@pytest.mark.parametrize(
    "columns",
    [
        ["city", "zip"],
        ["city", "state"],
        ["phone", "email"],
        ["zip", "born"],
        ["city", "street"],
        ["street", "postcode"],
    ],
)
@pytest.mark.parametrize("rows", [SWAPPED_ROWS, [7]])
def test_swapped_cells_get_one_alert_whose_fix_restores_them(columns, rows):
    expected = build_contacts()
    table = expected.copy()
    table.loc[rows, columns] = expected.loc[rows, columns[::-1]].to_numpy()
    [alert] = get_swap_alerts(table).itertuples()
    assert alert.rows == rows == wb.validate(table, alert.rule).failures().index.tolist()
    assert wb.fix(wb.validate(table, alert.rule), alert.fix).table.equals(expected)


@pytest.mark.parametrize("name", ["people", "organizations", "buildings"])
def test_samples_without_swaps_get_no_alert(name):
    assert get_swap_alerts(getattr(wb.datasets, name)(1000)).empty


def test_columns_that_are_mixed_independently_get_no_alert():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "unit": random.choice(["12", "Rear"], 500, p=[0.7, 0.3]),
            "floor": random.choice(["Ground", "3"], 500, p=[0.7, 0.3]),
        }
    )
    assert get_swap_alerts(table).empty
