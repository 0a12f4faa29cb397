import json
import re

import pandas as pd
import pytest

import workbench as wb

MARKUP = '<img src=x onerror="alert(1)">\x1b[2J'
TABLE = pd.DataFrame(
    {
        MARKUP: [MARKUP, "n/a", "b", None],
        "area": ["10", "inf", "30", "20"],
        "n": [1, 2, 4, 3],
        "notes": None,
    },
    index=pd.date_range("2021-01-01", periods=4),
)


def test_html_page_is_self_contained_and_escaped(tmp_path):
    profile = wb.profile(TABLE, source=MARKUP)
    page = profile.to_html(tmp_path / "report.html", other=TABLE[:2]).read_text(encoding="utf-8")
    for html in (page, profile._repr_html_()):
        assert "&lt;img" in html
        assert not re.search(r"<img|<script|<link|https?:|url\(", html)
        assert html.count("<svg") == 2
    for section in ["Alerts", "Notable changes", "Attributes", "Completeness", "Correlations"]:
        assert f"<h2>{section}" in page
    assert "\x1b" not in profile.to_text(other=TABLE[:2])


def test_empty_panels_are_omitted():
    def get_panel_headers(**options):
        return re.findall(
            r"<th>(\w+)</th>",
            wb.profile(TABLE, **options).to_html().split("</thead>")[0].split("<thead>")[1],
        )

    assert get_panel_headers() == ["Fill", "Figures", "Distribution", "Values", "Patterns"]
    assert get_panel_headers(fields=[MARKUP], features="lengths,quartiles") == ["Figures"]
    assert get_panel_headers(fields="notes") == ["Fill"]


def test_json_is_strict():
    actual = json.loads(wb.profile(TABLE, source="n").to_json(), parse_constant=pytest.fail)
    assert [attribute["numeric_mean"] for attribute in actual["attributes"]] == [
        None,
        20,
        2.5,
        None,
    ]
    assert actual["alerts"][0]["rows"] == ["2021-01-02"]
    assert actual["completeness"]["notes"] == dict.fromkeys("1234", 0)


def test_report_does_not_overwrite_input(tmp_path):
    (tmp_path / "in.csv").write_text("a\n1\n")
    with pytest.raises(wb.WorkbenchError):
        wb.profile(tmp_path / "in.csv").to_html(tmp_path / "in.csv")
    assert (tmp_path / "in.csv").read_text() == "a\n1\n"
