"""Formula escaping in CSV is reversible, and the files of other programs are not unescaped."""

import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from workbench.utils.errors import WorkbenchWarning

pytestmark = pytest.mark.filterwarnings("ignore::workbench.utils.errors.WorkbenchWarning")

CELLS = st.text("''=+-@＝\t\r\n \",;|1.aé\ufeff", min_size=1, max_size=5) | st.text(min_size=1)
APOSTROPHE_VALUES = ["'=1+1", "''@a", "'+44 20", "'-5", "'t Hooft", "'=a,b"]


def test_csv_round_trip_preserves_values(tmp_path):
    path = tmp_path / "output.csv"
    table = pd.DataFrame(
        {
            "id": ["-A0", "B1"],
            "phone": ["+44 20 7946 0000", "+1-312-555-0100"],
            "balance": ["-1 234,50", "-$5.00"],
            "note": ["=SUM(A1:A2)", "@home"],
        }
    )
    wb.write(table, path)
    assert wb.read(path).to_numpy().tolist() == table.to_numpy().tolist()
    raw_cells = pd.read_csv(path, dtype=str)[["phone", "note"]].stack()
    assert not raw_cells.str.startswith(("=", "+", "@")).any()


@pytest.mark.parametrize("suffix", [".csv", ".tsv.gz"])
@given(cells=st.lists(CELLS.filter(lambda cell: "\0" not in cell), max_size=5), exact=st.booleans())
def test_any_text_round_trips(tmp_path, suffix, cells, exact):
    table = pd.DataFrame({"id": [f"r{index}" for index in range(len(cells))], "value": cells})
    wb.write(table, tmp_path / f"output{suffix}", exact=exact)
    assert wb.read(tmp_path / f"output{suffix}")["value"].tolist() == cells


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("names", [["=total"], ["'=total", "@home"], ["a,b"], ["-x", "'-x", 'é"']])
def test_headers_round_trip(tmp_path, names, exact):
    table = pd.DataFrame({name: [*APOSTROPHE_VALUES, "=1"] for name in names})
    wb.write(table, tmp_path / "output.csv", exact=exact)
    pd.testing.assert_frame_equal(wb.read(tmp_path / "output.csv"), table)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
def test_foreign_file_keeps_apostrophes(tmp_path, encoding, quoting):
    path = tmp_path / "input.csv"
    table = pd.DataFrame({"id": range(len(APOSTROPHE_VALUES)), "value": APOSTROPHE_VALUES})
    table.to_csv(path, index=False, encoding=encoding, quoting=quoting)
    assert wb.read(path)["value"].tolist() == APOSTROPHE_VALUES


def test_file_with_appended_short_line_is_unescaped(tmp_path):
    path = tmp_path / "output.csv"
    wb.write(pd.DataFrame({"id": ["-A", "-B"], "name": ["x", "y"]}), path)
    path.write_bytes(path.read_bytes() + b"C\n")
    assert wb.read(path)["id"].tolist() == ["-A", "-B", "C"]


def test_project_ids_round_trip_through_crosswalk(tmp_path):
    people = wb.datasets.people(40).drop(columns="entity")
    people["id"] = [f"-A{index}" for index in range(len(people))]
    wb.write(people, tmp_path / "people.csv")
    project = wb.Project(tmp_path / "project")
    project.add(tmp_path / "people.csv", id="id")
    with pytest.warns(WorkbenchWarning, match="apostrophe") as caught:
        project.export(tmp_path / "output.csv")
    assert caught[0].filename == __file__
    assert set(wb.read(tmp_path / "output_crosswalk.csv")["source_id"]) == set(people["id"])
