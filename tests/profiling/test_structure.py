import pandas as pd
import pyarrow as pa
import pytest

import workbench as wb

TABLE = pd.DataFrame(
    {"qty": [" 100", "", "7"], "unit price": ["9.5", "1", None], "zip": ["02134"] * 3, "n": 1.0},
    index=[5, 5, 6],
)
NESTED_TABLE = pd.DataFrame({"items": [[{"qty": "1", "at": {"x": 2}, "tags": ["a"]}], None, []]})


def execute_generated_source(structure):
    module = {}
    exec(structure.source, module)
    return module["convert"]


def test_dtypes_schema_and_generated_source_agree():
    structure = wb.best_structure(TABLE, emit_transform=True)
    assert structure == {"qty": "UInt8", "unit price": "Float64", "zip": "string", "n": "UInt8"}
    assert structure.schema.types == [pa.uint8(), pa.float64(), pa.large_string(), pa.uint8()]
    converted = structure.convert(TABLE)
    assert converted.dtypes.astype(str).to_dict() == structure.dtypes
    assert converted["qty"].tolist() == [100, pd.NA, 7]
    assert TABLE["qty"].iloc[0] == " 100"
    pd.testing.assert_frame_equal(execute_generated_source(structure)(TABLE), converted)


@pytest.mark.parametrize(
    ("sampled_value", "unsampled_value"),
    [
        *(("1", invalid_value) for invalid_value in ["300", "-1", "2.5", "x", "007", "inf"]),
        *(("1.5", invalid_value) for invalid_value in ["99.1234567890123456", "1e+400"]),
    ],
)
def test_conversion_error_names_unsampled_value(sampled_value, unsampled_value):
    table = pd.DataFrame({"qty": [unsampled_value, sampled_value]})
    structure = wb.best_structure(table, sampling=50, emit_transform=True)
    for convert in (structure.convert, execute_generated_source(structure)):
        with pytest.raises(ValueError) as error:
            convert(table)
        assert f"'qty' holds '{unsampled_value}'" in str(error.value)


def test_ecl_source_matches_expected():
    expected_lines = ["NewLayout := RECORD", "    UNSIGNED2 qty;", "    REAL4 unit_price;", "END;"]
    table = TABLE[["qty", "unit price"]]
    assert wb.best_structure(table).ecl == expected_lines
    assert wb.best_structure(table, text_output=True).ecl == "\n".join(expected_lines)
    assert wb.best_structure(TABLE, emit_transform=True).ecl[-5:] == [
        "NewLayout Make_NewLayout(OldLayout r) := TRANSFORM",
        "    SELF.qty := (UNSIGNED2)r.qty;",
        "    SELF.unit_price := (REAL4)r.unit_price;",
        "    SELF := r;",
        "END;",
    ]


@pytest.mark.parametrize("table", [NESTED_TABLE, pa.table(NESTED_TABLE)], ids=["objects", "arrow"])
def test_nested_layouts_are_declared_first_and_converted(table):
    structure = wb.best_structure(table)
    assert [line for line in structure.ecl if ":=" in line] == [
        f"NewLayout{name} := RECORD" for name in ["_items_at", "_items", ""]
    ]
    assert "    DATASET(NewLayout_items) items;" in structure.ecl
    items = pa.array(structure.convert(table)["items"])
    assert items.type == structure.schema.types[0]
    assert items.tolist() == [[{"qty": 1, "at": {"x": 2}, "tags": ["a"]}], None, []]


def test_unsampled_nested_field_raises_error():
    table = pd.DataFrame({"pos": [{"x": 1, "y": 2}, {"x": 1}]})
    with pytest.raises(wb.WorkbenchError, match="'pos' is not nested as"):
        wb.best_structure(table, sampling=50).convert(table)
