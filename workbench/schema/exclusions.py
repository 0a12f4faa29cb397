"""Columns that are not compared, and the reasons."""

from collections.abc import Collection, Hashable, Sequence
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from workbench.utils.validation import find_column


class ExclusionReason(StrEnum):
    """The values are shown in `Matches.schema` and stored in models."""

    EMPTY = "empty"
    CONSTANT = "constant"
    UNIQUE = "never repeats"
    NOT_COMPARABLE = "not comparable"
    EVENT = "describes an event"
    SECOND_PARTY = "describes a second party"
    DERIVED = "repeats another column"
    NO_EVIDENCE = "agrees only by chance"
    EARLIER_RESULT = "from an earlier match"
    NOT_PAIRED = "not paired"
    NOT_SELECTED = "not selected"


class ExcludedColumn(NamedTuple):
    """A column that is not compared. `role` is the rejected hypothesis, if there was one."""

    column: str
    role: str | None
    reason: ExclusionReason


def drop_excluded_columns(
    tables: Sequence[pd.DataFrame], exclude: Collection[Hashable]
) -> list[pd.DataFrame]:
    """Drop each column in `exclude` from every table that has it. One of `tables` must."""
    labels = {str(label).casefold(): label for table in tables for label in table.columns}
    for name in exclude:
        find_column(name, labels.values(), "exclude")

    def drop_columns(table: pd.DataFrame) -> pd.DataFrame:
        keys = {str(label).casefold() for label in table.columns}
        names = [name for name in exclude if str(name).casefold() in keys]
        return table.drop(columns=[find_column(name, table.columns, "exclude") for name in names])

    return list(map(drop_columns, tables))
