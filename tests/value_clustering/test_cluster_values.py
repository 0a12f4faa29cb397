import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import workbench as wb
from tests.naive import word_neighbors as naive
from workbench.kernels.blocking.word_neighbors import MAX_NEIGHBOR_COUNT, find_word_neighbors
from workbench.standardize.encoding import to_string_buffer

CITIES = (
    "Chicago, New York, Los Angeles, Houston, Philadelphia, Phoenix, San Antonio, San Diego, "
    "Dallas, Austin, Jacksonville, Columbus, Charlotte, Indianapolis, Seattle, Denver, Boston, "
    "Nashville, Baltimore, Portland"
).split(", ")


def expand_counts(counts):
    return [value for value, count in counts.items() for _ in range(count)]


def get_canonical_values(counts, **options):
    clusters = wb.cluster_values(expand_counts(counts), **options)
    return dict(zip(clusters["value"], clusters["canonical"], strict=True))


def test_result_lists_each_value_with_clusters_first():
    column = pd.Series(["Paris"] * 9 + ["rome", None, "Rome", "Rome", "ROME ", "Oslo"])
    assert wb.cluster_values(column).to_dict("list") == {
        "value": ["Rome", "rome", "ROME ", "Paris", "Oslo"],
        "count": [2, 1, 1, 9, 1],
        "canonical": ["Rome", "Rome", "Rome", "Paris", "Oslo"],
    }


@pytest.mark.parametrize(
    ("canonical", "variant"),
    [
        ("São Paulo", "SAO  PAULO"),
        ("St. Louis", "Saint Louis"),
        ("Winston-Salem", "winston salem"),
        ("McAllen", "Mc Allen"),
        ("North Chicago", "N. Chicago"),
        ("Johnson & Johnson", "Johnson and Johnson"),
        ("Marks & Spencer", "Marks + Spencer"),
        ("The Home Depot", "Home Depot®"),
        ("IBM Corporation", "I.B.M. Corp."),
        ("Acme Widgets, Inc.", "Acme Widgets"),
        ("John Smith", "Smith, John"),
        ("Route 66", "ROUTE-66"),
        ("Store #12", "store 12"),
        ("C++ Developer", "c++ developer"),
        ("Café 1.5", "CAFE 1.5"),
        ("Москва", "МОСКВА"),
        ("ann@example.com", "Ann@Example.com "),
        ("12", " 12"),
    ],
)
def test_equivalent_spellings_merge_at_any_frequency(canonical, variant):
    assert get_canonical_values({canonical: 50, variant: 40})[variant] == canonical


@pytest.mark.parametrize(
    ("canonical", "variant"),
    [
        ("Chicago", "Chicgo"),
        ("Chicago", "Chciago"),
        ("New York", "New Yrok"),
        ("Philadelphia", "Philadephia"),
        ("Cincinnati", "Cincinatti"),
        ("San Francisco", "San Fransisco"),
        ("Self-Employed", "self employeed"),
        ("Retired", "Retierd"),
        ("Новосибирск", "Новосибрск"),
        ("University of Michigan", "Michigan University"),
        ("Globex Inc", "Globex LLC"),
    ],
)
@pytest.mark.parametrize(("count", "variant_count"), [(8, 1), (40, 2), (1000, 3)])
def test_rare_variant_joins_frequent_value(canonical, variant, count, variant_count):
    counts = dict.fromkeys(CITIES, count) | {canonical: count, variant: variant_count}
    assert get_canonical_values(counts)[variant] == canonical
    assert get_canonical_values(counts, tolerance="strict")[variant] == variant


@pytest.mark.parametrize(
    "pair",
    [
        ("New York", "York"),
        ("Virginia", "West Virginia"),
        ("Kansas", "Arkansas"),
        ("North Dakota", "South Dakota"),
        ("Eastern Michigan University", "Western Michigan University"),
        ("Female", "Male"),
        ("Iraq", "Iran"),
        ("Zambia", "Gambia"),
        ("Australia", "Austria"),
        ("Nigeria", "Niger"),
        ("Slovenia", "Slovakia"),
        ("Employed", "Unemployed"),
        ("South Park", "Spark"),
        ("MT", "Mount"),
        ("Class A", "Class B"),
        ("山田製作所", "山本製作所"),
    ],
)
@pytest.mark.parametrize("counts", [(1, 1), (30, 1), (500, 20)])
def test_distinct_values_stay_separate(pair, counts):
    result = get_canonical_values(dict(zip(pair, counts, strict=True)))
    assert result == {value: value for value in pair}


@pytest.mark.parametrize(
    "pair",
    [
        ("District 12", "District 21"),
        ("District 1", "District 11"),
        ("Ward 1 2", "Ward 12"),
        ("Pipe 1.5 mm", "Pipe 15 mm"),
        ("Pipe 1.5 mm", "Pipe 1/5 mm"),
        ("Pipe .5 mm", "Pipe 5 mm"),
        ("Level -1", "Level 1"),
        ("Building 1 Floor 2", "Floor 1 Building 2"),
        ("Henry VIII", "Henry VII"),
        ("Sixteenth Ward", "Sixtieth Ward"),
        ("Area 102", "Area 10²"),
        ("102", "10²"),
        ("100", "(100)"),
        ("007", "7"),
        ("C", "C++"),
        ("C Developer", "C# Developer"),
        ("AB", "AB-"),
        ("A+", "A-"),
        ("Age <5", "Age >5"),
        ("Fee $5", "Fee €5"),
        ("ab@example.com", "a.b@example.com"),
        ("-", "?"),
    ],
)
def test_different_numbers_and_symbols_never_merge(pair):
    result = get_canonical_values({pair[0]: 1000, pair[1]: 1}, tolerance="loose")
    assert result == {value: value for value in pair}


@pytest.mark.parametrize(
    "pair",
    [
        ("Ireland", "Iceland"),
        ("Columbia", "Colombia"),
        ("Marion", "Marino"),
        ("Lake Forest", "Forest Lake"),
        ("Siemens AG", "Siemens Ltd"),
        ("Denver", "Denver CO"),
        ("Transfer Savings to Checking", "Transfer Checking to Savings"),
    ],
)
@pytest.mark.parametrize("counts", [(10, 8), (100, 12), (5000, 200)])
def test_two_frequent_values_stay_separate(pair, counts):
    result = get_canonical_values(dict(zip(pair, counts, strict=True)))
    assert result == {value: value for value in pair}


def test_rare_valid_values_stay_separate_in_a_column_full_of_typos():
    pairs = {"Salford": "Telford", "Australia": "Austria", "Zambia": "Gambia", "Iraq": "Iran"}
    typos = [city[:-index] + city[1 - index :] for city in CITIES for index in (2, 3)]
    counts = dict.fromkeys([*CITIES, *pairs], 20) | dict.fromkeys([*typos, *pairs.values()], 1)
    result = get_canonical_values(counts)
    assert all(result[value] == value for value in pairs.values())
    assert all(result[typo] in CITIES for typo in typos)


def test_typo_between_two_frequent_values_does_not_connect_them():
    result = get_canonical_values({"Marion": 200, "Marino": 200, "Marin": 1, "Mariono": 1})
    assert (result["Marion"], result["Marino"]) == ("Marion", "Marino")


def test_loose_tolerance_adds_doubtful_typos():
    counts = {"Pittsburgh": 40, "Pittsburg": 12}
    assert get_canonical_values(counts)["Pittsburg"] == "Pittsburg"
    assert get_canonical_values(counts, tolerance="loose")["Pittsburg"] == "Pittsburgh"


def test_canonical_value_is_tidy_and_then_frequent_and_then_mixed_case():
    assert get_canonical_values({"Oslo ": 5, "OSLO": 2, "Oslo": 1})["Oslo "] == "OSLO"
    assert set(get_canonical_values({"MALMO": 1, "Malmo": 1, "Malmö": 1}).values()) == {"Malmö"}


def test_random_typos_are_corrected_independently_of_row_order():
    generator, rows = random.Random(0), []
    for city in generator.choices(CITIES, k=4000):
        index, letter = generator.randrange(1, len(city) - 1), generator.choice("aeinrstl")
        edits = ["", letter, letter + city[index], city[index] * 2]
        typo = city[:index] + generator.choice(edits) + city[index + 1 :]
        rows.append((typo if generator.random() < 0.1 else city, city))
    results = []
    for _ in range(2):
        generator.shuffle(rows)
        clusters = wb.cluster_values([value for value, _ in rows])
        results.append(dict(zip(clusters["value"], clusters["canonical"], strict=True)))
    assert results[0] == results[1]
    typos = {value: city for value, city in rows if value != city}
    assert np.mean([results[0][value] == city for value, city in typos.items()]) > 0.85
    assert all(results[0][city] == city for city in CITIES)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        iter,
        np.array,
        pa.array,
        pl.Series,
        pd.Categorical,
        pd.Index,
        pd.DataFrame,
        pl.DataFrame,
    ],
)
def test_column_types_are_accepted(convert):
    assert (
        wb.cluster_values(convert(["Rome", "rome", "Rome"]))["canonical"].tolist() == ["Rome"] * 2
    )


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([], []),
        ([None], []),
        (["", " "], ["", ""]),
        ([1, 2, 2], ["2", "1"]),
        (["x" * 10**5], ["x" * 10**5]),
    ],
    ids=range(5),
)
def test_degenerate_columns(column, expected):
    assert wb.cluster_values(column)["canonical"].tolist() == expected


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("city", {}, "column is a str"),
        (pd.DataFrame({"a": [1], "b": [2]}), {}, "table of 2 columns"),
        (["a"], {"tolerance": "lose"}, "Did you mean 'loose'"),
    ],
)
def test_invalid_arguments_are_named(column, options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.cluster_values(column, **options)


@pytest.mark.parametrize("distance", [1, 2])
def test_word_neighbors_match_reference_implementation(distance):
    generator = random.Random(distance)
    stems = [
        "".join(generator.choices("abcdeéяfgh", k=generator.randint(6, 20))) for _ in range(60)
    ]
    words = []
    for stem in stems * 6:
        letters = list(stem)
        for _ in range(generator.randint(0, 2)):
            index = generator.randrange(len(letters) - 1)
            a, b = letters[index : index + 2]
            letters[index : index + 2] = generator.choice([[b, a], [b], [a, "x", b], [a, "я"]])
        words.append("".join(letters))
    words = list(dict.fromkeys(words))
    limits = np.arange(len(words))
    buffer = to_string_buffer(pa.array(words, pa.large_string()))
    actual = list(zip(*find_word_neighbors(buffer, limits, distance), strict=True))
    assert len(actual) > 50
    assert actual == naive.find_word_neighbors(words, limits, distance, MAX_NEIGHBOR_COUNT)
