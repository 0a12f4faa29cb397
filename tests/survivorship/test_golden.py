import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.naive.golden import find_best_values
from workbench.api.results.golden import GoldenRecords
from workbench.survivorship.resolver import build_golden_records
from workbench.survivorship.rules import parse_golden_rules
from workbench.utils.errors import WorkbenchError

RULES = {
    "most_frequent": "most_frequent",
    "longest": "longest",
    "most_complete": "most_complete",
    "most_recent": ("most_recent", "updated"),
    "ranked_sources": ("ranked_sources", ["crm", "web"]),
    "smallest": "smallest",
    "largest": "largest",
}
ROW_STRATEGY = st.fixed_dictionaries(
    {
        "size": st.sampled_from([None, "7", "8", "12", "305"]),
        "town": st.sampled_from([None, "ely", "lyme", "exton"]),
        "updated": st.sampled_from([None, "2020-05-01", "2021-01-09", "2021-11-02"]),
        "source": st.sampled_from(["crm", "web", "fair"]),
    }
)
LABELLED_ROWS_STRATEGY = st.lists(
    st.tuples(st.integers(0, 3), ROW_STRATEGY), min_size=1, max_size=12
)


def resolve_single_cluster(columns, rules=None, roles=None):
    """Return the golden record of `columns`, treated as one cluster."""
    table = pd.DataFrame(columns)
    masters = build_golden_records(table, np.zeros(len(table), int), roles or {}, rules).masters
    return {name: None if pd.isna(value) else value for name, value in masters.iloc[0].items()}


@given(LABELLED_ROWS_STRATEGY, st.sampled_from(list(RULES)), st.randoms())
def test_rules_match_reference_for_any_row_order(labelled_rows, rule, rng):
    labelled_rows = [
        *labelled_rows,
        (9, {"size": "1", "town": "ely", "updated": None, "source": "crm"}),
    ]

    def resolve_rows(rows):
        table = pd.DataFrame([row for _, row in rows], dtype="str").sort_index(axis=1)
        labels = np.array([label for label, _ in rows])
        return table, build_golden_records(
            table, labels, {"updated": "date"}, {"size": RULES[rule]}
        )

    table, golden = resolve_rows(labelled_rows)
    for index, (label, value) in enumerate(golden.masters["size"].items()):
        members = [row for row_label, row in labelled_rows if row_label == label]
        assert (None if pd.isna(value) else value) in find_best_values(members, "size", rule)
        source_row = golden.source_rows["size"][index]
        assert pd.isna(value) if source_row < 0 else table["size"][source_row] == value
        assert source_row < 0 or labelled_rows[source_row][0] == label
    _, shuffled = resolve_rows(rng.sample(labelled_rows, len(labelled_rows)))
    pd.testing.assert_frame_equal(golden.masters, shuffled.masters)


@given(
    LABELLED_ROWS_STRATEGY,
    st.sampled_from(["most_frequent", "longest", "most_recent"]),
    st.randoms(),
)
def test_grouped_columns_share_source_row(labelled_rows, rule, rng):
    def resolve_rows(rows):
        table = pd.DataFrame([row for _, row in rows], dtype="str").sort_index(axis=1)
        labels = np.array([label for label, _ in rows])
        return build_golden_records(table, labels, {}, {("town", "size"): RULES[rule]})

    golden = resolve_rows(labelled_rows)
    town, size = golden.source_rows["town"], golden.source_rows["size"]
    assert ((town == size) | (town < 0) | (size < 0)).all()
    shuffled = resolve_rows(rng.sample(labelled_rows, len(labelled_rows)))
    pd.testing.assert_frame_equal(golden.masters, shuffled.masters)


@pytest.mark.parametrize("rule", [None, "longest", "largest", "smallest", "keep_all"])
def test_valid_value_outranks_blanks_and_placeholders(rule):
    columns = {
        "phone": ["000-000-0000", "000-000-0000", " ", "555-0142"],
        "email": ["n/a", "n/a", None, "n/a"],
    }
    rules = rule and dict.fromkeys(columns, rule)
    golden = resolve_single_cluster(columns, rules, {"phone": "phone", "email": "email"})
    assert golden == {"phone": "555-0142", "email": "n/a"}


def test_name_that_resembles_placeholder_is_kept():
    assert resolve_single_cluster(
        {"surname": ["Na"], "country": ["NA"]}, roles={"surname": "surname"}
    ) == {
        "surname": "Na",
        "country": "NA",
    }


def test_invalid_and_placeholder_dates_are_never_the_most_recent():
    opened = ["03/04/2021", "25/04/2021", "2021-04-03", "31/02/2021", "9999-12-31", "45000"]
    columns = {"id": list("123456"), "opened": opened}
    rules = {"id": ("most_recent", "opened"), "opened": "largest"}
    assert resolve_single_cluster(columns, rules) == {"id": "2", "opened": "25/04/2021"}


def test_time_of_day_breaks_recency_ties():
    updated = ["2021-04-03 11:00 AM", "2021-04-03 1:30 PM", "2021-04-03T12:59:59"]
    assert (
        resolve_single_cluster({"id": list("abc"), "at": updated}, {"id": ("most_recent", "at")})[
            "id"
        ]
        == "b"
    )


def test_spelling_variants_share_votes_and_best_formatting_wins():
    names = ["CAFE BRINDLE", "Café Brindle", "cafe  brindle", "Cafe Brindel", "Cafe Brindel"]
    assert resolve_single_cluster({"name": names}) == {"name": "Café Brindle"}


def test_column_frequency_breaks_ties():
    table = pd.DataFrame({"surname": ["Smithh", "Smith", "Smith"]})
    assert build_golden_records(table, np.array([0, 0, 1]), {}).masters["surname"][0] == "Smith"


def test_default_prefers_address_with_unit_and_takes_its_city():
    golden = resolve_single_cluster(
        {
            "given": ["J.", "J.", "Jo"],
            "street": ["15 Wharf Ave", "15 Wharf Ave", "9 Kiln St #4B"],
            "city": ["Lyme", "Lyme", "Exton"],
        },
        roles={"given": "given_name", "street": "address", "city": "place"},
    )
    assert golden == {"given": "Jo", "street": "9 Kiln St #4B", "city": "Exton"}


def test_keep_all_lists_each_value_once():
    assert resolve_single_cluster({"tag": ["b", "A", "a", None, "B"]}, {"tag": "keep_all"}) == {
        "tag": "A; B"
    }


def test_numbers_keep_dtype_and_precision():
    table = pd.DataFrame({"parcel": [41000000000000001, 0], "area": [1.5, np.nan]})
    masters = build_golden_records(table, np.array([0, 1]), {"parcel": "identifier"}).masters
    assert masters["parcel"].tolist() == [41000000000000001, 0]
    assert masters["area"].dtype == float


def test_empty_table_gives_no_golden_records():
    table = pd.DataFrame({"a": [], "b": [], "c": []}, dtype="str")
    rules = {"a": "keep_all", "b": "largest"}
    assert build_golden_records(table, np.zeros(0, int), {"c": "date"}, rules).masters.shape == (
        0,
        3,
    )


def test_origins_and_alternates_cover_every_cell():
    table = pd.DataFrame(
        {"name": ["Alder", "Alder", "Aldr", "Tern"], "city": ["Ely", None, "Eli", "Lyme"]},
        index=list("abcd"),
    )
    pins = {("a", "city"): "Eli", ("d", "name"): "Tern Dental"}
    golden = GoldenRecords(table, np.array([5, 5, 5, 6]), {}, pins=pins)
    assert golden.table.to_numpy().tolist() == [[5, "Alder", "Eli"], [6, "Tern Dental", "Lyme"]]
    assert golden.origins().to_numpy().tolist() == [
        [5, "name", "Alder", "a", "most frequent"],
        [5, "city", "Eli", "c", "pinned"],
        [6, "name", "Tern Dental", None, "pinned"],
        [6, "city", "Lyme", "d", "most frequent"],
    ]
    assert golden.alternates(5, "name").to_numpy().tolist() == [
        ["name", "Alder", ["a", "b"], True],
        ["name", "Aldr", ["c"], False],
    ]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"name": "longst"}, "Did you mean 'longest'"),
        ({"nme": "longest"}, "Did you mean 'name'"),
        ({"name": "most_recent"}, "needs its dates"),
        ({"name": "ranked_sources"}, "needs the sources"),
        ({"name": ("ranked_sources", ["cmr"])}, "Did you mean 'crm'"),
        ({"name": "longest", ("name", "source"): "longest"}, "two rules"),
        ("longest", "should be a mapping"),
    ],
)
def test_invalid_rule_raises_descriptive_error(rules, message):
    with pytest.raises(WorkbenchError, match=message):
        resolve_single_cluster({"name": ["a"], "source": ["crm"]}, rules)


def test_rules_round_trip_through_dict():
    rules = parse_golden_rules({("a", "b"): RULES["most_recent"], "c": RULES["ranked_sources"]})
    assert parse_golden_rules([rule.to_dict() for rule in rules]) == rules
