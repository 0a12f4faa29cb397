import pandas as pd
import pytest

import workbench as wb
from workbench.widgets.profile.alerts import get_screen_alerts


def find_alerts(values, name="x", **options):
    """Return the alerts of one column, after checking that each rule fails on exactly its rows."""
    table = pd.DataFrame({name: values}, index=[f"r{index}" for index in range(len(values))])
    return find_verified_alerts(table, **options)


def find_verified_alerts(table, **options):
    alerts = wb.profile(table, **options).alerts
    for alert in alerts[alerts["rule"] != ""].itertuples():
        is_failing = wb.validate(table, alert.rule)["validation_results.num_violations"] > 0
        assert table.index[is_failing].tolist() == alert.rows, alert.rule
    return alerts


def group_rows_by_kind(alerts):
    return {alert.kind: [int(row[1:]) for row in alert.rows] for alert in alerts.itertuples()}


def apply_fixes(values, name="x", **options):
    table = pd.DataFrame({name: values})
    profile = wb.profile(table, **options)
    result = wb.fix(wb.validate(table, profile.rules), profile.fixes).table[name]
    return [None if pd.isna(value) else value for value in result]


@pytest.mark.parametrize("phone_format", ["312-555-02{:02}", ""])
def test_placeholder_and_overshared_alerts_report_counts(phone_format):
    phones = (
        ["000-000-0000"] * 10 + [phone_format.format(n) for n in range(10)] + ["312-555-0100"] * 10
    )
    emails = ["n/a" if 10 <= n < 20 else f"firm{n}@example.com" for n in range(30)]
    alerts = find_verified_alerts(pd.DataFrame({"phone": phones, "email": emails}))
    assert alerts[["kind", "value", "rec_count"]].to_numpy().tolist() == [
        ["placeholder", "000-000-0000", 10],
        ["over_shared", "312-555-0100", 10],
        ["placeholder", "n/a", 10],
    ]
    assert apply_fixes(phones, "phone") == [None] * 10 + phones[10:]


def test_leading_zeros_are_preserved_and_short_zip_has_padding_fix():
    zip_codes = ["02134", "2134", "02134-0007"]
    profile = wb.profile(pd.DataFrame({"account": ["00417", "417", "0417"], "zip": zip_codes}))
    assert profile.table["cardinality"].tolist() == [3, 3]
    assert profile.table["numeric_mean"].isna().all()
    alerts = find_alerts(zip_codes, "zip")
    assert group_rows_by_kind(alerts) == {"short_zip": [1]}
    assert "'02134'" in alerts["message"][0]
    assert apply_fixes([*zip_codes, " 501-1234"], "zip") == [
        "02134",
        "02134",
        "02134-0007",
        "00501-1234",
    ]


def test_four_digit_postcodes_raise_no_alert():
    assert find_alerts(["2000", "3121", "4006"], "postcode").empty


@pytest.mark.parametrize("name", ["parcel", "x"])
def test_id_in_scientific_notation_is_flagged(name):
    values = ["41000000000000001", "41000000000000002", None, "4.1E+16", "12E3"]
    assert group_rows_by_kind(find_alerts(values, name))["damaged_id"] == [3]
    profile_row = wb.profile(pd.DataFrame({name: values})).table.iloc[0]
    assert (profile_row["cardinality"], profile_row["best_dtype"]) == (4, "string")


def test_empty_column_and_infinities_raise_alerts():
    table = pd.DataFrame({"notes": [None] * 5, "area": ["10", "inf", "-inf", "30", None]})
    area = wb.profile(table).table.iloc[1]
    assert area[["fill_count", "numeric_min", "numeric_mean", "numeric_max"]].tolist() == [
        4,
        10,
        20,
        30,
    ]
    empty, infinite = find_verified_alerts(table).itertuples()
    assert (empty.kind, infinite.kind, infinite.rows) == ("empty", "non_finite", [1, 2])
    assert "5 of 5 missing" in empty.message


MIXED_DATES = ["03/04/2021", "25/04/2021", "2021-04-03", "31/02/2021", "9999-12-31", "45000"]


def test_date_order_is_inferred_per_column():
    alerts = find_alerts(MIXED_DATES, "opened")
    expected = {"placeholder": [4], "local_date": [0, 1], "invalid_date": [3], "serial_date": [5]}
    assert group_rows_by_kind(alerts) == expected
    assert "2023-03-15" in alerts["message"].iloc[-1]
    expected_dates = ["2021-04-03", "2021-04-25", "2021-04-03", "31/02/2021", None, "2023-03-15"]
    assert apply_fixes(MIXED_DATES, "opened") == expected_dates


def test_ambiguous_date_order_is_reported_without_fix():
    values = [MIXED_DATES[0], *MIXED_DATES[2:]]
    assert group_rows_by_kind(find_alerts(values))["ambiguous_date"] == [0]
    assert apply_fixes(values)[0] == "03/04/2021"
    assert apply_fixes(values, date_order="mdy")[0] == "2021-03-04"


@pytest.mark.parametrize(
    ("values", "option", "flag"),
    [
        (["03/04/2021", "05/06/2021"], "date_order", "--date-order"),
        (["1,200", "3,400", "12"], "decimal", "--decimal"),
    ],
)
def test_ambiguity_remedy_is_worded_per_interface(cli, tmp_path, values, option, flag):
    table = pd.DataFrame({"x": values, "y": "a"})
    table.to_csv(tmp_path / "in.csv", index=False)
    profile = wb.profile(table)
    screen_message = get_screen_alerts(profile)["message"][0]
    python_message = profile.alerts["message"][0]
    assert python_message == f"{screen_message[:-1]} with {option}=."
    assert "=" not in screen_message and "--" not in screen_message
    assert f"{screen_message[:-1]} with {flag}." in cli("profile", tmp_path / "in.csv").stdout


@pytest.mark.parametrize(
    ("name", "values", "kind", "expected_rows", "expected_values"),
    [
        ("x", ["MuÃ±oz", "Muñoz", "“café…”"], "garbled_text", [0], ["Muñoz", "Muñoz", "“café…”"]),
        ("x", ["Mu\ufffdoz", "SÃO PAULO"], "garbled_text", [0], None),
        ("a`b c", ["1.234,5", "7", "-0,25"], "local_number", [0, 2], ["1234.5", "7", "-0.25"]),
        ("x", ["$1,200.50", "($3)", "4"], "local_number", [0, 1], ["1200.5", "-3", "4"]),
        ("x", ["$1.50", "€2.50"], "local_number", [0, 1], None),
        ("x", ["1,200", "3,400", "12"], "ambiguous_number", [0, 1], None),
        ("x", ["1", "2", "3", "4", "it's \\"], "not_a_number", [4], None),
        ("x", ["25/04/2021 10:30", "26/04/2021 11:00"], "local_date", [0, 1], None),
        ("phone", ["3125550100.0", "312"], "float_id", [0], ["3125550100", "312"]),
        ("card id", [f"4{n}11111111111110" for n in range(3)], "damaged_id", [0, 1, 2], None),
        ("E-mail", ["12/31/13", "08/01/16", "a@b.org"], "header_mismatch", [0, 1], None),
        ("homePhone", ["312-555-0100", "312-555-0101", "a@b.org"], "misplaced_value", [2], None),
        ("x", [*"123456", "9999"], "placeholder", [6], [*"123456", None]),
        ("id", [*map(str, range(20)), "7"], "identifier", [7, 20], None),
    ],
)
def test_alert_kinds_flag_expected_rows(name, values, kind, expected_rows, expected_values):
    alerts = find_alerts(values, name)
    assert group_rows_by_kind(alerts)[kind] == expected_rows
    if expected_values:
        assert apply_fixes(values, name) == expected_values
    else:
        assert alerts.loc[alerts["kind"] == kind, "fix"].tolist() == [""]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("surname", ["Na", "Null", "Nan", "Smith"]),
        ("country", ["NA", "US", "DE"]),
        ("email_opt_in", ["yes", "no", "yes"]),
        ("amount", ["0", "0", "0", "0", "0", "0", "12.5", "999", "1500"]),
        ("mass", ["1.5E+10", "2.5E+11", "3.25"]),
        ("born", ["1970-01-01", "1984-02-29"]),
    ],
)
def test_clean_columns_raise_no_alert(name, values):
    assert find_alerts(values, name).empty


def test_typed_and_nested_columns_get_executable_rules():
    table = pd.DataFrame(
        {
            "zip": [2134, 60601, 60602],
            "born": pd.to_datetime(["1900-01-01", "1980-05-06", None]),
            "area": [1.0, float("inf"), None],
            "kind": pd.Categorical(["n/a", "shop", None]),
            "home": [{"phone": "n/a"}, {"phone": "312-555-0100"}, None],
            "calls": [[], [{"to": "n/a"}, {"to": "n/a"}], [{"to": "x"}]],
        }
    )
    alerts = find_verified_alerts(table)
    assert alerts["rows"].tolist() == [[0], [0], [1], [0], [0], [1]]
    profile = wb.profile(table)
    fixed_table = wb.fix(wb.validate(table, profile.rules), profile.fixes).table
    assert fixed_table[["born", "area", "kind"]].count().tolist() == [1, 1, 1]


@pytest.mark.parametrize("dataset_name", ["people", "organizations", "buildings"])
def test_alert_rules_fail_on_alert_rows_of_datasets(dataset_name):
    table = getattr(wb.datasets, dataset_name)(2000)
    profile = wb.profile(table)
    assert len(find_verified_alerts(table)) > 1
    for alert_index, rows in enumerate(profile.alerts["rows"]):
        assert profile.alert_rows(alert_index).index.tolist() == rows


def test_invisible_characters_are_reported_and_removed():
    values = ["Alder\xa0Bakery", "Tern\u200b", "\x1b[31mQuince\x1b[0m", "Fenn\0", "two\nlines"]
    assert group_rows_by_kind(find_alerts(values)) == {"invisible_character": [0, 1, 2, 3]}
    assert apply_fixes(values) == ["Alder Bakery", "Tern", "Quince", "Fenn", "two\nlines"]


def test_spelling_variants_are_fixed_to_most_frequent_value():
    values = ["IL"] * 6 + ["OH"] * 6 + ["il", "IL.", " ＯＨ", "PA"]
    assert group_rows_by_kind(find_alerts(values)) == {"other_spelling": [12, 13, 14]}
    assert apply_fixes(values)[12:] == ["IL", "IL", "OH", "PA"]


def test_comma_in_large_integers_is_thousands_separator():
    assert apply_fixes([*map(str, range(55680, 55686)), "37,540"])[-1] == "37540"
    assert "ambiguous_number" in group_rows_by_kind(
        find_alerts([*map(str, range(30, 36)), "37,540"])
    )


def test_rule_for_values_with_line_breaks_is_single_line():
    alerts = find_alerts(["(n/a)\n", "\r\n(n/a)", "Alder", "n/a x"])
    assert group_rows_by_kind(alerts) == {"placeholder": [0, 1]} and "\n" not in alerts["rule"][0]
