"""A synthetic customer table of people grouped into households."""

import unicodedata

import numpy as np
import pandas as pd

from workbench.datasets import words
from workbench.datasets.contact_details import (
    AddressGenerator,
    corrupt_addresses,
    corrupt_phone_numbers,
    generate_phone_numbers,
    uppercase_random_rows,
)
from workbench.datasets.sampler import DatasetSampler, TextColumns, map_values


def people(rows: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Generate a table of synthetic people in which about a third of the rows are duplicates.

    Distinct members of a household share a surname, an address and often a phone number.
    Duplicates have nicknames, typos, missing values, placeholders, other formats, and
    occasionally a new address or surname.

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
        the same person.
    """
    sampler = DatasetSampler(rows, seed)
    address_generator = AddressGenerator(sampler)
    surnames = words.generate_surnames(200 + sampler.row_count // 10)
    columns = sampler.duplicate_originals(_generate_originals(sampler, address_generator, surnames))
    address_generator.reassign_addresses(columns, sampler.sample_duplicate_rows(0.06))
    renamed_rows = sampler.sample_duplicate_rows(0.015)
    columns["last_name"][renamed_rows] += "-" + sampler.draw_words(surnames, len(renamed_rows))
    _corrupt_columns(sampler, columns)
    columns["updated"] = sampler.draw_dates(2019, 2025, sampler.row_count)
    missing_rates = {"birth_date": 0.08, "address": 0.02, "zip": 0.04, "phone": 0.15, "email": 0.25}
    return sampler.build_table(columns, "P", missing_rates)


def _generate_originals(
    sampler: DatasetSampler, address_generator: AddressGenerator, surnames: list[str]
) -> TextColumns:
    count = sampler.entity_count
    households = address_generator.generate_addresses(count)
    apartment_rows = np.flatnonzero(sampler.draw_mask(0.22, count))
    floors = sampler.draw_numbers(1, 13, len(apartment_rows))
    unit_letters = sampler.draw_words(list("ABCDEF"), len(apartment_rows))
    households["address"][apartment_rows] += " Apt " + floors + unit_letters
    households["last_name"] = sampler.draw_words(
        surnames, count, offset_fraction=60 / len(surnames)
    )
    household_indices = sampler.rng.integers(0, count, count)
    person_columns = {name: values[household_indices] for name, values in households.items()}
    first_names = _generate_given_names(sampler, household_indices)
    phone_numbers = generate_phone_numbers(
        sampler, np.concatenate([households["area_code"], person_columns["area_code"]])
    )
    return {
        "first_name": first_names,
        "last_name": person_columns["last_name"],
        "birth_date": sampler.draw_dates(1940, 2005, count),
        **{name: person_columns[name] for name in ("address", "city", "state", "zip")},
        "phone": np.where(
            sampler.draw_mask(0.35, count), phone_numbers[household_indices], phone_numbers[count:]
        ),
        "email": _generate_emails(sampler, first_names, person_columns["last_name"]),
    }


def _generate_given_names(sampler: DatasetSampler, household_indices: np.ndarray) -> np.ndarray:
    """Return one given name per person, unique within each household."""
    female_names, male_names = words.generate_given_names(100 + sampler.row_count // 200)
    names = [name for pair in zip(female_names, male_names, strict=False) for name in pair]
    ranks = sampler.draw_zipf_ranks(
        len(names), len(household_indices), offset_fraction=40 / len(names)
    )
    while (is_duplicate := pd.Index(household_indices * len(names) + ranks).duplicated()).any():
        ranks[is_duplicate] = (ranks[is_duplicate] + 1) % len(names)
    return np.array(names, dtype=object)[ranks]


def _generate_emails(
    sampler: DatasetSampler, first_names: np.ndarray, last_names: np.ndarray
) -> np.ndarray:
    count = len(first_names)
    ascii_first_names, ascii_last_names = (
        map_values(_to_ascii_letters, names) for names in (first_names, last_names)
    )
    prefixes = np.where(
        sampler.draw_mask(0.6, count),
        ascii_first_names + ".",
        map_values(lambda name: name[0], ascii_first_names),
    )
    local_parts = (
        prefixes
        + ascii_last_names
        + np.where(sampler.draw_mask(0.4, count), sampler.draw_numbers(1, 100, count), "")
    )
    duplicate_rows = np.flatnonzero(pd.Index(local_parts, dtype=object).duplicated())
    local_parts[duplicate_rows] += sampler.draw_numbers(100, 100_000, len(duplicate_rows))
    return local_parts + sampler.draw_words(["@example.com", "@example.net", "@example.org"], count)


def _to_ascii_letters(name: str) -> str:
    if not (name.isascii() and name.isalpha()):
        name = "".join(filter(str.isalpha, unicodedata.normalize("NFD", name)))
    return name.lower()


def _corrupt_local_part(sampler: DatasetSampler, email: str) -> str:
    local_part, _, domain = email.partition("@")
    return f"{sampler.add_typo(local_part)}@{domain}"


def _corrupt_columns(sampler: DatasetSampler, columns: TextColumns) -> None:
    sampler.corrupt_values(columns["first_name"], 0.4, lambda name: words.NICKNAMES.get(name, name))
    sampler.corrupt_values(columns["first_name"], 0.03, lambda name: f"{name[0]}.")
    for name in ("first_name", "last_name"):
        sampler.corrupt_values(columns[name], 0.2, sampler.add_typo)
    sampler.corrupt_values(
        columns["email"], 0.08, lambda email: _corrupt_local_part(sampler, email)
    )
    sampler.corrupt_values(columns["email"], 0.1, lambda email: email.replace(".com", ".net"))
    columns["email"][sampler.sample_rows(0.02)] = "n/a"
    sampler.reformat_values(
        columns["birth_date"], 0.12, lambda date: f"{date[5:7]}/{date[8:]}/{date[:4]}"
    )
    sampler.corrupt_values(columns["birth_date"], 0.03, lambda date: date[:-1] + "1")
    columns["birth_date"][sampler.sample_rows(0.015)] = "1900-01-01"
    corrupt_addresses(sampler, columns)
    corrupt_phone_numbers(sampler, columns["phone"])
    uppercase_random_rows(sampler, columns, ["first_name", "last_name", "address", "city"])
