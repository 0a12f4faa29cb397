"""The kinds of table that the sweep runs on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

import workbench as wb


class SweepTable(NamedTuple):
    """A table, its ground truth, and the columns that the actions name."""

    frame: pd.DataFrame
    truth: pd.Series
    name: str
    address: str | None = "address"

    @property
    def locality(self) -> dict[str, str]:
        """The locality arguments of `masterize` and `match_canonical`."""
        columns = {"city": "city", "postal_code": "zip"}
        return {argument: name for argument, name in columns.items() if name in self.frame}


def _split_truth(frame: pd.DataFrame, name: str, address: str | None = "address") -> SweepTable:
    return SweepTable(frame.drop(columns="entity"), frame["entity"], name, address)


def _generate_places(row_count: int) -> SweepTable:
    """Return buildings with coordinates and without house numbers."""
    frame, generator = wb.datasets.buildings(row_count), np.random.default_rng(0)
    sites = frame["entity"].factorize()[0]
    for axis, origin in {"lat": 35, "lon": -100}.items():
        degrees = origin + 10 * generator.random(row_count)[sites]
        frame[axis] = generator.normal(degrees, 0.0002).round(6).astype(str)
    frame["address"] = frame["address"].str.replace(r"^\d+\S* ", "", regex=True)
    return _split_truth(frame[["name", "address", "city", "zip", "lat", "lon", "entity"]], "name")


def _generate_ledger(row_count: int) -> SweepTable:
    """Return payments to 100 vendors, so that clusters grow with the table."""
    generator = np.random.default_rng(0)
    frame = wb.datasets.organizations(150)[["name", "address", "city", "zip", "entity"]]
    frame = frame.take(generator.integers(len(frame), size=row_count)).reset_index(drop=True)
    frame["amount"] = generator.lognormal(6, 1.5, row_count).round(2).astype(str)
    frame["paid"] = (np.datetime64("2020-01-01") + generator.integers(999, size=row_count)).astype(
        str
    )
    return _split_truth(frame, "name")


TABLE_KINDS: dict[str, Callable[[int], SweepTable]] = {
    "people": lambda row_count: _split_truth(wb.datasets.people(row_count), "last_name"),
    "organizations": lambda row_count: _split_truth(wb.datasets.organizations(row_count), "name"),
    "places": _generate_places,
    "ledger": _generate_ledger,
    "text": lambda row_count: _split_truth(
        wb.datasets.organizations(row_count)[["name", "entity"]], "name", None
    ),
}
