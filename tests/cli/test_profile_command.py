import json

import pytest


@pytest.fixture(autouse=True)
def input_files(tmp_path):
    (tmp_path / "new.csv").write_text("list;zip;price\na;2134;1,5\nb;;2,5\n", encoding="utf-8")
    (tmp_path / "old.csv").write_text("list,zip\na,02134\nb,60601\n", encoding="utf-8")


def test_text_report_has_alerts_sources_and_changes(cli):
    result = cli("profile", "new.csv", "--source", "list", "--compare", "old.csv")
    assert result.returncode == 0
    for expected in [
        "new.csv: 2 rows, 3 attributes",
        "'02134'",
        "filled, by list",
        "notable changes",
    ]:
        assert expected in result.stdout


def test_json_report_has_statistics_of_selected_fields(cli):
    result = cli("profile", "new.csv", "--format", "json", "--fields", "price")
    assert json.loads(result.stdout)["attributes"][0]["numeric_mean"] == 2


def test_html_format_is_inferred_from_output_suffix(cli, tmp_path):
    assert cli("profile", "new.csv", "-o", "report.html").returncode == 0
    assert "<title>new.csv</title>" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_unknown_output_suffix_is_rejected(cli):
    result = cli("profile", "new.csv", "-o", "report.pdf")
    assert result.returncode == 2 and "--format" in result.stderr
