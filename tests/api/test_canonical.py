import random

import pandas as pd
import pytest

import workbench as wb
from tests.naive.addresses import match_canonical_records
from workbench.blocking import exact_key
from workbench.pipeline import canonical as canonical_pipeline

IDS = ["pm_property_id", "tax_lot_id", "custom_id_1"]
ELM = pd.DataFrame({"tax_lot_id": ["1817"], "address_line_1": ["5 Elm Street"]}, index=["C1"])


def extract_outcomes(result, columns=("row", "canonical_id", "status", "method")):
    table = result.matches[list(columns)].astype(object)
    return list(table.where(table.notna(), None).itertuples(index=False, name=None))


def test_worked_example_gives_expected_outcomes():
    incoming = pd.DataFrame(
        {
            "tax_lot_id": [" 1817 ", None, None, None, ""],
            "custom_id_1": [None, "1817", None, None, ""],
            "address_line_1": [None, "80 Bay Rd", "5 ELM ST.", "7 Elm St", "7 Elm Street"],
        },
        index=list("abcde"),
    )
    originals = incoming.copy(), ELM.copy()
    result = wb.match_canonical(incoming, ELM)
    assert extract_outcomes(result, result.matches.columns) == [
        ("a", "C1", "matched", "id", "tax_lot_id = 1817"),
        ("b", "C1", "review", "cross_id", "custom_id_1 = tax_lot_id = 1817"),
        ("c", "C1", "matched", "address", "address_line_1 = 5 elm st"),
        ("d", "C2", "new", None, None),
        ("e", "C2", "matched", "address", "address_line_1 = 7 elm st"),
    ]
    assert result.canonical["address_line_1"].to_dict() == {"C1": "5 Elm Street", "C2": "7 Elm St"}
    assert result.review["row"].tolist() == ["b"]
    assert repr(result).startswith("5 rows: 3 matched, 1 to review, 1 new.")
    assert result.ngram is None
    assert incoming.equals(originals[0]) and ELM.equals(originals[1])


@pytest.mark.parametrize("cross_type_ids", ["review", "match", "ignore"])
@pytest.mark.parametrize("seed", range(6))
def test_generated_tables_match_reference_implementation(seed, cross_type_ids):
    rng = random.Random(seed)

    def generate_record():
        return {
            **{name: str(rng.randrange(1, 90)) if rng.random() < 0.2 else "" for name in IDS},
            "address_line_1": f"{rng.randrange(1, 25)} elm st" if rng.random() < 0.9 else "",
            "city": rng.choice(["", "exton", "lyme", "bend"]),
            "postal_code": rng.choice(["", "19341", "19342", "06371"]),
        }

    records, rows = (
        [generate_record() for _ in range(seed * 8)],
        [generate_record() for _ in range(150)],
    )
    result = wb.match_canonical(
        pd.DataFrame(rows), pd.DataFrame(records), cross_type_ids=cross_type_ids
    )
    assert extract_outcomes(result) == match_canonical_records(rows, records, IDS, cross_type_ids)
    assert result.matches["evidence"].isna().equals(result.matches["status"] == "new")


def test_localities_are_normalized_before_comparison():
    canonical = pd.DataFrame({"at": ["5 Elm St"], "town": ["St. Just"], "zip": ["00923-0041"]})
    rows = [
        ("5 Elm St", "Elsewhere", 923),
        ("5 Elm St", "ST JUST", "n/a"),
        ("5 Elm Street, St Just, PR 00923", None, None),
        ("5 Elm Street, Exton, PA 19341", None, None),
    ]
    incoming = pd.DataFrame(rows, columns=canonical.columns)
    result = wb.match_canonical(incoming, canonical, address="at", city="town", postal_code="zip")
    assert result.matches["status"].tolist() == ["matched"] * 3 + ["new"]
    assert result.matches["evidence"][0] == "at = 5 elm st; zip = 00923"


def test_unparsed_addresses_are_compared_as_text_and_counted():
    lines = ["see front desk", "See Front Desk.", "64 Quarry Rd Apt", None]
    result = wb.match_canonical(pd.DataFrame({"address_line_1": lines}))
    assert result.matches["canonical_id"].tolist() == [0, 0, 1, 2]
    assert repr(result).endswith("compared as cleaned text: 2.")


def test_ids_are_text_and_placeholders_match_nothing():
    ids = ["00417", "417", "Not Available", "Not Available", "41000000000000001", 417.0]
    table = pd.DataFrame({"tax_lot_id": ids, "address_line_1": "N/A"})
    assert wb.match_canonical(table).matches["canonical_id"].tolist() == [0, 1, 2, 3, 4, 1]


@pytest.mark.parametrize(
    ("existing_ids", "expected_id"),
    [([7, 3], 8), (["B-09", "B-02"], "B-10"), (["x", "y"], "new-1"), (["new-4", "y"], "new-5")],
)
def test_new_ids_continue_existing_sequence(existing_ids, expected_id):
    canonical = pd.DataFrame({"key": existing_ids, "address_line_1": ["1 A St", "2 A St"]})
    incoming = pd.DataFrame({"key": ["mine"], "address_line_1": ["3 A St"]})
    matches, updated = wb.match_canonical(incoming, canonical, id="key")
    assert matches["canonical_id"].tolist() == [expected_id]
    assert updated["key"].tolist() == [*existing_ids, expected_id]
    assert updated["incoming_key"].dropna().tolist() == ["mine"]


def test_large_integers_are_preserved_by_concatenation():
    large_id = 41000000000000001
    canonical = pd.DataFrame({"tax_lot_id": [large_id], "parcel": [large_id]})
    incoming = pd.DataFrame({"tax_lot_id": [2.0], "meter": [large_id]})
    updated = wb.match_canonical(incoming, canonical).canonical
    assert [int(updated[name].dropna().iloc[0]) for name in updated] == [large_id] * 3


def test_repeated_and_empty_runs_append_no_records():
    incoming = pd.DataFrame({"address_line_1": ["7 Elm St", "9 Elm St"]})
    first = wb.match_canonical(incoming, ELM)
    for rows in (incoming, incoming[:0]):
        second_result = wb.match_canonical(rows, first.canonical)
        assert second_result.summary["matched"] == len(rows)
        assert second_result.canonical.equals(first.canonical)


def test_ngram_baseline_does_not_change_matches():
    incoming = pd.DataFrame({"tax_lot_id": ["1817"], "address_line_1": ["2595 Spruce St"]})
    canonical = pd.DataFrame(
        {
            "pm_property_id": ["3000417", "3000417", "5"],
            "custom_id_1": ["1199", None, None],
            "address_line_1": ["2595 Spruce Street", "1421 Spruce St", "9 Bay Rd"],
        }
    )
    result = wb.match_canonical(incoming, canonical, ngram=True)
    assert result.ngram["similarity"].tolist() == [15 / 39, 11 / 34]
    assert result.ngram["found_by_exact_steps"].tolist() == [True, False]
    assert result.matches.equals(wb.match_canonical(incoming, canonical).matches)
    assert wb.match_canonical(incoming, ngram=True).ngram.empty


def test_export_keeps_ids_and_does_not_overwrite_inputs(tmp_path):
    (tmp_path / "in.csv").write_text("address_line_1,note\n7 <u>Elm St,x\n7 <u>Elm St,y\n")
    result = wb.match_canonical(tmp_path / "in.csv", ELM)
    result.export(tmp_path / "out.csv")
    second_result = wb.match_canonical(tmp_path / "in.csv", tmp_path / "out_canonical.csv")
    assert second_result.matches["canonical_id"].tolist() == ["C2", "C2"]
    assert "<u>" not in result._repr_html_()
    with pytest.raises(wb.WorkbenchError):
        result.export(tmp_path / "in.csv")


@pytest.mark.parametrize(
    ("canonical", "options", "message"),
    [
        (ELM, {"cross_type_ids": "yes"}, "must be one of"),
        (ELM, {"address": "adress_line_1"}, "Did you mean 'address_line_1'"),
        (ELM, {"id": "tax_lot_id"}, "also matched on"),
        (pd.concat([ELM, ELM]), {}, "'C1' twice"),
        (pd.DataFrame({"Address": ["5 Elm St"]}), {}, "nothing to match on"),
    ],
)
def test_invalid_arguments_raise_with_remedy(canonical, options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.match_canonical(ELM, canonical, **options)


def test_exceeded_limits_raise_with_cause(monkeypatch):
    monkeypatch.setattr(exact_key, "MAX_EXTRA_HITS", 100)
    monkeypatch.setattr(canonical_pipeline, "MAX_NGRAM_PAIRS", 100)
    table = pd.DataFrame({"tax_lot_id": ["pending"] * 30})
    with pytest.raises(wb.WorkbenchError, match="tax_lot_id = pending"):
        wb.match_canonical(table, table)
    with pytest.raises(wb.WorkbenchError, match="on a sample"):
        wb.match_canonical(table, table, ngram=True)


@pytest.mark.parametrize("id", [None, "code", "canonical_id"])
def test_exported_sheets_join_on_canonical_id(tmp_path, id):
    addresses = ["1 Elm St", "1 Elm St", "9 Oak Rd"]
    canonical = pd.DataFrame({"code": [2, 0, 1], "address_line_1": addresses})
    if id:
        canonical["canonical_id"] = [1, 2, 0]
    incoming = pd.DataFrame({"address_line_1": ["1 Elm St", "4 Bay Ln", "9 Oak Rd"], "status": "x"})
    result = wb.match_canonical(incoming, canonical, id=id).settle({0: None})
    result.export(tmp_path / "out.xlsx")
    matches, records = (wb.read(tmp_path / "out.xlsx", sheet=number) for number in (1, 2))
    joined = matches.merge(records, on="canonical_id")
    assert joined.address_line_1_x.tolist() == incoming.address_line_1.tolist()
    assert joined.address_line_1_y.tolist() == incoming.address_line_1.tolist()
    assert set(matches.incoming_status) == {"x"}
