"""Role inference on generated tables of events, second parties and namesakes."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.schema.headers import is_birth_header
from workbench.schema.roles import infer_identity_roles
from workbench.workspace.roles import select_match_fields, suggest_roles

GIVEN_NAMES = (
    "Alice Barbara Charles Daniel Edward Frances George Henry Isabel James Katherine Lawrence "
    "Margaret Nicholas Oliver Patricia Robert Susan Thomas Victoria William"
).split()
SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprstvz", "aeiou")]


@pytest.fixture
def generator():
    return np.random.default_rng(0)


def generate_words(count, generator):
    return pd.Series(["".join(row).title() for row in generator.choice(SYLLABLES, (count, 5))])


def generate_dates(count, generator, first="2020-01-01", day_count=1500):
    offsets = generator.integers(day_count, size=count).astype("timedelta64[D]")
    return (np.datetime64(first) + offsets).astype(str)


def generate_names(count, generator):
    return generator.choice(GIVEN_NAMES, count) + (" " + generate_words(count, generator))


def generate_addresses(count, generator):
    numbers = pd.Series(generator.integers(1, 9000, count)).astype(str)
    return numbers + " " + generate_words(count, generator) + " St"


def repeat_rows(entities, row_count, generator):
    truth = pd.Series(generator.integers(len(entities), size=row_count))
    return entities.iloc[truth].reset_index(drop=True), truth


def hide_headers(table):
    return table.set_axis([f"col{index}" for index in range(table.shape[1])], axis=1)


def get_reasons(matches):
    return matches.schema.dropna(subset="reason").set_index("column")["reason"].to_dict()


def generate_ledger(generator, supplier_count=200):
    suppliers = pd.DataFrame({"Payee": generate_words(supplier_count, generator) + " Foods Ltd"})
    ledger, truth = repeat_rows(suppliers, 1500, generator)
    is_usual = generator.random(len(ledger)) < 0.7
    departments = np.where(is_usual, truth % 9, generator.integers(9, size=len(ledger)))
    ledger["Department"] = generate_words(9, generator).to_numpy()[departments]
    ledger["Paid"] = generate_dates(len(ledger), generator, day_count=60)
    ledger["Amount"] = [f"{amount:.2f}" for amount in generator.uniform(5, 9000, len(ledger))]
    return ledger, truth


def generate_donations(generator):
    households = pd.DataFrame(
        {
            "Last name": generate_words(300, generator),
            "Address": generate_addresses(300, generator),
            "Committee": generator.choice(generate_words(8, generator) + " for Mayor", 300),
        }
    )
    donors = pd.concat([households, households[:120]], ignore_index=True)
    donors["First name"] = [GIVEN_NAMES[index % 21] for index in range(len(donors))]
    employers = generator.integers(40, size=len(donors))
    donors["Employer"] = (generate_words(40, generator) + " Inc").to_numpy()[employers]
    donors["Employer address"] = generate_addresses(40, generator).to_numpy()[employers]
    donations, truth = repeat_rows(donors, 1200, generator)
    return donations.assign(Date=generate_dates(len(donations), generator)), truth


@pytest.mark.parametrize("transform", [pd.DataFrame.copy, hide_headers])
@pytest.mark.parametrize("supplier_count", [40, 200])
def test_ledger_has_one_cluster_per_supplier(generator, transform, supplier_count):
    ledger, truth = generate_ledger(generator, supplier_count)
    matches = wb.dedupe(transform(ledger))
    assert matches.schema["used"].tolist() == [True, False, False, False]
    assert matches.evaluate(truth).f1 >= 0.98


@pytest.mark.parametrize("transform", [pd.DataFrame.copy, hide_headers])
def test_employer_and_committee_do_not_merge_spouses(generator, transform):
    donations, truth = generate_donations(generator)
    matches = wb.dedupe(transform(donations))
    assert donations.columns[matches.schema["used"]].tolist() == [
        *("Last name", "Address", "First name")
    ]
    assert matches.evaluate(truth).f1 >= 0.98


@pytest.mark.parametrize("header", ["source", "col2"])
def test_source_column_does_not_prevent_matches(generator, header):
    names = generate_words(600, generator) + " Care Ltd"
    table = pd.DataFrame({"Supplier": [*names, *names[:30]], header: ["crm"] * 600 + ["erp"] * 30})
    assert wb.dedupe(table).evaluate(table["Supplier"]).f1 >= 0.98


def test_filing_columns_are_excluded(generator):
    donors = pd.DataFrame(
        {"Name": generate_names(300, generator), "Zip": generator.integers(55000, 55030, 300)}
    )
    table, truth = repeat_rows(donors, 800, generator)
    reports = generator.integers(40, size=len(table))
    table["Committee"] = generate_names(10, generator).to_numpy()[reports % 10]
    table["ReportId"] = reports + 3100
    table["ReportLink"] = [f"https://filings.example.org/{report}.pdf" for report in reports]
    matches = wb.dedupe(table)
    assert list(matches.roles) == ["Name", "Zip"]
    assert matches.evaluate(truth).f1 >= 0.98


def test_orders_of_one_customer_share_cluster(generator):
    columns = ["first_name", "last_name", "address", "city", "email", "phone"]
    customers = wb.datasets.people(140).drop_duplicates("entity")[columns][:70]
    orders, truth = repeat_rows(customers, 21_000, generator)
    orders["order_date"] = generate_dates(len(orders), generator)
    orders["product"] = generator.choice(generate_words(500, generator), len(orders))
    assert wb.dedupe(orders).evaluate(truth).f1 >= 0.99


def test_shop_address_is_not_the_address_of_its_customers(generator):
    customers = pd.DataFrame({"Customer": generate_names(300, generator)})
    orders, truth = repeat_rows(customers, 1200, generator)
    orders["Address"] = generator.choice(generate_addresses(12, generator), len(orders))
    matches = wb.dedupe(orders)
    assert get_reasons(matches) == {"Address": "describes a second party"}
    assert matches.evaluate(truth).f1 >= 0.98


@pytest.mark.parametrize("headers", [("doctor", "patient"), ("col1", "col2"), ("name", "person")])
def test_subject_is_the_person_who_determines_the_attributes(generator, headers):
    people = wb.datasets.people(2000)
    truth = people.pop("entity")
    names = people.pop("first_name").fillna("") + " " + people.pop("last_name").fillna("")
    people.insert(0, headers[1], names)
    people.insert(0, headers[0], generator.choice(generate_names(400, generator), len(people)))
    matches = wb.dedupe(people)
    assert matches.roles[headers[1]] == "person"
    assert headers[0] not in matches.roles
    assert matches.evaluate(truth).f1 >= 0.98


def test_name_parts_of_second_person_are_excluded(generator):
    people = wb.datasets.people(1500).drop(columns="entity")
    doctors = generate_names(400, generator).sample(1500, replace=True, random_state=0)
    people.insert(0, "doctor_last_name", doctors.str.split().str[1].to_numpy())
    people.insert(0, "doctor_first_name", doctors.str.split().str[0].to_numpy())
    roles = infer_identity_roles(people)
    assert (roles["first_name"], roles["last_name"]) == ("given_name", "surname")
    assert not {"doctor_first_name", "doctor_last_name"} & roles.keys()


def test_surname_beside_full_name_counts_once(generator):
    surnames = generate_words(60, generator).repeat(2).to_numpy()
    people = pd.DataFrame(
        {
            "name": [f"{GIVEN_NAMES[index % 21]} {name}" for index, name in enumerate(surnames)],
            "address": generate_addresses(60, generator).repeat(2).to_numpy(),
            "lastname": surnames,
        }
    )
    people.loc[:29, "name"] = people.loc[:29, "lastname"] = generate_words(30, generator) + " LLC"
    table, truth = repeat_rows(people, 200, generator)
    matches = wb.dedupe(table)
    assert get_reasons(matches) == {"lastname": "repeats another column"}
    assert matches.evaluate(truth).f1 >= 0.98


def test_copied_address_counts_once():
    people = wb.datasets.people(500).drop(columns="entity")
    people["shipping address"] = people["address"].str.upper()
    assert list(infer_identity_roles(people).values()).count("address") == 1


def test_branch_addresses_stay_in_a_table_of_inspections(generator):
    branches = pd.DataFrame(
        {
            "Business": generator.choice(generate_words(25, generator) + " Grill", 250),
            "Address": generate_addresses(250, generator),
        }
    )
    table, truth = repeat_rows(branches, 1500, generator)
    matches = wb.dedupe(table.assign(Inspected=generate_dates(len(table), generator)))
    assert list(matches.roles) == ["Business", "Address"]
    assert matches.evaluate(truth).f1 >= 0.98


@pytest.mark.parametrize("header", ["born", "col3"])
def test_birth_dates_that_separate_fathers_from_sons_stay(generator, header):
    fathers = pd.DataFrame(
        {"name": generate_names(150, generator), "address": generate_addresses(150, generator)}
    )
    people = pd.concat([fathers, fathers], ignore_index=True)
    people[header] = generate_dates(300, generator, "1930-01-01", 25_000)
    table, _ = repeat_rows(people, 1200, generator)
    assert header in infer_identity_roles(table)


def test_affiliations_that_separate_namesakes_stay(generator):
    authors = pd.DataFrame(
        {
            "Full name": generator.choice(generate_names(40, generator), 240),
            "Affiliation": "University of " + generate_words(240, generator),
        }
    )
    mentions, _ = repeat_rows(authors, 1500, generator)
    assert list(infer_identity_roles(mentions)) == ["Full name", "Affiliation"]


def test_variants_of_a_product_keep_their_attributes(generator):
    names = generate_words(100, generator) + " " + generate_words(100, generator)
    products = pd.DataFrame(product(names, ["red", "green", "blue"]), columns=["name", "colour"])
    assert "colour" in infer_identity_roles(products)


def test_noisy_attribute_with_evidence_stays(generator):
    people = wb.datasets.people(2000)
    entities = pd.factorize(people.pop("entity"))[0]
    indices = np.where(generator.random(2000) < 0.5, entities, generator.integers(2000, size=2000))
    people["club"] = generate_words(2000, generator).to_numpy()[indices]
    assert "club" in infer_identity_roles(people)


@pytest.mark.parametrize("header", ["Angebotsdatum", "Gebühr", "Osborne", "adobe_id", "学生"])
def test_birth_terms_do_not_match_inside_words(header):
    assert not is_birth_header(header)


@pytest.mark.parametrize(
    "header", ["DOB", "birthdate", "DATEOFBIRTH", "Geb.", "Geburtsdatum", "DTNASC", "生年月日"]
)
def test_birth_terms_match_as_words(header):
    assert is_birth_header(header)


@pytest.mark.parametrize("transform", [pd.DataFrame.copy, hide_headers])
@pytest.mark.parametrize("dataset", ["people", "organizations", "buildings"])
def test_row_and_column_order_do_not_change_roles(generator, dataset, transform):
    table = transform(getattr(wb.datasets, dataset)(1000).drop(columns="entity"))
    expected = infer_identity_roles(table)
    for _ in range(3):
        shuffled = table.iloc[::-1, generator.permutation(table.shape[1])]
        assert infer_identity_roles(shuffled) == expected


@pytest.mark.parametrize("seed", range(3))
def test_name_and_address_parts_are_found_without_headers(seed):
    generator = np.random.default_rng(seed)
    households = pd.DataFrame(
        {
            "surname": generate_words(250, generator),
            "house_number": generator.integers(1, 900, 250).astype(str),
            "address": generator.choice(generate_words(40, generator), 250),
        }
    )
    table, _ = repeat_rows(households, 700, generator)
    table["given_name"] = generator.choice([*GIVEN_NAMES, *generate_words(70, generator)], 700)
    table["middle_name"] = generator.choice(list("ABCDEFGHJKLMNPRST"), 700)
    table = table.iloc[:, generator.permutation(5)]
    assert list(infer_identity_roles(hide_headers(table)).values()) == list(table.columns)


def test_numbered_name_columns_get_roles_by_content(generator):
    table = pd.DataFrame({"Name 6": generate_words(600, generator)})
    table["Name 1"] = generator.choice([*GIVEN_NAMES, *generate_words(200, generator)], 600)
    table["Name 2"] = pd.Series(generator.choice(GIVEN_NAMES, 600)).where(table.index % 5 == 0)
    assert list(infer_identity_roles(table).values()) == ["surname", "given_name", "middle_name"]


def test_schema_and_note_report_exclusions(generator):
    ledger = generate_ledger(generator)[0].drop(columns="Amount").assign(Currency="EUR")
    matches = wb.dedupe(ledger)
    assert matches.schema.fillna("").to_numpy().tolist() == [
        ["Payee", "organization", True, True, ""],
        ["Department", "category", False, False, "describes an event"],
        ["Paid", "date", False, False, "describes an event"],
        ["Currency", "category", False, False, "constant"],
    ]
    assert (
        "Entities are identified by Payee, leaving out Department, Paid (describes an event); "
        "Currency (constant)."
    ) in matches.notes
    restored = wb.dedupe(ledger, model=wb.Model.from_dict(matches.model.to_dict()))
    pd.testing.assert_frame_equal(restored.schema, matches.schema)


def test_stated_fields_are_used(generator):
    matches = wb.dedupe(generate_ledger(generator)[0], fields=["Payee", "Paid"])
    assert get_reasons(matches) == {"Department": "not selected", "Amount": "not selected"}


def test_link_schema_lists_unpaired_columns():
    people = wb.datasets.people(200)[["first_name", "last_name", "phone"]]
    links = wb.link(people, people.drop(columns="phone"))
    assert get_reasons(links) == {"phone": "not paired"}


def test_app_suggests_the_roles_of_dedupe(generator):
    donations, _ = generate_donations(generator)
    assert select_match_fields(suggest_roles(donations)) == wb.dedupe(donations).roles


def test_five_digit_cost_centre_is_not_a_postcode(generator):
    ledger, _ = generate_ledger(generator)
    ledger["Cost centre"] = generator.integers(41000, 41200, len(ledger))
    assert list(infer_identity_roles(ledger)) == ["Payee"]


@pytest.mark.parametrize("header", ["inspected_by", "col2"])
def test_inspector_is_not_the_subject_of_a_table_of_addresses(generator, header):
    table, _ = repeat_rows(generate_addresses(900, generator).to_frame("Address"), 1100, generator)
    table[header] = generator.choice(generate_names(200, generator), len(table))
    assert infer_identity_roles(table)["Address"] == "address"
    assert "person" not in infer_identity_roles(table).values()


def test_similar_names_without_typos_stay_apart(generator):
    words = generate_words(400, generator)
    similar_words = "X" + words[:40].str[1:4] + "y" + words[:40].str[5:]
    names = pd.concat([words, similar_words, words[100:130]], ignore_index=True) + " Care Ltd"
    assert wb.dedupe(names.to_frame("Supplier")).evaluate(names).f1 >= 0.98


def test_reworded_text_of_each_title_is_evidence(generator):
    titles = "Systems of " + generate_words(150, generator)
    given_names, surnames = generator.choice(GIVEN_NAMES, 150), generate_words(150, generator)
    table = pd.DataFrame(
        {
            "title": [*titles, *titles],
            "authors": [*(given_names + (" " + surnames) + " et al."), *("X. " + surnames)],
        }
    )
    assert "authors" in infer_identity_roles(table)


def test_band_names_and_languages_are_not_name_parts(generator):
    first_words = np.where(
        generator.random(600) < 0.2,
        generator.choice(GIVEN_NAMES, 600),
        generate_words(600, generator),
    )
    table = pd.DataFrame(
        {
            "title": generate_words(900, generator) + " " + generate_words(900, generator) + " I 2",
            "artist": np.resize(first_words + (" " + generate_words(600, generator)), 900),
            "language": np.resize(generate_words(60, generator), 900),
        }
    )
    assert {"given_name", "surname"}.isdisjoint(infer_identity_roles(table).values())


def test_japanese_phrases_are_not_name_parts(generator):
    def generate_ideographs(length):
        return ["".join(map(chr, row)) for row in generator.integers(0x4E00, 0x5200, (200, length))]

    table = pd.DataFrame({"name": generate_ideographs(4), "product": generate_ideographs(11)})
    assert {"given_name", "surname"}.isdisjoint(infer_identity_roles(table).values())
