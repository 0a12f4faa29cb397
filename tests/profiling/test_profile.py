from datetime import date, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import workbench as wb

TABLE = pd.DataFrame(
    {"name": ["Ann", "Bob ", "", None, "Bob"], "n": [1, 0, 3, 4, 5], "from": [*"aabb", None]},
    index=[*"vwxyz"],
)
NESTED_TABLE = pd.DataFrame(
    {
        "id": [1, 2, 3],
        "pos": [{"x": 1, "y": {"z": "a"}}, None, {"x": 3}],
        "items": [[{"qty": 1, "kg": 2}, {"qty": 2, "kg": 1}], None, [{"qty": 2, "tags": ["p"]}]],
    }
)


def get_profile_rows(table, **options):
    return wb.profile(table, **options).table.set_index("attribute")


def test_columns_are_in_documented_order():
    assert " ".join(wb.profile(TABLE).table) == (
        "attribute given_attribute_type best_attribute_type best_dtype rec_count fill_count "
        "fill_rate cardinality cardinality_breakdown modes min_length max_length ave_length "
        "popular_patterns rare_patterns is_numeric numeric_min numeric_max numeric_mean "
        "numeric_std_dev numeric_lower_quartile numeric_median numeric_upper_quartile correlations"
    )


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        (
            {"features": "MEAN, best_types"},
            "best_attribute_type best_dtype is_numeric numeric_mean",
        ),
        ({"features": ["cardinality_breakdown"]}, "cardinality cardinality_breakdown"),
        ({"features": ["cardinality_breakdown"], "lcb_limit": -1}, "cardinality"),
        ({"features": "patterns,modes", "max_patterns": 0}, "modes"),
    ],
)
def test_features_select_profile_columns(options, columns):
    actual = get_profile_rows(TABLE, **options).drop(columns=["given_attribute_type", "rec_count"])
    assert " ".join(actual) == columns


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "paterns"}, "Did you mean 'patterns'"),
        ({"fields": "nam"}, "Did you mean 'name'"),
        ({"source": "form"}, "Did you mean 'from'"),
        ({"sample_size": "half"}, "is not a number"),
        ({"date_order": "ymd"}, "Use 'dmy' or 'mdy'"),
        ({"decimal": ";"}, "Use '.' or ','"),
    ],
)
def test_invalid_arguments_raise_errors_with_suggestions(options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.profile(TABLE, **options)


@pytest.mark.parametrize(
    ("percent", "expected_values"), [(30, [4, 7, 10]), (0, [1]), (500, range(1, 11))]
)
def test_samples_are_evenly_spaced(percent, expected_values):
    actual = wb.cardinality(pd.DataFrame({"n": range(1, 11)}), sample_size=percent)
    assert sorted(map(int, actual["value"])) == list(expected_values)


@pytest.mark.parametrize("table", [NESTED_TABLE, pa.table(NESTED_TABLE)], ids=["objects", "arrow"])
def test_nested_fields_are_profiled_as_attributes(table):
    actual = get_profile_rows(table)
    assert sorted(actual.index) == ["id", "items.kg", "items.qty", "items.tags", "pos.x", "pos.y.z"]
    assert actual.loc[["pos.x", "items.kg", "items.tags"], "fill_count"].tolist() == [2, 2, 1]
    assert actual.loc["items.qty", "correlations"] == [{"attribute": "items.kg", "corr": -1}]
    assert actual.loc["id", "correlations"] == []  # An identifier is not a quantity.
    assert list(get_profile_rows(table, fields="POS.Y, id, pos").index) == [
        "pos.y.z",
        "id",
        "pos.x",
    ]
    assert wb.profile(table).rows("items.qty", value=2).index.tolist() == [0, 2]
    assert get_profile_rows(pa.table(NESTED_TABLE).slice(1, 1)).loc["items.qty", "rec_count"] == 0


def test_excessive_nesting_depth_raises_error():
    cyclic = {}
    cyclic["again"] = cyclic
    with pytest.raises(wb.WorkbenchError, match="more than 100 levels"):
        wb.profile(pd.DataFrame({"x": [cyclic]}))


@pytest.mark.parametrize(
    ("column", "expected_ecl_type", "dtype", "values"),
    [
        (pd.Series([b"\x01\xff", b""]), "data2", "object", ["01ff"]),
        (pd.Series([date(2021, 4, 3)]), "string10", "object", ["2021-04-03"]),
        (pd.Series([time(9, 30)]), "string8", "string", ["09:30:00"]),
        (pd.Series([1.0, None, -0.0]), "real8", "UInt8", ["0", "1"]),
        (pd.Series([0.1], dtype="float32"), "real4", "Float32", ["0.1"]),
        (pd.Series([1.7e308, -1.7e308]), "real8", "Float64", ["-1.7e+308", "1.7e+308"]),
        (pd.Series([2**64 - 1], dtype="uint64"), "unsigned8", "UInt64", [str(2**64 - 1)]),
        (pd.Series([True, None]), "boolean", "object", ["true"]),
        (pd.Series([Decimal("1.50")]), "real4", "Float64", ["1.5"]),
        (pd.Series([3, 4], dtype="category"), "integer8", "UInt8", ["3", "4"]),
        (pd.Series([1.5, None], dtype="Sparse[float]"), "real8", "Float64", ["1.5"]),
        (pd.Series([1j]), "string2", "string", ["1j"]),
        (
            pd.Series(pd.period_range("2021-04", periods=1, freq="M")),
            "string7",
            "string",
            ["2021-04"],
        ),
        (pd.Series([204, "204", "C204", 7.5, None]), "string4", "string", ["204", "7.5", "C204"]),
        (pd.Series(["a", "b"] * 50), "string1", "category", ["a", "b"]),
        (pd.Series([None, None]), "string", "object", []),
    ],
)
def test_profile_supports_all_dtypes(column, expected_ecl_type, dtype, values):
    profile = wb.profile(column)
    row = profile.table.iloc[0]
    assert (row["best_attribute_type"], row["best_dtype"]) == (expected_ecl_type, dtype)
    assert [entry["value"] for entry in row["cardinality_breakdown"]] == values
    assert "nan" not in profile.to_html().replace(str(column.dtype), "")


def test_mixed_type_workbook_column_is_counted_as_text(tmp_path):
    pd.DataFrame({"id": range(5), "ref": [204, "204", "C204", 7.5, None]}).to_excel(
        tmp_path / "mixed.xlsx", index=False
    )
    actual = get_profile_rows(tmp_path / "mixed.xlsx")
    assert actual.loc["ref", ["fill_count", "cardinality"]].tolist() == [4, 3]


def test_repeated_and_blank_headers_get_unique_names(tmp_path):
    text = "id,phone,phone,,Name ,name\n1,555-0101,555-0102,x,Alder,Tern\n"
    (tmp_path / "odd.csv").write_text(text, encoding="utf-8-sig")
    with pytest.warns(UserWarning):
        actual = get_profile_rows(tmp_path / "odd.csv")
    assert actual.index[0] == "id" and actual.index.is_unique
    assert actual["fill_count"].tolist() == [1] * 6


@pytest.mark.parametrize(
    ("values", "options", "expected_max"),
    [
        (["1.234,5", "2"], {}, 1234.5),
        (["$1,234.50", "2"], {}, 1234.5),
        (["1,200", "2"], {}, np.nan),
        (["1,200", "2"], {"decimal": "."}, 1200),
        (["1.200", "2"], {"decimal": ","}, 1200),
        (["555 123 456"], {}, np.nan),
    ],
)
def test_unambiguous_localized_numbers_get_statistics(values, options, expected_max):
    row = get_profile_rows(pd.Series(values), **options).iloc[0]
    assert row["numeric_max"] == pytest.approx(expected_max, nan_ok=True)
    assert row["best_dtype"] == "string"


def test_normalized_profile_has_one_row_per_statistic():
    profile = wb.profile(pd.DataFrame({"t": ["a|b", "a|b", "c:\\"], "n": [1, 1, 2.5]}))
    actual = profile.normalized()
    assert actual["key"].tolist() == list(profile.table)[1:] * 2
    value = actual.set_index(["attribute", "key"])["value"]
    assert value["t", "popular_patterns"] == r"a\|a:2|a\:\\:1"
    assert value["t"][["is_numeric", "numeric_min", "rare_patterns"]].tolist() == ["false", "", ""]
    assert value["n"][["fill_rate", "numeric_max", "modes"]].tolist() == ["100", "2.5", "1:2"]


def test_row_lookup_is_unaffected_by_input_mutation():
    table = TABLE.copy()
    profile = wb.profile(table, allow_zero=False)
    table.loc["w", "name"] = "changed"
    assert profile.rows("name", value="Bob")["name"].to_dict() == {"w": "Bob ", "z": "Bob"}
    assert list(profile.rows("NAME", pattern="Aaa").index) == [*"vwz"]
    assert list(profile.rows("name", value=None).index) == [*"xy"]
    assert list(profile.rows("n", value=None).index) == ["w"]
    assert profile.rows("name", pattern="9").empty
    with pytest.raises(wb.WorkbenchError, match="either value= or pattern="):
        profile.rows("name")


def test_completeness_reports_fill_rate_per_source():
    actual = wb.profile(TABLE, fields="name").completeness("from")
    assert actual.to_dict("index") == {"name": {"a": 100, "b": 0, "(blank)": 100}}


def test_compare_reports_changes():
    baseline = pd.DataFrame({"kind": ["a", "b"] * 10, "n": range(20), "gone": 1})
    current = pd.DataFrame(
        {"kind": ["a"] * 10 + ["c"] + [None] * 9, "n": range(100, 120), "new": 1}
    )
    assert wb.profile(baseline).compare(wb.profile(baseline)).empty
    changes = wb.profile(current).compare(baseline).set_index(["attribute", "key"])
    assert changes.loc["kind", "fill_rate"].tolist() == ["55", "100", True]
    assert changes.loc["kind", "value: c"].tolist() == ["5", "0", True]
    assert changes.loc["n", "numeric_mean"].tolist() == ["109.5", "9.5", True]
    assert changes.loc["gone", "present"].tolist() == ["false", "true", True]
    assert changes.loc["new", "present"].tolist() == ["true", "false", True]


def test_cardinality_keeps_nil_values():
    actual = wb.cardinality(pd.DataFrame({"t": ["b", "a ", "b", "", None], "e": [1] * 5}))
    assert actual.fillna("null").to_numpy().tolist() == [
        *(["e", "1", 5], ["t", "b", 2]),
        *(["t", "", 1], ["t", "a ", 1], ["t", "null", 1]),
    ]
    assert wb.cardinality(TABLE[:0], fields="n").to_numpy().tolist() == [["n", "", 0]]


def test_benford_selects_numeric_columns_and_adds_caveat():
    actual = wb.benford(TABLE.assign(text=[*"12345"], zeros=0), digit=0)
    assert actual["attribute"].tolist() == ["-- EXPECTED DIGIT 1 --", "n", "text", "zeros"]
    assert actual["num_values"].tolist() == [5, 4, 5, 0]
    assert "postcodes" in repr(actual) and "postcodes" in actual._repr_html_()


def test_table_without_columns_gives_empty_profile():
    profile = wb.profile(pd.DataFrame())
    assert profile.table.empty and profile.alerts.empty and profile.normalized().empty
    assert "0 attributes" in repr(profile) and "<h1>" in profile.to_html()
