"""A synthetic supplier table, in which some companies share a building."""

import re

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
from workbench.datasets.sampler import DatasetSampler, TextColumns, make_word_replacer, map_values

_LEGAL_FORMS = [" Inc", " LLC", "", " Co", " Corp", " Ltd"]
_EXPANDED_LEGAL_FORMS = {
    "Inc": "Incorporated", "LLC": "L.L.C.", "Co": "Company", "Corp": "Corporation",
    "Ltd": "Limited",
}  # fmt: skip
_ABBREVIATIONS = {
    "&": "and", "Manufacturing": "Mfg", "Associates": "Assoc", "Services": "Svcs", "Center": "Ctr",
    "International": "Intl", "Technologies": "Tech", "Laboratories": "Labs", "Brothers": "Bros",
    "Construction": "Constr", "Engineering": "Eng",
}  # fmt: skip
_LEGAL_FORM_PATTERN = re.compile(rf" ({'|'.join(_EXPANDED_LEGAL_FORMS)})$")


def organizations(rows: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Generate a table of synthetic companies in which about a third of the rows are duplicates.

    Distinct companies in one office building have addresses that differ only in the suite.
    Duplicates have other legal forms, abbreviations, typos, missing values, placeholders and
    PO boxes.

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
        the same company.
    """
    sampler = DatasetSampler(rows, seed)
    columns = sampler.duplicate_originals(_generate_originals(sampler))
    _corrupt_columns(sampler, columns)
    columns["updated"] = sampler.draw_dates(2019, 2025, sampler.row_count)
    missing_rates = {"address": 0.02, "zip": 0.04, "phone": 0.12, "website": 0.35, "industry": 0.1}
    return sampler.build_table(columns, "O", missing_rates)


def _generate_originals(sampler: DatasetSampler) -> TextColumns:
    count = sampler.entity_count
    buildings = AddressGenerator(sampler).generate_addresses(count)
    tenant_rows = np.flatnonzero(sampler.draw_mask(0.25, count))
    building_indices = np.arange(count)
    building_indices[tenant_rows] = tenant_rows[
        sampler.rng.integers(0, len(tenant_rows) // 3 + 1, len(tenant_rows))
    ]
    addresses = {name: values[building_indices] for name, values in buildings.items()}
    addresses["address"][tenant_rows] += (
        " Suite " + sampler.draw_numbers(10, 90, len(tenant_rows)) + "0"
    )
    industry_by_trade = {
        trade: industry for industry, trades in words.TRADES_BY_INDUSTRY.items() for trade in trades
    }
    trade = sampler.draw_words(list(industry_by_trade), count, offset_fraction=3)
    name = _generate_unique_names(sampler, trade)
    return {
        "name": name + sampler.draw_words(_LEGAL_FORMS, count),
        **{column: addresses[column] for column in ("address", "city", "state", "zip")},
        "phone": generate_phone_numbers(sampler, addresses["area_code"]),
        "website": map_values(lambda text: re.sub("[^a-z]", "", text.lower()) + ".example", name),
        "industry": map_values(industry_by_trade.__getitem__, trade),
    }


def _generate_unique_names(sampler: DatasetSampler, trades: np.ndarray) -> np.ndarray:
    """Prefix each of `trades` with a landmark or a surname, or with two surnames on collision."""
    count = len(trades)
    surnames = words.generate_surnames(250 + sampler.row_count // 10)
    founders = sampler.draw_words(surnames, count)
    founders[sampler.draw_mask(0.06, count)] += " Brothers"
    landmarks = sampler.draw_words(words.LANDMARKS, count)
    names = np.where(sampler.draw_mask(0.25, count), landmarks, founders) + " " + trades
    while (is_duplicate := pd.Index(names, dtype=object).duplicated()).any():
        first_partners, second_partners = (
            sampler.draw_words(surnames, int(is_duplicate.sum())) for _ in range(2)
        )
        names[is_duplicate] = first_partners + " & " + second_partners + " " + trades[is_duplicate]
    return names


def _corrupt_columns(sampler: DatasetSampler, columns: TextColumns) -> None:
    names = columns["name"]
    sampler.corrupt_values(names, 0.3, lambda text: _LEGAL_FORM_PATTERN.sub("", text))
    sampler.corrupt_values(names, 0.25, make_word_replacer(_EXPANDED_LEGAL_FORMS))
    sampler.reformat_values(names, 0.3, lambda text: re.sub(r" (Inc|LLC)$", r", \1", text))
    sampler.reformat_values(names, 0.4, lambda text: re.sub(r" (Inc|Co|Corp|Ltd)$", r" \1.", text))
    sampler.corrupt_values(names, 0.4, make_word_replacer(_ABBREVIATIONS))
    sampler.corrupt_values(names, 0.25, sampler.add_typo)
    sampler.corrupt_values(names, 0.04, "The {}".format)
    po_box_rows = sampler.sample_duplicate_rows(0.05)
    columns["address"][po_box_rows] = sampler.draw_words(["PO Box ", "P.O. Box "], len(po_box_rows))
    columns["address"][po_box_rows] += sampler.draw_numbers(10, 5000, len(po_box_rows))
    sampler.corrupt_values(columns["address"], 0.15, lambda line: line.partition(" Suite")[0])
    sampler.reformat_values(columns["website"], 0.3, "www.{}".format)
    columns["website"][sampler.sample_rows(0.02)] = "n/a"
    corrupt_addresses(sampler, columns)
    corrupt_phone_numbers(sampler, columns["phone"])
    uppercase_random_rows(sampler, columns, ["name", "address", "city"])
