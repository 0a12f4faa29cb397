"""Synthetic tables of transactions: gifts of donors, and payments to suppliers."""

import numpy as np
import pandas as pd

from workbench.datasets.organization_table import organizations
from workbench.datasets.person_table import people
from workbench.datasets.sampler import DatasetSampler, format_integers

_GIFT_AMOUNTS = (25, 50, 100, 20, 10, 250, 35.5, 500, 1000, 2500)
_PAYMENTS_PER_SPELLING = 3
_LEDGER_HEADERS = {
    "north": {
        "reference": "invoice", "name": "supplier", "address": "address", "city": "city",
        "zip": "zip", "date": "paid", "amount": "amount",
    },
    "south": {
        "name": "Vendor Name", "address": "Street", "city": "Town", "zip": "Postal Code",
        "phone": "Phone", "reference": "Invoice No", "amount": "Net Value", "date": "Posted",
    },
    "export": {
        "date": "Datum", "name": "Lieferant", "address": "Anschrift", "zip": "PLZ",
        "phone": "Telefon", "amount": "Betrag",
    },
}  # fmt: skip
_DATE_FORMATS = {"north": "%Y-%m-%d", "south": "%m/%d/%Y", "export": "%d.%m.%Y"}


def donations(rows: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Generate one row per gift, with the donors of `people`.

    Amounts are written with and without a currency sign, and about 1% are not numbers.

    Parameters
    ----------
    rows : int
        The number of rows, from 0 to 10,000,000.
    seed : int
        The random seed, 0 or more. Equal `rows` and `seed` give equal tables.

    Returns
    -------
    pandas.DataFrame
        String columns, with `id` first and `entity`, the donor, last.
    """
    table = people(rows, seed).drop(columns="birth_date").rename(columns={"updated": "gift_date"})
    sampler = DatasetSampler(rows, seed)
    notations = [text for value in _GIFT_AMOUNTS for text in (f"${value:,.2f}", f"{value:g}")]
    amounts = sampler.draw_words(notations, rows)
    amounts[sampler.sample_rows(0.01)] = "in kind"
    table.insert(len(table.columns) - 1, "amount", pd.array(amounts, "str"))
    return table


def ledgers(rows: int = 1000, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Generate three ledgers of payments to the companies of `organizations`.

    Each ledger has its own headers, and its own notation for dates, amounts and refunds.

    Parameters
    ----------
    rows : int
        The number of rows of all ledgers together, from 0 to 10,000,000.
    seed : int
        The random seed, 0 or more. Equal `rows` and `seed` give equal tables.

    Returns
    -------
    dict
        The tables "north", "south" and "export". Their last column, `entity`, is the company.
    """
    sampler = DatasetSampler(rows, seed)
    suppliers = organizations(rows // _PAYMENTS_PER_SPELLING + 1, seed)
    payments = suppliers.iloc[sampler.draw_zipf_ranks(len(suppliers), rows, offset_fraction=0.2)]
    signs = np.where(sampler.draw_mask(0.03, rows), -1, 1)
    payments = payments.assign(
        reference="INV-" + format_integers(np.arange(rows) + 1, 6),
        date=pd.to_datetime(sampler.draw_dates(2024, 2025, rows)),
        amount=signs * sampler.rng.lognormal(6.5, 1.3, rows).round(2),
    )
    tables = {}
    for index, (name, headers) in enumerate(_LEDGER_HEADERS.items()):
        ledger = payments.iloc[index :: len(_LEDGER_HEADERS)].reset_index(drop=True)
        ledger["date"] = ledger["date"].dt.strftime(_DATE_FORMATS[name])
        ledger["amount"] = [_format_amount(amount, name) for amount in ledger["amount"].tolist()]
        tables[name] = ledger[[*headers, "entity"]].rename(columns=headers).astype("str")
    return tables


def _format_amount(amount: float, ledger_name: str) -> str:
    if ledger_name == "south":
        return f"${amount:,.2f}" if amount >= 0 else f"(${-amount:,.2f})"
    if ledger_name == "export":
        return f"{amount:,.2f}".translate(str.maketrans(",.", ".,"))
    return f"{amount:.2f}"
