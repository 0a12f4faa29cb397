import numpy as np
import pandas as pd
import pytest

import workbench as wb
from benchmarks.perturbations import add_columns, generate_event_columns
from benchmarks.tasks import Task
from tests.schema.test_identity import generate_addresses, generate_names, generate_words
from workbench.schema.roles import infer_identity_roles


@pytest.fixture
def generator():
    return np.random.default_rng(0)


def generate_staff(count, generator, prefix):
    names = generate_names(count, generator)
    columns = {
        "name": names,
        "email": names.str.replace(" ", ".") + "@example.org",
        "phone": [f"312-555-{1000 + 37 * index}" for index in range(count)],
    }
    return pd.DataFrame(columns).add_prefix(prefix)


def assign_staff(table, staff, generator):
    rows = staff.iloc[generator.integers(len(staff), size=len(table))]
    return pd.concat([table, rows.set_axis(table.index)], axis=1)


@pytest.mark.parametrize("prefix", ["case_worker_", "buddy ", "x"])
@pytest.mark.parametrize("subject", ["name", "Supplier Name", "address", "c1"])
def test_shared_person_does_not_become_the_subject(prefix, subject, generator):
    values = generate_words(400, generator) + " Motors Ltd"
    table = pd.DataFrame(
        {subject: generate_addresses(400, generator) if subject == "address" else values}
    )
    table = assign_staff(table, generate_staff(30, generator, prefix), generator)
    assert list(infer_identity_roles(table)) == [subject]


@pytest.mark.parametrize("prefix", ["customer_", "buyer_"])
def test_buyer_of_many_items_stays_the_subject(prefix, generator):
    table = pd.DataFrame({"product_name": generate_words(400, generator) + " 12 pack"})
    table = assign_staff(table, generate_staff(60, generator, prefix), generator)
    assert wb.dedupe(table).labels.nunique() == table[f"{prefix}name"].nunique()


def test_link_ignores_a_party_that_both_tables_share(generator):
    firms = pd.DataFrame({"name": generate_words(300, generator) + " Motors Ltd"})
    staff = generate_staff(25, generator, "buddy_")
    links = wb.link(*(assign_staff(firms, staff, generator) for _ in range(2)))
    assert links.evaluate([(label, label) for label in firms.index]).f1 == 1


def test_link_uses_a_party_that_the_other_table_lists(generator):
    staff = generate_staff(25, generator, "")
    firms = pd.DataFrame({"company": generate_words(300, generator) + " Motors Ltd"})
    links = wb.link(assign_staff(firms, staff.add_prefix("buddy_"), generator), staff)
    assert links.summary.links == 300


def test_link_of_names_ignores_unrelated_event_columns(generator):
    towns = Task(
        (pd.DataFrame({"name": generate_words(900, generator), "entity": range(900)}),) * 2
    )
    task = add_columns(towns, generate_event_columns)
    links = task.run_matcher()
    assert list(links.model.roles) == ["name"] and task.score_result(links).f1 > 0.99
