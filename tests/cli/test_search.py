import pandas as pd
import pytest

import workbench as wb
from tests.blocking.index.tables import EXAMPLE_TABLE
from workbench.cli.search import search

DIRECTIVE = "first%1;last;&zip"


@pytest.fixture
def index_name(tmp_path):
    wb.build_index(EXAMPLE_TABLE, DIRECTIVE, id="id").save(tmp_path / "people.index")
    return "people.index"


def test_index_command_output_can_be_searched(cli, tmp_path):
    EXAMPLE_TABLE.to_csv(tmp_path / "people.csv", index=False)
    result = cli("index", "people.csv", "--directive", DIRECTIVE, "--keep", "street", "-o", "out")
    assert result.returncode == 0 and "5 clusters" in result.stdout
    assert "2 of 8 rows have no key" in result.stderr
    lines = cli("search", "out", "first=Omer", "last=reyes", "zip=10001").stdout.splitlines()
    assert [line.split() for line in lines] == [
        ["id", "direct", "similarity", "matching_id", "first", "last", "street", "zip"],
        ["6", "True", "0.92", "3", "OMAR", "REYES", "7", "FIG", "10001"],
    ]


def test_query_file_produces_hit_file(cli, index_name, tmp_path):
    (tmp_path / "queries.csv").write_text("first,last,zip\nNo,One,1\nAnna,Kowal,94110\n")
    assert cli("search", index_name, "-q", "queries.csv", "-o", "hits.csv").returncode == 0
    hits = pd.read_csv(tmp_path / "hits.csv")
    assert hits[["query_row", "id", "first"]].to_numpy().tolist() == [[2, 4, "ANNA"]]


def test_search_without_hits_prints_note(index_name, tmp_path, capsys):
    search(tmp_path / index_name, ["last=Kowal"])
    captured = capsys.readouterr()
    assert captured.out == "" and "Nothing found" in captured.err


def test_single_field_needs_no_name_and_control_characters_are_removed(tmp_path, capsys):
    table = pd.DataFrame({"id": ["a", "b"], "name": ["Kowal", "Reyes"], "note": "\x1b[2J"})
    wb.build_index(table, "name%1", id="id").save(tmp_path / "index", columns=["note"])
    search(tmp_path / "index", ["kowall"])
    captured = capsys.readouterr().out
    assert "Kowal" in captured and "Reyes" not in captured and "\x1b" not in captured


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "Give either"), (["Kowal"], "as FIELD=VALUE"), (["lst=Kowal"], "Did you mean 'last'")],
)
def test_invalid_search_terms_raise(index_name, tmp_path, arguments, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        search(tmp_path / index_name, arguments)
