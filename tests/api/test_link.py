import pandas as pd
import pytest

import workbench as wb

OTHER_HEADERS = {
    "first_name": "Forename",
    "last_name": "Family name",
    "birth_date": "DOB",
    "zip": "Postal code",
}


@pytest.fixture(scope="module")
def row_subsets():
    """Three subsets: the first row of each entity, the second row, and all but the first."""
    table = wb.datasets.people(1500).set_index("id")
    occurrence = table.groupby("entity").cumcount()
    return table[occurrence == 0], table[occurrence == 1], table[occurrence > 0]


def link_tables(left, right, **settings):
    right = right.rename(columns=OTHER_HEADERS).iloc[:, ::-1]
    return wb.link(left.drop(columns="entity"), right.drop(columns="entity"), **settings)


@pytest.mark.parametrize(
    ("left", "right", "relation"),
    [(1, 0, "one_to_one"), (2, 0, "many_to_one"), (0, 2, "one_to_many")],
)
def test_columns_and_the_relation_are_inferred(row_subsets, left, right, relation):
    links = link_tables(row_subsets[left], row_subsets[right])
    assert links.relation == relation
    assert OTHER_HEADERS.items() <= links.columns.items()
    assert links.evaluate(row_subsets[left].entity, row_subsets[right].entity).f1 > 0.98


def test_explicit_relation_overrides_inference(row_subsets):
    pairs = link_tables(row_subsets[2], row_subsets[0], relation="one_to_one").pairs
    assert list(pairs) == ["left", "right", "score"]
    assert pairs.left.is_unique
    assert pairs.right.is_unique


def test_full_name_column_links_to_name_part_columns(row_subsets):
    with_full_name = row_subsets[0].assign(
        name=row_subsets[0].last_name + ", " + row_subsets[0].first_name
    )
    links = link_tables(row_subsets[1], with_full_name.drop(columns=["first_name", "last_name"]))
    assert "name" in links.columns.values()
    assert links.evaluate(row_subsets[1].entity, row_subsets[0].entity).f1 > 0.97


def test_one_line_address_links_to_address_part_columns(row_subsets):
    address_parts = row_subsets[0][["address", "city", "state", "zip"]].fillna("")
    line = (
        address_parts.address
        + ", "
        + address_parts.city
        + ", "
        + address_parts.state
        + " "
        + address_parts.zip
    )
    links = link_tables(
        row_subsets[1], row_subsets[0].drop(columns=list(address_parts)).assign(home=line)
    )
    assert links.columns["address + city + state + zip"] == "home"
    assert links.evaluate(row_subsets[1].entity, row_subsets[0].entity).f1 > 0.98


def test_explanations_reflect_thresholds_and_decisions(row_subsets):
    links = link_tables(row_subsets[1], row_subsets[0])
    a, b, score = links.pairs.iloc[0]
    assert links.explain(a, b).matched
    assert links.explain(a, b).score == pytest.approx(score)
    assert len(links.at(1 - 1e-9).pairs) < len(links.pairs)
    assert not links.decide(different=[(a, b)]).explain(a, b).matched
    other = links.pairs.right[1]
    assert links.decide(same=[(a, other)]).pairs.query("left == @a").right.tolist() == [other]


def test_export_contains_all_rows_of_both_tables(row_subsets, tmp_path):
    links = link_tables(row_subsets[1], row_subsets[0])
    links.export(tmp_path / "links.csv")
    assert len(wb.read(tmp_path / "links.csv")) == len(row_subsets[0]) + len(row_subsets[1]) - len(
        links.pairs
    )


def test_empty_table_gives_no_links(row_subsets):
    assert link_tables(row_subsets[0].head(0), row_subsets[0]).pairs.empty


def test_tables_without_common_columns_raise():
    phones = pd.DataFrame({"phone": ["312-555-0142", "312-555-0177"]})
    with pytest.raises(wb.WorkbenchError, match="nothing to match on"):
        wb.link(phones, pd.DataFrame({"company": ["Alder Bakery", "Tern Dental"]}))


def test_blank_rows_give_no_links():
    table = wb.datasets.organizations(60).drop(columns=["id", "entity"])
    assert wb.link(table, table.map(lambda _: None)).pairs.empty
