import random
import string

import pandas as pd
import pytest

import workbench as wb

PERSON = {
    "first_name": "Margaret",
    "last_name": "Thompson",
    "address": "1428 Elmwood Avenue",
    "city": "Springfield",
    "phone": "217-555-0142",
}


def generate_copies(row_count, original=PERSON):
    generator = random.Random(0)

    def corrupt_value(value):
        if generator.random() > 0.3:
            return value
        index = generator.randrange(len(value))
        alphabet = string.digits if value[index].isdigit() else string.ascii_lowercase
        return value[:index] + generator.choice(alphabet) + value[index + 1 :]

    return pd.DataFrame([original] * row_count).map(corrupt_value)


@pytest.mark.parametrize("columns", [list(PERSON), ["address"], ["first_name", "last_name"]])
def test_table_of_identical_rows_is_one_cluster(columns):
    assert wb.dedupe(pd.DataFrame([PERSON] * 6256)[columns]).labels.nunique() == 1


def test_copies_with_typos_form_one_cluster():
    assert wb.dedupe(generate_copies(8000)).labels.value_counts().max() > 7900


@pytest.mark.parametrize("column_count", [1, 2])
def test_copies_of_an_organization_with_typos_form_one_cluster(column_count):
    original = {"name": "Northgate Regional Medical Center", "city": "Springfield"}
    copies = generate_copies(8000, original).iloc[:, :column_count]
    assert wb.dedupe(copies).labels.value_counts().max() > 7800


def test_dominant_entity_does_not_absorb_other_people():
    others = wb.datasets.people(1000)[list(PERSON)]
    labels = wb.dedupe(pd.concat([generate_copies(5000), others], ignore_index=True)).labels
    assert labels[:5000].value_counts().max() > 4900
    assert not labels[5000:].isin(labels[:5000]).any()
