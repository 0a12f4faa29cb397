"""The default preset does not match one street line across towns."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.blocking.address_localities import locate_addresses
from workbench.blocking.similarity_join import PointsSearch
from workbench.comparison.points_rule import SearchBounds
from workbench.comparison.presets import PRESETS
from workbench.standardize.encoding import dictionary_encode

COLUMNS = {field: field for field in ("name", "address", "city", "state", "postal_code")}
NAMES = ["Mercy Hospital", "Valley Dental", "Joe's Pizza", "First Bank"]


def build_sites(*localities):
    rows = [
        [name, "100 Main St", *(part or None for part in locality.split("|"))]
        for name, locality in zip(NAMES, localities, strict=False)
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS), dtype="str")


@pytest.mark.parametrize(("preset", "master_count"), [("default", 4), ("paper", 1), ("loose", 1)])
def test_masterize_separates_same_street_line_in_different_cities(preset, master_count):
    sites = build_sites("Ely|NV|89301", "Reno|NV|89501", "Elko|NV|89801", "Sparks|NV|89431")
    assert len(wb.masterize(sites, **COLUMNS, preset=preset).masters) == master_count


@pytest.mark.parametrize(
    "localities",
    [
        ["Ely|NV|", "Reno|NV|", "|NV|"],
        ["Ely|NV|", "Reno|NV|", "|NV|89301"],
        ["Ely|NV|89301", "Reno|NV|", "|NV|89301"],
        ["|NV|89301", "|NV|89501", "n/a|NV|"],
        ["Springfield|IL|", "Springfield|MA|", "Springfield||"],
    ],
)
def test_incomplete_locality_does_not_chain_towns(localities):
    sites = build_sites(*localities)
    labels = wb.masterize(sites, **COLUMNS).labels
    assert labels[0] != labels[1]
    roles = {"address": "address", "city": "place", "state": "place", "postal_code": "postcode"}
    scorer = wb.Points(min_total=3)
    labels = wb.dedupe(sites, fields=roles, scorer=scorer).labels
    assert labels[0] != labels[1]


@pytest.mark.parametrize(
    "localities",
    [
        ["Ely|NV|89301", "|NV|"],
        ["Brooklyn|NY|11201", "New York|NY|11201-1234"],
        ["Saint Louis|MO|63101", "St. Louis|MO|63102"],
        ["Pendleton|OR|97801", "Pendelton|OR|97801"],
        ["Pendleton|OR|97801", "Pendlton|OR|"],
    ],
)
def test_equivalent_localities_merge(localities):
    assert len(wb.masterize(build_sites(*localities), **COLUMNS).masters) == 1


@pytest.mark.parametrize("seed", range(4))
def test_search_by_locality_finds_each_compatible_pair_once(seed):
    generator, row_count = np.random.default_rng(seed), 80

    def draw_column(*values):
        return dictionary_encode(
            pd.Series(generator.choice([None, *values], row_count), dtype="str")
        )

    lines = draw_column("Mill Lane", "Mill Lan", "4 Mill Lane", "5 Mill Lane", "Quarry Road")
    field = locate_addresses(
        PRESETS["default"].build_address_field([lines], None),
        0.75,
        draw_column("Pendleton", "Pendlton", "Reno") if seed != 1 else None,
        draw_column("OR", "NV"),
        draw_column("97801", "89501") if seed != 2 else None,
    )
    field = replace(field, ambiguous=np.zeros(row_count, bool))
    sides = generator.random(row_count) < 0.5 if seed == 3 else None
    chunks = PointsSearch([field], np.zeros(row_count, np.int32), sides).run(
        SearchBounds([0.75], np.array([False, True])),
        lambda pairs: list(zip(pairs.earlier.tolist(), pairs.later.tolist(), strict=True)),
    )
    left, right = np.triu_indices(row_count, 1)
    is_expected = field.meets_threshold(left, right, 0.75)
    if sides is not None:
        is_expected &= sides[left] != sides[right]
    expected = list(zip(left[is_expected].tolist(), right[is_expected].tolist(), strict=True))
    assert sorted(pair for chunk in chunks for pair in chunk) == expected != []
