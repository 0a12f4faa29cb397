"""Regression tests for failure modes that are common in record linkage software."""

import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import workbench as wb


def parse_table(text):
    return pd.read_csv(io.StringIO(text.replace(" / ", "\n")), dtype=str, keep_default_na=False)


def compute_clusters(table, **settings):
    """Return the clusters as sorted lists of 1-based row numbers."""
    labels = wb.dedupe(table, **settings).labels.to_numpy()
    return sorted((np.flatnonzero(labels == label) + 1).tolist() for label in set(labels))


def generate_words(count, length, seed=0):
    codes = np.random.default_rng(seed).integers(97, 123, (count, length), np.uint8)
    return codes.view(f"S{length}").ravel().astype(str)


def test_missing_values_never_match():
    table = parse_table(
        "id,name,phone,email / 1,Alder Bakery,, / 2,Quince Motors,, / "
        '3,Tern Dental," ", / 4,,, / 5,,,'
    )
    matches = wb.dedupe(table)
    assert matches.at(0).labels[[3, 4]].nunique() == 2
    assert matches.labels.nunique() == 5
    assert set(matches.explain(3, 4).fields.agreement) == {"missing"}
    assert any("2 rows with nothing to match on" in note for note in matches.notes)


@pytest.fixture
def companies():
    names, streets = (generate_words(30, 9, seed) for seed in (1, 2))
    table = pd.DataFrame(
        {
            "name": [f"{name.title()} Ltd" for name in names],
            "address": [
                f"{10 + 7 * index} {street.title()} St" for index, street in enumerate(streets)
            ],
            "phone": ["000-000-0000"] * 10 + [""] * 10 + ["312-555-0100"] * 10,
            "email": [""] * 10 + ["n/a"] * 10 + [""] * 10,
        }
    )
    table.loc[30] = table.loc[0]
    table.loc[30, "name"] = table.name[0][:3] + "é" + table.name[0][4:]
    return table


def test_placeholders_and_shared_values_cause_no_false_matches(companies):
    matches = wb.dedupe(companies)
    assert (matches.summary.clusters, matches.summary.largest) == (30, 2)
    golden = matches.golden()
    # No cluster has a valid value to replace its placeholder with.
    assert golden.phone.eq("000-000-0000").sum() == 10
    assert golden.email.eq("n/a").sum() == 10
    assert "common value" in repr(matches.explain(20, 21))


def test_ignored_values_count_as_missing(companies):
    fields = wb.dedupe(companies, ignore=["(312) 555-0100"]).explain(20, 21).fields
    assert set(fields.agreement[fields.field == "phone"]) <= {"missing"}


def test_similar_names_do_not_chain_transitively():
    labels = wb.dedupe(
        parse_table("id,name / 1,Marlow / 2,Barlow / 3,Barrow / 4,Burrow / 5,Burros")
    ).labels
    assert labels[0] != labels[4]


def test_relatives_with_shared_attributes_are_not_merged():
    table = parse_table(
        "id,name,born / 1,Orrin Vexley Sr,1958-03-02 / 2,Orrin Vexley Jr,1987-11-19 / "
        '3,Mira Vexley,2011-06-05 / 4,Tobin Vexley,2011-06-05 / 5,"Vexley, Orrin Jr.",1987-11-19'
    ).assign(address="8 Fenn Ct", phone="312-555-0111")
    assert compute_clusters(table) == [[1], [2, 5], [3], [4]]
    assert compute_clusters(table.drop(columns="born")) == [[1], [2, 5], [3], [4]]
    assert compute_clusters(
        table.assign(name=table.name.str.replace(r" [JS]r\.?", "", regex=True))
    ) == [
        [1],
        [2, 5],
        [3],
        [4],
    ]


def test_leading_zeros_distinguish_identifiers():
    table = parse_table("account,zip / 00417,02134 / 417,2134 / 0417,02134-0007")
    assert compute_clusters(table) == [[1], [2], [3]]


def test_long_numeric_ids_do_not_lose_precision():
    table = parse_table(
        "id,parcel / 1,41000000000000001 / 2,41000000000000002 / 3, / 4,4.1E+16 / 5,12E3"
    )
    assert compute_clusters(table) == [[1], [2], [3], [4], [5]]


def test_results_are_independent_of_hash_seed_and_row_order():
    script = """
import io, sys, pandas as pd, workbench as wb
table = pd.read_csv(sys.stdin, index_col="id")
for rows in table, table[::-1]:
    matches = wb.dedupe(rows)
    print(sorted(matches.labels.items()), matches.golden().name.tolist())
"""
    text = "id,name,city\na,Alder Bakery,Exton\nb,Alder Bakerv,Exton\n"
    text += "c,Tern Dental,Lyme\nd,Tern Dentel,Lyme"
    lines = [
        line
        for seed in "12"
        for line in subprocess.check_output(
            [sys.executable, "-c", script],
            input=text,
            text=True,
            env=os.environ | {"PYTHONHASHSEED": seed},
        ).splitlines()
    ]
    assert len(lines) == 4
    assert len(set(lines)) == 1
    assert compute_clusters(pd.read_csv(io.StringIO(text))) == [[1, 2], [3, 4]]


def test_skewed_block_is_refined():
    table = pd.DataFrame({"name": generate_words(50_000, 12), "city": "Exton"})
    table.loc[:999, "city"] = generate_words(1000, 7, seed=1)
    matches = wb.dedupe(table)
    assert matches.summary.duplicates == 0
    assert len(matches.run.pairs.raw_score) < 20 * len(table)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([], 0),
        (["Alder Bakery,Exton"], 1),
        (["Alder Bakery,Exton"] * 3, 1),
        (
            [
                "Alder Bakery,Exton",
                "Quince Motors,Lyme",
                "Tern Dental,Oakley",
                "Fenn Books,Ware",
                "Gull Cafe,Rye",
            ],
            5,
        ),
    ],
)
def test_small_and_uniform_tables_give_expected_cluster_counts(rows, expected):
    matches = wb.dedupe(parse_table(" / ".join(["name,city", *rows])))
    assert matches.summary.clusters == len(matches.golden()) == expected
    assert np.isfinite(matches.pairs.score).all()
    assert len(rows) < 2 or any("default weights" in note for note in matches.notes)
    assert ("No duplicates found" in repr(matches)) == (expected == len(rows))
    assert matches._repr_html_()


def test_po_box_numbers_determine_matches():
    table = parse_table(
        "id,address / 1,P.O. Box 731 / 2,po box 731 / 3,P.O.Box 731 / 4,Post Office Box 731 / "
        "5,PO Box 713 / 6,731 Box Rd"
    )
    assert compute_clusters(table) == [[1, 2, 3, 4], [5], [6]]


def test_unit_and_building_numbers_determine_matches():
    table = parse_table(
        "id,address / 1,90 Kiln St Bldg 1 / 2,90 Kiln St Bldg 2 / 3,90 Kiln Street Building 2 / "
        "4,15 Wharf Ave #4B / 5,15 Wharf Avenue Apt 4B / 6,15 Wharf Ave Apt 4C"
    )
    assert compute_clusters(table) == [[1], [2, 3], [4, 5], [6]]
    assert wb.dedupe(table).golden().address.str.contains("4B").sum() == 1


def test_unicode_equivalents_match_and_other_scripts_are_preserved():
    names = [
        "Café Brindle",
        "Cafe\u0301 Brindle",
        "CAFE\u00a0BRINDLE",
        "青葉商店",
        "白川工業",
        "Ромашка",
        "РОМАШКА",
    ]
    table = pd.DataFrame({"name": names})
    assert compute_clusters(table) == [[1, 2, 3], [4], [5], [6, 7]]
    assert wb.dedupe(table).labelled.name.tolist() == names


def test_empty_column_is_excluded_from_matching():
    table = parse_table("name,notes,area / Alder Bakery,,10 / Tern Dental,,inf")
    assert "notes" not in wb.dedupe(table).roles


def test_date_order_is_inferred_per_column():
    table = parse_table("name,opened / Alder,03/04/2021 / Tern,25/04/2021 / Alder,2021-04-03")
    assert wb.dedupe(table).explain(0, 2).fields.agreement[1].startswith("the same")
    assert any("either order" in note for note in wb.dedupe(table.drop(index=1)).notes)
