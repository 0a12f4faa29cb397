import numpy as np
import pandas as pd

from workbench.schema.column_pairing import pair_columns

RNG = np.random.default_rng(0)


def generate_words(count):
    return ["".join(word) for word in RNG.choice(list("abcdefghijklmnop"), (count, 7))]


FIRMS = pd.DataFrame(
    {
        "name": generate_words(400),
        "city": RNG.choice(generate_words(30), 400),
        "county": RNG.choice(generate_words(10), 400),
        "staff": RNG.integers(1, 60, 400),
        "id": RNG.permutation(400) + 1,
    }
)
LEFT, RIGHT = FIRMS[:300], FIRMS[100:].sample(frac=1, random_state=0)
ROLES = {
    "name": "organization",
    "city": "place",
    "county": "place",
    "staff": "text",
    "id": "identifier",
}


def test_ids_of_one_system_are_paired():
    assert pair_columns(LEFT, RIGHT, ROLES, ROLES) == {column: column for column in FIRMS}


def test_ids_of_two_systems_are_not_paired_even_if_their_values_coincide():
    for ids in (RNG.permutation(300) + 1, np.arange(300) + 70_000):
        assert "id" not in pair_columns(LEFT, RIGHT.assign(id=ids), ROLES, ROLES)
    assert pair_columns(LEFT[["id"]], RIGHT[["id"]], ROLES, ROLES) == {}


def test_reordered_uninformative_headers_are_paired_by_value_overlap():
    left = LEFT.set_axis([f"col{n}" for n in range(5)], axis=1)
    right = RIGHT.iloc[:, ::-1].astype(str).map(str.upper).set_axis(left.columns, axis=1)
    roles = dict.fromkeys(left, "text")
    assert pair_columns(left, right, roles, roles) == {f"col{n}": f"col{4 - n}" for n in range(5)}


def test_headers_and_roles_suffice_when_no_value_is_shared():
    left = pd.DataFrame({"Facility": ["Alder"], "City": ["Exton"], "Type": ["a"], "Fax": ["1"]})
    right = pd.DataFrame({"Provider City": ["Lyme"], "Provider": ["Tern"], "Rating": ["b"]})
    left_roles = {"Facility": "organization", "City": "place", "Type": "category", "Fax": "phone"}
    right_roles = {"Provider City": "place", "Provider": "organization", "Rating": "category"}
    assert pair_columns(left, right, left_roles, right_roles) == {
        "Facility": "Provider",
        "City": "Provider City",
    }


def test_dates_are_compared_as_dates():
    left = pd.DataFrame({"born": ["1987-11-19", "1958-03-22"]})
    right = pd.DataFrame({"seen": ["25/01/2020", "26/01/2020"], "dob": ["19/11/1987", None]})
    pairing = pair_columns(left, right, {"born": "date"}, {"seen": "date", "dob": "date"})
    assert pairing == {"born": "dob"}


def test_empty_tables_pair_by_header():
    assert pair_columns(LEFT[:0], RIGHT[:0], ROLES, ROLES)["city"] == "city"
