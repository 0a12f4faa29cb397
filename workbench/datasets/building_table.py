"""A synthetic property register, in which some buildings share a campus."""

import numpy as np
import pandas as pd

from workbench.datasets import words
from workbench.datasets.contact_details import (
    AddressGenerator,
    corrupt_addresses,
    uppercase_random_rows,
)
from workbench.datasets.sampler import (
    DatasetSampler,
    TextColumns,
    format_integers,
    make_word_replacer,
)

_USE_BY_NAME_SUFFIX = {
    "Apartments": "Multifamily", "Plaza": "Office", "Tower": "Office", "Commons": "Retail",
    "Lofts": "Multifamily", "Business Center": "Office", "Distribution Center": "Warehouse",
    "Elementary School": "School", "Medical Pavilion": "Medical", "Hotel": "Hotel",
    "Shopping Center": "Retail", "Senior Living": "Multifamily",
}  # fmt: skip
_ABBREVIATIONS = {"Apartments": "Apts", "Center": "Ctr", "Elementary": "Elem", "Medical": "Med"}
_OWNER_SUFFIXES = [
    " Properties LLC",
    " Holdings LLC",
    " Realty Trust",
    " Partners LP",
    " Group Inc",
]


def buildings(rows: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Generate a table of synthetic buildings in which about a third of the rows are duplicates.

    Distinct buildings on a campus share a street address and an owner. Duplicates have other
    spellings, typos, missing values, rounded floor areas and new owners.

    Parameters
    ----------
    rows : int
        The number of rows, from 0 to 10,000,000.
    seed : int
        The random seed, 0 or more. Equal `rows` and `seed` give equal tables.

    Returns
    -------
    pandas.DataFrame
        String columns, with `id` first and `entity` last. Rows with the same `entity` refer to
        the same building.
    """
    sampler = DatasetSampler(rows, seed)
    surnames = words.generate_surnames(250 + sampler.row_count // 10)
    columns = sampler.duplicate_originals(_generate_originals(sampler, surnames))
    sold_rows = sampler.sample_duplicate_rows(0.1)
    columns["owner"][sold_rows] = _generate_owners(sampler, surnames, len(sold_rows))
    _corrupt_columns(sampler, columns)
    columns["updated"] = sampler.draw_dates(2019, 2025, sampler.row_count)
    missing_rates = {
        "name": 0.1,
        "zip": 0.04,
        "parcel": 0.25,
        "floor_area": 0.06,
        "year_built": 0.1,
    }
    return sampler.build_table(columns, "B", missing_rates | {"owner": 0.12})


def _generate_originals(sampler: DatasetSampler, surnames: list[str]) -> TextColumns:
    count = sampler.entity_count
    sites = AddressGenerator(sampler).generate_addresses(count)
    del sites["area_code"]
    use_indices = sampler.draw_zipf_ranks(len(_USE_BY_NAME_SUFFIX), count, offset_fraction=0.4)
    landmarks = sampler.draw_words(words.LANDMARKS, count)
    founders = sampler.draw_words(surnames, count)
    name_prefixes = np.where(sampler.draw_mask(0.3, count), landmarks, founders)
    sites = {
        "name": name_prefixes
        + " "
        + np.array(list(_USE_BY_NAME_SUFFIX), dtype=object)[use_indices],
        **sites,
    }
    sites["use"] = np.array(list(_USE_BY_NAME_SUFFIX.values()), dtype=object)[use_indices]
    sites["owner"] = _generate_owners(sampler, surnames, count)

    site_indices = np.cumsum(sampler.draw_mask(0.93, count))
    site_indices -= site_indices[0]
    columns = {name: values[site_indices] for name, values in sites.items()}
    is_on_campus = np.bincount(site_indices)[site_indices] > 1
    building_numbers = format_integers(
        np.arange(count) - np.searchsorted(site_indices, site_indices) + 1
    )[is_on_campus]
    columns["address"][is_on_campus] += " Building " + building_numbers
    columns["name"][is_on_campus] += " " + building_numbers

    parcel_parts = [sampler.draw_numbers(1, 10**width, count, width) for width in (2, 3, 4)]
    floor_areas = np.round(np.exp(9 + 2 * (sampler.rng.random((2, count)).sum(axis=0))), -1)
    return columns | {
        "parcel": parcel_parts[0] + "-" + parcel_parts[1] + "-" + parcel_parts[2],
        "floor_area": format_integers(floor_areas.astype(np.int64)),
        "year_built": format_integers(
            2023 - sampler.draw_zipf_ranks(130, count, offset_fraction=0.6)
        ),
    }


def _generate_owners(sampler: DatasetSampler, surnames: list[str], count: int) -> np.ndarray:
    owner_count = 1 + count // 2
    names = sampler.draw_words(surnames, owner_count) + sampler.draw_words(
        _OWNER_SUFFIXES, owner_count
    )
    return names[sampler.draw_zipf_ranks(len(names), count, offset_fraction=0.2)]


def _corrupt_columns(sampler: DatasetSampler, columns: TextColumns) -> None:
    sampler.corrupt_values(columns["name"], 0.4, make_word_replacer(_ABBREVIATIONS))
    sampler.corrupt_values(columns["name"], 0.2, sampler.add_typo)
    sampler.corrupt_values(columns["name"], 0.08, "The {}".format)
    sampler.corrupt_values(columns["owner"], 0.3, lambda owner: owner.rpartition(" ")[0])
    sampler.corrupt_values(columns["parcel"], 0.03, sampler.corrupt_last_digit)
    sampler.reformat_values(columns["parcel"], 0.2, lambda parcel: parcel.replace("-", ""))
    sampler.corrupt_values(columns["floor_area"], 0.3, lambda area: str(round(int(area), -3)))
    sampler.reformat_values(columns["floor_area"], 0.1, lambda area: f"{int(area):,}")
    columns["year_built"][sampler.sample_rows(0.015)] = "9999"
    corrupt_addresses(sampler, columns)
    uppercase_random_rows(sampler, columns, ["name", "address", "city", "owner"])
