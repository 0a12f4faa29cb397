import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import workbench as wb
from workbench.profiling.benford import (
    DIGIT_NAMES,
    compute_chi_squared,
    compute_expected_percentages,
)

CASES_DIRECTORY = Path(__file__).parent / "cases"
PROFILE_CASES = json.loads((CASES_DIRECTORY / "profile.json").read_text(encoding="utf-8"))
BENFORD_CASES = json.loads((CASES_DIRECTORY / "benford.json").read_text(encoding="utf-8"))


def parse_arrow_type(dtype):
    if isinstance(dtype, str):
        return pa.list_(pa.type_for_alias(dtype[5:-1]))
    ((shape, fields),) = dtype.items()
    record = pa.struct({name: pa.type_for_alias(type_name) for name, type_name in fields.items()})
    return record if shape == "struct" else pa.list_(record)


def build_column(spec):
    dtype = spec["dtype"]
    if isinstance(dtype, dict) or dtype.startswith("list<"):
        return pd.Series(spec["values"], dtype=pd.ArrowDtype(parse_arrow_type(dtype)))
    values = [
        value["repeat"] * value["times"] if isinstance(value, dict) else value
        for value in spec["values"]
    ]
    return pd.Series(values, dtype=dtype)


@pytest.mark.parametrize("case", PROFILE_CASES["cases"], ids=lambda case: case["id"])
def test_profile_matches_conformance_case(case):
    table = pd.DataFrame({spec["name"]: build_column(spec) for spec in case["columns"]})
    actual = wb.profile(table, **case["options"]).table.set_index("attribute")
    for attribute, expected_statistics in case["expect"].items():
        for key, expected in expected_statistics.items():
            value = actual.loc[attribute, key]
            if isinstance(expected, list):
                value = [list(entry.values())[:2] for entry in value]
            assert pd.isna(value) if expected is None else value == expected, (attribute, key)


def build_benford_column(case_input):
    if "powers" in case_input:
        base, first, last = case_input["powers"].values()
        return pd.Series([str(base**power) for power in range(first, last + 1)])
    if "integers" in case_input:
        return pd.Series(range(case_input["integers"]["from"], case_input["integers"]["to"] + 1))
    if "value_counts" in case_input:
        return pd.Series(np.repeat(*np.array(case_input["value_counts"]).T))
    return pd.Series(case_input["values"])


def get_percentages(row):
    return [None if pd.isna(percentage) else percentage for percentage in row[DIGIT_NAMES]]


@pytest.mark.parametrize("case", BENFORD_CASES["cases"], ids=lambda case: case["id"])
def test_benford_matches_conformance_case(case):
    table = pd.DataFrame({"x": build_benford_column(case["input"])})
    expected_row, row = wb.benford(table, fields="x", digit=case["digit"]).iloc
    assert get_percentages(row) == case["expect"]["percent"]
    for key in ["num_values", "chi_squared", "chi_squared_pct", "mad", "verdict"]:
        assert row[key] == case["expect"][key], key
    assert expected_row["attribute"] == f"-- EXPECTED DIGIT {case['digit']} --"
    assert get_percentages(expected_row) == BENFORD_CASES["expected_percent"][str(case["digit"])]
    critical_value = BENFORD_CASES["critical_value"][
        "first_digit" if case["digit"] == 1 else "later_digits"
    ]
    assert expected_row["chi_squared"] == expected_row["chi_squared_pct"] == critical_value
    assert expected_row["num_values"] == len(table)


@pytest.mark.parametrize("case", BENFORD_CASES["digit_extraction"])
def test_benford_extracts_expected_digits(case):
    row = wb.benford(pd.DataFrame({"x": case["values"]}), fields=["x"], digit=case["digit"]).iloc[1]
    digits = [digit for digit in case["digits"] if digit is not None]
    assert row["num_values"] == len(digits)
    counts = [round((percentage or 0) * len(digits) / 100) for percentage in get_percentages(row)]
    assert counts == [digits.count(digit) for digit in range(10)]


@pytest.mark.parametrize(
    "case", BENFORD_CASES["published_rows"], ids=lambda case: case["attribute"]
)
def test_chi_squared_matches_published_rows(case):
    observed = np.array(case["percent"], float)
    assert (
        compute_chi_squared(observed, compute_expected_percentages(case["digit"]))
        == case["chi_squared_pct"]
    )
