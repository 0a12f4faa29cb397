"""Household grouping. Each case lists rows as `person | name | address | other columns`."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.api.results.households import compute_households
from workbench.households.columns import HouseholdOptions

COLUMNS = ("full_name", "address", "city", "zip", "phone", "updated")
SURNAMES = "Abbott Brandt Castillo Dunne Eklund Fontaine Gupta Horvath Ibarra Jensen".split()


def build_households(lines, columns=COLUMNS, **options):
    cells = [[cell.strip() or None for cell in line.split("|")] for line in lines]
    rows = [dict(zip(columns, row[1:], strict=False)) for row in cells]
    people = pd.Series([ord(row[0]) for row in cells], name="cluster_id", dtype="int64")
    table = pd.DataFrame(rows, columns=columns).astype("str")
    return compute_households(table, people, {}, HouseholdOptions(**options))


def group_people(lines, columns=COLUMNS, **options):
    """Return the households as sorted words of the people's letters, such as `ab c`."""
    results = set()
    for ordered in lines, lines[::-1]:
        crosswalk = build_households(ordered, columns, **options).crosswalk
        groups = crosswalk.groupby("household_id").cluster_id.agg(
            lambda ids: "".join(map(chr, ids))
        )
        results.add(" ".join(sorted(groups)))
    assert len(results) == 1, "The row order changed the households."
    return results.pop()


@pytest.mark.parametrize(
    ("left", "right", "is_together"),
    [
        ("12 Oak Street | Ely | 01511", "12 OAK ST. | ELY | 1511", True),
        ("12 Oak Street | Ely | 01511", "12 Oak St | Ely |", True),
        ("12 Oak Street | Ely | 01511", "12 Oak | | 01511-0042", True),
        ("12 Oak Street | Ely | 01511", "12 Oak Street | |", True),
        ("12 Oak Street | Ely | 01511", "12 Oak Street | Ely | 01512", True),
        ("12 Maple Street | Ely | 01511", "12 Mapel Street | Ely | 01511", True),
        ("12 Oak St Apt 4B | Ely | 01511", "12 Oak Street #4b | Ely | 01511", True),
        ("12 Oak St Apt 4B | Ely | 01511", "12 Oak St | Ely | 01511", True),
        ("PO Box 77 | Ely | 01511", "P.O. Box 77 | Ely | 01511", True),
        ("Flat 2, 10 High Street | Ely | CB7 4JU", "10 High St Flat 2 | Ely | cb74ju", True),
        ("Hauptstraße 5 | Ulm | 89073", "Hauptstr. 5 | Ulm | 89073", True),
        ("12 Oak St, Ely, MA 01511 | |", "12 Oak Street | Ely | 01511", True),
        ("12 Oak Street | Ely | 01511", "14 Oak Street | Ely | 01511", False),
        ("12 Oak Street | Ely | 01511", "12 Oak Avenue | Ely | 01511", False),
        ("12 N Oak Street | Ely | 01511", "12 S Oak Street | Ely | 01511", False),
        ("12 Oak Street | Ely | 01511", "12 Oak Street | Reno | 89501", False),
        ("12 Oak Street | Salem | 01970", "12 Oak Street | Salem | 97301", False),
        ("12 Oak Street | Ely |", "12 Oak Street | Reno |", False),
        ("12 121st Street | Ely | 01511", "12 131st Street | Ely | 01511", False),
        ("12 Oak St Apt 4B | Ely | 01511", "12 Oak St Apt 5B | Ely | 01511", False),
        ("PO Box 77 | Ely | 01511", "PO Box 78 | Ely | 01511", False),
        ("| Ely | 01511", "| Ely | 01511", False),
        ("n/a | Ely | 01511", "n/a | Ely | 01511", False),
        ("No fixed abode | Ely | 01511", "No fixed abode | Ely | 01511", False),
    ],
)
def test_relatives_share_a_household_only_at_one_address(left, right, is_together):
    lines = [f"a | Ann Lee | {left}", f"b | Bo Lee | {right}"]
    assert group_people(lines) == ("ab" if is_together else "a b")


def test_partners_with_different_surnames_share_a_household():
    lines = ["a | Ann Lee | 12 Oak St | Ely", "b | Bo Ruiz | 12 Oak St | Ely"]
    assert group_people(lines) == "ab"
    assert group_people(lines, max_surnames=1) == "a b"
    lines.append("c | Cy Novak | 12 Oak St | Ely")
    assert (group_people(lines), group_people(lines, max_surnames=3)) == ("a b c", "abc")


@pytest.mark.parametrize("surnames", ["Novak Novak-Ruiz Ruiz", "Ivanov Ivanova Ivanov"])
def test_related_surnames_count_as_one(surnames):
    lines = [
        f"{p} | Jo {s} | 12 Oak St | Ely" for p, s in zip("abc", surnames.split(), strict=True)
    ]
    assert group_people(lines, max_surnames=1) == "abc"


def test_row_without_a_unit_does_not_connect_apartments():
    lines = [
        "a | Ann Lee | 9 Elm St Apt 1 | Ely",
        "b | Bo Lee | 9 Elm St Apt 2 | Ely",
        "c | Cy Lee | 9 Elm St | Ely",
        "d | Di Ruiz | 9 Elm St | Ely",
        "e | Ed Novak | 9 Elm St Apt 1 | Ely",
    ]
    assert group_people(lines) == "ae b c d"


@pytest.mark.parametrize(
    "address", ["9 Elm St Suite 200", "Oaklands Care Home, 9 Elm St", "Elm St"]
)
def test_colleagues_and_residents_are_not_a_household(address):
    assert (
        group_people([f"a | Ann Lee | {address} | Ely", f"b | Bo Ruiz | {address} | Ely"]) == "a b"
    )


def test_shared_building_is_divided_by_surname_and_not_by_its_switchboard():
    lines = [
        f"{person} | Jo {surname} | 9 Elm St | Ely | | 212-867-5309"
        for person, surname in zip("abcdefg", [*SURNAMES[:6], SURNAMES[0]], strict=True)
    ]
    assert group_people(lines) == "ag b c d e f"
    assert build_households(lines).summary.shared_addresses == 1
    elsewhere = [f"{p} | Al {SURNAMES[0]} | {ord(p)} Ash St | Ely" for p in "xyz"]
    assert group_people(lines + elsewhere) == "a b c d e f g x y z"


def test_home_phone_connects_surnames_and_a_relative_without_an_address():
    lines = [f"{p} | Jo {s} | 9 Elm St | Ely" for p, s in zip("abc", SURNAMES, strict=False)]
    lines[0] += "| | (212) 867-5309"
    lines[1] += "| | 2128675309"
    lines += [f"d | Al {SURNAMES[0]} | | | | 212-867-5309", "e | Al Zhou | | | | 212-867-5309"]
    assert group_people(lines) == "abd c e"


MOVE = (
    "a | Ann Lee | 12 Oak St | Ely | | | 2019-03-01",
    "a | Ann Lee | 12 Oak St | Ely | | | 2020-03-01",
    "a | Ann Lee | 7 Ash Rd | Reno | | | 2024-03-01",
    "a | Ann Lee | | | | | 2025-03-01",
    "b | Bo Lee | 12 Oak St | Ely | | | 2024-01-01",
    "c | Cy Lee | 7 Ash Road | Reno | | | 2023-01-01",
)


def test_person_who_moved_belongs_to_one_household_with_its_address():
    assert (group_people(MOVE), group_people(MOVE, date=None)) == ("ac b", "ab c")
    households = build_households(MOVE)
    assert households.table[["people", "members", "city"]].to_numpy().tolist() == [
        [2, "Ann Lee; Cy Lee", "Reno"],
        [1, "Bo Lee", "Ely"],
    ]
    assert households.members(1).current_address.tolist() == [False, False, True, False, True]
    assert households.summary.moved == 1


@pytest.mark.parametrize("unit_header", ["apt", "address_line_2"])
def test_unit_in_its_own_column(unit_header):
    lines = ["a | Lee | 9 Elm St | 4B", "b | Lee | 9 Elm St | Apt 5", "c | Lee | 9 Elm St Apt 4B |"]
    lines += ["d | Lee | | 4B", "e | Lee | | 4B"]
    assert group_people(lines, ("last_name", "address_line_1", unit_header)) == "ac b d e"


def test_home_address_is_preferred_to_the_workplace():
    lines = ["a | Lee | 1 Mill Rd | 9 Elm St", "b | Lee | 1 Mill Rd | 7 Ash Rd"]
    columns = "surname", "work_address", "home_address"
    assert group_people(lines, columns) == "a b"
    assert group_people(lines, columns, address="work_address") == "ab"


def test_table_without_names_rows_or_filled_addresses():
    assert group_people(["a | 9 Elm St", "b | 9 Elm St", "c | 7 Ash Rd"], ("address",)) == "ab c"
    assert build_households([]).table.empty and build_households([]).notes
    assert (
        build_households(["a | Ann Lee", "b | Bo Lee"]).table.address.isna().tolist() == [True] * 2
    )


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (("full_name", "email"), {}, "need a street address"),
        (COLUMNS, {"address": "adress"}, "Did you mean 'address'"),
        (COLUMNS, {"date": "full_name"}, "does not hold dates"),
        (COLUMNS, {"max_surnames": 0}, "positive integer, got 0"),
        (COLUMNS, {"address": ["a", "b"]}, "one column"),
    ],
)
def test_invalid_options_are_rejected(columns, options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        build_households(["a | Ann Lee | x"], columns, **options)


@pytest.fixture(scope="module")
def matches():
    return wb.dedupe(wb.datasets.donations(1500).drop(columns="entity"))


@pytest.mark.parametrize("threshold", [0.05, 0.5, 0.999])
def test_each_cluster_is_in_exactly_one_household(matches, threshold):
    result = matches.at(threshold)
    ids = result.households()
    assert ids.index.equals(result.table.index) and ids.name == "household_id"
    assert (ids.groupby(result.labels).nunique() == 1).all()
    assert np.array_equal(np.unique(ids), np.arange(ids.nunique()) + 1)
    assert ids.nunique() < 0.8 * result.summary.clusters


def test_ids_do_not_depend_on_the_row_order(matches):
    shuffled = wb.dedupe(matches.table.sample(frac=1, random_state=0))
    assert shuffled.households().sort_index().equals(matches.households())


def test_household_totals_add_up_the_rows(matches):
    households = matches.mastered_households({"given": ("sum", "amount"), "email": "longest"})
    amounts = pd.to_numeric(matches.table.amount.str.replace("[$,]", "", regex=True), "coerce")
    expected = amounts.groupby(households.labels).sum()
    assert households.table.given.fillna(0).tolist() == pytest.approx(expected.tolist())
    assert len(households.skipped) == amounts.isna().sum() > 0 and "email" not in households.table


def test_command_and_its_recipe_write_the_same_households(cli, tmp_path, matches):
    wb.write(matches.table, tmp_path / "gifts.csv")
    options = "--households homes.csv --max-surnames 1 --household-date none --rule n=count"
    result = cli(
        *f"dedupe gifts.csv -o rows.csv --golden donors.csv --recipe r.toml {options}".split()
    )
    expected = matches.mastered_households({"n": "count"}, date=None, max_surnames=1)
    assert result.returncode == 0 and expected.headline in result.stdout
    assert wb.read(tmp_path / "rows.csv").household_id.astype(int).equals(expected.labels)
    assert cli("run", "r.toml", "-o", "replay.csv").returncode == 0
    for first, second in ("homes", "replay_households"), ("donors", "replay_masters"):
        assert (tmp_path / f"{first}.csv").read_bytes() == (tmp_path / f"{second}.csv").read_bytes()
