from datetime import date
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.naive import levels as naive_levels
from tests.naive import matching as naive
from workbench.comparison.comparator import RecordComparator
from workbench.comparison.term_frequencies import compute_field_frequencies
from workbench.kernels.comparison import record_arrays as r
from workbench.records.table import build_record_table


def build_comparator(table, fields=None):
    records = build_record_table(table, fields)
    return RecordComparator(records, compute_field_frequencies(records))


def compute_levels(values, role, header="value"):
    """The level of every pair of values, which is the same either way round."""
    comparator = build_comparator(pd.DataFrame({header: values}), {header: role})
    left, right = comparator.records.row_to_record[np.array(np.triu_indices(len(values), 1))]
    actual = comparator.compare_pairs(left, right).levels[:, 0]
    assert (actual == comparator.compare_pairs(right, left).levels[:, 0]).all()
    return actual.tolist()


def get_level_codes(names):
    return [getattr(r, {"hint": "weak_partial"}.get(name, name).upper()) for name in names]


def make_list_strategy(values):
    return st.lists(values, min_size=2, max_size=12, unique=True)


@given(make_list_strategy(st.text("bdfkz", min_size=1, max_size=8)))
def test_name_levels_match_reference(names):
    expected = [naive.compare_names(*pair) for pair in combinations(names, 2)]
    assert compute_levels(names, "surname") == get_level_codes(expected)


@given(make_list_strategy(st.text("2468kж漢", min_size=1, max_size=9)))
def test_unicode_identifier_levels_match_reference(codes):
    codes = [f"k{code}" for code in codes]
    size = {code: "k" * len(code.encode()) for code in codes}
    for (a, b), level in zip(
        combinations(codes, 2), compute_levels(codes, "identifier"), strict=True
    ):
        if min(map(len, (a, b))) >= 6 or size[a] + size[b] == "k" * len(a + b):
            assert [level] == get_level_codes([naive.compare_codes(a, b)])


@given(
    make_list_strategy(
        st.builds(date, st.sampled_from([1968, 1969, 1976, 1986]), *[st.integers(1, 12)] * 2)
    )
)
def test_date_levels_match_reference(days):
    expected = [naive.compare_dates(*pair) for pair in combinations(days, 2)]
    assert compute_levels([day.isoformat() for day in days], "date", "born") == get_level_codes(
        expected
    )


WORDS = ["alder", "birch", "crown", "fjord", "gusty", "maple", "olive", "umbra"]


@given(make_list_strategy(st.frozensets(st.sampled_from(WORDS), min_size=1, max_size=5)))
def test_tokens_are_weighted_by_inverse_frequency(names):
    def weight(word):
        return np.log2((len(names) + 20) / max(2, sum(word in name for name in names)))

    expected = [naive.compare_token_sets(*pair, weight) for pair in combinations(names, 2)]
    assert compute_levels(
        [" ".join(sorted(name)) for name in names], "organization"
    ) == get_level_codes(expected)


@pytest.mark.parametrize(
    ("role", "a", "b", "level"),
    [
        ("given_name", "William", "Bill", "variant"),
        ("given_name", "Jon R.", "jon", "equal"),
        ("organization", "Alder Bakery, Inc.", "The ALDER BAKERY", "equal"),
        ("organization", "Bakery Alder", "Alder Bakery", "variant"),
        ("organization", "Northern Grain Traders", "NGT Ltd", "lookalike"),
        ("organization", "Tern Tower 1", "Tern Tower 2", "number_conflict"),
        ("address", "12 Kiln Street", "12 kiln st.", "equal"),
        ("address", "12 Kiln St", "12 Kiln", "variant"),
        ("address", "12 Kiln St", "14 Kiln St", "some"),
        ("address", "12 Kiln St Apt 2", "12 Kiln St #3", "number_conflict"),
        ("address", "12 Kiln St Apt 2", "12 Kiln St", "part"),
        ("address", "12 N Kiln St", "12 S Kiln St", "lookalike"),
        ("address", "12 14th St", "12 41st St", "few"),
        ("address", "ул. Лесная, д. 6, кв. 98", "Лесная 6-98", "equal"),
        ("address", "Hauptstraße 5a", "Hauptstr. 5 A", "equal"),
        ("phone", "+1 (312) 555-0142 x7", "312.555.0142", "equal"),
        ("address", "12 Kiln St", "c/o The Treasurer", "missing"),
        ("phone", "+33 6 12 34 56 78", "06 12 34 56 78", "equal"),
        ("phone", "+33 6 12 34 56 78", "+31 6 12345678", "different"),
        ("date", "03/14/28", "1928-03-14", "equal"),
        ("date", "03/14/28", "2028-03-14", "equal"),
        ("date", "03/14/28", "1938-03-14", "typo"),
        ("date", "2023-12-31", "2024-01-02", "most"),
        ("date", "2024-02-01", "2024-03-03", "many"),
        ("date", "1817;1818", "1818", "equal"),
        ("year", "1999", "2000", "near"),
        ("year", "1817/1818", "1818", "equal"),
        ("measure", "3:45", "225 s", "equal"),
        ("measure", "1.2 kg", "1200 g", "equal"),
        ("measure", "$99.99", "100", "near"),
        ("measure", "5", "-5", "different"),
        ("measure", "0", "12", "missing"),
        ("coordinates", "48,85661; 2,35222", "POINT (2.35222 48.85661)", "equal"),
        ("coordinates", "48°51'24\"N 2°21'03\"W", "48.8567, -2.3508", "variant"),
        ("coordinates", "48.85661, 2.35222", "48.9, 2.4", "hint"),
        ("coordinates", "10.00001, 179.99991", "10.00001, -179.99991", "typo"),
        ("coordinates", "0, 0", "0.00001, 0.00001", "missing"),
        ("phone", "312-555-0141 / 773-555-0172", "(773) 555-0172", "equal"),
        ("phone", "312-555-0141; 773-555-0172", "773-555-0173, 202-555-0100", "typo"),
        ("phone", "030 / 1234567", "0301234567", "equal"),
        ("email", "ada@alder.example, al@tern.example", "AL@tern.example", "equal"),
        ("identifier", "A1234;B5678", "B5678|C9012", "equal"),
        ("identifier", "2019 / 00417", "2019 / 55902", "different"),
        ("organization", "Tern Phone KX-TS208W", "Tern Phone KXTS208W", "variant"),
        ("organization", "Tern Drive WD10-EZEX", "Tern Drive WD-10EZEX", "variant"),
        (
            "organization",
            *(f"Tern corded wall phone with speaker KX-TS{n}W" for n in (208, 209)),
            "number_conflict",
        ),
        ("organization", "Exton Spires Academy", "Exton Academy", "hint"),
        ("organization", "Dray Real Estate", "Real Estate", "some"),
        ("organization", "Exton Academy Leeds", "Exton Academy", "part"),
        ("organization", "ヤマダ デンキ", "ヤマダデンキ", "equal"),
        ("organization", "ヤマダデンキ", "ヤマダデンキホーム", "part"),
        ("organization", "ร้านกาแฟดอยช้าง", "กาแฟดอยช้าง", "part"),
        ("organization", "Ромашка", "Romashka", "equal"),
        ("given_name", "Юрий", "Yuriy", "equal"),
        ("surname", "Παπαδόπουλος", "Papadopoulos", "equal"),
        ("date", "1928-03-14", "2028-03-14", "different"),
        ("phone", "312-555-0142", "555-0142", "part"),
        ("phone", "312-555-0142", "978-555-0142", "some"),
        ("email", "Ada <ada+news@alder.example>", "ADA@alder.example", "equal"),
        ("email", "ada.lane@alder.example", "ada.lane@quince-motors.example", "variant"),
        ("postcode", "2134", "02134-0007", "equal"),
        ("date", "45000", "15 March 2023", "equal"),
    ],
)
def test_example_pairs_have_expected_levels(role, a, b, level):
    assert compute_levels([a, b], role) == get_level_codes([level])


def test_swapped_name_columns_are_noticed():
    table = pd.DataFrame({"first_name": ["Orrin", "Vexley"], "last_name": ["Vexley", "Orrin"]})
    actual = build_comparator(table).compare_pairs(np.array([0]), np.array([1])).levels[0]
    assert sorted(actual) == [r.EQUAL, r.SWAPPED]


@pytest.mark.parametrize("sample", ["people", "organizations", "buildings"])
def test_character_mask_filter_preserves_levels(sample):
    comparator = build_comparator(getattr(wb.datasets, sample)(250).drop(columns="entity"))
    pairs = np.triu_indices(len(comparator.records), 1)
    quick = comparator.compare_pairs(*pairs).levels
    comparator.arrays = comparator.arrays._replace(
        character_masks=np.zeros_like(comparator.arrays.character_masks)
    )
    slow = comparator.compare_pairs(*pairs).levels
    # Two letters can share a bit, which only an abbreviation of a name looks at.
    assert (quick == slow)[slow != r.SOME].all()
    assert (quick == r.DIFFERENT).any()


@pytest.mark.parametrize("center", [(48.8, 2.3), (-33.9, 151.2), (85.0, 179.9)])
def test_distance_levels_match_haversine(center):
    rng = np.random.default_rng(0)
    offsets = rng.uniform(-4, 4, (40, 2)) * np.logspace(-5, 0, 40)[:, None]
    points = (center + offsets).round(6).tolist()
    expected = [naive_levels.compare_points(*pair) for pair in combinations(points, 2)]
    assert compute_levels([f"{a}, {b}" for a, b in points], "coordinates") == expected
    assert len(set(expected)) >= len(r.DISTANCE_LEVELS)


def test_measure_levels_match_reference():
    numbers = np.random.default_rng(0).lognormal(5, 0.6, 30).round(4).tolist()
    expected = [naive_levels.compare_measures(*pair) for pair in combinations(numbers, 2)]
    assert compute_levels(list(map(str, numbers)), "measure") == expected


def test_long_text_levels_match_reference():
    rng = np.random.default_rng(0)
    texts = [[f"w{n}" for n in rng.integers(150, size=size)] for size in (20, *range(35, 400, 25))]
    token_sets = list(map(set, texts))

    def compute_weight(token):
        count = sum(tokens.count(token) for tokens in texts)
        return np.log2((len(texts) + 20) / np.clip(count, 2, len(texts) + 2))

    expected = [
        naive.compare_token_sets(*pair, compute_weight) for pair in combinations(token_sets, 2)
    ]
    assert compute_levels(list(map(" ".join, texts)), "text") == get_level_codes(expected)
