"""The fixes that a profile proposes change no valid value, and identifiers are not quantities."""

import pandas as pd
import pytest

import workbench as wb


def apply_fixes(column, **other_columns):
    """Return the values of `column`, a (name, values) pair, after the proposed fixes."""
    name, values = column
    table = pd.DataFrame({name: values, **other_columns})
    profile = wb.profile(table)
    if profile.fixes:
        table = wb.fix(wb.validate(table, profile.rules), profile.fixes).table
    return [None if pd.isna(value) else value for value in table[name]]


@pytest.mark.parametrize(
    ("other_columns", "expected"),
    [
        ({"country": ["Australia", "US", "US", "US"]}, ["2000", "03768"]),
        ({"Country Code": ["CH", "USA", None, "usa"]}, ["2000", "03768"]),
        ({"state": ["NSW", "PA", "IL", "NH"]}, ["2000", "03768"]),
        (
            {"state": ["NH", "PA", "IL", "NH"], "country": ["NL", "US", "US", None]},
            ["2000", "03768"],
        ),
        ({"state": [None, "PA", "IL", "New Hampshire"]}, ["2000", "03768"]),
        ({"birth_country": ["US"] * 4}, ["2000", "3768"]),
        ({"city": ["Sydney", "Exton", "Chicago", "Lyme"]}, ["2000", "3768"]),
    ],
)
def test_short_zip_is_padded_only_with_country_or_state_evidence(other_columns, expected):
    actual = apply_fixes(("zip", ["2000", "19341", "60601", "3768"]), **other_columns)
    assert actual == [expected[0], "19341", "60601", expected[1]]


def test_padding_uses_country_of_same_address():
    countries = {"billing_country": ["US", "AT"], "shipping_country": ["AT", "US"]}
    assert apply_fixes(("shipping_zip", ["1010", "2134"]), **countries) == ["1010", "02134"]


@pytest.mark.parametrize(
    "column",
    [
        ("last_name", ["Blank", "Null", "Na", "Test", "Pruitt"]),
        ("nachname", ["BLANK", "NA", "PRUITT", "QUILL"]),
        ("allergies", ["None", "nuts", "None", "latex"]),
        ("country", ["NA", "US", "DE"]),
        ("market", ["NA", "EMEA", "APAC"]),
        ("tank_status", ["Empty", "Full", "Missing"]),
        ("rh_factor", ["+", "-", "+"]),
        ("id", ["0", "1", "2", "3"]),
        ("departure", ["0000", "0130", "2215"]),
        ("dose", ["0.000", "0.125", "1.500", "see chart"]),
        ("contract_end", ["2030-01-01", "9999-12-31", "2031-05-05"]),
        ("section_no", ["1.0", "1.1", "2.0"]),
        ("power", ["MW", "MW", "MW", "mW", "kW", "kW"]),
        ("surname", ["Weiss", "Weiss", "Weiss", "Weiß"]),
        ("date", ["2021-04-03", "2021-04-05", "2021-05-05", "45000.75"]),
        ("date", ["25/04/2021 3pm", "2021-04-26", "2021-04-27"]),
        ("zip", ["100-0001", "530-0001"]),
        ("zip", ["2000", "3121", "4006"]),
    ],
)
def test_valid_values_are_unchanged(column):
    assert apply_fixes(column) == column[1]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("phone", ["312-555-0147", "None"]),
        ("allergies", ["nuts", "n/a"]),
        ("last_name", ["Pruitt", "(blank)"]),
        ("birth_date", ["1971-03-14", "9999-12-31"]),
    ],
)
def test_unambiguous_placeholder_is_cleared(name, values):
    assert apply_fixes((name, values)) == [values[0], None]


def test_control_character_between_words_becomes_space():
    assert apply_fixes(("street", ["9 Kiln St\x0bApt 4"])) == ["9 Kiln St Apt 4"]


@pytest.mark.parametrize("header", ["zip", "ZIP Code", "customer_id", "phone", "county_fips"])
def test_identifiers_are_not_quantities(header):
    table = pd.DataFrame({header: [19341, 60601, 89301], "rent": [5, 9, 7], "area": [1, 4, 2]})
    profile = wb.profile(table)
    correlated = [[item["attribute"] for item in row] for row in profile.table["correlations"]]
    assert correlated == [[], ["area"], ["rent"]]
    assert wb.benford(table)["attribute"].tolist()[1:] == ["rent", "area"]
    assert wb.benford(table, fields=[header])["attribute"].tolist()[1:] == [header]
    assert profile._repr_html_().count("Median") == 2
