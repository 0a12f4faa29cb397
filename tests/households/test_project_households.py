"""Households in a project: lasting ids, stored options, exports and the command."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.project.household_ids import assign_household_ids

COLUMNS = ["id", "first_name", "last_name", "address", "city", "email", "updated", "amount"]
JANUARY = [
    ("1", "Ann", "Lee", "12 Oak St", "Ely", "ann@example.org", "2024-01-05", "10"),
    ("2", "Boris", "Lee", "12 Oak Street", "Ely", "boris@example.org", "2024-01-06", "20"),
    ("3", "Carla", "Ruiz", "7 Ash Rd", "Reno", "carla@example.org", "2024-01-07", "$5.50"),
]


@pytest.fixture
def project(tmp_path):
    project = wb.Project(tmp_path / "project")
    add_rows(project, JANUARY)
    return project


def add_rows(project, rows):
    fields = None if len(project) else ["first_name", "email"]
    project.add(pd.DataFrame(rows, columns=COLUMNS), source="gifts", id="id", fields=fields)


def get_household_ids(project):
    """Return the ids by source id, as a new session reads them."""
    return wb.Project(project.folder).households.labels["gifts"].to_dict()


def test_ids_survive_imports_and_stay_with_those_who_did_not_move(project):
    before = get_household_ids(project)
    assert before["1"] == before["2"] != before["3"]
    add_rows(
        project,
        [
            ("4", "Ann", "Lee", "99 Elm Ave", "Ulm", "ann@example.org", "2024-06-01", "1"),
            ("5", "Dmitri", "Ruiz", "7 Ash Road", "Reno", "dmitri@example.org", "2024-06-02", "2"),
        ],
    )
    assert get_household_ids(project) == before | {"1": 3, "4": 3, "5": before["3"]}


def test_household_that_moves_keeps_its_id_and_a_retired_id_is_not_reused(project):
    before = get_household_ids(project)
    moved = [(f"m{row[0]}", *row[1:3], "1 New St", *row[4:6], "2025-01-01", "1") for row in JANUARY]
    add_rows(project, moved[:2])
    assert get_household_ids(project)["m1"] == before["1"]
    add_rows(project, [("6", "Eve", "Zhou", "3 Bay Ln", "Rye", "eve@example.org", None, None)])
    assert get_household_ids(project)["6"] == 3
    project.undo()
    add_rows(project, [("7", "Finn", "Holt", "8 Fir Ln", "Rye", "finn@example.org", None, None)])
    assert get_household_ids(project)["7"] == 4


@pytest.mark.parametrize("movers", [(2,), (0, 1)])
def test_undo_restores_the_id_of_a_merged_household(project, movers):
    before = get_household_ids(project)
    address = JANUARY[2 - movers[0]][3:5]
    moved = [
        (f"m{i}", *JANUARY[i][1:3], *address, JANUARY[i][5], "2025-01-01", "1") for i in movers
    ]
    add_rows(project, moved)
    assert len(set(get_household_ids(project).values())) == 1
    project.undo()
    assert get_household_ids(project) == before


@pytest.mark.parametrize("has_moved", [[0, 0, 0, 0, 0], [1, 0, 1, 1, 1], [0, 1, 0, 0, 0]])
def test_successive_merges_are_reversed_with_their_ids(tmp_path, has_moved):
    partitions = [[0, 1, 2, 2, 2], [0, 0, 2, 2, 2], [0, 0, 0, 0, 0]]

    def assign_ids(groups):
        arrays = np.arange(1, 6), np.array(groups), np.array(has_moved, bool)
        return assign_household_ids(tmp_path, *arrays).tolist()

    expected = [assign_ids(groups) for groups in partitions]
    assert [assign_ids(groups) for groups in partitions[::-1]] == expected[::-1]


def test_options_are_an_undoable_change_that_exports_and_recipes_follow(project, tmp_path):
    project.set_golden_rules({"given": ("sum", "amount")})
    project.set_households({"max_surnames": 1})
    project.export(tmp_path / "out.csv")
    households = wb.read(tmp_path / "out_households.csv")
    assert sorted(households.given.astype(float)) == [5.5, 30]
    for name in "out.csv", "out_crosswalk.csv":
        assert set(wb.read(tmp_path / name).household_id) == set(households.household_id)
    assert "max_surnames = 1" in project.recipe.text
    with pytest.raises(wb.WorkbenchError, match="no column 'street'"):
        project.set_households({"address": "street"})
    project.undo()
    assert "[households]" not in project.recipe.text


def test_damaged_id_file_is_reported_and_left_untouched(project):
    get_household_ids(project)
    path = project.folder / "households.sqlite"
    path.write_bytes(b"not a database" * 20)
    with pytest.raises(wb.WorkbenchError, match="Cannot use the household ids"):
        get_household_ids(project)
    assert path.read_bytes() == b"not a database" * 20


def test_master_command_saves_rules_and_households(project, cli, tmp_path):
    project.set_golden_rules({"email": "keep_all"})
    result = cli("master", "project", "--rule", "given=sum:amount", "--households", "-o", "out.csv")
    assert result.returncode == 0 and "3 people in 2 households" in result.stdout
    assert [rule["rule"] for rule in project.golden_rules] == ["keep_all", "sum"]
    assert "given" in wb.read(tmp_path / "out_households.csv")


def test_ledgers_added_one_by_one_share_their_amount_and_date_columns(tmp_path):
    ledgers = {name: t.drop(columns="entity") for name, t in wb.datasets.ledgers(600).items()}
    project, rules = wb.Project(tmp_path), {"spend": ("sum", "amount"), "last": ("largest", "paid")}
    for name, table in ledgers.items():
        project.add(table, source=name)
    project.set_golden_rules(rules)
    expected = wb.dedupe(ledgers).golden(rules)
    assert project.masters.spend.sum() == pytest.approx(expected.spend.sum())
    assert not project.mastered.notes and project.masters["last"].notna().all()
    assert project.overlap.shape == (3, 3) and project.overlap.to_numpy().min() > 20
