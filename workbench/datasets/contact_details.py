"""Generation and corruption of synthetic addresses and phone numbers."""

import numpy as np
import pandas as pd

from workbench.datasets import words
from workbench.datasets.sampler import (
    DatasetSampler,
    TextColumns,
    format_integers,
    make_word_replacer,
    map_values,
)

_DIRECTIONS = {"North": "N", "South": "S", "East": "E", "West": "W"}
_ABBREVIATIONS = words.STREET_TYPES | _DIRECTIONS | {"Suite": "Ste", "Building": "Bldg"}


class AddressGenerator:
    """A pool of towns and street names whose size grows with `sampler.row_count`."""

    def __init__(self, sampler: DatasetSampler) -> None:
        self._sampler = sampler
        town_names = words.generate_town_names(12 + sampler.row_count // 150)
        zone_count = 2 * len(town_names)
        town_indices = sampler.draw_zipf_ranks(len(town_names), zone_count, offset_fraction=0.1)
        town_indices[: len(town_names)] = np.arange(len(town_names))
        state_indices = town_indices % min(len(words.STATE_ZIP_PREFIXES), 2 + len(town_names) // 8)
        zip_prefixes = np.array(list(words.STATE_ZIP_PREFIXES.values()))[state_indices]
        self._postal_zones = {
            "city": np.array(town_names, dtype=object)[town_indices],
            "state": np.array(list(words.STATE_ZIP_PREFIXES), dtype=object)[state_indices],
            "zip": format_integers(
                zip_prefixes * 1000 + sampler.rng.integers(1, 1000, zone_count), 5
            ),
            "area_code": sampler.draw_numbers(201, 990, len(town_names))[town_indices],
        }
        self._streets = words.generate_vocabulary(
            100 + sampler.row_count // 50,
            words.STREETS,
            words.NAME_STEMS,
            words.TOWN_SUFFIXES + words.SURNAME_SUFFIXES,
        )

    def generate_addresses(self, count: int) -> TextColumns:
        """Return the columns address, city, state, zip and area_code for `count` buildings."""
        sampler = self._sampler
        zone_indices = sampler.draw_zipf_ranks(
            len(self._postal_zones["zip"]), count, offset_fraction=0.15
        )
        directions = [f"{direction} " for direction in _DIRECTIONS]
        addresses = (
            format_integers(sampler.draw_zipf_ranks(9000, count, offset_fraction=0.03) + 1)
            + " "
            + np.where(sampler.draw_mask(0.15, count), sampler.draw_words(directions, count), "")
            + sampler.draw_words(self._streets, count, offset_fraction=50 / len(self._streets))
            + sampler.draw_words(
                [f" {street_type}" for street_type in words.STREET_TYPES],
                count,
                offset_fraction=0.15,
            )
        )
        return {"address": addresses} | {
            name: values[zone_indices] for name, values in self._postal_zones.items()
        }

    def reassign_addresses(self, columns: TextColumns, rows: np.ndarray) -> None:
        """Overwrite the address columns of `rows` with newly generated addresses."""
        for name, values in self.generate_addresses(len(rows)).items():
            if name in columns:
                columns[name][rows] = values


def generate_phone_numbers(sampler: DatasetSampler, area_codes: np.ndarray) -> np.ndarray:
    """Return a 555 number for each of `area_codes`, unique up to 10,000 per area code."""
    area_indices = pd.factorize(area_codes)[0]
    ranks_in_area = pd.Series(area_indices).groupby(area_indices).cumcount().to_numpy()
    line_numbers = sampler.rng.permutation(10_000)[(ranks_in_area + 137 * area_indices) % 10_000]
    return area_codes + "-555-" + format_integers(line_numbers, 4)


def corrupt_addresses(sampler: DatasetSampler, columns: TextColumns) -> None:
    """Add abbreviations and typos to addresses, and ZIP+4 suffixes and lost zeros to ZIP codes."""
    sampler.reformat_values(columns["address"], 0.55, make_word_replacer(_ABBREVIATIONS))
    sampler.reformat_values(
        columns["address"], 0.1, make_word_replacer({"St": "St.", "Ave": "Ave.", "Rd": "Rd."})
    )
    sampler.corrupt_values(columns["address"], 0.25, lambda line: line.replace("Apt ", "#"))
    sampler.corrupt_values(columns["address"], 0.2, sampler.add_typo)
    sampler.corrupt_values(columns["city"], 0.08, sampler.add_typo)
    sampler.corrupt_values(columns["zip"], 0.02, sampler.corrupt_last_digit)
    zip4_rows = sampler.sample_rows(0.05)
    columns["zip"][zip4_rows] += "-" + sampler.draw_numbers(1, 10_000, len(zip4_rows), 4)
    sampler.corrupt_values(
        columns["zip"], 0.15, lambda code: code if "-" in code else code.lstrip("0")
    )


def corrupt_phone_numbers(sampler: DatasetSampler, numbers: np.ndarray) -> None:
    """Add digit errors, alternative formats and placeholders to `numbers` in place."""
    sampler.corrupt_values(numbers, 0.04, sampler.corrupt_last_digit)
    sampler.reformat_values(numbers, 0.3, lambda number: f"({number[:3]}) {number[4:]}")
    sampler.reformat_values(numbers, 0.1, lambda number: "".join(filter(str.isdigit, number)))
    numbers[sampler.sample_rows(0.02)] = "000-000-0000"


def uppercase_random_rows(
    sampler: DatasetSampler, columns: TextColumns, column_names: list[str]
) -> None:
    """Convert the columns in `column_names` to upper case in about 10% of the rows."""
    rows = sampler.sample_rows(0.1)
    for name in column_names:
        columns[name][rows] = map_values(str.upper, columns[name][rows])
