import pandas as pd
import pytest

import workbench as wb


def get_suggestions(*arguments, **options):
    table = wb.suggest_mapping(*arguments, **options).astype(object)
    return [tuple(row)[1:] for row in table.where(table.notna(), None).to_numpy()]


@pytest.mark.parametrize(
    ("header", "target", "confidence"),
    [
        ("Address 1", "address_line_1", 92),
        ("Postal", "postal_code", 90),
        ("Site Name", "state", 64),
        ("County", "country", 97),
        ("Phone", "postal_code", 52),
        ("ZIP Code", "postal_code", 100),
        ("GBA", "gross_floor_area", 100),
        ("Building Address", "address_line_1", 100),
        ("UBI", "tax_lot_id", 100),
        ("Zip", "zip", 100),
        ("Улица", "улица", 100),
    ],
)
def test_similarity_confidences_match_expected_values(header, target, confidence):
    assert get_suggestions([header], [target], threshold=0) == [(target, confidence, "similarity")]


def test_confidence_below_threshold_gives_null_target():
    table = wb.suggest_mapping(["Site Name", 7], ["state"])
    assert list(table) == ["raw_column", "target", "confidence", "source"]
    assert table["raw_column"].tolist() == ["Site Name", 7]
    assert table[["target", "confidence", "source"]].isna().all(axis=None)


def test_contested_target_goes_to_the_most_similar_header():
    targets = ["address_line_1", "address_line_2"]
    assert [row[0] for row in get_suggestions(["Address", "Address 1"], targets)] == targets[::-1]
    assert [row[0] for row in get_suggestions(["zip", "ZIP"], ["postal_code"])] == [
        None,
        "postal_code",
    ]


def test_priority_is_previous_then_defaults_then_similarity():
    suggestions = get_suggestions(
        ["Town", "Lot", "city", "County", "Strasse"],
        ["city", "tax_lot_id", "state", "country", "address_line_1"],
        {"town": "city", "County": None, "Lot": "no longer a target"},
        {"Town": "state", "Lot": "tax_lot_id"},
        aliases={"Strasse": "address_line_1"},
    )
    assert suggestions == [
        ("city", 100, "previous"),
        ("tax_lot_id", 100, "default"),
        (None, None, None),
        (None, None, None),
        ("address_line_1", 100, "similarity"),
    ]


def test_confirmed_mappings_are_persisted(tmp_path):
    path = tmp_path / "mappings.json"
    wb.remember_mapping(wb.suggest_mapping(["Zip"], previous=path), path)
    wb.remember_mapping({"Straße": "address_line_1"}, path)
    assert get_suggestions(["Zip", "Straße"], previous=path) == [
        ("postal_code", 100, "previous"),
        ("address_line_1", 100, "previous"),
    ]


@pytest.mark.parametrize("text", ["a,b\n", "[]", '{"format": 2, "mappings": {}}'])
def test_file_in_another_format_is_not_overwritten(tmp_path, text):
    path = tmp_path / "other.json"
    path.write_text(text)
    with pytest.raises(wb.WorkbenchError, match=r"other\.json"):
        wb.remember_mapping({"a": "b"}, path)
    assert path.read_text() == text


def test_apply_mapping_renames_pads_and_keeps_unmapped_columns():
    codes = ["923", "923-41", 2134.0, "K1A 0B1", None, "2000"]
    raw = pd.DataFrame({"Zip": codes, "country": [None] * 4 + ["USA", "Australia"], "Note": "x"})
    original = raw.copy()
    mapped = wb.apply_mapping(raw, wb.suggest_mapping(raw, ["postal_code"]))
    assert list(mapped) == ["postal_code", "country", "Note"]
    padded = ["00923", "00923-0041", "02134", "K1A 0B1", "", "2000"]
    assert mapped["postal_code"].fillna("").tolist() == padded
    assert raw.equals(original)
    unpadded = wb.apply_mapping(raw, {"Zip": "postal_code"}, pad_postal_codes=False)
    assert unpadded["postal_code"].tolist() == codes


def test_invalid_arguments_raise_descriptive_errors():
    table = pd.DataFrame({"Town": ["a"], "city": ["b"]})
    with pytest.raises(wb.WorkbenchError, match="would all be called 'city'"):
        wb.apply_mapping(table, {"Town": "city"})
    with pytest.raises(wb.WorkbenchError, match="none of the mapping's headers"):
        wb.apply_mapping(table, {"state": "Town"})
    with pytest.raises(wb.WorkbenchError, match="0 to 100"):
        wb.suggest_mapping(table, threshold=0.8)
    with pytest.raises(wb.WorkbenchError, match="list of column names"):
        wb.suggest_mapping("Town")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Postcode": ["2000", "3000", None]}, ["2000", "3000", ""]),
        ({"Postal": ["1000-205", "100-0001", "2134-1234"]}, ["1000-205", "100-0001", "02134-1234"]),
        ({"Zip": [2000, 6000, 2134], "state": ["NSW", "WA", "MA"]}, ["2000", "6000", "02134"]),
        ({"Zip": ["800", "923"], "state": ["NT", "PR"]}, ["800", "00923"]),
        ({"PLZ": ["8001", "1067"], "country": ["CH", "Germany"]}, ["8001", "01067"]),
        ({"Zip": ["2134"]}, ["02134"]),
        ({"Postal": ["2134", "10001", "60601"]}, ["02134", "10001", "60601"]),
        ({"Postal": []}, []),
    ],
)
def test_postal_codes_are_padded_only_with_evidence_of_a_lost_zero(columns, expected):
    mapped = wb.apply_mapping(pd.DataFrame(columns), {next(iter(columns)): "postal_code"})
    assert mapped["postal_code"].fillna("").tolist() == expected
