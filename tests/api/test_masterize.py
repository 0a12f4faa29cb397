import io

import numpy as np
import pandas as pd
import pytest
from rapidfuzz import distance, fuzz

import workbench as wb
from workbench.comparison.column_similarity import SimilarityField

CLINICS = """id,name,state,city,postal,address
1,Alder Clinic,OR,Salem,97301,410 Mill St
2,Alder Clinics,OR,Salem,97301,410 Mill St
3,Alder Clinics Co,OR,Salem,97301,410 Mill St
4,Birch Imaging,OR,Salem,97302,410 Mill St
5,Birch Imaging,OR,Salem,97302,410 Mill St
6,Cedar Hospice,OR,Bend,97701,88 Pine Ave
7,Dune Lab,OR,Pendleton,97801,62 Vine Ave
8,Cedar Hospice,OR,,,88 Pine Ave
"""
COLUMNS = {
    "id": "id",
    "name": "name",
    "address": "address",
    "city": "city",
    "state": "state",
    "postal_code": "postal",
}


@pytest.fixture
def clinics():
    return pd.read_csv(io.StringIO(CLINICS), dtype={"postal": str})


def run_masterize(table, **options):
    return wb.masterize(table, **COLUMNS | options)


def compute_master_labels(addresses, **options):
    table = pd.DataFrame({"address": addresses, "state": "OR"})
    return wb.masterize(table, address="address", state="state", **options).labels.tolist()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [1, 1, 1, 4, 4, 6, 7, 6]),
        ({"preset": "paper"}, [1, 1, 1, 4, 4, 6, 7, 6]),
        ({"cut_weak_links": False}, [1, 1, 1, 1, 1, 6, 7, 6]),
        ({"preset": "loose"}, [1, 1, 1, 4, 4, 6, 6, 6]),
        ({"strategy": "recursive"}, [1, 1, 1, 4, 4, 6, 7, 6]),
    ],
)
def test_worked_example_gives_expected_masters(clinics, options, expected):
    assert run_masterize(clinics[::-1], **options).crosswalk.master_id.tolist() == expected


def test_worked_example_gives_expected_output_tables(clinics):
    original = clinics.copy()
    result = run_masterize(clinics)
    pd.testing.assert_frame_equal(result.masters, original.iloc[[0, 3, 5, 6]])
    assert result.crosswalk.linked_to.tolist() == [1, 1, 1, 4, 4, 6, 7, 6]
    assert result.crosswalk.total.tolist() == [7, 7, 6, 7, 7, 7, 7, 5]
    assert result.crosswalk.source_id[result.crosswalk.names_differ].tolist() == [3]
    assert result.summary.loc["overall"].tolist() == [8, 4, 50]
    pairs = result.candidates.set_index(["source_id", "candidate_id"])
    assert len(pairs) == 11
    assert pairs.name_similarity[[(2, 1), (3, 1)]].round(3).tolist() == [0.923, 0.75]
    assert pairs.loc[[(3, 1), (3, 2), (4, 1)], ["total", "status"]].to_numpy().tolist() == [
        [6, "kept"],
        [6, "outscored"],
        [5, "cut"],
    ]
    name_columns = result.report.loc[2, "source_name":"name_score"]
    assert name_columns.tolist() == ["Alder Clinics Co", "Alder Clinic", 0]
    loose = run_masterize(clinics, preset="loose").candidates.set_index(
        ["source_id", "candidate_id"]
    )
    assert round(loose.address_similarity[7, 6], 3) == 0.727
    pd.testing.assert_frame_equal(clinics, original)


def test_different_house_numbers_score_no_address_points_by_default():
    assert compute_master_labels(["12 oak st", "14 oak st"]) == [0, 1]
    assert compute_master_labels(["12 oak st", "14 oak st"], preset="paper") == [0, 0]
    assert compute_master_labels(["12 Oak Street", "12 OAK ST."]) == [0, 0]


@pytest.mark.parametrize("address", ["One Hospital Drive", "#1 Hospital Drive"])
def test_spelled_house_number_does_not_chain_addresses(address):
    labels = compute_master_labels(
        [address, "1 Hospital Drive", "624 Hospital Drive", "101 Hospital Drive"]
    )
    assert labels[0] == labels[1] and len(set(labels)) == 3


def test_unrelated_hospitals_merge_only_under_the_loose_preset():
    streets = ["920 South Oak Street", "509 North Madison Street"]
    assert compute_master_labels(streets, preset="loose") == [1, 1]
    assert compute_master_labels(streets, preset="paper") == [0, 1]


def test_blanks_and_placeholders_agree_with_nothing():
    assert compute_master_labels([None, "", " ", "n/a", "N/A", "unknown", "unknown"]) == list(
        range(7)
    )


def test_address_lines_are_joined(clinics):
    table = pd.DataFrame({"a": ["9 Elm St", "9 Elm St Ste 5"], "b": ["Ste 5", None], "s": "OR"})
    for preset, similarity in ("default", 1), ("paper", 13 / 14):
        result = wb.masterize(table, address=["a", "b"], state="s", preset=preset)
        assert result.candidates.address_similarity.tolist() == [pytest.approx(similarity)]
    assert result.report.source_address.tolist() == ["9 Elm St, Ste 5", "9 Elm St Ste 5"]


def test_long_link_chain_resolves_to_one_master():
    table = pd.DataFrame({"name": ["a" * (60 - n) + "b" * n for n in range(61)]})
    options = {"name": "name", "thresholds": 0.98, "min_total": 1}
    crosswalk = wb.masterize(table, **options).crosswalk
    assert crosswalk.linked_to.tolist() == [0, *range(60)]
    assert set(crosswalk.master_id) == {0}
    assert set(wb.masterize(table, **options, master="central").labels) == {1}


def test_five_batches_take_three_levels_and_members_follow_their_master():
    table = pd.DataFrame({"address": ["9 Elm St"] * 20_100, "state": "OR"})
    result = wb.masterize(
        table, address="address", state="state", strategy="recursive", batch_size=5000
    )
    assert set(result.labels) == {0}
    assert result.crosswalk.linked_to[5000::5000].tolist() == [0, 0, 10_000, 0]


def test_many_copies_get_masters_but_exceed_max_pairs():
    table = pd.DataFrame({"address": ["9 Elm St"] * 200_000, "state": "OR"})
    result = wb.masterize(table, address="address", state="state")
    assert len(result.masters) == 1
    with pytest.raises(wb.WorkbenchError, match=r"candidates to list.*max_pairs="):
        _ = result.candidates


def test_partitions_are_isolated_and_summarized(clinics):
    clinics["country"] = ["US", "us ", "CA", "US", None, "US", "US", "US"]
    result = run_masterize(clinics, partition="country")
    assert result.labels.tolist() == [1, 1, 3, 1, 5, 6, 7, 6]
    assert result.summary[["records", "masters"]].to_numpy().tolist() == [
        [1, 1],
        [6, 3],
        [1, 1],
        [8, 5],
    ]
    assert result.summary.index[:2].tolist() == ["CA", "US"]
    pd.testing.assert_series_equal(result.crosswalk.country, clinics.country)


def test_results_use_the_callers_labels_and_ids_sort_as_numbers():
    table = pd.DataFrame({"id": ["10", "9", "011"], "name": "Alder"}, index=["x", "y", "y"])
    result = wb.masterize(table, id="id", name="name", min_total=1)
    assert result.crosswalk.source_id.tolist() == ["9", "10", "011"]
    assert result.crosswalk.index.tolist() == ["y", "x", "y"]
    assert result.labels.tolist() == ["9", "9", "9"]


@pytest.mark.parametrize("row_count", [0, 1])
@pytest.mark.parametrize("options", [{}, {"master": "central", "partition": "state"}])
def test_empty_and_single_row_tables_are_supported(clinics, row_count, options):
    result = run_masterize(clinics[:row_count], **options)
    assert len(result.masters) == len(result.report) == row_count
    assert result.candidates.empty
    assert result.summary.loc["overall"].tolist() == [row_count, row_count, 0]
    assert f"{row_count} masters" in repr(result)


def test_additional_fields_score_points(clinics):
    clinics["phone"] = ["", "", "", "", "", "555-0101", "5550101", ""]
    result = run_masterize(clinics, fields=["phone"], points={"phone": 3})
    assert result.crosswalk.loc[6, ["master_id", "phone_score", "total"]].tolist() == [6, 3, 4]


@pytest.mark.parametrize(
    "scorer",
    [fuzz.token_set_ratio, "token_sort_ratio", lambda a, b: set(a.split()) == set(b.split())],
)
def test_custom_metric_replaces_levenshtein(scorer):
    table = pd.DataFrame({"name": ["Alder Clinic", "Clinic Alder", "Dune Lab", None, None]})
    result = wb.masterize(table, name="name", min_total=1, scorers={"name": scorer})
    assert result.labels.tolist() == [0, 0, 2, 3, 4]


@pytest.mark.parametrize(
    "scorer", [distance.OSA, distance.OSA.distance, distance.OSA.normalized_distance]
)
def test_distance_metric_is_converted_to_similarity(scorer):
    table = pd.DataFrame({"name": ["abcdefghij", "bacdefghij"]})
    result = wb.masterize(table, name="name", min_total=1, scorers={"name": scorer})
    assert result.candidates.name_similarity.tolist() == [0.9]


def test_settings_within_cached_bounds_compare_no_text(clinics, monkeypatch):
    result = run_masterize(clinics, preset="paper", loosest="loose")
    assert result.recomputes(thresholds={"address": 0.4})
    assert result.recomputes(min_total=3)
    assert result.recomputes(points={"name": 3})
    assert not result.at(min_total=3).at(min_total=5).recomputes(min_total=3)
    monkeypatch.delattr(SimilarityField, "compute_similarity")
    for overrides, expected in [
        ({"thresholds": {"address": 0.7}}, [1, 1, 1, 4, 4, 6, 6, 6]),
        ({"points": {"address": 1}}, [1, 1, 1, 4, 4, 6, 7, 8]),
        ({"min_total": 7}, [1, 1, 3, 4, 4, 6, 7, 8]),
        ({"min_total": 8}, [1, 2, 3, 4, 5, 6, 7, 8]),
    ]:
        assert not result.recomputes(**overrides)
        assert result.at(**overrides).report.master_id.tolist() == expected
    assert result.thresholds["address"] == 0.75


def test_loosest_setting_over_max_pairs_is_dropped_with_a_note(clinics):
    result = run_masterize(clinics, loosest={"min_total": 1}, max_pairs=11)
    assert "more than 11 candidates" in result.notes[0] and "max_pairs=" in result.notes[0]
    assert result.recomputes(min_total=1)
    assert not result.recomputes(min_total=5)


def test_against_supports_other_column_names_and_overlapping_ids(clinics):
    reference = (
        clinics.iloc[[0, 5]].rename(columns={"name": "site", "id": "key"}).assign(key=[7, 8])
    )
    result = run_masterize(
        clinics.iloc[[1, 6, 7]], against=reference, against_columns={"name": "site", "id": "key"}
    )
    assert result.crosswalk[["source_id", "master_id", "master_in"]].to_numpy().tolist() == [
        [2, 7, "against"],
        [7, 7, "table"],
        [8, 8, "against"],
    ]
    assert result.masters.site.tolist() == ["Alder Clinic", "Cedar Hospice", "Dune Lab"]
    assert result.report.master_name.tolist() == ["Alder Clinic", "Dune Lab", "Cedar Hospice"]
    assert "both tables" in result.notes[-1]


def test_directive_restricts_candidate_pairs(clinics):
    assert run_masterize(clinics, directive="&name%1").labels.tolist() == [1, 1, 3, 4, 4, 6, 7, 6]
    linked = run_masterize(clinics[1:], against=clinics[:1], directive="&postal")
    assert linked.labels.tolist() == [1, 1, 4, 5, 6, 7, 8]


def test_export_writes_five_sheets_and_does_not_overwrite_input(tmp_path):
    (tmp_path / "in.csv").write_text(CLINICS)
    result = run_masterize(tmp_path / "in.csv")
    result.export(tmp_path / "out.xlsx")
    sheets = pd.read_excel(tmp_path / "out.xlsx", sheet_name=None, engine="openpyxl")
    assert {name: len(sheet) for name, sheet in sheets.items()} == {
        "masters": 4,
        "crosswalk": 8,
        "report": 8,
        "candidates": 11,
        "summary": 1,
    }
    with pytest.raises(wb.WorkbenchError):
        result.export(tmp_path / "in.csv")
    assert (tmp_path / "in.csv").read_text() == CLINICS


def test_html_representation_escapes_values(clinics):
    html = run_masterize(clinics.assign(name="<b>x"))._repr_html_()
    assert "&lt;b&gt;x" in html
    assert "<b>x" not in html


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "nmae"}, "name: there is no column 'nmae'. Did you mean 'name'"),
        ({"id": "state"}, "repeats 'OR'"),
        ({"id": "city"}, "blank in 1 row, first in row 7"),
        ({"preset": "papr"}, "Did you mean 'paper'"),
        ({"strategy": "fast"}, "strategy='fast'"),
        ({"thresholds": {"name": 85}}, "at most 1"),
        ({"thresholds": {"postal": 0.9}}, "Did you mean 'postal_code'"),
        ({"points": {"name": np.nan}}, "0 or more"),
        ({"min_total": 8}, "only 7 in all"),
        ({"batch_size": 0}, "1 or more"),
        ({"scorers": {"name": "jarowinkler"}}, "Did you mean 'jaro_winkler'"),
        ({"scorers": {"name": lambda a, b: 0}}, "for equal strings"),
        ({"loosest": 0.5}, "must be a preset"),
        ({"city": ["city", "state"]}, "one column"),
        ({"against": pd.DataFrame({"id": [1]})}, r"against_columns\['name'\]"),
        ({"against": pd.DataFrame(), "master": "central"}, "for one table"),
        (dict.fromkeys(COLUMNS), "Name the columns"),
    ],
)
def test_invalid_settings_raise(clinics, options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        run_masterize(clinics, **options)
