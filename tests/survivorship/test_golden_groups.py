"""Golden records lose no value, and take the components of a column group from one row."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.survivorship.column_groups import find_column_groups
from workbench.survivorship.resolver import build_golden_records

ADDRESS_HEADER = "address|address2|city|state|zip"


def build_table(header, *rows):
    values = [[field or None for field in row.split("|")] for row in rows]
    return pd.DataFrame(values, columns=header.split("|"), dtype="str")


def get_golden_row(header, *rows, rules=None):
    """Return the golden record of one cluster, after checking that row order has no effect."""
    results = set()
    for permuted_rows in permutations(rows):
        table = build_table(header, *permuted_rows)
        masters = build_golden_records(table, np.zeros(len(rows), int), {}, rules).masters
        results.add("|".join(masters.iloc[0].fillna("")))
    (result,) = results
    return result


def test_golden_record_of_single_row_equals_row():
    table = build_table(
        "first_name|last_name|allergies|credit_limit|contract_end|city|zip",
        "Ann|Lopez|unknown|500|9999-12-31|n/a|00000",
        "Chris|Hall|None|999999999|2030-01-01|Ely|",
        "Miriam|Blank|nuts|750|2031-05-05||-",
    )
    golden = wb.dedupe(table, fields=["first_name", "last_name"]).golden()
    pd.testing.assert_frame_equal(
        golden[list(table)].sort_values("first_name", ignore_index=True), table
    )


@pytest.mark.parametrize("rule", ["most_frequent", "longest", "largest", "smallest", "keep_all"])
def test_placeholder_is_kept_without_valid_value(rule):
    rules = dict.fromkeys(["allergies", "phone", "city"], rule)
    rows = "None|n/a|unknown|", "n/a|555-0142||n/a", "n/a|n/a||"
    assert (
        get_golden_row("allergies|phone|city|zip", *rows, rules=rules)
        == "None|555-0142|unknown|n/a"
    )


def test_surname_blank_is_not_treated_as_placeholder():
    rows = "Miriam|Blank", "Miriam|Blank", "Miriam|Blanck"
    assert get_golden_row("first_name|last_name", *rows) == "Miriam|Blank"


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("first_name|last_name", ["Hardin|Velloway", "Velloway|Hardin"]),
        ("first_name|last_name", ["Hardin|", "|Hardin"]),
        ("birth_day|birth_month|birth_year", ["3|11|1971", "11|3|1971"]),
        ("lat|lon", ["40.1|-75.6", "40.1|-72.1", "43.8|-70.2", "41.0|-70.2"]),
        (ADDRESS_HEADER, ["418 Tamarack Rd||Exton|PA|"] * 2 + ["9 Wharf Ave|Apt 4B|Lyme|NH|03768"]),
        (ADDRESS_HEADER, ["1 Main St||Ely|NV|"] * 2 + ["1 Main St||Reno|NV|89501"]),
        (ADDRESS_HEADER, ["1 Main St||Ely|NV|", "|||NV|89501"]),
        ("street|city|lat|lon", ["1 Main St|Ely||"] * 2 + ["9 Wharf Ave|Lyme|43.8|-72.1"]),
    ],
)
def test_conflicting_rows_are_not_mixed(header, rows):
    assert get_golden_row(header, *rows) in rows


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        (
            ADDRESS_HEADER,
            ["418 Tamarack Rd||Exton|PA|n/a"] * 2 + ["418 Tamarack Road||Exton|Pennsylvania|19341"],
            "418 Tamarack Rd||Exton|PA|19341",
        ),
        (
            ADDRESS_HEADER,
            ["9 Kiln St #4B||Ely||", "9 Kiln St|Apt 4B||NV|89301"],
            "9 Kiln St #4B||Ely|NV|89301",
        ),
        ("first_name|middle_name|last_name", ["John||Quill", "J.|Tern|Quill"], "John|Tern|Quill"),
        ("day|month|year", ["3|11|", "03||1971", "3|11|"], "3|11|1971"),
    ],
)
def test_agreeing_row_supplies_missing_component(header, rows, expected):
    assert get_golden_row(header, *rows) == expected


def test_group_components_follow_explicit_rule():
    rows = ["1 Main St|Ely|89301|2020-01-01"] * 2 + ["9 Wharf Ave|Lyme||2021-01-01"]
    rules = {"street": ("most_recent", "updated")}
    actual = get_golden_row("street|city|zip|updated", *rows, rules=rules)
    assert actual == "9 Wharf Ave|Lyme||2020-01-01"
    actual = get_golden_row("street|city|zip|updated", *rows, rules=rules | {"zip": "longest"})
    assert actual == "9 Wharf Ave|Lyme|89301|2020-01-01"


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (
            "billing_street|shipping_street|billing_city|shipping_city",
            ["billing_street|billing_city", "shipping_street|shipping_city"],
        ),
        ("address1|city1|address2|city2", ["address1|city1", "address2|city2"]),
        (
            "Provider Address|City|ZIP Code|email_address|ip_address",
            ["Provider Address|City|ZIP Code"],
        ),
        ("street|zip|birth_city|birth_country", ["street|zip", "birth_city|birth_country"]),
        ("first_name|last_name|spouse_first_name|unit", ["first_name|last_name"]),
        (
            "start_month|start_year|end_month|end_year",
            ["start_month|start_year", "end_month|end_year"],
        ),
    ],
)
def test_column_groups_are_detected_from_headers(header, expected):
    groups = find_column_groups(header.split("|"), {})
    assert {frozenset(group.roles) for group in groups} == {
        frozenset(group_header.split("|")) for group_header in expected
    }
