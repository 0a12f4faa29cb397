"""`dedupe` of several sources: column mapping, sources without duplicates, overlap and recipes."""

import pandas as pd
import pytest

import workbench as wb

RULES = {"total": ("sum", "amount"), "first": ("smallest", "paid"), "last": ("largest", "paid")}


@pytest.fixture(scope="module")
def ledgers():
    return {name: table.drop(columns="entity") for name, table in wb.datasets.ledgers(900).items()}


@pytest.fixture(scope="module")
def matches(ledgers):
    return wb.dedupe(ledgers)


@pytest.fixture(scope="module")
def people():
    return wb.datasets.people(900)


def test_ledgers_with_their_own_headers_give_one_set_of_entities(matches):
    truth = pd.concat(wb.datasets.ledgers(900).values()).entity
    assert matches.evaluate(truth.tolist()).f1 > 0.97
    assert matches.table.index.names == ["source", "source_id"]
    assert matches.columns.loc[["supplier", "amount", "paid"]].to_numpy().tolist() == [
        ["supplier", "Vendor Name", "Lieferant"],
        ["amount", "Net Value", "Betrag"],
        ["paid", "Posted", "Datum"],
    ]


def test_totals_and_dates_span_the_notations_of_all_sources(matches, ledgers):
    north, south, export = ledgers.values()
    amounts = [
        north.amount,
        south["Net Value"].str.replace("(", "-").str.replace("[$,)]", "", regex=True),
        export.Betrag.str.replace(".", "").str.replace(",", "."),
    ]
    dates = [
        pd.to_datetime(north.paid),
        pd.to_datetime(south.Posted, format="%m/%d/%Y"),
        pd.to_datetime(export.Datum, format="%d.%m.%Y"),
    ]
    golden, labels = matches.mastered(RULES), matches.labels.to_numpy()
    expected = pd.concat(amounts).astype(float).groupby(labels).sum().round(2)
    assert golden.table.total.tolist() == expected.tolist() and not golden.notes
    assert (
        golden.table["last"].tolist() == pd.concat(dates).groupby(labels).max().astype(str).tolist()
    )
    assert matches.table.loc["south", "paid (original)"].tolist() == south.Posted.tolist()


def test_overlap_matches_set_intersections(matches, ledgers):
    entities = {name: set(matches.labels[name]) for name in ledgers}
    expected = [[len(left & right) for right in entities.values()] for left in entities.values()]
    assert matches.overlap.to_numpy().tolist() == expected
    north = matches.sources.iloc[0]
    assert north.exclusive == len(entities["north"] - entities["south"] - entities["export"])
    assert north.rows == north.duplicates + north.shared + north.exclusive == 300


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (0, 2, 1)])
def test_full_names_are_compared_with_their_parts_in_any_source_order(people, order):
    first, second, third = (people[i::3].assign(id=range(300)) for i in range(3))
    second = second.assign(first_name=second.first_name + " " + second.last_name)
    second = second.drop(columns=["last_name", "email"]).rename(columns={"first_name": "Customer"})
    third = third.rename(columns={"first_name": "given", "last_name": "surname", "email": "mail"})
    tables = [(first, second, third)[index] for index in order]
    result = wb.dedupe([table.drop(columns="entity") for table in tables])
    assert result.evaluate(pd.concat(tables).entity.tolist()).f1 > 0.98
    assert result.table.Customer.notna().all() and len(result.table.columns) == 12
    assert result.roles["Customer"] == "person" and "id" not in result.roles


def test_codes_are_translated_and_the_originals_kept():
    people = wb.datasets.people(4000)
    is_female = people.entity.astype(int) % 2 == 0
    table = people.drop(columns="entity")
    left = table.assign(gender=is_female.map({True: "F", False: "M"}))[::2]
    right = table.assign(sex=is_female.map({True: "2", False: "1"}))[1::2]
    result = wb.dedupe([left, right])
    assert result.table.loc["table_2", "gender"].eq("F").tolist() == is_female[1::2].tolist()
    assert result.table.loc["table_2", "gender (original)"].tolist() == right.sex.tolist()
    assert result.recipe.run([left, right]).table.equals(result.table)


def test_dtypes_labels_and_reserved_headers_survive():
    left = pd.DataFrame({"name": ["Acme Ltd", "Birch"], "n": [2**60 + 1, 2], "source": "a"}, [7, 7])
    right = pd.DataFrame({"NAME": ["ACME LTD"]}, ["x"])
    result = wb.dedupe([left, right, right[:0]], fields=["name"])
    assert result.table.n.tolist() == [2**60 + 1, 2, pd.NA] and "source_2" in result.table
    assert result.labels.index.tolist() == [("table_1", "0"), ("table_1", "1"), ("table_2", "x")]
    assert result.summary.clusters == 2


def test_explicit_mapping_overrides_the_inferred_one(ledgers):
    columns = {"north": {"supplier": "vendor"}, 2: {"Betrag": "euros", "Telefon": None}}
    result = wb.dedupe(ledgers, columns=columns)
    assert result.columns.loc["vendor"].tolist() == ["supplier", "Vendor Name", "Lieferant"]
    assert result.table.loc["export", "euros"].tolist() == ledgers["export"].Betrag.tolist()
    assert "Telefon" not in result.columns["export"].tolist()
    assert "include nothing from export" in result.mastered(RULES).notes[0]


def test_source_without_duplicates_has_one_row_per_entity_at_most(people):
    table = people.drop(columns="entity")
    sources = {
        "register": pd.concat([table[:300], table[:5]], ignore_index=True),
        "web": table[300:],
    }
    result = wb.dedupe(sources, duplicate_free="register")
    for variant in result, result.at(0.01), result.decide(None), result.recipe.run(sources):
        assert variant.labels["register"].is_unique and not variant.labels["web"].is_unique
    assert result.overlap.loc["register", "web"] > 50
    pair = ("register", 0), ("register", 300)
    assert result.decide(wb.Decisions(same=[pair])).explain(*pair).matched


def test_project_source_without_duplicates(people, tmp_path):
    table, project = people.drop(columns="entity"), wb.Project(tmp_path)
    project.add(table[:300], source="register", id="id")
    project.set_rules(duplicate_free=["register"])
    project.add(table[300:], source="web", id="id")
    project.add(table[:5].assign(id=list("abcde")), source="register", id="id")
    assert wb.Project(tmp_path).labels["register"].is_unique
    with pytest.raises(wb.WorkbenchError, match="register"):
        project.set_rules(duplicate_free=["registr"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"table": []}, "no sources"),
        ({"table": {"a": [1, 2]}}, r"table\['a'\]: Expected a DataFrame"),
        ({"duplicate_free": ["nort"]}, "Did you mean 'north'"),
        ({"columns": {"supplier": "name"}}, "must map each source"),
        ({"columns": {"north": {"suplier": "x"}}}, "Did you mean 'supplier'"),
        ({"columns": {"north": {"city": "x", "zip": "x"}}}, "several headers map to 'x'"),
        ({"columns": {"north": {"city": "source"}}}, "cannot be the name"),
        ({"table": pd.DataFrame({"a": ["x"]}), "duplicate_free": "a"}, "need several sources"),
    ],
)
def test_invalid_arguments_are_rejected(ledgers, arguments, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.dedupe(**{"table": ledgers} | arguments)


def test_command_recipe_and_export(cli, tmp_path, ledgers, matches):
    files = [f"{name}.csv" for name in ledgers]
    for file, table in zip(files, ledgers.values(), strict=True):
        wb.write(table, tmp_path / file)
    options = "-o rows.csv --golden vendors.csv --rule total=sum:spend --recipe r.toml"
    result = cli("dedupe", *files, *options.split(), "--column", "north:amount=spend")
    assert result.stdout.strip() == matches.headline and "also in south" in result.stderr
    rows = wb.read(tmp_path / "rows.csv")
    assert list(rows)[:3] == ["source", "source_id", "cluster_id"] and len(rows) == 900

    recipe = wb.Recipe.load(tmp_path / "r.toml")
    replayed = recipe.run()
    assert replayed.labels.equals(matches.labels) and "differ from" not in str(replayed.notes)
    recipe.export(replayed, tmp_path / "out.csv")
    assert (tmp_path / "out_masters.csv").read_bytes() == (tmp_path / "vendors.csv").read_bytes()
    assert wb.read(tmp_path / "out_sources.csv").source.tolist() == list(ledgers)
    assert len(recipe.run({"south": ledgers["south"][:10]}).table) == 610
    with pytest.raises(wb.WorkbenchError, match="input"):
        wb.write(replayed.labelled, tmp_path / "south.csv")
    assert cli("dedupe", "north.csv", "north.csv").returncode


def test_full_name_is_not_taken_for_a_surname_among_relatives(people):
    parts, rest = people.drop(columns="entity")[:450], people[450:]
    address = rest.address + ", " + rest.city + ", " + rest.state
    wholes = pd.DataFrame({"Donor": rest.first_name + " " + rest.last_name, "Address": address})
    assert wb.link(parts, wholes).columns["first_name + last_name"] == "Donor"
    assert wb.dedupe([parts, wholes]).evaluate(people.entity.tolist()).f1 > 0.95
