import pandas as pd
import pytest

import workbench as wb

TABLE = pd.DataFrame(
    [
        ["Robert Smith", "12 Elm St", "303-555-2559", "1984-11-20"],
        ["Zoë O'Neil", "7 Harbor Avenue", "(419) 555-0704", "1970-07-14"],
        ["Mary Smithers", None, "7315554008", "1998-06-10"],
        ["山田 太郎", "40 Elm St", None, None],
    ],
    columns=["name", "street", "phone", "born"],
    index=list("abcd"),
)


@pytest.mark.parametrize(
    ("query", "expected_label"),
    [
        ({"name": "smith, robert"}, "a"),
        ({"name": "bob"}, "a"),
        ({"name": "robret smiht"}, "a"),
        ({"NAME": "ZOE ONEIL"}, "b"),
        ({"name": "smithe", "born": 1998}, "c"),
        ({"name": "山田"}, "d"),
        ({"street": "40 elm street"}, "d"),
        ({"phone": "4195550704"}, "b"),
        ({"phone": "555-4008"}, "c"),
        ({"born": "11/20/1984", "name": " "}, "a"),
    ],
)
def test_search_tolerates_spelling_variants(query, expected_label):
    hits = wb.find_records(TABLE, query)
    assert hits.index[0] == expected_label
    assert hits["score"].is_monotonic_decreasing and hits["score"].between(0, 1).all()


@pytest.mark.parametrize("query", [{}, {"name": "?!"}, {"name": "qqqqq"}, {"name": None}])
def test_dissimilar_query_returns_no_rows(query):
    assert list(wb.find_records(TABLE, query)) == ["score", *TABLE]
    assert wb.find_records(TABLE, query).empty and wb.find_records(TABLE[:0], query).empty


def test_ranking_prefers_rare_values_and_blanks_over_conflicts():
    rows = [["Lee", "Ormton"]] * 20 + [["Quill", "Aldville"], ["Quill", None]]
    table = pd.DataFrame(rows, columns=["name", "city"])
    hits = wb.find_records(table, {"name": "quill", "city": "ormton"}, limit=2)
    assert hits.index.tolist() == [21, 20]


def test_exact_query_scores_one():
    people = wb.datasets.people(300)
    for label, row in people[::30].iterrows():
        hits = wb.find_records(people, row[["last_name", "address", "zip"]].to_dict())
        assert hits.loc[label, "score"] == hits["score"].max() == 1


def test_query_that_is_not_a_mapping_raises():
    with pytest.raises(wb.WorkbenchError, match="a value for each column"):
        wb.find_records(TABLE, "smith")


def test_invalid_unicode_raises(tmp_path):
    table, invalid_text = wb.datasets.people(50), "P\udce9rez"
    index = wb.build_index(table, "last_name%1", id="id")
    for call in (
        lambda: wb.find_records(table, {"last_name": invalid_text}),
        lambda: index.search(invalid_text),
        lambda: index.search({"last_name": invalid_text}),
        lambda: index.search([invalid_text]),
        lambda: wb.dedupe(table, ignore=[invalid_text]),
        lambda: wb.Project(tmp_path).add(table, source=invalid_text, id="id"),
    ):
        with pytest.raises(wb.WorkbenchError, match="not valid Unicode"):
            call()
